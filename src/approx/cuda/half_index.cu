// Builds a HalfIndex by a counting sort, and looks up each anchor in it.
#include <cub/device/device_scan.cuh>

#include "approx/cuda/anchors.cuh"
#include "approx/cuda/jobs.hpp"

namespace warpcomb::approx::cuda {
namespace {

struct DeviceIndex {
  Halves halves;
  std::span<const std::uint64_t> words;
  std::span<const std::uint32_t> flips;
  std::uint32_t* starts;    ///< Of each bucket in `patterns`, and their end.
  std::uint32_t* patterns;  ///< Null while the buckets are counted.
};

// The counts are summed to the buckets' ends, which the second launch moves back to their starts.
__global__ void __launch_bounds__(kBlock) fill_buckets_kernel(DeviceIndex index) {
  const auto flips = static_cast<unsigned>(index.flips.size());
  const unsigned pattern = thread_number() / flips;
  if (pattern >= index.words.size()) return;
  const std::uint32_t flip = index.flips[thread_number() % flips];
  const unsigned half = flip >> index.halves.key_bits;
  const std::uint32_t own = index.halves.bucket(index.words[pattern], half);
  std::uint32_t* start = index.starts + (own ^ flip ^ half << index.halves.key_bits);
  if (index.patterns == nullptr) {
    atomicAdd(start, 1);
  } else {
    index.patterns[atomicSub(start, 1) - 1] = pattern;
  }
}

__global__ void __launch_bounds__(kSweepBlock, 3)
    look_up_kernel(DeviceText text, Range anchors, const __grid_constant__ DeviceSweep sweep,
                   const __grid_constant__ DeviceIndex index,
                   const __grid_constant__ WindowList out) {
  __shared__ ByteTables tables;
  tables.fill(sweep);
  const Halves halves = index.halves;
  AnchorQueue queue(text, anchors, sweep, tables);
  std::uint64_t entry = 0;
  for (unsigned count = 0; (count = queue.take(out, entry)) != 0;) {
    std::uint64_t word = 0;
    queue.read_body(entry, [&](const auto& letters) {
#pragma unroll 4
      for (unsigned i = halves.letters; i-- != 0;)
        word = word << 2 | Halves::code(letters[i] / sizeof(std::uint32_t));
    });
    if (threadIdx.x % kWarp >= count) continue;
    // One loop takes both buckets, so that the lanes' lengths differ less.
    const std::uint32_t* near = index.starts + halves.bucket(word, 0);
    const std::uint32_t* far = index.starts + halves.bucket(word, 1);
    const std::uint32_t near_start = __ldg(near);
    const std::uint32_t near_count = __ldg(near + 1) - near_start;
    const std::uint32_t far_start = __ldg(far) - near_count;
    for (std::uint32_t i = 0, total = __ldg(far + 1) - far_start; i < total; ++i) {
      const bool is_near = i < near_count;
      const std::uint32_t pattern =
          __ldg(index.patterns + (i + (is_near ? near_start : far_start)));
      const std::uint64_t bits = word ^ __ldg(&index.words[pattern]);
      const std::uint64_t misses = (bits | bits >> 1) & 0x5555555555555555;
      if (static_cast<unsigned>(__popcll(misses)) > sweep.limits.mismatches) continue;
      const bool is_in_near =
          static_cast<unsigned>(__popc(halves.bucket(misses, 0))) <= halves.near_limit;
      if (is_near == is_in_near) append(out, window_of(sweep, pattern, entry));
    }
  }
}

}  // namespace

void look_up_halves(GpuStep& step, const Job& job, Range anchors, const DeviceSweep& sweep,
                    const HalfIndex& plan) {
  const unsigned ends = plan.halves.buckets() + 1;
  DeviceIndex index{plan.halves,
                    {step.place<std::uint64_t>(plan.words), plan.words.size()},
                    {step.place<std::uint32_t>(plan.flips), plan.flips.size()},
                    step.make_zeros<std::uint32_t>(ends),
                    nullptr};
  const auto fill = [&] {
    fill_buckets_kernel<<<blocks_for(plan.entries()), kBlock, 0, job.stream>>>(index);
    check_launch();
  };
  std::size_t bytes = 0;
  const auto add_up = [&](void* room) {
    check(cub::DeviceScan::InclusiveSum(room, bytes, index.starts, index.starts, ends, job.stream),
          "to build an index");
  };
  fill();
  add_up(nullptr);
  add_up(step.make<std::byte>(bytes));
  index.patterns = step.make<std::uint32_t>(plan.entries());
  fill();
  look_up_kernel<<<sweep_blocks(job, look_up_kernel, anchors, 0), kSweepBlock, 0, job.stream>>>(
      job.text, anchors, sweep, index, job.out);
  check_launch();
}

}  // namespace warpcomb::approx::cuda
