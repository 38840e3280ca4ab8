// For kernels that share out slots evenly, whatever nodes have them.
#pragma once

#include "dag/common/operators.hpp"

namespace warpcomb::dag::cuda {

/// The node from `low` to `high` that has the slot.
__device__ inline Node owner_of(const std::uint32_t* offsets, std::uint32_t slot, Node low,
                                Node high) {
  while (low < high) {
    const Node middle = low + (high - low + 1) / 2;
    if (offsets[middle] <= slot) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

}  // namespace warpcomb::dag::cuda
