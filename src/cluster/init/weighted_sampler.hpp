// Random draws of a sample's rows.
#pragma once

#include <algorithm>
#include <cfloat>
#include <cstdint>
#include <random>
#include <vector>

namespace warpcomb::cluster {

/// Draws rows with chances in proportion to weight times distance: k-means++'s D² sampling.
class WeightedSampler {
 public:
  WeightedSampler(const std::vector<double>& weights, std::uint64_t seed, std::uint64_t stream)
      : weights_(weights), random_(seed * 0x9e3779b97f4a7c15 + stream), bounds_(weights.size()) {
    set(std::vector<double>(weights.size(), 1));
  }

  /// Returns the sum of the chances.
  double set(const std::vector<double>& distances) {
    double sum = 0;
    for (std::size_t i = 0; i < bounds_.size(); ++i) bounds_[i] = sum += weights_[i] * distances[i];
    return sum;
  }

  /// Above 0, and up to 1.
  double uniform() { return static_cast<double>((random_() >> 11) + 1) * 0x1p-53; }

  std::uint64_t draw() {
    return static_cast<std::uint64_t>(
        std::ranges::lower_bound(bounds_, std::max(uniform() * bounds_.back(), DBL_TRUE_MIN)) -
        bounds_.begin());
  }

 private:
  const std::vector<double>& weights_;
  std::mt19937_64 random_;
  std::vector<double> bounds_;
};

}  // namespace warpcomb::cluster
