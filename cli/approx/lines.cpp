// The matches of agrep: each line is a record.
#include <algorithm>
#include <set>
#include <utility>

#include "approx/hits/anchored.hpp"
#include "cli/approx/approx.hpp"

namespace warpcomb::cli {
namespace {

class Finder final : public ApproxFinder {
 public:
  Finder(Context& context, const ApproxArguments& arguments, ApproxPatterns& patterns)
      : context_(context),
        patterns_(patterns),
        line_end_(arguments.grep.line_end),
        options_(io::options_for(arguments.search, io::Layout::lines, false)),
        is_anchored_(arguments.whole_words || arguments.grep.line_regexp),
        anchor_(arguments.grep.line_regexp ? approx::Anchor::line : approx::Anchor::words),
        is_learning_(approx::resolve_report(options_) == approx::Report::best_overall) {
    if (patterns.empty()) return;
    compile();
    if (is_learning_) least_.assign(patterns.list().size(), UINT32_MAX);
  }

  void settle() override {
    is_learning_ = false;
    if (!searcher_) return;
    options_.report = approx::Report::best;
    if (const std::uint32_t most = std::ranges::max(least_); most != UINT32_MAX)
      options_.max_distance = most;
    compile();
  }

  void find(std::string_view lines, bool begins_file, const Take& take, RunInfo& run) override {
    if (!searcher_) return;
    cut(lines, begins_file);
    std::uint64_t record = 0;
    const auto close_line = [&] {
      if (is_anchored_) anchor(lines, {offsets_[record], offsets_[record + 1]});
      take(merged());
      found_.clear();
    };
    searcher_->search(
        context_, {Bytes::of(lines), offsets_},
        [&](const approx::Hit& hit, std::string_view /*label*/) {
          if (hit.record % 2 == 0) return;
          if (is_learning_) least_[hit.pattern] = std::min(least_[hit.pattern], hit.distance);
          if (is_learning_ || (!least_.empty() && hit.distance != least_[hit.pattern])) return;
          if (hit.record != record) close_line();
          record = hit.record;
          if (is_anchored_) {
            candidates_.emplace(hit.pattern, hit.reverse);
          } else {
            found_.push_back({offsets_[record] + hit.start, offsets_[record] + hit.end});
          }
        });
    close_line();
    run = io::joined(run, context_.last_run());
  }

 private:
  void compile() { searcher_ = std::make_unique<approx::Searcher>(patterns_.compile(options_)); }

  /// The records with odd numbers are the lines, and the others what lies between them.
  void cut(std::string_view lines, bool begins_file) {
    offsets_.assign(1, 0);
    for (std::size_t at = 0, end = 0; at < lines.size(); at = end + 1) {
      end = lines.find(line_end_, at);
      const Range line = without_marks(lines, {at, end}, begins_file);
      offsets_.push_back(line.begin);
      offsets_.push_back(line.end);
    }
    offsets_.push_back(lines.size());
  }

  void anchor(std::string_view lines, Range line) {
    for (const auto& [pattern, reverse] : std::exchange(candidates_, {}))
      approx::find_anchored(patterns_.list()[pattern].letters, reverse,
                            lines.substr(line.begin, line.size()), options_, anchor_, found_);
    for (Range& range : found_) range = {line.begin + range.begin, line.begin + range.end};
  }

  /// Joins the matches that overlap.
  std::span<const Range> merged() {
    std::ranges::sort(found_, {}, &Range::begin);
    std::size_t kept = 0;
    for (const Range range : found_) {
      if (kept != 0 && range.begin < found_[kept - 1].end) {
        found_[kept - 1].end = std::max(found_[kept - 1].end, range.end);
      } else {
        found_[kept++] = range;
      }
    }
    return std::span(found_).first(kept);
  }

  Context& context_;
  ApproxPatterns& patterns_;
  char line_end_;
  approx::Options options_;
  bool is_anchored_;
  approx::Anchor anchor_;
  bool is_learning_;
  std::vector<std::uint32_t> least_;  // For each pattern, if only its best matches count.
  std::unique_ptr<approx::Searcher> searcher_;
  std::vector<std::uint64_t> offsets_;
  std::set<std::pair<std::uint32_t, bool>> candidates_;  // The line's patterns and strands.
  std::vector<Range> found_;
};

}  // namespace

std::unique_ptr<ApproxFinder> make_approx_finder(Context& context, const ApproxArguments& arguments,
                                                 ApproxPatterns& patterns) {
  return std::make_unique<Finder>(context, arguments, patterns);
}

}  // namespace warpcomb::cli
