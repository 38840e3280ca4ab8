// The small steps around a batch of SVDs. Each is written once, as the work of a thread group on
// one index, and runs on either device.
#pragma once

#include "svd/common/group.hpp"
#include "svd/common/problem.hpp"

namespace warpcomb::svd {

/// out = a diag(weights) b; or `from` less that, if it has data. An index is one entry of `out`.
template <class T>
struct Product {
  template <class Group>
  WARPCOMB_HOST_DEVICE void run(std::uint64_t index) const {
    const std::uint64_t row = index / out.first.columns;
    entry<Group>(row / out.first.rows, row % out.first.rows, index % out.first.columns);
  }

  template <class Group>
  WARPCOMB_HOST_DEVICE void entry(std::uint64_t item, std::uint64_t i, std::uint64_t j) const {
    using W = Wide<T>;
    const Strided<const T> left = a[item];
    const Strided<const T> right = b[item];
    W sum{0};
    for (std::uint64_t k = Group::thread_rank(); k < left.columns; k += Group::kSize) {
      const double weight = weights == nullptr ? 1 : weights[item * left.columns + k];
      sum = sum + static_cast<W>(left.get(i, k)) * weight * static_cast<W>(right.get(k, j));
    }
    if constexpr (kIsComplex<T>)
      sum = {Group::sum(sum.re), Group::sum(sum.im)};
    else
      sum = Group::sum(sum);
    if (from.first.data != nullptr) sum = static_cast<W>(from[item].get(i, j)) - sum;
    if (Group::thread_rank() == 0) out[item].set(i, j, static_cast<T>(sum));
  }

  Stack<const T> a;
  const double* weights;  ///< One for each column of `a`, item after item; or null.
  Stack<const T> b;
  Stack<T> out;
  Stack<const T> from{};
};

/// Turns the singular values of an item into weights.
template <class R>
struct Weighing {
  enum class Kind { value, inverse, one };

  template <class Group>
  WARPCOMB_HOST_DEVICE void run(std::uint64_t item) const {
    const R* own = values + item * count;
    std::int32_t rank = 0;
    for (std::uint64_t k = 0; k < count; ++k) {
      const double value = own[k];
      const bool is_kept = value > cutoff * own[0];
      const double weight = kind == Kind::value ? value : kind == Kind::inverse ? 1 / value : 1;
      weights[item * count + k] = is_kept ? weight : 0;
      rank += is_kept ? 1 : 0;
    }
    if (ranks != nullptr) ranks[item] = rank;
  }

  const R* values;
  std::uint64_t count;
  Kind kind;
  double cutoff;  ///< Up to this share of the largest value, a weight is 0.
  double* weights;
  std::int32_t* ranks = nullptr;
};

/// The squared norm of a column.
template <class T>
struct ColumnSquares {
  template <class Group>
  WARPCOMB_HOST_DEVICE void run(std::uint64_t index) const {
    const Strided<const T> m = matrices[index / matrices.first.columns];
    double sum = 0;
    for (std::uint64_t i = Group::thread_rank(); i < m.rows; i += Group::kSize)
      sum += square(static_cast<Wide<T>>(*m.address(i, index % m.columns)));
    sum = Group::sum(sum);
    if (Group::thread_rank() == 0) sums[index] = static_cast<Real<T>>(sum);
  }

  Stack<const T> matrices;
  Real<T>* sums;
};

}  // namespace warpcomb::svd
