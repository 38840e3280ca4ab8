// Depth-first search on the host: it sorts topologically, and names a cycle.
#include "dag/structure.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace warpcomb::dag {
namespace {

std::string describe_cycle(const std::vector<Node>& nodes,
                           const std::function<std::string(Node)>& name) {
  constexpr std::size_t kMaxShown = 1000;
  std::string text = "the graph has a cycle: ";
  for (std::size_t i = 0; i < std::min(kMaxShown, nodes.size()); ++i)
    text += name(nodes[i]) + " -> ";
  if (nodes.size() > kMaxShown) text += fmt::format("({} more) -> ", nodes.size() - kMaxShown);
  return text + name(nodes.front());
}

class Search {
 public:
  explicit Search(const Adjacency& graph) : graph_(graph), colours_(graph.nodes) {}

  void visit(Node root) {
    if (colours_[root] == Colour::unseen) open(root);
    while (!stack_.empty()) {
      const Node u = stack_.back();
      if (slots_.back() == graph_.offsets[u + 1]) {
        colours_[u] = Colour::done;
        order.push_back(u);
        stack_.pop_back();
        slots_.pop_back();
      } else if (const Node v = graph_.ends[slots_.back()++]; colours_[v] == Colour::unseen) {
        open(v);
      } else if (colours_[v] == Colour::open) {
        stack_.erase(stack_.begin(), std::ranges::find(stack_, v));
        std::ranges::rotate(stack_, std::ranges::min_element(stack_));
        throw Cycle(std::move(stack_));
      }
    }
  }

  std::vector<Node> order;  ///< Each after all that it reaches.

 private:
  enum class Colour : std::uint8_t { unseen, open, done };

  void open(Node v) {
    colours_[v] = Colour::open;
    stack_.push_back(v);
    slots_.push_back(graph_.offsets[v]);
  }

  const Adjacency& graph_;
  std::vector<Colour> colours_;
  std::vector<Node> stack_;
  std::vector<std::uint32_t> slots_;  // Of the next edge of each of those.
};

}  // namespace

Cycle::Cycle(std::vector<Node> nodes)
    : Error(describe_cycle(nodes, [](Node v) { return std::to_string(v); })),
      nodes_(std::move(nodes)) {}

std::string Cycle::describe(const std::function<std::string(Node)>& name) const {
  return describe_cycle(nodes_, name);
}

std::vector<Node> sort_depth_first(const Adjacency& graph) {
  Search search(graph);
  for (Node root = 0; root < graph.nodes; ++root) search.visit(root);
  std::ranges::reverse(search.order);
  return std::move(search.order);
}

std::vector<Node> reach_depth_first(const Adjacency& graph, std::span<const Node> roots) {
  Search search(graph);
  for (const Node root : roots) search.visit(root);
  return std::move(search.order);
}

}  // namespace warpcomb::dag
