// The work on a plan. Its nodes lie level by level, each at a position with its incoming edges, so
// each pulls from positions that are done, and nothing needs a queue or an atomic.
//
// A sweep calls a functor for each position and each lane. A lane is a scenario, and the lanes of
// one position lie side by side.
#pragma once

#include "dag/common/functors.hpp"

namespace warpcomb::dag {

/// Within a level, positions are in the order of their counts of incoming edges, so that their
/// loops are predictable. Those with so many or more are hubs, and come last in any order.
inline constexpr std::uint32_t kHubEdges = 255;

struct Levelled {
  Adjacency in;  ///< Between positions.
  const Node* node_order;
  const std::uint32_t* edge_order;
  const std::uint32_t* positions;  ///< Of each node.
  const std::uint32_t* levels;     ///< Of each position.
};

/// The longest paths under the caller's weights.
template <class T>
struct Relax {
  using Length = T;

  [[nodiscard]] WARPCOMB_HOST_DEVICE T length_via(std::uint32_t slot, std::uint32_t lane,
                                                  bool& fault) const {
    const T finish = finishes[std::uint64_t{plan.in.ends[slot]} * lanes + lane];
    if (edge_weights == nullptr) return finish;
    return add(finish,
               edge_weights[lane * edge_stride + (in_plan_order ? slot : plan.edge_order[slot])],
               fault);
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE T start(std::uint32_t at, std::uint32_t lane,
                                             bool& fault) const {
    T best = 0;
    for (std::uint32_t slot = plan.in.offsets[at]; slot < plan.in.offsets[at + 1]; ++slot)
      best = Operator<T>::join(best, length_via(slot, lane, fault), fault);
    return best;
  }

  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t at, std::uint32_t lane) const {
    bool fault = false;
    const T earliest = start(at, lane, fault);
    begin(at, lane, earliest, fault);
  }

  WARPCOMB_HOST_DEVICE void begin(std::uint32_t at, std::uint32_t lane, T earliest,
                                  bool fault = false) const {
    T finish = earliest;
    if (node_weights != nullptr) {
      finish =
          add(finish, node_weights[lane * node_stride + (in_plan_order ? at : plan.node_order[at])],
              fault);
    }
    finishes[std::uint64_t{at} * lanes + lane] = finish;
    if (fault) lower(*first_fault, lane);
  }

  Levelled plan;
  const T* node_weights;
  const T* edge_weights;
  bool in_plan_order;
  T* finishes;
  std::uint32_t* first_fault;
  std::uint32_t lanes = 1;
  std::uint64_t node_stride = 0;  ///< Between the lanes' weights.
  std::uint64_t edge_stride = 0;
};

/// As WalkBack, after a Relax of one lane. Only the path's own edges are read again.
template <class T>
struct Retrace {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t /*i*/, Findings& found) const {
    const Levelled& plan = relaxed.plan;
    std::int64_t count = 0;
    bool fault = false;
    for (Node v = end; v != kNone;) {
      const std::uint32_t at = plan.positions[v];
      const T start = relaxed.start(at, 0, fault);
      visits[count++] = {v, start, relaxed.finishes[at]};
      v = kNone;
      for (std::uint32_t slot = plan.in.offsets[at]; slot < plan.in.offsets[at + 1]; ++slot) {
        const Node u = plan.node_order[plan.in.ends[slot]];
        if (u < v && relaxed.length_via(slot, 0, fault) == start) v = u;
      }
    }
    found.see(count);
  }

  Relax<T> relaxed;
  Node end;
  Visit<T>* visits;
};

/// The key of each lane's longest length.
template <class T>
struct FindTops {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t at, std::uint32_t lane) const {
    raise(tops[lane], key_of(finishes[std::uint64_t{at} * lanes + lane]));
  }

  const T* finishes;
  std::uint32_t lanes;
  std::int64_t* tops;
};

/// From keys to values.
template <class T>
struct Decode {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings&) const {
    to[i] = value_of<T>(keys[i]);
  }

  const std::int64_t* keys;
  T* to;
};

using AnyRelax = std::variant<Relax<std::int64_t>, Relax<double>>;

}  // namespace warpcomb::dag
