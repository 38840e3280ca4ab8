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

/// Where P stands in a polar decomposition.
enum class Side {
  right,  ///< A = U P, and P has the size of A's columns.
  left,   ///< A = P U, and P has the size of its rows.
};

/// Finds the polar decomposition of each matrix.
/// @param context The threads and the device to compute with.
/// @param a The batch.
/// @param[out] u For each matrix, U, which has A's shape, and orthonormal columns or rows.
/// @param[out] p For each matrix, P, which is square, Hermitian and positive semidefinite. It is
///   left out if this is empty.
/// @param side Whether A = U P or A = P U.
/// @param errors What becomes of a matrix that is not finite.
/// @throws Error If `u` or `p` has another size; or under Errors::raise, if an entry is NaN or
///   infinite.
template <class T>
WARPCOMB_EXPORT void polar(Context& context, const Matrices<T>& a, Span<T> u, Span<T> p,
                           Side side = Side::right, Errors errors = Errors::raise);

/// The settings of pinv() and lstsq().
struct InverseOptions {
  /// A singular value counts as zero unless it is above this share of the largest. The default is
  /// T's epsilon times the larger of the rows and the columns.
  std::optional<double> cutoff{};
  Errors errors = Errors::raise;
};

/// Finds the Moore-Penrose inverse of each matrix.
/// @param context The threads and the device to compute with.
/// @param a The batch.
/// @param[out] inverse For each matrix, one with the shape of its transpose.
/// @param options The cutoff, and what becomes of a matrix that is not finite.
/// @throws Error If `inverse` has another size, or the cutoff is negative or NaN; or under
///   Errors::raise, if an entry is NaN or infinite.
template <class T>
WARPCOMB_EXPORT void pinv(Context& context, const Matrices<T>& a, Span<T> inverse,
                          const InverseOptions& options = {});

/// Where lstsq() writes, for one matrix after another. None may be left out.
template <class T>
struct LeastSquares {
  Span<T> x;                  ///< A's columns by B's.
  Span<RealOf<T>> residuals;  ///< The squared norm of each column of B - A X.
  Span<std::int32_t> rank;    ///< How many singular values are above the cutoff.
  Span<RealOf<T>> s;  ///< A's singular values: as many as the fewer of its rows and columns.
};

/// Finds the X of least norm among those that minimise |B - A X|, for each pair of matrices.
/// @param context The threads and the device to compute with.
/// @param a The batch of A.
/// @param b As many matrices, with as many rows. Each column is a right-hand side.
/// @param[out] out The solutions, their residuals, and each A's rank and singular values.
/// @param options The cutoff, and what becomes of a matrix that is not finite.
/// @throws Error If `b` or an array of `out` has another size, or the cutoff is negative or NaN; or
///   under Errors::raise, if an entry is NaN or infinite.
template <class T>
WARPCOMB_EXPORT void lstsq(Context& context, const Matrices<T>& a, const Matrices<T>& b,
                           const LeastSquares<T>& out, const InverseOptions& options = {});

/// Where kabsch() writes, for one set after another. None may be left out.
template <class T>
struct Alignment {
  Span<T> rotation;  ///< Square, with a determinant of 1.
  Span<T> translation;
  Span<T> rmsd;  ///< The root of the weighted mean of the squared distances that remain.
};

/// Finds the rigid motion that takes each row of `a` nearest to that of `b`. That is b = rotation a
/// + translation (Kabsch, 1978). T is float or double.
/// @param context The threads and the device to compute with.
/// @param a The sets of points, with a row for each point and d columns.
/// @param b As many sets, of the same shape.
/// @param weights For each set, one column with a row for each point; or no data, if they are
///   equal. None may be negative, nor all of a set zero.
/// @param[out] out For each set, a rotation of d by d, a translation of d, and one RMSD.
/// @param errors What becomes of a set that is not finite, or has bad weights.
/// @throws Error If the sets are empty, or a size differs from these; or under Errors::raise, for
///   bad weights or an entry that is NaN or infinite.
template <class T>
WARPCOMB_EXPORT void kabsch(Context& context, const Matrices<T>& a, const Matrices<T>& b,
                            const Matrices<T>& weights, const Alignment<T>& out,
                            Errors errors = Errors::raise);

}  // namespace warpcomb::linalg
WARPCOMB_END_EXPORTS
