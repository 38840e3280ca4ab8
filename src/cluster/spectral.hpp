#pragma once

#include "cluster/sample.hpp"

namespace warpcomb::cluster {

/// Joins each row of a sample to its nearest few. Clusters that are thin and curved are apart here.
class NeighbourGraph {
 public:
  NeighbourGraph(Threads& threads, const Ruler& ruler, std::uint32_t clusters);

  /// Labels from fuzzy c-means on the graph's leading eigenvectors.
  [[nodiscard]] std::vector<std::int32_t> split(const Options& options) const;
  /// The sum, over the clusters, of the share of their edges that leave them.
  [[nodiscard]] double normalised_cut(const std::vector<std::int32_t>& labels) const;

 private:
  /// A row for each node, in C order.
  using Block = std::vector<double>;

  /// Replaces `out` by scale (A + shift I) in - out, where A is the normalised adjacency.
  void apply(const Block& in, double scale, double shift, Block& out) const;
  [[nodiscard]] Block eigenvectors(Context& context, std::uint64_t seed) const;

  Threads& threads_;
  const Sample& sample_;
  std::uint32_t clusters_;
  std::vector<std::vector<std::uint32_t>> neighbours_;  // A mutual one is there twice.
  std::vector<double> inverse_roots_;                   // Of the degrees.
};

}  // namespace warpcomb::cluster
