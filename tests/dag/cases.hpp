#pragma once

#include <array>
#include <numeric>

#include "support/arrays.hpp"
#include "warpcomb/dag.hpp"

namespace warpcomb::test {

using dag::Node;
using Integer = std::int64_t;

template <class T>
struct Weighted {
  void add(Node source, Node target, T weight) {
    sources.push_back(source);
    targets.push_back(target);
    edge_weights.push_back(weight);
  }

  std::size_t nodes = 0;
  std::vector<Node> sources{};
  std::vector<Node> targets{};
  std::vector<T> node_weights{};
  std::vector<T> edge_weights{};
};

/// Edges reach up to `span` nodes ahead, in a hidden order. Weights are from `least` to 9.
template <class T>
Weighted<T> random_graph(Random& random, std::size_t nodes, std::size_t edges, std::size_t span,
                         int least, bool is_shuffled = true) {
  std::vector<Node> order(nodes);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t i = 1; i < nodes && is_shuffled; ++i)
    std::swap(order[i], order[random.below(i + 1)]);
  const auto weight = [&] {
    return static_cast<T>(least + static_cast<int>(random.below(10 - least))) /
           (std::is_integral_v<T> ? 1 : 10);
  };
  Weighted<T> graph{nodes};
  for (std::size_t i = 0; i < nodes; ++i) graph.node_weights.push_back(weight());
  for (std::size_t i = 0; i < edges && nodes > 1; ++i) {
    const std::size_t from = random.below(nodes - 1);
    graph.add(order[from], order[from + 1 + random.below(std::min(span, nodes - 1 - from))],
              weight());
  }
  return graph;
}

/// Adds milestones, which hundreds of nodes precede: some side by side, each before a task, and a
/// last one after all.
template <class T>
void add_hubs(Random& random, Weighted<T>& graph) {
  const auto tasks = static_cast<Node>(graph.nodes);
  const Node last = tasks + 8;
  for (Node hub = tasks; hub < last; hub += 2) {
    for (int left = std::array{254, 255, 300, 2000}[(hub - tasks) / 2]; left != 0; --left)
      graph.add(random.below(tasks), hub, static_cast<T>(random.below(3)));
    graph.add(hub, hub + 1, 0);
  }
  for (Node v = 0; v < last; ++v) graph.add(v, last, static_cast<T>(random.below(2)));
  graph.nodes = last + 1;
  graph.node_weights.resize(graph.nodes, 1);
}

/// In the memory that a route names.
template <class T>
struct PlacedGraph {
  PlacedGraph(Context& context, Route route, const Weighted<T>& host)
      : sources(context, route, host.sources),
        targets(context, route, host.targets),
        node_weights(context, route, host.node_weights),
        edge_weights(context, route, host.edge_weights),
        graph{host.nodes, sources.span(), targets.span()} {}

  PlacedArray<Node> sources;
  PlacedArray<Node> targets;
  PlacedArray<T> node_weights;
  PlacedArray<T> edge_weights;
  dag::Graph graph;
  dag::Weights<T> weights{node_weights.span(), edge_weights.span()};
};

inline std::vector<Engine> dag_engines() {
  constexpr auto kCuda = Device::Kind::cuda;
  return {{.name = "reference", .method = "reference"},
          {.name = "cpu"},
          {.name = "cuda_host", .device = kCuda},
          {.name = "cuda_resident", .device = kCuda, .route = Route::resident},
          {.name = "vulkan", .device = Device::Kind::vulkan}};
}

class DagTest : public EngineTest {
 protected:
  [[nodiscard]] static dag::Method method() { return dag::parse_method(GetParam().method); }

  template <class T>
  PlacedGraph<T> place(const Weighted<T>& host) {
    return {context(), GetParam().route, host};
  }

  /// What fill(span) writes into `size` values.
  template <class T, class Fill>
  std::vector<T> result(std::size_t size, const Fill& fill) {
    const PlacedArray<T> out(context(), GetParam().route, std::vector<T>(size));
    fill(out.span());
    return out.values();
  }

  /// The six columns, one after another.
  template <class T>
  std::vector<T> schedule(dag::GraphOrPlan graph, std::size_t nodes,
                          const dag::Weights<T>& weights) {
    return result<T>(6 * nodes, [&](Span<T> all) {
      const auto part = [&](std::size_t i) {
        return Span<T>(all.data + i * nodes, nodes, all.device);
      };
      dag::schedule<T>(context(), graph, weights,
                       {part(0), part(1), part(2), part(3), part(4), part(5)}, method());
    });
  }
};

}  // namespace warpcomb::test
