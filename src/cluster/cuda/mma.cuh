// Products of floats on tensor cores, which keep only 11 bits of each factor.
//
// A warp multiplies 16 x 16 by 16 x 8. Its lanes form eight fours: four g holds rows g and g + 8 of
// the left matrix and column g of the right, and each of its lanes the same four terms of all
// three.
#pragma once

#include "cluster/cuda/math.cuh"
#include "core/block_reduce.cuh"

namespace warpcomb::cluster::cuda {

struct Halves {
  Quad<float> high;
  Quad<float> low;
};

/// Veltkamp's splitting. It rounds, so that what the products drop has no bias.
__device__ inline Halves split(const Quad<float>& values) {
  Halves halves;
#pragma unroll
  for (unsigned k = 0; k < 4; ++k) {
    halves.high[k] = __fmaf_rn(values[k], -8192, __fmul_rn(values[k], 8193));
    halves.low[k] = values[k] - halves.high[k];
  }
  return halves;
}

__device__ inline void add_rough_product([[maybe_unused]] Quad<float>& sums,
                                         [[maybe_unused]] const Quad<float>& upper,
                                         [[maybe_unused]] const Quad<float>& lower,
                                         [[maybe_unused]] const Quad<float>& right) {
#if __CUDA_ARCH__ >= 800
#pragma unroll
  for (unsigned k = 0; k < 4; k += 2) {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(__float_as_uint(upper[k])), "r"(__float_as_uint(lower[k])),
          "r"(__float_as_uint(upper[k + 1])), "r"(__float_as_uint(lower[k + 1])),
          "r"(__float_as_uint(right[k])), "r"(__float_as_uint(right[k + 1])));
  }
#endif
}

/// Lane t of four g gets columns 2t and 2t + 1: of row g, and then of row g + 8. Tensor cores round
/// toward zero, so they begin from nothing each time, and the running sums are added outside them.
__device__ inline void add_product(Quad<float>& sums, const Halves& upper, const Halves& lower,
                                   const Halves& right) {
  Quad<float> part{};
  add_rough_product(part, upper.low, lower.low, right.high);
  add_rough_product(part, upper.high, lower.high, right.low);
  add_rough_product(part, upper.high, lower.high, right.high);
#pragma unroll
  for (unsigned k = 0; k < 4; ++k) sums[k] += part[k];
}

template <class T, class Combine>
__device__ T reduce_four(T value, Combine combine) {
  value = combine(value, __shfl_xor_sync(~0U, value, 1));
  return combine(value, __shfl_xor_sync(~0U, value, 2));
}

__device__ inline float sum_four(float value) {
  return reduce_four(value, [](float a, float b) { return a + b; });
}

}  // namespace warpcomb::cluster::cuda
