// Householder's reflections, in the CPU's vectors.
#pragma once

#include "svd/common/problem.hpp"

namespace warpcomb::svd {

/// I - tau v v*, whose adjoint takes a column to its first axis. v is 1, and then the rest of that
/// column times `factor`.
template <class T>
struct Reflector {
  /// Given the column's first entry, and its squared norm, which is not zero.
  Reflector(T head, Real<T> squared_norm)
      : image(-std::copysign(std::sqrt(squared_norm), real_part(head))) {
    const T gap = head - T{image};
    if constexpr (kIsComplex<T>) {
      factor = {gap.re / square(gap), -gap.im / square(gap)};
      tau = {-gap.re / image, -gap.im / image};
    } else {
      factor = 1 / gap;
      tau = -gap / image;
    }
  }

  Real<T> image;
  T factor;
  T tau;
};

float sum_real_squares(const float* x, std::uint64_t count);
double sum_real_squares(const double* x, std::uint64_t count);

/// With compensated sums, as in reflect_columns.
template <class T>
Real<T> sum_of_squares(const T* x, std::uint64_t count) {
  return sum_real_squares(reinterpret_cast<const Real<T>*>(x), count * (kIsComplex<T> ? 2 : 1));
}

/// Multiplies `columns` by I - tau v v*, taking the first entry of v as 1. Unless `squares` is
/// null, it gets their squared norms from the second row down.
template <class T>
void reflect_columns(const T* v, T tau, const Strided<T>& columns, Real<T>* squares);

/// A pass of a tridiagonal reduction subtracts v w* + w v* from the matrix, and adds the new matrix
/// times u to `product`.
template <class W>
struct Reflection {
  /// Hermitian: its lower triangle, and whole squares of kColumnStep on the diagonal.
  Strided<W> matrix;
  const W* v;
  const W* w;
  const W* u;
  W* product;
};

/// Passes the kColumnStep columns from `first` on, and so again every `step` columns.
template <class W>
void pass_reflection(const Reflection<W>& reflection, std::uint64_t first, std::uint64_t step);

/// The entries in a whole vector, or for complex numbers in two.
template <class T>
inline constexpr std::uint64_t kVectorEntries = 64 / sizeof(Real<T>);

/// A pass of a bidiagonal reduction. From each column j it subtracts the last step's reflections,
/// u_before y[j] + x_before conj(v[j]). It finds y[j] = conj(tau) u* column anew, and v[j], the
/// conjugate of what the reflection by u will leave in row `row`. Then it adds column v[j] to x.
template <class T>
struct BidiagonalPass {
  Strided<T> matrix;  ///< Its rows are a multiple of kVectorEntries.
  std::uint64_t row;
  T tau;
  const T* u_before;
  const T* x_before;
  const T* u;
  T* x;
  T* y;
  T* v;
};

/// Passes the columns from `first` to before `last`, or those in reverse.
template <class T>
void pass_bidiagonal(const BidiagonalPass<T>& pass, std::uint64_t first, std::uint64_t last,
                     bool in_reverse);

}  // namespace warpcomb::svd
