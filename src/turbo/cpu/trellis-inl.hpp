// The recursions over one sub-block in each lane. Included once for each instruction set.
#if defined(WARPCOMB_TURBO_VECTOR_TRELLIS) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPCOMB_TURBO_VECTOR_TRELLIS
#undef WARPCOMB_TURBO_VECTOR_TRELLIS
#else
#define WARPCOMB_TURBO_VECTOR_TRELLIS
#endif

#include <span>

#include "turbo/common/trellis.hpp"
#include "turbo/cpu/rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::turbo::HWY_NAMESPACE {

using hn::Min;

inline constexpr std::size_t kMetricsSize = kStates * kLanes;

HWY_INLINE Costs as_costs(V values) { return hn::BitCast(Unsigned{}, values); }
HWY_INLINE V as_values(Costs costs) { return hn::BitCast(D{}, costs); }
HWY_INLINE Costs pay(Costs a, Costs b) { return hn::SaturatedAdd(a, b); }

struct Metrics {
  Costs s[kStates];
};

HWY_INLINE Metrics load_metrics(const std::int8_t* from) {
  const auto at = [from](std::size_t state) HWY_ATTR { return as_costs(load(from, state)); };
  return {{at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)}};
}

HWY_INLINE void store_metrics(const Metrics& m, std::int8_t* to) {
  HWY_UNROLL(8)
  for (std::size_t i = 0; i < kStates; ++i) store(as_values(m.s[i]), to, i);
}

/// `yes` in the lanes whose byte in `mask` is all ones.
HWY_INLINE Metrics blend(V mask, const Metrics& yes, Metrics no) {
  HWY_UNROLL(8)
  for (std::size_t i = 0; i < kStates; ++i)
    no.s[i] = hn::IfVecThenElse(as_costs(mask), yes.s[i], no.s[i]);
  return no;
}

HWY_INLINE Metrics only_state_zero() {
  const Costs no = hn::Set(Unsigned{}, kCostLimit);
  return {{hn::Zero(Unsigned{}), no, no, no, no, no, no, no}};
}

/// Only in the lanes whose byte in `mask` is all ones.
HWY_INLINE void normalise(Metrics& m, Costs mask = hn::Set(Unsigned{}, 0xFF)) {
  const Costs* s = m.s;
  const Costs least =
      Min(Min(Min(s[0], s[1]), Min(s[2], s[3])), Min(Min(s[4], s[5]), Min(s[6], s[7])));
  HWY_UNROLL(8)
  for (Costs& metric : m.s) metric = hn::Sub(metric, hn::And(least, mask));
}

/// What a branch pays, by its input bit and its parity bit.
struct Branches {
  /// `x` is the input bit's value and `z` the parity's.
  HWY_INLINE Branches(V x, V z)
      : c11(as_costs(hn::Add(hn::Max(x, hn::Zero(D{})), hn::Max(z, hn::Zero(D{}))))),
        c01(hn::Sub(c11, as_costs(x))),
        c10(hn::Sub(c11, as_costs(z))),
        c00(hn::Sub(c01, as_costs(z))) {}

  Costs c11;
  Costs c01;
  Costs c10;
  Costs c00;
};

HWY_INLINE Costs better(Costs a, Costs from_a, Costs b, Costs from_b) {
  return survivor(pay(a, from_a), pay(b, from_b));
}

HWY_INLINE Metrics forward_step(const Metrics& m, const Branches& g) {
  const Costs* a = m.s;
  Metrics to;
  to.s[0] = better(a[0], g.c00, a[1], g.c11);
  to.s[4] = better(a[0], g.c11, a[1], g.c00);
  to.s[3] = better(a[6], g.c11, a[7], g.c00);
  to.s[7] = better(a[6], g.c00, a[7], g.c11);
  to.s[1] = better(a[2], g.c10, a[3], g.c01);
  to.s[5] = better(a[2], g.c01, a[3], g.c10);
  to.s[2] = better(a[4], g.c01, a[5], g.c10);
  to.s[6] = better(a[4], g.c10, a[5], g.c01);
  return to;
}

/// Calls leave(state, cost of going on with input 0, with input 1) for each state.
template <class Leave>
HWY_INLINE void for_each_state(const Metrics beta, const Branches& g, const Leave& leave) {
  const Costs* b = beta.s;
  leave(0, pay(b[0], g.c00), pay(b[4], g.c11));
  leave(1, pay(b[4], g.c00), pay(b[0], g.c11));
  leave(6, pay(b[7], g.c00), pay(b[3], g.c11));
  leave(7, pay(b[3], g.c00), pay(b[7], g.c11));
  leave(2, pay(b[5], g.c01), pay(b[1], g.c10));
  leave(3, pay(b[1], g.c01), pay(b[5], g.c10));
  leave(4, pay(b[2], g.c01), pay(b[6], g.c10));
  leave(5, pay(b[6], g.c01), pay(b[2], g.c10));
}

HWY_INLINE void backward_step(Metrics& m, const Branches& g) {
  for_each_state(m, g, [&](std::size_t state, Costs by_zero, Costs by_one) HWY_ATTR {
    m.s[state] = survivor(by_zero, by_one);
  });
}

/// The cheapest whole paths that take a bit to be 0, and 1.
struct Paths {
  [[nodiscard]] HWY_INLINE V posterior() const {
    const Costs middle = hn::Set(Unsigned{}, 0x80);
    return hn::SaturatedSub(as_values(hn::Xor(one, middle)), as_values(hn::Xor(zero, middle)));
  }

  /// Without what the bit's own value `x` adds.
  [[nodiscard]] HWY_INLINE V extrinsic(V x, const Scaler& scale) const {
    const V for_one = hn::Max(x, hn::Zero(D{}));
    return scale(hn::Sub(one, as_costs(for_one)), hn::Sub(zero, as_costs(hn::Sub(for_one, x))));
  }

  Costs zero;
  Costs one;
};

/// A backward step that shares its sums with the paths through it.
HWY_INLINE Paths decide_step(Metrics& m, const Branches& g, const std::int8_t* alpha) {
  Paths best[2]{};  // Two chains of minima, each half as long.
  for_each_state(m, g, [&](std::size_t state, Costs by_zero, Costs by_one) HWY_ATTR {
    const Costs a = as_costs(load(alpha, state));
    m.s[state] = survivor(by_zero, by_one);
    Paths& own = best[state % 2];
    own.zero = state < 2 ? pay(by_zero, a) : Min(own.zero, pay(by_zero, a));
    own.one = state < 2 ? pay(by_one, a) : Min(own.one, pay(by_one, a));
  });
  return {Min(best[0].zero, best[1].zero), Min(best[0].one, best[1].one)};
}

/// The rows that one constituent decoder reads, in its own order, and those that it writes.
struct Rows {
  const std::int8_t* input;  ///< Systematic and a-priori values together.
  const std::int8_t* parity;
  const std::int8_t* systematic;
  Mover to_other;
  std::int8_t* other_input;
  std::int8_t* posterior;

  /// The same, from `row` on.
  [[nodiscard]] HWY_INLINE Rows from(std::size_t row) const {
    const std::size_t at = row * kLanes;
    return {input + at,         parity + at, systematic + at,
            to_other.from(row), other_input, posterior + at};
  }
};

/// The frames that follow in memory are probably the next tile's. Fetched a little at each step,
/// they arrive for nothing while this one is decoded.
class Prefetcher {
 public:
  Prefetcher() = default;
  Prefetcher(std::span<const std::byte> bytes, std::size_t steps)
      : next_(bytes.data()), stride_(std::min<std::size_t>(bytes.size() / steps, 64)) {}

  HWY_INLINE void step() {
    __builtin_prefetch(next_, 0, 2);
    next_ += stride_;
  }

 private:
  const std::byte* next_ = nullptr;
  std::size_t stride_ = 0;
};

// Each of these takes normalised metrics through the rows from `begin` to `end`, which are the
// edges of segments, and normalises them after each segment. They are not inlined, since only so
// does GCC keep all the metrics in registers.

/// If kKeep, it keeps the metrics before each row in `alpha`.
template <bool kKeep>
HWY_NOINLINE void run_forward(Metrics& metrics, const Rows& window, std::size_t begin,
                              std::size_t end, std::int8_t* alpha) {
  const Rows rows = window;
  Metrics m = metrics;
  for (std::size_t i = begin; i < end; normalise(m)) {
    for (const std::size_t edge = std::min(i + kSegment, end); i < edge; ++i) {
      const Branches branches(load(rows.input, i), load(rows.parity, i));
      if constexpr (kKeep) store_metrics(m, alpha + i * kMetricsSize);
      m = forward_step(m, branches);
    }
  }
  metrics = m;
}

inline HWY_NOINLINE void warm_backward(Metrics& metrics, const Rows& window, std::size_t begin,
                                       std::size_t end) {
  const Rows rows = window;
  Metrics m = metrics;
  for (std::size_t i = end; i > begin; normalise(m)) {
    for (const std::size_t edge = (i - 1) / kSegment * kSegment; i > edge;) {
      --i;
      backward_step(m, {load(rows.input, i), load(rows.parity, i)});
    }
  }
  metrics = m;
}

/// Also gives the other decoder its inputs.
template <bool kPosterior>
HWY_NOINLINE void run_backward(Metrics& metrics, const Rows& window, std::size_t begin,
                               std::size_t end, const std::int8_t* alpha, const Scaler& scaler,
                               Prefetcher& prefetcher) {
  const Rows rows = window;
  const Scaler scale = scaler;
  Prefetcher ahead = prefetcher;
  Metrics m = metrics;
  for (std::size_t i = end; i > begin; normalise(m)) {
    for (const std::size_t edge = (i - 1) / kSegment * kSegment; i > edge;) {
      --i;
      const V x = load(rows.input, i);
      const Paths best = decide_step(m, {x, load(rows.parity, i)}, alpha + i * kMetricsSize);
      if constexpr (kPosterior) store(best.posterior(), rows.posterior, i);
      rows.to_other.move(hn::SaturatedAdd(best.extrinsic(x, scale), load(rows.systematic, i)), i,
                         rows.other_input);
      ahead.step();
    }
  }
  metrics = m;
  prefetcher = ahead;
}

}  // namespace warpcomb::turbo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
