// Why a build, a workflow or a plan takes as long as it does. The graph is in host memory.
#pragma once

#include <span>

#include "warpcomb/dag.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::dag {

/// The times of a graph's tasks and links.
struct Tasks {
  std::span<const double> durations;  ///< For each node. None may be negative.
  std::span<const double> lags{};     ///< For each edge. Either may be empty.
  std::span<const Link> links{};
};

/// The critical path, and what shortening its tasks would save.
struct Explanation {
  double work = 0;  ///< The sum of the durations.
  Path<double> path;
  /// For each task of the path: by how much the length falls if it alone takes no time. Another
  /// path takes over then, so shortening it by more than that gains nothing. This is its drag.
  std::vector<double> savings;
};

/// Finds the critical path, and the drag of each task on it.
/// @param context The threads and the device to compute with.
/// @param graph In host memory.
/// @param tasks The durations, and any lags and links.
/// @param method Which implementation runs.
/// @return The total work, the path and the savings.
/// @throws Cycle If the graph has a cycle.
/// @throws Error If the graph is on a GPU, an array of `tasks` has a wrong size, a duration is
///   negative, or a duration, a lag or a path's length is not finite.
[[nodiscard]] Explanation explain(Context& context, const Graph& graph, const Tasks& tasks,
                                  Method method = {});

/// When each task starts, and on which worker.
struct Assignment {
  static constexpr std::uint32_t kNoWorker = UINT32_MAX;

  double finish = 0;  ///< When the last task ends.
  std::vector<double> starts;
  std::vector<std::uint32_t> workers;  ///< A task that takes no time needs none.
};

/// Shares the tasks among workers, by list scheduling. A worker that is free takes the ready task
/// of the highest upward rank, which is the longest way from its start to the end. Of equal ones it
/// takes the lowest node.
/// @param context The threads and the device to compute with.
/// @param graph In host memory.
/// @param tasks The durations, and any lags and links.
/// @param workers How many tasks may run at once.
/// @param method Which implementation runs.
/// @return Each node's start and worker, and the finish.
/// @throws Cycle If the graph has a cycle.
/// @throws Error If `workers` is 0, or as explain() does.
[[nodiscard]] Assignment list_schedule(Context& context, const Graph& graph, const Tasks& tasks,
                                       std::uint32_t workers, Method method = {});

}  // namespace warpcomb::dag
WARPCOMB_END_EXPORTS
