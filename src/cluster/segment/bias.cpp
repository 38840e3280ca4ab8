#include "cluster/segment/bias.hpp"

#include <algorithm>
#include <numeric>

#include "cluster/segment/cubic.hpp"

namespace warpcomb::cluster {
namespace {

constexpr double kMaxLogarithm = 2;  // No scanner drifts by more.

double dot(const float* a, const float* b, std::size_t count) {
  return std::inner_product(a, a + count, b, 0.0);
}

/// Voxels that lie near each other are mostly of one class, so their ratio is the field's. This
/// fits those ratios under Tukey's biweight, which needs no classes and has no poor local minimum.
std::vector<double> fit_ratios(const Cubic& cubic, const VoxelSample& sample) {
  struct Ratio {
    double logarithm;
    double length;  // Of the values: the ratio of dark ones is all noise.
  };
  const std::size_t channels = sample.channels;
  std::vector<Ratio> ratios;
  std::vector<double> terms;
  for (const auto [a, b] : cubic.near_pairs(sample.sites)) {
    const float* first = &sample.values[a * channels];
    const float* second = &sample.values[b * channels];
    const double own = dot(first, first, channels);
    const double other = dot(second, second, channels);
    if (!(own > 0 && other > 0 && dot(first, second, channels) > 0)) continue;
    ratios.push_back({std::log(own / other) / 2, std::sqrt(std::min(own, other))});
    const std::vector<double> at_second = cubic.terms_at(sample.sites[b]);
    for (std::size_t t = 0; const double term : cubic.terms_at(sample.sites[a]))
      terms.push_back(term - at_second[t++]);
  }
  std::vector<double> coefficients(cubic.size());
  std::vector<double> errors(ratios.size());
  for (int round = 0; round < 8 && !ratios.empty(); ++round) {
    double total = 0;
    std::vector<std::pair<double, double>> sizes;
    for (std::size_t i = 0; i < ratios.size(); ++i) {
      errors[i] = ratios[i].logarithm - std::inner_product(coefficients.begin(), coefficients.end(),
                                                           &terms[i * cubic.size()], 0.0);
      sizes.emplace_back(std::abs(errors[i]) * ratios[i].length, ratios[i].length);
      total += ratios[i].length;
    }
    std::ranges::sort(sizes);
    auto median = sizes.begin();  // Of the bright voxels, mostly.
    for (double sum = 0; (sum += median->second) < total / 2;) ++median;
    NormalEquations equations(cubic.size());
    for (std::size_t i = 0; i < ratios.size(); ++i) {
      const double inside = 1 - std::pow(errors[i] * ratios[i].length / (5 * median->first), 2);
      if (inside > 0)
        equations.add(&terms[i * cubic.size()], std::pow(inside * ratios[i].length, 2), errors[i]);
    }
    for (std::size_t t = 0; const double step : equations.solve()) coefficients[t++] += step;
  }
  return coefficients;
}

/// Alternates between the classes and the field, from one start.
class BiasFit {
 public:
  BiasFit(const Cubic& cubic, const VoxelSample& seen, const SegmentOptions& options,
          std::vector<double> start)
      : cubic_(cubic), seen_(seen), options_(options), coefficients_(std::move(start)) {
    double sum = 0;
    for (std::size_t i = 0; i < seen.size(); ++i) {
      const std::vector<double> own = cubic.terms_at(seen.sites[i]);
      terms_.insert(terms_.end(), own.begin(), own.end());
      sum += squared_length(i);
    }
    // A dark background says nothing of the field.
    for (std::size_t i = 0; i < seen.size(); ++i) {
      if (squared_length(i) >= sum / static_cast<double>(seen.size()) / 16) bright_.push_back(i);
    }
    correct();
  }

  /// Finds the classes afresh, and then improves the terms up to that degree. Returns the sum of
  /// the distances from the values to the field times their nearest centres.
  double improve(int degree) {
    if (!corrected_.has_distinct(options_.clusters)) return HUGE_VAL;
    Classes classes(corrected_, options_);
    for (int steps = 0; steps < 20 && step(classes, cubic_.size(degree)) > 1e-3;) ++steps;
    double sum = 0;
    for (std::size_t i = 0; i < seen_.size(); ++i) {
      const float* value = &corrected_.values[i * seen_.channels];
      sum += factors_[i] * std::sqrt(classes.squared_distance(value, classes.nearest(value)));
    }
    return sum;
  }

  [[nodiscard]] BiasField field() const { return cubic_.field(coefficients_, low_, high_); }

 private:
  [[nodiscard]] double squared_length(std::size_t i) const {
    const float* value = &seen_.values[i * seen_.channels];
    return dot(value, value, seen_.channels);
  }

  /// One Gauss-Newton step in the first `count` terms, for the squares of those distances. Returns
  /// its size.
  double step(Classes& classes, std::size_t count) {
    constexpr double kLongest = 0.1;
    const std::size_t channels = seen_.channels;
    NormalEquations equations(count);
    std::vector<float> weights(seen_.size() * classes.count());
    for (std::size_t i = 0; i < seen_.size(); ++i) {
      const float* value = &corrected_.values[i * channels];
      const std::size_t k = classes.nearest(value);
      const double weight = weights[i * classes.count() + k] =
          static_cast<float>(factors_[i] * factors_[i]);
      const float* centre = &classes.centres[k * channels];
      const double length = dot(centre, centre, channels);
      if (length == 0) continue;
      equations.add(&terms_[i * cubic_.size()],
                    weight * length * std::exp(-classes.gamma * classes.squared_distance(value, k)),
                    dot(centre, value, channels) / length - 1);
    }
    const std::vector<double> steps = equations.solve();
    double size = 0;
    for (std::size_t t = 1; t < count; ++t) size = std::max(size, std::abs(steps[t]));
    for (std::size_t t = 1; t < count; ++t)
      coefficients_[t] += steps[t] / std::max(size / kLongest, 1.0);
    correct();
    classes.move(corrected_, weights);
    return size;
  }

  /// Divides the values by the field, whose geometric mean over the bright ones it makes 1.
  void correct() {
    std::vector<double> logarithms(seen_.size());
    for (std::size_t i = 0; i < seen_.size(); ++i)
      logarithms[i] = std::inner_product(coefficients_.begin(), coefficients_.end(),
                                         &terms_[i * cubic_.size()], 0.0);
    double mean = 0;
    for (const std::size_t i : bright_) mean += logarithms[i] / static_cast<double>(bright_.size());
    coefficients_[0] -= mean;
    low_ = high_ = 0;
    for (const std::size_t i : bright_) {
      low_ = std::clamp(logarithms[i] - mean, -kMaxLogarithm, low_);
      high_ = std::clamp(logarithms[i] - mean, high_, kMaxLogarithm);
    }
    for (std::size_t i = 0; i < seen_.size(); ++i) {
      factors_[i] = std::exp(std::clamp(logarithms[i] - mean, low_, high_));
      for (std::size_t at = i * seen_.channels; at < (i + 1) * seen_.channels; ++at)
        corrected_.values[at] = static_cast<float>(seen_.values[at] / factors_[i]);
    }
  }

  const Cubic& cubic_;
  const VoxelSample& seen_;
  const SegmentOptions& options_;
  std::vector<double> coefficients_;
  std::vector<double> terms_;  // A row for each voxel.
  std::vector<std::size_t> bright_;
  VoxelSample corrected_ = seen_;
  std::vector<double> factors_ = std::vector<double>(seen_.size());
  double low_ = 0;
  double high_ = 0;
};

/// Enough for twenty terms. They are drawn by chance: even steps may beat against the rows.
VoxelSample fewer_of(const VoxelSample& all) {
  const std::size_t one_in = ceil_div<std::size_t>(all.size(), 8192);
  VoxelSample some{all.channels, {}, {}};
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (split_mix(i) % one_in != 0) continue;
    some.sites.push_back(all.sites[i]);
    const float* value = &all.values[i * all.channels];
    some.values.insert(some.values.end(), value, value + all.channels);
  }
  return some;
}

}  // namespace

BiasField estimate_bias(const Grid& grid, const VoxelSample& sample,
                        const SegmentOptions& options) {
  const Cubic cubic(grid);
  const VoxelSample seen = fewer_of(sample);
  BiasFit from_ratios(cubic, seen, options, fit_ratios(cubic, sample));
  const double error = from_ratios.improve(BiasField::kDegree);
  BiasFit from_none(cubic, seen, options, std::vector<double>(cubic.size()));
  double other = 0;
  for (int degree = 1; degree <= BiasField::kDegree; ++degree) other = from_none.improve(degree);
  return (error <= other ? from_ratios : from_none).field();
}

}  // namespace warpcomb::cluster
