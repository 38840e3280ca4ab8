#include "cli/search/line_search.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "cli/search/line_printer.hpp"
#include "io/stream/lines.hpp"

namespace warpcomb::cli {
namespace {

class LineMatcher final : public FileMatcher {
 public:
  LineMatcher(Context& context, io::Output& output, const GrepOptions& grep,
              std::shared_ptr<LineFinder> finder)
      : output_(output),
        grep_(grep),
        finder_(std::move(finder)),
        block_(context.state().threads,
               {grep.line_end, grep.line_number,
                grep.binary != GrepOptions::Binary::text && grep.line_end != '\0'}),
        printer_(output, grep) {}

  void search(const Origin& origin, io::Input& input) override {
    file_ = {origin.name};
    block_.begin_file();
    matches_.clear();
    printer_.begin_file(origin.name, origin.is_one_of_several, input.size());
    const bool may_stop = grep_.quiet || grep_.listing != GrepOptions::Listing::none ||
                          grep_.max_count != UINT64_MAX || grep_.skips_binary();
    for (bool more = true; more && !is_done();) {
      more = block_.fill(input, may_stop);
      beyond_recovery([&] { search_block(more); });
    }
    const std::exception_ptr& failure = block_.fault();
    if (file_.selected == grep_.max_count) input.leave_after(file_.after_selected);
    if (grep_.skips_binary() && block_.binary_from() != UINT64_MAX && !file_.has_enough)
      file_.selected = 0;
    found |= file_.selected != 0;
    is_satisfied = grep_.quiet && found;
    // A file that is cut off may well hold a match.
    if (!failure || file_.selected != 0 || grep_.count)
      beyond_recovery([&] { printer_.print_summary(file_.selected); });
    if (failure && !file_.has_enough) std::rethrow_exception(failure);
  }

 private:
  static constexpr std::size_t kLinesAhead = 6;

  struct File {
    std::string name;
    std::size_t kept = 0;  // The block's first lines have been judged, and stay as context.
    std::uint64_t selected = 0;
    std::uint64_t after_selected = 0;
    bool has_enough = false;
  };

  [[nodiscard]] bool is_done() const {
    const bool is_binary = block_.binary_from() != UINT64_MAX;
    return grep_.max_count == 0 || (is_binary && grep_.skips_binary()) ||
           (file_.has_enough && (is_binary || !printer_.awaits_trailing()));
  }

  [[nodiscard]] LinePrinter::Block block() {
    return {block_.lines(), block_.offset(), matches_, block_};
  }

  void search_block(bool has_more) {
    lines_ = block_.lines();
    std::size_t next = file_.kept;  // The first line not yet judged, or after `matched`.
    std::optional<Range> matched;   // A line whose matches are coming in.
    const auto take = [&](std::span<const Range> matches) {
      for (std::size_t i = 0; i < matches.size(); ++i) {
        if (i + kLinesAhead < matches.size())
          prefetch_around(file_.kept + matches[i + kLinesAhead].begin);
        const Range match = matches[i];
        const std::size_t at = file_.kept + match.begin;
        if (at >= next) {
          const Range line = line_around(lines_, at, grep_.line_end);
          judge(std::exchange(matched, line), {next, line.begin});
          next = line.end + 1;
        }
        if (!printer_.wants_matches() || match.size() == 0) continue;
        io::check_growth(file_.name, matches_.size(), sizeof(Range));
        matches_.push_back({block_.offset() + at, block_.offset() + at + match.size()});
      }
    };
    if (lines_.size() > file_.kept)
      finder_->find(lines_.substr(file_.kept), block_.offset() + file_.kept == 0, take, run);
    judge(matched, {next, lines_.size()});
    printer_.print_trailing(block(), printable_end());
    if (!has_more) return;
    block_.drop_before(printer_.next_context(block()));
    file_.kept = block_.lines().size();
    matches_.erase(matches_.begin(),
                   std::ranges::lower_bound(matches_, block_.offset(), {}, &Range::begin));
  }

  /// Other threads have read and searched the lines, so they are in those threads' caches.
  void prefetch_around(std::size_t at) const {
    constexpr std::size_t kCacheLine = 64;
    __builtin_prefetch(lines_.data() + (at - std::min(at, kCacheLine)));
    __builtin_prefetch(lines_.data() + at);
    __builtin_prefetch(lines_.data() + std::min(at + kCacheLine, lines_.size()));
  }

  /// Where the first line begins that reaches the file's binary part.
  [[nodiscard]] std::uint64_t printable_end() const {
    const std::uint64_t text = std::max(block_.binary_from(), block_.offset()) - block_.offset();
    if (text >= lines_.size()) return block_.offset() + lines_.size();
    return block_.offset() + (lines_.substr(0, text).rfind(grep_.line_end) + 1);
  }

  /// Takes a line with a match, and the lines without one that follow it.
  void judge(std::optional<Range> matched, Range unmatched) {
    if (!grep_.invert_match) {
      if (matched) select(*matched);
      return;
    }
    while (unmatched.size() != 0 && !file_.has_enough) {
      const Range line{unmatched.begin, lines_.find(grep_.line_end, unmatched.begin)};
      select(line);
      unmatched.begin = line.end + 1;
    }
  }

  void select(Range line) {
    const bool is_binary = block_.offset() + line.end >= block_.binary_from();
    if (file_.has_enough || (is_binary && grep_.skips_binary())) return;
    file_.has_enough = ++file_.selected == grep_.max_count || grep_.quiet ||
                       grep_.listing != GrepOptions::Listing::none;
    file_.after_selected = block_.offset() + line.end + 1;
    if (!grep_.prints_lines()) return;
    if (is_binary) {
      output_.catch_up();
      print_note(file_.name + ": binary file matches");
      printer_.pass_over_selected();
      file_.has_enough = true;
    } else {
      printer_.print_selected(block(), {block_.offset() + line.begin, block_.offset() + line.end});
    }
  }

  io::Output& output_;
  const GrepOptions& grep_;
  std::shared_ptr<LineFinder> finder_;
  LineBlock block_;
  LinePrinter printer_;
  File file_;
  std::string_view lines_;  // The whole ones in the block.
  std::vector<Range> matches_;
};

}  // namespace

std::unique_ptr<FileMatcher> make_line_matcher(Context& context, io::Output& output,
                                               const GrepOptions& grep,
                                               std::shared_ptr<LineFinder> finder) {
  return std::make_unique<LineMatcher>(context, output, grep, std::move(finder));
}

Range without_marks(std::string_view lines, Range line, bool begins_file) {
  if (begins_file && line.begin == 0 && lines.starts_with("\xef\xbb\xbf")) line.begin = 3;
  if (line.size() != 0 && lines[line.end - 1] == '\r') --line.end;
  return line;
}

}  // namespace warpcomb::cli
