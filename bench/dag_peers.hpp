// The benchmark's graphs, and what a skilled user would run on them in place of warpcomb.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "warpcomb/dag.hpp"

namespace warpcomb::dag {

using Weight = std::int64_t;

/// A graph with random weights. The edges are in CSR order.
struct Sample {
  /// draw(e) gives the e-th edge.
  Sample(std::size_t nodes, std::size_t edges,
         const std::function<std::pair<Node, Node>(std::size_t)>& draw);

  /// Each edge joins a random node to one of the next layer. The nodes are numbered at random.
  static Sample layered(std::size_t nodes, std::size_t edges, std::size_t width);
  /// Papers, numbered as they appear, each of which cites ten of any age, but mostly recent ones.
  static Sample citations(std::size_t nodes);
  /// Commits, the newest first. Every tenth is a merge.
  static Sample history(std::size_t nodes);
  /// Gates, numbered after their two inputs, which are mostly near.
  static Sample circuit(std::size_t nodes);

  std::vector<std::uint32_t> offsets;
  std::vector<Node> targets;
  std::vector<Weight> node_weights;
  std::vector<Weight> edge_weights;
  std::array<std::vector<double>, 3> estimates;
};

/// Each of these prepares what its user would hold already, and returns the work that is timed.
/// That finds the critical path, and gives its length.
using Solve = std::function<Weight()>;

/// Boost.Graph's topological sort of a CSR graph, and then a relaxation of each edge.
Solve by_boost(const Sample& graph);
/// Kahn's algorithm, which relaxes each edge as it sorts.
Solve by_kahn(const Sample& graph);
/// One loop over a graph that is numbered in topological order, with its weights in that order.
Solve by_sorted_loop(const Sample& graph);

/// A node's finishing times fill one cache line.
inline constexpr std::size_t kScenariosAtOnce = 8;
/// That loop for kScenariosAtOnce drawn scenarios, with criticality. It gives their mean length.
std::function<double()> draw_by_sorted_loop(const Sample& graph);

}  // namespace warpcomb::dag
