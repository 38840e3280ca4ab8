// The second try's trellis steps, for one float or for a vector of them.
//
// Include it inside a namespace that defines `Real`, with + - and *, and least(a, b), splat(x) and
// Jacobian's correction(a, b). It has no guard, since each instruction set has such a namespace.
// The CPU and the GPU round alike because both run these lines.
//
// A metric is a cost, as in fixed_point.hpp. The best path pays almost nothing, so a float keeps
// the differences between the good paths however large the values are that they all obey.

/// What a branch pays, by 2 * input bit + parity bit.
struct BranchCosts {
  /// `x` is the input bit's value and `z` the parity's.
  WARPCOMB_STEP static BranchCosts of(Real x, Real z) {
    const Real zero = splat(0);
    const Real x0 = zero - least(x, zero);
    const Real z0 = zero - least(z, zero);
    const Real x1 = x0 + x;
    const Real z1 = z0 + z;
    return {{x0 + z0, x0 + z1, x1 + z0, x1 + z1}, {z0, z1}};
  }

  Real both[4];
  Real parity[2];
};

struct PathCosts {
  WARPCOMB_STEP static PathCosts only(std::uint32_t state) {
    PathCosts m;
    for (std::uint32_t i = 0; i < kStates; ++i) m.s[i] = splat(i == state ? 0 : kNoPath);
    return m;
  }

  Real s[kStates];
};

/// The cost of taking either of two paths.
template <bool kLogMap>
WARPCOMB_STEP Real merge(Real a, Real b) {
  if constexpr (kLogMap) return least(a, b) - correction(a, b);
  return least(a, b);
}

template <bool kLogMap>
WARPCOMB_STEP PathCosts forward_step(const PathCosts& m, const Real* g) {
  const Real* a = m.s;
  return {{merge<kLogMap>(a[0] + g[0], a[1] + g[3]), merge<kLogMap>(a[2] + g[2], a[3] + g[1]),
           merge<kLogMap>(a[4] + g[1], a[5] + g[2]), merge<kLogMap>(a[6] + g[3], a[7] + g[0]),
           merge<kLogMap>(a[0] + g[3], a[1] + g[0]), merge<kLogMap>(a[2] + g[1], a[3] + g[2]),
           merge<kLogMap>(a[4] + g[2], a[5] + g[1]), merge<kLogMap>(a[6] + g[0], a[7] + g[3])}};
}

template <bool kLogMap>
WARPCOMB_STEP PathCosts backward_step(const PathCosts& m, const Real* g) {
  const Real* b = m.s;
  return {{merge<kLogMap>(b[0] + g[0], b[4] + g[3]), merge<kLogMap>(b[4] + g[0], b[0] + g[3]),
           merge<kLogMap>(b[5] + g[1], b[1] + g[2]), merge<kLogMap>(b[1] + g[1], b[5] + g[2]),
           merge<kLogMap>(b[2] + g[1], b[6] + g[2]), merge<kLogMap>(b[6] + g[1], b[2] + g[2]),
           merge<kLogMap>(b[7] + g[0], b[3] + g[3]), merge<kLogMap>(b[3] + g[0], b[7] + g[3])}};
}

template <bool kLogMap>
WARPCOMB_STEP Real merge_four(Real a, Real b, Real c, Real d) {
  return merge<kLogMap>(merge<kLogMap>(a, b), merge<kLogMap>(c, d));
}

/// What the code says of a step's bit, apart from the bit's own value.
template <bool kLogMap>
WARPCOMB_STEP Real extrinsic(const PathCosts& alpha, const Real* parity, const PathCosts& beta) {
  const Real* a = alpha.s;
  const Real* b = beta.s;
  const Real zero = merge<kLogMap>(
      merge_four<kLogMap>(a[0] + b[0], a[1] + b[4], a[6] + b[7], a[7] + b[3]) + parity[0],
      merge_four<kLogMap>(a[2] + b[5], a[3] + b[1], a[4] + b[2], a[5] + b[6]) + parity[1]);
  const Real one = merge<kLogMap>(
      merge_four<kLogMap>(a[2] + b[1], a[3] + b[5], a[4] + b[6], a[5] + b[2]) + parity[0],
      merge_four<kLogMap>(a[0] + b[4], a[1] + b[0], a[6] + b[3], a[7] + b[7]) + parity[1]);
  return one - zero;
}

WARPCOMB_STEP void normalise(PathCosts& m) {
  const Real* s = m.s;
  const Real best =
      least(merge_four<false>(s[0], s[1], s[2], s[3]), merge_four<false>(s[4], s[5], s[6], s[7]));
  for (Real& metric : m.s) metric = metric - best;
}

/// The metrics before a code's tail, whose six values are an input and a parity for each step.
template <bool kLogMap>
WARPCOMB_STEP PathCosts through_tail(const float* tail) {
  PathCosts beta = PathCosts::only(0);
  for (std::uint32_t i = 2 * kTailSteps; i != 0; i -= 2)
    beta =
        backward_step<kLogMap>(beta, BranchCosts::of(splat(tail[i - 2]), splat(tail[i - 1])).both);
  normalise(beta);
  return beta;
}
