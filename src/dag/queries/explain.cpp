// What shortening each critical task can save, and list scheduling.
#include "warpcomb/dag_explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <queue>
#include <utility>

#include "dag/dag.hpp"

namespace warpcomb::dag {
namespace {

template <class T>
using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

/// The tasks as weights, with each one's earliest start and the longest way on from its finish.
class Network {
 public:
  Network(Context& context, const Graph& graph, const Tasks& tasks, Method method)
      : engine_(engine_for(context.state(), Bytes::kHost, method)), tasks_(tasks) {
    if (std::max({graph.sources.device, graph.targets.device, graph.offsets.device}) !=
        Bytes::kHost)
      throw Error("explain and list_schedule take a graph in host memory");
    check_size("the durations", tasks.durations.size(), graph.nodes);
    if (!tasks.lags.empty()) check_size("the lags", tasks.lags.size(), graph.targets.size);
    if (!tasks.links.empty()) check_size("the links", tasks.links.size(), graph.targets.size);
    for (const double& duration : tasks.durations) {
      if (duration >= 0 && std::isfinite(duration)) continue;
      throw Error(fmt::format("the duration of node {} is {}", &duration - tasks.durations.data(),
                              duration));
    }
    plan = std::make_unique<Plan::Parts>(*engine_, graph, false);
    out = &plan->structure.csr(*engine_, Direction::forward);
    durations.assign(tasks.durations.begin(), tasks.durations.end());
    length = find_starts(starts);
    tails.resize(graph.nodes);
    for (std::size_t at = graph.nodes; at-- > 0;) {
      const Node u = plan->levelled.node_order[at];
      for_each_edge(u, [&](Node v, double weight) {
        tails[u] = std::max(tails[u], weight + durations[v] + tails[v]);
      });
    }
  }

  /// Calls use(target, weight) for each edge that leaves `u`.
  template <class Use>
  void for_each_edge(Node u, const Use& use) const {
    for (std::uint32_t slot = out->graph.offsets[u]; slot < out->graph.offsets[u + 1]; ++slot) {
      const std::uint32_t edge = out->edge_numbers == nullptr ? slot : out->edge_numbers[slot];
      use(out->graph.ends[slot], weight(edge, u, out->graph.ends[slot]));
    }
  }

  [[nodiscard]] double weight(std::uint32_t edge, Node u, Node v) const {
    return weight_of(tasks_.links.empty() ? Link::finish_start : tasks_.links[edge],
                     tasks_.lags.empty() ? 0 : tasks_.lags[edge], durations[u], durations[v]);
  }

  /// Returns the length, under the durations as they are now.
  double find_starts(std::vector<double>& found) const {
    found.assign(durations.size(), 0);
    double top = 0;
    for (const Node u : std::span(plan->levelled.node_order, durations.size())) {
      const double finish = found[u] + durations[u];
      top = std::max(top, finish);
      for_each_edge(u,
                    [&](Node v, double weight) { found[v] = std::max(found[v], finish + weight); });
    }
    return top;
  }

 private:
  std::unique_ptr<Engine> engine_;
  Tasks tasks_;

 public:
  std::unique_ptr<Plan::Parts> plan;
  const Csr* out;
  std::vector<double> durations;
  std::vector<double> starts;
  std::vector<double> tails;
  double length;
};

/// For each task of the path, the longest path that avoids it. In a topological order, such a path
/// ends before the task, begins after it, or has one edge that passes over it.
std::vector<double> find_detours(const Network& network, const Path<double>& path) {
  const std::uint32_t* positions = network.plan->levelled.positions;
  std::vector<double> detours;
  std::priority_queue<std::pair<double, std::uint32_t>>
      passing;  // A length, and where its edge lands.
  std::vector<double> from_here(network.durations.size() + 1);
  const Node* order = network.plan->levelled.node_order;
  for (std::size_t at = network.durations.size(); at-- > 0;)
    from_here[at] =
        std::max(from_here[at + 1], network.durations[order[at]] + network.tails[order[at]]);
  double ended = 0;
  std::uint32_t at = 0;
  for (const Visit<double>& visit : path.visits) {
    const std::uint32_t own = positions[visit.node];
    for (; at < own; ++at) {
      const double finish = network.starts[order[at]] + network.durations[order[at]];
      ended = std::max(ended, finish);
      network.for_each_edge(order[at], [&](Node v, double weight) {
        if (positions[v] > own)
          passing.emplace(finish + weight + network.durations[v] + network.tails[v], positions[v]);
      });
    }
    while (!passing.empty() && passing.top().second <= own) passing.pop();
    detours.push_back(
        std::max({ended, from_here[own + 1], passing.empty() ? 0 : passing.top().first}));
  }
  return detours;
}

std::vector<double> find_savings(Threads& threads, Network& network, const Tasks& tasks,
                                 const Path<double>& path) {
  // Links from starts or to finishes, and negative lags, can tie a path to a task in other ways.
  const bool is_plain =
      std::ranges::all_of(tasks.links, [](Link link) { return link == Link::finish_start; }) &&
      std::ranges::all_of(tasks.lags, [](double lag) { return lag >= 0; });
  const std::vector<double> detours =
      is_plain ? find_detours(network, path) : std::vector<double>();
  const double rounding =
      rounding_of(network.length, static_cast<std::uint32_t>(network.plan->bounds.size()));
  std::vector<double> savings;
  std::vector<double> starts;
  for (const Visit<double>& visit : path.visits) {
    double& duration = network.durations[visit.node];
    double saving = 0;
    if (is_plain) {
      saving = std::min(duration, network.length - detours[savings.size()]);
    } else {
      threads.poll();
      const double held = std::exchange(duration, 0);
      saving = network.length - network.find_starts(starts);
      duration = held;
    }
    savings.push_back(std::abs(saving) <= rounding ? 0 : saving);
  }
  return savings;
}

class Scheduler {
 public:
  Scheduler(const Network& network, std::uint32_t workers)
      : network_(network), waiting_(network.durations.size()), workers_(workers) {
    result_.starts.resize(waiting_.size());
    result_.workers.resize(waiting_.size(), Assignment::kNoWorker);
    for (const Node v : std::span(network.out->graph.ends, network.out->graph.edges)) ++waiting_[v];
    for (Node v = 0; v < waiting_.size(); ++v) {
      if (waiting_[v] == 0) released_.emplace(0, v);
    }
  }

  Assignment run() && {
    while (!released_.empty() || !ready_.empty()) {
      for (; !busy_.empty() && busy_.top().first <= now_; busy_.pop())
        idle_.push(busy_.top().second);
      if (!released_.empty() && released_.top().first <= now_) {
        const Node v = released_.top().second;
        released_.pop();
        const double duration = network_.durations[v];
        duration == 0 ? start(v) : ready_.emplace(-(duration + network_.tails[v]), v);
      } else if (!ready_.empty() && (!idle_.empty() || hired_ < workers_)) {
        give_to_worker();
      } else {
        const double freed = ready_.empty() ? HUGE_VAL : busy_.top().first;
        now_ = std::min(freed, released_.empty() ? HUGE_VAL : released_.top().first);
      }
    }
    return std::move(result_);
  }

 private:
  void give_to_worker() {
    const Node v = ready_.top().second;
    ready_.pop();
    if (idle_.empty()) idle_.push(hired_++);
    result_.workers[v] = idle_.top();
    idle_.pop();
    busy_.emplace(now_ + network_.durations[v], result_.workers[v]);
    start(v);
  }

  /// Its finish is known from now on. Until a task starts, its start is the earliest that it may.
  void start(Node u) {
    result_.starts[u] = now_;
    const double finish = now_ + network_.durations[u];
    result_.finish = std::max(result_.finish, finish);
    network_.for_each_edge(u, [&](Node v, double weight) {
      result_.starts[v] = std::max(result_.starts[v], finish + weight);
      if (--waiting_[v] == 0) released_.emplace(result_.starts[v], v);
    });
  }

  const Network& network_;
  std::vector<std::uint32_t> waiting_;
  std::uint32_t workers_;
  std::uint32_t hired_ = 0;
  double now_ = 0;
  LeastFirst<std::pair<double, Node>> released_;  // By the time from which each may start.
  LeastFirst<std::pair<double, Node>> ready_;     // By rank, negated.
  LeastFirst<std::pair<double, std::uint32_t>> busy_;
  LeastFirst<std::uint32_t> idle_;
  Assignment result_;
};

}  // namespace

Explanation explain(Context& context, const Graph& graph, const Tasks& tasks, Method method) {
  if (is_empty(graph)) return {};
  const Run run(context.state(), bytes_of(graph));
  Network network(context, graph, tasks, method);
  std::vector<double> weights(tasks.lags.empty() && tasks.links.empty() ? 0 : graph.targets.size);
  for (Node u = 0; u < graph.nodes && !weights.empty(); ++u) {
    const Csr& out = *network.out;
    for (std::uint32_t slot = out.graph.offsets[u]; slot < out.graph.offsets[u + 1]; ++slot) {
      const std::uint32_t edge = out.edge_numbers == nullptr ? slot : out.edge_numbers[slot];
      weights[edge] = network.weight(edge, u, out.graph.ends[slot]);
    }
  }
  Explanation found;
  found.work =
      static_cast<double>(std::accumulate(tasks.durations.begin(), tasks.durations.end(), 0.0L));
  found.path = best_paths<double>(context, graph, {tasks.durations, weights}, {}, 1, method)[0];
  found.savings = find_savings(context.state().threads, network, tasks, found.path);
  return found;
}

Assignment list_schedule(Context& context, const Graph& graph, const Tasks& tasks,
                         std::uint32_t workers, Method method) {
  if (workers == 0) throw Error("there must be at least 1 worker");
  if (is_empty(graph)) return {};
  Run run(context.state(), bytes_of(graph));
  run.set_engine(context.state().describe_cpu());
  const Network network(context, graph, tasks, method);
  if (!std::isfinite(network.length) ||
      !std::ranges::all_of(tasks.lags, [](double lag) { return std::isfinite(lag); }))
    throw Error("a lag is not finite, or a path's length is beyond the range of float64");
  return Scheduler(network, workers).run();
}

}  // namespace warpcomb::dag
