// The GPU's filter for patterns that share their flanks.
#pragma once

#include "approx/plan/pattern_slices.hpp"
#include "approx/sites/half_index.hpp"

namespace warpcomb::approx {

/// The longest site that a GPU aligns.
inline constexpr std::uint64_t kMaxSweptSiteLength = 63;
/// The most starts in one of its steps, and the most probes. With a site's length and the place of
/// its anchor, they fill a 64-bit key.
inline constexpr unsigned kSweptStartBits = 30;
inline constexpr unsigned kSweptProbeBits = 22;

bool suits_site_sweep(const Probes& probes);

/// The bit-sliced sweep, or an index where a step is long enough to repay its building.
struct SiteFilter {
  explicit SiteFilter(const Probes& probes);

  [[nodiscard]] bool index_pays(std::uint64_t letters) const;
  /// In a long step.
  [[nodiscard]] double ns_per_letter() const;

  PatternSweep sweep;
  std::optional<HalfIndex> index;
};

}  // namespace warpcomb::approx
