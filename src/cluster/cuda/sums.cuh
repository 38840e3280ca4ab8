// The weighted sums: in registers for some tiles, then in double for each block, then over all.
#pragma once

#include "cluster/cuda/math.cuh"
#include "cluster/cuda/shape.hpp"

namespace warpcomb::cluster::cuda {

/// One thread's cell. A block's sums are laid out by place within the cell, then by cell.
template <class T>
class CellSums {
 public:
  __device__ CellSums(const Shape& shape, double* block_sums) : shape_(shape), out_(block_sums) {}

  /// For all the block's threads at once. A flush may overwrite the shares.
  __device__ void add_tile(Quad<T>* shares, const Quad<T>* payload, bool flushes) {
    for (unsigned cell = cell_; cell < shape_.cells && slice_ < shape_.slices; cell += kThreads) {
      const unsigned target_quad = cell == cell_ ? target_quad_ : cell / shape_.pairs;
      add(shares + target_quad, payload + (cell - target_quad * shape_.pairs));
      if (shape_.cells > kThreads || (flushes && shape_.slices == 1)) flush(cell);
    }
    if (flushes && shape_.slices != 1) flush_slices(shares);
  }

 private:
  __device__ void add(const Quad<T>* shares, const Quad<T>* payload) {
    shares += slice_ * shape_.share_pitch;
    payload += slice_ * shape_.payload_pitch;
    const unsigned share_step = shape_.slices * shape_.share_pitch;
    const unsigned payload_step = shape_.slices * shape_.payload_pitch;
#pragma unroll 4
    for (unsigned row = slice_; row < shape_.rows;
         row += shape_.slices, shares += share_step, payload += payload_step) {
      const Quad<T> weights = *shares;
      const Quad<T> values[2] = {payload[0], payload[shape_.pairs]};
#pragma unroll
      for (unsigned k = 0; k < 4; ++k) {
#pragma unroll
        for (unsigned j = 0; j < 8; ++j) sums_[j][k] += weights[k] * values[j / 4][j % 4];
        sums_[8][k] += weights[k];
      }
    }
  }

  /// For a cell with one slice. No other thread touches these sums, so the atomics keep their
  /// order; they only spare the wait for a load.
  __device__ void flush(unsigned cell) {
#pragma unroll
    for (unsigned at = 0; at < 4 * Shape::kSumsOfTarget; ++at)
      atomicAdd(&out_[std::uint64_t{at} * shape_.cells + cell], double{sums_[at / 4][at % 4]});
#pragma unroll
    for (Quad<T>& quad : sums_) quad = {};
  }

  /// `stage` has a quad for each thread.
  __device__ void flush_slices(Quad<T>* stage) {
#pragma unroll
    for (unsigned j = 0; j < Shape::kSumsOfTarget; ++j) {
      __syncthreads();
      stage[threadIdx.x] = sums_[j];
      sums_[j] = {};
      __syncthreads();
      add_staged(reinterpret_cast<const T*>(stage), out_ + 4 * j * shape_.cells);
    }
  }

  __device__ void add_staged(const T* stage, double* to) const {
#pragma unroll 1
    for (unsigned at = threadIdx.x; at < 4 * shape_.cells; at += kThreads) {
      double sum = 0;
#pragma unroll 1
      for (unsigned slice = 0; slice < shape_.slices; ++slice)
        sum += stage[4 * slice * shape_.cells + at];
      atomicAdd(&to[at % 4 * shape_.cells + at / 4], sum);
    }
  }

  const Shape& shape_;
  double* out_;
  unsigned slice_ = threadIdx.x / max(shape_.cells, 1U);
  unsigned cell_ = threadIdx.x - slice_ * shape_.cells;
  unsigned target_quad_ = cell_ / shape_.pairs;
  Quad<T> sums_[Shape::kSumsOfTarget] = {};
};

/// Where the sum at place `at` of a block of `group` belongs among a pass's; or beyond them all.
template <class T>
struct InCells {
  __device__ std::uint64_t operator()(std::uint64_t group, std::uint64_t at) const {
    const std::uint64_t totals_at = shape.block_sums() - Totals::kSize;
    if (at >= totals_at) return pass.targets.count * pass.width() + (at - totals_at);
    const auto cell = static_cast<unsigned>(at % shape.cells);
    const auto j = static_cast<unsigned>(at / shape.cells / 4);
    const std::uint64_t target =
        4 * (group * shape.target_quads + cell / shape.pairs) + at / shape.cells % 4;
    const unsigned columns = pass.job == Job::fit ? pass.rows.columns : pass.width();
    const unsigned column = 4 * (cell % shape.pairs + j / 4 * shape.pairs) + j % 4;
    const bool is_used =
        j == 8 ? pass.job == Job::fit && cell % shape.pairs == 0 : column < columns;
    if (!is_used || target >= pass.targets.count) return ~std::uint64_t{0};
    return target * pass.width() + (j == 8 ? columns : column);
  }

  Pass<T> pass;
  Shape shape;
};

}  // namespace warpcomb::cluster::cuda
