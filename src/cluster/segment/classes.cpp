#include "cluster/segment/classes.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <span>

namespace warpcomb::cluster {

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
  Context host({.device = {Device::Kind::cpu}, .threads = 1});
  const Points<float> points{sample.values.data(), sample.size(), channels_};
  const Model model = fit(host, points, {.clusters = options.clusters, .seed = options.seed}).model;
  centres.assign(model.centres.begin(), model.centres.end());
  // A class of mixed voxels, as the fluid of a brain is, has a long tail that should count.
  gamma = options.spatial == 0 ? model.gamma : model.gamma / 8;
}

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
