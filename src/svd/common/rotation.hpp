// One rotation of the one-sided Jacobi method, and the rules for scaling and stopping that all
// engines share.
#pragma once

#include <cstdint>

#include "svd/common/number.hpp"

namespace warpcomb::svd {

inline constexpr std::uint32_t kMaxSweeps = 100;

/// Engines scale a matrix's largest entry to about 2^kTop, so that squares neither overflow nor
/// underflow while the largest entry of every row and column is within 2^kSpread of it. A matrix
/// with a wider spread takes two passes: see resolve_tail.
template <class T>
struct Exponents {
  static constexpr int kTop = sizeof(Real<T>) == 4 ? 48 : 480;
  static constexpr int kSpread = sizeof(Real<T>) == 4 ? 76 : 900;
};

/// A matrix is evenly scaled if the largest entries of its rows are within so many bits, and those
/// of its columns too. Scaling then cures little of its condition number, so rotations would be
/// hardly more accurate than a backward-stable method.
inline constexpr int kEvenBits = 5;

/// The square of the norm up to which a column counts as zero: a rounding error of the `smallest`
/// row or column. A column in the span of others would otherwise shrink for ever.
template <class R>
WARPCOMB_HOST_DEVICE R zero_level(R smallest) {
  return square(smallest * (kEpsilon<R> / 4));
}

/// The largest squared cosine between two columns, and squared sine of a rotation, in a sweep.
template <class R>
struct Progress {
  WARPCOMB_HOST_DEVICE void include(Progress other) {
    cosine = other.cosine > cosine ? other.cosine : cosine;
    sine = other.sine > sine ? other.sine : sine;
  }

  /// A pair that the sweep made orthogonal was disturbed only by later rotations, each by about a
  /// cosine times a sine. Testing that product spares a last sweep that would find nothing to do.
  [[nodiscard]] WARPCOMB_HOST_DEVICE bool is_done(R tolerance) const {
    return cosine * (cosine > sine ? cosine : sine) <= tolerance * tolerance;
  }

  R cosine = 0;
  R sine = 0;
};

/// No less than the rounding error of a cosine between columns so long.
template <class R>
WARPCOMB_HOST_DEVICE R tolerance_for(std::uint64_t rows) {
  return kEpsilon<R> * static_cast<R>(1.5F + std::sqrt(static_cast<float>(rows)) / 4);
}

/// On the GPU these have no branches, and take only normal numbers. They are within two units in
/// the last place. That serves an angle, but a float's cosine needs a step of Newton's method to
/// keep the rotation orthogonal.
template <class R>
WARPCOMB_HOST_DEVICE R inverse(R x) {
#ifdef __CUDA_ARCH__
  R rough = 0;
  if constexpr (sizeof(R) == 4) {
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(x));
    return rough;
  } else {
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(x));
    const R error = fma(-x, rough, 1.0);
    return fma(fma(error, error, error), rough, rough);
  }
#else
  return 1 / x;
#endif
}

template <bool kExact, class R>
WARPCOMB_HOST_DEVICE R inverse_root(R x) {
#ifdef __CUDA_ARCH__
  R rough = 0;
  if constexpr (sizeof(R) == 4) {
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(x));
    return kExact ? fma(rough * 0.5F, fma(-x * rough, rough, 1.0F), rough) : rough;
  } else {
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(x));
    const R error = fma(-x * rough, rough, 1.0);
    return fma(fma(error, 0.375, 0.5), error * rough, rough);
  }
#else
  return 1 / std::sqrt(x);
#endif
}

template <class T>
struct Rotation {
  using R = Real<T>;

  /// The smaller rotation that makes columns a and b orthogonal, given a* a, b* b and a* b.
  WARPCOMB_HOST_DEVICE static Rotation of(R aa, R bb, T ab, R zero, Progress<R>& progress) {
    // With a column that counts as zero, this comes to no rotation.
    const R per_a = aa > zero && bb > zero ? inverse(aa) : 0;
    const R per_b = aa > zero && bb > zero ? inverse(bb) : 0;
    const R unit = per_a < per_b ? per_a : per_b;
    const R gap = (bb - aa) * unit;
    const T twice = ab * (2 * unit);
    const R sum = gap * gap + square(twice) + square(square(kEpsilon<R>));
    const R side = std::abs(gap) + sum * inverse_root<false>(sum);
    const T tangent = twice * inverse(gap < 0 ? -side : side);
    const R cosine = inverse_root<true>(1 + square(tangent));
    const T sine = tangent * cosine;
    progress.include({real_part(ab * per_a * conjugate(ab * per_b)), square(sine)});
    return {sine, sine * inverse(1 + cosine)};
  }

  /// As three shears. A cosine that rounds to 1 would lengthen the columns every time.
  WARPCOMB_HOST_DEVICE void apply(T& a, T& b) const {
    a = a - conjugate(half_tangent) * b;
    b = b + sine * a;
    a = a - conjugate(half_tangent) * b;
  }

  T sine;
  T half_tangent;  ///< Of half the angle.
};

struct Pair {
  std::uint32_t p;
  std::uint32_t q;
};

/// Pair `i` of one step of a round-robin among an even `count` of players: count - 1 steps of
/// count / 2 disjoint pairs.
WARPCOMB_HOST_DEVICE Pair round_robin(std::uint32_t count, std::uint32_t step, std::uint32_t i) {
  const std::uint32_t ring = count - 1;
  return {(step + ring - i) % ring, i == 0 ? ring : (step + i) % ring};
}

}  // namespace warpcomb::svd
