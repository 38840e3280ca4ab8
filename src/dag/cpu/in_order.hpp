// The traversal of a graph that is numbered in a topological order, which needs no queue.
#pragma once

#include <algorithm>
#include <optional>

#include "dag/cpu/records.hpp"

namespace warpcomb::dag {

/// The best offer so far to each node. Edges that reach far find all of it in one cache line.
template <class T>
struct PackedOffers {
  struct Offer {
    T value;
    std::uint32_t level;
    Node via;
  };

  [[nodiscard]] T& value(Node v) const { return all[v].value; }
  [[nodiscard]] std::uint32_t& level(Node v) const { return all[v].level; }
  [[nodiscard]] Node& via(Node v) const { return all[v].via; }

  Offer* all;
};

/// Short edges miss no cache, and can do without that copy.
template <class T>
struct OffersInPlace {
  [[nodiscard]] T& value(Node v) const { return op.values[v]; }
  [[nodiscard]] std::uint32_t& level(Node v) const { return op.levels[v]; }
  [[nodiscard]] Node& via(Node v) const { return op.via[v]; }

  Operator<T> op;
};

/// What the edges of a few nodes say of the numbering.
struct NumberingSample {
  explicit NumberingSample(const Adjacency& graph) {
    constexpr std::uint32_t kNodes = 64;
    for (Node u = 0; u < graph.nodes; u += graph.nodes / kNodes + 1) {
      if (graph.offsets[u] == graph.offsets[u + 1]) continue;
      const Node v = graph.ends[graph.offsets[u]];
      ++(v > u ? rising : falling);
      links += graph.offsets[u + 1] == graph.offsets[u] + 1 && (v == u + 1 || u == v + 1) ? 1 : 0;
      far += (v > u ? v - u : u - v) > kMinSharedRelaxations ? 1 : 0;
    }
  }

  /// Long edges leave room for wide levels.
  [[nodiscard]] bool may_be_wide() const { return 2 * far > rising + falling; }
  /// Whether a node is a link is then predictable.
  [[nodiscard]] bool is_mostly_links() const { return 3 * links > 2 * (rising + falling); }

  std::uint32_t rising = 0;
  std::uint32_t falling = 0;
  std::uint32_t far = 0;
  std::uint32_t links = 0;  ///< Nodes whose only edge leads to a neighbouring number.
};

/// Takes the nodes in the order of their numbers, or the reverse. A link is a node whose only edge
/// leads to the next.
template <bool kIsReversed, class T, class Offers>
class InOrder {
 public:
  /// It gives up at the first edge that leads back.
  [[gnu::noinline]] static std::optional<Traversed> run(Threads& threads, const Adjacency& graph,
                                                        const Operator<T>& op, const Offers& offers,
                                                        bool follows_links) {
    InOrder self(graph, op, offers);
    self.clear();
    for (std::uint32_t done = 0; done < graph.nodes; done += kStepTaskItems) {
      if (done != 0) threads.poll();
      const Node last = nth(graph, std::min(done + kStepTaskItems, graph.nodes) - 1);
      for (Node u = nth(graph, done); u != last + kStep; u += kStep) {
        Held held = self.take(u);
        if (follows_links) {
          self.prefetch(u);
          self.follow_links(u, last, held);
        }
        if (!self.relax_all(u, held)) return std::nullopt;
      }
    }
    return Traversed{self.depth_, false, self.fault_, self.best_};
  }

 private:
  static constexpr bool kIsPacked = std::is_same_v<Offers, PackedOffers<T>>;
  static constexpr Node kStep = kIsReversed ? ~Node{0} : 1;

  struct Held {
    T value;
    std::uint32_t level;
  };

  InOrder(const Adjacency& graph, const Operator<T>& op, const Offers& offers)
      : graph_(graph), op_(op), offers_(offers) {}

  static Node nth(const Adjacency& graph, std::uint32_t i) {
    return kIsReversed ? graph.nodes - 1 - i : i;
  }

  [[gnu::always_inline]] void clear() const {
    for (Node v = 0; v < graph_.nodes; ++v) {
      offers_.value(v) = op_.initial(v, false);
      offers_.level(v) = 0;
      offers_.via(v) = kNone;
    }
  }

  [[gnu::always_inline]] T pass(T value, const T* weights, std::uint32_t at) {
    if (Operator<T>::kCounts || weights == nullptr || value == unreached<T>()) return value;
    if (!add_within_range(value, weights[at])) [[unlikely]]
      fault_ = true;
    return value;
  }

  [[gnu::always_inline]] Held take(Node u) const {
    if (offers_.level(u) == 0) [[unlikely]]
      offers_.value(u) = op_.initial(u, true);
    return {offers_.value(u), offers_.level(u)};
  }

  /// Returns what the node passes on.
  [[gnu::always_inline]] Held settle(Node u, Held held) {
    if constexpr (kIsPacked) {
      op_.values[u] = held.value;
      op_.levels[u] = held.level;
      if (op_.via != nullptr) op_.via[u] = offers_.via(u);
    }
    const Held sent{pass(held.value, op_.node_weights, u), held.level + 1};
    depth_ = std::max(depth_, sent.level);
    if (sent.value > top_ || (sent.value == top_ && best_ != kNone &&
                              sent.level > op_.levels[best_] + (kIsReversed ? 0 : 1))) {
      top_ = sent.value;
      best_ = u;
    }
    return sent;
  }

  /// Returns what `v` now holds.
  [[gnu::always_inline]] Held relax(Node u, Node v, std::uint32_t slot, Held sent) {
    const T candidate = pass(sent.value, op_.edge_weights, slot);
    const T before = offers_.value(v);
    // Of equal offers the lowest node's stays, and they come in the order of their nodes.
    const bool wins = kIsReversed
                          ? candidate >= before
                          : candidate > before || (candidate == before && offers_.via(v) == kNone);
    offers_.via(v) = wins ? u : offers_.via(v);
    return {offers_.value(v) = op_.join(before, candidate, fault_),
            offers_.level(v) = std::max(offers_.level(v), sent.level)};
  }

  /// Along links the loop is so quick that the processor's own prefetching falls behind.
  [[gnu::always_inline]] void prefetch(Node u) const {
    constexpr std::uint32_t kAhead = 512;
    const Node v = kIsReversed ? minus_or_zero(u, kAhead) : std::min(u + kAhead, graph_.nodes - 1);
    const std::uint32_t slot = kIsReversed ? minus_or_zero(graph_.offsets[u], kAhead)
                                           : std::min(graph_.offsets[u] + kAhead, graph_.edges);
    __builtin_prefetch(&offers_.value(v));
    __builtin_prefetch(&offers_.level(v));
    __builtin_prefetch(&offers_.via(v));
    __builtin_prefetch(graph_.offsets + v);
    __builtin_prefetch(graph_.ends + slot);
    if (op_.node_weights != nullptr) __builtin_prefetch(op_.node_weights + v);
    if (op_.edge_weights != nullptr) __builtin_prefetch(op_.edge_weights + slot);
  }

  /// Along links, what a node holds stays in registers. Leaves `u` at the first other, or at
  /// `last`.
  [[gnu::always_inline]] void follow_links(Node& u, Node last, Held& held) {
    for (; u != last; u += kStep) {
      const std::uint32_t slot = graph_.offsets[u];
      if (graph_.offsets[u + 1] != slot + 1 || graph_.ends[slot] != u + kStep) return;
      held = relax(u, u + kStep, slot, settle(u, held));
    }
  }

  /// Returns false if an edge leads back.
  [[gnu::always_inline]] bool relax_all(Node u, Held held) {
    constexpr std::uint32_t kAhead = 32;
    const Held sent = settle(u, held);
    for (std::uint32_t slot = graph_.offsets[u], end = graph_.offsets[u + 1]; slot < end; ++slot) {
      if constexpr (kIsPacked) {
        const std::uint32_t later =
            kIsReversed ? minus_or_zero(slot, kAhead) : std::min(slot + kAhead, graph_.edges - 1);
        __builtin_prefetch(&offers_.value(graph_.ends[later]));
      }
      const Node v = graph_.ends[slot];
      if (kIsReversed ? v >= u : v <= u) return false;
      relax(u, v, slot, sent);
    }
    return true;
  }

  Adjacency graph_;
  Operator<T> op_;
  Offers offers_;
  bool fault_ = false;
  std::uint32_t depth_ = 0;
  T top_ = unreached<T>();
  Node best_ = kNone;
};

}  // namespace warpcomb::dag
