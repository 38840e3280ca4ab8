#include "cluster/segment/classes.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <span>

namespace warpcomb::cluster {

namespace {

/// Of the kernel, for the votes: a class of mixed voxels, as a brain's fluid is, has a long tail
/// that should count.
constexpr double kWidening = 8;

}  // namespace

bool VoxelSample::has_distinct(std::size_t count) const {
  std::set<std::vector<float>> seen;
  for (std::size_t i = 0; i < size() && seen.size() < count; ++i) {
    const float* own = &values[i * channels];
    if (i == 0 || !std::equal(own - channels, own, own)) seen.emplace(own, own + channels);
  }
  return seen.size() >= count;
}

Classes::Classes(const VoxelSample& sample, const SegmentOptions& options)
    : channels_(sample.channels) {
  fit(sample, {.clusters = options.clusters, .seed = options.seed});
  if (options.spatial != 0) gamma /= kWidening;
}

Classes::Classes(const VoxelSample& sample, const SegmentOptions& options, double variance)
    : Classes(sample, options) {
  if (options.spatial == 0) return;
  Classes other = *this;
  if (is_split(variance) && sample.has_distinct(count() + 2)) {
    other.fit(sample, {.clusters = options.clusters + 2, .seed = options.seed});
    while (other.count() > count()) other.join(other.closest());
    if (other.closest().squared < 2 * variance) return;
  } else if (std::ranges::min(shares_) < 1e-3) {
    // With a gamma of its own, a fit gives far groups no centre.
    other.fit(sample,
              {.clusters = options.clusters, .gamma = gamma * kWidening, .seed = options.seed});
    if (std::ranges::min(other.shares_) < 0.02 || other.closest().squared < 4 * variance ||
        other.objective_ > objective_ / 3)
      return;
  }
  centres = other.centres;
}

void Classes::span_kernel() {
  for (std::size_t a = 0; a < count(); ++a) {
    for (std::size_t b = 0; b < a; ++b)
      gamma = std::min(gamma, 0.5 / squared_distance(&centres[a * channels_], b));
  }
}

void Classes::fit(const VoxelSample& sample, const Options& options) {
  Context host({.device = {Device::Kind::cpu}, .threads = 1});
  const Fit found =
      cluster::fit<float>(host, {sample.values.data(), sample.size(), channels_}, options);
  centres.assign(found.model.centres.begin(), found.model.centres.end());
  gamma = found.model.gamma;
  objective_ = found.quality.objective;
  shares_ = found.masses;
  for (double& share : shares_) share /= static_cast<double>(sample.size());
}

Classes::Pair Classes::closest() const {
  Pair best;
  for (std::size_t a = 0; a < count(); ++a) {
    for (std::size_t b = a + 1; b < count(); ++b) {
      const double squared = squared_distance(&centres[a * channels_], b);
      if (squared < best.squared) best = {squared, a, b};
    }
  }
  return best;
}

void Classes::join(const Pair& pair) {
  const double sum = shares_[pair.first] += shares_[pair.second];
  const auto pull = static_cast<float>(sum == 0 ? 0 : shares_[pair.second] / sum);
  const auto second = centres.begin() + static_cast<std::ptrdiff_t>(pair.second * channels_);
  float* first = &centres[pair.first * channels_];
  for (std::size_t j = 0; j < channels_; ++j) first[j] += pull * (second[j] - first[j]);
  centres.erase(second, second + static_cast<std::ptrdiff_t>(channels_));
  shares_.erase(shares_.begin() + static_cast<std::ptrdiff_t>(pair.second));
}

// The halves of filtered noise lie about 0.6 of its former deviation apart.
bool Classes::is_split(double variance) const { return closest().squared < 0.8 * variance; }

double Classes::squared_distance(const float* value, std::size_t k) const {
  double sum = 0;
  for (std::size_t j = 0; j < channels_; ++j)
    sum += std::pow(value[j] - centres[k * channels_ + j], 2);
  return sum;
}

std::size_t Classes::nearest(const float* value) const {
  std::pair<double, std::size_t> best{HUGE_VAL, 0};
  for (std::size_t k = 0; k < count(); ++k) best = std::min(best, {squared_distance(value, k), k});
  return best.second;
}

double Classes::gap() const {
  double sum = 0;
  for (std::size_t a = 0; a < count(); ++a) {
    double least = count() == 1 ? 1 : HUGE_VAL;
    for (std::size_t b = 0; b < count(); ++b) {
      if (b != a) least = std::min(least, squared_distance(&centres[a * channels_], b));
    }
    sum += std::sqrt(least);
  }
  return sum / static_cast<double>(count());
}

void Classes::move(const VoxelSample& sample, const std::vector<float>& memberships) {
  constexpr float kNegligible = 1e-3F;
  const std::size_t clusters = count();
  std::vector<double> sums(centres.size());
  std::vector<double> masses(clusters);
  for (std::size_t i = 0; i < sample.size(); ++i) {
    const float* own = &sample.values[i * channels_];
    for (std::size_t k = 0; k < clusters; ++k) {
      const float share = memberships[i * clusters + k];
      if (share < kNegligible) continue;
      const float weight = share / (1 + rise(static_cast<float>(gamma * squared_distance(own, k))));
      masses[k] += weight;
      for (std::size_t j = 0; j < channels_; ++j) sums[k * channels_ + j] += weight * own[j];
    }
  }
  for (std::size_t at = 0; at < centres.size(); ++at) {
    // A class that has lost its voxels stays where it was.
    if (masses[at / channels_] > 0.5)
      centres[at] = static_cast<float>(sums[at] / masses[at / channels_]);
  }
}

std::vector<std::uint32_t> Classes::order() const {
  std::vector<std::uint32_t> numbers(count());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::stable_sort(numbers, std::ranges::lexicographical_compare, [&](std::uint32_t k) {
    return std::span(centres).subspan(k * channels_, channels_);
  });
  return numbers;
}

}  // namespace warpcomb::cluster
