// QR preconditioning: reduces a tall matrix to its R factor, on which the rotations are shorter and
// converge sooner.
#pragma once

#include <algorithm>
#include <numeric>

#include "svd/large/dense.hpp"

namespace warpcomb::svd {

/// The input, and the power of two that brings its largest entry to Exponents::kTop.
template <class W>
class Scaled {
 public:
  Scaled(Dense<W>& dense, const typename Dense<W>::In& a);

  [[nodiscard]] typename Dense<W>::In adjoint() const;
  [[nodiscard]] bool is_finite() const { return top_ != kNotFinite; }
  [[nodiscard]] int top_exponent() const { return top_; }
  /// By how many bits the largest entries of its rows, or of its columns, differ. Zeros don't
  /// count.
  [[nodiscard]] int row_spread() { return top_ - least_of_rows(); }
  [[nodiscard]] int column_spread() const {
    return top_ - std::min(top_, least_of(column_exponents_));
  }
  /// Whether both are within Exponents::kSpread.
  [[nodiscard]] bool is_in_range();
  /// Whether those of its rows are all within 2^bits; or of its columns, within 2^2 and none zero.
  [[nodiscard]] bool has_even_rows(int bits = 2) { return row_spread() <= bits; }
  [[nodiscard]] bool has_even_columns() const;
  /// The zero_level of its smallest row or column, or of the smallest that would be in range.
  [[nodiscard]] double zero();
  [[nodiscard]] double unscale(double value) const { return std::ldexp(value, -shift_); }

  /// These put the largest first. Of the rows, there are only as many as columns.
  [[nodiscard]] std::vector<std::uint32_t> largest_rows();
  [[nodiscard]] std::vector<std::uint32_t> sorted_columns() const;
  /// The input itself, unscaled and only to be read, if its Gram matrix needs no copy.
  [[nodiscard]] std::optional<Strided<W>> in_place() const;
  [[nodiscard]] double scale() const { return std::ldexp(1.0, shift_); }
  /// Its largest entry becomes about 2^top.
  void copy_to(const typename Dense<W>::Out& to, std::span<const std::uint32_t> column_order = {},
               int top = Exponents<W>::kTop, std::span<const std::uint32_t> chosen_rows = {}) const;
  /// Calls use(first row, copy) for each tile of its rows in turn.
  void for_each_tile(std::span<const std::uint32_t> column_order,
                     const std::function<void(std::uint64_t, const Strided<W>&)>& use) const;

  const std::uint64_t rows;
  const std::uint64_t columns;

 private:
  void copy(const typename Dense<W>::In& from, const typename Dense<W>::Out& to, Mapping mapping,
            int top) const;
  /// The least exponent of a row that is not zero.
  int least_of_rows();

  Dense<W>& dense_;
  typename Dense<W>::In a_;
  std::vector<int> column_exponents_;
  std::optional<int> least_of_rows_;
  int top_;
  int shift_ = 0;
};

/// The scaled input, with its columns in this order, is Q R.
template <class W>
struct QrFactors {
  /// Calls use(first row, those rows of `q`).
  void for_each_part_of_q(const std::function<void(std::uint64_t, const Strided<W>&)>& use) const {
    tiled != nullptr ? tiled->for_each_tile(columns, use) : use(0, q);
  }

  Matrix<W> r;
  /// Q, divided on the right by `divisor` if that has data. It has none if Q is not wanted, and may
  /// be the input itself.
  Matrix<W> q;
  Matrix<W> divisor;
  std::vector<std::uint32_t> columns;
  /// With its columns scaled, R is far from singular, so dividing by it is safe.
  bool is_well_conditioned = false;
  /// If this is set, it stands for `q`, with its columns in that order.
  const Scaled<W>* tiled = nullptr;
};

/// There is none if it would be less accurate than Householder's.
template <class W>
std::optional<QrFactors<W>> by_cholesky_qr2(Dense<W>& dense, Scaled<W>& a, const Goal& goal);
/// For results in single precision, where that has failed. There is none if A is singular even in
/// double precision, or has scales that would use up the spare bits.
template <class W>
std::optional<QrFactors<W>> by_shifted_cholesky_qr(Dense<W>& dense, Scaled<W>& a, const Goal& goal);
template <class W>
QrFactors<W> by_householder(Dense<W>& dense, Scaled<W>& a, bool wants_q);

/// Makes columns of about unit length orthonormal, each to those before it. False if they are
/// dependent.
template <class W>
bool orthonormalise(Dense<W>& dense, const Strided<W>& z);

/// Whether its Gram matrix resolves all its values, as far as the Cholesky factor shows.
template <class W>
bool is_resolved_by_gram(Dense<W>& dense, const Strided<W>& a);
/// The same from that Gram matrix, which it overwrites.
template <class W>
bool resolves_values(Dense<W>& dense, const Strided<W>& gram);

/// Fills the columns of `matrix` from `rank` on, so that all are orthonormal.
template <class W>
void complete(Dense<W>& dense, const Strided<W>& matrix, std::uint64_t rank);

/// Multiplies the columns by their Gram matrix's eigenvectors, and then the shortest by their own,
/// band by band. That errs by a rounding of each row, which would swamp a short column. The rows
/// below `x.measured` must be the identity or zeros.
template <class W>
void precondition_by_eigenvectors(Dense<W>& dense, const Rotated<W>& x);

/// The indices of `keys`, largest first.
template <class Key>
std::vector<std::uint32_t> descending_order(const std::vector<Key>& keys) {
  std::vector<std::uint32_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order,
                           [&](std::uint32_t i, std::uint32_t j) { return keys[i] > keys[j]; });
  return order;
}

}  // namespace warpcomb::svd
