// The automaton: each thread walks its own chunk backwards, after a lead into the next.
#include <algorithm>

#include "match/cuda/kernels.hpp"

namespace warpcomb::match::cuda {
namespace {

constexpr unsigned kDenseBlock = 1024;
constexpr unsigned kCompactBlock = 256;
constexpr int kMostSharedBytes = 100 << 10;  // Two blocks to a multiprocessor.
constexpr int kSector = 32;

/// Shared memory holds each byte's class, and the columns of the shallowest states.
struct DenseStepper {
  DenseMachine machine;
  unsigned hot_rows;
  const std::uint8_t* class_of;
  const std::uint16_t* hot;

  __device__ __forceinline__ unsigned operator()(unsigned state, unsigned byte) const {
    const unsigned c = class_of[byte];
    return state < hot_rows ? hot[c * hot_rows + state]
                            : __ldg(machine.table + (c * machine.rows + state));
  }
};

struct CompactStepper {
  CompactMachine machine;
  const std::uint8_t* class_of;

  __device__ __forceinline__ std::uint64_t operator()(std::uint64_t state, unsigned byte) const {
    const unsigned c = class_of[byte];
    return machine.step(state, c, machine.table + std::size_t{c} * machine.rows);
  }
};

/// Steps through the 32 bytes from `at`, last first, and calls seen(offset, state) after each.
template <class Stepper, class State, class Seen>
__device__ __forceinline__ void walk_sector(const Stepper& step, const Piece& piece,
                                            std::int64_t at, State& state, const Seen& seen) {
  if (at < 0 || at + kSector > piece.size) {
    for (int i = kSector - 1; i >= 0; --i) {
      if (at + i >= 0 && at + i < piece.size) seen(i, state = step(state, piece.text[at + i]));
    }
    return;
  }
  const auto* halves = reinterpret_cast<const uint4*>(piece.text + at);
  const uint4 low = __ldg(halves);
  const uint4 high = __ldg(halves + 1);
  const std::uint32_t words[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
  for (int i = kSector - 1; i >= 0; --i)
    seen(i, state = step(state, words[i / 4] >> (8 * (i % 4)) & 0xFF));
}

template <class State, class Stepper>
__device__ __forceinline__ void walk_chunks(const Stepper& step, const Piece& piece,
                                            unsigned chunk_segments) {
  const unsigned chunks = ceil_div(piece.segments, chunk_segments);
  for (unsigned chunk = blockIdx.x * blockDim.x + threadIdx.x; chunk < chunks;
       chunk += gridDim.x * blockDim.x) {
    unsigned segment = min(piece.segments, (chunk + 1) * chunk_segments);
    const std::int64_t top = piece.first + std::int64_t{segment} * kSegment;
    State state = step.machine.root;
    for (std::int64_t at =
             top +
             round_up<std::int64_t>(min(std::int64_t{piece.lead}, piece.size - top), kSector) -
             kSector;
         at >= top; at -= kSector) {
      walk_sector(step, piece, at, state, [](int, State) {});
    }
    while (segment-- > chunk * chunk_segments) {
      std::uint32_t* starts = piece.starts + std::size_t{segment} * kSegment;
      unsigned count = 0;
#pragma unroll 1
      for (int offset = kSegment - kSector; offset >= 0; offset -= kSector) {
        walk_sector(step, piece, piece.first + std::int64_t{segment} * kSegment + offset, state,
                    [&](int i, State now) {
                      const std::uint32_t key = step.machine.key(now);
                      if (step.machine.matches(key))
                        starts[count++] = step.machine.word(key) * kSegment + offset + i;
                    });
      }
      piece.start_counts[segment] = static_cast<std::uint16_t>(count);
    }
  }
}

__global__ void __launch_bounds__(kDenseBlock)
    dense_kernel(DenseMachine machine, unsigned hot_rows, Piece piece, unsigned chunk_segments) {
  __shared__ std::uint8_t class_of[256];
  extern __shared__ std::uint16_t hot[];
  if (threadIdx.x < 256) class_of[threadIdx.x] = machine.class_of[threadIdx.x];
  for (unsigned i = threadIdx.x; i < hot_rows * machine.classes; i += kDenseBlock) {
    hot[i] = machine.table[i / hot_rows * machine.rows + i % hot_rows];
  }
  __syncthreads();
  walk_chunks<unsigned>(DenseStepper{machine, hot_rows, class_of, hot}, piece, chunk_segments);
}

__global__ void __launch_bounds__(kCompactBlock)
    compact_kernel(CompactMachine machine, Piece piece, unsigned chunk_segments) {
  __shared__ std::uint8_t class_of[256];
  class_of[threadIdx.x] = machine.class_of[threadIdx.x];
  __syncthreads();
  walk_chunks<std::uint64_t>(CompactStepper{machine, class_of}, piece, chunk_segments);
}

/// A chunk is at least twice its lead, which keeps the work linear.
unsigned segments_per_chunk(const Piece& piece) {
  return std::max(1U, ceil_div(piece.lead, kSegment / 2));
}

}  // namespace

void walk(cudaStream_t stream, unsigned multiprocessors, const DenseMachine& machine,
          const Piece& piece) {
  int shared_bytes = 0;
  check(cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                               current_device()),
        "to describe the GPU");
  shared_bytes = std::min(kMostSharedBytes, shared_bytes - 1024);
  check(
      cudaFuncSetAttribute(dense_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
      "to size a kernel (was warpcomb built for this GPU?)");
  // An odd number of words in a column spreads the root's row over all the banks.
  const unsigned room =
      std::min(machine.rows, static_cast<unsigned>(shared_bytes) / 2 / machine.classes);
  const unsigned hot_rows = (room - 2) / 4 * 4 + 2;
  const unsigned chunk_segments = segments_per_chunk(piece);
  const unsigned blocks = std::min(2 * multiprocessors,
                                   ceil_div(ceil_div(piece.segments, chunk_segments), kDenseBlock));
  dense_kernel<<<blocks, kDenseBlock, hot_rows * machine.classes * 2, stream>>>(
      machine, hot_rows, piece, chunk_segments);
  check_launch();
}

void walk(cudaStream_t stream, unsigned /*multiprocessors*/, const CompactMachine& machine,
          const Piece& piece) {
  const unsigned chunk_segments = segments_per_chunk(piece);
  const unsigned blocks = ceil_div(ceil_div(piece.segments, chunk_segments), kCompactBlock);
  compact_kernel<<<blocks, kCompactBlock, 0, stream>>>(machine, piece, chunk_segments);
  check_launch();
}

}  // namespace warpcomb::match::cuda
