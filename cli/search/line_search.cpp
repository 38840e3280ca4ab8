#include "cli/search/line_search.hpp"

#include <algorithm>
#include <deque>
#include <exception>
#include <utility>

#include "cli/search/line_pieces.hpp"
#include "cli/search/line_printer.hpp"
#include "io/stream/lines.hpp"

namespace warpcomb::cli {
namespace {

class LineMatcher final : public FileMatcher, public PieceMatcher {
 public:
  LineMatcher(Context& context, io::Output& output, const GrepOptions& grep,
              std::shared_ptr<LineFinder> finder)
      : context_(context),
        output_(output),
        grep_(grep),
        finder_(std::move(finder)),
        rules_{grep.line_end, grep.line_number,
               grep.binary != GrepOptions::Binary::text && grep.line_end != '\0'},
        block_(context.state().threads, rules_),
        printer_(output, grep) {}

  std::optional<std::uint64_t> search_piece(const io::Input& input, Range piece,
                                            std::uint64_t lines_before) override {
    const std::optional<std::size_t> first = block_.load(input, piece, lines_before);
    if (!first) return std::nullopt;
    file_.kept = *first;
    file_.selected = 0;
    matches_.clear();
    search_block(false);
    return file_.selected;
  }
  [[nodiscard]] std::uint64_t searched() const override {
    return block_.offset() + block_.lines().size();
  }

  void search(const Origin& origin, io::Input& input) override {
    begin_file(origin, input);
    if (!may_stop_ && !grep_.after && !grep_.before && !grep_.context) share(origin, input);
    for (bool more = true; more && !is_done();) {
      more = block_.fill(input, may_stop_);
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
  struct File {
    std::string name;
    std::size_t kept = 0;  // The block's first lines have been judged, and stay as context.
    std::uint64_t selected = 0;
    std::uint64_t after_selected = 0;
    bool has_enough = false;
  };

  void begin_file(const Origin& origin, const io::Input& input) {
    file_ = {origin.name};
    block_.begin_file();
    matches_.clear();
    printer_.begin_file(origin.name, origin.is_one_of_several, input.size());
  }

  /// Lets the threads search as much of a large file as they can, and goes on from there.
  void share(const Origin& origin, io::Input& input) {
    if (context_.threads() == 1 || !finder_->copy || !input.is_plain_file() ||
        input.position() != 0)
      return;
    std::deque<LineMatcher> helpers;
    const auto make_helper = [&](Context& own, io::Output& held) -> PieceMatcher& {
      helpers.emplace_back(own, held, grep_, finder_->copy(own)).begin_file(origin, input);
      return helpers.back();
    };
    const PiecesDone done = search_pieces(context_, input, rules_, make_helper, output_);
    if (done.bytes == 0) return;
    file_.selected = done.selected;
    block_.begin_file(done.bytes, done.lines);
    input.keep_range(done.bytes, UINT64_MAX);
  }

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
    if (lines_.size() > file_.kept)
      finder_->find_runs(lines_.substr(file_.kept), runs_) ? select_runs() : judge_matches();
    printer_.print_trailing(block(), printable_end());
    if (!has_more) return;
    block_.drop_before(printer_.next_context(block()));
    file_.kept = block_.lines().size();
    matches_.erase(matches_.begin(),
                   std::ranges::lower_bound(matches_, block_.offset(), {}, &Range::begin));
  }

  void judge_matches() {
    std::size_t next = file_.kept;  // The first line not yet judged, or after `matched`.
    std::optional<Range> matched;   // A line whose matches are coming in.
    const auto take = [&](std::span<const Range> matches) {
      for (const Range match : matches) {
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
    finder_->find(lines_.substr(file_.kept), block_.offset() + file_.kept == 0, take, run);
    judge(matched, {next, lines_.size()});
  }

  /// Unless something depends on single lines, a run is taken at once.
  void select_runs() {
    const bool is_at_once = !may_stop_ && block_.binary_from() == UINT64_MAX &&
                            (!grep_.prints_lines() || printer_.adds_nothing());
    if (is_at_once) file_.selected += grep_.invert_match ? runs_.unmarked : runs_.marked;
    if (is_at_once && !grep_.prints_lines()) return;
    for (std::size_t i = grep_.invert_match ? 0 : 1; i + 1 < runs_.bounds.size(); i += 2) {
      const Range own{file_.kept + runs_.bounds[i], file_.kept + runs_.bounds[i + 1]};
      is_at_once ? printer_.print_as_is(lines_.substr(own.begin, own.size())) : select_each(own);
    }
  }

  /// Where the first line begins that reaches the file's binary part.
  [[nodiscard]] std::uint64_t printable_end() const {
    const std::uint64_t text = std::max(block_.binary_from(), block_.offset()) - block_.offset();
    if (text >= lines_.size()) return block_.offset() + lines_.size();
    return block_.offset() + (lines_.substr(0, text).rfind(grep_.line_end) + 1);
  }

  /// Takes a line with a match, and the lines without one that follow it.
  void judge(std::optional<Range> matched, Range unmatched) {
    if (grep_.invert_match) return select_each(unmatched);
    if (matched) select(*matched);
  }

  void select_each(Range lines) {
    while (lines.size() != 0 && !file_.has_enough) {
      const Range line{lines.begin, lines_.find(grep_.line_end, lines.begin)};
      select(line);
      lines.begin = line.end + 1;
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

  Context& context_;
  io::Output& output_;
  const GrepOptions& grep_;
  std::shared_ptr<LineFinder> finder_;
  bool may_stop_ = grep_.quiet || grep_.listing != GrepOptions::Listing::none ||
                   grep_.max_count != UINT64_MAX || grep_.skips_binary();
  LineBlock::Rules rules_;
  LineBlock block_;
  LinePrinter printer_;
  File file_;
  std::string_view lines_;  // The whole ones in the block.
  std::vector<Range> matches_;
  LineRuns runs_;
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
