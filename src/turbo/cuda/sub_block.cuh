// One thread's sub-block, through half an iteration.
//
// The forward metrics of a whole sub-block fit nowhere near the thread. So a first pass keeps them
// only at the start of each segment, and the backward pass computes each segment's again, into
// registers.
#pragma once

#include "turbo/cuda/pairs.cuh"

namespace warpcomb::turbo::cuda {

/// Metrics in shared memory: two packets, each among those of the other threads.
class MetricsStore {
 public:
  __device__ MetricsStore(Packet* own, std::uint32_t threads) : own_(own), threads_(threads) {}

  [[nodiscard]] __device__ __forceinline__ Metrics load(std::uint32_t slot,
                                                        int neighbour = 0) const {
    const Packet* at = own_ + neighbour + 2 * slot * threads_;
    const Packet a = at[0];
    const Packet b = at[threads_];
    return {{a.words[0], a.words[1], a.words[2], a.words[3], b.words[0], b.words[1], b.words[2],
             b.words[3]}};
  }

  __device__ __forceinline__ void store(std::uint32_t slot, const Metrics& m) const {
    own_[2 * slot * threads_] = {{m.s[0], m.s[1], m.s[2], m.s[3]}};
    own_[(2 * slot + 1) * threads_] = {{m.s[4], m.s[5], m.s[6], m.s[7]}};
  }

 private:
  Packet* own_;
  std::uint32_t threads_;
};

/// The slots of a MetricsStore: the marks of each constituent decoder, then the checkpoints.
inline constexpr std::uint32_t kForwardMarks = 0;
inline constexpr std::uint32_t kBackwardMarks = 2;
inline constexpr std::uint32_t kCheckpoints = 4;

/// What a half-iteration decides. Frames that have finished keep what they had.
struct Decisions {
  std::uint32_t* signs;       ///< This thread's: a word for each segment, `threads` apart.
  std::uint32_t* posteriors;  ///< Likewise for each step; may be null.
  Two open;
};

template <class Layout>
class SubBlock {
 public:
  __device__ SubBlock(const Tiling& tiling, const Packet* streams, Two* inputs, MetricsStore store,
                      Two punctured, std::uint32_t which)
      : tiling_(tiling),
        g_(tiling.group.geometry),
        addresses_(tiling.addresses + which * tiling.stream_size()),
        parity_(streams + (kParity + which) * tiling.stream_size()),
        systematic_(streams +
                    (which == 0 ? kSystematic : kInterleavedSystematic) * tiling.stream_size()),
        inputs_(inputs),
        store_(store),
        punctured_(punctured),
        farthest_(punctured != 0 ? 1 : 0),
        which_(which) {}

  /// Replaces the metrics at the marks with those at the edges, for the neighbours to take.
  __device__ __forceinline__ void warm_up() const {
    const std::uint32_t first = g_.forward_mark[farthest_];
    const std::uint32_t last = g_.backward_mark[farthest_];
    Loaded ahead = load(min(first, g_.segments - 1));
    Metrics m = store_.load(kForwardMarks + which_);
    for (std::uint32_t segment = first; segment < g_.segments; ++segment) {
      const Loaded now = ahead;
      ahead = load(segment + 1 < g_.segments ? segment + 1 : last - 1);
      run_forward(m, now, steps_in(segment));
      if (segment + 1 == g_.forward_mark[0])
        m = blend(punctured_, m, store_.load(kForwardMarks + which_));
    }
    store_.store(kForwardMarks + which_, m);
    m = store_.load(kBackwardMarks + which_);
    for (std::uint32_t segment = last; segment-- > 0;) {
      const Loaded now = ahead;
      if (segment != 0) ahead = load(segment - 1);
      run_backward(m, now, steps_in(segment));
      if (segment == g_.backward_mark[0])
        m = blend(punctured_, m, store_.load(kBackwardMarks + which_));
    }
    store_.store(kBackwardMarks + which_, m);
  }

  /// Replaces the inputs with those of the other decoder.
  __device__ __forceinline__ void run(Metrics alpha, Metrics beta, Scaler scaler, bool decide,
                                      const Decisions& decisions) const {
    const std::uint32_t last = g_.segments - 1;
    Loaded ahead = load(0);
    for (std::uint32_t segment = 0; segment < last; ++segment) {
      const Loaded now = ahead;
      ahead = load(segment + 1);
      mark(g_.forward_mark, kForwardMarks, segment, alpha);
      store_.store(kCheckpoints + segment, alpha);
      advance<Direction::forward, true>(alpha, now, kSegment);
    }
    mark(g_.forward_mark, kForwardMarks, last, alpha);
    if (g_.forward_mark[0] > last) {
      Metrics end = alpha;
      advance<Direction::forward, false>(end, ahead, steps_in(last));
      mark(g_.forward_mark, kForwardMarks, last + 1, end);
    }
    mark(g_.backward_mark, kBackwardMarks, last + 1, beta);
    for (std::uint32_t segment = last + 1; segment-- > 0;) {
      const Loaded now = ahead;
      if (segment != 0) ahead = load(segment - 1);
      if (segment != last) alpha = store_.load(kCheckpoints + segment);
      if (steps_in(segment) != kSegment || (decide && decisions.posteriors != nullptr)) {
        complete<Work::anything>(segment, now, alpha, beta, scaler, decide, decisions);
      } else if (decide) {
        complete<Work::decisions>(segment, now, alpha, beta, scaler, true, decisions);
      } else {
        complete<Work::extrinsics>(segment, now, alpha, beta, scaler, false, decisions);
      }
      mark(g_.backward_mark, kBackwardMarks, segment, beta);
    }
  }

  [[nodiscard]] __device__ __forceinline__ Packets read(const Packet* array,
                                                        std::uint32_t segment) const {
    const Packet* first = array + Layout::packet(tiling_, threadIdx.x, segment);
    return {first[0], first[Layout::gap(tiling_)]};
  }
  [[nodiscard]] __device__ __forceinline__ Packets addresses(std::uint32_t segment) const {
    return read(addresses_, segment);
  }
  [[nodiscard]] __device__ __forceinline__ Two& input(std::uint32_t address) const {
    return *reinterpret_cast<Two*>(reinterpret_cast<char*>(inputs_) + address);
  }
  [[nodiscard]] __device__ __forceinline__ std::uint32_t steps_in(std::uint32_t segment) const {
    return min(kSegment, g_.length - segment * kSegment);
  }

 private:
  /// Only `anything` takes a short segment, or keeps the a-posteriori values.
  enum class Work { extrinsics, decisions, anything };

  struct Loaded {
    Packets addresses;
    Packets parity;
  };

  [[nodiscard]] __device__ __forceinline__ Loaded load(std::uint32_t segment) const {
    return {addresses(segment), read(parity_, segment)};
  }

  __device__ __forceinline__ void mark(const std::uint32_t* marks, std::uint32_t slot,
                                       std::uint32_t segment, const Metrics& m) const {
    const Two frames =
        (segment == marks[0] ? ~punctured_ : 0) | (segment == marks[1] ? punctured_ : 0);
    if (frames != 0) store_.store(slot + which_, blend(frames, m, store_.load(slot + which_)));
  }

  template <Direction kDirection, bool kWhole>
  __device__ __forceinline__ void advance(Metrics& m, const Loaded& now,
                                          std::uint32_t steps) const {
    Two limit = first_limit();
#pragma unroll
    for (std::uint32_t n = 0; n < kSegment; ++n) {
      const std::uint32_t i = kDirection == Direction::forward ? n : kSegment - 1 - n;
      if (!kWhole && i >= steps) continue;
      const Two x = input(now.addresses.address(i));
      const Two z = now.parity.level(i);
      limit = lower_limit(limit, x, z);
      m = kDirection == Direction::forward ? forward_step(m, x, z) : backward_step(m, x, z);
    }
    normalise(m, limit);
  }

  __device__ __forceinline__ void run_forward(Metrics& m, const Loaded& now,
                                              std::uint32_t steps) const {
    steps == kSegment ? advance<Direction::forward, true>(m, now, steps)
                      : advance<Direction::forward, false>(m, now, steps);
  }
  __device__ __forceinline__ void run_backward(Metrics& m, const Loaded& now,
                                               std::uint32_t steps) const {
    steps == kSegment ? advance<Direction::backward, true>(m, now, steps)
                      : advance<Direction::backward, false>(m, now, steps);
  }

  template <Work kWork>
  __device__ __forceinline__ void complete(std::uint32_t segment, const Loaded& now,
                                           const Metrics& first, Metrics& beta, Scaler scaler,
                                           bool decide, const Decisions& decisions) const {
    const std::uint32_t steps = kWork == Work::anything ? steps_in(segment) : kSegment;
    const Packets systematic = read(systematic_, segment);
    Two x[kSegment];
    Metrics alpha[kSegment];
    alpha[0] = first;
    Two limit = first_limit();
#pragma unroll
    for (std::uint32_t i = 0; i < kSegment; ++i) {
      if (i >= steps) break;
      x[i] = input(now.addresses.address(i));
      limit = lower_limit(limit, x[i], now.parity.level(i));
      if (i + 1 < kSegment) alpha[i + 1] = forward_step(alpha[i], x[i], now.parity.level(i));
    }
    Two signs = 0;
#pragma unroll
    for (std::uint32_t i = kSegment; i-- > 0;) {
      if (i >= steps) continue;
      const Two z = now.parity.level(i);
      const Two less_one = extrinsic_less_one(alpha[i], x[i], z, beta, limit);
      beta = backward_step(beta, x[i], z);
      input(now.addresses.address(i)) = scaler(less_one, systematic.level(i));
      if (!decide) continue;
      const Two below_posterior = add(x[i], less_one);  // Negative if is_one().
      signs |= to_bits(below_posterior) >> (15 - i) & twice(1 << i);
      if (kWork == Work::anything && decisions.posteriors != nullptr) {
        const Two posterior = to_bits(add(below_posterior, both(1)));
        Two& kept = decisions.posteriors[(segment * kSegment + i) * tiling_.threads];
        kept = decisions.open == ~0U ? posterior : blend(decisions.open, posterior, kept);
      }
    }
    normalise(beta, limit);
    if (!decide) return;
    Two& kept = decisions.signs[segment * tiling_.threads];
    kept = blend(decisions.open, signs, kept);
  }

  const Tiling& tiling_;
  const Geometry& g_;
  const Packet* addresses_;
  const Packet* parity_;
  const Packet* systematic_;
  Two* inputs_;
  MetricsStore store_;
  Two punctured_;
  std::uint32_t farthest_;
  std::uint32_t which_;
};

}  // namespace warpcomb::turbo::cuda
