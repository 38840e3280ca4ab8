#pragma once

// Marks arithmetic that the CPU engines and the CUDA kernels share.
#ifdef __CUDACC__
#define WARPCOMB_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define WARPCOMB_HOST_DEVICE inline
#endif

namespace warpcomb {

template <class T>
WARPCOMB_HOST_DEVICE constexpr T ceil_div(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
WARPCOMB_HOST_DEVICE constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// a - b, stopping at zero.
template <class T>
WARPCOMB_HOST_DEVICE constexpr T minus_or_zero(T a, T b) {
  return a > b ? a - b : T{0};
}

/// Tables reach either side through a `place` function. This one leaves them where they are.
inline constexpr auto kInPlace = [](const auto& array) { return array.data(); };

}  // namespace warpcomb
