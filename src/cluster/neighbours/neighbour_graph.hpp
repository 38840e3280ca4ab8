// Graphs that join each row of a sample to its nearest few. Thin, curved clusters are apart there.
#pragma once

#include "cluster/init/kernel_distances.hpp"
#include "cluster/neighbours/graph.hpp"

namespace warpcomb::cluster {

/// More neighbours would bridge the arms of a sparse spiral, and fewer break a ring into arcs.
inline constexpr std::uint32_t kMaxNeighbours = 10;

/// By any kernel's distances, with edges of weight 1. Mutual neighbours have two.
Graph join_nearest(Threads& threads, const KernelDistances& pairwise, std::uint32_t clusters);

struct ScaledGraph {
  Graph graph;
  /// Of the choices of a neighbour, the share that is returned. It is about 0.85 on a curve or a
  /// surface, and falls below a half as the data fill more than ten dimensions.
  double mutual_share = 0;
};

/// The neighbours' kernel: Zelnik-Manor and Perona's locally scaled Gaussian, on the graph of the
/// first `used` neighbours. `nearest` has a longer list for each row, with the row itself in it.
ScaledGraph scale_locally(const Sample& sample, const std::vector<Neighbour>& nearest,
                          std::uint32_t used);

/// The rows that are a graph's nodes.
struct GraphRows {
  Context::State& context;
  const Model& model;
  const Sample& sample;
  /// The dense values of some of them.
  std::function<std::vector<double>(const std::vector<std::uint64_t>&)> values_of;
};

/// Labels with a low normalised cut. There are no fewer nodes than `clusters`.
Labels partition(const GraphRows& rows, const ScaledGraph& scaled, std::uint32_t clusters,
                 std::uint64_t seed);

}  // namespace warpcomb::cluster
