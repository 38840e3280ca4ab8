// Rows of a sample that are drawn to lie far apart: initial prototypes in feature space, by
// k-means++ (Arthur and Vassilvitskii, 2007), and landmarks for the Nyström method.
#pragma once

#include "cluster/init/kernel_distances.hpp"

namespace warpcomb::cluster {

struct Initialisation {
  std::vector<std::uint64_t> rows;
  std::vector<std::int32_t> nearest;  ///< For each row of the sample.
  double potential = 0;               ///< The weighted sum of the distances to those.
};

/// One for each restart, by greedy k-means++: each centre is the best of 2 + ln(clusters) draws.
std::vector<Initialisation> kmeans_pp(Threads& threads, const KernelDistances& pairwise,
                                      std::uint32_t clusters, const Options& options);

/// Rows whose images nearly span those of all, by randomly pivoted Cholesky factorisation.
class Landmarks {
 public:
  Landmarks(Threads& threads, const KernelDistances& pairwise, std::size_t most,
            std::uint64_t seed);

  [[nodiscard]] const std::vector<std::uint64_t>& rows() const { return rows_; }
  /// From a point's distances to the landmarks, in KernelDistances' units and plus any constant, to
  /// the coefficients of its projection on their span. These add up to 1.
  [[nodiscard]] std::vector<double> project(const std::vector<double>& distances) const;

 private:
  std::vector<std::uint64_t> rows_;
  std::vector<double> from_first_;
  std::vector<std::vector<double>>
      cholesky_;  // The factor of the others' Gram matrix, about the first.
};

}  // namespace warpcomb::cluster
