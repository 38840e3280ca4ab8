// From a caller's estimates to the tasks that an engine draws.
#pragma once

#include "dag/engine.hpp"

namespace warpcomb::dag {

/// Which scenarios are drawn.
struct Origin {
  std::uint64_t seed;
  std::uint32_t first;
  std::uint32_t count;
};

/// With the memory behind it.
struct PlacedDurations : Durations {
  /// For `count` of the `all` nodes, whose numbers are in the engine's memory. Throws, naming the
  /// node, if an estimate is not legal.
  PlacedDurations(Engine& engine, const Estimates& estimates, Origin origin, const Node* nodes,
                  std::uint32_t count, std::size_t all);

  std::vector<std::shared_ptr<void>> owned;
};

}  // namespace warpcomb::dag
