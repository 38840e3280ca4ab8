// Products of floats on tensor cores, which keep only 11 bits of each factor. So a factor is split
// into a high and a low half, and three products of halves are added (3xTF32).
//
// A warp multiplies 16 x 16 by 16 x 8. Its lanes form eight quads: quad g holds rows g and g + 8 of
// the left matrix and column g of the right, and each of its lanes the same four terms of all
// three.
#pragma once

#include "cluster/cuda/math.cuh"
#include "core/cuda/block_reduce.cuh"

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

/// For terms k and k + 1 of each lane.
__device__ inline void add_rough_product([[maybe_unused]] Quad<float>& sums,
                                         [[maybe_unused]] const Quad<float>& upper,
                                         [[maybe_unused]] const Quad<float>& lower,
                                         [[maybe_unused]] const Quad<float>& right,
                                         [[maybe_unused]] unsigned k) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(__float_as_uint(upper[k])), "r"(__float_as_uint(lower[k])),
        "r"(__float_as_uint(upper[k + 1])), "r"(__float_as_uint(lower[k + 1])),
        "r"(__float_as_uint(right[k])), "r"(__float_as_uint(right[k + 1])));
#endif
}

/// Rounds the terms to 8 bits, and packs them in pairs.
__device__ inline uint2 to_bfloat16([[maybe_unused]] const Quad<float>& terms) {
  uint2 pairs{};
#if __CUDA_ARCH__ >= 800
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pairs.x) : "f"(terms[1]), "f"(terms[0]));
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pairs.y) : "f"(terms[3]), "f"(terms[2]));
#endif
  return pairs;
}

/// For all four terms at once.
__device__ inline void add_bfloat16_product([[maybe_unused]] Quad<float>& sums,
                                            [[maybe_unused]] uint2 upper,
                                            [[maybe_unused]] uint2 lower,
                                            [[maybe_unused]] uint2 right) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(right.x), "r"(right.y));
#endif
}

/// Distances cancel, so their products keep 22 bits. Those of sums keep 20, without bias.
enum class Use { distances, sums };

/// Adds the product of left matrix i, which is left[2i] above left[2i + 1], and right matrix j to
/// sums[i][first + j]. Lane t of quad g gets columns 2t and 2t + 1: of row g, then of row g + 8.
///
/// Tensor cores round toward zero, so they begin from nothing, with the smallest products, and the
/// running sums are added outside them. The pairs take turns, to hide each other's latency.
template <Use kUse, unsigned kLeft, unsigned kRight, unsigned kAll>
__device__ void add_products(Quad<float> (&sums)[kLeft][kAll], unsigned first,
                             const Halves (&left)[2 * kLeft], const Halves (&right)[kRight]) {
  Quad<float> parts[kLeft * kRight] = {};
#pragma unroll
  for (unsigned step = 0; step < 6; ++step) {
    const auto of_left = step / 2 == 0 ? &Halves::low : &Halves::high;
    const auto of_right = step / 2 == 1 ? &Halves::low : &Halves::high;
#pragma unroll
    for (unsigned at = 0; at < kLeft * kRight; ++at) {
      const Halves* pair = left + at / kRight * 2;
      const Quad<float>& other = right[at % kRight].*of_right;
      if (kUse == Use::distances || step >= 4) {
        add_rough_product(parts[at], pair[0].*of_left, pair[1].*of_left, other, step % 2 * 2);
      } else if (step % 2 == 0) {
        add_bfloat16_product(parts[at], to_bfloat16(pair[0].*of_left),
                             to_bfloat16(pair[1].*of_left), to_bfloat16(other));
      }
    }
  }
#pragma unroll
  for (unsigned at = 0; at < 4 * kLeft * kRight; ++at)
    sums[at / 4 / kRight][first + at / 4 % kRight][at % 4] += parts[at / 4][at % 4];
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
