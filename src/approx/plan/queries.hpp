// The patterns, checked and prepared for every stage.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "approx/common/alphabet.hpp"
#include "approx/hits/excerpts.hpp"
#include "approx/text/characters.hpp"
#include "warpcomb/approx.hpp"

namespace warpcomb::approx {

/// One strand of one pattern.
struct Query {
  std::string letters;
  std::uint32_t pattern = 0;
  bool reverse = false;
  /// Bit i of word code * words() + w is set if letter 64 w + i matches that text code.
  std::vector<std::uint64_t> match_bits;
  /// For each code, the bits of the last 64 letters. A shorter query begins with wildcards.
  std::vector<std::uint64_t> last_bits;
  std::u32string characters{};  ///< If they share codes.

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(letters.size()); }
  [[nodiscard]] std::uint32_t words() const { return ceil_div(size(), 64U); }
};

/// For each query, the largest distance still of interest; kSkip leaves the query out.
using Bounds = std::vector<std::uint32_t>;
inline constexpr std::uint32_t kSkip = ~std::uint32_t{0};

/// The checked patterns, ordered by pattern and then strand.
struct Queries {
  Queries(std::span<const std::string> patterns, const Options& given);

  Options options;                                   ///< With Report::automatic resolved.
  std::unique_ptr<const CharacterCodes> characters;  ///< In Alphabet::text.
  std::vector<Query> list;
  Letters letters;
  Bounds bounds;  ///< The options' bound, or the pattern's length if that is less.
  /// No hit is longer than this, so no end depends on letters further back.
  std::uint64_t reach = 0;

  /// Whether letters that were recoded are too coarse to give distances.
  [[nodiscard]] bool needs_characters(const Speller& speller) const {
    return speller && characters && characters->are_shared();
  }

  [[nodiscard]] bool keeps_best() const {
    return options.report == Report::best || options.report == Report::best_overall;
  }
};

/// Query::match_bits for any run of pattern letters.
std::vector<std::uint64_t> make_match_bits(const Letters& letters, std::string_view pattern);

}  // namespace warpcomb::approx
