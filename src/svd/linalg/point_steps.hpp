// The steps of Kabsch's method before and after the SVD, as in steps.hpp.
#pragma once

#include "svd/linalg/steps.hpp"

namespace warpcomb::svd {

/// Two sets of points, a row for each, and a column of weights or none.
template <class T>
struct PointSets {
  [[nodiscard]] WARPCOMB_HOST_DEVICE double weight(std::uint64_t item, std::uint64_t i) const {
    if (weights.first.data == nullptr) return 1;
    const double given = *weights[item].address(i, 0);
    return given >= 0 ? given : NAN;
  }

  Stack<const T> a;
  Stack<const T> b;
  Stack<const T> weights;
};

/// The item of each index: those of a list from its place `first` on, or without one, of all.
struct Items {
  WARPCOMB_HOST_DEVICE std::uint64_t operator[](std::uint64_t index) const {
    return list == nullptr ? first + index : list[first + index];
  }

  std::uint64_t first;
  const std::uint64_t* list;
};

/// Kabsch's method in three dimensions, where all of an item but its points fits in registers.
template <class T>
struct SpatialCovariance {
  static constexpr std::uint64_t kCentreValues = 7;  ///< Of a, of b, and the inverse of the weight.

  /// The sums are taken about the first point that has weight, so an offset does not cancel.
  template <class Group>
  WARPCOMB_HOST_DEVICE void run(std::uint64_t index) const {
    const std::uint64_t item = items[index];
    const Strided<const T> a = points.a[item];
    const Strided<const T> b = points.b[item];
    std::uint64_t first = 0;
    while (first + 1 < a.rows && points.weight(item, first) == 0) ++first;
    double origin[6];
    for (int k = 0; k < 3; ++k) {
      origin[k] = *a.address(first, k);
      origin[3 + k] = *b.address(first, k);
    }
    double sums[16] = {};  // Of b a^T, of a, of b, and of the weights.
    for (std::uint64_t i = Group::thread_rank(); i < a.rows; i += Group::kSize) {
      const double weight = points.weight(item, i);
      double x[3];
      for (int k = 0; k < 3; ++k) {
        x[k] = *a.address(i, k) - origin[k];
        sums[9 + k] += weight * x[k];
      }
      for (int j = 0; j < 3; ++j) {
        const double y = weight * (*b.address(i, j) - origin[3 + j]);
        sums[12 + j] += y;
        for (int k = 0; k < 3; ++k) sums[3 * j + k] += y * x[k];
      }
      sums[15] += weight;
    }
    for (double& sum : sums) sum = Group::sum(sum);
    if (Group::thread_rank() != 0) return;
    const double share = 1 / sums[15];
    for (int at = 0; at < 9; ++at)
      covariances[index * 9 + at] =
          (sums[at] - sums[12 + at / 3] * (sums[9 + at % 3] * share)) * share;
    for (int k = 0; k < 6; ++k)
      centres[index * kCentreValues + k] = origin[k] + sums[9 + k] * share;
    centres[index * kCentreValues + 6] = share;
  }

  PointSets<T> points;
  Items items;
  double* centres;
  double* covariances;
};

template <class T>
struct SpatialAlignment {
  WARPCOMB_HOST_DEVICE static double determinant(const double* m) {
    return m[0] * (m[4] * m[8] - m[5] * m[7]) - m[1] * (m[3] * m[8] - m[5] * m[6]) +
           m[2] * (m[3] * m[7] - m[4] * m[6]);
  }

  /// The distances are measured anew: from the singular values, a small one would be lost.
  template <class Group>
  WARPCOMB_HOST_DEVICE void run(std::uint64_t index) const {
    const std::uint64_t item = items[index];
    const double* left = u + index * 9;
    const double* right = vh + index * 9;
    const double* centre = centres + index * SpatialCovariance<T>::kCentreValues;
    const double sign = std::copysign(1.0, determinant(left) * determinant(right));
    double r[3][3];
    for (int j = 0; j < 3; ++j) {
      for (int k = 0; k < 3; ++k)
        r[j][k] = left[3 * j] * right[k] + left[3 * j + 1] * right[3 + k] +
                  sign * left[3 * j + 2] * right[6 + k];
    }
    const Strided<const T> a = points.a[item];
    const Strided<const T> b = points.b[item];
    double sum = 0;
    for (std::uint64_t i = Group::thread_rank(); i < a.rows; i += Group::kSize) {
      double x[3];
      for (int k = 0; k < 3; ++k) x[k] = *a.address(i, k) - centre[k];
      double distance = 0;
      for (int j = 0; j < 3; ++j)
        distance += square(r[j][0] * x[0] + r[j][1] * x[1] + r[j][2] * x[2] -
                           (*b.address(i, j) - centre[3 + j]));
      sum += points.weight(item, i) * distance;
    }
    sum = Group::sum(sum);
    if (Group::thread_rank() != 0) return;
    rmsd[item] = static_cast<T>(std::sqrt(sum * centre[6]));
    for (int j = 0; j < 3; ++j) {
      for (int k = 0; k < 3; ++k) rotation[item * 9 + 3 * j + k] = static_cast<T>(r[j][k]);
      translation[item * 3 + j] = static_cast<T>(
          centre[3 + j] - (r[j][0] * centre[0] + r[j][1] * centre[1] + r[j][2] * centre[2]));
    }
  }

  PointSets<T> points;
  Items items;
  const double* centres;
  const double* u;
  const double* vh;
  T* rotation;
  T* translation;
  T* rmsd;
};

/// Kabsch's method in any dimension is made of products. This centres one coordinate of both sets,
/// and multiplies it by the root of each point's share of the weight.
template <class T>
struct Centring {
  template <class Group>
  WARPCOMB_HOST_DEVICE void run(std::uint64_t index) const {
    const std::uint64_t d = points.a.first.columns;
    const std::uint64_t item = index / (2 * d);
    const std::uint64_t k = index % d;
    const Strided<const T> set = (index / d % 2 == 0 ? points.a : points.b)[item];
    double total = 0;
    double mean = 0;
    for (std::uint64_t i = Group::thread_rank(); i < set.rows; i += Group::kSize) {
      total += points.weight(item, i);
      mean += points.weight(item, i) * *set.address(i, k);
    }
    const double share = 1 / Group::sum(total);
    mean = Group::sum(mean) * share;
    for (std::uint64_t i = Group::thread_rank(); i < set.rows; i += Group::kSize)
      centred[index * set.rows + i] =
          std::sqrt(points.weight(item, i) * share) * (*set.address(i, k) - mean);
    if (Group::thread_rank() == 0) centres[index] = mean;
  }

  PointSets<T> points;
  double* centres;  ///< For each item, those of a and then those of b.
  double* centred;  ///< In the same order, a column for each.
};

/// The weights that make U diag(weights) Vh a rotation: ones, but the sign of its determinant for
/// the last. Gaussian elimination finds that, and overwrites U Vh.
struct Orientation {
  template <class Group>
  WARPCOMB_HOST_DEVICE void run(std::uint64_t item) const {
    double* m = products + item * size * size;
    double sign = 1;
    for (std::uint64_t k = 0; k < size; ++k) {
      std::uint64_t pivot = k;
      for (std::uint64_t i = k + 1; i < size; ++i)
        pivot = std::abs(m[i * size + k]) > std::abs(m[pivot * size + k]) ? i : pivot;
      const double head = m[pivot * size + k];
      const double displaced = m[k * size + k];
      sign = (head < 0) != (pivot != k) ? -sign : sign;
      for (std::uint64_t j = k + 1 + Group::thread_rank(); j < size; j += Group::kSize) {
        const double above = m[pivot * size + j];
        m[pivot * size + j] = m[k * size + j];
        m[k * size + j] = above / head;
      }
      for (std::uint64_t i = k + 1; i < size; ++i) {
        const double factor = i == pivot ? displaced : m[i * size + k];
        for (std::uint64_t j = k + 1 + Group::thread_rank(); j < size; j += Group::kSize)
          m[i * size + j] -= factor * m[k * size + j];
      }
      Group::wait();
    }
    for (std::uint64_t k = Group::thread_rank(); k < size; k += Group::kSize)
      weights[item * size + k] = k + 1 == size ? sign : 1;
  }

  double* products;
  std::uint64_t size;
  double* weights;
};

/// The results of one item, from its rotation and the squared distances along each axis.
template <class T>
struct Placement {
  template <class Group>
  WARPCOMB_HOST_DEVICE void run(std::uint64_t item) const {
    const std::uint64_t d = size;  // Without this copy, nvcc 12.2 never finishes.
    const double* centre = centres + item * 2 * d;
    double sum = 0;
    for (std::uint64_t j = Group::thread_rank(); j < d; j += Group::kSize) {
      const std::uint64_t row = item * d + j;
      double moved = 0;
      for (std::uint64_t k = 0; k < d; ++k) {
        moved += found[row * d + k] * centre[k];
        rotation[row * d + k] = static_cast<T>(found[row * d + k]);
      }
      translation[row] = static_cast<T>(centre[d + j] - moved);
      sum += squares[row];
    }
    sum = Group::sum(sum);
    if (Group::thread_rank() == 0) rmsd[item] = static_cast<T>(std::sqrt(sum));
  }

  std::uint64_t size;
  const double* found;
  const double* centres;
  const double* squares;
  T* rotation;
  T* translation;
  T* rmsd;
};

}  // namespace warpcomb::svd

// NOLINTBEGIN(bugprone-macro-parentheses): a type takes none.
#define WARPCOMB_STEPS_OF_REAL(apply, R)                                              \
  apply(Product<R>) apply(Product<Complex<R>>) apply(ColumnSquares<R>)                \
      apply(ColumnSquares<Complex<R>>) apply(Weighing<R>) apply(SpatialCovariance<R>) \
          apply(SpatialAlignment<R>) apply(Centring<R>) apply(Placement<R>)
// NOLINTEND(bugprone-macro-parentheses)
/// Applies a macro to each type of step.
#define WARPCOMB_FOR_EACH_STEP(apply) \
  WARPCOMB_STEPS_OF_REAL(apply, float) WARPCOMB_STEPS_OF_REAL(apply, double) apply(Orientation)
