// The public fits: of points, of batches, of shards, and of classes.
#include <algorithm>
#include <utility>

#include "cluster/assign.hpp"
#include "cluster/checks.hpp"
#include "cluster/cluster.hpp"
#include "cluster/fit/fit_rows.hpp"
#include "cluster/fit/stream.hpp"
#include "cluster/neighbours/sparse_index.hpp"
#include "cluster/rows/pieces.hpp"
#include "cluster/rows/used_columns.hpp"

namespace warpcomb::cluster {
namespace {

/// The options for one class, which have its own starting centres.
Options of_class(const Options& options, std::uint32_t number, std::size_t columns) {
  Options own = options;
  own.start_labels.clear();
  own.start_centres.clear();
  for (std::size_t at = 0; at < options.start_centres.size(); ++at) {
    if (std::cmp_equal(options.start_labels[at / columns], number))
      own.start_centres.push_back(options.start_centres[at]);
  }
  return own;
}

/// Returns no clusters for a class without weight.
template <class T>
Fit fit_class(Context::State& context, Engine<T>& engine, const Rows<T>& all,
              const std::vector<std::uint64_t>& members, const Model& model,
              const Options& options) {
  if (members.empty()) return {};
  Held<T> rows = take(engine, all, members);
  if (all.weights != nullptr) {
    rows.weights = rows.keep(engine.gather({all.weights, all.count, 1}, members));
    if (std::ranges::max(engine.fetch(rows.weights, rows.count)) == 0) return {};
  }
  const ColumnStats stats = column_stats(engine, rows, weigh(engine, rows), options.standardize);
  const PlacedSample<T> sample = sample_for(context.threads, engine, rows, model, stats, options);
  const std::size_t clusters = has_start(options)
                                   ? options.start_centres.size() / all.columns
                                   : std::min<std::size_t>(options.clusters, sample.size());
  return fit_count(Problem<T>(context, engine, rows, stats.weight, options, model, sample),
                   static_cast<std::uint32_t>(clusters), Totalling::here);
}

template <class T>
Fit fit_each_class(Context::State& context, Engine<T>& engine, Held<T> rows,
                   std::span<const std::int32_t> labels, const Options& options) {
  const Model blank = settle_kernel(options, check_and_measure(engine, rows, options));
  std::vector<std::vector<std::uint64_t>> members(
      static_cast<std::size_t>(std::ranges::max(labels)) + 1);
  for (std::size_t i = 0; i < labels.size(); ++i)
    members[static_cast<std::size_t>(labels[i])].push_back(i);
  Fit whole{blank, {.fuzziness = blank.fuzziness, .converged = true, .silhouette = {}}, {}};
  Model& model = whole.model;
  for (; model.classes < members.size(); ++model.classes) {
    const Fit part = fit_class(context, engine, rows, members[model.classes], blank,
                               of_class(options, model.classes, rows.columns));
    whole.compared.push_back(part.quality);
    if (part.quality.clusters == 0) continue;
    model.centres.insert(model.centres.end(), part.model.centres.begin(), part.model.centres.end());
    model.owners.resize(model.prototypes(), static_cast<std::int32_t>(model.classes));
    whole.quality.clusters += part.quality.clusters;
    whole.quality.objective += part.quality.objective;
    whole.quality.iterations = std::max(whole.quality.iterations, part.quality.iterations);
    whole.quality.fuzziness = std::min(whole.quality.fuzziness, part.quality.fuzziness);
    whole.quality.lowered |= part.quality.lowered;
    whole.quality.converged &= part.quality.converged;
    whole.quality.collapsed |= part.quality.collapsed;
  }
  return whole;
}

/// About how many distances a fit measures from each row.
double work_of(const Options& options, std::size_t rows) {
  const double most = std::max(options.clusters, options.most_clusters);
  const double counts = most - options.clusters + 1;
  if (options.kernel == Kernel::neighbours) {
    // Only the graph's rows are searched, each through a few cells.
    const auto nodes = static_cast<double>(std::min(rows, sample_size(options, rows)));
    return std::min(nodes, tuning::kTypicalAnchors) * nodes / static_cast<double>(rows);
  }
  const double each = !in_feature_space(options) ? most
                      : options.landmarks == 0U
                          ? static_cast<double>(rows)
                          : std::min(static_cast<double>(rows), tuning::kTypicalAnchors);
  return counts * each * std::min(options.max_iterations, tuning::kTypicalIterations);
}

template <class T, class Use>
Fit fit_on_best_engine(Context& context, const Points<T>& points, const Options& options,
                       const Use& use) {
  return on_best_engine(
      context.state(), points, options.method, work_of(options, points.rows),
      [&](Engine<T>& engine) {
        const bool stays_sparse = options.kernel == Kernel::neighbours &&
                                  engine.reads_sparse_rows() && suits_sparse_anchors(points);
        return use(engine,
                   Residence<T>(engine, points, !in_feature_space(options) || stays_sparse));
      },
      has_start(options) ? 0 : tuning::kGpuSearchSeconds);
}

template <class T>
Fit fit_and_assign(Context::State& context, Engine<T>& engine, const Residence<T>& rows,
                   const Options& options, const Assignment<T>& out) {
  const bool totals_later = !in_feature_space(options) && options.most_clusters == 0;
  Trial trial = fit_rows(context, rows.engine(), rows.rows(), options,
                         totals_later ? Totalling::by_caller : Totalling::here);
  if (!totals_later && out.labels.size + out.memberships.size + out.distances.size == 0)
    return trial;
  Points<T> points = rows.points();
  Held<T> with_selves = rows.rows();
  if (options.kernel == Kernel::precomputed) {
    Geometry<T>(engine, trial.model, {}, {}).add_selves(with_selves);
    points.diagonal = with_selves.selves;
  }
  const Totals totals = assign_in_pieces(context.threads, engine, trial.model, points, out, true);
  if (totals_later) {
    trial.set_totals(totals);
    trial.compared = {trial.quality};
  }
  return trial;
}

}  // namespace

template <class T>
Fit fit(Context& context, const Points<T>& points, const Options& options,
        const Assignment<T>& out) {
  check(options, points.rows, points.columns);
  if (options.most_clusters > options.clusters && out.memberships.size + out.distances.size != 0)
    throw Error("the fit of a range of counts gives only labels: assign the rows after it");
  check_outputs(points, out, options.clusters, options.clusters);
  check_layout(points);
  const Model blank;
  if (const UsedColumns<T> used(points, blank);
      used.pays() && !in_feature_space(options) && options.start_centres.empty()) {
    Fit narrow = fit(context, used.points(), options, out);
    narrow.model = used.widen(std::move(narrow.model));
    return narrow;
  }
  const Options chosen = choose_kernel(options);
  return fit_on_best_engine(context, points, chosen,
                            [&](Engine<T>& engine, const Residence<T>& rows) {
                              return fit_and_assign(context.state(), engine, rows, chosen, out);
                            });
}

template <class T>
Fit partial_fit(Context& context, const Fit& former, const Points<T>& batch, const Options& options,
                const Assignment<T>& out) {
  const bool is_first = former.model.centres.empty();
  check_batch(former, options, batch.rows, batch.columns);
  const std::size_t clusters = is_first ? options.clusters : former.model.groups();
  check_outputs(batch, out, clusters, clusters);
  check_layout(batch);
  if (const UsedColumns<T> used(batch, former.model);
      used.pays() && !(is_first && has_start(options))) {
    Fit narrow =
        partial_fit(context, {used.narrow(), {}, {}, former.masses}, used.points(), options, out);
    narrow.model = used.widen(std::move(narrow.model));
    return narrow;
  }
  const Options own = is_first ? choose_kernel(options)
                               : Options{.clusters = static_cast<std::uint32_t>(clusters),
                                         .fuzziness = options.fuzziness,
                                         .gamma = options.gamma,
                                         .max_iterations = 2,
                                         .seed = options.seed,
                                         .method = options.method};
  return fit_on_best_engine(
      context, batch, own, [&](Engine<T>& engine, const Residence<T>& rows) -> Fit {
        Trial trial = is_first
                          ? begin_batches(context.state(), rows.engine(), rows.rows(), own)
                          : add_batch(context.state(), rows.engine(), rows.rows(), own, former);
        trial.set_totals(assign_in_pieces(context.state().threads, engine, trial.model,
                                          rows.points(), out, true));
        trial.compared = {trial.quality};
        return trial;
      });
}

template <class T>
Fit fit(Context& context, const Shards& shards, const Options& options) {
  const Held<T> rows = rows_of<T>(shards);
  check(options, rows.count, shards.columns);
  if (in_feature_space(options) || !options.start_labels.empty() ||
      options.method != Method::automatic)
    throw Error(
        "rows in shards are fitted in input space, by the default method, and not from labels");
  if (std::ranges::min(shards.rows) == 0) throw Error("a shard has no rows");
  return fit_rows(context.state(), *shard_engine<T>(context.state(), shards), rows,
                  choose_kernel(options), Totalling::here);
}

template <class T>
Fit fit_classes(Context& context, const Points<T>& points, std::span<const std::int32_t> labels,
                const Options& options) {
  check(options, points.rows, points.columns, labels);
  check_layout(points);
  return fit_on_best_engine(context, points, options, [&](Engine<T>&, const Residence<T>& rows) {
    return fit_each_class(context.state(), rows.engine(), rows.rows(), labels,
                          choose_kernel(options));
  });
}

#define WARPCOMB_DEFINE(T)                                                            \
  template Fit fit(Context&, const Points<T>&, const Options&, const Assignment<T>&); \
  template Fit partial_fit(Context&, const Fit&, const Points<T>&, const Options&,    \
                           const Assignment<T>&);                                     \
  template Fit fit<T>(Context&, const Shards&, const Options&);                       \
  template Fit fit_classes(Context&, const Points<T>&, std::span<const std::int32_t>, \
                           const Options&);
WARPCOMB_DEFINE(float)
WARPCOMB_DEFINE(double)

}  // namespace warpcomb::cluster
