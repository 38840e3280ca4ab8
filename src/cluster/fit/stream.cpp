#include "cluster/fit/stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "cluster/checks.hpp"
#include "cluster/init/centre_set.hpp"
#include "cluster/init/default_gamma.hpp"

namespace warpcomb::cluster {
namespace {

constexpr std::size_t kFewRows = 16;  ///< Fewer say too little about their spread.

/// Draws a few more centres from the batch, moves them to their means, and merges them with the
/// `old`. Most go back into the cluster that they came from. One that outlasts an old centre has
/// found a new group, and takes its place.
template <class T>
void admit_new_groups(const Problem<T>& problem, CentreSet<T>& old) {
  const std::size_t clusters = old.size();
  const std::vector<Leaders> leaders = old.find_leaders();
  std::vector<double> least(leaders.size());
  std::ranges::transform(leaders, least.begin(), &Leaders::distance);
  WeightedSampler sampler(problem.sample.weights, problem.options.seed, 0);
  CentreSet<T> more = old;
  const std::size_t added = std::max<std::size_t>(clusters / 4, std::min<std::size_t>(clusters, 4));
  more.add_rows(sampler, clusters + added, ceil_div<std::size_t>(added, 4), std::move(least));
  more.iterate({1, 0});
  // Noise alone makes one row about as costly to merge as two light centres are.
  const double row_weight =
      std::reduce(problem.sample.weights.begin(), problem.sample.weights.end()) /
      static_cast<double>(leaders.size());
  for (std::size_t k = clusters; k < more.size(); ++k)
    if (more.masses[k] <= 2 * row_weight) more.masses[k] /= 4;
  std::ranges::copy(old.values, more.values.begin());
  std::ranges::copy(old.masses, more.masses.begin());
  const std::vector<std::size_t> owners = more.merge(clusters);

  // The batch's own rows are added later, so here each centre is the mean of its old ones alone.
  const std::size_t columns = problem.all.columns;
  std::ranges::fill(more.masses, 0);
  for (std::size_t k = 0; k < clusters; ++k) {
    if (old.masses[k] == 0) continue;
    const auto share = static_cast<T>(old.masses[k] / (more.masses[owners[k]] += old.masses[k]));
    T* to = &more.values[owners[k] * columns];
    const T* from = &old.values[k * columns];
    for (std::size_t j = 0; j < columns; ++j)
      to[j] = share == 1 ? from[j] : to[j] + share * (from[j] - to[j]);
  }
  old = std::move(more);
}

/// Sets the default gamma for the rows so far and the batch together. The variance of the former
/// is known from their gamma, and their mean from the centres.
template <class T>
void follow_variance(Engine<T>& engine, const PlacedSample<T>& sample, const ColumnStats& stats,
                     double weight_scale, const std::vector<double>& masses, Model& model) {
  const std::size_t columns = model.columns();
  const double former_variance = model.reach == 0 ? 0 : 0.5 / model.gamma;
  const double mass = std::reduce(masses.begin(), masses.end());
  double apart = 0;
  for (std::size_t j = 0; j < columns; ++j) {
    double mean = 0;
    for (std::size_t k = 0; k < model.prototypes(); ++k)
      mean += model.centres[k * columns + j] *
              (mass == 0 ? 1.0 / model.prototypes() : masses[k] / mass);
    // A median that agrees better shows that outliers have moved the batch's mean.
    const double distance =
        std::min(std::abs(stats.mean[j] - mean), stats.reach[j] > 8 * stats.deviation[j]
                                                     ? std::abs(sample.extents[j].median - mean)
                                                     : HUGE_VAL);
    apart += std::pow(distance / model.scale[j], 2);
    model.reach =
        std::max(model.reach, (std::abs(stats.mean[j] - mean) + stats.reach[j]) / model.scale[j]);
  }
  if (model.kernel != Kernel::gaussian) return;
  const double own =
      std::pow(radius(stats, model.scale), 2) * share_without_outliers(engine, sample, model);
  const double share = mass == 0 ? 0.5 : stats.weight / (stats.weight + mass * weight_scale);
  const double variance = (1 - share) * former_variance + share * own + share * (1 - share) * apart;
  if (std::isnormal(0.5 / variance)) model.gamma = 0.5 / variance;
}

/// The mean of a few rows carries their noise, so in many columns it is further from every new row
/// than a heavier centre is, and would never gain one. Rows are therefore shared out among centres
/// that are shrunk toward their common mean, by no more than their standard error (James and Stein,
/// 1961).
template <class T>
std::vector<T> shrink_light_centres(const Problem<T>& problem, const CentreSet<T>& set,
                                    double row_weight) {
  constexpr double kLeastKept = 0.05;
  std::vector<T> values = set.values;
  const double mass = std::reduce(set.masses.begin(), set.masses.end());
  if (mass == 0 || problem.sample.size() < kFewRows) return values;
  std::vector<Leaders> leaders = set.find_leaders();
  const auto median = leaders.begin() + std::ssize(leaders) / 2;
  std::ranges::nth_element(leaders, median, {}, &Leaders::distance);
  const bool is_gaussian = problem.blank.kernel == Kernel::gaussian;
  if (is_gaussian && median->distance >= kLevelledOff) return values;
  const double variance = is_gaussian ? -std::log1p(-median->distance) * (1 - median->distance) /
                                            problem.geometry.metric().slope()
                                      : median->distance;
  const std::size_t columns = problem.all.columns;
  std::vector<double> mean(columns);
  for (std::size_t k = 0; k < set.size(); ++k)
    for (std::size_t j = 0; j < columns; ++j)
      mean[j] += values[k * columns + j] * set.masses[k] / mass;
  for (std::size_t k = 0; k < set.size(); ++k) {
    T* centre = &values[k * columns];
    double squared = 0;
    for (std::size_t j = 0; j < columns; ++j) squared += std::pow(centre[j] - mean[j], 2);
    if (squared == 0 || set.masses[k] == 0) continue;
    const double error = variance * row_weight / set.masses[k];
    const double lost = std::min(1 - kLeastKept, error / squared);
    for (std::size_t j = 0; j < columns; ++j)
      centre[j] -= static_cast<T>(lost * (centre[j] - mean[j]));
  }
  return values;
}

/// A small first batch parts more easily than all the rows will. So this lowers the fuzziness until
/// the batch's rows belong mostly to their own clusters.
template <class T>
double keep_apart(const Problem<T>& problem, const T* centres, const std::vector<double>& masses) {
  constexpr double kMinMembership = 0.7;
  double power = 1 / (problem.blank.fuzziness - 1);
  // Spare centres share their rows.
  if (std::ranges::count(masses, 0) != 0 || problem.sample.size() < kFewRows)
    return problem.blank.fuzziness;
  for (double fuzziness = problem.blank.fuzziness;; fuzziness = (power + 1) / power) {
    double excess = 0;
    const Pass<T> pass =
        problem.pass(problem.sampled, centres, masses.size(), Fuzzifier<T>::of(fuzziness));
    for (std::size_t i = 0; const Leaders& row : problem.engine.find_leaders(pass)) {
      if (problem.blank.kernel == Kernel::linear || row.distance < kLevelledOff)
        excess += problem.sample.weights[i] * (row.membership - kMinMembership);
      ++i;
    }
    power = std::round(2 * power);
    if (excess >= 0 || power > 640 || power < 1) return fuzziness;
  }
}

}  // namespace

void check_batch(const Fit& former, const Options& options, std::size_t rows, std::size_t columns) {
  const Model& model = former.model;
  if (model.centres.empty() && !model.in_feature_space()) {
    if (in_feature_space(options) || options.most_clusters != 0)
      throw Error("batches are fitted in input space, with one number of clusters");
    return check(options, rows, columns);
  }
  model.check();
  if (model.classes != 0 || model.in_feature_space())
    throw Error("only clusters in input space can be fitted a batch at a time");
  if (!former.masses.empty()) check_size("the masses", former.masses.size(), model.prototypes());
  if (!std::ranges::all_of(former.masses, [](double mass) { return mass >= 0 && mass <= DBL_MAX; }))
    throw Error("a centre's mass must be finite, and 0 or more");
  check({.fuzziness = options.fuzziness, .gamma = options.gamma}, rows, columns);
  if (columns != model.columns())
    throw Error(fmt::format("the model takes {} columns, not {}", model.columns(), columns));
}

template <class T>
Trial begin_batches(Context::State& context, Engine<T>& engine, Held<T> rows, Options options) {
  const std::uint32_t clusters = options.clusters;
  if (!has_start(options)) {
    const ColumnStats stats = check_and_measure(engine, rows, options);
    const Model blank = settle_kernel(options, stats);
    options.clusters = std::min<std::size_t>(
        clusters, sample_for(context.threads, engine, rows, blank, stats, options).size());
  }
  Trial trial = fit_rows(context, engine, rows, options, Totalling::by_caller);
  std::vector<double>& centres = trial.model.centres;
  while (centres.size() < std::size_t{clusters} * rows.columns)
    centres.push_back(double{centres.end()[-std::ptrdiff_t{rows.columns}]});
  trial.masses.resize(trial.quality.clusters = clusters);
  return trial;
}

template <class T>
Trial add_batch(Context::State& context, Engine<T>& engine, Held<T> rows, const Options& options,
                const Fit& former) {
  Model model = former.model;
  const std::size_t clusters = model.prototypes();
  const std::size_t columns = rows.columns;
  model.fuzziness = options.fuzziness.value_or(model.fuzziness);
  model.gamma = options.gamma.value_or(model.gamma);
  check_fuzziness(model.fuzziness, clusters, 8 * sizeof(T));
  check_values(engine, rows);
  const ColumnStats stats = column_stats(engine, rows, weigh(engine, rows), false);
  PlacedSample<T> sample = draw_sample(context.threads, engine, rows, model, stats,
                                       {sample_size(options, rows.count), 1, false}, options.seed);
  if (!options.gamma)
    follow_variance(engine, sample, stats, rows.weight_scale, former.masses, model);
  sample.extents = find_extents(context.threads, model.centres, columns);
  const Problem<T> problem(context, engine, rows, stats.weight, options, model, sample);
  const Geometry<T>& geometry = problem.geometry;

  CentreSet<T> old(problem, sample,
                   engine.fetch(geometry.place_centres(model.centres).get(), model.centres.size()));
  for (const double mass : former.masses) old.masses.push_back(mass * rows.weight_scale);
  old.masses.resize(clusters, stats.weight / static_cast<double>(clusters));
  admit_new_groups(problem, old);

  const std::vector<T> shrunk =
      shrink_light_centres(problem, old, stats.weight / static_cast<double>(rows.count));
  const Array<T> placed = engine.template place<T>(shrunk);
  if (!options.fuzziness) model.fuzziness = keep_apart(problem, placed.get(), old.masses);
  const Pass<T> pass =
      problem.pass(rows, placed.get(), clusters, Fuzzifier<T>::of(model.fuzziness));
  const Array<double> placed_sums = engine.template make<double>(pass.sum_count());
  engine.run(pass, placed_sums.get());
  const std::vector<double> sums = engine.fetch(placed_sums.get(), pass.sum_count());
  Trial trial;
  for (std::size_t k = 0; k < clusters; ++k) {
    const double* own = &sums[k * pass.width()];
    const double mass = old.masses[k] + own[columns];
    for (std::size_t j = 0; j < columns; ++j) {
      T& value = old.values[k * columns + j];
      move_coordinate(old.masses[k] * value + own[j], mass, value);
    }
    trial.masses.push_back(mass / rows.weight_scale);
  }
  trial.model = model;
  trial.model.centres =
      geometry.fetch_centres(engine.template place<T>(old.values).get(), clusters);
  trial.quality = {.clusters = static_cast<std::uint32_t>(clusters),
                   .fuzziness = model.fuzziness,
                   .iterations = 1,
                   .converged = true,
                   .silhouette = {}};
  trial.weight = stats.weight / rows.weight_scale;
  trial.separation = geometry.to_true(
      std::ranges::min(old.find_neighbours(), {}, &Leaders::next_distance).next_distance);
  return trial;
}

#define WARPCOMB_DEFINE(T)                                                     \
  template Trial begin_batches(Context::State&, Engine<T>&, Held<T>, Options); \
  template Trial add_batch(Context::State&, Engine<T>&, Held<T>, const Options&, const Fit&);
WARPCOMB_DEFINE(float)
WARPCOMB_DEFINE(double)

}  // namespace warpcomb::cluster
