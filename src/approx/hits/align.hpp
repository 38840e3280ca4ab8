// The start and the CIGAR of a hit whose end and distance are known.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "approx/common/alphabet.hpp"

namespace warpcomb::approx {

struct Alignment {
  std::size_t length = 0;  ///< Of the matched text.
  std::string cigar;
};

/// Keeps its scratch memory from hit to hit: a constant, plus a few bytes a pattern letter.
class Aligner {
 public:
  using Span = std::span<const std::uint8_t>;

  explicit Aligner(const Letters& letters) : letters_(letters) {}

  /// Aligns `pattern` with the longest suffix of `text` at `distance`, the least of any suffix.
  Alignment align(std::string_view pattern, Span text, std::uint32_t distance);
  /// The CIGAR of `pattern` and all of `text`, which are `distance` apart.
  std::string align_whole(std::string_view pattern, Span text, std::uint32_t distance);
  /// Aligns `pattern` with the end of `text`, letter for letter.
  Alignment align_gapless(std::string_view pattern, Span text);
  /// Whether that would have at most `distance` mismatches.
  [[nodiscard]] bool is_within(std::string_view pattern, Span text, std::uint32_t distance) const;

  /// The same for characters, which match if they are equal. Memory grows as distance squared.
  using Characters = std::span<const char32_t>;
  Alignment align(std::u32string_view pattern, Characters text, std::uint32_t distance);
  std::string align_whole(std::u32string_view pattern, Characters text, std::uint32_t distance);
  Alignment align_gapless(std::u32string_view pattern, Characters text);
  [[nodiscard]] static bool is_within(std::u32string_view pattern, Characters text,
                                      std::uint32_t distance);

 private:
  struct Run {
    char operation;
    std::size_t length;
  };

  std::size_t follow_diagonals(std::string_view pattern, Span text, int distance, bool whole_text);
  std::size_t follow_diagonals(std::u32string_view pattern, Characters text, std::uint32_t distance,
                               bool whole_text);
  template <class CountMatches>
  std::size_t trace_diagonals(int m, int n, int distance, bool whole_text,
                              const CountMatches& count);
  void divide(std::string_view pattern, Span text, int distance);
  void prepend(char operation, std::size_t length);
  std::string take_cigar();

  const Letters& letters_;
  std::vector<std::uint8_t> pattern_codes_;  // Last first, and then a word of padding.
  std::vector<std::uint8_t> text_codes_;
  std::vector<int> reached_;
  std::vector<Run> runs_;  // From the hit's end towards its start.
  std::vector<Run> path_;
};

}  // namespace warpcomb::approx
