// Short patterns, bit-sliced for the GPU: a word holds one row of 32 patterns. A thread then takes
// one place of the text through all of them, and needs no transposed text.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "approx/plan/queries.hpp"
#include "warpcomb/approx/sites.hpp"

namespace warpcomb::approx {

/// A bit for each code of the text, modulo PatternSlices::kCodes.
using CodeSet = std::uint32_t;

struct PatternSlices {
  /// So many fill the banks of shared memory once, and a warp's lookups never conflict.
  static constexpr unsigned kCodes = 32;
  static constexpr unsigned kRowStep = 4;
  static constexpr unsigned kMaxRows = 32;

  /// Each set has the codes that match in its row. Rows beyond the last set match everything.
  void add(std::uint32_t member, std::span<const CodeSet> sets);

  unsigned rows = 0;  ///< A multiple of kRowStep; with gaps, at least two.
  std::vector<std::uint32_t> members{};
  /// By group of 32 members, row and code. The spare bits of the last group miss everything.
  std::vector<std::uint32_t> misses{};
};

/// The sets of a query's last `count` letters, in the order of the text. A shorter query begins
/// with wildcards.
std::vector<CodeSet> last_code_sets(const Letters& letters, const Query& query, unsigned count);

/// Finds the anchors from which a pattern can be read within the limits. On a second strand the
/// text is read the other way, and a member is reported as the next number.
struct PatternSweep {
  static constexpr std::uint32_t kMaxMismatches = 15;
  static constexpr std::uint32_t kMaxMismatchesWithGaps = 7;
  static constexpr std::uint32_t kMaxGaps = 2;  ///< Of each kind.
  static constexpr std::size_t kMaxFlankLetters =
      8;  ///< Those further from the anchor are not tested.

  struct FlankLetter {
    unsigned place;  ///< From the anchor.
    CodeSet codes;
  };

  PatternSlices slices;
  Edits limits;
  std::vector<std::uint8_t> codes;   ///< Of the 256 bytes, for each strand.
  bool leftwards = true;             ///< On the first strand, the pattern lies before the anchor.
  std::vector<FlankLetter> flank{};  ///< These must match exactly, on the anchor's other side.

  /// The anchors that have the flank, on all strands, for each letter of random bases.
  [[nodiscard]] double anchors_per_letter() const;
  [[nodiscard]] double ns_per_letter() const;
};

}  // namespace warpcomb::approx
