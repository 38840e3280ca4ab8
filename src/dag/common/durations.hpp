// Random durations. Each is a function of the seed, the task and the scenario, made of correctly
// rounded operations and tables, so every engine draws the same. No product may be fused with a
// sum.
//
// Independent triangular durations come straight from a uniform number. All others come from a
// normal score, which is partly the task's own and partly common to the scenario: a Gaussian copula
// with one factor.
#pragma once

#include "dag/common/functors.hpp"

namespace warpcomb::dag {

/// A stream of random numbers, one for each scenario.
struct Stream {
  /// Wellons's lowbias32. Two rounds under the keys turn a scenario into a uniform number.
  static constexpr std::uint32_t kMultipliers[2] = {0x7feb352d, 0x846ca68b};

  static WARPCOMB_HOST_DEVICE std::uint32_t mix(std::uint32_t x) {
    constexpr std::uint32_t kFirst = kMultipliers[0];
    constexpr std::uint32_t kSecond = kMultipliers[1];
    x = (x ^ x >> 16) * kFirst;
    x = (x ^ x >> 15) * kSecond;
    return x ^ x >> 16;
  }

  /// `first` is the scenario that is numbered 0 from here on.
  static WARPCOMB_HOST_DEVICE Stream of(std::uint64_t seed, std::uint64_t number,
                                        std::uint32_t first) {
    const std::uint64_t both = split_mix(split_mix(seed) + number);
    return {{static_cast<std::uint32_t>(both) + first, static_cast<std::uint32_t>(both >> 32)}};
  }

  WARPCOMB_HOST_DEVICE std::uint32_t operator()(std::uint32_t scenario) const {
    return mix(mix(scenario + keys[0]) ^ keys[1]);
  }

  std::uint32_t keys[2];
};

struct Task {
  /// The triangular distribution's quantile. `share` is the probability times the range.
  [[nodiscard]] WARPCOMB_HOST_DEVICE double triangular(double share) const {
    const bool rises = share < mode - low;
    const double root =
        std::sqrt(rises ? share * (mode - low) : (high - low - share) * (high - mode));
    return rises ? low + root : high - root;
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE double draw_triangular(std::uint32_t scenario) const {
    const auto bits = static_cast<std::int32_t>(stream(scenario));
    return triangular((bits + (0x1p31 + 0.5)) * (0x1p-32 * (high - low)));
  }

  double low;
  double mode;
  double high;
  Stream stream;
};

/// Quantile functions, for linear interpolation. They are within 0.0002 of a task's range.
struct Quantiles {
  static constexpr int kOctaves = 32, kStepsInOctave = 32;
  static constexpr int kScores = 256, kModes = 32;
  static constexpr double kLargestScore = 6;

  /// A standard normal variate.
  [[nodiscard]] WARPCOMB_HOST_DEVICE double score(std::uint32_t random) const {
    // A double's exponent and its first bits are the place in the table, and the rest the fraction.
    const double tail = static_cast<std::int32_t>(random >> 1) + 0.5;
    const std::int64_t place = key_of(tail) - key_of(0.5);
    constexpr std::int64_t kStep = (std::int64_t{1} << 52) / kStepsInOctave;
    const double lower =
        between(normal + place / kStep, static_cast<double>(place & (kStep - 1)) * (1.0 / kStep));
    return lower * (1 - 2 * static_cast<int>(random & 1));
  }

  /// The value of a row of `uniform` or of `pert` at a normal score.
  static WARPCOMB_HOST_DEVICE double at(const float* row, double score) {
    constexpr double kLast = kScores - 0x1p-20;
    double place = (score + kLargestScore) * (kScores / 2.0 / kLargestScore);
    place = place > 0 ? place : 0;
    place = place < kLast ? place : kLast;
    const auto whole = static_cast<int>(place);
    return between(row + whole, place - whole);
  }

  static WARPCOMB_HOST_DEVICE double between(const float* pair, double fraction) {
    return pair[0] + fraction * (static_cast<double>(pair[1]) - pair[0]);
  }

  float normal[kOctaves * kStepsInOctave + 1];  ///< Of the probabilities from 2^-33 to 1/2.
  float uniform[kScores + 1];
  float pert[kModes + 2]
            [kScores + 1];  ///< From 0 to 1, for each place of the mode. The last repeats.
};

/// What else there is to a task, unless all are plain.
struct Shape {
  double parameter;  ///< For PERT, the mode's place among the rows; for the lognormal, sigma.
  Stream occurrences;
  std::uint64_t chance;  ///< That it occurs, times 2^32.
  Distribution distribution;
};

/// For a power between -7 and 7.
WARPCOMB_HOST_DEVICE double exponential(double power) {
  const double x = power / 32;
  double y =
      1 +
      x * (1 + x * (1.0 / 2 + x * (1.0 / 6 + x * (1.0 / 24 + x * (1.0 / 120 + x * (1.0 / 720))))));
  for (int i = 0; i < 5; ++i) y *= y;
  return y;
}

/// For x from 0 to 1.
WARPCOMB_HOST_DEVICE double log_of_one_plus(double x) {
  const double t = x / (2 + x);
  double series = 0;
  for (int n = 31; n > 0; n -= 2) series = 1.0 / n + t * t * series;
  return 2 * t * series;
}

struct Durations {
  [[nodiscard]] WARPCOMB_HOST_DEVICE double shaped(const Task& task, const Shape& shape,
                                                   std::uint32_t scenario) const {
    double score = quantiles->score(task.stream(scenario));
    if (common != nullptr) score = own_share * score + common[scenario];
    const double range = task.high - task.low;
    double duration = 0;
    if (shape.distribution == Distribution::lognormal) {
      const double sigma = shape.parameter;
      duration = (task.mode + (task.low + task.high - 2 * task.mode) / 6) *
                 exponential(sigma * (score - sigma / 2));
    } else if (shape.distribution == Distribution::pert) {
      const auto row = static_cast<int>(shape.parameter);
      const double below = Quantiles::at(quantiles->pert[row], score);
      const double above = Quantiles::at(quantiles->pert[row + 1], score);
      duration = task.low + range * (below + (shape.parameter - row) * (above - below));
    } else {
      const double share = range * Quantiles::at(quantiles->uniform, score);
      duration =
          shape.distribution == Distribution::uniform ? task.low + share : task.triangular(share);
    }
    return shape.chance >> 32 != 0 || shape.occurrences(scenario) < shape.chance ? duration : 0;
  }

  WARPCOMB_HOST_DEVICE double operator()(std::uint32_t task, std::uint32_t scenario) const {
    return shapes == nullptr ? tasks[task].draw_triangular(scenario)
                             : shaped(tasks[task], shapes[task], scenario);
  }

  const Task* tasks;
  const Shape* shapes;  ///< Null if all are independent, triangular and certain to occur.
  const Quantiles* quantiles;
  const double* common;  ///< Each scenario's part of every score. Null without correlation.
  double own_share;
};

/// For each scenario.
struct DrawCommon {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t scenario, Findings&) const {
    to[scenario] = share * quantiles->score(stream(scenario));
  }

  const Quantiles* quantiles;
  Stream stream;
  double share;
  double* to;
};

/// No sum or product of estimates within this can overflow.
inline constexpr double kLargestEstimate = 1e150;

/// For each of the `nodes`. It blames one whose estimates are not legal.
struct MakeTasks {
  /// Beyond the streams of the nodes' durations.
  static constexpr std::uint64_t kOccurrences = std::uint64_t{1} << 32, kCommon = 2 * kOccurrences;

  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings& found) const {
    const Node v = nodes[i];
    const bool swaps = low == nullptr && mode[v] < 0;
    const double least = low != nullptr ? low[v] : mode[v] * (swaps ? spread.high : spread.low);
    const double most = low != nullptr ? high[v] : mode[v] * (swaps ? spread.low : spread.high);
    tasks[i] = {least, mode[v], most, Stream::of(seed, v, first)};
    const bool rises = -kLargestEstimate <= least && least <= mode[v] && mode[v] <= most &&
                       most <= kLargestEstimate;
    if (!rises || (shapes != nullptr && !shape(v, tasks[i], shapes[i]))) found.blame(v);
  }

  WARPCOMB_HOST_DEVICE bool shape(Node v, const Task& task, Shape& to) const {
    const Distribution kind = distributions == nullptr ? distribution : distributions[v];
    const double probability = probabilities == nullptr ? 1 : probabilities[v];
    const bool is_lognormal = kind == Distribution::lognormal;
    if (!(probability >= 0 && probability <= 1) || kind > Distribution::uniform ||
        (is_lognormal && task.low < 0))
      return false;
    to = {0, Stream::of(seed, kOccurrences + v, first),
          static_cast<std::uint64_t>(probability * 0x1p32), kind};
    const double range = task.high - task.low;
    if (range == 0) return true;
    const double variation = range / (task.low + 4 * task.mode + task.high);
    to.parameter = is_lognormal ? std::sqrt(log_of_one_plus(variation * variation))
                                : (task.mode - task.low) / range * Quantiles::kModes;
    return true;
  }

  const Node* nodes;
  const double* low;  ///< If this is null, the spread stands for it and for `high`.
  const double* mode;
  const double* high;
  Spread spread;
  Distribution distribution;
  const Distribution* distributions;  ///< Either may be null.
  const double* probabilities;
  std::uint64_t seed;
  std::uint32_t first;
  Task* tasks;
  Shape* shapes;  ///< It may be null.
};

}  // namespace warpcomb::dag
