// Reductions over a warp and over a thread block.
#pragma once

#include "core/host_device.hpp"

namespace warpcomb {

/// Combines over each run of kLanes lanes. The whole warp must call it.
template <unsigned kLanes = kWarp, class T, class Combine>
__device__ T reduce_warp(T value, Combine combine) {
  for (unsigned half = kLanes / 2; half != 0; half /= 2)
    value = combine(value, __shfl_xor_sync(~0U, value, half));
  return value;
}

/// Combines over a thread block, in a fixed order. Every thread must call it, and gets the result.
template <class T, class Combine>
__device__ T reduce_block(T value, Combine combine) {
  __shared__ T parts[kWarp];
  value = reduce_warp(value, combine);
  __syncthreads();
  if (threadIdx.x % kWarp == 0) parts[threadIdx.x / kWarp] = value;
  __syncthreads();
  value = parts[0];
  for (unsigned warp = 1; warp < blockDim.x / kWarp; ++warp) value = combine(value, parts[warp]);
  return value;
}

}  // namespace warpcomb
