// Square tiles of a matrix in any layout, a thread block for each.
#pragma once

#include "svd/common/problem.hpp"

namespace warpcomb::svd::cuda {

inline constexpr unsigned kTile = 32;
inline constexpr unsigned kTileThreads = 256;

template <class T>
__device__ bool is_by_rows(const Strided<T>& m) {
  return llabs(m.column_stride) < llabs(m.row_stride);
}

/// Calls visit(i, j) for this thread's share of a tile. Neighbouring threads run along a row, or
/// down a column.
template <class Visit>
__device__ __forceinline__ void for_tile(bool by_rows, const Visit& visit) {
#pragma unroll
  for (unsigned turn = 0; turn < kTile * kTile / kTileThreads; ++turn) {
    const unsigned slow = turn * (kTileThreads / kTile) + threadIdx.x / kTile;
    by_rows ? visit(slow, threadIdx.x % kTile) : visit(threadIdx.x % kTile, slow);
  }
}

/// Fills the tile of `to` at this row and column with entry(i, j). That goes through shared memory,
/// so that reads and writes each follow their own order.
template <class To, class Entry>
__device__ __forceinline__ void write_tile(const Strided<To>& to, std::uint64_t top,
                                           std::uint64_t left, bool reads_by_rows,
                                           const Entry& entry) {
  __shared__ To tile[kTile][kTile + 1];
  for_tile(reads_by_rows, [&](unsigned i, unsigned j) {
    if (top + i < to.rows && left + j < to.columns) tile[i][j] = entry(top + i, left + j);
  });
  __syncthreads();
  for_tile(is_by_rows(to), [&](unsigned i, unsigned j) {
    if (top + i < to.rows && left + j < to.columns) to.set(top + i, left + j, tile[i][j]);
  });
}

}  // namespace warpcomb::svd::cuda
