// The steps around the decoder: checks, CRCs, the encoder and rate matching.
#include <algorithm>

#include "core/cuda/handles.hpp"
#include "turbo/common/trellis.hpp"
#include "turbo/cuda/crc_shifts.cuh"
#include "turbo/cuda/kernels.hpp"
#include "turbo/cuda/warp.cuh"

namespace warpcomb::turbo::cuda {
namespace {

constexpr unsigned kThreads = 256;

template <class T, class IsFault>
__global__ void find_fault(const T* values, std::size_t size, IsFault is_fault,
                           unsigned long long* first) {
  const std::size_t stride = std::size_t{gridDim.x} * blockDim.x;
  std::size_t found = size;
#pragma unroll 8
  for (std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < size; i += stride) {
    if (is_fault(values[i])) found = min(found, i);
  }
  if (found != size) atomicMin(first, found);
}

struct IsNan {
  __device__ bool operator()(auto value) const { return isnan(static_cast<float>(value)); }
};

struct IsNonBit {
  __device__ bool operator()(std::uint8_t bit) const { return bit > 1; }
};

struct IsOutside {
  __device__ bool operator()(double value) const { return value < low || value > high; }
  double low;
  double high;
};

/// For kernels whose threads stride over `size` values.
unsigned blocks_for(std::size_t size) {
  return static_cast<unsigned>(std::min<std::size_t>(size / (8 * kThreads) + 1, 4096));
}

__global__ void soften_bits(const std::uint8_t* __restrict__ bits, std::size_t size,
                            std::int8_t* __restrict__ soft) {
  const std::size_t stride = std::size_t{gridDim.x} * blockDim.x;
#pragma unroll 8
  for (std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < size; i += stride)
    soft[i] = static_cast<std::int8_t>(1 - 2 * bits[i]);
}

template <class T, class IsFault>
void launch_find(const T* values, std::size_t size, IsFault is_fault, unsigned long long* first,
                 cudaStream_t stream) {
  find_fault<<<blocks_for(size), kThreads, 0, stream>>>(values, size, is_fault, first);
  check_launch();
}

__global__ void copy_extents(const std::uint8_t* __restrict__ from, const Extent* extents,
                             std::uint8_t* __restrict__ to) {
  const Extent extent = extents[blockIdx.x];
  from += extent.from;
  to += extent.to;
  const auto move = [&]<class Word>(Word) {
#pragma unroll 8
    for (std::uint64_t i = blockIdx.y * blockDim.x + threadIdx.x; i < extent.size / sizeof(Word);
         i += gridDim.y * blockDim.x) {
      reinterpret_cast<Word*>(to)[i] = reinterpret_cast<const Word*>(from)[i];
    }
  };
  const auto all =
      reinterpret_cast<std::uintptr_t>(from) | reinterpret_cast<std::uintptr_t>(to) | extent.size;
  all % sizeof(std::uint32_t) == 0 ? move(std::uint32_t{}) : move(std::uint8_t{});
}

constexpr std::uint32_t kWordBits = kCrcBits;
__device__ const CrcShifts<kThreads> kWordShifts[]{{Crc::crc24a, kWordBits},
                                                   {Crc::crc24b, kWordBits}};

/// Each thread takes every blockDim.x-th word.
__global__ void crc_of_extents(const std::uint8_t* from, const Extent* extents, Crc kind,
                               std::uint8_t* to) {
  const Extent extent = extents[blockIdx.x];
  const CrcField field(kind);
  // Counted from the end, so that the short word is the first, and zeros lead it.
  const std::uint64_t stride = kWordBits * blockDim.x;
  const std::uint32_t* shifts = kWordShifts[kind == Crc::crc24a ? 0 : 1].of;
  std::uint32_t remainder = 0;
  for (std::uint64_t round = ceil_div(extent.size, stride); round-- > 0;) {
    std::uint32_t word = 0;
#pragma unroll
    for (std::uint32_t bit = 0; bit < kWordBits; ++bit) {
      const std::uint64_t back = round * stride + threadIdx.x * kWordBits + bit;
      if (back < extent.size)
        word |= std::uint32_t{from[extent.from + extent.size - 1 - back]} << bit;
    }
    remainder = (remainder == 0 ? 0 : field.multiply(remainder, shifts[blockDim.x])) ^ word;
  }
  remainder = reduce_block(field.multiply(remainder, shifts[threadIdx.x + 1]),
                           [](std::uint32_t a, std::uint32_t b) { return a ^ b; });
  if (threadIdx.x < kCrcBits)
    to[extent.to + threadIdx.x] = remainder >> (kCrcBits - 1 - threadIdx.x) & 1;
}

/// A warp runs one of a block's two encoders, 32 steps at a time.
__global__ void encode_blocks(const std::uint8_t* __restrict__ bits, Qpp qpp, Order order,
                              std::uint8_t* __restrict__ frames) {
  const std::uint32_t k = qpp.k;
  const std::uint32_t which = threadIdx.x / kWarp;
  const std::uint32_t lane = threadIdx.x % kWarp;
  const std::uint8_t* block = bits + std::size_t{blockIdx.x} * k;
  std::uint8_t* frame = frames + std::size_t{blockIdx.x} * 3 * (k + 4);
  const std::uint32_t stream_step = order == Order::streams ? k + 4 : 1;
  const std::uint32_t bit_step = order == Order::streams ? 1 : 3;
  // The interleaver by its first and second differences.
  const auto wrap = [k](std::uint32_t i) { return min(i, i - k); };
  const Qpp read = which == 0 ? Qpp{k, 1, 0} : qpp;
  std::uint32_t position = read(lane);
  std::uint32_t step = wrap(read(lane + kWarp) + k - position);
  const std::uint32_t growth = 2 * read.f2 * kWarp * kWarp % k;
  WordEncoder encoder;
#pragma unroll 4
  for (std::uint32_t at = 0; at < k; at += kWarp) {
    const std::uint8_t bit = block[position];
    const std::uint32_t parity = encoder.encode(__ballot_sync(kAllLanes, bit), min(kWarp, k - at));
    position = wrap(position + step);
    step = wrap(step + growth);
    if (at + lane >= k) continue;
    if (which == 0) frame[(at + lane) * bit_step] = bit;
    frame[(which + 1) * stream_step + (at + lane) * bit_step] = parity >> lane & 1;
  }
  if (lane < 2 * kTailSteps)
    frame[reorder(k, order, tail_index(k, which, lane))] = encoder.tail() >> lane & 1;
}

__global__ void select_bits(const std::uint8_t* __restrict__ frames, const Transfer* transfers,
                            std::uint8_t* __restrict__ coded) {
  const Transfer t = transfers[blockIdx.x];
#pragma unroll 4
  for (std::uint64_t e = threadIdx.x; e < t.coded_bits; e += blockDim.x) {
    coded[t.coded + e] =
        frames[t.frame +
               t.ring[(t.start + static_cast<std::uint32_t>(e) % t.ring_size) % t.ring_size]];
  }
}

/// Each place in the frame belongs to one thread, which adds its repeats in order.
template <class T>
__global__ void combine_values(const T* __restrict__ received, float sign,
                               const Transfer* transfers, float* __restrict__ frames) {
  const Transfer t = transfers[blockIdx.x];
  float* frame = frames + t.frame;
  for (std::uint32_t first = threadIdx.x; first < min(t.coded_bits, std::uint32_t{t.ring_size});
       first += blockDim.x) {
    float& place =
        frame[t.ring[t.start + first - (t.start + first < t.ring_size ? 0 : t.ring_size)]];
    float sum = place;
    for (std::uint64_t e = first; e < t.coded_bits; e += t.ring_size)
      sum = add_soft(sum, sign * static_cast<float>(received[t.coded + e]));
    place = sum;
  }
  for (std::uint32_t i = threadIdx.x; i < t.filler; i += blockDim.x)
    frame[i] = frame[t.k + 4 + i] = INFINITY;
}

}  // namespace

void find_nan(const SoftBits& soft, unsigned long long* first, cudaStream_t stream) {
  with_values(soft,
              [&](const auto* values) { launch_find(values, soft.size, IsNan{}, first, stream); });
}

void find_non_bit(const std::uint8_t* bits, std::size_t size, unsigned long long* first,
                  cudaStream_t stream) {
  launch_find(bits, size, IsNonBit{}, first, stream);
}

void find_outside(const SoftBits& soft, double low, double high, unsigned long long* first,
                  cudaStream_t stream) {
  with_values(soft, [&](const auto* values) {
    launch_find(values, soft.size, IsOutside{low, high}, first, stream);
  });
}

void soften(const std::uint8_t* bits, std::size_t size, std::int8_t* soft, cudaStream_t stream) {
  soften_bits<<<blocks_for(size), kThreads, 0, stream>>>(bits, size, soft);
  check_launch();
}

void copy(const std::uint8_t* from, std::span<const Extent> extents, std::uint8_t* to,
          cudaStream_t stream) {
  const auto count = static_cast<unsigned>(extents.size());
  copy_extents<<<dim3(count, std::clamp(1024 / count, 1U, 16U)), kThreads, 0, stream>>>(
      from, extents.data(), to);
  check_launch();
}

void write_crcs(const std::uint8_t* from, std::span<const Extent> extents, Crc kind,
                std::uint8_t* to, cudaStream_t stream) {
  crc_of_extents<<<static_cast<unsigned>(extents.size()), kThreads, 0, stream>>>(
      from, extents.data(), kind, to);
  check_launch();
}

void encode(const std::uint8_t* bits, Qpp qpp, std::size_t count, Order order, std::uint8_t* frames,
            cudaStream_t stream) {
  encode_blocks<<<static_cast<unsigned>(count), 2 * kWarp, 0, stream>>>(bits, qpp, order, frames);
  check_launch();
}

void select(const std::uint8_t* frames, std::span<const Transfer> transfers, std::uint8_t* coded,
            cudaStream_t stream) {
  select_bits<<<static_cast<unsigned>(transfers.size()), kThreads, 0, stream>>>(
      frames, transfers.data(), coded);
  check_launch();
}

void combine(const SoftBits& received, std::span<const Transfer> transfers, float* frames,
             cudaStream_t stream) {
  with_values(received, [&](const auto* values) {
    combine_values<<<static_cast<unsigned>(transfers.size()), kThreads, 0, stream>>>(
        values, received.positive_is_one ? -1.F : 1.F, transfers.data(), frames);
  });
  check_launch();
}

}  // namespace warpcomb::turbo::cuda
