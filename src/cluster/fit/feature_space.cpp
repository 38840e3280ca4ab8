// The fit in the feature space of a Gaussian, polynomial or precomputed kernel.
#include <algorithm>
#include <numeric>

#include "cluster/checks.hpp"
#include "cluster/fit/problem.hpp"
#include "cluster/fit/prototypes.hpp"
#include "cluster/fit/validity.hpp"
#include "cluster/init/kmeans_pp.hpp"
#include "cluster/init/spectral.hpp"
#include "cluster/neighbours/neighbour_graph.hpp"

namespace warpcomb::cluster {
namespace {

/// One run of iterations over some rows, exact or through landmarks.
template <class T>
class FeatureDescent {
 public:
  /// `numbers` gives each row's place among all, or is null if these are all.
  FeatureDescent(const Problem<T>& problem, const Held<T>& rows,
                 const std::vector<std::uint64_t>* numbers, const Landmarks* landmarks,
                 std::uint32_t clusters, double fuzziness)
      : problem_(problem),
        rows_(rows),
        numbers_(numbers),
        landmarks_(landmarks),
        clusters_(clusters),
        fuzziness_(fuzziness) {
    if (landmarks != nullptr)
      marks_ =
          geometry_.hold(problem.sample.values_of(landmarks->rows()), landmarks->rows().size());
  }

  Outcome from(const Model& model) {
    Prototypes<T> start(geometry_, model);
    if (model.kernel == Kernel::precomputed && numbers_ != nullptr) {
      start.anchors = rows_;
      start.coefficients.data =
          start.coefficients.keep(engine_.gather(start.coefficients, *numbers_));
      start.coefficients.count = rows_.count;
    }
    geometry_.multiply(start.anchors, start.coefficients, rows_, products_.get());
    Held<T> coefficients;
    share(start, coefficients, false);
    return iterate(coefficients, true, tolerance_of(problem_.options));
  }

  Outcome from(const std::vector<std::int32_t>& labels, double tolerance) {
    return iterate(problem_.mark(rows_, labels, clusters_), false, tolerance);
  }

 private:
  Outcome iterate(Held<T> coefficients, bool has_memberships, double tolerance) {
    // Below this, a step that is no smaller than the last is rounding.
    const double noise = 1000 * kEpsilon<T> * std::clamp(0.1 / (fuzziness_ - 1), 1.0, 10.0);
    Outcome outcome{problem_.blank, {}, {}, HUGE_VAL, {}};
    for (double former = HUGE_VAL;; has_memberships = true) {
      const Prototypes<T> prototypes = move_to(coefficients);
      Held<T> next;
      const Tally tally = share(prototypes, next, has_memberships);
      const double change = has_memberships ? std::sqrt(tally.sums[2] / problem_.weight) : HUGE_VAL;
      const bool is_still = change <= tolerance || (change <= noise && change >= former);
      outcome.progress = {outcome.progress.iterations + 1, is_still && tolerance != 0};
      outcome.totals = {tally.sums[0], tally.sums[1]};
      if (outcome.progress.converged ||
          outcome.progress.iterations == problem_.options.max_iterations) {
        outcome.totals.inertia =
            prototypes.share(engine_, fuzziness_, {.rows = rows_, .products = products_.get()})
                .sums[2];
        describe(prototypes, coefficients, outcome);
        return outcome;
      }
      former = change;
      coefficients = std::move(next);
    }
  }

  /// The rows' means under `coefficients`, or their projections. It leaves the rows' products.
  Prototypes<T> move_to(const Held<T>& coefficients) {
    if (landmarks_ == nullptr) {
      geometry_.multiply(rows_, coefficients, rows_, products_.get());
      return {engine_, rows_, coefficients, products_.get()};
    }
    const std::size_t count = marks_.count;
    geometry_.multiply(rows_, coefficients, marks_, own_products_.get());
    const std::vector<double> sums = engine_.fetch(own_products_.get(), count * clusters_);
    const Prototypes<T> means(engine_, rows_, coefficients, nullptr);
    const double to_sample_units = geometry_.factor() / problem_.pairwise().factor();
    std::vector<double> projected(sums.size());
    problem_.context.threads.parallel_for(clusters_, [&](std::size_t k) {
      if (means.inverse_totals[k] == 0) return;
      std::vector<double> column(count);
      for (std::size_t a = 0; a < count; ++a)
        column[a] = sums[a * clusters_ + k] * means.inverse_totals[k] * to_sample_units;
      column = landmarks_->project(column);
      for (std::size_t a = 0; a < count; ++a) projected[a * clusters_ + k] = column[a];
    });
    Held<T> weights{{nullptr, count, clusters_}};
    weights.data = weights.keep(engine_.template place<T>(projected));
    geometry_.multiply(marks_, weights, marks_, own_products_.get());
    geometry_.multiply(marks_, weights, rows_, products_.get());
    return {engine_, marks_, weights, own_products_.get()};
  }

  Tally share(const Prototypes<T>& prototypes, Held<T>& coefficients, bool has_former) {
    const Array<T> next = engine_.template make<T>(rows_.count * clusters_);
    coefficients = {{next.get(), rows_.count, clusters_}, {next}};
    return prototypes.share(engine_, fuzziness_,
                            {.rows = rows_,
                             .products = products_.get(),
                             .memberships = memberships_.get(),
                             .coefficients = next.get(),
                             .has_former = has_former});
  }

  void describe(const Prototypes<T>& prototypes, const Rows<T>& coefficients, Outcome& outcome) {
    Model& model = outcome.model;
    model.fuzziness = fuzziness_;
    model.centres = geometry_.means(rows_, coefficients);
    for (const double spread : prototypes.spreads)
      model.spreads.push_back(spread == kEmptySpread ? spread : spread * geometry_.factor());
    describe_anchors(prototypes, model);
    std::vector<std::uint64_t> sampled = problem_.sample.rows;
    if (numbers_ != nullptr) std::iota(sampled.begin(), sampled.end(), 0);
    outcome.leaders =
        leaders_of(engine_.pick({memberships_.get(), rows_.count, clusters_}, sampled), clusters_);

    const std::vector<Tally> pairs = engine_.tally(
        prototypes.anchors.count, std::uint64_t{clusters_} * (clusters_ / 2 + 1),
        AddSpreads<T>{prototypes.coefficients, (landmarks_ ? own_products_ : products_).get()});
    for (std::size_t j = clusters_; j < pairs.size(); ++j) {
      const std::size_t k = j % clusters_;
      const std::size_t l = (k + j / clusters_) % clusters_;
      const double distance =
          pairs[j].sums[1] * prototypes.inverse_totals[k] * prototypes.inverse_totals[l] -
          prototypes.spreads[k] - prototypes.spreads[l];
      outcome.separation = std::clamp(distance, 0.0, outcome.separation);
    }
  }

  /// A precomputed kernel keeps a place for each of its rows. Others keep the rows that count.
  void describe_anchors(const Prototypes<T>& prototypes, Model& model) {
    const std::size_t count = prototypes.anchors.count;
    const std::vector<T> all = engine_.fetch(prototypes.coefficients.data, count * clusters_);
    const bool is_precomputed = model.kernel == Kernel::precomputed;
    std::vector<std::uint64_t> kept;
    if (is_precomputed) model.coefficients.resize(problem_.all.count * clusters_);
    for (std::size_t i = 0; i < count; ++i) {
      const T* row = &all[i * clusters_];
      if (std::all_of(row, row + clusters_, [](T value) { return value == 0; })) continue;
      const std::size_t at = !is_precomputed ? kept.size() : numbers_ ? (*numbers_)[i] : i;
      kept.push_back(i);
      if (!is_precomputed) model.coefficients.resize(kept.size() * clusters_);
      for (std::uint32_t k = 0; k < clusters_; ++k)
        model.coefficients[at * clusters_ + k] = row[k] * prototypes.inverse_totals[k];
    }
    model.anchors = is_precomputed
                        ? engine_.pick({problem_.all.selves, 1, problem_.all.columns}, {0})
                        : engine_.pick(prototypes.anchors, kept);
  }

  const Problem<T>& problem_;
  Engine<T>& engine_ = problem_.engine;
  const Geometry<T>& geometry_ = problem_.geometry;
  const Held<T>& rows_;
  const std::vector<std::uint64_t>* numbers_;
  const Landmarks* landmarks_;
  Held<T> marks_;
  std::uint32_t clusters_;
  double fuzziness_;
  Array<T> memberships_ = engine_.template make<T>(rows_.count * clusters_);
  Array<double> products_ = engine_.template make<double>(rows_.count * clusters_);
  Array<double> own_products_ =
      engine_.template make<double>(landmarks_ ? landmarks_->rows().size() * clusters_ : 0);
};

template <class T>
class FeatureFitter final : public Fitter {
 public:
  FeatureFitter(const Problem<T>& problem, std::uint32_t clusters)
      : problem_(problem), clusters_(clusters) {
    const bool is_large =
        problem.all.count > tuning::kMaxExactRows && problem.blank.kernel != Kernel::precomputed;
    if (const std::uint32_t most =
            problem.options.landmarks.value_or(is_large ? tuning::kDefaultLandmarks : 0))
      landmarks_.emplace(threads_, problem.pairwise(), most, problem.options.seed);
  }

  // The objective alone would often cut rings in halves. So of the fits from two initialisations,
  // the one that parts fewer neighbours wins.
  Outcome search(Attempt attempt) override {
    const double fuzziness = attempt.fuzziness;
    if (initialisations_.empty()) initialise();
    const Landmarks* landmarks = problem_.sample.is_whole && landmarks_ ? &*landmarks_ : nullptr;
    FeatureDescent<T> descent(problem_, problem_.sampled, &problem_.sample.rows, landmarks,
                              clusters_, fuzziness);
    Outcome best;
    std::tuple<bool, double, double> lowest;
    for (const std::vector<std::int32_t>& start : initialisations_) {
      Outcome outcome = descent.from(start, kRoughTolerance);
      const double cut = graph_.normalised_cut(harden(outcome.leaders), clusters_);
      const bool collapsed = has_collapsed(problem_.sample, outcome.leaders, clusters_);
      const double objective = outcome.totals.objective;
      if (!best.leaders.empty() && std::tuple(collapsed, cut, objective) >= lowest) continue;
      best = std::move(outcome);
      lowest = {collapsed, cut, objective * kClearlyLower};
    }
    sort_prototypes(best);
    return judged(problem_.sample.is_whole ? descent.from(best.model) : best);
  }

  Outcome refine(const Model& start, Attempt /*attempt*/) override {
    return judged(over_all(start.fuzziness).from(start));
  }

  Outcome follow(Attempt attempt) override {
    const double fuzziness = attempt.fuzziness;
    const Options& options = problem_.options;
    if (!options.start_labels.empty())
      return over_all(fuzziness).from(options.start_labels, tolerance_of(options));
    Model start = problem_.blank;
    start.anchors = options.start_centres;
    start.spreads.resize(clusters_);
    start.coefficients.resize(std::size_t{clusters_} * clusters_);
    for (std::size_t k = 0; k < clusters_; ++k) start.coefficients[k * clusters_ + k] = 1;
    return over_all(fuzziness).from(start);
  }

 private:
  FeatureDescent<T> over_all(double fuzziness) {
    return {problem_,  problem_.all, nullptr, landmarks_ ? &*landmarks_ : nullptr,
            clusters_, fuzziness};
  }

  [[nodiscard]] Outcome judged(Outcome outcome) const {
    const auto separates = [&](const std::vector<std::int32_t>& labels) {
      return is_separating(graph_.normalised_cut(labels, clusters_), clusters_);
    };
    outcome.is_separated = separates(harden(outcome.leaders));
    outcome.has_drifted = !outcome.is_separated && separates(initialisations_[0]);
    return outcome;
  }

  void initialise() {
    const std::vector<Initialisation> results =
        kmeans_pp(threads_, problem_.pairwise(), clusters_, problem_.options);
    // The Gaussian has the same neighbours as the plain distance, which does not level off.
    const KernelDistances& pairwise = problem_.pairwise();
    graph_ = problem_.blank.kernel == Kernel::gaussian
                 ? join_nearest(threads_, pairwise.plain(problem_.sample), clusters_)
                 : join_nearest(threads_, pairwise, clusters_);
    const Options& options = problem_.options;
    initialisations_ = {clusters_ == 1
                            ? Labels(graph_.size())
                            : Spectrum(threads_, graph_, clusters_, 0, options.seed)
                                  .split(clusters_, problem_.sample.weights.data(), options),
                        std::ranges::min_element(results, {}, &Initialisation::potential)->nearest};
  }

  const Problem<T>& problem_;
  Threads& threads_ = problem_.context.threads;
  std::uint32_t clusters_;
  std::optional<Landmarks> landmarks_;
  Graph graph_;
  std::vector<std::vector<std::int32_t>> initialisations_;
};

}  // namespace

void sort_prototypes(Outcome& outcome) {
  Model& model = outcome.model;
  const std::size_t clusters = model.prototypes();
  const auto width = std::ssize(model.mean);
  std::vector<std::pair<std::vector<double>, std::size_t>> order;
  for (auto centre = model.centres.begin(); order.size() < clusters; centre += width)
    order.emplace_back(std::vector(centre, centre + width), order.size());
  std::ranges::sort(order);
  model.centres.clear();
  for (const auto& [centre, k] : order)
    model.centres.insert(model.centres.end(), centre.begin(), centre.end());
  for (std::vector<double>* columns : {&model.spreads, &model.coefficients}) {
    const std::vector<double> former = *columns;
    for (std::size_t at = 0; at < former.size(); ++at)
      (*columns)[at] = former[at - at % clusters + order[at % clusters].second];
  }
  std::vector<std::int32_t> places(clusters);
  for (std::int32_t place = 0; const auto& [centre, k] : order) places[k] = place++;
  for (Leaders& row : outcome.leaders) {
    row.cluster = places[row.cluster];
    row.runner_up = places[row.runner_up];
  }
}

template <class T>
std::unique_ptr<Fitter> in_feature_space(const Problem<T>& problem, std::uint32_t clusters) {
  return std::make_unique<FeatureFitter<T>>(problem, clusters);
}

template std::unique_ptr<Fitter> in_feature_space(const Problem<float>&, std::uint32_t);
template std::unique_ptr<Fitter> in_feature_space(const Problem<double>&, std::uint32_t);

}  // namespace warpcomb::cluster
