// Selects lines as GNU grep does, by any kind of match. Blocks of whole lines are searched at once.
#pragma once

#include "cli/search/file_search.hpp"
#include "core/range.hpp"

namespace warpcomb::cli {

/// Whole lines, in runs that take turns: without a match, and with one. The first may be empty.
struct LineRuns {
  std::vector<std::size_t> bounds;  ///< Each run's start, and the last one's end.
  std::size_t unmarked = 0;         ///< These two count lines.
  std::size_t marked = 0;
};

class LineFinder {
 public:
  using Take = std::function<void(std::span<const Range>)>;

  virtual ~LineFinder() = default;
  /// Gives `take` the matches in `lines`, in order and without overlap. An empty one only marks its
  /// line. `begins_file` tells whether a byte-order mark could come first. Adds its run to `run`.
  virtual void find(std::string_view lines, bool begins_file, const Take& take, RunInfo& run) = 0;
  /// Where matches are dense and only their lines count, this may stand in for find(). Returns
  /// whether it did.
  virtual bool find_runs(std::string_view /*lines*/, LineRuns& /*runs*/) { return false; }

  /// Makes another for one thread's context, if threads may take pieces of a file with it.
  std::function<std::unique_ptr<LineFinder>(Context&)> copy;
};

/// `grep` must outlive it.
std::unique_ptr<FileMatcher> make_line_matcher(Context& context, io::Output& output,
                                               const GrepOptions& grep,
                                               std::shared_ptr<LineFinder> finder);

/// The line without a byte-order mark, if it may have one, or a CR at its end.
Range without_marks(std::string_view lines, Range line, bool begins_file);

}  // namespace warpcomb::cli
