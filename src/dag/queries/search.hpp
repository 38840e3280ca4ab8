// Searches on the host that cost what they visit.
#pragma once

#include <algorithm>
#include <span>

#include "dag/structure.hpp"

namespace warpcomb::dag {

inline std::span<const Node> edges_of(const Adjacency& graph, Node v) {
  return {graph.ends + graph.offsets[v], graph.ends + graph.offsets[v + 1]};
}

/// One thread's memory. It has a byte of marks for each node, and clears only those that it has
/// set.
class alignas(64) Searcher {
 public:
  /// Forgets the last search.
  void begin(std::size_t nodes) {
    for (const Node v : marked) marks_[v] = 0;
    marked.clear();
    if (marks_.size() < nodes) marks_.resize(nodes);
  }

  [[nodiscard]] std::uint8_t marks(Node v) const { return marks_[v]; }
  /// Returns whether the node lacked that mark.
  bool mark(Node v, std::uint8_t bit = 1) {
    const std::uint8_t before = marks_[v];
    if (before == 0) marked.push_back(v);
    marks_[v] = before | bit;
    return (before & bit) == 0;
  }

  /// Begins anew, and marks all that is at least one edge from the roots, breadth first.
  void reach(const Adjacency& graph, std::span<const Node> roots) {
    begin(graph.nodes);
    const auto open = [&](Node u) {
      for (const Node v : edges_of(graph, u)) mark(v);
    };
    std::ranges::for_each(roots, open);
    for (std::size_t i = 0; i < marked.size(); ++i)
      open(marked[i]);  // NOLINT(modernize-loop-convert): it grows.
  }

  /// Puts `marked` in ascending order.
  void sort(std::size_t nodes) {
    if (marked.size() < nodes / 32) return std::sort(marked.begin(), marked.end());
    marked.resize(marked.size() + 1);
    std::size_t count = 0;
    for (Node v = 0; v < nodes; ++v) {
      marked[count] = v;
      count += marks_[v] != 0 ? 1 : 0;
    }
    marked.pop_back();
  }

  std::vector<Node> marked;
  std::vector<Node> stack;

 private:
  std::vector<std::uint8_t> marks_;
};

/// One for each thread of a context.
struct Searchers : std::vector<Searcher> {
  explicit Searchers(Threads& threads) : vector(threads.count()) {}
  static Searchers& of(Context& context) {
    return context.state().scratch.get<Searchers>(context.state().threads);
  }
};

/// Calls search(searcher, i) for each i below `count`, on all threads, `each` in a task.
template <class Search>
void search_each(Context& context, std::size_t count, std::size_t each, const Search& search) {
  Searchers& searchers = Searchers::of(context);
  context.state().threads.parallel_for_with_worker(
      ceil_div(count, each), [&](std::size_t task, unsigned worker) {
        for (std::size_t i = task * each; i < std::min(count, (task + 1) * each); ++i)
          search(searchers[worker], i);
      });
}

}  // namespace warpcomb::dag
