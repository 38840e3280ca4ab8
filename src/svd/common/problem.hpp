// A checked call. A wide matrix is seen as its conjugate transpose, so engines know only tall ones.
#pragma once

#include <cstdint>
#include <vector>

#include "svd/common/number.hpp"

namespace warpcomb::svd {

/// The columns of a large matrix are padded to a multiple of this many entries, for CPU vectors.
inline constexpr std::uint64_t kColumnStep = 8;

/// One matrix in any layout. If it is `conjugated`, memory holds the conjugate of each entry.
template <class T>
struct Strided {
  using Value = std::remove_const_t<T>;

  [[nodiscard]] WARPCOMB_HOST_DEVICE T* address(std::uint64_t row, std::uint64_t column) const {
    return data + static_cast<std::int64_t>(row) * row_stride +
           static_cast<std::int64_t>(column) * column_stride;
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE Value get(std::uint64_t row, std::uint64_t column) const {
    return conjugated ? conjugate(*address(row, column)) : *address(row, column);
  }
  WARPCOMB_HOST_DEVICE void set(std::uint64_t row, std::uint64_t column, Value value) const {
    *address(row, column) = conjugated ? conjugate(value) : value;
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE Strided adjoint() const {
    return {data, columns, rows, column_stride, row_stride, !conjugated};
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE Strided block(std::uint64_t row, std::uint64_t column,
                                                   std::uint64_t height,
                                                   std::uint64_t width) const {
    return {address(row, column), height, width, row_stride, column_stride, conjugated};
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE Strided first_columns(std::uint64_t count) const {
    return block(0, 0, rows, count);
  }
  /// As one column, of a square matrix.
  [[nodiscard]] Strided diagonal() const {
    return {data, rows, 1, row_stride + column_stride, 0, conjugated};
  }
  /// Whether it is stored without gaps, by rows or by columns.
  [[nodiscard]] bool is_packed() const {
    return (column_stride == 1 && row_stride == static_cast<std::int64_t>(columns)) ||
           (row_stride == 1 && column_stride == static_cast<std::int64_t>(rows));
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE Strided<const T> read_only() const {
    return {data, rows, columns, row_stride, column_stride, conjugated};
  }

  T* data = nullptr;
  std::uint64_t rows = 0;
  std::uint64_t columns = 0;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
  bool conjugated = false;
};

/// Matrices of one shape, `stride` entries apart.
template <class T>
struct Stack {
  [[nodiscard]] WARPCOMB_HOST_DEVICE Strided<T> operator[](std::uint64_t item) const {
    Strided<T> matrix = first;
    if (matrix.data != nullptr) matrix.data += static_cast<std::int64_t>(item) * stride;
    return matrix;
  }
  [[nodiscard]] Stack adjoint() const { return {first.adjoint(), stride}; }

  Strided<T> first;  ///< Without data or columns, if this result is not wanted.
  std::int64_t stride = 0;
};

/// a = left diag(values) right*. Only `left` can have more columns than there are values.
template <class T>
struct Problem {
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint64_t rows() const { return a.first.rows; }
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint64_t columns() const { return a.first.columns; }
  [[nodiscard]] WARPCOMB_HOST_DEVICE bool wants_vectors() const {
    return left.first.data != nullptr || right.first.data != nullptr;
  }
  /// Whether `a` is the adjoint of the caller's matrix. Then `left` is the caller's V, and decides
  /// the signs.
  [[nodiscard]] WARPCOMB_HOST_DEVICE bool is_wide() const { return a.first.conjugated; }

  /// The same for `count` matrices from `item` on.
  [[nodiscard]] Problem slice(std::uint64_t item, std::uint64_t count) const {
    return {{a[item], a.stride},
            {left[item], left.stride},
            {right[item], right.stride},
            values + item * kept,
            kept,
            count};
  }

  Stack<const T> a;
  Stack<T> left;
  Stack<T> right;
  Real<T>* values;
  std::uint64_t kept;  ///< Values for each matrix.
  std::uint64_t batch;
};

/// What an engine did with a batch.
struct Outcome {
  void include(const Outcome& other, std::uint64_t offset = 0) {
    sweeps = other.sweeps > sweeps ? other.sweeps : sweeps;
    for (const std::uint64_t item : other.needs_fallback) needs_fallback.push_back(offset + item);
  }

  std::uint32_t sweeps = 0;
  /// The items that it left undone: not finite, beyond Exponents::kSpread, or not converging.
  std::vector<std::uint64_t> needs_fallback;
};

}  // namespace warpcomb::svd
