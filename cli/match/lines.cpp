// The matches of GNU grep -F.
#include "cli/match/line_marks.hpp"
#include "cli/match/match.hpp"
#include "core/text/unicode.hpp"

namespace warpcomb::cli {
namespace {

/// Whether some place in the line has no word on either side.
bool has_empty_word(std::string_view line, WordEdges edges) {
  for (std::size_t at = 0;; at += first_character(line.substr(at)).size) {
    if (!edges.word_before(line, at) && !edges.word_at(line, at)) return true;
    if (at == line.size()) return false;
  }
}

class ExactFinder final : public LineFinder {
 public:
  ExactFinder(Context& context, const MatchJob& job)
      : context_(context),
        patterns_(job.patterns),
        options_(job.arguments.options),
        grep_(job.arguments.grep),
        dictionary_(job.dictionary.get()),
        needs_context_(job.arguments.common.verbose ||
                       context.state().device().kind == Device::Kind::cuda) {
    // With a longer list the search outweighs the printing, and may be worth a GPU.
    constexpr std::size_t kMostPatternsInPieces = 20'000;
    if (!needs_context_ && patterns_.bytes.size() <= kMostPatternsInPieces)
      copy = [&job](Context& own) { return make_exact_finder(own, job); };
  }

  void find(std::string_view lines, bool begins_file, const Take& take, RunInfo& run) override {
    const std::size_t first = marks_only_ ? mark_long_lines(lines) : 0;
    std::size_t count = 0;
    lines_ = lines;
    begins_file_ = begins_file;
    next_line_ = 0;
    lines.remove_prefix(first);
    const auto take_some = [&](std::span<const match::Match> matches) {
      for (const match::Match& match : matches) {
        const Range range{first + match.start, first + match.end()};
        mark_empty_matches(range.begin);
        if (!grep_.line_regexp || is_whole_line(range)) found_.push_back(range);
      }
      count += matches.size();
      take(found_);
      found_.clear();
    };
    constexpr std::size_t kShortBytes = std::size_t{64} << 10;
    few_.clear();
    if (dictionary_ != nullptr &&
        (needs_context_ || lines.size() > kShortBytes || !dictionary_->search_short(lines, few_))) {
      dictionary_->search(context_, {Bytes::of(lines)}, take_some);
      run = io::joined(run, context_.last_run());
    }
    take_some(few_);
    mark_empty_matches(lines_.size() - 1);
    take_some({});
    is_dense_ = marker_ && marker_->pays(count, lines.size());
  }

  bool find_runs(std::string_view lines, LineRuns& runs) override {
    if (!marker_ || !is_dense_) return false;
    marker_->mark(lines, runs);
    is_dense_ = marker_->pays(2 * runs.marked, lines.size());
    return true;
  }

 private:
  /// A long line with a match near its start need not be searched further. Returns where the first
  /// other line begins.
  std::size_t mark_long_lines(std::string_view lines) {
    constexpr std::size_t kProbed = 1024;
    constexpr std::size_t kLongLine = 8 * kProbed;
    for (std::size_t at = 0;;) {
      const std::string_view head = lines.substr(at, kLongLine);
      few_.clear();
      if (head.size() < kLongLine || head.find(grep_.line_end) != head.npos ||
          !dictionary_->search_short(head.substr(0, kProbed), few_) || few_.empty() ||
          few_[0].end() + kLongestCharacter > kProbed)
        return at;
      found_.push_back({at, at});
      at = lines.find(grep_.line_end, at) + 1;
    }
  }

  // A list's lines have lost their marks, so a text's lines need not match those.
  [[nodiscard]] bool is_whole_line(Range match) const {
    const bool after_mark = patterns_.has_file && begins_file_ && match.begin == 3 &&
                            lines_.starts_with("\xef\xbb\xbf");
    if (match.begin != 0 && lines_[match.begin - 1] != grep_.line_end && !after_mark) return false;
    const bool before_cr = patterns_.has_file && lines_[match.end] == '\r';
    return lines_[match.end + (before_cr ? 1 : 0)] == grep_.line_end;
  }

  /// For the lines that begin at or before `last`.
  void mark_empty_matches(std::size_t last) {
    if (!patterns_.has_empty && !(patterns_.has_empty_line && grep_.line_regexp)) return;
    while (next_line_ <= last) {
      const Range line{next_line_, lines_.find(grep_.line_end, next_line_)};
      const bool is_match =
          grep_.line_regexp
              ? (patterns_.has_file ? without_marks(lines_, line, begins_file_) : line).size() == 0
              : !options_.whole_words ||
                    has_empty_word(lines_.substr(line.begin, line.size()), {options_.ascii});
      if (is_match) found_.push_back({line.begin, line.begin});
      next_line_ = line.end + 1;
    }
  }

  Context& context_;
  const PatternList& patterns_;
  match::Options options_;
  const GrepOptions& grep_;
  const match::Dictionary* dictionary_;
  bool needs_context_;  // For its device, or its record of the run.
  /// Whether it is enough to know which lines have a match.
  bool marks_only_ = !needs_context_ && dictionary_ != nullptr && !patterns_.has_empty &&
                     !grep_.line_regexp &&
                     (!grep_.prints_lines() ||
                      (!grep_.only_matching && (grep_.colour.empty() || grep_.colour == "never")));
  std::optional<LineMarker> marker_ =
      marks_only_ && options_.method == match::Method::automatic && !options_.whole_words
          ? LineMarker::of(patterns_.bytes, options_, grep_.line_end)
          : std::nullopt;
  bool is_dense_ = false;
  std::vector<match::Match> few_;
  std::string_view lines_;
  bool begins_file_ = false;
  std::size_t next_line_ = 0;
  std::vector<Range> found_;
};

}  // namespace

std::unique_ptr<LineFinder> make_exact_finder(Context& context, const MatchJob& job) {
  return std::make_unique<ExactFinder>(context, job);
}

}  // namespace warpcomb::cli
