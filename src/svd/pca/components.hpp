// The principal axes of centred samples, by the quickest route that resolves the wanted values.
#pragma once

#include "svd/pca/centred.hpp"

namespace warpcomb::svd {

/// In host memory.
struct Axes {
  std::vector<double> values;   ///< Singular values, descending; 0 if they are lost in rounding.
  std::vector<double> vectors;  ///< One after another.
};

/// At least the components that `options` asks for. `x` has no weights yet, and gets `weights`.
Axes find_axes(Context& context, Centred& x, const std::vector<double>& weights,
               const PcaOptions& options);

/// What such a fit would take, for the choice of a device.
Estimate estimate_fit(const Outline& samples, std::uint64_t components);

}  // namespace warpcomb::svd
