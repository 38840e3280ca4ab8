// Why a build, a workflow or a plan takes as long as it does. The graph is in host memory.
#pragma once

#include <span>

#include "warpcomb/dag.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::dag {

struct Tasks {
  std::span<const double> durations;  ///< For each node. None may be negative.
  std::span<const double> lags{};     ///< For each edge. Either may be empty.
  std::span<const Link> links{};
};

struct Explanation {
  double work = 0;  ///< The sum of the durations.
  Path<double> path;
  /// For each task of the path: by how much the length falls if it alone takes no time. Another
  /// path takes over then, so shortening it by more than that gains nothing. This is its drag.
  std::vector<double> savings;
};

[[nodiscard]] Explanation explain(Context& context, const Graph& graph, const Tasks& tasks,
                                  Method method = {});

struct Assignment {
  static constexpr std::uint32_t kNoWorker = UINT32_MAX;

  double finish = 0;
  std::vector<double> starts;
  std::vector<std::uint32_t> workers;  ///< A task that takes no time needs none.
};

/// List scheduling: a worker that is free takes the ready task of the highest upward rank, which is
/// the longest way from its start to the end. Of equal ones it takes the lowest node.
[[nodiscard]] Assignment list_schedule(Context& context, const Graph& graph, const Tasks& tasks,
                                       std::uint32_t workers, Method method = {});

}  // namespace warpcomb::dag
WARPCOMB_END_EXPORTS
