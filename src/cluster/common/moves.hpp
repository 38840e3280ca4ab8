// The functors that move the centres after a Job::fit: by the plain iteration, or by L-BFGS, whose
// method is in fit/descent.cpp. Each has a row for every coordinate of every centre.
#pragma once

#include "cluster/common/arithmetic.hpp"
#include "cluster/common/tally.hpp"

namespace warpcomb::cluster {

/// One centre's part of a pass's sums.
struct CentreSums {
  WARPCOMB_HOST_DEVICE CentreSums(const double* all, std::uint64_t columns, std::uint64_t k)
      : sums(all + k), mass(all[(k + 1) * (columns + 1) - 1]) {}

  const double* sums;  ///< By the number of the coordinate among all the centres'.
  double mass;
};

/// The tally has the step's gain.
template <class T>
struct MoveCentres {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t /*j*/, Tally& tally) const {
    add(centre(i / columns), i, tally.sums[0], tally.sums[1], tally.sums[2]);
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE CentreSums centre(std::uint64_t k) const {
    return {sums, columns, k};
  }
  WARPCOMB_HOST_DEVICE void add(CentreSums own, std::uint64_t i, double& gain, double& /*second*/,
                                double& /*third*/) const {
    gain += move_coordinate(own.sums[i], own.mass, centres[i]);
  }

  const double* sums;
  std::uint64_t columns;
  T* centres;
};

inline constexpr std::uint32_t kHistory = 4;

/// The latest few values of a vector. They only steer, so floats serve.
struct History {
  [[nodiscard]] WARPCOMB_HOST_DEVICE float& at(std::uint64_t i, std::uint64_t slot) const {
    return values[slot * size + i];
  }

  float* values;
  std::uint64_t size;
};

/// A factor for each slot of a history.
struct Blend {
  [[nodiscard]] WARPCOMB_HOST_DEVICE float of(const History& history, std::uint64_t i) const {
    static_assert(kHistory == 4);
    return factors[0] * history.at(i, 0) + factors[1] * history.at(i, 1) +
           factors[2] * history.at(i, 2) + factors[3] * history.at(i, 3);
  }

  float factors[kHistory];
};

/// The state of a descent.
template <class T>
struct Variables {
  T* centres;  ///< Where the next pass measures.
  T* base;     ///< The last centres that were accepted.
  T* means;    ///< Where the plain iteration would move those.
  float* gradient;
  float* inverse_masses;  ///< Of the coordinate's centre: the plain step over the gradient.
  float* direction;
  History steps;    ///< The changes of `base`, ...
  History changes;  ///< ... and of the gradient.
};

/// Accepts the centres, for which the pass gave the `sums`. The tally has the plain step's gain;
/// the squared length of the gradient's change, under the inverse masses; and the product of that
/// change with the step.
template <class T>
struct TakeGradient {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t /*j*/, Tally& tally) const {
    add(centre(i / columns), i, tally.sums[0], tally.sums[1], tally.sums[2]);
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE CentreSums centre(std::uint64_t k) const {
    return {sums, columns, k};
  }
  WARPCOMB_HOST_DEVICE void add(CentreSums own, std::uint64_t i, double& gain, double& length,
                                double& curvature) const {
    constexpr float kMinMass = 1e-12F;  // A lighter centre takes plain steps.
    const T value = to.centres[i];
    T mean = value;
    gain += move_coordinate(own.sums[i], own.mass, mean);
    const auto gradient = static_cast<float>((own.mass * value - own.sums[i]) * unit);
    const auto mass = static_cast<float>(own.mass * unit);
    const float inverse = mass < kMinMass ? 0 : 1 / mass;
    const float change = to.changes.at(i, slot) = gradient - to.gradient[i];
    const float step = to.steps.at(i, slot) = static_cast<float>(value - to.base[i]);
    length += double{change} * change * inverse;
    curvature += double{change} * step;
    to.base[i] = value;
    to.means[i] = mean;
    to.gradient[i] = gradient;
    to.inverse_masses[i] = inverse;
  }

  Variables<T> to;
  const double* sums;
  std::uint64_t columns;
  double unit;  ///< Brings the masses near 1.
  std::uint32_t slot;
};

/// The product of `vector` with each slot of a history, which are the columns.
struct DotHistory {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t j, Tally& tally) const {
    tally.sums[0] += product(i, j);
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE double product(std::uint64_t i, std::uint64_t slot) const {
    return double{history.at(i, slot)} * vector[i];
  }

  History history;
  const float* vector;
};

/// The middle of the two-loop recursion.
struct Precondition {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t /*j*/, Tally&) const {
    write(i);
  }
  WARPCOMB_HOST_DEVICE void write(std::uint64_t i) const {
    direction[i] = (gradient[i] - blend.of(changes, i)) * (inverse_masses[i] * stretch);
  }

  const float* gradient;
  History changes;
  const float* inverse_masses;
  Blend blend;
  float stretch;
  float* direction;
};

/// Its end, which sets the next centres.
template <class T>
struct Extrapolate {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t /*j*/, Tally&) const {
    write(i);
  }
  WARPCOMB_HOST_DEVICE void write(std::uint64_t i) const {
    const T plain = to.means[i];
    const T bold = to.base[i] - length * (to.direction[i] + blend.of(to.steps, i));
    to.centres[i] = to.inverse_masses[i] == 0 ? plain : bold;
  }

  Variables<T> to;
  Blend blend;
  float length;
};

}  // namespace warpcomb::cluster
