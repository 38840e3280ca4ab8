// Which lines hold one of a few short words, at a cost that does not grow with the matches.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/search/line_search.hpp"
#include "warpcomb/match.hpp"

namespace warpcomb::cli {

class LineMarker {
 public:
  /// It compares each byte of the words with all of the text.
  static constexpr std::size_t kMaxBytes = 32;

  /// Nothing if the words are too long, or cannot be told by their bytes alone.
  static std::optional<LineMarker> of(const std::vector<std::string>& words,
                                      const match::Options& options, char line_end);

  /// Whether it is quicker than a search that takes each match to its line. A match costs that
  /// about as much as 2,048 comparisons of bytes, and the lines' ends cost this four for each byte.
  [[nodiscard]] bool pays(std::size_t matches, std::size_t size) const {
    return 2048 * matches > (bytes.size() + 4) * size;
  }

  /// `lines` are whole.
  void mark(std::string_view lines, LineRuns& runs) const;

  struct Byte {
    std::uint8_t place;    ///< In its word.
    std::uint8_t ignored;  ///< The bit of case, if that does not count.
    std::uint8_t value;    ///< With that bit.
    bool is_last;
  };
  std::vector<Byte> bytes;
  char line_end;
};

}  // namespace warpcomb::cli
