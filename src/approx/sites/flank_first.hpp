// The filter for patterns that share their flanks, as guides share a PAM. It finds the flanks
// first, and packs the 32 letters beside each into a word. Only those words meet the patterns.
#pragma once

#include "approx/plan/hamming_index.hpp"
#include "approx/sites/probes.hpp"
#include "core/range.hpp"

namespace warpcomb::approx {

/// A letter is two bits of its byte: A 0, C 1, T 2, G 3. A set of those codes is four bits.
struct FlankFirst {
  static constexpr std::size_t kLetters = 32;
  static constexpr std::uint32_t kMaxMismatches = 7;
  static constexpr std::uint8_t kAnyCode = 15;

  /// Nothing if the probes do not suit it, or a sweep of the whole text is quicker.
  static std::optional<FlankFirst> plan(const Probes& probes);

  /// Appends the candidates at `anchors`. It stops once they outnumber kStepCapacity.
  void find(std::span<const std::uint8_t> text, Range anchors,
            std::vector<Candidate>& candidates) const;

  struct Strand {
    std::vector<std::uint8_t> flank;  ///< Sets of codes, from the anchor on.
    bool leftwards = false;
  };
  struct Body {
    std::vector<std::uint8_t> codes;  ///< Likewise, for the forward strand.
    std::uint32_t pattern;
  };

  Edits limits;
  std::array<Strand, 2> strands{};
  std::vector<HammingIndex> indexes{};  ///< Their queries are patterns.
  std::vector<Body> sliced{};           ///< The patterns that no index has.
  std::uint32_t sliced_sets = 0;        ///< A bit for each set of codes in those.
  double ns_per_letter = 0;
};

}  // namespace warpcomb::approx
