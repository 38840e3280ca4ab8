// The arithmetic on single numbers that the CPU and the GPU share: the frame, powers, and a
// centre's move.
#pragma once

#include <cfloat>

#include "cluster/common/pass.hpp"

namespace warpcomb::cluster {

template <class T>
inline constexpr double kEpsilon = sizeof(T) == 4 ? FLT_EPSILON : DBL_EPSILON;

template <class T>
WARPCOMB_HOST_DEVICE T into_frame(T x, T shift, T scale) {
  return std::fmin(std::fmax((x - shift) * scale, -Metric<T>::kFarthest), Metric<T>::kFarthest);
}

/// ratio^power, for a ratio from 0 to 1.
WARPCOMB_HOST_DEVICE double to_power(double ratio, const Fuzzifier<double>& fuzzifier) {
  if (fuzzifier.whole_power == 0) return std::pow(ratio, fuzzifier.power);
  double product = 1;
  for (std::uint32_t bits = fuzzifier.whole_power; bits != 0; bits /= 2, ratio *= ratio) {
    if (bits % 2 != 0) product *= ratio;
  }
  return product;
}

/// a^n + b^n - 2 h^n, where a = g x.x + c, b = g y.y + c, h = g x.y + c and `apart` is g |x - y|^2.
/// Built up degree by degree, it does not cancel when x is near y and far from the origin.
template <class T>
WARPCOMB_HOST_DEVICE T polynomial_distance(T apart, T a, T b, std::uint32_t degree) {
  const T h = (a + b - apart) / 2;
  T distance = apart;
  T a_power = a;
  T b_power = b;
  for (std::uint32_t n = 1; n < degree; ++n, a_power *= a, b_power *= b)
    distance = h * distance + (apart * (a_power + b_power) + (a - b) * (a_power - b_power)) / 2;
  return distance;
}

/// Moves one coordinate of a centre to sum / total. Returns what that gains, in squared distance; a
/// move that rounding could have made gains nothing.
template <class T>
WARPCOMB_HOST_DEVICE double move_coordinate(double sum, double total, T& coordinate) {
  const double before = coordinate;
  coordinate = static_cast<T>(total == 0 ? before : sum / total);
  const double step = std::abs(coordinate - before);
  return step <= 8 * kEpsilon<T> * std::abs(before) ? 0 : total * step * step;
}

/// Whether moves that together gained `gain` are within the tolerance.
template <class T>
WARPCOMB_HOST_DEVICE bool is_settled(double objective, double gain, const Metric<T>& metric,
                                     double tolerance) {
  const double least = std::fmax(tolerance, 8 * kEpsilon<T>);
  return tolerance != 0 && gain * metric.slope() <= least * least * objective;
}

/// Counts an iteration in input space, whose moves together gained `gain`.
template <class T>
WARPCOMB_HOST_DEVICE void advance(Progress& progress, double objective, double gain,
                                  const Metric<T>& metric, double tolerance) {
  progress = {progress.iterations + 1, is_settled(objective, gain, metric, tolerance), objective};
}

}  // namespace warpcomb::cluster
