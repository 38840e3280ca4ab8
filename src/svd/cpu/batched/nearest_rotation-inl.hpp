// The rotation nearest to a real 3 x 3 matrix, in closed form, one to a lane. Included once for
// each instruction set.
#if defined(WARPCOMB_SVD_NEAREST_ROTATION) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPCOMB_SVD_NEAREST_ROTATION
#undef WARPCOMB_SVD_NEAREST_ROTATION
#else
#define WARPCOMB_SVD_NEAREST_ROTATION
#endif

#include "svd/cpu/batched/closed_3x3-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::svd::HWY_NAMESPACE {

/// The R that maximises trace(R^T M). Its quaternion is the leading eigenvector of Horn's 4 x 4
/// matrix, whose eigenvalue is that maximum. A step of Newton's method then restores the digits
/// that the closed forms lose, and shows whether the result is right.
///
/// Each stage is a long chain of dependent operations, so a caller takes several of these in turns.
class NearestRotation {
 public:
  using N = Numbers<double>;
  using V = N::V;
  using Mask = hn::Mask<N::D>;

  HWY_INLINE void begin(const V (&m)[3][3]) {
    V largest = N::all(0);
    for (const auto& row : m)
      largest = Max(Max(largest, hn::Abs(row[0])), Max(hn::Abs(row[1]), hn::Abs(row[2])));
    const V scale = N::rough_inverse(largest);
    for (const int j : {0, 1, 2}) {
      for (const int k : {0, 1, 2}) m_[j][k] = m[j][k] * scale;
    }
  }

  HWY_INLINE void find_largest_value() {
    const V squares[]{dot(m_[0], m_[0]), dot(m_[1], m_[1]), dot(m_[2], m_[2])};
    const V across[]{dot(m_[1], m_[2]), dot(m_[0], m_[2]), dot(m_[0], m_[1])};
    squares_ = squares[0] + squares[1] + squares[2];
    top_ = ClosedForm3x3<double>::largest_root(squares, across);
  }

  /// It is s1 + s2 + s3, where s3 has the determinant's sign.
  HWY_INLINE void find_maximum() {
    V normal[3];
    cross(m_[1], m_[2], normal);
    const V determinant = dot(m_[0], normal);
    const V first = hn::Sqrt(top_);
    top_ = first + hn::Sqrt(squares_ - top_ + (determinant + determinant) / first);
  }

  /// Each column of the adjugate of (maximum - Horn's matrix) is a multiple of the quaternion. The
  /// longest has the largest entry on the diagonal.
  HWY_INLINE void find_quaternion() {
    const V sum = m_[1][1] + m_[2][2];
    const V gap = m_[1][1] - m_[2][2];
    const V a[]{top_ - m_[0][0] - sum, m_[1][2] - m_[2][1], m_[2][0] - m_[0][2],
                m_[0][1] - m_[1][0]};
    const V b[]{a[1], top_ - m_[0][0] + sum, hn::Neg(m_[0][1] + m_[1][0]),
                hn::Neg(m_[0][2] + m_[2][0])};
    const V c[]{a[2], b[2], top_ + m_[0][0] - gap, hn::Neg(m_[1][2] + m_[2][1])};
    const V d[]{a[3], b[3], c[3], top_ + m_[0][0] + gap};
    const V w[]{cofactor<1, 2, 3>(b, c, d), cofactor<2, 0, 3>(b, c, d), cofactor<0, 1, 3>(b, c, d),
                cofactor<1, 0, 2>(b, c, d)};
    const V x[]{w[1], cofactor<0, 2, 3>(a, c, d), cofactor<1, 0, 3>(a, c, d),
                cofactor<0, 1, 2>(a, c, d)};
    const V y[]{w[2], x[2], cofactor<0, 1, 3>(d, a, b), cofactor<1, 0, 2>(d, a, b)};
    const V z[]{w[3], x[3], y[3], cofactor<0, 1, 2>(c, a, b)};
    const Mask takes_x = hn::Gt(x[1], w[0]);
    const Mask takes_z = hn::Gt(z[3], y[2]);
    const Mask takes_late = hn::Gt(Max(y[2], z[3]), Max(w[0], x[1]));
    for (const int i : {0, 1, 2, 3})
      q_[i] = hn::IfThenElse(takes_late, hn::IfThenElse(takes_z, z[i], y[i]),
                             hn::IfThenElse(takes_x, x[i], w[i]));
  }

  HWY_INLINE void find_rotation() {
    const auto [w, x, y, z] = q_;
    const V per = N::all(1) / ((w * w + x * x) + (y * y + z * z));
    const V twice = per + per;
    rotation[0][0] = ((w * w + x * x) - (y * y + z * z)) * per;
    rotation[1][1] = ((w * w - x * x) + (y * y - z * z)) * per;
    rotation[2][2] = ((w * w - x * x) - (y * y - z * z)) * per;
    rotation[0][1] = (x * y - w * z) * twice;
    rotation[1][0] = (x * y + w * z) * twice;
    rotation[0][2] = (x * z + w * y) * twice;
    rotation[2][0] = (x * z - w * y) * twice;
    rotation[1][2] = (y * z - w * x) * twice;
    rotation[2][1] = (y * z + w * x) * twice;
  }

  /// With S = R^T M, the gradient is its skew part, and the curvature is trace(S) - S. Only the
  /// best rotation has none of the first and a positive second. Returns the lanes that have both.
  HWY_INLINE Mask refine() {
    // The square of such an angle is lost in rounding.
    constexpr double kMaxTurn = 0x1p-27;
    // Of the curvature. Below it an SVD is the more exact, for a thin set along the axes.
    constexpr double kMinDeterminant = 0x1p-10;
    const auto s = [&](int j, int k) HWY_ATTR {
      return rotation[0][j] * m_[0][k] + rotation[1][j] * m_[1][k] + rotation[2][j] * m_[2][k];
    };
    const V gradient[]{s(2, 1) - s(1, 2), s(0, 2) - s(2, 0), s(1, 0) - s(0, 1)};
    const V a[]{s(1, 1) + s(2, 2), hn::Neg(s(0, 1)), hn::Neg(s(0, 2))};
    const V b[]{a[1], s(0, 0) + s(2, 2), hn::Neg(s(1, 2))};
    const V c[]{a[2], b[2], s(0, 0) + s(1, 1)};
    V adjugate[3][3];
    cross(b, c, adjugate[0]);
    cross(c, a, adjugate[1]);
    cross(a, b, adjugate[2]);
    const V determinant = dot(a, adjugate[0]);
    const V per = N::all(1) / determinant;
    const V turn[]{dot(adjugate[0], gradient) * per, dot(adjugate[1], gradient) * per,
                   dot(adjugate[2], gradient) * per};
    for (auto& row : rotation) {
      V change[3];
      cross(row, turn, change);
      for (const int k : {0, 1, 2}) row[k] = row[k] + change[k];
    }
    return hn::And(hn::And(hn::Gt(Min(a[0], adjugate[2][2]), N::all(0)),
                           hn::Gt(determinant, N::all(kMinDeterminant))),
                   hn::Lt(dot(turn, turn), N::all(kMaxTurn * kMaxTurn)));
  }

  static HWY_INLINE V dot(const V (&a)[3], const V (&b)[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  }

  V rotation[3][3];

 private:
  static HWY_INLINE void cross(const V (&a)[3], const V (&b)[3], V (&out)[3]) {
    out[0] = a[1] * b[2] - a[2] * b[1];
    out[1] = a[2] * b[0] - a[0] * b[2];
    out[2] = a[0] * b[1] - a[1] * b[0];
  }

  /// The determinant of three columns of three rows.
  template <int kI, int kJ, int kK>
  static HWY_INLINE V cofactor(const V (&a)[4], const V (&b)[4], const V (&c)[4]) {
    V normal[3];
    cross({b[kI], b[kJ], b[kK]}, {c[kI], c[kJ], c[kK]}, normal);
    return dot({a[kI], a[kJ], a[kK]}, normal);
  }

  V m_[3][3];  // Scaled, so that its largest entry is about 1.
  V squares_;  // Of those entries.
  V top_;      // The square of the largest singular value, and then the maximum.
  V q_[4];
};

}  // namespace warpcomb::svd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
