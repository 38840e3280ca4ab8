#include "dag/depth_first.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace warpcomb::dag {
namespace {

std::string describe_cycle(const std::vector<Node>& nodes,
                           const std::function<std::string(Node)>& name) {
  constexpr std::size_t kMostShown = 1000;
  std::string text = "the graph has a cycle: ";
  for (std::size_t i = 0; i < std::min(kMostShown, nodes.size()); ++i)
    text += name(nodes[i]) + " -> ";
  if (nodes.size() > kMostShown) text += fmt::format("({} more) -> ", nodes.size() - kMostShown);
  return text + name(nodes.front());
}

}  // namespace

Cycle::Cycle(std::vector<Node> nodes)
    : Error(describe_cycle(nodes, [](Node v) { return std::to_string(v); })),
      nodes_(std::move(nodes)) {}

std::string Cycle::describe(const std::function<std::string(Node)>& name) const {
  return describe_cycle(nodes_, name);
}

std::vector<Node> sort_depth_first(const Adjacency& graph) {
  enum class Colour : std::uint8_t { unseen, open, done };
  std::vector<Colour> colours(graph.nodes);
  std::vector<std::uint32_t> next(graph.offsets, graph.offsets + graph.nodes);
  std::vector<Node> order;
  std::vector<Node> stack;
  for (Node root = 0; root < graph.nodes; ++root) {
    if (colours[root] == Colour::unseen) stack.push_back(root);
    while (!stack.empty()) {
      const Node u = stack.back();
      colours[u] = next[u] == graph.offsets[u + 1] ? Colour::done : Colour::open;
      if (colours[u] == Colour::done) {
        order.push_back(u);
        stack.pop_back();
      } else if (const Node v = graph.ends[next[u]++]; colours[v] == Colour::unseen) {
        stack.push_back(v);
      } else if (colours[v] == Colour::open) {
        stack.erase(stack.begin(), std::ranges::find(stack, v));
        std::ranges::rotate(stack, std::ranges::min_element(stack));
        throw Cycle(std::move(stack));
      }
    }
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace warpcomb::dag
