#include "approx/hits/anchored.hpp"

#include <algorithm>

#include "approx/common/alphabet.hpp"
#include "approx/text/characters.hpp"

namespace warpcomb::approx {
namespace {

constexpr std::uint64_t kUnreachable = std::uint64_t{1} << 40;

struct Cell {
  std::uint64_t distance;
  std::uint64_t start;

  [[nodiscard]] Cell plus(std::uint64_t cost) const { return {distance + cost, start}; }
  auto operator<=>(const Cell&) const = default;
};

/// The first letter of `text`, in the form that matches() compares.
Character letter_of(std::string_view text, const Options& options) {
  if (options.alphabet == Alphabet::text) {
    const Character character = first_character(text);
    return {folded(character.code, options.ignore_case, options.ascii), character.size};
  }
  if (is_nucleotides(options.alphabet)) return {base_set(text[0])};
  return {fold_case(static_cast<std::uint8_t>(text[0]), ignores_case(options))};
}

bool matches(char32_t pattern, char32_t text, Alphabet alphabet) {
  if (alphabet == Alphabet::dna) return (text & ~pattern) == 0;
  return alphabet == Alphabet::iupac ? (text & pattern) != 0 : text == pattern;
}

}  // namespace

// Sellers' table, in which a substring may start for free only where it is allowed to.
void find_anchored(std::string_view pattern, bool reverse, std::string_view line,
                   const Options& options, Anchor anchor, std::vector<Range>& found) {
  std::string strand = as_searched(pattern, options.alphabet);
  if (reverse) strand = reverse_complement(strand);
  std::u32string letters;
  for (std::string_view rest = strand; !rest.empty();) {
    const Character letter = letter_of(rest, options);
    letters += letter.code;
    rest.remove_prefix(letter.size);
  }
  const std::uint32_t bound = bound_for(options, letters.size());
  const std::uint64_t gap = options.hamming ? kUnreachable : 1;
  const WordEdges edges{options.ascii || options.alphabet != Alphabet::text};
  const bool is_words = anchor == Anchor::words;
  const auto capped = [](Cell cell) { return std::min(cell, {kUnreachable, 0}); };
  std::vector<Cell> column(letters.size() + 1, {0, 0});
  for (std::size_t i = 1; i < column.size(); ++i) column[i] = capped(column[i - 1].plus(gap));
  for (std::size_t at = 0;;) {
    const bool may_end = at == line.size() || (is_words && !edges.word_at(line, at));
    if (may_end && column.back().distance <= bound) found.push_back({column.back().start, at});
    if (at == line.size()) return;
    const Character letter = letter_of(line.substr(at), options);
    at += letter.size;
    Cell diagonal = column[0];
    column[0] =
        is_words && !edges.word_before(line, at) ? Cell{0, at} : capped(column[0].plus(gap));
    for (std::size_t i = 1; i < column.size(); ++i) {
      const Cell left = column[i];
      const bool is_match = matches(letters[i - 1], letter.code, options.alphabet);
      column[i] = capped(
          std::min({diagonal.plus(is_match ? 0 : 1), left.plus(gap), column[i - 1].plus(gap)}));
      diagonal = left;
    }
  }
}

}  // namespace warpcomb::approx
