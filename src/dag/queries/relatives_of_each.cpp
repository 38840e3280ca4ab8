// The transitive closure. In a topological order, a node's relatives are the union of its
// neighbours'. The sets are sparse bitmaps, so relatives that are
// numbered close together, or are many, cost one step between them.
#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "core/memory/large_pages.hpp"
#include "dag/dag.hpp"
#include "dag/queries/search.hpp"
#include "warpcomb/dag_reach.hpp"

namespace warpcomb::dag {
namespace {

/// The members of a set among 32 nodes. A set has those that are not empty, ascending.
struct Word {
  static constexpr std::uint32_t kBits = 32;

  static Word of(Node v) { return {v / kBits, 1U << v % kBits}; }

  std::uint32_t index;
  std::uint32_t bits;
};

using NodeSet = std::span<const Word>;

/// Returns the end of the union. Which side is next is unpredictable, so that is no branch.
Word* unite(NodeSet a, NodeSet b, Word* out) {
  std::size_t i = 0;
  std::size_t j = 0;
  while (i < a.size() && j < b.size()) {
    const Word x = a[i];
    const Word y = b[j];
    const std::uint32_t takes_x = x.index <= y.index ? 1 : 0;
    const std::uint32_t takes_y = y.index <= x.index ? 1 : 0;
    *out++ = {std::min(x.index, y.index), (x.bits & -takes_x) | (y.bits & -takes_y)};
    i += takes_x;
    j += takes_y;
  }
  return std::ranges::copy(i < a.size() ? a.subspan(i) : b.subspan(j), out).out;
}

/// Returns the set's new end.
Word* insert(Node v, Word* begin, Word* end) {
  const Word own = Word::of(v);
  Word* at = end;
  while (at != begin && at[-1].index >= own.index) --at;
  if (at != end && at->index == own.index) {
    at->bits |= own.bits;
    return end;
  }
  std::copy_backward(at, end, end + 1);
  *at = own;
  return end + 1;
}

/// For each node, a set of itself and all that it reaches.
class ReachedSets {
 public:
  explicit ReachedSets(const Adjacency& graph)
      : graph_(graph), sets_(graph.nodes), bitmap_(width_), spare_(width_) {}

  /// The ends of its edges must have been added. Returns how many others it reaches.
  std::uint64_t add(Node v) {
    const std::span<const Node> ends = edges_of(graph_, v);
    Word* begin = room();
    next_ =
        insert(v, begin, ends.size() <= kMaxMergedSets ? merge(ends, begin) : overlay(ends, begin));
    sets_[v] = {begin, next_};
    std::uint64_t count = 0;
    for (const Word word : sets_[v]) count += std::popcount(word.bits);
    return count - 1;
  }

  /// Writes those others, ascending.
  void list(Node v, Node* out) const {
    const Word own = Word::of(v);
    for (auto [index, bits] : sets_[v]) {
      for (bits ^= index == own.index ? own.bits : 0; bits != 0; bits &= bits - 1)
        *out++ = index * Word::kBits + std::countr_zero(bits);
    }
  }

 private:
  /// For any set. Each store is twice as large as the one before.
  Word* room() {
    if (next_ != nullptr && next_ + width_ <= limit_) return next_;
    const std::size_t words = (std::size_t{graph_.nodes} + width_) << stores_.size();
    stores_.push_back(allocate_on_host(words * sizeof(Word), "the closure"));
    next_ = static_cast<Word*>(stores_.back().get());
    limit_ = next_ + words;
    return next_;
  }

  /// These two write the union of some nodes' sets, and return its end.
  Word* merge(std::span<const Node> nodes, Word* out) {
    if (nodes.empty()) return out;
    NodeSet all = sets_[nodes[0]];
    if (nodes.size() == 1) return std::ranges::copy(all, out).out;
    for (std::size_t left = nodes.size() - 1; left != 0; --left) {
      Word* to = left % 2 == 1 ? out : spare_.data();
      all = {to, unite(all, sets_[nodes[left]], to)};
    }
    return out + all.size();
  }

  Word* overlay(std::span<const Node> nodes, Word* out) {
    Word* end = out;
    for (const Node v : nodes) {
      for (const auto [index, bits] : sets_[v]) {
        if (bitmap_[index] == 0) *end++ = {index, 0};
        bitmap_[index] |= bits;
      }
    }
    std::ranges::sort(out, end, {}, &Word::index);
    for (Word& word : std::span(out, end)) word.bits = std::exchange(bitmap_[word.index], 0);
    return end;
  }

  Adjacency graph_;
  std::uint32_t width_ = ceil_div(graph_.nodes, Word::kBits);
  std::vector<NodeSet> sets_;
  std::vector<std::uint32_t> bitmap_;  // Clear between uses.
  std::vector<Word> spare_;
  std::vector<std::shared_ptr<void>> stores_;
  Word* next_ = nullptr;
  Word* limit_ = nullptr;
};

/// Each node of the `order` comes after the ends of its edges.
NodeLists list_reached(Threads& threads, const Adjacency& graph, std::span<const Node> order) {
  constexpr std::size_t kNodesInTask = 256;
  ReachedSets sets(graph);
  NodeLists lists{std::vector<std::uint64_t>(order.size() + 1), {}};
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < order.size(); ++i) {
    total += lists.offsets[order[i] + 1] = sets.add(order[i]);
    if ((i + 1) % kNodesInTask != 0) continue;
    threads.poll();
    // At worst each relative has a word to itself.
    check_fits(static_cast<double>(total) * (sizeof(Node) + sizeof(Word)), Bytes::kHost,
               "the closure");
  }
  std::partial_sum(lists.offsets.begin(), lists.offsets.end(), lists.offsets.begin());
  resize_large(lists.nodes, total);
  threads.parallel_for(ceil_div(order.size(), kNodesInTask), [&](std::size_t task) {
    for (std::size_t v = task * kNodesInTask; v < std::min(order.size(), (task + 1) * kNodesInTask);
         ++v)
      sets.list(static_cast<Node>(v), lists.nodes.data() + lists.offsets[v]);
  });
  return lists;
}

NodeLists close(Context& context, GraphOrPlan graph, Direction direction, Method method) {
  if (is_empty(graph)) return {};
  return with_plan(context, graph, method, {Bytes::kHost}, [&](Engine& engine, Plan::Parts& plan) {
    const Adjacency& edges = plan.on_host(engine, direction);
    std::vector<Node> order = engine.fetch(plan.levelled.node_order, edges.nodes);
    if (direction == Direction::forward) std::ranges::reverse(order);
    return list_reached(context.state().threads, edges, order);
  });
}

}  // namespace

NodeLists descendants_of_each(Context& context, GraphOrPlan graph, Method method) {
  return close(context, graph, Direction::forward, method);
}

NodeLists ancestors_of_each(Context& context, GraphOrPlan graph, Method method) {
  return close(context, graph, Direction::backward, method);
}

}  // namespace warpcomb::dag
