#include "dag/queries/durations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>

#include "core/memory/staging.hpp"
#include "core/messages.hpp"

namespace warpcomb::dag {
namespace {

double normal_probability(double score) { return std::erfc(-score / std::numbers::sqrt2) / 2; }

/// By Newton's method, from a score that is near.
double normal_quantile(double probability, double score) {
  for (int i = 0; i < 4; ++i) {
    const double density =
        std::exp(-score * score / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    score -= (normal_probability(score) - probability) / density;
  }
  return score;
}

double score_at(int place) {
  return Quantiles::kLargestScore * (2.0 * place / Quantiles::kScores - 1);
}

/// Integrates the beta density, in steps that are finest at the ends, and inverts the result.
void tabulate_pert(Quantiles& tables) {
  constexpr std::size_t kSteps = 1024;
  const auto x_at = [](double step) {
    return (1 - std::cos(std::numbers::pi * step / kSteps)) / 2;
  };
  std::array<double, kSteps + 1> edges{};
  std::array<double, kSteps> logs{};  // Those of 1 - x are the same, backwards.
  for (std::size_t i = 0; i < kSteps; ++i) {
    edges[i + 1] = x_at(static_cast<double>(i + 1));
    logs[i] = std::log((edges[i] + edges[i + 1]) / 2);
  }
  for (int row = 0; row < Quantiles::kModes + 2; ++row) {
    const double mode = std::min(1.0, 1.0 * row / Quantiles::kModes);
    std::array<double, kSteps + 1> below{};
    for (std::size_t i = 0; i < kSteps; ++i) {
      const double density = std::exp(4 * (mode * logs[i] + (1 - mode) * logs[kSteps - 1 - i]));
      below[i + 1] = below[i] + density * (edges[i + 1] - edges[i]);
    }
    for (int place = 0; place <= Quantiles::kScores; ++place) {
      const double wanted = below.back() * normal_probability(score_at(place));
      const auto i =
          static_cast<std::size_t>(std::ranges::upper_bound(below, wanted) - below.begin() - 1);
      tables.pert[row][place] = static_cast<float>(
          std::lerp(edges[i], edges[i + 1], (wanted - below[i]) / (below[i + 1] - below[i])));
    }
  }
}

const Quantiles& tabulated() {
  static const std::unique_ptr<const Quantiles> kTables = [] {
    auto tables = std::make_unique<Quantiles>();
    constexpr int kSteps = Quantiles::kStepsInOctave;
    double score = 0;
    for (int i = Quantiles::kOctaves * kSteps; i >= 0; --i) {
      score = normal_quantile(std::ldexp(1 + 1.0 * (i % kSteps) / kSteps, i / kSteps - 33), score);
      tables->normal[i] = static_cast<float>(score);
    }
    for (int place = 0; place <= Quantiles::kScores; ++place)
      tables->uniform[place] = static_cast<float>(normal_probability(score_at(place)));
    tabulate_pert(*tables);
    return tables;
  }();
  return *kTables;
}

void check(const Estimates& estimates, std::size_t nodes) {
  if (estimates.spread && estimates.optimistic.size + estimates.pessimistic.size != 0)
    throw Error("give a spread, or the optimistic and pessimistic estimates, not both");
  estimates.spread.value_or(Spread{}).check();
  for (const std::size_t size : {estimates.optimistic.size, estimates.pessimistic.size}) {
    if (!estimates.spread) check_size("each of the estimates", size, nodes);
  }
  check_size("each of the estimates", estimates.likely.size, nodes);
  if (estimates.distributions.size != 0)
    check_size("the distributions", estimates.distributions.size, nodes);
  if (estimates.probabilities.size != 0)
    check_size("the probabilities", estimates.probabilities.size, nodes);
  if (!(estimates.correlation >= 0 && estimates.correlation <= 1))
    throw Error(fmt::format("the correlation must be from 0 to 1, not {}", estimates.correlation));
}

[[noreturn]] void refuse(Engine& engine, const MakeTasks& step, Node v) {
  const auto at = [&](const double* values, double otherwise) {
    return values == nullptr ? otherwise : engine.fetch(values + v, 1)[0];
  };
  if (const double probability = at(step.probabilities, 1); !(probability >= 0 && probability <= 1))
    throw Error(
        fmt::format("the probability of node {} must be from 0 to 1, not {}", v, probability));
  const double mode = at(step.mode, 0);
  throw Error(
      fmt::format("the estimates of node {} must rise, within {}, and for a lognormal from 0, but "
                  "are {}, {} and {}",
                  v, kLargestEstimate, at(step.low, mode * step.spread.low), mode,
                  at(step.high, mode * step.spread.high)));
}

}  // namespace

Distribution parse_distribution(std::string_view name) {
  using enum Distribution;
  return parse_choice<Distribution>(
      "distribution", name,
      {{"triangular", triangular}, {"pert", pert}, {"lognormal", lognormal}, {"uniform", uniform}});
}

std::string_view name_of(Distribution distribution) {
  constexpr std::array kNames{"triangular", "pert", "lognormal", "uniform"};
  return kNames.at(static_cast<std::size_t>(distribution));
}

void Spread::check() const {
  if (low >= 0 && low <= 1 && high >= 1) return;
  throw Error(fmt::format(
      "the spread needs a factor from 0 to 1 and one of 1 or more, as in 0.8,1.5, not {},{}", low,
      high));
}

PlacedDurations::PlacedDurations(Engine& engine, const Estimates& estimates, Origin origin,
                                 const Node* nodes, std::uint32_t count, std::size_t all)
    : Durations{nullptr, nullptr, nullptr, nullptr, std::sqrt(1 - estimates.correlation)} {
  check(estimates, all);
  const auto keep = [this](const auto& array) { return owned.push_back(array), array.get(); };
  const bool is_plain = estimates.distribution == Distribution::triangular &&
                        estimates.correlation == 0 &&
                        estimates.distributions.size + estimates.probabilities.size == 0;
  const MakeTasks step{nodes,
                       keep(bring(engine, estimates.optimistic)),
                       keep(bring(engine, estimates.likely)),
                       keep(bring(engine, estimates.pessimistic)),
                       estimates.spread.value_or(Spread{}),
                       estimates.distribution,
                       keep(bring(engine, estimates.distributions)),
                       keep(bring(engine, estimates.probabilities)),
                       origin.seed,
                       origin.first,
                       keep(engine.make<Task>(count)),
                       is_plain ? nullptr : keep(engine.make<Shape>(count))};
  if (const Node v = engine.for_each(count, step).first_fault; v != kNone) refuse(engine, step, v);
  tasks = step.tasks;
  shapes = step.shapes;
  if (is_plain) return;
  quantiles = keep(bring<Quantiles>(engine, {&tabulated(), 1}));
  if (estimates.correlation == 0) return;
  // The CPU draws whole vectors of scenarios.
  const std::uint32_t scenarios = round_up(origin.count, kLanes);
  const DrawCommon draw{quantiles, Stream::of(origin.seed, MakeTasks::kCommon, origin.first),
                        std::sqrt(estimates.correlation), keep(engine.make<double>(scenarios))};
  engine.for_each(scenarios, draw);
  common = draw.to;
}

}  // namespace warpcomb::dag
