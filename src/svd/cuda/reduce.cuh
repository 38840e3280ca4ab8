// Reductions over a thread block, in a fixed order. Every thread must call them, and gets the
// result.
#pragma once

#include "core/cuda/block_reduce.cuh"
#include "svd/common/rotation.hpp"

namespace warpcomb::svd::cuda {

template <class T>
__device__ T sum_block(T value) {
  if constexpr (kIsComplex<T>) {
    const double re = sum_block(value.re);
    return {re, sum_block(value.im)};
  } else {
    return reduce_block(value, [](T a, T b) { return a + b; });
  }
}

/// Groups, as in common/group.hpp.
struct OneWarp {
  static constexpr std::uint32_t kSize = kWarp;
  __device__ static std::uint32_t thread_rank() { return threadIdx.x % kWarp; }
  __device__ static void wait() { __syncwarp(); }
  __device__ static double sum(double value) {
    return reduce_warp(value, [](double a, double b) { return a + b; });
  }
};

struct OneBlock {
  static constexpr std::uint32_t kSize = 256;
  __device__ static std::uint32_t thread_rank() { return threadIdx.x; }
  __device__ static void wait() { __syncthreads(); }
  __device__ static double sum(double value) { return sum_block(value); }
};

/// Adds one thread's progress to a total. Floats that are not negative have the order of their
/// bits.
template <class R>
__device__ void publish(Progress<R> own, Progress<float>& total) {
  atomicMax(reinterpret_cast<int*>(&total.cosine), __float_as_int(static_cast<float>(own.cosine)));
  atomicMax(reinterpret_cast<int*>(&total.sine), __float_as_int(static_cast<float>(own.sine)));
}

/// Threads for a block that walks down a column.
inline unsigned threads_for(std::uint64_t rows) {
  return rows > 8192 ? 1024 : rows > 512 ? 256 : 64;
}

}  // namespace warpcomb::svd::cuda
