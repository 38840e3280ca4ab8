// Draw and Mark on CPU vectors. Each lane is a scenario, so an edge costs one cache line for eight.

#include <bit>

#include "dag/cpu/engine.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dag/cpu/scenarios.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpcomb::dag::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using D = hn::CappedTag<double, kLanes>;
using V = hn::Vec<D>;
constexpr std::size_t kStep = hn::MaxLanes(D());
constexpr std::size_t kVectors = kLanes / kStep;

/// Braces would leave NEON's vectors uninitialised.
HWY_INLINE void clear(V (&vectors)[kVectors]) {
  for (V& each : vectors) each = hn::Zero(D());
}

/// As Task::draw_triangular, to the bit.
HWY_INLINE void draw_triangular(const Task& task, std::uint32_t first, V (&durations)[kVectors]) {
  const hn::CappedTag<std::uint32_t, kLanes> words;
  const auto mix = [&](auto x) HWY_ATTR {
    x = (x ^ hn::ShiftRight<16>(x)) * hn::Set(words, Stream::kMultipliers[0]);
    x = (x ^ hn::ShiftRight<15>(x)) * hn::Set(words, Stream::kMultipliers[1]);
    return x ^ hn::ShiftRight<16>(x);
  };
  const hn::RebindToSigned<decltype(words)> signed_words;
  HWY_ALIGN std::int32_t bits[kLanes];
  for (std::uint32_t lane = 0; lane < kLanes; lane += hn::MaxLanes(words)) {
    const auto scenarios = hn::Iota(words, 0) + hn::Set(words, first + lane + task.stream.keys[0]);
    hn::Store(hn::BitCast(signed_words, mix(mix(scenarios) ^ hn::Set(words, task.stream.keys[1]))),
              signed_words, bits + lane);
  }
  const V low = hn::Set(D(), task.low);
  const V high = hn::Set(D(), task.high);
  const V mode = hn::Set(D(), task.mode);
  const V span = high - low;
  for (std::size_t k = 0; k < kVectors; ++k) {
    const V drawn = hn::PromoteTo(D(), hn::Load(hn::Rebind<std::int32_t, D>(), bits + k * kStep));
    const V share = (drawn + hn::Set(D(), 0x1p31 + 0.5)) * (hn::Set(D(), 0x1p-32) * span);
    const auto rises = share < mode - low;
    const V root =
        hn::Sqrt(hn::IfThenElse(rises, share * (mode - low), (span - share) * (high - mode)));
    durations[k] = hn::IfThenElse(rises, low + root, high - root);
  }
}

HWY_NOINLINE HWY_FLATTEN void draw_shaped(const Durations all, std::uint32_t at,
                                          std::uint32_t first, double* HWY_RESTRICT to) {
  const Task task = all.tasks[at];
  const Shape shape = all.shapes[at];
  for (std::uint32_t lane = 0; lane < kLanes; ++lane)
    to[lane] = all.shaped(task, shape, first + lane);
}

HWY_INLINE void draw_durations(const Draw& draw, std::uint32_t at, V (&durations)[kVectors]) {
  if (draw.durations.shapes == nullptr)
    return draw_triangular(draw.durations.tasks[at], draw.first, durations);
  HWY_ALIGN double drawn[kLanes];
  draw_shaped(draw.durations, at, draw.first, drawn);
  for (std::size_t k = 0; k < kVectors; ++k) durations[k] = hn::Load(D(), drawn + k * kStep);
}

HWY_INLINE void relax_link(const Draw& draw, std::uint32_t slot, const V (&own)[kVectors],
                           V (&best)[kVectors]) {
  const Link link = draw.links == nullptr ? Link::finish_start : draw.links[slot];
  const std::uint32_t from = draw.plan.in.ends[slot];
  V theirs[kVectors];
  clear(theirs);
  if (leaves_start(link)) draw_durations(draw, from, theirs);
  for (std::size_t k = 0; k < kVectors; ++k) {
    V weight = hn::Set(D(), draw.lags == nullptr ? 0 : draw.lags[slot]) - theirs[k];
    if (enters_finish(link)) weight = weight - own[k];
    best[k] = hn::Max(
        best[k], hn::Load(D(), &draw.finishes[std::size_t{from} * kLanes + k * kStep]) + weight);
  }
}

template <bool kIsPlain>
HWY_INLINE void draw_stretch(const Draw& draw, std::uint32_t first, double* peaks) {
  constexpr std::uint32_t kAhead = 24;
  const Adjacency& in = draw.plan.in;
  V peak[kVectors];
  for (V& each : peak) each = hn::Set(D(), -HUGE_VAL);
  const std::uint32_t last = std::min(first + kStretch, in.nodes);
  const std::size_t ahead = std::min(kAhead, in.edges - in.offsets[last]);
  const Node* source = in.ends + in.offsets[first];
  for (std::uint32_t at = first; at < last; ++at) {
    prefetch_ahead(&draw.finishes[std::size_t{at} * kLanes], 1024);
    prefetch_ahead(&draw.durations.tasks[at], 1024);
    prefetch_ahead(source, 1024);
    V durations[kVectors];
    V best[kVectors];
    clear(best);
    draw_durations(draw, at, durations);
    for (const Node* end = in.ends + in.offsets[at + 1]; source != end; ++source) {
      __builtin_prefetch(&draw.finishes[std::size_t{source[ahead]} * kLanes]);
      const double* finishes = &draw.finishes[std::size_t{*source} * kLanes];
      for (std::size_t k = 0; k < kVectors && kIsPlain; ++k)
        best[k] = hn::Max(best[k], hn::Load(D(), finishes + k * kStep));
      if (!kIsPlain)
        relax_link(draw, static_cast<std::uint32_t>(source - in.ends), durations, best);
    }
    for (std::size_t k = 0; k < kVectors; ++k) {
      peak[k] = hn::Max(peak[k], best[k] + durations[k]);
      hn::Store(best[k] + durations[k], D(), &draw.finishes[std::size_t{at} * kLanes + k * kStep]);
    }
  }
  for (std::size_t k = 0; k < kVectors; ++k) hn::StoreU(peak[k], D(), peaks + k * kStep);
}

void draw_lanes(const Draw draw, std::int64_t* tops, double* peaks) {
  const bool is_plain = draw.lags == nullptr && draw.links == nullptr;
  double lengths[kLanes];
  std::fill_n(lengths, kLanes, -HUGE_VAL);
  for (std::uint32_t first = 0; first < draw.plan.in.nodes; first += kStretch, peaks += kLanes) {
    is_plain ? draw_stretch<true>(draw, first, peaks) : draw_stretch<false>(draw, first, peaks);
    for (std::uint32_t lane = 0; lane < kLanes; ++lane)
      lengths[lane] = std::max(lengths[lane], peaks[lane]);
  }
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) tops[lane] = key_of(lengths[lane]);
}

/// A bit for each lane in which `a` is at least `b`.
HWY_INLINE unsigned at_least(const double* a, const V (&b)[kVectors]) {
  unsigned lanes = 0;
  for (std::size_t k = 0; k < kVectors; ++k) {
    std::uint8_t bits[8];
    hn::StoreMaskBits(D(), hn::Ge(hn::LoadU(D(), a + k * kStep), b[k]), bits);
    lanes |= unsigned{bits[0]} << k * kStep;
  }
  return lanes;
}

/// As Mark, for the lanes in `critical`, but with a bit for each lane in one byte of marks.
template <bool kIsPlain>
HWY_INLINE void mark_sources(const Mark& mark, std::uint32_t at, unsigned critical,
                             const V (&rounding)[kVectors]) {
  const Draw& draw = mark.drawn;
  const Adjacency& in = draw.plan.in;
  V own[kVectors];
  clear(own);
  if (!kIsPlain && draw.links != nullptr) draw_durations(draw, at, own);
  HWY_ALIGN double room[kLanes];
  const auto length_via = [&](std::uint32_t slot) HWY_ATTR -> const double* {
    if (kIsPlain) return &draw.finishes[std::size_t{in.ends[slot]} * kLanes];
    V lengths[kVectors];
    for (V& each : lengths) each = hn::Set(D(), -HUGE_VAL);
    relax_link(draw, slot, own, lengths);
    for (std::size_t k = 0; k < kVectors; ++k) hn::Store(lengths[k], D(), room + k * kStep);
    return room;
  };
  V least[kVectors];
  clear(least);
  const std::uint32_t end = in.offsets[at + 1];
  for (std::uint32_t slot = in.offsets[at]; slot < end; ++slot) {
    const double* lengths = length_via(slot);
    for (std::size_t k = 0; k < kVectors; ++k)
      least[k] = hn::Max(least[k], hn::Load(D(), lengths + k * kStep));
  }
  for (std::size_t k = 0; k < kVectors; ++k) least[k] = least[k] - rounding[k];
  for (std::uint32_t slot = in.offsets[at]; slot < end; ++slot)
    mark.marks[in.ends[slot]] |=
        static_cast<std::uint8_t>(critical & at_least(length_via(slot), least));
}

// Few positions are critical in any lane. The peaks spare reading the others' finishes.
void mark_lanes(const Mark mark, const double* peaks, std::uint32_t lanes) {
  V rounding[kVectors];
  V least[kVectors];
  for (std::uint32_t k = 0; k < kVectors; ++k) {
    HWY_ALIGN double own[2][kStep];
    for (std::uint32_t i = 0, lane = k * kStep; i < kStep; ++i, ++lane) {
      own[0][i] = mark.rounding(lane);
      own[1][i] = value_of<double>(mark.tops[lane]) - own[0][i];
    }
    rounding[k] = hn::LoadU(D(), own[0]);
    least[k] = hn::LoadU(D(), own[1]);
  }
  const bool is_plain = mark.drawn.lags == nullptr && mark.drawn.links == nullptr;
  for (std::uint32_t at = mark.drawn.plan.in.nodes; at != 0;) {
    const std::uint32_t stretch = (at - 1) / kStretch;
    const bool may_end = at_least(peaks + std::size_t{stretch} * kLanes, least) != 0;
    while (at > stretch * kStretch) {
      unsigned critical = mark.marks[--at];
      if (may_end)
        critical |=
            at_least(&mark.drawn.finishes[std::size_t{at} * kLanes], least) & ((1U << lanes) - 1);
      if (critical == 0) continue;
      mark.marks[at] = 0;
      mark.counts[at] += std::popcount(critical);
      is_plain ? mark_sources<true>(mark, at, critical, rounding)
               : mark_sources<false>(mark, at, critical, rounding);
    }
  }
}

}  // namespace warpcomb::dag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::dag {

HWY_EXPORT(draw_lanes);
HWY_EXPORT(mark_lanes);

void draw_in_vectors(const Draw& draw, std::int64_t* tops, double* peaks) {
  HWY_DYNAMIC_DISPATCH(draw_lanes)(draw, tops, peaks);
}

void mark_in_vectors(const Mark& mark, const double* peaks, std::uint32_t lanes) {
  HWY_DYNAMIC_DISPATCH(mark_lanes)(mark, peaks, lanes);
}

}  // namespace warpcomb::dag
#endif
