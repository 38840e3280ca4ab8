#include "cluster/fit/fit_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/checks.hpp"
#include "cluster/fit/validity.hpp"
#include "cluster/init/default_gamma.hpp"

namespace warpcomb::cluster {
namespace {

template <class T>
std::unique_ptr<Fitter> fitter_for(const Problem<T>& problem, std::uint32_t clusters) {
  if (problem.options.kernel == Kernel::neighbours) return among_neighbours(problem, clusters);
  if (in_feature_space(problem.options)) return in_feature_space(problem, clusters);
  if (!problem.sample.is_whole) return in_used_columns(problem, clusters);
  return problem.sampled.offsets == nullptr ? in_span_of_rows(problem, clusters)
                                            : in_input_space(problem, clusters);
}

/// Lowers a default fuzziness while the fit collapses or drifts. If that never helps, the first fit
/// that did not collapse stands; or else the crispest in input space, where that is still k-means,
/// and the default's in feature space.
template <class T>
Outcome fit_without_collapse(const Problem<T>& problem, Fitter& fitter, std::uint32_t clusters) {
  const auto collapsed = [&](const Outcome& outcome) {
    return has_collapsed(problem.sample, outcome.leaders, clusters);
  };
  const auto fit = [&](Attempt attempt) {
    if (has_start(problem.options)) return fitter.follow(attempt);
    Outcome outcome = fitter.search(attempt);
    const bool is_flawed = outcome.has_drifted || collapsed(outcome);
    if (problem.sample.is_whole || (is_flawed && !attempt.is_final)) return outcome;
    Outcome refined = fitter.refine(outcome.model, attempt);
    refined.widening = outcome.widening;
    return refined;
  };
  constexpr long kMaxPower = 640;
  std::optional<double> fallback;
  // Each has a whole power, 1 / (m - 1).
  for (auto power = std::lround(1 / (problem.blank.fuzziness - 1));
       !problem.options.fuzziness && power <= kMaxPower; power *= 2) {
    const double fuzziness = static_cast<double>(power + 1) / static_cast<double>(power);
    if (power == kMaxPower && !in_feature_space(problem.options) && !has_start(problem.options))
      return fit({fuzziness, true});
    if (fitter.would_collapse(fuzziness)) continue;
    Outcome outcome = fit({fuzziness, false});
    if (collapsed(outcome)) continue;
    if (!outcome.has_drifted) return outcome;
    fallback = fallback.value_or(fuzziness);
  }
  return fit({fallback.value_or(problem.blank.fuzziness), true});
}

template <class T>
Trial fit_counts(const Problem<T>& problem, Totalling totalling) {
  const Options& options = problem.options;
  const auto rank = [](const Quality& each) {
    return std::tuple(!each.collapsed, each.separated, each.silhouette);
  };
  Trial best;
  std::vector<Quality> compared;
  for (std::uint32_t clusters = options.clusters;
       clusters <= std::max(options.clusters, options.most_clusters); ++clusters) {
    Trial next = fit_count(problem, clusters, totalling);
    compared.push_back(next.quality);
    if (compared.size() == 1 || rank(next.quality) > rank(best.quality)) best = std::move(next);
  }
  best.compared = std::move(compared);
  return best;
}

/// About the sums of u^m K: those of u K over the rows that each centre is nearest to.
template <class T>
std::vector<double> masses_of(const Problem<T>& problem, const std::vector<Leaders>& leaders,
                              const Quality& quality) {
  std::vector<double> masses(quality.clusters);
  const bool is_gaussian = problem.blank.kernel == Kernel::gaussian;
  for (std::size_t i = 0; const Leaders& row : leaders) {
    masses[row.cluster] += problem.sample.weights[i++] / problem.all.weight_scale * row.membership *
                           (is_gaussian ? 1 - row.distance : 1);
  }
  return masses;
}

}  // namespace

void Trial::set_totals(const Totals& totals) {
  quality.objective = totals.objective;
  quality.inertia = totals.inertia;
  quality.partition_coefficient = totals.squares / weight;
  quality.xie_beni = separation == 0 ? HUGE_VAL : totals.objective / weight / separation;
}

template <class T>
Trial fit_count(const Problem<T>& problem, std::uint32_t clusters, Totalling totalling) {
  const Options& options = problem.options;
  check_fuzziness(problem.blank.fuzziness, clusters, 8 * sizeof(T));
  const std::unique_ptr<Fitter> fitter = fitter_for(problem, clusters);
  Outcome outcome = fit_without_collapse(problem, *fitter, clusters);
  if (totalling == Totalling::here) fitter->add_totals(outcome);
  Trial trial;
  trial.quality = {
      .clusters = clusters,
      .fuzziness = outcome.model.fuzziness,
      .iterations = outcome.progress.iterations,
      .converged = outcome.progress.converged,
      .collapsed = has_collapsed(problem.sample, outcome.leaders, clusters),
      .lowered = !options.fuzziness && outcome.model.fuzziness < problem.blank.fuzziness,
      .separated = outcome.is_separated,
      .silhouette = {}};
  if (options.most_clusters != 0)
    trial.quality.silhouette = fuzzy_silhouette(problem, outcome.leaders, clusters);
  const double weight_scale = problem.all.weight_scale;
  trial.model = std::move(outcome.model);
  trial.weight = problem.weight / weight_scale;
  trial.separation = problem.geometry.to_true(outcome.separation);
  trial.widening = outcome.widening;
  trial.uncovered = uncovered_share(problem.sample, outcome.leaders);
  if (!in_feature_space(options)) trial.masses = masses_of(problem, outcome.leaders, trial.quality);
  trial.set_totals(
      problem.geometry.to_true(outcome.totals, in_feature_space(options), weight_scale));
  return trial;
}

std::size_t sample_size(const Options& options, std::size_t rows) {
  constexpr std::size_t kRowsForEachCluster = 128;
  if (options.kernel == Kernel::neighbours)
    return options.landmarks == 0U ? rows : options.landmarks.value_or(tuning::kGraphRows);
  const std::size_t most = std::max(options.clusters, options.most_clusters);
  return std::max(kSampleRows, in_feature_space(options) ? 0 : kRowsForEachCluster * most);
}

template <class T>
PlacedSample<T> sample_for(Threads& threads, Engine<T>& engine, const Rows<T>& rows,
                           const Model& model, const ColumnStats& stats, const Options& options) {
  const SampleSize size{sample_size(options, rows.count),
                        std::max(options.clusters, options.most_clusters),
                        in_feature_space(options) && rows.offsets == nullptr};
  return draw_sample(threads, engine, rows, model, stats, size, options.seed);
}

template <class T>
ColumnStats check_and_measure(Engine<T>& engine, Held<T>& rows, const Options& options) {
  check_values(engine, rows);
  const double weight = weigh(engine, rows);
  return options.kernel == Kernel::precomputed
             ? ColumnStats{weight, {}, {}, {}}
             : column_stats(engine, rows, weight, options.standardize);
}

template <class T>
Trial fit_rows(Context::State& context, Engine<T>& engine, Held<T> rows, const Options& options,
               Totalling totalling) {
  const ColumnStats stats = check_and_measure(engine, rows, options);
  Model model = settle_kernel(options, stats);
  const PlacedSample<T> sample = sample_for(context.threads, engine, rows, model, stats, options);
  if (const auto most = std::max(options.clusters, options.most_clusters); sample.size() < most) {
    throw Error(fmt::format("{} clusters need as many distinct rows, but there {} {}", most,
                            sample.size() == 1 ? "is" : "are", sample.size()));
  }
  const bool chooses_gamma = !options.gamma && options.kernel == Kernel::gaussian;
  if (chooses_gamma) model.gamma /= share_without_outliers(engine, sample, model);
  const auto widened = [&](double widening) {
    model.gamma /= widening;
    return fit_counts(Problem<T>(context, engine, rows, stats.weight, options, model, sample),
                      totalling);
  };
  Trial first = widened(1);
  if (!chooses_gamma || in_feature_space(options) || has_start(options)) return first;
  if (first.widening > 1 && std::isnormal(model.gamma / first.widening))
    return widened(first.widening);
  if (first.uncovered < 0.01) return first;
  // The uncovered rows are a cluster, not outliers, if a wider kernel puts a centre among them.
  const Problem<T> narrow(context, engine, rows, stats.weight, options, model, sample);
  Trial wide = widened(16);
  const std::vector<Leaders> leaders = engine.find_leaders(
      narrow.pass(narrow.sampled, narrow.geometry.place_centres(wide.model.centres).get(),
                  wide.model.prototypes(), Fuzzifier<T>::crisp()));
  return uncovered_share(sample, leaders) < first.uncovered / 2 ? wide : first;
}

#define WARPCOMB_DEFINE(T)                                                                \
  template ColumnStats check_and_measure(Engine<T>&, Held<T>&, const Options&);           \
  template PlacedSample<T> sample_for(Threads&, Engine<T>&, const Rows<T>&, const Model&, \
                                      const ColumnStats&, const Options&);                \
  template Trial fit_count(const Problem<T>&, std::uint32_t, Totalling);                  \
  template Trial fit_rows(Context::State&, Engine<T>&, Held<T>, const Options&, Totalling);
WARPCOMB_DEFINE(float)
WARPCOMB_DEFINE(double)

}  // namespace warpcomb::cluster
