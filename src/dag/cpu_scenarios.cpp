// Draw and Mark on CPU vectors. Each lane is a scenario, so an edge costs one cache line for eight.

// Vectors are held in arrays here, so their size must be known.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif

#include "dag/cpu_engine.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dag/cpu_scenarios.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpcomb::dag::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using D = hn::CappedTag<double, kLanes>;
using V = hn::Vec<D>;
constexpr std::size_t kStep = hn::MaxLanes(D());
constexpr std::size_t kVectors = kLanes / kStep;

/// As Task::duration, to the bit.
HWY_INLINE void draw_durations(const Task& task, std::uint32_t first, V (&durations)[kVectors]) {
  const hn::CappedTag<std::uint32_t, kLanes> words;
  const auto mix = [&](auto x) HWY_ATTR {
    x = (x ^ hn::ShiftRight<16>(x)) * hn::Set(words, Task::kMultipliers[0]);
    x = (x ^ hn::ShiftRight<15>(x)) * hn::Set(words, Task::kMultipliers[1]);
    return x ^ hn::ShiftRight<16>(x);
  };
  const hn::RebindToSigned<decltype(words)> signed_words;
  HWY_ALIGN std::int32_t bits[kLanes];
  for (std::uint32_t lane = 0; lane < kLanes; lane += hn::MaxLanes(words)) {
    const auto scenarios = hn::Iota(words, 0) + hn::Set(words, first + lane + task.keys[0]);
    hn::Store(hn::BitCast(signed_words, mix(mix(scenarios) ^ hn::Set(words, task.keys[1]))),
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

HWY_INLINE void offer_through_link(const Draw& draw, std::uint32_t slot, const V (&own)[kVectors],
                                   V (&best)[kVectors]) {
  const Link link = draw.links == nullptr ? Link::finish_start : draw.links[slot];
  const std::uint32_t from = draw.plan.in.ends[slot];
  V theirs[kVectors] = {};
  if (leaves_start(link)) draw_durations(draw.tasks[from], draw.first, theirs);
  for (std::size_t k = 0; k < kVectors; ++k) {
    V weight = hn::Set(D(), draw.lags == nullptr ? 0 : draw.lags[slot]) - theirs[k];
    if (enters_finish(link)) weight = weight - own[k];
    best[k] = hn::Max(
        best[k], hn::Load(D(), &draw.finishes[std::size_t{from} * kLanes + k * kStep]) + weight);
  }
}

template <bool kIsPlain>
void draw_all(const Draw draw, std::int64_t* tops) {
  const Adjacency& in = draw.plan.in;
  V top[kVectors];
  for (V& each : top) each = hn::Set(D(), -HUGE_VAL);
  for (std::uint32_t at = 0, slot = 0; at < in.nodes; ++at) {
    V durations[kVectors];
    V best[kVectors] = {};
    draw_durations(draw.tasks[at], draw.first, durations);
    for (const std::uint32_t end = in.offsets[at + 1]; slot < end; ++slot) {
      const double* finishes = &draw.finishes[std::size_t{in.ends[slot]} * kLanes];
      for (std::size_t k = 0; k < kVectors && kIsPlain; ++k)
        best[k] = hn::Max(best[k], hn::Load(D(), finishes + k * kStep));
      if (!kIsPlain) offer_through_link(draw, slot, durations, best);
    }
    for (std::size_t k = 0; k < kVectors; ++k) {
      top[k] = hn::Max(top[k], best[k] + durations[k]);
      hn::Store(best[k] + durations[k], D(), &draw.finishes[std::size_t{at} * kLanes + k * kStep]);
    }
  }
  HWY_ALIGN double lengths[kLanes];
  for (std::size_t k = 0; k < kVectors; ++k) hn::Store(top[k], D(), lengths + k * kStep);
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) tops[lane] = key_of(lengths[lane]);
}

void draw_lanes(const Draw& draw, std::int64_t* tops) {
  draw.lags == nullptr&& draw.links == nullptr ? draw_all<true>(draw, tops)
                                               : draw_all<false>(draw, tops);
}

// Few positions are critical in any lane. The vectors only pass over the others.
void mark_lanes(const Mark& mark, std::uint32_t lanes) {
  HWY_ALIGN double least[kLanes];
  for (std::uint32_t lane = 0; lane < kLanes; ++lane)
    least[lane] = value_of<double>(mark.tops[lane]) - mark.rounding(lane);
  for (std::uint32_t at = mark.drawn.plan.in.nodes; at-- > 0;) {
    const std::size_t own = std::size_t{at} * kLanes;
    std::uint64_t marks = 0;
    std::memcpy(&marks, &mark.marks[own], kLanes);
    bool is_wanted = marks != 0;
    for (std::size_t k = 0; k < kLanes; k += kStep)
      is_wanted |= !hn::AllTrue(
          D(), hn::Load(D(), &mark.drawn.finishes[own + k]) < hn::Load(D(), least + k));
    if (!is_wanted) continue;
    for (std::uint32_t lane = 0; lane < lanes; ++lane) mark(at, lane);
    std::memset(&mark.marks[own], 0, kLanes);
  }
}

}  // namespace warpcomb::dag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::dag {

HWY_EXPORT(draw_lanes);
HWY_EXPORT(mark_lanes);

void draw_in_vectors(const Draw& draw, std::int64_t* tops) {
  HWY_DYNAMIC_DISPATCH(draw_lanes)(draw, tops);
}

void mark_in_vectors(const Mark& mark, std::uint32_t lanes) {
  HWY_DYNAMIC_DISPATCH(mark_lanes)(mark, lanes);
}

}  // namespace warpcomb::dag
#endif
