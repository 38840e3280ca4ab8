// The recursions of a lone frame that fills no more than half a vector. The lower
// half runs forwards while the upper runs backwards, with the results of trellis-inl.hpp.
//
// With its states in bit-reversed order, and the input and parity exchanged, a backward step is a
// forward one. Step j takes row j forwards, and the j-th row from the end backwards. Up to the
// middle the metrics are kept. From there on each step meets the other direction's, and decides two
// rows. Included once for each instruction set whose vectors have two chunks or more.
#if defined(WARPCOMB_TURBO_VECTOR_FOLDED) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPCOMB_TURBO_VECTOR_FOLDED
#undef WARPCOMB_TURBO_VECTOR_FOLDED
#else
#define WARPCOMB_TURBO_VECTOR_FOLDED
#endif

#include <array>
#include <utility>

#include "turbo/cpu/trellis-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::turbo::HWY_NAMESPACE {

static_assert(kChunks >= 2);

using Half = hn::Half<D>;

inline constexpr std::size_t kReversedStates[kStates]{0, 4, 2, 6, 1, 5, 3, 7};

/// The first half of each.
HWY_INLINE V fold(const void* forward, const void* backward) {
  const Half half;
  return hn::Combine(D{}, hn::LoadU(half, static_cast<const std::int8_t*>(backward)),
                     hn::LoadU(half, static_cast<const std::int8_t*>(forward)));
}

HWY_INLINE void unfold(V values, std::int8_t* forward, std::int8_t* backward) {
  const Half half;
  hn::StoreU(hn::LowerHalf(half, values), half, forward);
  hn::StoreU(hn::UpperHalf(half, values), half, backward);
}

HWY_INLINE Costs by_direction(Costs forward, Costs backward) {
  return hn::ConcatUpperLower(Unsigned{}, backward, forward);
}

/// All ones in the halves of those directions.
HWY_INLINE V directions(bool forward, bool backward) {
  return as_values(by_direction(hn::Set(Unsigned{}, forward ? 0xFF : 0),
                                hn::Set(Unsigned{}, backward ? 0xFF : 0)));
}

/// to_rows() for all three streams of the frame. Each half transposes 16 rows of its own.
inline void lone_frame_to_rows(const LaneMap& map, const std::int8_t* frame,
                               std::size_t stream_size, const std::array<std::int8_t*, 3>& rows) {
  std::size_t stream = 0;
  std::size_t next = 0;
  const auto take = [&] {
    const std::size_t row = std::min<std::size_t>(next, map.rows - kChunkLanes);
    const std::pair piece(frame + stream * stream_size + row, rows[stream] + row * kLanes);
    next = next + kChunkLanes < map.rows ? next + kChunkLanes : 0;
    stream += next == 0 ? 1 : 0;
    return piece;
  };
  const std::uint32_t* starts = map.starts.data();
  while (stream < rows.size()) {
    const auto low = take();
    const auto high = stream < rows.size() ? take() : low;
    V v[kChunkLanes];
    HWY_UNROLL(16)
    for (std::size_t i = 0; i < kChunkLanes; ++i)
      v[i] = hn::Combine(D{}, load_chunks<kChunkLanes, Half>(high.first, starts + i),
                         load_chunks<kChunkLanes, Half>(low.first, starts + i));
    transpose(v);
    HWY_UNROLL(16)
    for (std::size_t i = 0; i < kChunkLanes; ++i)
      unfold(v[i], low.second + i * kLanes, high.second + i * kLanes);
  }
}

/// One constituent decoder's run over its sub-blocks.
class Fold {
 public:
  enum class Phase { warm, keep, decide, decide_posterior };

  /// `marked` holds the metrics of both directions at their marks, and `kept` is working memory.
  Fold(const Rows& rows, const Geometry& g, std::size_t mark, std::int8_t* marked,
       std::int8_t* kept)
      : rows_(rows),
        length_(g.length),
        forward_mark_(g.begin(g.forward_mark[mark])),
        backward_mark_(g.length - g.begin(g.backward_mark[mark])),
        marked_(marked),
        kept_(kept) {}

  /// Runs from the marks to the edges, and hands the metrics to the neighbouring sub-blocks.
  HWY_INLINE void warm_up(Metrics& m, const LaneMap& map, const Scaler& scale) const {
    const std::size_t later = std::max(forward_mark_, backward_mark_);
    run<Phase::warm>(m, std::min(forward_mark_, backward_mark_), later, scale);
    m = blend(directions(forward_mark_ == later, backward_mark_ == later), load_metrics(marked_),
              m);
    run<Phase::warm>(m, later, length_, scale);
    const V order = fold(map.to_next.shuffles.data(), map.to_previous.shuffles.data());
    HWY_UNROLL(8)
    for (Costs& metric : m.s) {
      metric = as_costs(hn::TableLookupBytes(as_values(metric), order));
      // In a frame of two chunks, neighbours lie in different ones.
      if (kChunks > 2 && map.stretches > kChunkLanes) metric = hn::SwapAdjacentBlocks(metric);
    }
  }

  /// Gives the other decoder its inputs, and leaves the metrics at the marks.
  HWY_INLINE void decode(Metrics& m, const Scaler& scale, bool wants_posterior) const {
    mark(m, 0);
    run<Phase::keep>(m, 0, length_ / 2, scale);
    if (length_ % 2 != 0) keep(m, length_ / 2);
    wants_posterior ? run<Phase::decide_posterior>(m, length_ / 2, length_, scale)
                    : run<Phase::decide>(m, length_ / 2, length_, scale);
  }

 private:
  /// Each direction is normalised at the edges of its own segments.
  template <Phase kPhase>
  HWY_INLINE void run(Metrics& metrics, std::size_t begin, std::size_t end,
                      const Scaler& scaler) const {
    const Fold own = *this;
    const Scaler scale = scaler;
    Metrics m = metrics;
    for (std::size_t j = begin; j < end;) {
      const std::size_t forward_edge = std::min((j / kSegment + 1) * kSegment, own.length_);
      const std::size_t backward_edge = j + 1 + (own.length_ - j - 1) % kSegment;
      for (const std::size_t stop = std::min({forward_edge, backward_edge, end}); j < stop; ++j)
        own.step<kPhase>(m, j, scale);
      if (j != forward_edge && j != backward_edge) break;
      normalise(m, as_costs(directions(j == forward_edge, j == backward_edge)));
      if constexpr (kPhase != Phase::warm) own.mark(m, j);
    }
    metrics = m;
  }

  template <Phase kPhase>
  HWY_INLINE void step(Metrics& m, std::size_t j, const Scaler& scale) const {
    const std::size_t ahead = j * kLanes;
    const std::size_t back = (length_ - 1 - j) * kLanes;
    const Branches g(fold(rows_.input + ahead, rows_.parity + back),
                     fold(rows_.parity + ahead, rows_.input + back));
    if constexpr (kPhase == Phase::keep) keep(m, j);
    if constexpr (kPhase == Phase::warm || kPhase == Phase::keep) {
      m = forward_step(m, g);
    } else {
      const Paths best = decide(m, g, kept_ + back * kStates);
      if constexpr (kPhase == Phase::decide_posterior)
        unfold(best.posterior(), rows_.posterior + ahead, rows_.posterior + back);
      const V output =
          hn::SaturatedAdd(best.extrinsic(fold(rows_.input + ahead, rows_.input + back), scale),
                           fold(rows_.systematic + ahead, rows_.systematic + back));
      const Mover& to = rows_.to_other;
      const V moved = hn::TableLookupBytes(output, fold(to.shuffles + ahead, to.shuffles + back));
      store_chunks<1, Half>(hn::LowerHalf(Half{}, moved), rows_.other_input,
                            to.targets + ahead / kChunkLanes);
      store_chunks<1, Half>(hn::UpperHalf(Half{}, moved), rows_.other_input,
                            to.targets + back / kChunkLanes);
    }
  }

  /// As the other direction will need them.
  HWY_INLINE void keep(const Metrics& m, std::size_t j) const {
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < kStates; ++i)
      store(as_values(hn::ConcatLowerUpper(Unsigned{}, m.s[i], m.s[i])), kept_ + j * kMetricsSize,
            kReversedStates[i]);
  }

  HWY_INLINE void mark(const Metrics& m, std::size_t j) const {
    if (j != forward_mark_ && j != backward_mark_) return;
    store_metrics(
        blend(directions(j == forward_mark_, j == backward_mark_), m, load_metrics(marked_)),
        marked_);
  }

  /// A forward step that shares its sums with the paths through it.
  static HWY_INLINE Paths decide(Metrics& m, const Branches& g, const std::int8_t* opposite) {
    const Metrics a = m;
    // Of the branches that cost `first` and `second`, the least costs of whole paths.
    const auto enter = [&](std::size_t to, std::size_t from, Costs first, Costs second) HWY_ATTR {
      const Costs by_first = pay(a.s[from], first);
      const Costs by_second = pay(a.s[from ^ 1], second);
      const Costs rest = as_costs(load(opposite, to));
      m.s[to] = survivor(by_first, by_second);
      return Paths{pay(by_first, rest), pay(by_second, rest)};
    };
    const auto least = [](Paths x, Paths y)
                           HWY_ATTR { return Paths{Min(x.zero, y.zero), Min(x.one, y.one)}; };
    Paths alike = least(enter(0, 0, g.c00, g.c11), enter(4, 1, g.c00, g.c11));
    alike = least(alike, least(enter(3, 7, g.c00, g.c11), enter(7, 6, g.c00, g.c11)));
    Paths unlike = least(enter(1, 3, g.c01, g.c10), enter(5, 2, g.c01, g.c10));
    unlike = least(unlike, least(enter(2, 4, g.c01, g.c10), enter(6, 5, g.c01, g.c10)));
    return least(alike,
                 {by_direction(unlike.zero, unlike.one), by_direction(unlike.one, unlike.zero)});
  }

  Rows rows_;
  std::size_t length_;
  std::size_t forward_mark_;  // As steps.
  std::size_t backward_mark_;
  std::int8_t* marked_;
  std::int8_t* kept_;
};

}  // namespace warpcomb::turbo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
