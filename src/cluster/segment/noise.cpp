#include "cluster/segment/noise.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

namespace warpcomb::cluster {
namespace {

using Levels = std::array<float, 2>;
constexpr Levels kNoLevels{NAN, NAN};

/// It reorders the values, of which there must be some.
double quantile_of(std::vector<double>& values, double share) {
  const auto at =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

std::vector<double> own_values(const Windows& windows, std::size_t channel) {
  std::vector<double> values(windows.count());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = windows.own(i, channel);
  return values;
}

/// From the differences between voxels that share a face. Edges spoil only the larger ones. Values
/// at either end of the range may be clipped, and a flat window is padding, so those are left out.
double deviation_of(const Windows& windows, std::size_t channel, Levels impulses) {
  constexpr double kShare = 0.3;
  constexpr double kOfNormal =
      0.3853 * std::numbers::sqrt2;  // That quantile, for a deviation of 1.
  const auto [low, high] = std::ranges::minmax(own_values(windows, channel));
  const auto is_inner = [&, low = low, high = high](double value) {
    return low < value && value < high &&
           std::ranges::count(impulses, static_cast<float>(value)) == 0;
  };
  const std::size_t middle = windows.size / 2;
  std::vector<double> differences;
  for (std::size_t i = 0; i < windows.count(); ++i) {
    const double own = windows.own(i, channel);
    bool is_flat = true;
    for (std::size_t place = 0; place < windows.size && is_flat; ++place)
      is_flat = !(std::abs(windows.at(i, place, channel) - own) > 0);
    for (std::size_t step = 1; step < windows.size && is_inner(own) && !is_flat; step *= 3) {
      const double other = windows.at(i, middle + step, channel);
      if (is_inner(other)) differences.push_back(std::abs(other - own));
    }
  }
  return differences.empty() ? 0 : quantile_of(differences, kShare) / kOfNormal;
}

/// Whether the voxel has some neighbours, and all are beyond that squared distance.
bool is_isolated(const Windows& windows, std::size_t i, double beyond) {
  std::size_t neighbours = 0;
  for (std::size_t place = 0; place < windows.size; ++place) {
    double squared = 0;
    for (std::size_t j = 0; j < windows.channels; ++j)
      squared += std::pow(windows.at(i, place, j) - windows.own(i, j), 2);
    if (place != windows.size / 2 && squared <= beyond) return false;
    neighbours += squared > beyond ? 1 : 0;
  }
  return neighbours >= 5;
}

/// Those of the `isolated` voxels' values that a good share of them have exactly.
Levels commonest_levels(const Windows& windows, const std::vector<std::size_t>& isolated,
                        std::size_t channel) {
  std::map<float, std::size_t> counts;
  for (const std::size_t i : isolated) {
    const double own = windows.own(i, channel);
    if (own != windows.at(i, windows.size / 2 + 1, channel)) ++counts[static_cast<float>(own)];
  }
  Levels levels = kNoLevels;
  for (float& level : levels) {
    const auto best =
        std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; });
    if (best == counts.end() ||
        best->second < std::max<std::size_t>(2, isolated.size() / 10 / windows.channels))
      break;
    level = best->first;
    counts.erase(best);
  }
  return levels;
}

/// In the frame, this jump is no mere texture.
constexpr double kMinJump = 0.25;

}  // namespace

ValueFrame move_into_frame(Windows& windows, bool keeps_zero) {
  ValueFrame frame;
  std::vector<double> medians;
  double spread = 0;
  double range = 0;
  for (std::size_t j = 0; j < windows.channels; ++j) {
    std::vector<double> values = own_values(windows, j);
    spread = std::hypot(spread, quantile_of(values, 0.98) - quantile_of(values, 0.02));
    range = std::hypot(range, std::ranges::max(values) - std::ranges::min(values));
    frame.shifts.push_back(keeps_zero ? 0 : quantile_of(values, 0.5));
  }
  const double scale = 2 / (spread != 0 ? spread : range);
  if (std::isnormal(scale)) frame.scale = scale;
  for (double* own = windows.values.data(); own != windows.values.data() + windows.values.size();) {
    for (const double shift : frame.shifts) {
      *own = std::clamp((*own - shift) * frame.scale, -1e12, 1e12);
      ++own;
    }
  }
  return frame;
}

double Noise::near() const {
  return std::max(6 * variance / static_cast<double>(impulses.size()), kMinJump * kMinJump / 4);
}

Noise measure_noise(const Windows& windows) {
  // Normal noise isolates a tenth as many.
  constexpr double kMinShare = 3e-4;
  Noise noise;
  const auto measure = [&] {
    noise.variance = 0;
    for (std::size_t j = 0; j < windows.channels; ++j) {
      const auto levels = noise.impulses.empty() ? kNoLevels : noise.impulses[j];
      noise.variance += std::pow(deviation_of(windows, j, levels), 2);
    }
  };
  measure();
  const double beyond = std::max(12 * noise.variance, kMinJump * kMinJump);
  std::vector<std::size_t> isolated;
  for (std::size_t i = 0; i < windows.count(); ++i) {
    if (is_isolated(windows, i, beyond)) isolated.push_back(i);
  }
  if (isolated.size() < std::max(3.0, kMinShare * static_cast<double>(windows.count())))
    return noise;
  for (std::size_t j = 0; j < windows.channels; ++j)
    noise.impulses.push_back(commonest_levels(windows, isolated, j));
  measure();
  return noise;
}

}  // namespace warpcomb::cluster
