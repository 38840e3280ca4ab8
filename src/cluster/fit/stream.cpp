#include "cluster/fit/stream.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/checks.hpp"
#include "cluster/init/centre_set.hpp"

namespace warpcomb::cluster {
namespace {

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

}  // namespace

void check_batch(const Fit& former, std::size_t rows, std::size_t columns) {
  const Model& model = former.model;
  model.check();
  if (model.classes != 0 || model.in_feature_space())
    throw Error("only clusters in input space can be fitted a batch at a time");
  if (!former.masses.empty()) check_size("the masses", former.masses.size(), model.prototypes());
  if (!std::ranges::all_of(former.masses, [](double mass) { return mass >= 0 && mass <= DBL_MAX; }))
    throw Error("a centre's mass must be finite, and 0 or more");
  check(Options{}, rows, columns);
  if (columns != model.columns())
    throw Error(fmt::format("the model takes {} columns, not {}", model.columns(), columns));
}

template <class T>
Trial add_batch(Context::State& context, Engine<T>& engine, Held<T> rows, const Options& options,
                const Fit& former) {
  const Model& model = former.model;
  const std::size_t clusters = model.prototypes();
  const std::size_t columns = rows.columns;
  check_values(engine, rows);
  const ColumnStats stats = column_stats(engine, rows, weigh(engine, rows), false);
  PlacedSample<T> sample = draw_sample(context.threads, engine, rows, model, stats,
                                       {sample_size(options, rows.count), 1, false}, options.seed);
  sample.extents = find_extents(context.threads, model.centres, columns);
  const Problem<T> problem(context, engine, rows, stats.weight, options, model, sample);
  const Geometry<T>& geometry = problem.geometry;

  CentreSet<T> old(problem, sample,
                   engine.fetch(geometry.place_centres(model.centres).get(), model.centres.size()));
  for (const double mass : former.masses) old.masses.push_back(mass * rows.weight_scale);
  old.masses.resize(clusters, stats.weight / static_cast<double>(clusters));
  admit_new_groups(problem, old);

  const Array<T> placed = engine.template place<T>(old.values);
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

template Trial add_batch(Context::State&, Engine<float>&, Held<float>, const Options&, const Fit&);
template Trial add_batch(Context::State&, Engine<double>&, Held<double>, const Options&,
                         const Fit&);

}  // namespace warpcomb::cluster
