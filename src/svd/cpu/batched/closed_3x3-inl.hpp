// Preconditioning in closed form for real 3 x 3 matrices, one to a lane. Included once for each
// instruction set.
#if defined(WARPCOMB_SVD_CLOSED_3X3) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPCOMB_SVD_CLOSED_3X3
#undef WARPCOMB_SVD_CLOSED_3X3
#else
#define WARPCOMB_SVD_CLOSED_3X3
#endif

#include "svd/cpu/batched/rotation-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::svd::HWY_NAMESPACE {

/// One reflection turns the longest column into the first left vector, by the largest root of the
/// Gram matrix's cubic. One rotation of the other two then leaves a sweep only roundings to repair.
/// Like a rotation, the reflection takes from a column in proportion to its length, so a short one
/// keeps its digits.
template <class R>
class ClosedForm3x3 {
 public:
  using N = Numbers<R>;
  using V = typename N::V;
  using Mask = hn::Mask<typename N::D>;

  /// The columns at `a` are `stride` apart. Their entries are below 2 / `scale`, or else not
  /// finite.
  HWY_INLINE void begin(const R* a, std::size_t stride, R scale) {
    const auto product = [&](std::size_t p, std::size_t q) HWY_ATTR {
      V sum = Mul(entry(a + p * stride, 0), entry(a + q * stride, 0));
      for (const std::size_t i : {1, 2})
        sum = MulAdd(entry(a + p * stride, i), entry(a + q * stride, i), sum);
      return Mul(sum, N::all(scale * scale));
    };
    squares_[0] = product(0, 0);
    squares_[1] = product(1, 1);
    squares_[2] = product(2, 2);
    across_[0] = product(1, 2);
    across_[1] = product(0, 2);
    across_[2] = product(0, 1);
    for (const std::size_t j : {1, 2}) {
      is_longer_[j - 1] = hn::Gt(squares_[j], squares_[0]);
      exchange(is_longer_[j - 1], squares_[0], squares_[j]);
      exchange(is_longer_[j - 1], across_[0], across_[j]);
    }
    root_ = largest_root(squares_, across_);
  }

  /// The eigenvector is the first column of the adjugate. A lane where that fails is only permuted.
  HWY_INLINE void find_reflector() {
    const V gaps[]{hn::Sub(root_, squares_[1]), hn::Sub(root_, squares_[2])};
    const V x = NegMulAdd(across_[0], across_[0], Mul(gaps[0], gaps[1]));
    const V y = MulAdd(across_[2], gaps[1], Mul(across_[1], across_[0]));
    const V z = MulAdd(across_[1], gaps[0], Mul(across_[2], across_[0]));
    const V sum = MulAdd(x, x, MulAdd(y, y, Mul(z, z)));
    const V head = Add(x, hn::CopySignToAbs(hn::Sqrt(sum), x));
    const auto is_in_proportion = [&](V part, std::size_t j) HWY_ATTR {
      return hn::Le(Mul(Mul(part, part), squares_[0]), Mul(Mul(sum, N::all(4)), squares_[j]));
    };
    const Mask is_sound = hn::And(hn::Gt(sum, N::all(square(square(kEpsilon<R>)))),
                                  hn::And(is_in_proportion(y, 1), is_in_proportion(z, 2)));
    const V per_head = Div(N::all(1), head);
    tail_[0] = hn::IfThenElseZero(is_sound, Mul(y, per_head));
    tail_[1] = hn::IfThenElseZero(is_sound, Mul(z, per_head));
  }

  /// Applies the reflection to A, and writes it below A as the start of V.
  HWY_INLINE void apply(R* a, std::size_t stride) const {
    const V factor =
        Div(N::all(2), MulAdd(tail_[0], tail_[0], MulAdd(tail_[1], tail_[1], N::all(1))));
#pragma GCC unroll 6
    for (std::size_t i = 0; i < 6; ++i) {
      V row[3];
      for (const std::size_t j : {0, 1, 2})
        row[j] = i < 3 ? entry(a + j * stride, i) : N::all(i - 3 == j ? 1 : 0);
      for (const std::size_t j : {1, 2}) exchange(is_longer_[j - 1], row[0], row[j]);
      const V along = Mul(MulAdd(row[1], tail_[0], MulAdd(row[2], tail_[1], row[0])), factor);
      N::real(hn::Sub(row[0], along)).store(a + i * N::kLanes);
      for (const std::size_t j : {1, 2})
        N::real(NegMulAdd(along, tail_[j - 1], row[j])).store(a + j * stride + i * N::kLanes);
    }
  }

  /// A Gram matrix's largest eigenvalue, by Viète's formula: mean + 2 radius cos(acos(r) / 3).
  static HWY_INLINE V largest_root(const V (&squares)[3], const V (&across)[3]) {
    const V mean = Mul(Add(Add(squares[0], squares[1]), squares[2]), N::all(R{1} / 3));
    V off[3];
    V spread = N::all(square(kEpsilon<R>));
    V determinant = Mul(Mul(across[0], across[1]), Add(across[2], across[2]));
    for (const std::size_t j : {0, 1, 2}) {
      off[j] = hn::Sub(squares[j], mean);
      const V beside = Mul(across[j], across[j]);
      spread = Add(spread, MulAdd(off[j], off[j], Add(beside, beside)));
      determinant = NegMulAdd(off[j], beside, determinant);
    }
    determinant = MulAdd(Mul(off[0], off[1]), off[2], determinant);
    spread = Mul(spread, N::all(R{1} / 6));
    const V radius = hn::Sqrt(spread);
    const V r = Div(determinant, Mul(spread, Add(radius, radius)));
    return MulAdd(radius, twice_cosine_of_third(r), mean);
  }

 private:
  static HWY_INLINE V entry(const R* column, std::size_t i) {
    return N::load(column + i * N::kLanes).re;
  }

  /// That is 1 + t, where t² (t + 3) = 2 + 2 r: a smooth function of the root of 1 + r.
  static HWY_INLINE V twice_cosine_of_third(V r) {
    const V x = hn::Sqrt(Max(Add(r, N::all(1)), N::all(kEpsilon<R>)));
    V t = N::all(0);
    for (const double coefficient : {0.000274818693, -0.00188254115, 0.00634322818, -0.0157278127,
                                     0.0376449888, -0.111098283, 0.816496405})
      t = MulAdd(t, x, N::all(static_cast<R>(coefficient)));
    t = Mul(t, x);
    if constexpr (sizeof(R) == 8) {  // A step of Newton's method.
      const V excess = NegMulAdd(Add(x, x), x, Mul(Mul(t, t), Add(t, N::all(3))));
      t = hn::Sub(t, Div(excess, Mul(t, MulAdd(t, N::all(3), N::all(6)))));
    }
    return Add(t, N::all(1));
  }

  V squares_[3];  // The Gram matrix's diagonal,
  V across_[3];   // and the entry outside each one's row and column.
  V root_;
  V tail_[2];  // Of the reflector, whose first entry is 1.
  Mask is_longer_[2];
};

}  // namespace warpcomb::svd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
