// Decodes a tile in each thread block, through all its iterations.
#pragma once

#include <algorithm>

#include "core/cuda/handles.hpp"
#include "turbo/common/bits.hpp"
#include "turbo/common/crc.hpp"
#include "turbo/common/second_try.hpp"
#include "turbo/cuda/sub_block.cuh"

namespace warpcomb::turbo::cuda {

/// What a pair's threads gather to judge its frames.
struct Verdict {
  std::uint32_t remainder[2];
  RetryEvidence evidence[2];
};

/// A tile's shared memory. The inputs come first, so that their addresses need no base.
struct SharedPlan {
  WARPCOMB_HOST_DEVICE SharedPlan(const Tiling& tiling, bool holds_inputs) {
    const Geometry& g = tiling.group.geometry;
    metrics = holds_inputs ? ceil_div(g.length * tiling.threads, 4U) : 0;
    signs = metrics + 2 * (kCheckpoints + g.segments - 1) * tiling.threads;
    verdicts = signs + ceil_div(g.segments * tiling.threads, 4U);
    size = verdicts + tiling.pairs * sizeof(Verdict) / sizeof(Packet);
  }

  // In packets.
  std::uint32_t metrics;
  std::uint32_t signs;
  std::uint32_t verdicts;
  std::uint32_t size;
};

template <class Layout>
class TileDecoder {
 public:
  __device__ TileDecoder(const Launch& launch, Packet* shared, Two* inputs, const SharedPlan& plan)
      : launch_(launch),
        tiling_(launch.tiling_of(blockIdx.x)),
        g_(tiling_.group.geometry),
        streams_(tiling_.streams +
                 std::size_t{blockIdx.x - tiling_.first_tile} * kStreams * tiling_.stream_size()),
        inputs_(inputs),
        store_(shared + plan.metrics + threadIdx.x, tiling_.threads),
        signs_(shared[plan.signs].words),
        verdicts_(reinterpret_cast<Verdict*>(shared + plan.verdicts)),
        first_member_((blockIdx.x - tiling_.first_tile) * 2 * tiling_.pairs),
        frames_(min(2 * tiling_.pairs,
                    static_cast<std::uint32_t>(tiling_.group.count) - first_member_)),
        pair_(threadIdx.x / g_.sub_blocks),
        sub_block_(threadIdx.x % g_.sub_blocks) {
    for (std::uint32_t half = 0; half < 2 && 2 * pair_ + half < frames_; ++half) {
      open_ |= 0xFFFF << 16 * half;
      if (has_trait(half, kPunctured)) punctured_ |= 0xFFFF << 16 * half;
    }
  }

  /// The first inputs are the systematic values, which the second decoder also needs in its order.
  __device__ __forceinline__ void start() const {
    for (std::uint32_t segment = 0; segment < g_.segments && open_ != 0; ++segment) {
      const SubBlock<Layout> natural = sub_block(0);
      const Packets addresses = natural.addresses(segment);
      const Packets levels = natural.read(streams_, segment);
#pragma unroll
      for (std::uint32_t i = 0; i < kSegment; ++i) {
        if (i < natural.steps_in(segment)) natural.input(addresses.address(i)) = levels.level(i);
      }
    }
    for (std::uint32_t slot = 0; slot < kCheckpoints && open_ != 0; ++slot)
      store_.store(slot, first_metrics(0));
    __syncthreads();
    for (std::uint32_t segment = 0; segment < g_.segments && open_ != 0; ++segment) {
      const SubBlock<Layout> interleaved = sub_block(1);
      const Packets addresses = interleaved.addresses(segment);
      Packets levels{};
#pragma unroll
      for (std::uint32_t i = 0; i < kSegment; ++i) {
        const Two two = i < interleaved.steps_in(segment)
                            ? to_bits(interleaved.input(addresses.address(i)))
                            : 0;
        levels.first.words[i / 4] |= (two & 0xFF) << i % 4 * 8;
        levels.second.words[i / 4] |= (two >> 16 & 0xFF) << i % 4 * 8;
      }
      Packet* to = streams_ + kInterleavedSystematic * tiling_.stream_size() +
                   Layout::packet(tiling_, threadIdx.x, segment);
      to[0] = levels.first;
      to[Layout::gap(tiling_)] = levels.second;
    }
  }

  __device__ __forceinline__ void iterate() {
    const Schedule& schedule = launch_.schedule;
    const bool stops_early = tiling_.group.crc != Crc::none && schedule.early_stop;
    for (std::uint32_t half = 0;; ++half) {
      const std::uint32_t which = 1 - half % 2;
      const bool last = half + 1 == 2 * schedule.iterations;
      const bool decide = last || (which == 0 && stops_early);
      run_half(which, Scaler(schedule.scale[half]), decide);
      if (decide) judge(half / 2 + 1, last);
      if (__syncthreads_or(open_ != 0) == 0) return;
    }
  }

  /// Lists the frames that call for a second try. It needs the inputs as iterate() left them.
  __device__ __forceinline__ void list_retries() const {
    const Crc crc = tiling_.group.crc;
    Verdict& verdict = verdicts_[pair_];
    const bool log_map = launch_.schedule.log_map;
    std::uint32_t doubtful = 0;
    for (std::uint32_t half = 0; half < 2 && 2 * pair_ + half < frames_; ++half) {
      if ((log_map || has_trait(half, kFragile)) &&
          (crc == Crc::none || verdict.remainder[half] != 0))
        doubtful |= 1 << half;
      if (sub_block_ == 0) verdict.evidence[half] = {};
    }
    if (__syncthreads_or(doubtful != 0) == 0) return;
    if (doubtful != 0) gather_evidence(verdict);
    __syncthreads();
    for (std::uint32_t half = 0; half < 2 && sub_block_ == 0; ++half) {
      if ((doubtful >> half & 1) == 0) continue;
      if (!log_map && !verdict.evidence[half].calls_for_second_try(g_.k, crc)) continue;
      const std::uint32_t member = first_member_ + 2 * pair_ + half;
      if (launch_.schedule.defers) {
        launch_.status[tiling_.group.place(launch_.places, member).index].iterations |= kDeferred;
        continue;
      }
      launch_.retries[atomicAdd(&launch_.queue->listed, 1)] = {
          static_cast<std::uint32_t>(&tiling_ - launch_.tilings), member};
    }
  }

  /// All threads write each frame's bits together, four to a word if they can.
  __device__ __forceinline__ void write_bits() const {
    const bool by_words =
        g_.length % 4 == 0 && reinterpret_cast<std::uintptr_t>(launch_.bits) % 4 == 0;
    for_each_bit(by_words ? 4 : 1, [&](std::uint32_t frame, std::uint32_t thread,
                                       std::uint32_t step, std::uint64_t at) {
      const std::uint32_t signs =
          signs_[step / kSegment * tiling_.threads + thread] >> (frame % 2 * 16 + step % kSegment);
      if (by_words) {
        *reinterpret_cast<std::uint32_t*>(launch_.bits + at) = spread_nibble(signs);
      } else {
        launch_.bits[at] = signs & 1;
      }
    });
  }

  /// The inputs are spent, so their memory serves to transpose the a-posteriori values.
  __device__ __forceinline__ void write_soft() const {
    for (std::uint32_t step = 0; step < g_.length && 2 * pair_ < frames_; ++step) {
      inputs_[threadIdx.x * g_.length + step] = posteriors()[step * tiling_.threads];
    }
    __syncthreads();
    for_each_bit(
        1, [&](std::uint32_t frame, std::uint32_t thread, std::uint32_t step, std::uint64_t at) {
          const auto posterior =
              static_cast<std::int16_t>(inputs_[thread * g_.length + step] >> frame % 2 * 16);
          launch_.soft[at] = soft_output(max(INT8_MIN, min(INT8_MAX, posterior)), head(frame).unit,
                                         launch_.soft[at]);
        });
  }

 private:
  [[nodiscard]] __device__ __forceinline__ SubBlock<Layout> sub_block(std::uint32_t which) const {
    return {tiling_, streams_, inputs_, store_, punctured_, which};
  }
  [[nodiscard]] __device__ __forceinline__ const FrameHead& head(std::uint32_t frame) const {
    return launch_.heads[tiling_.group.first + first_member_ + frame];
  }
  [[nodiscard]] __device__ __forceinline__ bool has_trait(std::uint32_t half,
                                                          std::uint8_t trait) const {
    return (launch_.traits[tiling_.group.first + first_member_ + 2 * pair_ + half] & trait) != 0;
  }
  [[nodiscard]] __device__ __forceinline__ std::uint32_t* posteriors() const {
    return launch_.soft == nullptr
               ? nullptr
               : launch_.posteriors + std::size_t{blockIdx.x} * kLargestTile + threadIdx.x;
  }

  [[nodiscard]] __device__ __forceinline__ Metrics through_tail(std::uint32_t which) const {
    const std::int8_t* low = head(2 * pair_).tails[which];
    const std::int8_t* high = head(min(2 * pair_ + 1, frames_ - 1)).tails[which];
    Metrics beta = first_metrics(kCostLimit);
    Two limit = first_limit();
#pragma unroll
    for (std::uint32_t i = 2 * kTailSteps; i != 0; i -= 2) {
      const Two x = widen(low[i - 2], high[i - 2], 0);
      const Two z = widen(low[i - 1], high[i - 1], 0);
      limit = lower_limit(limit, x, z);
      beta = backward_step(beta, x, z);
    }
    normalise(beta, limit);
    return beta;
  }

  __device__ __forceinline__ void run_half(std::uint32_t which, Scaler scaler, bool decide) const {
    const SubBlock<Layout> own = sub_block(which);
    Metrics alpha = first_metrics(kCostLimit);
    Metrics beta{};
    if (open_ != 0 && sub_block_ + 1 == g_.sub_blocks) beta = through_tail(which);
    if (g_.sub_blocks > 1) {
      if (open_ != 0) own.warm_up();
      __syncthreads();
      if (open_ != 0 && sub_block_ != 0) alpha = store_.load(kForwardMarks + which, -1);
      if (open_ != 0 && sub_block_ + 1 != g_.sub_blocks)
        beta = store_.load(kBackwardMarks + which, 1);
      __syncthreads();
    }
    const Two absent = 2 * pair_ + 1 == frames_ ? 0xFFFF0000 : 0;
    const Decisions decisions{signs_ + threadIdx.x, posteriors(), open_ | absent};
    if (open_ != 0) own.run(alpha, beta, scaler, decide, decisions);
  }

  /// Adds this sub-block's share of both frames' remainders. The two chains hide each other's
  /// waits.
  __device__ __forceinline__ void gather_remainders(Verdict& verdict) const {
    const CrcField field(tiling_.group.crc);
    const std::uint32_t shift = tiling_.crc_shifts[sub_block_];
    std::uint32_t low = 0;
    std::uint32_t high = 0;
    for (std::uint32_t segment = 0; segment < g_.segments; ++segment) {
      std::uint32_t signs = signs_[segment * tiling_.threads + threadIdx.x];
#pragma unroll 4
      for (std::uint32_t left = g_.begin(segment + 1) - g_.begin(segment); left != 0;
           --left, signs >>= 1) {
        low = field.shift(low, signs & 1);
        high = field.shift(high, signs >> 16 & 1);
      }
    }
    low = field.multiply(low, shift);
    high = field.multiply(high, shift);
    atomicXor(&verdict.remainder[0], low);
    atomicXor(&verdict.remainder[1], high);
  }

  /// Closes the frames that pass their CRC, or all if this iteration is the last.
  __device__ __forceinline__ void judge(std::uint32_t iterations, bool last) {
    const bool has_crc = tiling_.group.crc != Crc::none;
    Verdict& verdict = verdicts_[pair_];
    if (has_crc) {
      if (open_ != 0 && sub_block_ == 0) verdict = {};
      __syncthreads();
      if (open_ != 0) gather_remainders(verdict);
      __syncthreads();
    }
    for (std::uint32_t half = 0; half < 2; ++half) {
      if ((open_ >> 16 * half & 1) == 0) continue;
      const bool passed = has_crc && verdict.remainder[half] == 0;
      if (!passed && !last) continue;
      open_ &= ~(0xFFFFU << 16 * half);
      if (sub_block_ != 0 || launch_.status == nullptr) continue;
      const Place place = tiling_.group.place(launch_.places, first_member_ + 2 * pair_ + half);
      launch_.status[place.index] = {static_cast<std::uint8_t>(iterations), passed};
    }
  }

  /// Adds this sub-block's share of both frames' evidence.
  __device__ __forceinline__ void gather_evidence(Verdict& verdict) const {
    const SubBlock<Layout> natural = sub_block(0);
    RetryEvidence own[2]{};
    for (std::uint32_t segment = 0; segment < g_.segments; ++segment) {
      const Packets addresses = natural.addresses(segment);
      const Packets levels = natural.read(streams_, segment);
#pragma unroll
      for (std::uint32_t i = 0; i < kSegment; ++i) {
        if (i >= natural.steps_in(segment)) break;
        const Two level = to_bits(levels.level(i));
        const Two input = to_bits(natural.input(addresses.address(i)));
#pragma unroll
        for (std::uint32_t half = 0; half < 2; ++half) {
          own[half].add(static_cast<std::int16_t>(level >> 16 * half),
                        static_cast<std::int16_t>(input >> 16 * half));
        }
      }
    }
#pragma unroll
    for (std::uint32_t half = 0; half < 2; ++half) {
      atomicAdd(&verdict.evidence[half].unsure, own[half].unsure);
      atomicAdd(&verdict.evidence[half].faint, own[half].faint);
      atomicAdd(&verdict.evidence[half].overruled, own[half].overruled);
    }
  }

  /// Calls write(frame, thread, step, place in the output) for every `width`-th bit of the tile.
  template <class Write>
  __device__ __forceinline__ void for_each_bit(std::uint32_t width, const Write& write) const {
    // Exact, since a tile has fewer than 2^16 bits.
    const std::uint32_t per_length = UINT32_MAX / g_.length + 1;
    const std::uint32_t per_frame = UINT32_MAX / g_.k + 1;
#pragma unroll 4
    for (std::uint32_t i = threadIdx.x * width; i < frames_ * g_.k; i += blockDim.x * width) {
      const std::uint32_t frame = __umulhi(i, per_frame);
      const std::uint32_t bit = i - frame * g_.k;
      const std::uint32_t sub_block = __umulhi(bit, per_length);
      write(frame, frame / 2 * g_.sub_blocks + sub_block, bit - sub_block * g_.length,
            tiling_.group.place(launch_.places, first_member_ + frame).bits + bit);
    }
  }

  const Launch& launch_;
  const Tiling& tiling_;
  const Geometry& g_;
  Packet* streams_;
  Two* inputs_;
  MetricsStore store_;
  std::uint32_t* signs_;
  Verdict* verdicts_;
  std::uint32_t first_member_;
  std::uint32_t frames_;
  std::uint32_t pair_;
  std::uint32_t sub_block_;
  Two open_ = 0;  // The halves whose frames are still being decoded.
  Two punctured_ = 0;
};

/// The inputs are in shared memory, unless `kInShared` is false: then each tile has kLargestTile
/// words of `global_inputs`. That is slower, and serves to compare layouts.
template <class Layout, bool kInShared>
__global__ void __launch_bounds__(kMaxSubBlocks)
    decode_tiles(const __grid_constant__ Launch launch, Two* global_inputs) {
  extern __shared__ Packet shared[];
  Two* inputs = kInShared ? shared->words : global_inputs + std::size_t{blockIdx.x} * kLargestTile;
  TileDecoder<Layout> decoder(launch, shared, inputs,
                              SharedPlan(launch.tiling_of(blockIdx.x), kInShared));
  decoder.start();
  decoder.iterate();
  decoder.write_bits();
  if (launch.schedule.second_try) decoder.list_retries();
  if (launch.soft != nullptr) decoder.write_soft();
}

template <class Layout, bool kInShared>
void launch_decode(const Launch& launch, Two* global_inputs, cudaStream_t stream) {
  std::uint32_t threads = 0;
  std::size_t bytes = 0;
  for (const Tiling& tiling : std::span(launch.tilings, launch.count)) {
    threads = std::max(threads, round_up(tiling.threads, 32U));
    bytes = std::max(bytes, SharedPlan(tiling, kInShared).size * sizeof(Packet));
  }
  const auto kernel = decode_tiles<Layout, kInShared>;
  allow_shared_memory(reinterpret_cast<const void*>(kernel), bytes);
  kernel<<<launch.tiles, threads, bytes, stream>>>(launch, global_inputs);
  check_launch();
}

}  // namespace warpcomb::turbo::cuda
