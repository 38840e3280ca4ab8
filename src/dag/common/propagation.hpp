// The general sweep, and the reachability that is built on it. Each node pulls along its edges in
// the order of their slots, so sums of floats have the same bits on the CPU and in CUDA.
#pragma once

#include "dag/common/functors.hpp"

namespace warpcomb::dag {

/// What a sweep has met, as bits.
enum Oddity : std::uint32_t { kOverflowed = 1, kInfinite = 2, kNotANumber = 4 };

template <class T>
WARPCOMB_HOST_DEVICE std::uint32_t oddity_of(T value) {
  if constexpr (std::is_integral_v<T>) {
    return 0;
  } else {
    if (value * 0 == 0) return 0;
    return value < 0 || value > 0 ? kInfinite : kNotANumber;
  }
}

/// Integers wrap, and set `fault`.
template <class T>
WARPCOMB_HOST_DEVICE T plus(T a, T b, bool& fault) {
  if constexpr (std::is_integral_v<T>) {
    const auto sum = static_cast<T>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
    fault |= ((a ^ sum) & (b ^ sum)) < 0;
    return sum;
  } else {
    return a + b;
  }
}

template <class T>
WARPCOMB_HOST_DEVICE T times(T a, T b, bool& fault) {
  if constexpr (std::is_integral_v<T>) {
    const auto product =
        static_cast<T>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
#ifdef __CUDA_ARCH__
    fault |= __mul64hi(a, b) != product >> 63;
#else
    T ignored = 0;
    fault |= __builtin_mul_overflow(a, b, &ignored);
#endif
    return product;
  } else {
    return a * b;
  }
}

/// A NaN that a node holds stays.
template <class T>
WARPCOMB_HOST_DEVICE T join(Combine combine, T held, T arriving, bool& fault) {
  if (combine == Combine::sum) return plus(held, arriving, fault);
  if constexpr (std::is_integral_v<T>) {
    if (combine == Combine::bit_or) return held | arriving;
  }
  return (combine == Combine::max ? arriving > held : arriving < held) ? arriving : held;
}

/// For each position and column.
template <class T>
struct Pull {
  /// Joins so many slots, whose loads all come first.
  template <std::uint32_t kCount>
  WARPCOMB_HOST_DEVICE void take(std::uint32_t slot, std::uint32_t column, T& result,
                                 bool& fault) const {
    T arriving[kCount];
    for (std::uint32_t i = 0; i < kCount; ++i)
      arriving[i] = out[std::uint64_t{edges.ends[slot + i]} * columns + column];
    for (std::uint32_t i = 0; i < kCount && weights != nullptr; ++i) {
      arriving[i] = along == Along::plus ? plus(arriving[i], weights[slot + i], fault)
                                         : times(arriving[i], weights[slot + i], fault);
    }
    for (const T value : arriving) result = join(combine, result, value, fault);
  }

  template <std::uint32_t kAhead = 4>
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t at, std::uint32_t column) const {
    const std::uint64_t own = std::uint64_t{order[at]} * columns + column;
    bool fault = false;
    T result = values[own];
    const std::uint32_t end = edges.offsets[at + 1];
    std::uint32_t slot = edges.offsets[at];
    for (; end - slot >= kAhead; slot += kAhead) take<kAhead>(slot, column, result, fault);
    for (; kAhead > 4 && end - slot >= 4; slot += 4) take<4>(slot, column, result, fault);
    for (; slot < end; ++slot) take<1>(slot, column, result, fault);
    out[own] = result;
    if (const std::uint32_t met = fault ? kOverflowed : oddity_of(result); met != 0)
      set_bits(*oddities, met);
  }

  const Node* order;  ///< The node at each position.
  Adjacency edges;    ///< Of each position. Their ends are nodes.
  const T* weights;   ///< By slot. It may be null.
  const T* values;    ///< It may be `out`, if nothing can overflow.
  T* out;
  std::uint32_t columns;
  Combine combine;
  Along along;
  std::uint32_t* oddities;
};

using AnyPull = std::variant<Pull<std::int64_t>, Pull<double>, Pull<float>>;

/// For each slot. It blames a weight that is not finite. A null list leaves each in its place.
template <class T>
struct PickWeights {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t slot, Findings& found) const {
    const std::uint32_t edge = picks == nullptr ? slot : picks[slot];
    if (oddity_of(from[edge]) != 0) found.blame(edge);
    if (to != nullptr) to[places == nullptr ? slot : places[slot]] = from[edge];
  }

  const T* from;
  T* to;
  const std::uint32_t* picks = nullptr;
  const std::uint32_t* places = nullptr;
};

/// For each node. It blames one whose row has the Oddity.
template <class T>
struct FindOddity {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t v, Findings& found) const {
    for (std::uint32_t column = 0; column < columns; ++column) {
      if (oddity_of(rows[std::uint64_t{v} * columns + column]) == oddity) found.blame(v);
    }
  }

  const T* rows;
  std::uint32_t columns;
  Oddity oddity;
};

/// A batch of seeds, each with a column of one bit. After a sweep by `or`, a node's row has the
/// bits of the seeds that have flowed to it, and its own.
struct Reach {
  static constexpr std::uint32_t kBits = 64;

  /// Its bit's place in a row; beyond the row if it is not in the batch. There are under 2^31
  /// seeds.
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint32_t bit_of(Node seed) const {
    return ranks[seed] - first;
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint64_t own_bit(Node seed, std::uint32_t word) const {
    return bit_of(seed) / kBits == word ? std::uint64_t{1} << bit_of(seed) % kBits : 0;
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint64_t word(Node v, std::uint32_t word) const {
    return static_cast<std::uint64_t>(rows[std::uint64_t{v} * words + word]);
  }

  std::int64_t* rows;
  std::uint32_t words;
  const std::uint32_t* ranks;  ///< Of each node among all the seeds, or kNone.
  std::uint32_t first;
};

/// For each seed of the batch.
struct Sow {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings&) const {
    reach.rows[std::uint64_t{seeds[i]} * reach.words + i / Reach::kBits] =
        static_cast<std::int64_t>(std::uint64_t{1} << i % Reach::kBits);
  }

  Reach reach;
  const Node* seeds;
};

/// For each pair. It answers those whose seed is in the batch.
struct ReadPairs {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings&) const {
    const std::uint32_t bit = reach.bit_of(seeds[i]);
    if (bit / Reach::kBits < reach.words)
      out[places[i]] = reach.word(others[i], bit / Reach::kBits) >> bit % Reach::kBits & 1;
  }

  Reach reach;
  const Node* seeds;
  const Node* others;
  const std::uint32_t* places;
  std::uint8_t* out;
};

/// For each position. It keeps the first of parallel edges, which lie side by side. Only an edge
/// that skips a level can have another path beside it: then its target is `doubtful`.
struct DropParallel {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t at, Findings&) const {
    bool skips = false;
    for (std::uint32_t slot = in.offsets[at]; slot < in.offsets[at + 1]; ++slot) {
      remains[edge_order[slot]] =
          slot == in.offsets[at] || in.ends[slot] != in.ends[slot - 1] ? 1 : 0;
      skips |= levels[in.ends[slot]] + 1 < levels[at];
    }
    doubtful[at] = skips ? 1 : 0;
  }

  Adjacency in;  ///< Between positions.
  const std::uint32_t* edge_order;
  const std::uint32_t* levels;
  std::uint8_t* remains;
  std::uint8_t* doubtful;
};

/// For each position and word, after the seeds have flowed backwards. An edge to a seed goes if
/// another of its source's edges leads there too.
struct DropShortcuts {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings&) const {
    const std::uint32_t at = i / reach.words;
    const std::uint32_t word = i % reach.words;
    std::uint64_t direct = 0;
    std::uint64_t further = 0;
    for (std::uint32_t slot = out.offsets[at]; slot < out.offsets[at + 1]; ++slot) {
      const std::uint64_t own = reach.own_bit(out.ends[slot], word);
      direct |= own;
      further |= reach.word(out.ends[slot], word) & ~own;
    }
    for (std::uint32_t slot = out.offsets[at];
         (direct & further) != 0 && slot < out.offsets[at + 1]; ++slot) {
      if ((reach.own_bit(out.ends[slot], word) & further) != 0) remains[edge_numbers[slot]] = 0;
    }
  }

  Reach reach;
  Adjacency out;  ///< Of each position. Their ends are nodes.
  const std::uint32_t* edge_numbers;
  std::uint8_t* remains;
};

}  // namespace warpcomb::dag
