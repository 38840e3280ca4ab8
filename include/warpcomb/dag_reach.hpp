// Which nodes reach which: ancestors of sets, many pairs, the transitive reduction, d-separation.
//
// Lists of nodes are in host memory, and results are ascending. On a plan, a question about a few
// nodes costs what its answer does; a plan on a GPU sends the host its edges once for that.
#pragma once

#include <span>

#include "warpcomb/dag.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::dag {

/// Finds the nodes with a path to any of a set.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param nodes The set. One of them is in the result only by a path to another.
/// @param method Which implementation runs.
/// @return The ancestors, ascending.
/// @throws Cycle Without a plan, only if there is one among those nodes.
/// @throws Error If a node is not in the graph.
[[nodiscard]] std::vector<Node> ancestors(Context& context, GraphOrPlan graph,
                                          std::span<const Node> nodes, Method method = {});

/// Finds the nodes with a path from any of a set.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param nodes The set. One of them is in the result only by a path from another.
/// @param method Which implementation runs.
/// @return The descendants, ascending.
/// @throws Cycle Without a plan, only if there is one among those nodes.
/// @throws Error If a node is not in the graph.
[[nodiscard]] std::vector<Node> descendants(Context& context, GraphOrPlan graph,
                                            std::span<const Node> nodes, Method method = {});

/// Finds the nodes that are ancestors of each of a set.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param nodes The set. A node is not its own ancestor.
/// @param method Which implementation runs.
/// @return The common ancestors, ascending.
/// @throws Cycle If the graph has a cycle.
/// @throws Error If the set is empty, or a node is not in the graph.
[[nodiscard]] std::vector<Node> common_ancestors(Context& context, GraphOrPlan graph,
                                                 std::span<const Node> nodes, Method method = {});

/// Finds the common ancestors that reach no other one. They are git's merge bases.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param nodes The set. Here a node is its own ancestor too.
/// @param method Which implementation runs.
/// @return The lowest common ancestors, ascending.
/// @throws Cycle If the graph has a cycle.
/// @throws Error If the set is empty, or a node is not in the graph.
[[nodiscard]] std::vector<Node> lowest_common_ancestors(Context& context, GraphOrPlan graph,
                                                        std::span<const Node> nodes,
                                                        Method method = {});

/// A list of nodes for each node. Node v's list is from nodes[offsets[v]] up to nodes[offsets[v +
/// 1]].
struct NodeLists {
  std::vector<std::uint64_t> offsets{0};
  std::vector<Node> nodes;
};

/// Finds the transitive closure, as each node's ancestors.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param method Which implementation runs.
/// @return For each node its ancestors, ascending, without itself.
/// @throws Cycle If the graph has a cycle.
[[nodiscard]] NodeLists ancestors_of_each(Context& context, GraphOrPlan graph, Method method = {});

/// Finds the transitive closure, as each node's descendants.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param method Which implementation runs.
/// @return For each node its descendants, ascending, without itself.
/// @throws Cycle If the graph has a cycle.
[[nodiscard]] NodeLists descendants_of_each(Context& context, GraphOrPlan graph,
                                            Method method = {});

/// Tells for each pair of nodes whether a path leads from its source to its target.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param sources The first node of each pair; at most 2^31 - 1.
/// @param targets The second node of each.
/// @param[out] out For each pair, 1 if there is a path, or else 0. A node reaches itself.
/// @param method Which implementation runs.
/// @throws Cycle If the graph has a cycle.
/// @throws Error If the three arrays differ in size or are too long, or a node is not in the graph.
void reachable(Context& context, GraphOrPlan graph, std::span<const Node> sources,
               std::span<const Node> targets, Span<std::uint8_t> out, Method method = {});

/// Marks the edges that remain in the transitive reduction.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param[out] remains For each edge, 1 if there is no other path between its ends, or else 0. Of
///   parallel edges the first remains.
/// @param method Which implementation runs.
/// @throws Cycle If the graph has a cycle.
/// @throws Error If `remains` has another size.
void transitive_reduction(Context& context, GraphOrPlan graph, Span<std::uint8_t> remains,
                          Method method = {});

/// A question for d_separated(). No node may be in two of its sets.
struct Separation {
  std::span<const Node> x;
  std::span<const Node> y;
  std::span<const Node> given{};
};

/// Tells for each question whether `given` blocks every path between `x` and `y`.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param questions Any number of them.
/// @param[out] out For each question, 1 if the sets are separated, or else 0.
/// @param confounded Pairs of nodes, end to end. Each two have a hidden common cause, as an edge
///   <-> says.
/// @param method Which implementation runs.
/// @throws Cycle If the graph has a cycle.
/// @throws Error If `out` has another size, `confounded` has an odd one, or a node is not in the
///   graph or is in two sets of a question.
void d_separated(Context& context, GraphOrPlan graph, std::span<const Separation> questions,
                 std::span<std::uint8_t> out, std::span<const Node> confounded = {},
                 Method method = {});

}  // namespace warpcomb::dag
WARPCOMB_END_EXPORTS
