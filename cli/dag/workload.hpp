// A graph as tasks that take time, for `dag explain`.
#pragma once

#include "cli/dag/dag.hpp"
#include "warpcomb/dag_explain.hpp"

namespace warpcomb::cli {

/// If only the edges have weights, then they are the tasks: each becomes a node between its ends.
class Workload {
 public:
  explicit Workload(const GraphRun& run);

  [[nodiscard]] dag::Graph graph() const { return {durations.size(), sources_, targets_}; }
  [[nodiscard]] dag::Tasks tasks() const { return {durations, lags_, run_.file.links}; }
  [[nodiscard]] bool is_task(dag::Node v) const { return is_task_[v]; }
  /// Whether a path lists it. One through edges lists their ends, as `critical` does.
  [[nodiscard]] bool is_in_path(dag::Node v) const {
    return first_edge_ ? v < *first_edge_ : is_task(v);
  }
  [[nodiscard]] std::string name(dag::Node v) const;
  [[nodiscard]] dag::Node find(const std::string& name) const;
  void set_duration(dag::Node v, double duration);

  /// An SVG chart of the path's tasks, and of the longest others.
  [[nodiscard]] std::string draw(GraphRun& run, const dag::Path<double>& path) const;
  /// In the Trace Event Format, which Perfetto opens: a thread for each worker.
  void write_trace(io::Output& output, const dag::Explanation& found,
                   const dag::Assignment& assignment) const;

  std::vector<double> durations;

 private:
  const GraphRun& run_;
  std::vector<dag::Node> sources_;
  std::vector<dag::Node> targets_;
  std::vector<double> lags_;
  std::vector<bool> is_task_;
  std::optional<dag::Node> first_edge_;
};

}  // namespace warpcomb::cli
