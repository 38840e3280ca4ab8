// Runs a light functor over rows and columns, and merges its tallies in a fixed order.
#include <algorithm>
#include <bit>

#include "cluster/cuda/kernels.hpp"
#include "core/cuda/block_reduce.cuh"

namespace warpcomb::cluster::cuda {
namespace {

constexpr unsigned kThreads = 256;

/// A block takes blockDim.x columns, and every gridDim.y'th group of blockDim.y rows.
template <class Typed>
__global__ __launch_bounds__(kThreads) void tally_rows(Typed step, std::uint64_t rows,
                                                       std::uint64_t columns, Tally* parts) {
  __shared__ Tally tallies[kThreads];
  const std::uint64_t j = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  Tally tally = Tally::empty();
  for (std::uint64_t i = blockIdx.y * blockDim.y + threadIdx.y; i < rows && j < columns;
       i += gridDim.y * blockDim.y)
    step(i, j, tally);
  Tally* own = &tallies[threadIdx.y * blockDim.x + threadIdx.x];
  *own = tally;
  for (unsigned half = blockDim.y / 2; half != 0; half /= 2) {
    __syncthreads();
    if (threadIdx.y < half) own->merge(own[half * blockDim.x]);
  }
  if (threadIdx.y == 0 && j < columns) parts[blockIdx.y * columns + j] = *own;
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

struct MergeParts {
  __device__ void operator()(std::uint64_t i, std::uint64_t j, Tally& tally) const {
    tally.merge(parts[i * columns + j]);
  }

  const Tally* parts;
  std::uint64_t columns;
};

}  // namespace

template <class T>
void queue_tally(Gpu& gpu, std::uint64_t rows, std::uint64_t columns, const Step<T>& step,
                 Tally* tallies) {
  if (const auto* draw = std::get_if<DrawRow<T>>(&step); draw && draw->rows.columns >= 8) {
    const auto blocks = static_cast<unsigned>(ceil_div<std::uint64_t>(rows, kThreads / kWarp));
    draw_by_warps<<<blocks, kThreads, 0, gpu.stream()>>>(*draw, rows);
    tally_rows<<<1, dim3(1, kThreads), 0, gpu.stream()>>>(MergeParts{}, 0, 1, tallies);
    return check_launch();
  }
  const auto across = static_cast<unsigned>(std::bit_ceil(std::min<std::uint64_t>(columns, 32)));
  const dim3 block(across, kThreads / across);
  const auto strips = static_cast<unsigned>(ceil_div<std::uint64_t>(columns, across));
  const auto bands = static_cast<unsigned>(std::min<std::uint64_t>(
      ceil_div<std::uint64_t>(rows, block.y), ceil_div(8 * gpu.multiprocessors(), strips)));
  const std::shared_ptr<void> memory = gpu.allocate(bands * columns * sizeof(Tally));
  auto* parts = static_cast<Tally*>(memory.get());
  std::visit(
      [&](const auto& typed) {
        tally_rows<<<dim3(strips, bands), block, 0, gpu.stream()>>>(typed, rows, columns, parts);
      },
      step);
  tally_rows<<<strips, block, 0, gpu.stream()>>>(MergeParts{parts, columns}, bands, columns,
                                                 tallies);
  check_launch();
}

template void queue_tally(Gpu&, std::uint64_t, std::uint64_t, const Step<float>&, Tally*);
template void queue_tally(Gpu&, std::uint64_t, std::uint64_t, const Step<double>&, Tally*);

}  // namespace warpcomb::cluster::cuda
