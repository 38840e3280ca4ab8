// The factors of a pass's matrix products, as cuBLAS takes them.
//
// A float is split into a high and a low bfloat16, and three products of those halves are added:
// low by high, high by low, and high by high. Together they keep 16 bits, without bias. One call
// adds all three, since a row holds its halves as low, high, high, and a centre as high, low, high.
#pragma once

#include <cuda_bf16.h>

#include "cluster/cuda/reading.cuh"
#include "core/cuda/block_reduce.cuh"

namespace warpcomb::cluster::cuda {

template <class T>
struct Factors {
  static constexpr bool kIsSplit = sizeof(T) == 4;
  using Value = std::conditional_t<kIsSplit, __nv_bfloat16, double>;
  static constexpr unsigned kParts = kIsSplit ? 3 : 1;  ///< Of a row, or a centre.
  /// A squared distance below this share of |x|^2 + |v|^2 has cancelled.
  static constexpr T kTrusted = kIsSplit ? 0x1p-5 : 0x1p-10;

  Value* values;
  T* norms;        ///< Squared.
  unsigned depth;  ///< Of a part: its columns, padded.
};

struct Split {
  __device__ explicit Split(float value)
      : high(__float2bfloat16_rn(value)),
        low(__float2bfloat16_rn(value - __bfloat162float(high))) {}

  __nv_bfloat16 high;
  __nv_bfloat16 low;
};

struct SplitQuad {
  struct alignas(8) Four {
    __device__ void write(__nv_bfloat16* to) const {
      *reinterpret_cast<uint2*>(to) = *reinterpret_cast<const uint2*>(pairs);
    }

    __nv_bfloat162 pairs[2];
  };

  __device__ explicit SplitQuad(const Quad<float>& quad) {
#pragma unroll
    for (unsigned k = 0; k < 2; ++k) {
      high.pairs[k] = __floats2bfloat162_rn(quad[2 * k], quad[2 * k + 1]);
      const float2 kept = __bfloat1622float2(high.pairs[k]);
      low.pairs[k] = __floats2bfloat162_rn(quad[2 * k] - kept.x, quad[2 * k + 1] - kept.y);
    }
  }

  Four high;
  Four low;
};

template <bool kAreRows>
__device__ void put(const Quad<float>& quad, __nv_bfloat16* to, unsigned depth) {
  const auto [high, low] = SplitQuad(quad);
  (kAreRows ? low : high).write(to);
  (kAreRows ? high : low).write(to + depth);
  high.write(to + 2 * depth);
}

template <bool kAreRows>
__device__ void put(const Quad<double>& quad, double* to, unsigned /*depth*/) {
  *reinterpret_cast<Quad<double>*>(to) = quad;
}

/// A warp for each of `count` rows; those beyond `from` are zeros. After its columns a row has a 1,
/// whose sum is a centre's mass.
template <class T, bool kAreRows>
__global__ void write_factors(const __grid_constant__ Rows<T> from,
                              const __grid_constant__ Metric<T> metric, std::uint64_t count,
                              Factors<T> to) {
  const std::uint64_t i = (std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x) / kWarp;
  if (i >= count) return;
  T norm = 0;
#pragma unroll 2
  for (unsigned q = threadIdx.x % kWarp; 4 * q < to.depth; q += kWarp) {
    Quad<T> quad{};
    if (i < from.count) quad = framed_quad(from, i, q, kAreRows ? &metric : nullptr);
#pragma unroll
    for (unsigned k = 0; k < 4; ++k) {
      norm += quad[k] * quad[k];
      if (kAreRows && 4 * q + k == from.columns) quad[k] = 1;
    }
    put<kAreRows>(quad, to.values + i * Factors<T>::kParts * to.depth + 4 * q, to.depth);
  }
  norm = reduce_warp(norm, [](T a, T b) { return a + b; });
  if (threadIdx.x % kWarp == 0) to.norms[i] = norm;
}

}  // namespace warpcomb::cluster::cuda
