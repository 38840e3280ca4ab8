// Groups indices by key, with CUB's stable radix sort.
#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "dag/cuda/kernels.hpp"

namespace warpcomb::dag::cuda {
namespace {

constexpr unsigned kThreads = 256;

__global__ void number(std::uint32_t* to, std::uint32_t count) {
  if (const std::uint32_t i = blockIdx.x * kThreads + threadIdx.x; i < count) to[i] = i;
}

__global__ void find_offsets(const std::uint32_t* sorted, std::uint32_t count, std::uint32_t limit,
                             std::uint32_t* offsets) {
  const std::uint32_t key = blockIdx.x * kThreads + threadIdx.x;
  if (key > limit) return;
  std::uint32_t low = 0;
  for (std::uint32_t high = count; low < high;) {
    const std::uint32_t middle = (low + high) / 2;
    if (sorted[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  offsets[key] = low;
}

}  // namespace

void queue_group(Gpu& gpu, const std::uint32_t* keys, std::uint32_t count, std::uint32_t limit,
                 const Grouped& out) {
  const std::shared_ptr<void> memory = gpu.allocate(2 * sizeof(std::uint32_t) * count);
  auto* numbers = static_cast<std::uint32_t*>(memory.get());
  std::uint32_t* sorted = numbers + count;
  if (count != 0) {
    number<<<ceil_div(count, kThreads), kThreads, 0, gpu.stream()>>>(numbers, count);
    check_launch();
    std::size_t bytes = 0;
    const auto sort = [&](void* room) {
      check(cub::DeviceRadixSort::SortPairs(room, bytes, keys, sorted, numbers, out.order.get(),
                                            count, 0, static_cast<int>(std::bit_width(limit)),
                                            gpu.stream()),
            "to sort");
    };
    sort(nullptr);
    sort(gpu.allocate(bytes).get());
  }
  find_offsets<<<limit / kThreads + 1, kThreads, 0, gpu.stream()>>>(sorted, count, limit,
                                                                    out.offsets.get());
  check_launch();
}

}  // namespace warpcomb::dag::cuda
