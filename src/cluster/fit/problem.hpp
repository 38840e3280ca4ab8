// What the fits in both spaces start from, and what they give.
#pragma once

#include "cluster/init/kernel_distances.hpp"
#include "core/state.hpp"

namespace warpcomb::cluster {

template <class T>
struct Problem {
  Problem(Context::State& state, Engine<T>& device, Held<T> rows, double total_weight,
          const Options& wanted, Model kernel, const PlacedSample<T>& drawn)
      : context(state),
        engine(device),
        options(wanted),
        blank(std::move(kernel)),
        weight(total_weight),
        sample(drawn),
        geometry(engine, blank, sample.values, sample.extents),
        all(std::move(rows)),
        sampled(drawn.placed) {
    geometry.add_selves(all);
    geometry.add_selves(sampled);
  }

  /// In feature space alone, where the sample's values are on the host.
  [[nodiscard]] const KernelDistances& pairwise() const {
    if (!pairwise_) pairwise_ = std::make_unique<KernelDistances>(context, blank, sample);
    return *pairwise_;
  }

  /// A Job::fit in input space.
  [[nodiscard]] Pass<T> pass(const Rows<T>& rows, const T* centres, std::uint64_t count,
                             const Fuzzifier<T>& fuzzifier) const {
    return {Job::fit, geometry.metric(), rows, {centres, count, rows.columns}, fuzzifier};
  }

  /// A row for each of `rows`, which holds its weight in the column of its label.
  [[nodiscard]] Held<T> mark(const Rows<T>& rows, const std::vector<std::int32_t>& labels,
                             std::uint32_t clusters) const {
    std::vector<T> weights(rows.count, 1);
    if (rows.weights != nullptr) weights = engine.fetch(rows.weights, rows.count);
    std::vector<T> marks(rows.count * clusters);
    for (std::size_t i = 0; i < labels.size(); ++i)
      marks[i * clusters + static_cast<std::size_t>(labels[i])] = weights[i] * rows.weight_scale;
    Held<T> held{{nullptr, rows.count, clusters}};
    held.data = held.keep(engine.template place<T>(marks));
    return held;
  }

  Context::State& context;
  Engine<T>& engine;
  const Options& options;
  Model blank;  ///< All but the prototypes.
  double weight;
  const PlacedSample<T>& sample;
  Geometry<T> geometry;
  Held<T> all;
  Held<T> sampled;
  /// Of the sample's rows, once a fit with the neighbours' kernel has found them.
  mutable std::vector<Neighbour> nearest{};

 private:
  mutable std::unique_ptr<KernelDistances> pairwise_;
};

/// Distances and weights are in the engine's units.
struct Outcome {
  Model model;
  Progress progress;
  Totals totals;
  double separation = HUGE_VAL;  ///< The least distance between two prototypes.
  std::vector<Leaders> leaders;  ///< Of the sample. In feature space they have no distances.
  bool is_separated = false;
  bool has_drifted = false;  ///< Away from an initialisation that was separated.
  double widening = 1;       ///< See FarCentres.
};

/// Puts the prototypes of a fit in feature space in the order of their centres.
void sort_prototypes(Outcome& outcome);

/// Whether a normalised cut parts hardly any neighbours: 1 in 500 of each cluster's.
inline bool is_separating(double cut, std::uint32_t clusters) {
  return clusters > 1 && cut < 0.002 * clusters;
}

/// Of a pass in input space, in units of about 20 ps of one CPU thread.
inline double pass_cost(double rows, double columns, double clusters) {
  return rows * (columns + 12) * (clusters + 8);
}

/// Enough to rank the initialisations.
inline constexpr double kRoughTolerance = 1e-3;
/// Rounding, which differs between engines, must not rank them.
inline constexpr double kClearlyLower = 1 - 1e-5;

struct Attempt {
  double fuzziness;
  bool is_final;  ///< Any other may be given up as soon as it has collapsed.
};

/// The fit of one number of clusters, in one space.
class Fitter {
 public:
  virtual ~Fitter() = default;

  /// Whether a search at this fuzziness is not worth trying.
  virtual bool would_collapse(double /*fuzziness*/) { return false; }
  /// Finds an initialisation, and fits the sample.
  virtual Outcome search(Attempt attempt) = 0;
  /// Fits all the rows, from a model of the sample.
  virtual Outcome refine(const Model& start, Attempt attempt) = 0;
  /// Fits all the rows, from the start in the options.
  virtual Outcome follow(Attempt attempt) = 0;
  /// Fills in the totals, unless the fit has found them on its way.
  virtual void add_totals(Outcome& /*outcome*/) {}
};

template <class T>
std::unique_ptr<Fitter> in_input_space(const Problem<T>& problem, std::uint32_t clusters);
/// The same for a sample of all the rows, whose span the search keeps to if it is far narrower.
template <class T>
std::unique_ptr<Fitter> in_span_of_rows(const Problem<T>& problem, std::uint32_t clusters);
/// Or the search leaves out the columns in which a sparse sample has no entry.
template <class T>
std::unique_ptr<Fitter> in_used_columns(const Problem<T>& problem, std::uint32_t clusters);
template <class T>
std::unique_ptr<Fitter> in_feature_space(const Problem<T>& problem, std::uint32_t clusters);
template <class T>
std::unique_ptr<Fitter> among_neighbours(const Problem<T>& problem, std::uint32_t clusters);

}  // namespace warpcomb::cluster
