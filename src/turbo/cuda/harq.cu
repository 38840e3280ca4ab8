// The receiver's steps around the decoder. A thread block takes a code block, a transport block or
// an array.
#include <algorithm>

#include "core/cuda/block_reduce.cuh"
#include "core/cuda/handles.hpp"
#include "turbo/common/bits.hpp"
#include "turbo/cuda/crc_shifts.cuh"
#include "turbo/cuda/kernels.hpp"

namespace warpcomb::turbo::cuda {
namespace {

constexpr unsigned kThreads = 256, kMostThreads = 1024;

/// A frame is whole ones of these, and is aligned to them.
struct alignas(8) FourValues {
  Bfloat16 values[4];
};

/// `from` may be null, for zeros.
__device__ void copy_frame(const Bfloat16* from, std::uint32_t k, Bfloat16* to) {
#pragma unroll 6
  for (std::uint32_t i = threadIdx.x; i < 3 * (k + 4) / 4; i += blockDim.x) {
    reinterpret_cast<FourValues*>(to)[i] =
        from == nullptr ? FourValues{} : reinterpret_cast<const FourValues*>(from)[i];
  }
}

/// Both signs nearly always show among the first values, so only floats are read whole.
__global__ void glance_at(const SoftBits* arrays, std::uint32_t* sights) {
  const SoftBits& array = arrays[blockIdx.x];
  std::uint32_t seen = 0;
  with_values(array.data, array.type, [&](const auto* values) {
    const bool is_whole = sizeof *values >= sizeof(float) || array.size < kThreads;
    const std::size_t size = is_whole ? array.size : kThreads;
#pragma unroll 8
    for (std::size_t i = blockIdx.y * kThreads + threadIdx.x; i < size; i += gridDim.y * kThreads) {
      const auto value = static_cast<float>(values[i]);
      seen |= value > 0 ? kSeenPositive : value < 0 ? kSeenNegative : value == 0 ? 0 : kMayHoldNan;
    }
  });
  if (array.type == SoftBits::Type::hard) seen = kMayHoldNan;
  seen = reduce_warp(seen, [](std::uint32_t a, std::uint32_t b) { return a | b; });
  if (threadIdx.x % kWarp == 0 && seen != 0) atomicOr(&sights[blockIdx.x], seen);
}

/// Each place in the ring belongs to one thread, which sums its repeats in order.
template <class T>
__device__ void add_received(const Recovery& block, const T* __restrict__ values,
                             Bfloat16* __restrict__ frame) {
  const Transfer& t = block.transfer;
  const Circular order(t.k);
  const float sign = block.positive_is_one ? -1 : 1;
  const std::uint32_t size = t.coded_bits < t.ring_size ? t.coded_bits : t.ring_size;
#pragma unroll 4
  for (std::uint32_t i = threadIdx.x; i < size; i += blockDim.x) {
    auto sum = static_cast<float>(values[i]);
    for (std::uint32_t e = i + t.ring_size; e < t.coded_bits; e += t.ring_size)
      sum = add_soft(sum, static_cast<float>(values[e]));
    const std::uint32_t index = t.start + i - (t.start + i < t.ring_size ? 0 : t.ring_size);
    Bfloat16& place = frame[block.place(order, index)];
    place = Bfloat16::round(block.is_held ? add_soft(place, sign * sum) : sign * sum);
  }
  for (std::uint32_t i = threadIdx.x; i < t.filler; i += blockDim.x)
    frame[order.place(0, i)] = frame[order.place(1, i)] = Bfloat16::round(INFINITY);
}

__global__ __launch_bounds__(kMostThreads) void recover_frames(const Recovery* blocks,
                                                               Bfloat16* frames) {
  const Recovery block = blocks[blockIdx.x];
  Bfloat16* frame = frames + block.transfer.frame;
  copy_frame(block.is_held ? block.buffer : nullptr, block.transfer.k, frame);
  __syncthreads();
  with_values(block.received, block.type, [&](const auto* values) {
    add_received(block, values + block.transfer.coded, frame);
  });
}

__global__ __launch_bounds__(kMostThreads) void keep_blocks(const Recovery* blocks,
                                                            const Bfloat16* frames,
                                                            const std::uint64_t* bits,
                                                            const Status* status) {
  const Recovery block = blocks[blockIdx.x];
  const std::uint64_t* own = bits + (block.transfer.frame - 12 * blockIdx.x) / 3 / 8;
  for (std::uint32_t i = threadIdx.x; i < block.message_bytes(); i += blockDim.x)
    block.message[i] = pack_byte(own[i]);
  if (!status[blockIdx.x].passed && block.buffer != nullptr)
    copy_frame(frames + block.transfer.frame, block.transfer.k, block.buffer);
}

constexpr std::uint32_t kChunkBytes = 16;

__device__ const CrcShifts<kMostThreads> kChunkShifts(Crc::crc24a, 8 * kChunkBytes);

/// For the CRC, each thread takes every blockDim.x-th chunk. They are counted from the end, so that
/// the short one is the first, and zeros lead it.
__global__ __launch_bounds__(kMostThreads) void assemble_payloads(const Assembly* assemblies,
                                                                  std::uint8_t* holds) {
  constexpr std::uint32_t kAhead = 10;
  const Assembly assembly = assemblies[blockIdx.x];
  const std::uint32_t last = assembly.payload_bytes() - 1;
  for (std::uint32_t first = threadIdx.x; first <= last; first += kAhead * blockDim.x) {
    std::uint8_t bytes[kAhead];
#pragma unroll
    for (std::uint32_t i = 0; i < kAhead; ++i)
      bytes[i] = assembly.payload_byte(min(first + i * blockDim.x, last));
#pragma unroll
    for (std::uint32_t i = 0; i < kAhead; ++i) {
      if (first + i * blockDim.x <= last) assembly.payload[first + i * blockDim.x] = bytes[i];
    }
  }

  const CrcField field(Crc::crc24a);
  const std::uint32_t size = assembly.message_bytes();
  std::uint32_t sum = 0;
  for (std::uint32_t round = ceil_div(size, blockDim.x * kChunkBytes); round-- > 0;) {
    const std::uint32_t after = (round * blockDim.x + threadIdx.x) * kChunkBytes;
    if (after >= size) continue;
    std::uint32_t remainder = 0;
#pragma unroll
    for (std::uint32_t back = kChunkBytes; back != 0; --back) {
      const std::uint32_t byte = after + back <= size ? assembly.message[size - after - back] : 0;
#pragma unroll
      for (std::uint32_t bit = 8; bit-- > 0;) remainder = field.shift(remainder, byte >> bit & 1);
    }
    sum = (sum == 0 ? 0 : field.multiply(sum, kChunkShifts.of[blockDim.x])) ^ remainder;
  }
  sum = reduce_block(field.multiply(sum, kChunkShifts.of[threadIdx.x]),
                     [](std::uint32_t a, std::uint32_t b) { return a ^ b; });
  if (threadIdx.x == 0) holds[blockIdx.x] = sum == 0 ? 1 : 0;
}

unsigned count_of(const auto& list) { return static_cast<unsigned>(list.size()); }

/// Few thread blocks leave the GPU idle, so what counts is how soon each ends.
unsigned threads_for(const auto& list) {
  return list.size() <= tuning::kFewBlocks ? kMostThreads : kThreads;
}

}  // namespace

void glance(std::span<const SoftBits> arrays, std::uint32_t* sights, cudaStream_t stream) {
  const dim3 grid(count_of(arrays), std::clamp(2048 / count_of(arrays), 1U, 32U));
  glance_at<<<grid, kThreads, 0, stream>>>(arrays.data(), sights);
  check_launch();
}

void recover(std::span<const Recovery> blocks, Bfloat16* frames, cudaStream_t stream) {
  recover_frames<<<count_of(blocks), threads_for(blocks), 0, stream>>>(blocks.data(), frames);
  check_launch();
}

void keep(std::span<const Recovery> blocks, const Bfloat16* frames, const std::uint8_t* bits,
          const Status* status, cudaStream_t stream) {
  keep_blocks<<<count_of(blocks), threads_for(blocks), 0, stream>>>(
      blocks.data(), frames, reinterpret_cast<const std::uint64_t*>(bits), status);
  check_launch();
}

void assemble(std::span<const Assembly> assemblies, std::uint8_t* holds, cudaStream_t stream) {
  assemble_payloads<<<count_of(assemblies), threads_for(assemblies), 0, stream>>>(assemblies.data(),
                                                                                  holds);
  check_launch();
}

}  // namespace warpcomb::turbo::cuda
