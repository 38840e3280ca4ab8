// The state of Kahn's algorithm on the CPU, and its two steps: a node that is ready lists its
// relaxations, and those are applied to their targets. A node's record fills half a cache line.
#pragma once

#include <algorithm>
#include <span>

#include "dag/cpu/engine.hpp"

namespace warpcomb::dag {

/// As add(), but by the processor's overflow flag, which device code lacks.
template <class T>
bool add_within_range(T& sum, T term) {
  if constexpr (std::is_integral_v<T>) {
    return !__builtin_add_overflow(sum, term, &sum) && sum != unreached<T>();
  } else {
    return std::abs(sum += term) <= DBL_MAX;
  }
}

/// Of two predecessors, the one that offers more, or else the lower.
template <class T>
Node lowest_via(Node a, T from_a, Node b, T from_b) {
  return std::min(a | -Node{from_b > from_a}, b | -Node{from_b < from_a});
}

template <class T>
struct Record {
  static constexpr std::uint32_t kOnly = 1U << 31;

  [[nodiscard]] std::uint32_t end() const { return rest >= kOnly ? begin + 1 : rest; }

  T value;
  T weight;
  std::uint32_t waiting;  ///< Edges yet to arrive; afterwards, the level.
  Node via;
  std::uint32_t begin;
  /// The end of its slots; or kOnly and the target of its only edge, which along a chain spares
  /// every other miss.
  std::uint32_t rest;
};

template <class T>
struct Relaxation {
  T value;
  Node source;
  Node target;
};

template <class T>
struct Records {
  /// Calls visit(node) for each of the `ready` nodes, once its record and edges are on their way.
  template <class Visit>
  [[gnu::always_inline]] void for_each(std::span<const Node> ready, const Visit& visit) const {
    constexpr std::size_t kAhead = 6;
    for (std::size_t i = 0, near = 0, far = 0; i < ready.size(); ++i) {
      for (; far < std::min(i + 2 * kAhead, ready.size()); ++far)
        __builtin_prefetch(&all[ready[far]]);
      for (; near < std::min(i + kAhead, ready.size()); ++near) prefetch_edges(all[ready[near]]);
      visit(ready[i]);
    }
  }

  // GCC drops a call to a function that only prefetches.
  [[gnu::always_inline]] void prefetch_edges(const Record<T>& record) const {
    const std::uint32_t begin = record.begin;
    const std::uint32_t last = std::max(record.end(), begin + 1) - 1;
    if (record.rest >= record.kOnly) __builtin_prefetch(&all[record.rest - record.kOnly]);
    __builtin_prefetch(graph.ends + begin);
    __builtin_prefetch(graph.ends + last);
    if (op.edge_weights == nullptr) return;
    for (const std::uint32_t slot : {begin, (begin + last) / 2, last})
      __builtin_prefetch(op.edge_weights + slot);
  }

  /// Gives a node that is ready its level, and calls send(each of its relaxations).
  template <class Send>
  [[gnu::always_inline]] void list(Node u, std::uint32_t level, bool& fault,
                                   const Send& send) const {
    Record<T>& record = all[u];
    record.waiting = level;
    const T finish =
        op.pass(record.value, op.node_weights == nullptr ? nullptr : &record.weight, 0, fault);
    const std::uint32_t end = record.end();
    if (op.kCounts || op.edge_weights == nullptr || finish == unreached<T>()) {
      for (std::uint32_t slot = record.begin; slot < end; ++slot)
        send(Relaxation<T>{finish, u, graph.ends[slot]});
      return;
    }
    for (std::uint32_t slot = record.begin; slot < end; ++slot) {
      Relaxation<T> relaxation{finish, u, graph.ends[slot]};
      if (!add_within_range(relaxation.value, op.edge_weights[slot])) [[unlikely]]
        fault = true;
      send(relaxation);
    }
  }

  /// Returns whether the target is now ready. It is branch-free: whether a relaxation is a node's
  /// best, or its last, is unpredictable.
  [[gnu::always_inline]] bool apply(const Relaxation<T>& relaxation, bool& fault) const {
    Record<T>& record = all[relaxation.target];
    record.via = lowest_via(record.via, record.value, relaxation.source, relaxation.value);
    record.value = op.join(record.value, relaxation.value, fault);
    return --record.waiting == 0;
  }

  /// Writes the targets that are now ready from `ready` on, and returns their end. One more place
  /// than they need may be written.
  [[gnu::noinline]] Node* apply_all(std::span<const Relaxation<T>> relaxations, Node* ready,
                                    bool& any_fault) const {
    constexpr std::size_t kAhead = 32;
    const Records own = *this;
    bool fault = false;
    for (std::size_t i = 0; i < relaxations.size(); ++i) {
      if (i + kAhead < relaxations.size())
        __builtin_prefetch(&own.all[relaxations[i + kAhead].target]);
      const Relaxation<T> relaxation = relaxations[i];
      *ready = relaxation.target;
      ready += own.apply(relaxation, fault) ? 1 : 0;
    }
    any_fault |= fault;
    return ready;
  }

  Adjacency graph;
  Operator<T> op;
  Record<T>* all;
};

}  // namespace warpcomb::dag
