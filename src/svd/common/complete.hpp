// Extends the orthonormal columns of a small matrix to a larger set, by Householder's QR.
#pragma once

#include "svd/common/group.hpp"
#include "svd/common/signs.hpp"

namespace warpcomb::svd {

/// Fills the columns of item `item` of the left factor from `rank` on, with the last columns of the
/// Q of those before. Each thread takes whole columns. `scratch` holds rows * rank values.
template <class Group, class T>
WARPCOMB_HOST_DEVICE void complete_left(const Problem<T>& problem, std::uint64_t item,
                                        std::uint64_t rank, T* scratch) {
  using R = Real<T>;
  const Strided<T> left = problem.left[item];
  const Strided<T> reflectors{scratch, left.rows, rank, static_cast<std::int64_t>(rank), 1};
  const auto reflect = [&](std::uint64_t k, const Strided<T>& matrix, std::uint64_t column) {
    T dot{0};
    for (std::uint64_t i = k; i < left.rows; ++i)
      dot = dot + conjugate(reflectors.get(i, k)) * matrix.get(i, column);
    for (std::uint64_t i = k; i < left.rows; ++i)
      matrix.set(i, column, matrix.get(i, column) - reflectors.get(i, k) * dot);
  };
  for (std::uint64_t j = Group::thread_rank(); j < rank; j += Group::kSize) {
    for (std::uint64_t i = 0; i < left.rows; ++i) reflectors.set(i, j, left.get(i, j));
  }
  for (std::uint64_t j = 0; j < rank; ++j) {
    Group::wait();
    if (Group::thread_rank() == 0) {  // Householder's vector, of squared norm 2.
      const T head = reflectors.get(j, j);
      const R size = std::sqrt(square(head));
      R sum = 0;
      for (std::uint64_t i = j; i < left.rows; ++i) sum += square(reflectors.get(i, j));
      const R norm = std::sqrt(sum);
      reflectors.set(j, j, size > kEpsilon<T> * kEpsilon<T> ? head * (1 + norm / size) : T{norm});
      const R factor = 1 / std::sqrt(norm * (norm + size));
      for (std::uint64_t i = j; i < left.rows; ++i)
        reflectors.set(i, j, reflectors.get(i, j) * factor);
    }
    Group::wait();
    for (std::uint64_t k = j + 1 + Group::thread_rank(); k < rank; k += Group::kSize)
      reflect(j, reflectors, k);
  }
  for (std::uint64_t j = rank + Group::thread_rank(); j < left.columns; j += Group::kSize) {
    for (std::uint64_t i = 0; i < left.rows; ++i) left.set(i, j, T{i == j ? R{1} : R{0}});
    for (std::uint64_t k = rank; k-- > 0;) reflect(k, left, j);
    if (problem.is_wide()) fix_sign(left, {}, j, kTie<T>);
  }
  Group::wait();
}

}  // namespace warpcomb::svd
