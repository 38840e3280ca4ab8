// Shares a large plain file among threads by pieces. Each reads, searches and prints its piece
// while that is in its cache, and leaves the caller's thread only the writing.
#pragma once

#include <functional>
#include <memory>

#include "cli/search/line_block.hpp"
#include "io/stream/output.hpp"
#include "warpcomb/context.hpp"

namespace warpcomb::cli {

/// One thread's matcher, for options under which no line's output depends on another line.
class PieceMatcher {
 public:
  virtual ~PieceMatcher() = default;
  /// Prints the selected lines among those that end in `piece`, and returns their number. Returns
  /// nothing if LineBlock::load refuses them.
  virtual std::optional<std::uint64_t> search_piece(const io::Input& input, Range piece,
                                                    std::uint64_t lines_before) = 0;
  /// The end of the last of those lines.
  [[nodiscard]] virtual std::uint64_t searched() const = 0;
};

struct PiecesDone {
  std::uint64_t bytes = 0;  ///< Of whole lines, from the file's start.
  std::uint64_t lines = 0;  ///< Their number, if the rules ask for it.
  std::uint64_t selected = 0;
};

/// Returns a matcher that lasts until search_pieces has returned.
using MakePieceMatcher = std::function<PieceMatcher&(Context&, io::Output&)>;

/// Stops before the file's last piece, and before any that needs the ordinary search: one that is
/// binary, has a very long line or too much output, or fails.
PiecesDone search_pieces(Context& context, const io::Input& input, LineBlock::Rules rules,
                         const MakePieceMatcher& make_matcher, io::Output& output);

}  // namespace warpcomb::cli
