// The checks of arguments that the decomposition and PCA share.
#pragma once

#include <string_view>

#include "svd/engine.hpp"
#include "warpcomb/svd.hpp"

namespace warpcomb::svd {

/// The library's own type for one of the caller's.
template <class T>
using Own = std::conditional_t<std::is_floating_point_v<T>, T, Complex<RealOf<T>>>;

template <class T>
Strided<const Own<T>> first_of(const Matrices<T>& m) {
  return {reinterpret_cast<const Own<T>*>(m.data), m.rows, m.columns, m.row_stride,
          m.column_stride};
}

/// Throws unless the result called `what` has `wanted` values, in the memory of `wanted_device`.
void check_result(std::string_view what, std::size_t size, int device, std::size_t wanted,
                  int wanted_device);

/// Throws if a matrix is too large for BLAS and for 32-bit indices.
void check_extent(std::size_t rows, std::size_t columns);

/// Throws, naming the entry, unless `a` is finite. `prefix` begins the message.
template <class T>
void check_finite(Dense<Wide<T>>& dense, const Strided<const T>& a, std::string_view prefix,
                  std::uint64_t first_column = 0);

}  // namespace warpcomb::svd
