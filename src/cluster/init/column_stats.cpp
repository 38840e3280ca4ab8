#include "cluster/init/column_stats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cluster/checks.hpp"
#include "core/constant_column.hpp"

namespace warpcomb::cluster {
namespace {

/// The power of two that brings `value` near 1.
template <class T>
double normaliser(double value) {
  constexpr int kMaxExponent = std::numeric_limits<T>::max_exponent - 2;
  return std::ldexp(1.0, -std::clamp(std::ilogb(value), -kMaxExponent, kMaxExponent));
}

/// Calls use(j, a copy of column j) on any thread, for rows in host memory and in C order.
void for_each_column(Threads& threads, const std::vector<double>& values, std::size_t columns,
                     const std::function<void(std::size_t, std::vector<double>&)>& use) {
  if (values.empty() || columns == 0) return;
  const std::size_t rows = values.size() / columns;
  // Neighbours share cache lines, and a few rows are not worth a task.
  const std::size_t at_once = std::max<std::size_t>(4, 4096 / rows);
  threads.parallel_for(ceil_div(columns, at_once), [&](std::size_t task) {
    const std::size_t first = task * at_once;
    std::vector copies(std::min(at_once, columns - first), std::vector<double>(rows));
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < copies.size(); ++j)
        copies[j][i] = values[i * columns + first + j];
    }
    for (std::size_t j = 0; j < copies.size(); ++j) use(first + j, copies[j]);
  });
}

/// Of a few rows. An odd-even transposition sort has no branches, and sorts many columns at once.
std::vector<Extent> extents_by_sorting(const std::vector<double>& values, std::size_t columns) {
  constexpr std::size_t kAtOnce = 32;
  const std::size_t rows = values.size() / columns;
  std::vector<std::array<double, kAtOnce>> block(rows);
  std::vector<Extent> extents;
  extents.reserve(columns);
  for (std::size_t first = 0; first < columns; first += kAtOnce) {
    const std::size_t count = std::min(kAtOnce, columns - first);
    for (std::size_t i = 0; i < rows; ++i)
      std::copy_n(&values[i * columns + first], count, block[i].begin());
    for (std::size_t round = 0; round < rows; ++round) {
      for (std::size_t i = round % 2; i + 1 < rows; i += 2) {
        for (std::size_t j = 0; j < kAtOnce; ++j) {
          const double a = block[i][j];
          const double b = block[i + 1][j];
          block[i][j] = a < b ? a : b;
          block[i + 1][j] = a > b ? a : b;
        }
      }
    }
    for (std::size_t j = 0; j < count; ++j)
      extents.push_back({block[0][j], block[rows / 2][j], block[rows - 1][j]});
  }
  return extents;
}

}  // namespace

template <class T>
void check_values(Engine<T>& engine, const Rows<T>& rows, std::uint64_t first) {
  const std::vector<Tally> faults = engine.tally(rows.count, rows.columns, FindUnusable<T>{rows});
  const auto worst = std::ranges::min_element(faults, {}, &Tally::low);
  if (worst->low == HUGE_VAL) return;
  const auto row = static_cast<std::uint64_t>(worst->low);
  const auto column = static_cast<std::uint64_t>(worst - faults.begin());
  const double value = engine.pick(rows, {row}, {column})[0];
  throw Error(fmt::format("the entry at row {}, column {} is {}", first + row, column,
                          std::isnan(value)   ? "NaN"
                          : std::isinf(value) ? "infinite"
                                              : fmt::format("too large: {}", value)));
}

template <class T>
double weigh(Engine<T>& engine, Rows<T>& rows) {
  if (rows.weights == nullptr) return static_cast<double>(rows.count);
  const Rows<T> weights{rows.weights, rows.count, 1};
  const Tally range = moments(engine, weights, {0}, {1})[0];
  if (range.low < 0) throw Error(fmt::format("a weight must be 0 or more, not {}", range.low));
  if (std::isnan(range.sums[0]) || std::isinf(range.high))
    throw Error("a weight is NaN or infinite");
  if (range.high == 0) throw Error("all the weights are zero");
  rows.weight_scale = static_cast<T>(normaliser<T>(range.high));
  return moments(engine, weights, {0}, {rows.weight_scale})[0].sums[0];
}

// The first pass finds each column's range and a rough mean; the second works from there.
template <class T>
ColumnStats column_stats(Engine<T>& engine, const Rows<T>& rows, double weight, bool standardize) {
  constexpr double kShrink = 0x1p-64;
  std::vector<double> shift(rows.columns);
  std::vector<double> scale(rows.columns, kShrink);
  ColumnStats found{weight, {}, {}, {}};
  for (std::size_t j = 0; const Tally& rough : moments(engine, rows, shift, scale)) {
    shift[j] = std::clamp(rough.sums[0] / weight / kShrink, rough.low, rough.high);
    found.reach.push_back(std::max(rough.high - shift[j], shift[j] - rough.low));
    scale[j++] = normaliser<double>(found.reach.back());
  }
  for (std::size_t j = 0; const Tally& fine : moments(engine, rows, shift, scale)) {
    const double mean = fine.sums[0] / weight;
    found.mean.push_back(shift[j] + mean / scale[j]);
    found.deviation.push_back(std::sqrt(std::max(fine.sums[1] / weight - mean * mean, 0.0)) /
                              scale[j]);
    if (standardize && found.reach[j] != 0 &&
        is_constant_column<T>(found.mean[j], found.deviation[j], rows.count)) {
      found.rounded.push_back(j);
      found.deviation[j] = 0;
    }
    ++j;
  }
  return found;
}

double radius(const ColumnStats& stats, const std::vector<double>& scale) {
  double length = 0;
  for (std::size_t j = 0; j < scale.size(); ++j)
    length = std::hypot(length, stats.deviation[j] / scale[j]);
  return length;
}

Model settle_kernel(const Options& options, const ColumnStats& stats) {
  Model model;
  model.kernel = options.kernel;
  model.fuzziness = options.fuzziness.value_or(in_feature_space(options) ? 1.1 : 1.2);
  model.degree = options.degree;
  model.constant = options.constant;
  for (std::size_t j = 0; j < stats.mean.size(); ++j) {
    model.mean.push_back(options.standardize ? stats.mean[j] : 0);
    model.scale.push_back(options.standardize && stats.deviation[j] != 0 ? stats.deviation[j] : 1);
  }
  // The rounding of a large constant would outweigh the standardized columns.
  for (const std::size_t j : stats.rounded) model.scale[j] = std::max(std::abs(stats.mean[j]), 1.0);
  for (std::size_t j = 0; j < stats.mean.size(); ++j)
    model.reach = std::max(model.reach, stats.reach[j] / model.scale[j]);
  const double length = radius(stats, model.scale);
  const bool has_gamma =
      length != 0 && options.kernel != Kernel::linear && options.kernel != Kernel::neighbours;
  model.gamma = options.gamma.value_or(
      has_gamma ? (in_feature_space(options) ? 2 : 0.5) / length / length : 1);
  if (!options.gamma && !std::isnormal(model.gamma))
    throw Error("the variance is beyond the range of float64: standardize or rescale the data");
  return model;
}

std::vector<Extent> find_extents(Threads& threads, const std::vector<double>& values,
                                 std::size_t columns) {
  if (!values.empty() && values.size() <= tuning::kMaxSortedRows * columns)
    return extents_by_sorting(values, columns);
  std::vector<Extent> extents(columns);
  for_each_column(threads, values, columns, [&](std::size_t j, std::vector<double>& column) {
    Extent extent{column[0], 0, column[0]};
    for (const double value : column)
      extent = {std::min(extent.low, value), 0, std::max(extent.high, value)};
    const auto middle = column.begin() + std::ssize(column) / 2;
    std::ranges::nth_element(column, middle);
    extents[j] = {extent.low, *middle, extent.high};
  });
  return extents;
}

#define WARPCOMB_DEFINE(T)                                               \
  template void check_values(Engine<T>&, const Rows<T>&, std::uint64_t); \
  template double weigh(Engine<T>&, Rows<T>&);                           \
  template ColumnStats column_stats(Engine<T>&, const Rows<T>&, double, bool);
WARPCOMB_DEFINE(float)
WARPCOMB_DEFINE(double)

}  // namespace warpcomb::cluster
