// These are plain loops. Highway only compiles them for each instruction set, and dispatches.
#include "cluster/cpu/steps.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cluster/cpu/steps.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpcomb::cluster::HWY_NAMESPACE {

/// Shorter rows are taken a column at a time, or not at all.
constexpr std::size_t kAtOnce = 16;

template <class T>
bool is_along_rows(const Rows<T>& rows) {
  return rows.column_stride == 1 && rows.columns >= kAtOnce && rows.offsets == nullptr;
}

template <class T>
bool take(const FindUnusable<T> step, Range range, std::uint64_t columns, Tally* /*tallies*/) {
  const Rows<T> rows = step.rows.slice(range.begin, range.size());
  // A usable value can be doubled, and zero times infinity is NaN.
  T poison = 0;
  const auto add = [&](const T* values, std::int64_t stride, std::int64_t count) HWY_ATTR {
    T sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::int64_t at = 0; at < count; ++at)
      sum += (values[at * stride] + values[at * stride]) * 0;
    poison += sum;
  };
  if (rows.column_stride == 1 && std::cmp_equal(rows.row_stride, columns)) {
    add(rows.data, 1, rows.count * columns);
  } else if (rows.column_stride == 1) {
    for (std::uint64_t i = 0; i < rows.count; ++i) add(rows.row(i), 1, columns);
  } else {
    for (std::uint64_t j = 0; j < columns; ++j)
      add(rows.data + static_cast<std::int64_t>(j) * rows.column_stride, rows.row_stride,
          rows.count);
  }
  return poison == 0;  // Otherwise the plain loop finds the place.
}

template <class T>
void add_moments_down(const AddMoments<T>& step, Range range, std::uint64_t j, Tally& tally) {
  const Rows<T> rows = step.rows;
  const double shift = step.shift[j];
  const double scale = step.scale[j];
  double sum = 0;
  double squares = 0;
  T low = INFINITY;
  T high = -INFINITY;
#pragma omp simd reduction(+ : sum, squares) reduction(min : low) reduction(max : high)
  for (std::uint64_t i = range.begin; i < range.end; ++i) {
    const T value = rows.at(i, j);
    const double y = (value - shift) * scale;
    sum += y;
    squares += y * y;
    low = value < low ? value : low;
    high = value > high ? value : high;
  }
  tally.merge({{sum, squares, 0}, low, high});
}

template <class T>
bool take(const AddMoments<T> step, Range range, std::uint64_t columns, Tally* tallies) {
  constexpr std::size_t kStrip = 1024;
  const Rows<T> rows = step.rows;
  if (!is_along_rows(rows)) {
    for (std::uint64_t j = 0; j < columns && rows.weights == nullptr; ++j)
      add_moments_down(step, range, j, tallies[j]);
    return rows.weights == nullptr;
  }
  for (std::uint64_t first = 0; first < columns; first += kStrip) {
    const std::size_t count = std::min<std::uint64_t>(kStrip, columns - first);
    std::vector<double> sums(count);
    std::vector<double> squares(count);
    std::vector<T> lows(count, INFINITY);
    std::vector<T> highs(count, -INFINITY);
    for (std::uint64_t i = range.begin; i < range.end; ++i) {
      const double weight = rows.weight(i);
      if (weight == 0) continue;
      const T* row = rows.row(i) + first;
#pragma omp simd
      for (std::size_t j = 0; j < count; ++j) {
        const T value = row[j];
        const double y = (value - step.shift[first + j]) * step.scale[first + j];
        sums[j] += weight * y;
        squares[j] += weight * y * y;
        lows[j] = value < lows[j] ? value : T{lows[j]};
        highs[j] = value > highs[j] ? value : T{highs[j]};
      }
    }
    for (std::size_t j = 0; j < count; ++j)
      tallies[first + j].merge({{sums[j], squares[j], 0}, lows[j], highs[j]});
  }
  return true;
}

template <class T>
bool take(const DrawRow<T> step, Range range, std::uint64_t /*columns*/, Tally* /*tallies*/) {
  const Rows<T> rows = step.rows;
  if (!is_along_rows(rows)) return false;
  const auto length_of = [&](std::uint64_t i) HWY_ATTR {
    const T* row = rows.row(i);
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t j = 0; j < rows.columns; ++j) {
      const double y = (row[j] - step.mean[j]) * step.scale[j];
      sum += y * y;
    }
    return sum;
  };
  for (std::uint64_t i = range.begin; i < range.end; ++i) step.drawn[i] = step.draw(i, length_of);
  return true;
}

template <class T>
bool take(const Gather<T> step, Range range, std::uint64_t columns, Tally* /*tallies*/) {
  if (step.columns != nullptr || !is_along_rows(step.from)) return false;
  for (std::uint64_t i = range.begin; i < range.end; ++i)
    std::copy_n(step.from.row(step.rows[i]), columns, step.to + i * columns);
  return true;
}

template <class T>
bool take(const Widen<T> step, Range range, std::uint64_t columns, Tally* /*tallies*/) {
  if (step.from.column_stride != 1) return false;
  for (std::uint64_t i = range.begin; i < range.end; ++i) {
    const std::uint16_t* from = step.from.row(i);
    T* to = step.to + i * columns;
    for (std::uint64_t j = 0; j < columns; ++j) to[j] = step.value_of(from[j]);
  }
  return true;
}

/// The lanes are fixed, so that equal rows have equal sums wherever they lie.
template <class T>
bool take(const TakeFingerprint<T> step, Range range, std::uint64_t /*columns*/,
          Tally* /*tallies*/) {
  if (!is_along_rows(step.rows)) return false;
  const std::size_t columns = step.rows.columns;
  for (std::uint64_t i = range.begin; i < range.end; ++i) {
    const T* row = step.rows.row(i);
    std::array<double, kAtOnce> lanes{};
    std::size_t whole = 0;
    for (; whole + kAtOnce <= columns; whole += kAtOnce) {
#pragma omp simd
      for (std::size_t k = 0; k < kAtOnce; ++k)
        lanes[k] += row[whole + k] * step.directions[whole + k];
    }
    for (std::size_t j = whole; j < columns; ++j) lanes[0] += row[j] * step.directions[j];
    std::uint64_t hash = 0;
    for (std::size_t j = 0; j < columns; ++j)
      hash += Fingerprint::fold(row[j]) * step.multipliers[j];
    step.prints[i] = {std::reduce(lanes.begin(), lanes.end()), hash};
  }
  return true;
}

/// The steps over the centres have a row for each coordinate. Those of one centre are taken
/// together.
template <class Step>
  requires requires(const Step& step) { step.centre(0); }
bool take(const Step step, Range range, std::uint64_t /*columns*/, Tally* tallies) {
  double first = 0;
  double second = 0;
  double third = 0;
  for (std::uint64_t begin = range.begin; begin < range.end;) {
    const std::uint64_t k = begin / step.columns;
    const std::uint64_t end = std::min((k + 1) * step.columns, range.end);
    const CentreSums centre = step.centre(k);
#pragma omp simd reduction(+ : first, second, third)
    for (std::uint64_t i = begin; i < end; ++i) step.add(centre, i, first, second, third);
    begin = end;
  }
  tallies[0].merge({{first, second, third}, HUGE_VAL, -HUGE_VAL});
  return true;
}

template <class Step>
  requires requires(const Step& step) { step.write(0); }
bool take(const Step step, Range range, std::uint64_t /*columns*/, Tally* /*tallies*/) {
#pragma omp simd
  for (std::uint64_t i = range.begin; i < range.end; ++i) step.write(i);
  return true;
}

bool take(const DotHistory step, Range range, std::uint64_t /*columns*/, Tally* tallies) {
  for (std::uint32_t h = 0; h < kHistory; ++h) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::uint64_t i = range.begin; i < range.end; ++i) sum += step.product(i, h);
    tallies[h].sums[0] += sum;
  }
  return true;
}

bool take_any(LongStep step, Range range, std::uint64_t columns, Tally* tallies) {
  return std::visit(
      [&](const auto* typed) HWY_ATTR { return take(*typed, range, columns, tallies); }, step);
}

}  // namespace warpcomb::cluster::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::cluster {

HWY_EXPORT(take_any);

bool take_in_vectors(LongStep step, Range rows, std::uint64_t columns, Tally* tallies) {
  return HWY_DYNAMIC_DISPATCH(take_any)(step, rows, columns, tallies);
}

}  // namespace warpcomb::cluster
#endif
