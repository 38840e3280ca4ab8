// Which nodes reach which: ancestors of sets, many pairs, the transitive reduction, d-separation.
//
// Lists of nodes are in host memory, and results are ascending. On a plan, a question about a few
// nodes costs what its answer does; a plan on a GPU sends the host its edges once for that.
#pragma once

#include <span>

#include "warpcomb/dag.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::dag {

/// Those with a path to any of `nodes`, or from any. One of `nodes` is among them only by a path to
/// another. Without a plan, a cycle is an error only among those.
[[nodiscard]] std::vector<Node> ancestors(Context& context, GraphOrPlan graph,
                                          std::span<const Node> nodes, Method method = {});
[[nodiscard]] std::vector<Node> descendants(Context& context, GraphOrPlan graph,
                                            std::span<const Node> nodes, Method method = {});

/// Those that are ancestors of each of `nodes`.
[[nodiscard]] std::vector<Node> common_ancestors(Context& context, GraphOrPlan graph,
                                                 std::span<const Node> nodes, Method method = {});
/// Here a node is its own ancestor too, and those are left out that reach another of the result.
/// They are git's merge bases.
[[nodiscard]] std::vector<Node> lowest_common_ancestors(Context& context, GraphOrPlan graph,
                                                        std::span<const Node> nodes,
                                                        Method method = {});

/// Node v's list is from nodes[offsets[v]] up to nodes[offsets[v + 1]].
struct NodeLists {
  std::vector<std::uint64_t> offsets{0};
  std::vector<Node> nodes;
};

/// The transitive closure.
[[nodiscard]] NodeLists ancestors_of_each(Context& context, GraphOrPlan graph, Method method = {});
[[nodiscard]] NodeLists descendants_of_each(Context& context, GraphOrPlan graph,
                                            Method method = {});

/// Writes 1 for each pair that has a path from its source to its target. A node reaches itself.
void reachable(Context& context, GraphOrPlan graph, std::span<const Node> sources,
               std::span<const Node> targets, Span<std::uint8_t> out, Method method = {});

/// Writes 1 for each edge that remains in the transitive reduction: there is no other path between
/// its ends. Of parallel edges that is the first.
void transitive_reduction(Context& context, GraphOrPlan graph, Span<std::uint8_t> remains,
                          Method method = {});

/// No node may be in two of these.
struct Separation {
  std::span<const Node> x;
  std::span<const Node> y;
  std::span<const Node> given{};
};

/// Writes 1 for each question in which `given` blocks every path between `x` and `y`. Each two
/// nodes in `confounded` have a hidden common cause, as an edge <-> says.
void d_separated(Context& context, GraphOrPlan graph, std::span<const Separation> questions,
                 std::span<std::uint8_t> out, std::span<const Node> confounded = {},
                 Method method = {});

}  // namespace warpcomb::dag
WARPCOMB_END_EXPORTS
