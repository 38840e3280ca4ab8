#pragma once

#include <vector>

#include "dag/operators.hpp"

namespace warpcomb::dag {

/// The nodes of a graph in host memory, in a topological order. Throws Cycle.
std::vector<Node> sort_depth_first(const Adjacency& graph);

}  // namespace warpcomb::dag
