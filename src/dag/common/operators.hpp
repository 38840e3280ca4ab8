// What a traversal carries along the edges: the (max, +) semiring for lengths, and sums for counts.
// The CPU and CUDA share this, and the shaders repeat it.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstring>
#include <variant>

#include "core/host_device.hpp"
#include "warpcomb/dag.hpp"

namespace warpcomb::dag {

inline constexpr std::uint32_t kNone = UINT32_MAX;
/// Origins, besides a node's number.
inline constexpr Node kEverywhere = UINT32_MAX;
inline constexpr Node kSources = UINT32_MAX - 1;

/// Compressed sparse rows: node u's edges fill the slots from offsets[u] up to offsets[u + 1].
struct Adjacency {
  std::uint32_t nodes = 0;
  std::uint32_t edges = 0;
  const std::uint32_t* offsets = nullptr;
  const Node* ends = nullptr;
};

/// The value of a node that no path reaches. For counts that is 0.
template <class T>
WARPCOMB_HOST_DEVICE constexpr T unreached() {
  if constexpr (std::is_same_v<T, double>) return -HUGE_VAL;
  return std::is_signed_v<T> ? INT64_MIN : 0;
}

/// These set `fault` if the result is out of range, or would read as unreached.
WARPCOMB_HOST_DEVICE std::int64_t add(std::int64_t a, std::int64_t b, bool& fault) {
  const auto sum =
      static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  fault |= ((a ^ sum) & (b ^ sum)) < 0 || sum == INT64_MIN;
  return sum;
}

WARPCOMB_HOST_DEVICE double add(double a, double b, bool& fault) {
  fault |= !(std::abs(a + b) <= DBL_MAX);
  return a + b;
}

/// A "key": an integer that sorts as the value does, for atomics.
/// Applied to a double's bits it is its own inverse.
template <class T>
WARPCOMB_HOST_DEVICE std::int64_t key_of(T value) {
  std::int64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return std::is_same_v<T, double> && bits < 0 ? bits ^ INT64_MAX : bits;
}

template <class T>
WARPCOMB_HOST_DEVICE T value_of(std::int64_t key) {
  if (std::is_same_v<T, double> && key < 0) key ^= INT64_MAX;
  T value{};
  memcpy(&value, &key, sizeof key);
  return value;
}

/// With std::int64_t or double, each node gets the longest length up to it. Shortest paths are the
/// longest under negated weights, and what is reached is whatever has a length. With
/// std::uint64_t there are no weights, and each node gets the number of paths up to it.
template <class T>
struct Operator {
  static constexpr bool kCounts = std::is_same_v<T, std::uint64_t>;

  [[nodiscard]] WARPCOMB_HOST_DEVICE T initial(Node node, bool is_source) const {
    const bool begins =
        origin == kEverywhere || origin == node || (origin == kSources && is_source);
    return begins ? T{kCounts} : unreached<T>();
  }

  /// Takes a value through a node or an edge.
  static WARPCOMB_HOST_DEVICE T pass(T value, const T* weights, std::uint64_t at, bool& fault) {
    if constexpr (!kCounts) {
      if (weights != nullptr && value != unreached<T>()) return add(value, weights[at], fault);
    }
    return value;
  }

  static WARPCOMB_HOST_DEVICE T join(T value, T candidate, bool& fault) {
    if constexpr (!kCounts) return candidate > value ? candidate : value;
    fault |= value + candidate < value;
    return value + candidate;
  }

  const T* node_weights = nullptr;
  const T* edge_weights = nullptr;  ///< By slot.
  Node origin = kEverywhere;

  T* values = nullptr;  ///< Without each node's own weight.
  std::uint32_t* levels = nullptr;
  Node* via = nullptr;  ///< The lowest predecessor that gives the value, or kNone. May be null.
};

using AnyOperator = std::variant<Operator<std::int64_t>, Operator<double>, Operator<std::uint64_t>>;

struct Traversed {
  std::uint32_t levels = 0;
  bool has_cycle = false;
  bool has_fault = false;
  Node best_end = kNone;  ///< As FindEnd would choose it from all nodes, if the engine has seen it.
};

}  // namespace warpcomb::dag
