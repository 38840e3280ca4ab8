// The filters for mismatches alone. On the CPU there is a sweep for each query, or one index for
// many; on the GPU, a sweep of 32 queries at a time.
#pragma once

#include <array>

#include "approx/plan/hamming_index.hpp"
#include "approx/plan/pattern_slices.hpp"
#include "approx/plan/queries.hpp"
#include "approx/plan/suffix.hpp"

namespace warpcomb::approx {

struct HammingSweep {
  Suffix suffix;
  double ns_per_letter;  ///< With the verifying of what passes.
};
HammingSweep plan_hamming_sweep(const Queries& queries, std::uint32_t query, std::uint32_t bound);

/// An index of the last letters of some queries. The last is at the top of the word.
struct PackedSeeds {
  HammingIndex index;
  std::array<std::uint8_t, 256> codes;  ///< Of the text's bytes.
  double ns_per_letter;
};

/// Indexes the queries for which that beats sweeping, and sets their bounds to kSkip. It leaves
/// out any index that alone would cost more than `budget`, in nanoseconds a letter.
std::vector<PackedSeeds> plan_packed_seeds(const Queries& queries, Bounds& bounds, double budget);

/// A sweep for each bound. It takes the queries that it can filter, and sets their bounds to kSkip.
std::vector<PatternSweep> plan_pattern_sweeps(const Queries& queries, Bounds& bounds);

}  // namespace warpcomb::approx
