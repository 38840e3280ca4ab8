// Centres for small groups of rows that lie beyond the Gaussian's reach.
//
// There a row costs the same however far it is, so the objective never spends a centre on a few.
// k-means would, and it would spend one on a lone outlier too. So far rows that lie together are
// weighed as k-means weighs them, by Ward's criterion, and the other far rows are left alone.
#pragma once

#include "cluster/init/sample.hpp"

namespace warpcomb::cluster {

struct FarCentres {
  /// Whether a moved centre is still, `after` a descent, beyond the reach of all those `before`.
  [[nodiscard]] bool has_held(const Model& model, const std::vector<double>& before,
                              const std::vector<double>& after) const;

  std::vector<double> centres;     ///< Empty if no group is worth a centre.
  std::vector<std::size_t> moved;  ///< Those that now lie in far groups.
  double widening = 1;  ///< Gamma must be divided by this for the kernel to cover those groups.
};

/// The rows that lie beyond the reach of all the centres, unless all do.
std::vector<std::uint64_t> uncovered_rows(const std::vector<Leaders>& nearest, std::size_t columns,
                                          bool is_sparse);

/// `model` is a fit with the Gaussian, under which the `sample` has those `nearest` centres.
/// `uncovered` has the values of those rows.
FarCentres move_to_far_groups(Context::State& context, const Model& model, const Sample& sample,
                              const std::vector<Leaders>& nearest, Sample uncovered);

}  // namespace warpcomb::cluster
