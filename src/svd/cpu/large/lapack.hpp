// The routines of BLAS and LAPACK that the CPU uses, on matrices stored by columns.
#pragma once

#include "svd/large/dense.hpp"

namespace warpcomb::svd::lapack {

/// The factors of a product may be stored by rows; those that are conjugated must be, unless they
/// are real.
template <class T>
bool is_by_rows(const Strided<T>& m) {
  return m.row_stride != 1 || (m.conjugated && m.column_stride == 1);
}

template <class T>
struct Routines {
  /// c = factor * a b + keep * c.
  static void multiply(const Strided<T>& a, const Strided<T>& b, const Strided<T>& c, double keep,
                       double factor = 1);
  /// The upper triangle of a* a + keep * to. If `a` is complex and stored by rows, it must be
  /// conjugated.
  static void gram(const Strided<T>& a, const Strided<T>& to, double keep = 0);
  static bool cholesky(const Strided<T>& a);
  static void divide(Side side, const Strided<T>& triangle, const Strided<T>& b);
};

/// The SVD of an upper bidiagonal matrix, whose `diagonal` becomes the values, in descending order.
/// They come from dqds if `u` is null, and otherwise, with the square `u` and `vt`, from divide and
/// conquer. False if that does not converge.
template <class R>
bool decompose_bidiagonal(Workspace& memory, std::vector<R>& diagonal, std::vector<R> above, R* u,
                          R* vt);

/// The largest eigenvalues of a symmetric tridiagonal matrix, one for each column of `vectors`, in
/// ascending order. There are none if the search fails.
std::vector<double> decompose_tridiagonal(Workspace& memory, std::vector<double> diagonal,
                                          std::vector<double> below,
                                          const Strided<double>& vectors);

}  // namespace warpcomb::svd::lapack
