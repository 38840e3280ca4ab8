// A Pass as the formulas have it, one row at a time, in long double.
#include <algorithm>
#include <vector>

#include "cluster/engine.hpp"

namespace warpcomb::cluster {
namespace {

using Real = long double;
using Vector = std::vector<Real>;

template <class T>
Vector coordinates(const Rows<T>& rows, std::uint64_t i, const Metric<T>* frame) {
  Vector x(rows.columns);
  for (std::uint32_t j = 0; j < rows.columns; ++j) {
    x[j] = frame == nullptr ? rows.at(i, j)
                            : into_frame(rows.at(i, j), frame->shift[j], frame->scale[j]);
  }
  return x;
}

Real squared_distance(const Vector& x, const Vector& y) {
  Real sum = 0;
  for (std::size_t j = 0; j < x.size(); ++j) sum += (x[j] - y[j]) * (x[j] - y[j]);
  return sum;
}

/// K(x, x) + K(y, y) - 2 K(x, y) of row i and target k; half of that for the Gaussian.
template <class T>
Real kernel_distance(const Pass<T>& pass, std::uint64_t i, std::uint64_t k, Real squared) {
  const Metric<T>& metric = pass.metric;
  if (metric.kernel == Kernel::linear) return squared;
  if (metric.kernel == Kernel::gaussian) return -std::expm1(-metric.gamma * squared);
  const Real a = pass.rows.selves[i];
  const Real b = pass.targets.selves[k];
  if (metric.kernel == Kernel::precomputed) return a + b - 2 * Real{pass.targets.at(k, i)};
  return std::pow(a, metric.degree) + std::pow(b, metric.degree) -
         2 * std::pow((a + b - metric.gamma * squared) / 2, metric.degree);
}

/// In proportion to distance^-power. A row on some centres belongs to those alone.
Vector memberships(const Vector& distances, Real power) {
  const Real least = std::ranges::min(distances);
  Vector u;
  Real sum = 0;
  for (const Real distance : distances)
    sum += u.emplace_back(distance == least ? 1 : std::pow(least / distance, power));
  for (Real& share : u) share /= sum;
  return u;
}

Leaders find_leaders(Vector squared, const Vector& distances, const Vector& u) {
  const auto take_nearest = [&] {
    const auto nearest = std::ranges::min_element(squared);
    *nearest = HUGE_VALL;
    return static_cast<std::int32_t>(nearest - squared.begin());
  };
  const std::int32_t first = take_nearest();
  const std::int32_t second = take_nearest();
  const bool is_alone = squared.size() == 1;
  return {first,
          second,
          static_cast<float>(u[first]),
          is_alone ? 0 : static_cast<float>(u[second]),
          static_cast<double>(distances[first]),
          is_alone ? HUGE_VAL : static_cast<double>(distances[second])};
}

}  // namespace

template <class T>
void add_by_reference(const Pass<T>& pass, Range rows, double* sums) {
  const std::uint64_t count = pass.targets.count;
  const std::uint32_t width = pass.width();
  std::vector<Vector> targets(count);
  for (std::uint64_t k = 0; k < count && pass.metric.kernel != Kernel::precomputed; ++k)
    targets[k] = coordinates(pass.targets, k, pass.job == Job::multiply ? &pass.metric : nullptr);
  const auto add = [&](std::uint64_t k, Real factor, const Vector& payload) {
    for (std::uint32_t j = 0; j < width; ++j)
      sums[k * width + j] += static_cast<double>(factor * payload[j]);
  };

  Vector squared(count);
  Vector distances(count);
  for (std::uint64_t i = rows.begin; i < rows.end; ++i) {
    Vector x = coordinates(pass.rows, i, &pass.metric);
    for (std::uint64_t k = 0; k < count; ++k) {
      squared[k] = squared_distance(x, targets[k]);
      distances[k] = kernel_distance(pass, i, k, squared[k]);
    }
    if (pass.job == Job::multiply) {
      const Vector payload = coordinates<T>(pass.payload, i, nullptr);
      for (std::uint64_t k = 0; k < count; ++k)
        add(k, pass.takes_roots ? std::sqrt(std::max<Real>(distances[k], 0)) : distances[k],
            payload);
      continue;
    }
    const Vector u = memberships(distances, pass.fuzzifier.power);
    const Real gamma = pass.metric.kernel == Kernel::gaussian ? pass.metric.gamma : 0;
    x.push_back(1);
    for (std::uint64_t k = 0; k < count; ++k) {
      const Real weight = pass.rows.weight(i) * std::pow(u[k], Real{pass.fuzzifier.m});
      add(k, weight * std::exp(-gamma * squared[k]), x);
      sums[count * width] += static_cast<double>(weight * distances[k]);
      sums[count * width + 1] += static_cast<double>(pass.rows.weight(i) * u[k] * u[k]);
      if (pass.memberships != nullptr) pass.memberships[i * count + k] = static_cast<T>(u[k]);
    }
    sums[count * width + 2] += static_cast<double>(pass.rows.weight(i) * std::ranges::min(squared));
    if (pass.squares != nullptr) std::ranges::copy(squared, pass.squares + i * count);
    const Leaders leaders = find_leaders(squared, distances, u);
    if (pass.labels != nullptr) pass.labels[i] = leaders.cluster;
    if (pass.leaders != nullptr) pass.leaders[i] = leaders;
  }
}

template void add_by_reference(const Pass<float>&, Range, double*);
template void add_by_reference(const Pass<double>&, Range, double*);

}  // namespace warpcomb::cluster
