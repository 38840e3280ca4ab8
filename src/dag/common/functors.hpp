// The light work, written once for the CPU and the GPU. An engine calls a step for each index, or
// for each edge: in turn on one thread, or all at once.
#pragma once

#include "dag/common/operators.hpp"

namespace warpcomb::dag {

// These are atomic on the GPU.

WARPCOMB_HOST_DEVICE void raise(std::int64_t& most, std::int64_t value) {
  if (value <= most) return;
#ifdef __CUDA_ARCH__
  atomicMax(reinterpret_cast<long long*>(&most), value);
#else
  most = value;
#endif
}

WARPCOMB_HOST_DEVICE void lower(std::uint32_t& least, std::uint32_t value) {
  if (value >= least) return;
#ifdef __CUDA_ARCH__
  atomicMin(&least, value);
#else
  least = value;
#endif
}

WARPCOMB_HOST_DEVICE void set_bits(std::uint32_t& word, std::uint32_t bits) {
  if ((word & bits) == bits) return;
#ifdef __CUDA_ARCH__
  atomicOr(&word, bits);
#else
  word |= bits;
#endif
}

WARPCOMB_HOST_DEVICE void count_one(std::uint32_t& count) {
#ifdef __CUDA_ARCH__
  atomicAdd(&count, 1);
#else
  ++count;
#endif
}

/// What a step reports. Each thread has its own.
struct Findings {
  WARPCOMB_HOST_DEVICE void see(std::int64_t key) { top = key > top ? key : top; }
  WARPCOMB_HOST_DEVICE void blame(std::uint32_t i) {
    first_fault = i < first_fault ? i : first_fault;
  }

  std::int64_t top = INT64_MIN;  ///< A key.
  std::uint32_t first_fault = kNone;
};

struct CheckNodes {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings& found) const {
    if (numbers[i] >= limit) found.blame(i);
  }

  const Node* numbers;
  std::uint32_t limit;
};

/// For each node.
struct CheckOffsets {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings& found) const {
    const std::uint32_t* at = graph.offsets + i;
    if (at[0] > at[1] || (i == 0 && at[0] != 0) || (i + 1 == graph.nodes && at[1] != graph.edges))
      found.blame(i);
  }

  Adjacency graph;
};

/// to[i] = from[picks[i]].
struct Pick {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings&) const { to[i] = from[picks[i]]; }

  const std::uint32_t* from;
  const std::uint32_t* picks;
  std::uint32_t* to;
};

struct Invert {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings&) const { to[order[i]] = i; }

  const std::uint32_t* order;
  std::uint32_t* to;
};

/// For each slot.
struct CountEdges {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings&) const {
    count_one(counts[ends[i]]);
  }

  const Node* ends;
  std::uint32_t* counts;
};

struct Cap {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings&) const {
    if (values[i] > most) values[i] = most;
  }

  std::uint32_t* values;
  std::uint32_t most;
};

/// Checks weights and, unless `to` is null, moves them. A null list leaves each in its place.
template <class T>
struct MoveWeights {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings& found) const {
    const std::uint32_t at = picks == nullptr ? i : picks[i];
    bool fault = false;
    const T weight = add(T{}, from[at], fault);
    if (fault) return found.blame(at);
    if (to != nullptr) to[places == nullptr ? i : places[i]] = negates ? -weight : weight;
  }

  const T* from;
  T* to = nullptr;
  const std::uint32_t* picks = nullptr;
  const std::uint32_t* places = nullptr;
  bool negates = false;
};

/// From values without a node's weight to the caller's distances.
template <class T>
struct Finish {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings&) const {
    bool fault = false;
    const T finish = Operator<T>::pass(op.values[i], op.node_weights, i, fault);
    const bool is_least_integer = std::is_integral_v<T> && finish == unreached<T>();
    to[i] = !negates ? finish : is_least_integer ? static_cast<T>(INT64_MAX) : 0 - finish;
  }

  Operator<T> op;
  bool negates;
  T* to;
};

/// Reports the best finish. Run again with that as `best`, it reports which node has it, as
/// level << 32 | ~number, so that the deepest and then the lowest node wins.
template <class T>
struct FindEnd {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings& found) const {
    if (sink_offsets != nullptr && sink_offsets[i] != sink_offsets[i + 1]) return;
    if (skips_sources && levels[i] == 0) return;
    bool fault = false;
    const std::int64_t key = key_of(Operator<T>::pass(values[i], node_weights, i, fault));
    if (best == INT64_MIN) return found.see(key);
    if (key == best)
      found.see(std::int64_t{levels[i]} << 32 | ~(numbers == nullptr ? i : numbers[i]));
  }

  const T* values;
  const T* node_weights;
  const std::uint32_t* levels;
  const std::uint32_t* sink_offsets = nullptr;  ///< If only nodes without edges count.
  const Node* numbers = nullptr;
  std::int64_t best = INT64_MIN;
  bool skips_sources = false;
};

/// For each node: the one that is kLeap steps back along `via`, or kNone.
struct FindLeaps {
  static constexpr std::uint32_t kLeap = 8;

  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings&) const {
    Node v = i;
    for (std::uint32_t step = 0; step < kLeap && v != kNone; ++step) v = via[v];
    leaps[i] = v;
  }

  const Node* via;
  Node* leaps;
};

/// One call writes a path from its end backwards, and reports its size. With `leaps`, call i takes
/// so many of them, and writes only the next one's steps.
template <class T>
struct WalkBack {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings& found) const {
    Node v = end;
    for (std::uint32_t left = i; left != 0 && v != kNone; --left) v = leaps[v];
    if (v == kNone) return;
    std::uint32_t count = i * FindLeaps::kLeap;
    const std::uint32_t last = leaps == nullptr ? kNone : count + FindLeaps::kLeap;
    bool fault = false;
    while (v != kNone && count != last) {
      const Node before = op.via[v];  // First, so that a GPU waits once for all the loads.
      visits[count++] = {v, op.values[v],
                         Operator<T>::pass(op.values[v], op.node_weights, v, fault)};
      v = before;
    }
    found.see(count);
  }

  Operator<T> op;
  Node end;
  Visit<T>* visits;
  const Node* leaps = nullptr;
};

/// Slack that is no more than this is rounding.
template <class T>
WARPCOMB_HOST_DEVICE T rounding_of(T length, std::uint32_t levels) {
  return std::is_integral_v<T>
             ? 0
             : static_cast<T>(std::abs(static_cast<double>(length)) * 0x1p-50 * levels);
}

/// `gaps` are from FindGaps.
template <class T>
struct FillSchedule {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings& found) const {
    bool fault = false;
    const T weight = forward.node_weights == nullptr ? 0 : forward.node_weights[i];
    const T start = forward.values[i];
    const T finish = start + weight;
    const T latest = add(length, -tails[i], fault);
    const T slack = add(latest, -finish, fault);
    const T room = gaps[i] == INT64_MIN ? slack : -value_of<T>(gaps[i]);
    const T free = room < slack ? room : slack;
    const bool is_critical = slack <= rounding;
    out[0][i] = start;
    out[1][i] = finish;
    out[2][i] = is_critical ? start : add(latest, -weight, fault);
    out[3][i] = is_critical ? finish : latest;
    out[4][i] = is_critical ? 0 : slack;
    out[5][i] = free <= rounding ? 0 : free;
    if (fault) found.blame(i);
  }

  Operator<T> forward;
  const T* tails;  ///< The longest way on from each node's finish.
  const std::int64_t* gaps;
  T length;
  T rounding;
  T* out[6];
};

struct MarkReached {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings&) const {
    marks[i] = values[i] != INT64_MIN && i != origin ? 1 : 0;
  }

  const std::int64_t* values;
  Node origin;
  std::uint8_t* marks;
};

// The steps for each edge.

struct ListSources {
  WARPCOMB_HOST_DEVICE void operator()(Node u, Node /*v*/, std::uint32_t slot) const {
    to[slot] = u;
  }

  Node* to;
};

/// The length up to an edge's target by way of that edge, once a traversal is over.
template <class T>
WARPCOMB_HOST_DEVICE T length_via(const Operator<T>& op, Node u, std::uint32_t slot) {
  bool fault = false;
  return op.pass(op.pass(op.values[u], op.node_weights, u, fault), op.edge_weights, slot, fault);
}

template <class T>
struct FindVia {
  WARPCOMB_HOST_DEVICE void operator()(Node u, Node v, std::uint32_t slot) const {
    if (length_via(op, u, slot) == op.values[v]) lower(op.via[v], u);
  }

  Operator<T> op;
};

/// Each node's least gap: by how much a successor starts later than this node requires. Gaps are
/// stored negated and as keys, so that an atomic maximum finds the least.
template <class T>
struct FindGaps {
  WARPCOMB_HOST_DEVICE void operator()(Node u, Node v, std::uint32_t slot) const {
    bool overflows = false;
    const T minus_gap = add(length_via(op, u, slot), -op.values[v], overflows);
    if (!overflows) raise(gaps[u], key_of(minus_gap));
  }

  Operator<T> op;
  std::int64_t* gaps;
};

template <template <class> class... Typed>
struct ForBothTypes {
  template <class... Plain>
  using With = std::variant<Plain..., Typed<std::int64_t>..., Typed<double>...>;
};

using EdgeStep = ForBothTypes<FindVia, FindGaps>::With<ListSources>;

}  // namespace warpcomb::dag
