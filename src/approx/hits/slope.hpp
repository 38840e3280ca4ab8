// The rule of local minima, on the host and the GPU.
#pragma once

#include <algorithm>

#include "approx/common/windows.hpp"
#include "core/host_device.hpp"

namespace warpcomb::approx {

/// A query's latest end, and how its distance got there.
struct Slope {
  /// The same for the query's next end. `origin` is its batch's position in the whole text.
  [[nodiscard]] WARPCOMB_HOST_DEVICE Slope then(const End& end, std::uint64_t origin) const {
    const bool adjacent = record == end.record && position + 1 == origin + end.position;
    const bool level = adjacent && end.distance == distance;
    return {end.record,
            origin + end.position,
            end.distance,
            level ? std::min(ties + 1, distance) : 0,
            !adjacent || end.distance < distance || (level && fell),
            end.rises};
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE bool is_hit(bool keeps_exact) const {
    return (fell && rises) || (keeps_exact && distance == 0);
  }

  std::uint64_t record = ~std::uint64_t{0};
  std::uint64_t position = 0;  ///< In the whole text.
  std::uint32_t distance = 0;
  std::uint32_t ties = 0;  ///< As in End.
  bool fell = false;  ///< Its run of equal distances began with a fall, or at the record's start.
  bool rises = false;
};

}  // namespace warpcomb::approx
