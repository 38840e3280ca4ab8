// Ancestors and descendants: of a node, of a set, and in common.
#include <algorithm>

#include "dag/dag.hpp"
#include "dag/queries/search.hpp"
#include "warpcomb/dag_reach.hpp"

namespace warpcomb::dag {
namespace {

/// Throws Cycle if one lies that way from the roots.
void refuse_cycle(const Adjacency& graph, std::span<const Node> roots, Direction direction) {
  try {
    reach_depth_first(graph, roots);
  } catch (const Cycle& cycle) {
    if (direction == Direction::forward) throw;
    std::vector<Node> turned = cycle.nodes();
    std::reverse(turned.begin() + 1, turned.end());
    throw Cycle(std::move(turned));
  }
}

const std::vector<Node>& search(Context& context, const Adjacency& graph,
                                std::span<const Node> roots) {
  Searcher& searcher = Searchers::of(context)[0];
  searcher.reach(graph, roots);
  searcher.sort(graph.nodes);
  return searcher.marked;
}

/// For a graph that may have cycles.
std::vector<Node> search_warily(Context& context, const Call& call, std::span<const Node> roots,
                                Direction direction) {
  Adjacency graph = call.csr(direction).graph;
  std::optional<HostCsr> copy;
  if (call.engine().device() != Bytes::kHost) graph = copy.emplace(call.engine(), graph).graph;
  refuse_cycle(graph, roots, direction);
  return search(context, graph, roots);
}

std::vector<Node> relatives(Context& context, GraphOrPlan graph, std::span<const Node> nodes,
                            Direction direction, Method method) {
  check_nodes(nodes, nodes_of(graph));
  if (is_empty(graph)) return {};
  if (graph.plan != nullptr) {
    return with_plan(context, graph, method, {Bytes::kHost},
                     [&](Engine& engine, Plan::Parts& plan) {
                       return search(context, plan.on_host(engine, direction), nodes);
                     });
  }
  return Call::run(context, graph, method, {Bytes::kHost}, [&](const Call& call) {
    return search_warily(context, call, nodes, direction);
  });
}

/// The CPU searches. The other engines traverse, so that the marks need not leave their device.
void mark_reached(Context& context, GraphOrPlan graph, Node node, Direction direction,
                  Span<std::uint8_t> out, Method method) {
  if (is_empty(graph, {node})) return;
  const auto answer = [&](const Call& call) {
    call.check_node(node);
    Engine& engine = call.engine();
    const StagedOutput output(engine, "the marks", out, call.nodes());
    if (!engine.searches()) {
      try {
        const auto reached = call.measure<std::int64_t>({}, {node, direction});
        engine.for_each(call.nodes(), MarkReached{reached.values, node, output.get()});
        return output.deliver();
      } catch (const Cycle&) {  // NOLINT(bugprone-empty-catch): it may lie elsewhere.
      }
    }
    std::vector<std::uint8_t> marks(call.nodes());
    for (const Node v : call.plan() != nullptr
                            ? search(context, call.csr(direction).graph, {&node, 1})
                            : search_warily(context, call, {&node, 1}, direction))
      marks[v] = 1;
    engine.send(marks.data(), marks.size(), output.get());
    output.deliver();
  };
  Call::run(context, graph, method, {out.device}, answer);
}

/// Ascending. If `is_reflexive`, each node is its own ancestor.
std::vector<Node> in_common(Searcher& searcher, const Adjacency& parents,
                            std::span<const Node> nodes, bool is_reflexive) {
  std::vector<Node> common;
  for (const Node& node : nodes) {
    searcher.reach(parents, {&node, 1});
    if (is_reflexive) searcher.mark(node);
    if (&node == nodes.data()) {
      searcher.sort(parents.nodes);
      common = searcher.marked;
    }
    std::erase_if(common, [&](Node v) { return searcher.marks(v) == 0; });
    if (common.empty()) break;
  }
  return common;
}

std::vector<Node> find_common(Context& context, GraphOrPlan graph, std::span<const Node> nodes,
                              bool wants_lowest, Method method) {
  if (nodes.empty()) throw Error("common ancestors need at least one node");
  check_nodes(nodes, nodes_of(graph));
  return with_plan(context, graph, method, {Bytes::kHost}, [&](Engine& engine, Plan::Parts& plan) {
    const Adjacency& parents = plan.on_host(engine, Direction::backward);
    Searcher& searcher = Searchers::of(context)[0];
    std::vector<Node> common = in_common(searcher, parents, nodes, wants_lowest);
    if (!wants_lowest) return common;
    searcher.reach(parents, common);
    std::erase_if(common, [&](Node v) { return searcher.marks(v) != 0; });
    return common;
  });
}

}  // namespace

void descendants(Context& context, GraphOrPlan graph, Node node, Span<std::uint8_t> out,
                 Method method) {
  mark_reached(context, graph, node, Direction::forward, out, method);
}

void ancestors(Context& context, GraphOrPlan graph, Node node, Span<std::uint8_t> out,
               Method method) {
  mark_reached(context, graph, node, Direction::backward, out, method);
}

std::vector<Node> descendants(Context& context, GraphOrPlan graph, std::span<const Node> nodes,
                              Method method) {
  return relatives(context, graph, nodes, Direction::forward, method);
}

std::vector<Node> ancestors(Context& context, GraphOrPlan graph, std::span<const Node> nodes,
                            Method method) {
  return relatives(context, graph, nodes, Direction::backward, method);
}

std::vector<Node> common_ancestors(Context& context, GraphOrPlan graph, std::span<const Node> nodes,
                                   Method method) {
  return find_common(context, graph, nodes, false, method);
}

std::vector<Node> lowest_common_ancestors(Context& context, GraphOrPlan graph,
                                          std::span<const Node> nodes, Method method) {
  return find_common(context, graph, nodes, true, method);
}

}  // namespace warpcomb::dag
