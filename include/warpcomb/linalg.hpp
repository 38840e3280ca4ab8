// What is done with an SVD: polar decompositions, pseudo-inverses, least squares, and the rotations
// that align sets of points. It is part of the module svd, and follows the rules in svd.hpp.
//
// Each call takes a batch, of which a `batch_stride` of 0 repeats one matrix. Results are in C
// order, one after another. A batch goes through the SVD in pieces, so its factors are never held
// whole.
#pragma once

#include <optional>

#include "warpcomb/svd.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::linalg {

using svd::Errors;
using svd::Matrices;
using svd::RealOf;

enum class Side {
  right,  ///< A = U P, and P has the size of A's columns.
  left,   ///< A = P U, and P has the size of its rows.
};

/// U has A's shape, and orthonormal columns or rows. P is Hermitian and positive semidefinite; it
/// is left out if `p` is empty.
template <class T>
WARPCOMB_EXPORT void polar(Context& context, const Matrices<T>& a, Span<T> u, Span<T> p,
                           Side side = Side::right, Errors errors = Errors::raise);

struct InverseOptions {
  /// A singular value counts as zero unless it is above this share of the largest. The default is
  /// T's epsilon times the larger of the rows and the columns.
  std::optional<double> cutoff{};
  Errors errors = Errors::raise;
};

/// The Moore-Penrose inverse, which has the shape of A's transpose.
template <class T>
WARPCOMB_EXPORT void pinv(Context& context, const Matrices<T>& a, Span<T> inverse,
                          const InverseOptions& options = {});

template <class T>
struct LeastSquares {
  Span<T> x;                  ///< A's columns by B's.
  Span<RealOf<T>> residuals;  ///< The squared norm of each column of B - A X.
  Span<std::int32_t> rank;
  Span<RealOf<T>> s;  ///< A's singular values.
};

/// The X of least norm among those that minimise |B - A X|.
template <class T>
WARPCOMB_EXPORT void lstsq(Context& context, const Matrices<T>& a, const Matrices<T>& b,
                           const LeastSquares<T>& out, const InverseOptions& options = {});

template <class T>
struct Alignment {
  Span<T> rotation;  ///< Square, with a determinant of 1.
  Span<T> translation;
  Span<T> rmsd;  ///< The root of the weighted mean of the squared distances that remain.
};

/// The rigid motion that takes each row of `a` nearest to that of `b`: b = rotation a + translation
/// (Kabsch, 1978). T is float or double. `weights` has one column, or no data if they are equal.
/// None may be negative, nor all of a set zero.
template <class T>
WARPCOMB_EXPORT void kabsch(Context& context, const Matrices<T>& a, const Matrices<T>& b,
                            const Matrices<T>& weights, const Alignment<T>& out,
                            Errors errors = Errors::raise);

}  // namespace warpcomb::linalg
WARPCOMB_END_EXPORTS
