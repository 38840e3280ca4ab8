// Each thread block leaves its own part of a pass's sums, and a second kernel adds them in order.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "cluster/common/pass.hpp"
#include "core/cuda/block_reduce.cuh"
#include "core/cuda/gpu.hpp"

namespace warpcomb::cluster::cuda {

/// A float that has gathered more terms than this would lose digits.
inline constexpr unsigned kMaxTerms = 512;
inline constexpr unsigned kAdders = 256;

__device__ inline double sum_block(double value) {
  return reduce_block(value, [](double a, double b) { return a + b; });
}

__device__ inline Totals sum_block(const Totals& totals) {
  return {sum_block(totals.objective), sum_block(totals.squares), sum_block(totals.inertia)};
}

/// By group, then by segment. The segments of a group are added together.
struct Parts {
  const double* values;
  std::uint64_t groups;
  std::uint64_t segments;
  std::uint64_t size;
};

struct InOrder {
  __device__ std::uint64_t operator()(std::uint64_t /*group*/, std::uint64_t at) const {
    return at;
  }
};

/// blockDim.y threads share each sum. `place_of` says where it belongs, which may be beyond
/// `count`.
template <class Place>
__global__ void add_parts(Parts parts, const __grid_constant__ Place place_of, double* sums,
                          std::uint64_t count, const Progress* progress) {
  __shared__ double staged[kAdders];
  if (progress != nullptr && progress->converged) return;
  const std::uint64_t index = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::uint64_t group = index / parts.size;
  const std::uint64_t at = index % parts.size;
  const std::uint64_t place = group < parts.groups ? place_of(group, at) : count;
  double sum = 0;
  for (std::uint64_t segment = threadIdx.y; segment < parts.segments && place < count;
       segment += blockDim.y)
    sum += parts.values[(group * parts.segments + segment) * parts.size + at];
  staged[threadIdx.y * blockDim.x + threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y != 0 || place >= count) return;
  for (unsigned y = 1; y < blockDim.y; ++y) sum += staged[y * blockDim.x + threadIdx.x];
  sums[place] = sum;
}

template <class Place>
void queue_add_parts(Gpu& gpu, const Parts& parts, const Place& place_of, std::span<double> sums,
                     const Progress* progress) {
  const auto sharers =
      static_cast<unsigned>(std::bit_floor(std::min<std::uint64_t>(parts.segments, 32)));
  const dim3 block(kAdders / sharers, sharers);
  const auto strips =
      static_cast<unsigned>(ceil_div<std::uint64_t>(parts.groups * parts.size, block.x));
  add_parts<<<strips, block, 0, gpu.stream()>>>(parts, place_of, sums.data(), sums.size(),
                                                progress);
  check_launch();
}

}  // namespace warpcomb::cluster::cuda
