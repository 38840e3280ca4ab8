// The checks of options and models, and the defaults that follow from the options alone.
#pragma once

#include "warpcomb/cluster.hpp"

namespace warpcomb::cluster {

inline constexpr double kDefaultTolerance = 1e-5;
inline constexpr std::uint32_t kMaxDefaultRestarts = 10;

/// Throws unless the options suit each other, and data of this shape.
void check(const Options& options, std::size_t rows, std::size_t columns);
/// Throws if the weights of so many clusters would underflow in floats of so many bits.
void check_fuzziness(double fuzziness, std::size_t clusters, std::size_t bits);
/// The same, for a classifier.
void check(const Options& options, std::size_t rows, std::size_t columns,
           std::span<const std::int32_t> labels);

inline double tolerance_of(const Options& options) {
  return options.tolerance.value_or(kDefaultTolerance);
}

bool has_start(const Options& options);
/// The same options, with a kernel that is not Kernel::automatic.
Options choose_kernel(Options options);

/// The linear kernel's feature space is its input space.
bool in_feature_space(const Options& options);

}  // namespace warpcomb::cluster
