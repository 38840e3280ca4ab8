// Which filter each query gets. A poor choice costs time, never a hit.
#pragma once

#include <cstdint>
#include <list>
#include <string>
#include <vector>

#include "approx/plan/hamming.hpp"
#include "approx/plan/neighbourhood.hpp"
#include "approx/plan/pattern_slices.hpp"
#include "approx/plan/queries.hpp"
#include "approx/plan/seed_index.hpp"

namespace warpcomb::approx {

enum class Processor { cpu, gpu };

/// The most rows that a warp's bit-sliced sweep holds in registers.
inline constexpr std::uint32_t kMaxSlicedRowsOnGpu = 1024;

struct Plan {
  std::vector<SeedIndex> seeds;
  std::vector<FallbackFilter> fallbacks;         ///< One for each of `seeds`; CPU only.
  std::list<NeighbourhoodSeeds> neighbourhoods;  ///< CPU only.
  std::vector<PackedSeeds> packed;               ///< For mismatches alone; CPU only.
  std::vector<PatternSweep> hamming;             ///< Likewise; GPU only.
  /// Under Alphabet::iupac, the fallbacks of all seeds, which serve near ambiguous text; CPU only.
  std::vector<Suffix> near_ambiguity;
  std::vector<Suffix> sliced;       ///< Bit-sliced over four classes of letters, by warm-up.
  std::vector<Suffix> bit_vectors;  ///< Myers' bit-vectors over the true letters; GPU only.
  std::vector<Suffix> tables;       ///< w-SCAN; GPU only.
  std::vector<std::uint32_t> unfiltered;
  /// An estimate, for one CPU thread or for the GPU.
  double seconds_per_letter = 0;

  [[nodiscard]] bool filters() const {
    return !seeds.empty() || !neighbourhoods.empty() || !packed.empty() || !sliced.empty() ||
           !hamming.empty() || !bit_vectors.empty() || !tables.empty();
  }
  /// Null if nothing is swept for now, other than near ambiguous text.
  [[nodiscard]] const Suffix* first_sweep() const;
  /// The filters in use, for RunInfo. A text too short to slice goes straight to the verifier.
  [[nodiscard]] std::string describe(bool slices, bool is_hamming) const;
};

Plan make_plan(const Queries& queries, const Bounds& bounds, Processor processor);

}  // namespace warpcomb::approx
