// Runs a light functor over rows and columns, and merges its tallies in a fixed order.
#include <algorithm>
#include <bit>

#include "cluster/cuda/kernels.hpp"
#include "core/cuda/block_reduce.cuh"

namespace warpcomb::cluster::cuda {
namespace {

constexpr unsigned kThreads = 256;

/// Merges a block's tallies of each of its columns, for the threads of its first row.
__device__ Tally merge_block(const Tally& tally) {
  __shared__ Tally tallies[kThreads];
  Tally* own = &tallies[threadIdx.y * blockDim.x + threadIdx.x];
  *own = tally;
  for (unsigned half = blockDim.y / 2; half != 0; half /= 2) {
    __syncthreads();
    if (threadIdx.y < half) own->merge(own[half * blockDim.x]);
  }
  return *own;
}

/// The last block of a strip of columns to finish merges the parts of all its bands. It is not
/// inlined, since every functor has its kernel.
__device__ __noinline__ void finish_band(Tally tally, std::uint64_t columns, Tallies to) {
  const std::uint64_t j = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const bool writes = threadIdx.y == 0 && j < columns;
  tally = merge_block(tally);
  if (gridDim.y != 1) {
    if (writes) to.parts[blockIdx.y * columns + j] = tally;
    __threadfence();
    __syncthreads();
    const bool is_first = threadIdx.x + threadIdx.y == 0;
    const unsigned last = gridDim.y - 1;
    if (!__syncthreads_or(is_first && atomicInc(to.finished + blockIdx.x, last) == last)) return;
    __threadfence();
    tally = Tally::empty();
    for (unsigned band = threadIdx.y; band < gridDim.y && j < columns; band += blockDim.y)
      tally.merge(to.parts[band * columns + j]);
    tally = merge_block(tally);
  }
  if (writes) to.totals[j] = tally;
}

/// A block takes blockDim.x columns, and every gridDim.y'th group of blockDim.y rows.
template <class Typed>
__global__ __launch_bounds__(kThreads) void tally_rows(Typed step, std::uint64_t rows,
                                                       std::uint64_t columns, Tallies to) {
  const std::uint64_t j = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  Tally tally = Tally::empty();
  for (std::uint64_t i = blockIdx.y * blockDim.y + threadIdx.y; i < rows && j < columns;
       i += gridDim.y * blockDim.y)
    step(i, j, tally);
  if (to.totals != nullptr) finish_band(tally, columns, to);
}

/// A warp for each draw, whose lanes read a row together.
template <class T>
__global__ __launch_bounds__(kThreads) void draw_by_warps(DrawRow<T> step, std::uint64_t count) {
  const std::uint64_t i = (std::uint64_t{blockIdx.x} * kThreads + threadIdx.x) / kWarp;
  if (i >= count) return;
  const Drawn drawn = step.draw(i, [&](std::uint64_t row) {
    double sum = 0;
#pragma unroll 4
    for (std::uint32_t j = threadIdx.x % kWarp; j < step.rows.columns; j += kWarp) {
      const double y = (step.rows.at(row, j) - step.mean[j]) * step.scale[j];
      sum += y * y;
    }
    return reduce_warp(sum, [](double a, double b) { return a + b; });
  });
  if (threadIdx.x % kWarp == 0) step.drawn[i] = drawn;
}

}  // namespace

template <class T>
void queue_tally(Gpu& gpu, std::uint64_t rows, std::uint64_t columns, const Step<T>& step,
                 const Tallies& to) {
  const auto* draw = std::get_if<DrawRow<T>>(&step);
  if (draw && draw->rows.columns >= 8 && to.totals == nullptr) {
    const auto blocks = static_cast<unsigned>(ceil_div<std::uint64_t>(rows, kThreads / kWarp));
    draw_by_warps<<<blocks, kThreads, 0, gpu.stream()>>>(*draw, rows);
    return check_launch();
  }
  const auto across = static_cast<unsigned>(std::bit_ceil(std::min<std::uint64_t>(columns, kWarp)));
  const dim3 block(across, kThreads / across);
  const auto strips = static_cast<unsigned>(ceil_div<std::uint64_t>(columns, across));
  const auto bands = static_cast<unsigned>(std::min<std::uint64_t>(
      ceil_div<std::uint64_t>(rows, block.y), ceil_div(Tallies::blocks(gpu), strips)));
  std::visit(
      [&](const auto& typed) {
        tally_rows<<<dim3(strips, bands), block, 0, gpu.stream()>>>(typed, rows, columns, to);
      },
      step);
  check_launch();
}

template void queue_tally(Gpu&, std::uint64_t, std::uint64_t, const Step<float>&, const Tallies&);
template void queue_tally(Gpu&, std::uint64_t, std::uint64_t, const Step<double>&, const Tallies&);

}  // namespace warpcomb::cluster::cuda
