// The distances between a sample's rows and a few targets, in vectors: the work of k-means++.
#include "cluster/engine.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cluster/cpu/distances.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cluster/cpu/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::cluster::HWY_NAMESPACE {

/// The distances between two vectors of rows and the first kTargets of a block of targets.
template <std::size_t kTargets>
class Patch : Math<double> {
 public:
  static constexpr std::size_t kRows = 2 * kLanes;
  static_assert(kRowBlock % kRows == 0);

  HWY_INLINE Patch(const double* rows, const double* targets, std::size_t columns)
      : rows_(rows), targets_(targets), columns_(columns) {
    if (columns <= tuning::kMaxCpuDifferenceColumns || !by_products()) by_differences();
  }

  /// Writes `rows` distances for each of `targets`, which lie `pitch` apart.
  HWY_INLINE void write(const Metric<double>& metric, std::size_t rows, std::size_t targets,
                        std::size_t pitch, double* to) const {
    for (std::size_t at = 0; at < 2 * std::min(targets, kTargets); ++at) {
      const V distance = hn::Max(apply_kernel(metric, at), all(0));
      const std::size_t first = at % 2 * kLanes;
      if (first + kLanes <= rows) {
        hn::StoreU(distance, D(), to + at / 2 * pitch + first);
      } else if (first < rows) {
        HWY_ALIGN double lanes[kLanes];
        store(distance, lanes);
        std::copy_n(lanes, rows - first, to + at / 2 * pitch + first);
      }
    }
  }

 private:
  [[nodiscard]] HWY_INLINE V of_rows(std::size_t at, std::size_t column) const {
    return load(rows_ + column * kRowBlock + at % 2 * kLanes);
  }
  [[nodiscard]] HWY_INLINE V of_target(std::size_t at, std::size_t column) const {
    return all(targets_[column * kTargetBlock + at / 2]);
  }

  template <class Add>
  HWY_INLINE void sum_over_columns(const Add& add) {
    V sums[2 * kTargets];
    for (V& sum : sums) sum = all(0);
    for (std::size_t j = 0; j < columns_; ++j) {
#pragma GCC unroll 12
      for (std::size_t at = 0; at < 2 * kTargets; ++at)
        sums[at] = add(of_rows(at, j), of_target(at, j), sums[at]);
    }
#pragma GCC unroll 12
    for (std::size_t at = 0; at < 2 * kTargets; ++at) squares_[at] = sums[at];
  }

  HWY_NOINLINE void by_differences() {
    sum_over_columns([](V x, V y, V sum) HWY_ATTR { return hn::MulAdd(x - y, x - y, sum); });
  }

  /// |x|^2 - 2 x.y + |y|^2 takes half the operations. False if it cancels more than ten bits.
  HWY_NOINLINE bool by_products() {
    sum_over_columns([](V x, V y, V sum) HWY_ATTR { return hn::MulAdd(x, y, sum); });
    V margin = all(0);
    for (std::size_t at = 0; at < 2 * kTargets; ++at) {
      const V lengths = of_rows(at, columns_) + of_target(at, columns_);
      squares_[at] = hn::NegMulAdd(all(2), squares_[at], lengths);
      margin = hn::Min(margin, hn::NegMulAdd(all(0x1p-10), lengths, squares_[at]));
    }
    return hn::AllFalse(D(), margin < all(0));
  }

  [[nodiscard]] HWY_INLINE V apply_kernel(const Metric<double>& metric, std::size_t at) const {
    if (metric.kernel == Kernel::gaussian)
      return decay(squares_[at] * all(-metric.gamma * std::numbers::log2e)).lost;
    if (metric.kernel == Kernel::linear) return squares_[at];
    return polynomial_distance(squares_[at] * all(metric.gamma), of_rows(at, columns_ + 1),
                               of_target(at, columns_ + 1), metric.degree);
  }

  const double* rows_;
  const double* targets_;
  std::size_t columns_;
  V squares_[2 * kTargets];  // For each target, of both vectors.
};

void measure_all(const Metric<double>& metric, const FramedRows& rows, Range some,
                 const FramedRows& targets, double* distances) {
  constexpr std::size_t kFewTargets = 2;
  for (std::size_t i = some.begin; i < some.end; i += Patch<kFewTargets>::kRows) {
    const double* const x = rows.row(i);
    const double* y = targets.row(0);
    for (std::size_t k = 0; k < targets.count; k += kTargetBlock) {
      const std::size_t left = targets.count - k;
      double* const to = distances + k * rows.count + i;
      if (left <= kFewTargets) {
        Patch<kFewTargets>(x, y, rows.columns).write(metric, some.end - i, left, rows.count, to);
      } else {
        Patch<kTargetBlock>(x, y, rows.columns).write(metric, some.end - i, left, rows.count, to);
      }
      y += kTargetBlock * (rows.columns + 2);
    }
  }
}

}  // namespace warpcomb::cluster::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::cluster {

HWY_EXPORT(measure_all);

FramedRows::FramedRows(const Rows<double>& rows, const Metric<double>& metric, std::size_t at_once)
    : count(rows.count),
      columns(rows.columns),
      block(at_once),
      values(round_up(count, block) * (columns + 2)) {
  constexpr double kFarthest = Metric<double>::kFarthest;
  for (std::size_t i = 0; i < count; ++i) {
    double* const to = &values[offset(i)];
    double length = 0;
    for (std::size_t j = 0; j < columns; ++j) {
      const double framed = (rows.at(i, j) - metric.shift[j]) * metric.scale[j];
      const double held = std::min(kFarthest, std::max(-kFarthest, framed));
      to[j * block] = held;
      length += held * held;
    }
    to[columns * block] = length;
    if (rows.selves != nullptr) to[(columns + 1) * block] = rows.selves[i];
  }
}

void measure_in_vectors(const Metric<double>& metric, const FramedRows& rows, Range some,
                        const FramedRows& targets, double* distances) {
  HWY_DYNAMIC_DISPATCH(measure_all)(metric, rows, some, targets, distances);
}

}  // namespace warpcomb::cluster
#endif
