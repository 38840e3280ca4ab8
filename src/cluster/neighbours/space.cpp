// The fit with the neighbours' kernel.
//
// Kernel k-means on a graph lowers its normalised cut (Dhillon, Guan and Kulis), so initialisation
// seeks a low cut. A row's features are then its chances to end in each part after a short random
// walk, and plain fuzzy c-means on those gives the prototypes. The model keeps each anchor's
// squared distances to them, between which new rows are interpolated.
#include <algorithm>
#include <numeric>

#include "cluster/fit/problem.hpp"
#include "cluster/fit/prototypes.hpp"
#include "cluster/fit/validity.hpp"
#include "cluster/neighbours/index.hpp"
#include "cluster/neighbours/neighbour_graph.hpp"
#include "cluster/neighbours/sparse_index.hpp"

namespace warpcomb::cluster {
namespace {

/// The squared distance of each row of `a` to each of `b`.
std::vector<double> squared_distances(Threads& threads, const std::vector<double>& a,
                                      const std::vector<double>& b, std::size_t columns) {
  const std::size_t rows = a.size() / columns;
  const std::size_t count = b.size() / columns;
  std::vector<double> squares(rows * count);
  constexpr std::size_t kRowsAtOnce = 256;
  threads.parallel_for(ceil_div(rows, kRowsAtOnce), [&](std::size_t part) {
    for (std::size_t i = part * kRowsAtOnce; i < std::min((part + 1) * kRowsAtOnce, rows); ++i) {
      for (std::size_t k = 0; k < count; ++k) {
        const double* x = &a[i * columns];
        squares[i * count + k] =
            std::transform_reduce(x, x + columns, &b[k * columns], 0.0, std::plus{},
                                  [](double u, double v) { return (u - v) * (u - v); });
      }
    }
  });
  return squares;
}

template <class T>
class NeighbourFitter final : public Fitter {
 public:
  NeighbourFitter(const Problem<T>& problem, std::uint32_t clusters)
      : problem_(problem), clusters_(clusters) {
    // With a third of a cluster's rows as neighbours, a small table's clusters stay apart.
    const auto used = static_cast<std::uint32_t>(
        std::min(std::clamp<std::size_t>(sample_.size() / 3 / clusters, 3, kMaxNeighbours),
                 sample_.size() - 1));
    const ScaledGraph scaled = scale_locally(sample_, nearest(), used);
    const Options& options = problem.options;
    const GraphRows rows{problem.context, problem.blank, sample_, [&](const auto& chosen) {
                           return is_sparse_ ? engine_.pick(problem.sampled, chosen)
                                             : sample_.values_of(chosen);
                         }};
    const auto split = [&](std::uint32_t count) {
      return partition(rows, scaled, count, options.seed);
    };
    labels_ = split(clusters);
    features_ = scaled.graph.diffuse(labels_, clusters);

    // With enough rows, any cut is a small share. A real gap is one that the next cut lacks: the
    // cuts of a line only grow threefold from two parts to three.
    constexpr double kMinGrowth = 4;
    const double cut = scaled.graph.normalised_cut(labels_, clusters);
    is_separated_ = is_separating(cut, clusters);
    if (is_separated_ && options.most_clusters != 0 && clusters < sample_.size()) {
      is_separated_ =
          scaled.graph.normalised_cut(split(clusters + 1), clusters + 1) > kMinGrowth * cut;
    }
  }

  Outcome search(Attempt attempt) override {
    const double fuzziness = attempt.fuzziness;
    const Options& options = problem_.options;
    Context context({.device = {Device::Kind::cpu}, .threads = threads_.count()});
    const Points<double> points{.data = features_.data(),
                                .rows = sample_.size(),
                                .columns = clusters_,
                                .weights = sample_.weights.data()};
    const Fit inner = fit(context, points,
                          {.clusters = clusters_,
                           .fuzziness = fuzziness,
                           .kernel = Kernel::linear,
                           .max_iterations = options.max_iterations,
                           .tolerance = options.tolerance,
                           .start_centres = mean_features(),
                           .method = options.method});
    const std::vector<double>& prototypes = inner.model.centres;

    outcome_ = {
        problem_.blank, {inner.quality.iterations, inner.quality.converged}, {}, HUGE_VAL, {}};
    outcome_.is_separated = is_separated_;
    const std::vector<double> apart =
        squared_distances(threads_, prototypes, prototypes, clusters_);
    for (std::size_t at = 0; at < apart.size(); ++at) {
      if (at % (clusters_ + 1) != 0) outcome_.separation = std::min(outcome_.separation, apart[at]);
    }
    Model& model = outcome_.model;
    model.fuzziness = fuzziness;
    model.anchors = sample_.values;
    if (is_sparse_) set_sparse_anchors(model, problem_.sampled);
    model.coefficients = squared_distances(threads_, features_, prototypes, clusters_);
    model.spreads.resize(clusters_);
    describe();
    return outcome_;
  }

  /// The sample's rows are the anchors, and their weights stand for all.
  Outcome refine(const Model& /*start*/, Attempt /*attempt*/) override { return outcome_; }

  Outcome follow(Attempt /*attempt*/) override {
    throw Error("the neighbours' kernel finds its own start");
  }

 private:
  /// Every count of a range shares them.
  const std::vector<Neighbour>& nearest() {
    // With the blocks' fillers, the graph of up to 5,000 rows is then exact in any number of
    // columns.
    constexpr std::uint32_t kBudget = 6144;
    if (problem_.nearest.empty() && is_sparse_) {
      Model model = problem_.blank;
      set_sparse_anchors(model, problem_.sampled);
      problem_.nearest = SparseIndex(model).nearest(threads_, problem_.sampled, kMaxNeighbours + 1);
    } else if (problem_.nearest.empty()) {
      const NeighbourIndex<T> index(engine_, problem_.blank, sample_.values, sample_.extents,
                                    problem_.sampled);
      problem_.nearest = index.nearest(problem_.sampled, kMaxNeighbours + 1, kBudget);
    }
    return problem_.nearest;
  }

  [[nodiscard]] std::vector<double> mean_features() const {
    std::vector<double> means(std::size_t{clusters_} * clusters_);
    std::vector<double> totals(clusters_);
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      const auto own = static_cast<std::size_t>(labels_[i]);
      const double share = sample_.weights[i] / (totals[own] += sample_.weights[i]);
      double* mean = &means[own * clusters_];
      for (std::size_t k = 0; k < clusters_; ++k)
        mean[k] += share * (features_[i * clusters_ + k] - mean[k]);
    }
    return means;
  }

  /// From the anchors' distances to their memberships, the totals, and the clusters' means.
  void describe() {
    Model& model = outcome_.model;
    const Prototypes<T> prototypes(problem_.geometry, model);
    const std::size_t count = model.coefficients.size();
    const Array<T> memberships = engine_.template make<T>(count);
    const Array<T> weights = engine_.template make<T>(count);
    const Array<double> distances = engine_.template place<double>(model.coefficients);
    const Tally tally = prototypes.share(engine_, model.fuzziness,
                                         {.rows = problem_.sampled,
                                          .products = distances.get(),
                                          .memberships = memberships.get(),
                                          .coefficients = weights.get()});
    outcome_.totals = {tally.sums[0], tally.sums[1], tally.sums[2]};
    const std::vector<T> fetched = engine_.fetch(memberships.get(), count);
    outcome_.leaders = leaders_of({fetched.begin(), fetched.end()}, clusters_);
    const Rows<T> shares{weights.get(), sample_.size(), clusters_};
    model.centres = is_sparse_ ? means_of_anchors(model, shares)
                               : problem_.geometry.means(problem_.sampled, shares);
    sort_prototypes(outcome_);
  }

  const Problem<T>& problem_;
  const Sample& sample_ = problem_.sample;
  Engine<T>& engine_ = problem_.engine;
  Threads& threads_ = problem_.context.threads;
  bool is_sparse_ = problem_.sampled.offsets != nullptr;
  std::uint32_t clusters_;
  Labels labels_;
  std::vector<double> features_;
  bool is_separated_ = false;
  Outcome outcome_;
};

}  // namespace

template <class T>
std::unique_ptr<Fitter> among_neighbours(const Problem<T>& problem, std::uint32_t clusters) {
  return std::make_unique<NeighbourFitter<T>>(problem, clusters);
}

template std::unique_ptr<Fitter> among_neighbours(const Problem<float>&, std::uint32_t);
template std::unique_ptr<Fitter> among_neighbours(const Problem<double>&, std::uint32_t);

}  // namespace warpcomb::cluster
