// The pigeonhole filter: a thread for each sampled gram.
#include "approx/cuda/common.cuh"

namespace warpcomb::approx::cuda {
namespace {

constexpr unsigned kSamplesInFlight = 4;

__device__ __noinline__ std::uint32_t hash_near_edge(DeviceText text, GramHasher hasher,
                                                     std::uint64_t position) {
  const auto eight = [&](std::uint64_t at) {
    const auto low = static_cast<std::int64_t>(at);
    return load_four(text, low) | std::uint64_t{load_four(text, low + 4)} << 32;
  };
  return hasher(eight(position), eight(position + 8));
}

/// Reads the three aligned 8-byte words around the gram.
__device__ __forceinline__ std::uint32_t hash_inside(const std::uint8_t* gram,
                                                     const GramHasher& hasher) {
  const auto skew = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(gram) % 8);
  const auto* words = reinterpret_cast<const std::uint64_t*>(gram - skew);
  const auto join = [&](std::uint64_t low, std::uint64_t high) {
    return low >> (8 * skew) | high << 1 << (63 - 8 * skew);
  };
  const std::uint64_t middle = __ldg(words + 1);
  return hasher(join(__ldg(words), middle), join(middle, __ldg(words + 2)));
}

/// The pieces of one occurrence give nearly the same window. Rounded outwards most are equal, and
/// the lanes that arrive together send one of each.
__device__ void append_once(const WindowList& out, Window window) {
  constexpr std::uint64_t kRounding = 16;
  window.begin -= window.begin % kRounding;
  window.end = round_up(window.end, kRounding);
  const unsigned lanes = __activemask();
  const unsigned twins = __match_any_sync(lanes, window.begin) &
                         __match_any_sync(lanes, window.end) &
                         __match_any_sync(lanes, window.query);
  if (__ffs(static_cast<int>(twins)) - 1 == static_cast<int>(threadIdx.x % kWarp))
    append(out, window);
}

__global__ void __launch_bounds__(kBlock)
    seeds_kernel(DeviceText text, SeedTables tables, std::uint64_t first, WindowList out) {
  const std::uint64_t gap = std::uint64_t{kBlock} * tables.stride;
  const std::uint64_t start =
      first + blockIdx.x * gap * kSamplesInFlight + threadIdx.x * tables.stride;
  std::uint32_t hashes[kSamplesInFlight];
  if (start >= 8 && start + (kSamplesInFlight - 1) * gap + 24 <= text.size) {
#pragma unroll
    for (unsigned i = 0; i < kSamplesInFlight; ++i) {
      hashes[i] = hash_inside(text.letters + start + i * gap, tables.hasher);
    }
  } else {
#pragma unroll
    for (unsigned i = 0; i < kSamplesInFlight; ++i) {
      hashes[i] = hash_near_edge(text, tables.hasher, start + i * gap);
    }
  }
  unsigned found = 0;
#pragma unroll
  for (unsigned i = 0; i < kSamplesInFlight; ++i) found |= unsigned{tables.flag(hashes[i])} << i;
  if (found == 0) return;
#pragma unroll
  for (unsigned i = 0; i < kSamplesInFlight; ++i) {
    if ((found >> i & 1) == 0) continue;
    tables.confirm(text.letters, text.size, start + i * gap, hashes[i],
                   [&](const Window& window) { append_once(out, window); });
  }
}

}  // namespace

void find_seeds(const Job& job, const SeedTables& tables) {
  const std::uint64_t samples = ceil_div<std::uint64_t>(job.last_letters.size(), tables.stride);
  const auto blocks =
      static_cast<unsigned>(ceil_div<std::uint64_t>(samples, kBlock * kSamplesInFlight));
  seeds_kernel<<<blocks, kBlock, 0, job.stream>>>(job.text, tables, job.last_letters.begin,
                                                  job.out);
  check_launch();
}

}  // namespace warpcomb::approx::cuda
