// How a sweep's kernel comes by its anchors. A warp queues those that have the flank, so that every
// lane has one.
#pragma once

#include "approx/cuda/common.cuh"

namespace warpcomb::approx::cuda {

constexpr unsigned kSweepBlock = 512;
constexpr unsigned kSweepWarps = kSweepBlock / kWarp;
constexpr unsigned kTile = 32 * kWarp;  // Anchors that a warp tests at once.

/// No letter that a sweep reads is further from its anchor.
constexpr unsigned kFurthest = 64;

/// The letters from an anchor on, in either direction, as the offsets of their codes in a row.
/// Unless `IsInside`, they may lie outside the text, and then have any code.
template <bool IsInside>
struct Ray {
  __device__ Ray(DeviceText whole, std::uint64_t anchor, bool leftwards, const std::uint8_t* table)
      : text(whole),
        first(anchor - (leftwards ? 1 : 0)),
        step(leftwards ? -1 : 1),
        offsets(table) {}

  __device__ __forceinline__ unsigned operator[](unsigned i) const {
    const int distance = static_cast<int>(i) * step;
    if (IsInside) return offsets[__ldg(text.letters + first + distance)];
    return offsets[first + distance < text.size ? __ldg(text.letters + (first + distance)) : 0];
  }

  DeviceText text;
  std::uint64_t first;
  int step;
  const std::uint8_t* offsets;
};

/// A block's tables by the text's bytes, in shared memory.
struct ByteTables {
  /// The whole block calls it, and waits.
  __device__ void fill(const DeviceSweep& sweep) {
    const unsigned byte = threadIdx.x % 256;
    offsets[threadIdx.x] = sweep.codes[threadIdx.x % (256 * sweep.strands)] * sizeof(std::uint32_t);
    std::uint32_t misses = sweep.strands == 2 ? 0 : 1;
    for (unsigned strand = 0; strand < sweep.strands; ++strand) {
      for (unsigned i = 0; i < sweep.flank_size; ++i) {
        const auto [place, codes] = sweep.flank[i];
        const unsigned at = sweep.leftwards == (strand != 0) ? kReach - 1 - place : kReach + place;
        misses |= (~codes >> sweep.codes[256 * strand + byte] & 1) << (2 * at + 1 - strand);
      }
    }
    if (threadIdx.x < 256) flank_misses[byte] = misses;
    __syncthreads();
  }

  static constexpr int kReach = PatternSweep::kMaxFlankLetters;

  std::uint8_t offsets[kSweepBlock];  ///< For a Ray, on each strand in turn.
  /// Two bits for each of the 16 letters about an anchor: whether this one would there fail the
  /// second strand's flank, and the first's.
  std::uint32_t flank_misses[256];
};

/// Yields a warp's anchors that have the flank, in order, each as 2 * anchor + strand. A lane tests
/// 32 anchors of a tile with the shift-or automaton (Baeza-Yates and Gonnet, 1992).
class AnchorQueue {
 public:
  __device__ AnchorQueue(DeviceText text, Range anchors, const DeviceSweep& sweep,
                         const ByteTables& tables)
      : text_(text), anchors_(anchors), sweep_(sweep), tables_(tables) {
    const auto address = reinterpret_cast<std::uintptr_t>(text.letters) + anchors.begin;
    tile_ = static_cast<std::int64_t>(anchors.begin - address % 4) - stride() +
            (std::int64_t{blockIdx.x} * kSweepWarps + threadIdx.x / kWarp) * kTile;
  }

  /// Returns how many lanes got one. The others get that of lane 0.
  __device__ __forceinline__ unsigned take(const WindowList& out, std::uint64_t& entry) {
    unsigned count = 0;
    while (count < kWarp && (taken_ < total_ || advance(out))) {
      const std::uint64_t next = find(min(taken_ + minus_or_zero(lane(), count), total_ - 1));
      if (lane() >= count) entry = next;
      const unsigned more = min(kWarp - count, total_ - taken_);
      taken_ += more;
      count += more;
    }
    if (count < kWarp) entry = __shfl_sync(kWholeWarp, entry, lane() < count ? lane() : 0);
    return count;
  }

  /// Passes `read` the Ray on the patterns' side of an entry's anchor. The whole warp calls it.
  template <class Read>
  __device__ __forceinline__ void read_body(std::uint64_t entry, const Read& read) const {
    const std::uint64_t anchor = entry / 2;
    const bool leftwards = sweep_.leftwards != (entry % 2 != 0);
    const std::uint8_t* offsets = tables_.offsets + 256 * (entry % 2);
    if (__all_sync(kWholeWarp, anchor >= kFurthest && anchor + kFurthest <= text_.size)) {
      read(Ray<true>(text_, anchor, leftwards, offsets));
    } else {
      read(Ray<false>(text_, anchor, leftwards, offsets));
    }
  }

 private:
  static __device__ unsigned lane() { return threadIdx.x % kWarp; }
  static __device__ std::int64_t stride() { return std::int64_t{gridDim.x} * kSweepWarps * kTile; }

  /// Two bits for each of the 32 anchors from `first` on: whether it passes on either strand.
  [[nodiscard]] __device__ __forceinline__ std::uint64_t test(std::int64_t first) const {
    if (sweep_.flank_size == 0) return sweep_.strands == 2 ? ~0ULL : ~0ULL / 3;
    constexpr int kReach = ByteTables::kReach;
    std::uint32_t state = 0;
    std::uint32_t misses[2] = {};
#pragma unroll
    for (int word = 0; word < (32 + 2 * kReach) / 4; ++word) {
      const std::uint32_t four = load_four(text_, first - kReach + 4 * word);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int anchor = 4 * word + i - (2 * kReach - 1);  // Whose last letter this is.
        state = state << 2 | tables_.flank_misses[four >> 8 * i & 0xFF];
        if (anchor >= 0 && anchor < 32)
          misses[anchor / 16] = __funnelshift_l(state, misses[anchor / 16], 2);
      }
    }
    return ~__brevll(std::uint64_t{misses[0]} << 32 | misses[1]);
  }

  /// Goes on to the warp's next tile that has an anchor, if there is one.
  __device__ __forceinline__ bool advance(const WindowList& out) {
    const auto end = static_cast<std::int64_t>(anchors_.end);
    taken_ = total_ = 0;
    while (total_ == 0) {
      tile_ += stride();
      if (tile_ >= end) return false;
      const bool is_over = has_overflowed(out);
      const std::int64_t first = tile_ + 32 * lane();
      const auto before = [&](std::int64_t bound) {
        return bound - first >= 32 ? ~0ULL : bound <= first ? 0 : (1ULL << 2 * (bound - first)) - 1;
      };
      passing_ = test(first) & before(end) & ~before(static_cast<std::int64_t>(anchors_.begin));
      if (__any_sync(kWholeWarp, is_over)) {
        tile_ = end;
        return false;
      }
      unsigned sum = __popcll(passing_);
      for (unsigned step = 1; step < kWarp; step *= 2) {
        const unsigned earlier = __shfl_up_sync(kWholeWarp, sum, step);
        if (lane() >= step) sum += earlier;
      }
      total_ = __shfl_sync(kWholeWarp, sum, kWarp - 1);
      earlier_ = sum - __popcll(passing_);
    }
    return true;
  }

  /// The tile's entry with so many before it: unless all pass, a binary search for its lane, and
  /// one for its bit.
  [[nodiscard]] __device__ __forceinline__ std::uint64_t find(unsigned number) const {
    if (total_ == kTile * sweep_.strands) return 2 * tile_ + (number << (2 - sweep_.strands));
    unsigned owner = 0;
#pragma unroll
    for (unsigned step = kWarp / 2; step != 0; step /= 2)
      owner += __shfl_sync(kWholeWarp, earlier_, owner + step) <= number ? step : 0;
    number -= __shfl_sync(kWholeWarp, earlier_, owner);
    std::uint64_t bits = __shfl_sync(kWholeWarp, passing_, owner);
    unsigned place = 64 * owner;
#pragma unroll
    for (unsigned step = 32; step != 0; step /= 2) {
      const unsigned below = __popc(static_cast<std::uint32_t>(bits) & ~0U >> (32 - step));
      if (number < below) continue;
      number -= below;
      place += step;
      bits = step == 32 ? bits >> step : static_cast<std::uint32_t>(bits) >> step % 32;
    }
    return 2 * tile_ + place;
  }

  DeviceText text_;
  Range anchors_;
  const DeviceSweep& sweep_;
  const ByteTables& tables_;
  std::int64_t tile_;          // Its first anchor, where a word of the text begins.
  std::uint64_t passing_ = 0;  // Of this lane's anchors.
  unsigned earlier_ = 0;       // The entries of the lanes before it.
  unsigned total_ = 0;
  unsigned taken_ = 0;
};

/// The candidate of a sweep's pattern at an entry of the queue.
__device__ __forceinline__ Window window_of(const DeviceSweep& sweep, unsigned pattern,
                                            std::uint64_t entry) {
  return {entry / 2, entry / 2 + 1, sweep.members[pattern] + static_cast<std::uint32_t>(entry % 2)};
}

/// As many as run at once, if each of their warps then has a tile.
template <class Kernel>
unsigned sweep_blocks(const Job& job, Kernel kernel, Range anchors, std::size_t shared_bytes) {
  return static_cast<unsigned>(std::min<std::uint64_t>(
      resident_blocks(reinterpret_cast<const void*>(kernel), kSweepBlock, shared_bytes) *
          job.multiprocessors,
      ceil_div<std::uint64_t>(anchors.size(), kSweepWarps * kTile)));
}

}  // namespace warpcomb::approx::cuda
