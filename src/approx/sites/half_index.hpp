// The GPU's filter for many patterns of plain bases, without gaps.
//
// A site with K mismatches has at most K / 2 in the half by its anchor, or else fewer than
// K - K / 2 in the other. So each half has a table with a bucket for every word, which lists the
// patterns that are so near to it. An anchor meets only the patterns in its two buckets.
#pragma once

#include <optional>

#include "approx/sites/probes.hpp"
#include "core/host_device.hpp"

namespace warpcomb::approx {

/// A word has two bits for each letter, from the anchor on.
struct Halves {
  /// Of a set of bases. Any but a single one gets that of some base, which can only let more pass.
  static constexpr WARPCOMB_HOST_DEVICE unsigned code(unsigned set) {
    return ((set >> 1) - (set >> 3)) % 4;
  }

  /// Those of the far half follow those of the near one.
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint32_t buckets() const { return 2U << key_bits; }
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint32_t bucket(std::uint64_t word, unsigned half) const {
    return (word >> half * key_bits & ((1U << key_bits) - 1)) | half << key_bits;
  }

  unsigned letters;     ///< In a word: those of the shortest pattern.
  unsigned key_bits;    ///< Of each half. A long word has letters beyond both.
  unsigned near_limit;  ///< The mismatches that the near half's table allows.
};

struct HalfIndex {
  /// Nothing if the probes, which share their flanks, do not suit it.
  static std::optional<HalfIndex> plan(const Probes& probes);

  [[nodiscard]] std::size_t entries() const { return words.size() * flips.size(); }
  [[nodiscard]] double ns_per_anchor() const;
  [[nodiscard]] double ns_to_build() const;

  Halves halves;
  std::vector<std::uint64_t> words{};  ///< Of the patterns.
  /// Each turns a pattern's key into a neighbour's by exclusive or. The bit above a key's is the
  /// half.
  std::vector<std::uint32_t> flips{};
};

}  // namespace warpcomb::approx
