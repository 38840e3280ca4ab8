// The steps on whole matrices that each device supplies, in double precision. Matrices are in that
// device's memory and vectors in the host's. Steps may be queued; those that return wait for them.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "core/memory/workspace.hpp"
#include "svd/common/problem.hpp"
#include "svd/common/rotation.hpp"
#include "warpcomb/svd.hpp"

namespace warpcomb::svd {

/// A matrix that owns its memory, column by column.
template <class W>
struct Matrix : Strided<W> {
  [[nodiscard]] Strided<W> view() const { return *this; }

  std::shared_ptr<void> owner;
};

template <class T>
Matrix<T> make_matrix(Workspace& memory, std::uint64_t rows, std::uint64_t columns) {
  std::shared_ptr<void> owner = memory.allocate(rows * columns * sizeof(T));
  return {{static_cast<T*>(owner.get()), rows, columns, 1, static_cast<std::int64_t>(rows)}, owner};
}

/// A Mapping's lists as the copy reads them.
struct MappingView {
  template <class To, class From>
  [[nodiscard]] WARPCOMB_HOST_DEVICE To entry(const Strided<const From>& from, std::uint64_t i,
                                              std::uint64_t j) const {
    using W = Wide<To>;
    const std::uint64_t row = rows == nullptr ? i : rows[i];
    const std::uint64_t column = columns == nullptr ? j : columns[j];
    if (upper_only && row > column) return To{0};
    const W scaled = static_cast<W>(from.get(row, column)) * (scale == nullptr ? 1 : scale[j]);
    return static_cast<To>((scaled - W{shift == nullptr ? 0 : shift[j]}) * factor);
  }

  const std::uint32_t* rows;
  const std::uint32_t* columns;
  const double* scale;
  const double* shift;
  double factor;
  bool upper_only;
};

/// How a copy makes entry (i, j): (from(rows[i], columns[j]) * scale[j] - shift[j]) * factor. Any
/// of the lists may be empty.
struct Mapping {
  /// `place` puts a list where the copy can read it, or gives null for an empty one.
  template <class Place>
  [[nodiscard]] MappingView view(const Place& place) const {
    return {place(rows), place(columns), place(scale), place(shift), factor, upper_only};
  }

  std::span<const std::uint32_t> rows{};
  std::span<const std::uint32_t> columns{};
  std::span<const double> scale{};
  std::span<const double> shift{};
  double factor = 1;
  bool upper_only = false;  ///< Below the diagonal of the source, read zeros.
};

inline int least_of(const std::vector<int>& exponents) {
  int least = kNotFinite;
  for (const int exponent : exponents)
    least = exponent != kZeroExponent && exponent < least ? exponent : least;
  return least;
}

/// As BLAS wants it, for a matrix stored by columns or the adjoint of one.
template <class W>
int leading_size(const Strided<W>& m) {
  return static_cast<int>(m.conjugated ? m.row_stride : m.column_stride);
}

enum class Side { left, right };

/// A matrix for sweeps to rotate. Zeros round its sizes up to kColumnStep and
/// Dense::column_multiple.
template <class W>
struct Rotated {
  Matrix<W> matrix;
  std::uint64_t measured;  ///< The rows whose columns become orthogonal; those below accumulate V.
  std::uint64_t columns;   ///< Before rounding.
  double zero;             ///< See zero_level.
  bool accumulates;        ///< Whether there are rows for V.
  /// After preconditioning, a sweep may skip the pairs whose cosine is no larger than this.
  double negligible = 0;
};

inline constexpr int kSpareBitsOfSingle = 29;  ///< That a double has beyond a float.

struct Goal {
  Method method;
  bool is_single;  ///< The results will be rounded to single precision.
  bool wants_left;
  bool wants_right;
  /// The matrix has errors that outweigh what the scales of its rows could cost a value.
  bool ignores_row_scales = false;
  /// The values may lose so many bits of double precision to the scales of the rows and the
  /// columns.
  int spare_bits = is_single ? kSpareBitsOfSingle : 0;
};

/// Thin factors. Those that are not wanted may have no data.
template <class W>
struct Decomposition {
  Matrix<W> left;
  std::vector<double> values;
  Matrix<W> right;
  std::uint32_t sweeps = 0;
  double noise = 0;  ///< A bound on every value's error, if they have no relative accuracy.
};

/// A matrix whose values need be right only to a rounding of the largest.
template <class W>
struct EvenMatrix {
  std::uint64_t rows;
  std::uint64_t columns;
  bool suits_single;  ///< That rounding may be a float's.
  /// Writes it, scaled to a largest entry of about 1.
  std::function<void(const std::variant<Strided<W>, Strided<Narrow<W>>>&)> copy_to;
};

template <class W>
struct Eigenpairs {
  Matrix<W> vectors;
  std::vector<double> values;  ///< Descending; or none, if the search failed.
};

template <class W>
class Dense {
 public:
  using In = std::variant<Strided<const W>, Strided<const Narrow<W>>>;
  using Out = std::variant<Strided<W>, Strided<Narrow<W>>>;

  explicit Dense(Workspace& workspace) : memory(workspace) {}
  virtual ~Dense() = default;

  Matrix<W> make(std::uint64_t rows, std::uint64_t columns) {
    return make_matrix<W>(memory, rows, columns);
  }
  Matrix<W> copy_of(const In& from, std::uint64_t rows, std::uint64_t columns,
                    const Mapping& mapping = {}) {
    Matrix<W> matrix = make(rows, columns);
    copy(from, matrix, mapping);
    return matrix;
  }

  Matrix<W> product(const Strided<W>& a, const Strided<W>& b) {
    Matrix<W> c = make(a.rows, b.columns);
    multiply(a, b, c, 0);
    return c;
  }
  /// To the host and from it, column by column.
  std::vector<W> fetch(const Strided<W>& matrix) {
    return memory.fetch(copy_of(matrix.read_only(), matrix.rows, matrix.columns).data,
                        matrix.rows * matrix.columns);
  }
  Matrix<W> place(std::span<const W> values, std::uint64_t rows) {
    Matrix<W> matrix = make(rows, values.size() / rows);
    memory.send(values.data(), values.size_bytes(), matrix.data);
    return matrix;
  }

  virtual void poll() = 0;

  /// Fills all of `to`, which may be `from` itself if no entry moves.
  virtual void copy(const In& from, const Out& to, const Mapping& mapping) = 0;
  /// Takes a matrix stored by columns; on a GPU, any.
  virtual void fill(const Strided<W>& matrix, double diagonal, double elsewhere) = 0;
  /// The binary exponent of each column's largest entry.
  virtual std::vector<int> exponents(const In& matrix) = 0;
  /// The least of those for a column that is not zero; kNotFinite if there is none.
  virtual int least_exponent(const In& matrix) { return least_of(exponents(matrix)); }
  virtual std::vector<double> squared_norms(const Strided<W>& matrix) = 0;
  /// As in signs.hpp, for every column of `v`.
  virtual void fix_signs(const Strided<W>& v, const Strided<W>& u, double tie) = 0;

  // These take matrices stored by columns. A factor or a triangle may be the adjoint of one.

  /// c = a b + keep * c.
  virtual void multiply(const Strided<W>& a, const Strided<W>& b, const Strided<W>& c,
                        double keep) = 0;
  /// c = a b, for the caller's result: stored by rows without gaps, in either precision, and not
  /// conjugated.
  virtual void multiply_into(const Strided<W>& a, const Strided<W>& b, const Out& c) {
    const Matrix<W> product = make(a.rows, b.columns);
    multiply(a, b, product, 0);
    copy(product.read_only(), c, {});
  }
  /// Whether gram and the two products take this as their `a`, however it is stored.
  [[nodiscard]] virtual bool takes_in_place(const Strided<const W>& /*a*/) const { return false; }
  /// The upper triangle of to = a* a + keep * to. What is below may change too.
  virtual void gram(const Strided<W>& a, const Strided<W>& to, double keep) = 0;
  Matrix<W> gram_of(const Strided<W>& a) {
    const Matrix<W> to = make(a.columns, a.columns);
    gram(a, to, 0);
    return to;
  }
  /// Replaces an upper triangle with its Cholesky factor, if it has one.
  virtual bool cholesky(const Strided<W>& r) = 0;
  bool factor_gram(const Strided<W>& a, const Strided<W>& r) {
    gram(a, r, 0);
    return cholesky(r);
  }
  /// Multiplies `b` by the inverse of an upper triangle, or of its adjoint, on one side.
  virtual void divide(Side side, const Strided<W>& triangle, const Strided<W>& b) = 0;
  /// Householder's QR with column pivoting, in LAPACK's form. Returns the columns' order.
  virtual std::vector<std::uint32_t> factor_qr(const Strided<W>& a, W* tau) = 0;
  /// Writes a square matrix with the Gram matrix of `a`, which it overwrites. The columns of that
  /// are of about unit length, or shorter. On the CPU the result is the R of their QR
  /// factorisation.
  virtual void reduce_rows(const Matrix<W>& a, const Strided<W>& to) = 0;
  /// Turns the first `count` columns, from factor_qr, into as many columns of Q as `a` has.
  virtual void expand_q(const Strided<W>& a, std::uint64_t count, const W* tau) = 0;

  /// The `count` largest of a Gram matrix, of which it reads the upper triangle.
  virtual Eigenpairs<W> largest_eigenpairs(const Strided<W>& gram, std::uint64_t count) = 0;
  /// Whether it has decompose_even. One that has not sweeps only by blocks, for the method auto.
  [[nodiscard]] virtual bool has_bidiagonal_route() const { return false; }
  /// By the bidiagonal form, which is backward stable. There is no result if that fails.
  virtual std::optional<Decomposition<W>> decompose_even(const EvenMatrix<W>& /*a*/,
                                                         const Goal& /*goal*/) {
    return std::nullopt;
  }

  /// What the columns of a Rotated must be a multiple of.
  [[nodiscard]] virtual std::uint64_t column_multiple(std::uint64_t columns) const = 0;
  /// Whether sweep_blocks is the quicker of the two.
  [[nodiscard]] virtual bool prefers_blocks(std::uint64_t columns) const = 0;
  /// All those of a* a, with values in any unit. The vectors may be rough, but are unitary to
  /// rounding. There are none if the sweeps would be as quick without.
  virtual Eigenpairs<W> rough_eigenpairs(const Strided<W>& a) = 0;
  /// Each rotates every pair of columns once. Columns may change places within a sweep, but not
  /// over it.
  virtual Progress<double> sweep_pairs(Rotated<W>& x) = 0;
  virtual Progress<double> sweep_blocks(Rotated<W>& x) = 0;

  Workspace& memory;
};

/// Cholesky's factorisation of an upper triangle in host memory, with complete pivoting, until no
/// pivot is above `least`. Returns the rows that it has made, and the columns' `order`.
std::uint64_t pivoted_cholesky_on_cpu(const Strided<double>& a, double least,
                                      std::vector<std::uint32_t>& order);

/// Without `threads` it stays on the calling thread.
template <class W>
std::unique_ptr<Dense<W>> dense_on_cpu(Workspace& memory, Threads* threads);

}  // namespace warpcomb::svd
