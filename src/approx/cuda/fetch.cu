// Brings the letters around windows back to the host.
#include "approx/cuda/common.cuh"

namespace warpcomb::approx::cuda {
namespace {

// Each thread fills 16 bytes of the packed copy, so the writes to the host are wide whatever the
// stretches' lengths.
__global__ void __launch_bounds__(kBlock)
    copy_kernel(const std::uint8_t* letters, const Excerpts::Stretch* stretches, std::size_t count,
                uint4* to) {
  const std::uint64_t index = std::uint64_t{blockIdx.x} * kBlock + threadIdx.x;
  const std::uint64_t first = index * sizeof(uint4);
  const std::uint64_t total = stretches[count - 1].copy + stretches[count - 1].size;
  if (first >= total) return;
  std::size_t s = 0;
  for (std::size_t high = count; high - s > 1;) {
    const std::size_t middle = (s + high) / 2;
    (stretches[middle].copy <= first ? s : high) = middle;
  }
  Excerpts::Stretch stretch = stretches[s];
  std::uint32_t words[4] = {};
#pragma unroll
  for (unsigned i = 0; i < sizeof(uint4); ++i) {
    const std::uint64_t at = first + i;
    if (at >= total) break;
    if (at == stretch.copy + stretch.size) stretch = stretches[++s];
    words[i / 4] |= std::uint32_t{letters[stretch.begin + (at - stretch.copy)]} << (8 * (i % 4));
  }
  to[index] = {words[0], words[1], words[2], words[3]};
}

}  // namespace

void copy_stretches(cudaStream_t stream, const std::uint8_t* letters,
                    const Excerpts::Stretch* stretches, std::size_t count, std::uint64_t total,
                    std::uint8_t* to) {
  const auto blocks = static_cast<unsigned>(ceil_div<std::uint64_t>(total, kBlock * sizeof(uint4)));
  copy_kernel<<<blocks, kBlock, 0, stream>>>(letters, stretches, count,
                                             reinterpret_cast<uint4*>(to));
  check_launch();
}

}  // namespace warpcomb::approx::cuda
