// What lets the CPU renew memberships in place: for the places within reach of a band of voxels,
// the sum of each three former ones in a line. A window is 3 or 9 of those, added in the order of
// Grid::sum_windows(), so the results are those of the plain step.
#pragma once

#include <algorithm>

#include "cluster/common/stencils.hpp"

namespace warpcomb::cluster {

/// A ring for each class. Its first values are repeated after its end, for loads that straddle it.
struct LineSums {
  /// For bands of so many places. The memory is yet to be given.
  LineSums(const Grid& grid, std::int64_t band)
      : reach((grid.depth == 1 ? 0 : grid.slice()) + grid.pitch()),
        length(round_up<std::int64_t>(band + 2 * reach, Grid::kBlock)) {}

  [[nodiscard]] std::int64_t stride() const { return length + std::int64_t{Grid::kBlock}; }
  /// Places begin at -reach.
  [[nodiscard]] std::int64_t slot_of(std::int64_t place) const { return (place + length) % length; }

  /// Sums the lines whose middles are from `begin` to `end`.
  void keep(const ShareVoxels& step, std::int64_t begin, std::int64_t end) const {
    for (std::int64_t count = 0; begin < end; begin += count) {
      const std::int64_t slot = slot_of(begin);
      count = std::min(end - begin, length - slot);
      const std::int64_t repeated = std::min(count, stride() - length - slot);
      for (std::uint32_t k = 0; k < step.clusters; ++k) {
        const float* from = step.former + k * step.grid.plane() + begin;
        float* to = sums + k * stride() + slot;
        WARPCOMB_LANES (l, static_cast<int>(count)) to[l] = from[l - 1] + from[l] + from[l + 1];
        if (repeated > 0) std::copy_n(to, repeated, to + length);
      }
    }
  }

  /// As Grid::sum_windows(), for class k and the voxels from `slot` on.
  template <int N>
  void sum_windows(const Grid& grid, std::uint32_t k, std::int64_t slot,
                   float (&windows)[N]) const {
    for (float& sum : windows) sum = 0;
    grid.for_each_line([&](std::int64_t line) {
      const std::int64_t at = slot + line;
      const float* from = sums + k * stride() +
                          (at < 0        ? at + length
                           : at < length ? at
                                         : at - length);
      WARPCOMB_LANES (l, N) windows[l] += from[l];
    });
  }

  std::int64_t reach;  ///< From a voxel to the middle of its farthest line.
  std::int64_t length;
  float* sums = nullptr;
};

}  // namespace warpcomb::cluster
