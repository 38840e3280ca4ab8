// Rows from global memory, four values at a time.
#pragma once

#include "cluster/cuda/math.cuh"

namespace warpcomb::cluster::cuda {

template <class T>
WARPCOMB_HOST_DEVICE bool has_aligned_quads(const Rows<T>& rows) {
  return rows.column_stride == 1 && rows.columns % 4 == 0 &&
         (reinterpret_cast<std::uintptr_t>(rows.data) | rows.row_stride * sizeof(T)) % 16 == 0;
}

/// Where `count` is below four, the rest are zeros.
template <class T>
__device__ Quad<T> read_quad(const T* at, std::int64_t stride, unsigned count, bool is_aligned) {
  Quad<T> quad{};
  if (is_aligned) {
    if (count != 0) quad = *reinterpret_cast<const Quad<T>*>(at);
    return quad;
  }
#pragma unroll
  for (unsigned j = 0; j < 4; ++j, at += stride) {
    if (j < count) quad[j] = *at;
  }
  return quad;
}

/// Values 4q to 4q + 3 of row i, in the frame unless `metric` is null. Zeros follow the last.
template <class T>
__device__ Quad<T> framed_quad(const Rows<T>& from, std::uint64_t i, unsigned q,
                               const Metric<T>* metric) {
  if (4 * q >= from.columns) return {};
  Quad<T> quad = read_quad(from.row(i) + 4 * q * from.column_stride, from.column_stride,
                           from.columns - 4 * q, has_aligned_quads(from));
  if (metric == nullptr) return quad;
  const Quad<T> shift = reinterpret_cast<const Quad<T>*>(metric->shift)[q];
  const Quad<T> scale = reinterpret_cast<const Quad<T>*>(metric->scale)[q];
#pragma unroll
  for (unsigned k = 0; k < 4; ++k) quad[k] = into_frame(quad[k], shift[k], scale[k]);
  return quad;
}

/// kSharers neighbouring threads ask for the next rows while others are at work.
template <unsigned kSharers, class T>
__device__ void prefetch(const Rows<T>& rows, std::uint64_t first, std::uint64_t end) {
  constexpr unsigned kLine = 128 / sizeof(T);
  end = min(end, rows.count);
  if (rows.row_stride != rows.columns || first >= end) return;
#pragma unroll 1
  for (const T* at = rows.row(first) + threadIdx.x % kSharers * kLine; at < rows.row(end);
       at += kSharers * kLine)
    asm volatile("prefetch.global.L2 [%0];" ::"l"(at));
}

}  // namespace warpcomb::cluster::cuda
