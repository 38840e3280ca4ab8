// The fit whose prototypes lie among the rows: fuzzy c-means (Bezdek, 1981), plain or with a
// Gaussian kernel.
#include <algorithm>
#include <numeric>
#include <span>

#include "cluster/checks.hpp"
#include "cluster/fit/descent.hpp"
#include "cluster/fit/validity.hpp"
#include "cluster/init/far_groups.hpp"
#include "cluster/init/search.hpp"
#include "cluster/rows/bring.hpp"

namespace warpcomb::cluster {
namespace {

/// See Goal::plateau. Local minima lie a hundred times as far apart.
constexpr double kPlateau = 5e-6, kRoughPlateau = 3e-5;
/// See Pass::negligible. A descent that may end on a plateau takes far longer steps than this.
constexpr double kNegligible = 1e-4;

template <class T>
class InputFitter final : public Fitter {
 public:
  InputFitter(const Problem<T>& problem, std::uint32_t clusters)
      : problem_(problem), clusters_(clusters) {}

  // Both tests are of the crisp start: a trial costs ten times as much. The more clusters there
  // are, the likelier it is that one of them collapses. But where the sample is a small share of
  // the rows, a doubtful trial pays, since a fuzzier fit needs fewer passes over them all.
  bool would_collapse(double fuzziness) override {
    const bool is_cheap = problem_.all.count > 8 * problem_.sample.size();
    const double least_membership =
        is_cheap ? 0.55 : std::min(0.65 + 0.02 * std::log2(clusters_), 0.8);
    if (has_start(options_) || clusters_ == 1) return false;
    if (!critical_power_) critical_power_ = find_critical_power(starts().front());
    if (fuzziness / (fuzziness - 1) < *critical_power_) return true;
    const PlacedSample<T> some = thin_out(engine_, problem_.sample, 500);
    const Array<T> centres = engine_.template place<T>(starts().front().values);
    double excess = 0;
    for (std::size_t i = 0; const Leaders& row :
                            engine_.find_leaders(pass_over(some.placed, centres.get(), fuzziness)))
      excess += some.weights[i++] * (row.membership - least_membership);
    return excess < 0;
  }

  Outcome search(Attempt attempt) override {
    const Goal rough{kRoughTolerance, kRoughPlateau};
    const Goal last = problem_.sample.is_whole ? final_goal(problem_.sampled) : rough;
    const Goal first = starts().size() == 1 ? last : rough;
    Run best;
    for (const CentreSet<T>& start : starts()) {
      Run next = descend(problem_.sampled, start.values, attempt, first);
      if (best.centres.empty() ||
          std::pair(next.has_collapsed, next.progress.objective) <
              std::pair(best.has_collapsed, best.progress.objective * kClearlyLower))
        best = std::move(next);
    }
    const bool seeks_groups = options_.kernel == Kernel::gaussian && !options_.gamma;
    const bool is_lost = best.has_collapsed && !attempt.is_final;
    const double widening = seeks_groups && !is_lost ? serve_far_groups(best, attempt, first) : 1;
    if (first != last && !is_lost) best = descend(problem_.sampled, best.centres, attempt, last);
    Outcome outcome = describe(sorted(std::move(best)), attempt);
    outcome.widening = widening;
    return outcome;
  }

  Outcome refine(const Model& start, Attempt attempt) override {
    const Goal goal = final_goal(problem_.all);
    return describe(sorted(descend(problem_.all, framed(start.centres), attempt, goal)), attempt);
  }

  // The first steps decide where a start leads, so they are the textbook's.
  Outcome follow(Attempt attempt) override {
    constexpr std::uint32_t kPlainIterations = 20;
    const std::vector<T> start =
        framed(options_.start_labels.empty() ? options_.start_centres : means_of_labels());
    const Goal goal{tolerance_of(options_)};
    return describe(descend(problem_.all, start, attempt, goal, kPlainIterations), attempt);
  }

  void add_totals(Outcome& outcome) override {
    const Array<T> centres = geometry_.place_centres(outcome.model.centres);
    Pass<T> pass = pass_over(problem_.all, centres.get(), outcome.model.fuzziness);
    pass.job = Job::assign;
    const Array<double> sums = engine_.template make<double>(Totals::kSize);
    engine_.run(pass, sums.get());
    engine_.receive(sums.get(), sizeof outcome.totals, &outcome.totals);
  }

 private:
  /// The end of one descent.
  struct Run {
    std::vector<T> centres;  ///< In the frame.
    Progress progress;
    std::vector<Leaders> leaders;  ///< Of the sample.
    bool has_collapsed = false;
  };

  const std::vector<CentreSet<T>>& starts() {
    if (starts_.empty()) starts_ = search_starts(problem_, clusters_);
    return starts_;
  }

  /// Two centres at a distance S, whose rows lie at D from them, draw together unless m / (m - 1)
  /// is more than about 2 D / S.
  [[nodiscard]] double find_critical_power(const CentreSet<T>& centres) const {
    std::vector<double> errors(clusters_);
    std::vector<double> weights(clusters_);
    for (std::size_t i = 0; const Leaders& row : centres.find_leaders()) {
      errors[row.cluster] += problem_.sample.weights[i] * row.distance;
      weights[row.cluster] += problem_.sample.weights[i++];
    }
    double highest = 0;
    for (const Leaders& centre : centres.find_neighbours()) {
      const std::size_t a = centre.cluster;
      const std::size_t b = centre.runner_up;
      const double power =
          2 * (errors[a] + errors[b]) / (weights[a] + weights[b]) / centre.next_distance;
      if (std::isfinite(power)) highest = std::max(highest, power);
    }
    return highest;
  }

  [[nodiscard]] std::vector<T> framed(const std::vector<double>& centres) const {
    return engine_.fetch(geometry_.place_centres(centres).get(), centres.size());
  }

  [[nodiscard]] std::vector<double> unframed(const std::vector<T>& centres) const {
    return geometry_.fetch_centres(engine_.template place<T>(centres).get(), clusters_);
  }

  [[nodiscard]] std::vector<double> means_of_labels() const {
    std::vector<std::vector<std::uint64_t>> members(clusters_);
    for (std::uint64_t i = 0; const std::int32_t label : options_.start_labels)
      members[label].push_back(i++);
    const Rows<T>& all = problem_.all;
    std::vector<double> medians(columns_);
    std::ranges::transform(problem_.sample.extents, medians.begin(), &Extent::median);
    std::vector<double> means;
    for (const std::vector<std::uint64_t>& own : members) {
      Held<T> rows = take(engine_, all, own);
      auto weight = static_cast<double>(own.size());
      if (all.weights != nullptr) {
        rows.weights = rows.keep(engine_.gather({all.weights, all.count, 1}, own));
        rows.weight_scale = all.weight_scale;
        weight =
            moments<T>(engine_, {rows.weights, rows.count, 1}, {0}, {all.weight_scale})[0].sums[0];
      }
      const std::vector<Tally> sums =
          moments(engine_, rows, medians, std::vector<double>(columns_, 1));
      for (std::size_t j = 0; j < columns_; ++j)
        means.push_back(medians[j] + (weight == 0 ? 0 : sums[j].sums[0] / weight));
    }
    return means;
  }

  [[nodiscard]] Pass<T> pass_over(const Rows<T>& rows, const T* centres, double fuzziness) const {
    return problem_.pass(rows, centres, clusters_, Fuzzifier<T>::of(fuzziness));
  }

  /// Where passes are cheap, the default goes all the way.
  [[nodiscard]] Goal final_goal(const Rows<T>& rows) const {
    const double cost = pass_cost(static_cast<double>(rows.count), columns_, clusters_);
    if (options_.tolerance || cost < tuning::kCheapPass) return {tolerance_of(options_)};
    return {kDefaultTolerance, kPlateau};
  }

  [[nodiscard]] Run judged(const T* centres, Progress progress, double fuzziness) const {
    Run run{engine_.fetch(centres, std::size_t{clusters_} * columns_), progress,
            engine_.find_leaders(pass_over(problem_.sampled, centres, fuzziness))};
    run.has_collapsed = has_collapsed(problem_.sample, run.leaders, clusters_);
    return run;
  }

  /// The first steps are `plain`; with no tolerance, all are.
  Run descend(const Rows<T>& rows, const std::vector<T>& start, Attempt attempt, Goal goal,
              std::uint32_t plain = 0) const {
    const std::uint32_t most = options_.max_iterations;
    const Array<T> centres = engine_.template place<T>(start);
    Pass<T> pass = pass_over(rows, centres.get(), attempt.fuzziness);
    if (goal.plateau != 0) pass.negligible = kNegligible;
    Progress before;
    if (plain != 0 || goal.tolerance == 0) {
      const Stop stop{goal.tolerance == 0 ? most : std::min(plain, most), goal.tolerance};
      before = engine_.iterate(pass, centres.get(), stop,
                               engine_.template make<double>(pass.sum_count()).get());
      if (before.converged || before.iterations == most)
        return judged(centres.get(), before, attempt.fuzziness);
    }
    Descent<T> descent(engine_, pass);
    const std::uint32_t left = most - before.iterations;
    for (std::uint64_t stage = attempt.is_final ? left : 4;; stage *= 2) {
      Progress progress = descent.run(goal, std::min<std::uint64_t>(stage, left));
      progress.iterations += before.iterations;
      Run run = judged(descent.centres(), progress, attempt.fuzziness);
      if (progress.converged || stage >= left || run.has_collapsed) return run;
    }
  }

  /// Moves some centres to far groups, if they stay there: one in the tail of a cluster slides back
  /// into it. Returns FarCentres::widening.
  double serve_far_groups(Run& run, Attempt attempt, Goal goal) const {
    const Sample& sample = problem_.sample;
    Sample uncovered{uncovered_rows(run.leaders, columns_, problem_.sampled.offsets != nullptr),
                     {},
                     {},
                     false,
                     sample.extents,
                     sample.row_weight};
    if (uncovered.rows.empty()) return 1;
    uncovered.values = engine_.pick(problem_.sampled, uncovered.rows);
    for (const std::uint64_t i : uncovered.rows) uncovered.weights.push_back(sample.weights[i]);
    Model model = problem_.blank;
    model.centres = unframed(run.centres);
    const FarCentres start =
        move_to_far_groups(problem_.context, model, sample, run.leaders, std::move(uncovered));
    if (start.centres.empty()) return 1;
    Run moved = descend(problem_.sampled, framed(start.centres), attempt, goal);
    if (!start.has_held(model, model.centres, unframed(moved.centres))) return 1;
    run = std::move(moved);
    return start.widening;
  }

  [[nodiscard]] Run sorted(Run run) const {
    const std::vector<T> former = run.centres;
    const auto centre = [&](std::size_t k) {
      return std::span(former).subspan(k * columns_, columns_);
    };
    std::vector<std::size_t> order(clusters_);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::ranges::lexicographical_compare, centre);
    std::vector<std::int32_t> places(clusters_);
    for (std::size_t k = 0; k < clusters_; ++k) {
      std::ranges::copy(centre(order[k]), &run.centres[k * columns_]);
      places[order[k]] = static_cast<std::int32_t>(k);
    }
    for (Leaders& row : run.leaders) {
      row.cluster = places[row.cluster];
      row.runner_up = places[row.runner_up];
    }
    return run;
  }

  [[nodiscard]] Outcome describe(Run run, Attempt attempt) const {
    Outcome outcome{problem_.blank, run.progress, {}, HUGE_VAL, std::move(run.leaders)};
    outcome.model.fuzziness = attempt.fuzziness;
    outcome.model.centres = unframed(run.centres);
    for (const Leaders& centre :
         CentreSet<T>(problem_, problem_.sample, std::move(run.centres)).find_neighbours())
      outcome.separation = std::min(outcome.separation, centre.next_distance);
    return outcome;
  }

  const Problem<T>& problem_;
  Engine<T>& engine_ = problem_.engine;
  const Geometry<T>& geometry_ = problem_.geometry;
  const Options& options_ = problem_.options;
  std::uint32_t clusters_;
  std::uint32_t columns_ = problem_.all.columns;
  std::vector<CentreSet<T>> starts_;
  std::optional<double> critical_power_;
};

}  // namespace

template <class T>
std::unique_ptr<Fitter> in_input_space(const Problem<T>& problem, std::uint32_t clusters) {
  return std::make_unique<InputFitter<T>>(problem, clusters);
}

template std::unique_ptr<Fitter> in_input_space(const Problem<float>&, std::uint32_t);
template std::unique_ptr<Fitter> in_input_space(const Problem<double>&, std::uint32_t);

}  // namespace warpcomb::cluster
