#include "cluster/segment/noise.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <utility>

namespace warpcomb::cluster {
namespace {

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

/// One channel's noise, from the differences between voxels that share a face. Edges spoil only
/// the larger ones.
class ChannelNoise {
 public:
  ChannelNoise(const Windows& windows, std::size_t channel, Levels impulses)
      : windows_(windows), channel_(channel), impulses_(impulses) {
    for (std::size_t i = 0; i < windows.count(); ++i) {
      low_ = std::min(low_, own(i));
      high_ = std::max(high_, own(i));
      if (!is_flat(i)) varied_.push_back(i);  // The others are padding, or clean.
    }
    find_quantum();
  }

  /// Where the noise grows with the signal, as in speckle and counts, that of the noisier part.
  [[nodiscard]] double deviation() const {
    constexpr double kMinShare = 0.15, kMinRatio = 1.8;
    std::vector<double> means(varied_.size());
    std::ranges::transform(varied_, means.begin(), [&](std::size_t i) { return mean_of(i); });
    const double mean = std::reduce(means.begin(), means.end()) / static_cast<double>(means.size());
    std::array<std::vector<double>, 2> parts;
    for (std::size_t at = 0; at < means.size(); ++at)
      add_differences(varied_[at], parts[means[at] > mean ? 1 : 0]);
    std::vector<double> all = parts[0];
    all.insert(all.end(), parts[1].begin(), parts[1].end());
    const double overall = deviation_of(all);
    if (std::min(parts[0].size(), parts[1].size()) <= kMinShare * all.size()) return overall;
    const double dark = deviation_of(parts[0]);
    const double bright = deviation_of(parts[1]);
    return dark > 0 && bright > kMinRatio * dark ? bright : overall;
  }

 private:
  [[nodiscard]] double own(std::size_t i) const { return windows_.own(i, channel_); }
  [[nodiscard]] double beside(std::size_t i, std::ptrdiff_t step) const {
    return windows_.at(i, windows_.size / 2 + step, channel_);
  }

  [[nodiscard]] bool is_flat(std::size_t i) const {
    for (std::size_t place = 0; place < windows_.size; ++place) {
      if (std::abs(windows_.at(i, place, channel_) - own(i)) > 0) return false;
    }
    return true;
  }

  /// Of the voxel and those that share a face with it.
  [[nodiscard]] double mean_of(std::size_t i) const {
    double sum = own(i);
    double count = 1;
    for (std::ptrdiff_t step = 1; std::cmp_less(step, windows_.size); step *= 3) {
      for (const double value : {beside(i, step), beside(i, -step)}) {
        sum += std::isnan(value) ? 0 : value;
        count += std::isnan(value) ? 0 : 1;
      }
    }
    return sum / count;
  }

  /// Whole numbers often tie. They are noisy, and not just a few flat classes, if many voxels stand
  /// a step or two above or below all those beside them.
  void find_quantum() {
    double least = HUGE_VAL;
    for (const std::size_t i : varied_) {
      if (const double apart = std::abs(beside(i, 1) - own(i)); apart > 0)
        least = std::min(least, apart);
    }
    if (!(least < (high_ - low_) / 5.5 && least > (high_ - low_) / 1e4)) return;
    double peaks = 0;
    for (const std::size_t i : varied_) {
      double lowest = HUGE_VAL;
      double highest = -HUGE_VAL;
      for (std::ptrdiff_t step = 1; std::cmp_less(step, windows_.size); step *= 3) {
        lowest = std::fmin(lowest, std::fmin(beside(i, step), beside(i, -step)));
        highest = std::fmax(highest, std::fmax(beside(i, step), beside(i, -step)));
      }
      const double jump = std::max(own(i) - highest, lowest - own(i));
      peaks += jump > 0 && jump < 2.5 * least ? 1 : 0;
    }
    if (peaks > 0.02 * static_cast<double>(varied_.size())) quantum_ = least;
  }

  /// A value at either end of the range may be clipped, unless it is a low count.
  [[nodiscard]] bool is_usable(double value) const {
    const bool is_count = quantum_ > (high_ - low_) / 32;
    return (is_count ? low_ <= value : low_ < value) && value < high_ &&
           std::ranges::count(impulses_, static_cast<float>(value)) == 0;
  }

  void add_differences(std::size_t i, std::vector<double>& to) const {
    for (std::ptrdiff_t step = 1; std::cmp_less(step, windows_.size) && is_usable(own(i));
         step *= 3) {
      if (is_usable(beside(i, step))) to.push_back(std::abs(beside(i, step) - own(i)));
    }
  }

  /// It may change the differences.
  [[nodiscard]] double deviation_of(std::vector<double>& differences) const {
    constexpr double kShare = 0.3;
    constexpr double kOfNormal =
        0.3853 * std::numbers::sqrt2;  // That quantile, for a deviation of 1.
    if (differences.empty()) return 0;
    const double quantile = quantile_of(differences, kShare);
    if (quantum_ != 0) {  // Each whole number stands for those that round to it.
      const auto below = [&](double bound) {
        return static_cast<double>(
            std::ranges::count_if(differences, [&](double each) { return each < bound; }));
      };
      const double from = std::max(quantile - quantum_ / 2, 0.0);
      const double to = quantile + quantum_ / 2;
      const double within = (kShare * static_cast<double>(differences.size()) - below(from)) /
                            (below(to) - below(from));
      return (from + within * (to - from)) / kOfNormal;
    }
    const auto zeros = static_cast<std::size_t>(std::ranges::count(differences, 0));
    if (10 * zeros < differences.size() ||
        static_cast<double>(varied_.size()) < 0.85 * static_cast<double>(windows_.count()))
      return quantile / kOfNormal;
    // Hardly any window is flat, yet many voxels equal the next. If the rest differ by many
    // amounts, the image has been enlarged by repeating its voxels.
    std::erase(differences, 0);
    if (differences.empty()) return 0;
    std::ranges::sort(differences);
    const auto amounts = std::inner_product(
        differences.begin() + 1, differences.end(), differences.begin(), 1, std::plus{},
        [](double a, double b) { return a > b * (1 + 1e-6) ? 1 : 0; });
    return amounts > 32 ? quantile_of(differences, kShare) / kOfNormal : quantile / kOfNormal;
  }

  const Windows& windows_;
  std::size_t channel_;
  Levels impulses_;
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
  std::vector<std::size_t> varied_;
  double quantum_ = 0;  // The step between values, if they are noisy whole numbers.
};

}  // namespace

ValueFrame move_into_frame(Windows& windows, bool keeps_zero) {
  ValueFrame frame;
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

Noise measure_noise(const Windows& windows) {
  Noise noise;
  const auto measure = [&] {
    noise.variance = 0;
    for (std::size_t j = 0; j < windows.channels; ++j) {
      const Levels levels = noise.impulses ? noise.impulses->levels[j] : kNoLevels;
      noise.variance += std::pow(ChannelNoise(windows, j, levels).deviation(), 2);
    }
  };
  measure();
  noise.impulses = find_impulses(windows, noise.variance);
  if (noise.impulses) measure();
  return noise;
}

}  // namespace warpcomb::cluster
