// A model's kernel as an engine computes it: the Metric, and the ways into and out of its frame.
#pragma once

#include "cluster/init/column_stats.hpp"

namespace warpcomb::cluster {

template <class T>
class Geometry {
 public:
  /// The frame lies at the median of some `typical` rows, where an outlier cannot drag it.
  /// `extents` are those of their columns.
  Geometry(Engine<T>& engine, const Model& model, const std::vector<double>& typical,
           const std::vector<Extent>& extents);

  [[nodiscard]] Engine<T>& engine() const { return engine_; }
  [[nodiscard]] const Metric<T>& metric() const { return metric_; }
  /// From the engine's kernel distances to the true ones.
  [[nodiscard]] double factor() const { return factor_; }
  [[nodiscard]] double to_true(double distance) const {
    return distance == 0 ? 0 : distance * factor_;
  }

  /// From the engine's lengths to those of Assignment::distances.
  [[nodiscard]] double length_factor(bool in_feature_space) const {
    return in_feature_space ? std::sqrt(factor_) : 1 / unit_;
  }
  [[nodiscard]] Totals to_true(const Totals& totals, bool in_feature_space,
                               double weight_scale) const {
    const double length = length_factor(in_feature_space);
    return {to_true(totals.objective) / weight_scale, totals.squares / weight_scale,
            totals.inertia * length * length / weight_scale};
  }
  /// For rows that are in the frame already, as centres are.
  [[nodiscard]] Metric<T> metric_within() const;

  /// Rows of the engine, in the frame and on the host.
  [[nodiscard]] std::vector<T> frame(const Rows<T>& rows,
                                     const std::vector<std::uint64_t>& chosen) const;
  [[nodiscard]] Array<T> place_centres(const std::vector<double>& centres) const;
  [[nodiscard]] std::vector<double> fetch_centres(const T* centres, std::size_t count) const;
  /// For each column of `coefficients`, the mean of the rows under it.
  [[nodiscard]] std::vector<double> means(const Rows<T>& rows, const Rows<T>& coefficients) const;

  /// Gives the rows their selves, if the kernel has any. A precomputed one must be square.
  void add_selves(Held<T>& rows) const;
  /// Rows from the host, with their selves.
  [[nodiscard]] Held<T> hold(const std::vector<double>& values, std::size_t count) const;

  /// For each target and each column of coefficients, their sum with its distances to the anchors.
  void multiply(Rows<T> anchors, const Rows<T>& coefficients, const Rows<T>& targets,
                double* products, bool takes_roots = false) const;

 private:
  double choose_unit(const Model& model, const std::vector<Extent>& extents);
  void settle_polynomial(const Model& model, const std::vector<double>& typical, double unit);

  Engine<T>& engine_;
  std::vector<double> shift_;
  std::vector<double> scale_;
  Array<T> placed_;  // The shifts, the scales, zeros and ones: each padded as in Metric.
  double unit_ = 1;
  Metric<T> metric_;
  double factor_ = 1;
  // A row's self is |(x - mean_) root_|^2 + constant_.
  std::vector<double> mean_;
  std::vector<double> root_;
  double constant_ = 0;
};

}  // namespace warpcomb::cluster
