// One pass over the rows: the work that each engine does in its own way.
//
// Every job measures the distances between a tile of rows and some targets, turns them into
// weights, and adds up the rows' payloads under those weights.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/host_device.hpp"
#include "warpcomb/cluster.hpp"

namespace warpcomb::cluster {

/// A matrix in an engine's memory.
template <class T>
struct Rows {
  [[nodiscard]] WARPCOMB_HOST_DEVICE const T* row(std::uint64_t i) const {
    return data + static_cast<std::int64_t>(i) * row_stride;
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE T at(std::uint64_t i, std::uint64_t j) const {
    return row(i)[static_cast<std::int64_t>(j) * column_stride];
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE T weight(std::uint64_t i) const {
    return weights == nullptr ? 1 : weights[i] * weight_scale;
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE Rows slice(std::uint64_t first, std::uint64_t size) const {
    Rows part = *this;
    part.data = row(first);
    part.count = size;
    if (offsets != nullptr) part.offsets += first;
    if (weights != nullptr) part.weights += first;
    if (selves != nullptr) part.selves += first;
    return part;
  }

  const T* data = nullptr;
  std::uint64_t count = 0;
  std::uint32_t columns = 0;
  std::int64_t row_stride = columns;
  std::int64_t column_stride = 1;
  const T* weights = nullptr;
  T weight_scale = 1;  ///< A power of two that keeps sums of weights in range.
  /// The rows' self-similarities: K(x, x) of a precomputed kernel, or its root of a polynomial one.
  const T* selves = nullptr;
  /// Of sparse rows, as in Points. Their strides are 0, and only the CPU reads them.
  const std::int64_t* offsets = nullptr;
  const std::int32_t* indices = nullptr;
};

/// Distances are taken in a frame, (x - shift) * scale, in which their squares neither cancel nor
/// leave T's range. Where |x|^2 - 2 x.y + |y|^2 would lose digits, they are sums of squared
/// differences.
template <class T>
struct Metric {
  /// The data reach 2^20 in the frame. An outlier is held at this, far beyond them.
  static constexpr T kFarthest = sizeof(T) == 4 ? 0x1p50 : 0x1p400;

  /// Of the kernel's distance against a small squared one, in input space.
  [[nodiscard]] WARPCOMB_HOST_DEVICE double slope() const {
    return kernel == Kernel::gaussian ? gamma : 1;
  }

  Kernel kernel = Kernel::linear;
  const T* shift = nullptr;  ///< Both have zeros after the last column, up to a multiple of four.
  const T* scale = nullptr;
  T gamma = 1;  ///< In the frame.
  std::uint32_t degree = 1;
};

/// A membership is in proportion to distance^-power, where power = 1 / (m - 1).
template <class T>
struct Fuzzifier {
  static Fuzzifier of(double m) {
    const double power = 1 / (m - 1);
    const bool is_whole = power <= 64 && std::abs(power - std::round(power)) <= 1e-14 * power;
    return {static_cast<T>(std::fmin(m, 1e30)), static_cast<T>(std::fmax(power, 1e-30)),
            is_whole ? static_cast<std::uint32_t>(std::lround(power)) : 0};
  }

  /// In effect k-means: all of a row belongs to its nearest centre.
  static Fuzzifier crisp() { return {1 + T{1} / kCrispPower, kCrispPower, kCrispPower}; }
  [[nodiscard]] WARPCOMB_HOST_DEVICE bool is_crisp() const { return whole_power == kCrispPower; }
  /// Squared distances within this factor count as equal, so that the first centre is the nearest.
  /// Rows of whole numbers often tie, and rounding must not steer the search for a start.
  [[nodiscard]] WARPCOMB_HOST_DEVICE T tie() const { return is_crisp() ? 1 + T{2e-5} : 1; }

  static constexpr std::uint32_t kCrispPower = 1 << 14;

  T m = 2;
  T power = 1;
  std::uint32_t whole_power = 1;  ///< Or 0. Products are quicker than a logarithm.
};

enum class Job {
  /// Targets are centres, already in the frame. Each gets the sum of u^m K times the rows in the
  /// frame, and then the sum of u^m K. The Totals follow.
  fit,
  /// The same targets. It writes the outputs that are not null, and its only sums are the Totals.
  assign,
  /// Each target gets the sum of kernel distance times payload.
  multiply,
};

struct Totals {
  static constexpr std::uint32_t kSize = 3;

  WARPCOMB_HOST_DEVICE Totals& operator+=(const Totals& other) {
    return *this = {objective + other.objective, squares + other.squares, inertia + other.inertia};
  }

  double objective = 0;
  double squares = 0;  ///< Of the memberships, weighted. Job::fit leaves it out, ...
  double inertia = 0;  ///< ... and the weighted squared distances to the nearest targets.
};

/// A row's two nearest centres. If there is only one, the runner-up is infinitely far.
struct Leaders {
  std::int32_t cluster;
  std::int32_t runner_up;
  float membership;
  float next_membership;
  double distance;  ///< The kernel's.
  double next_distance;
};

template <class T>
struct Pass {
  /// The sums of one target.
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint32_t width() const {
    return job == Job::fit ? rows.columns + 1 : payload.columns;
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint64_t sum_count() const {
    return targets.count * width() + (job == Job::multiply ? 0 : Totals::kSize);
  }
  /// The same pass over some of the rows, in input space.
  [[nodiscard]] Pass slice(std::uint64_t first, std::uint64_t size) const {
    return over(rows.slice(first, size), first);
  }
  /// Likewise, for `part` of the rows that begins at row `first` and may lie elsewhere.
  [[nodiscard]] Pass over(const Rows<T>& part, std::uint64_t first) const {
    Pass pass = *this;
    pass.rows = part;
    if (memberships != nullptr) pass.memberships += first * targets.count;
    if (squares != nullptr) pass.squares += first * targets.count;
    if (labels != nullptr) pass.labels += first;
    if (leaders != nullptr) pass.leaders += first;
    return pass;
  }

  Job job = Job::fit;
  Metric<T> metric{};
  Rows<T> rows{};
  /// With a precomputed kernel, these hold its values, and `rows` has only a count and selves.
  Rows<T> targets{};
  Fuzzifier<T> fuzzifier{};
  Rows<T> payload{};
  T* memberships = nullptr;
  std::int32_t* labels = nullptr;
  Leaders* leaders = nullptr;
  T* squares = nullptr;  ///< The squared distances in the frame, laid out as the memberships.
  /// A Job::fit may leave out weights that add up to less than this share of a centre's total.
  T negligible = sizeof(T) == 4 ? 1e-6 : 1e-13;
  bool takes_roots = false;  ///< For Job::multiply: of the kernel distances.
};

struct Stop {
  std::uint32_t max_iterations = 0;
  double tolerance = 0;
};

struct Progress {
  std::uint32_t iterations = 0;
  bool converged = false;
  double objective = 0;  ///< Before the last step.
};

}  // namespace warpcomb::cluster
