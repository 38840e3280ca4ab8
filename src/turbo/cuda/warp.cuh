#pragma once

namespace warpcomb::turbo::cuda {

inline constexpr unsigned kWarp = 32;
inline constexpr unsigned kAllLanes = 0xFFFFFFFF;

/// Adds by halves, and gives every lane the sum.
template <class T>
__device__ T sum_over_warp(T value) {
  for (unsigned half = kWarp / 2; half != 0; half /= 2)
    value += __shfl_xor_sync(kAllLanes, value, half);
  return value;
}

}  // namespace warpcomb::turbo::cuda
