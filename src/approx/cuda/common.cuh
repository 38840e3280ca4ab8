// What the kernels share: reading letters, appending results, and the bit-sliced cell.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>

#include "approx/cuda/kernels.hpp"
#include "approx/cuda/step.hpp"
#include "core/host_device.hpp"

namespace warpcomb::approx::cuda {

constexpr unsigned kWholeWarp = 0xFFFFFFFF;
constexpr unsigned kBlock = 128;

/// Of a kernel whose blocks have kBlock threads.
__device__ __forceinline__ unsigned thread_number() { return blockIdx.x * kBlock + threadIdx.x; }
inline unsigned blocks_for(std::size_t threads) {
  return static_cast<unsigned>(ceil_div<std::size_t>(threads, kBlock));
}

// Counts stop near the capacity, so they cannot wrap.
template <class List>
__device__ __forceinline__ bool has_overflowed(const List& list) {
  return *static_cast<volatile unsigned*>(list.count) > list.capacity;
}

__device__ __forceinline__ void append(const KeyList& list, std::uint64_t key) {
  if (has_overflowed(list)) return;
  if (const unsigned slot = atomicAdd(list.count, 1); slot < list.capacity) list.keys[slot] = key;
}

__device__ __forceinline__ void append(const WindowList& list, const Window& window) {
  if (list.origin + window.end <= list.ends.begin || list.origin + window.begin >= list.ends.end)
    return;
  if (has_overflowed(list)) return;
  const unsigned slot = atomicAdd(list.count, 1);
  if (slot >= list.capacity) return;
  list.windows[slot] = {list.origin + window.begin, list.origin + window.end, window.query};
}

/// One cell of each of 32 tables. `up` and `down` mark where its vertical difference is +1 and -1,
/// and `plus` and `minus` the horizontal one of the row above, which becomes this row's.
__device__ __forceinline__ void advance_sliced(std::uint32_t misses, std::uint32_t& up,
                                               std::uint32_t& down, std::uint32_t& plus,
                                               std::uint32_t& minus) {
  const std::uint32_t grows = misses & ~down & ~minus;  // Along the diagonal.
  const std::uint32_t next_up = minus | (grows & ~plus);
  const std::uint32_t next_down = plus & ~grows;
  plus = down | (grows & ~up);
  minus = up & ~grows;
  up = next_up;
  down = next_down;
}

/// A counter for each of 32 tables: the last row's cell less bound + 1, in two's complement.
template <int Bits>
struct SlicedScore {
  std::uint32_t bits[Bits];

  __device__ explicit SlicedScore(std::uint32_t value) {
#pragma unroll
    for (int b = 0; b < Bits; ++b) bits[b] = 0U - (value >> b & 1);
  }

  /// Returns the tables that are then within the bound.
  __device__ __forceinline__ std::uint32_t add(std::uint32_t plus, std::uint32_t minus) {
    std::uint32_t carry = plus | minus;
#pragma unroll
    for (int b = 0; b < Bits; ++b) {
      const std::uint32_t next = carry & (bits[b] ^ minus);
      bits[b] ^= carry;
      carry = next;
    }
    return bits[Bits - 1];
  }
};

/// The four letters from `at`, the first in the low byte. Those outside the text read as 0.
__device__ __forceinline__ std::uint32_t load_four(const DeviceText& text, std::int64_t at) {
  const auto position = static_cast<std::uint64_t>(at);
  const std::uint8_t* address = text.letters + at;
  if (at >= 0 && position + 4 <= text.size && reinterpret_cast<std::uintptr_t>(address) % 4 == 0) {
    return __ldg(reinterpret_cast<const std::uint32_t*>(address));
  }
  std::uint32_t four = 0;
  for (unsigned i = 0; i < 4; ++i) {
    if (position + i < text.size) four |= std::uint32_t{address[i]} << (8 * i);
  }
  return four;
}

/// Copies Letters::codes to the block's shared memory.
__device__ __forceinline__ void share_codes(const std::uint8_t* from, std::uint8_t (&to)[256]) {
  for (unsigned i = threadIdx.x; i < 256; i += blockDim.x) to[i] = from[i];
  __syncthreads();
}

/// How many blocks of kBlock threads run at once.
template <class Kernel>
unsigned blocks_at_once(const Job& job, Kernel kernel, std::size_t shared_bytes = 0) {
  return resident_blocks(reinterpret_cast<const void*>(kernel), kBlock, shared_bytes) *
         job.multiprocessors;
}

}  // namespace warpcomb::approx::cuda
