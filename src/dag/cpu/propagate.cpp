// The general sweep on the CPU. A node's columns are its vector, and threads share a wide level.
//
// The loops do not check each step for overflow. They note how large the results are, and if that
// leaves room for doubt, the sweep is repeated with every step checked.
#include <algorithm>
#include <atomic>
#include <bit>

#include "dag/cpu/engine.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dag/cpu/propagate.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpcomb::dag::HWY_NAMESPACE {

/// For integers, the bits of the magnitude; for floats, 1 if it is not finite.
template <class T>
HWY_INLINE std::uint64_t note(T value) {
  if constexpr (std::is_integral_v<T>) return static_cast<std::uint64_t>(value ^ value >> 63);
  return value * 0 == 0 ? 0 : 1;
}

template <class T, Combine kCombine, Along kAlong>
class Rows {
 public:
  explicit Rows(const Pull<T>& pull) : pull_(pull) {}

  /// The positions must not depend on each other, unless they are taken in order. Returns the
  /// note().
  HWY_FLATTEN std::uint64_t run(std::uint32_t begin, std::uint32_t end, bool is_backward) {
    for (std::uint32_t i = begin; i < end; ++i) {
      const std::uint32_t at = is_backward ? end - 1 - (i - begin) : i;
      const std::uint32_t later = is_backward ? minus_or_zero(at, kNodesAhead)
                                              : std::min(at + kNodesAhead, pull_.edges.nodes - 1);
      prefetch(pull_.values, pull_.order[later]);
      prefetch(pull_.out, pull_.order[later]);
      std::size_t column = 0;
      take<8 * kLine>(at, column);
      take<4 * kLine>(at, column);
      take<kLine>(at, column);
      take<2>(at, column);
      take<1>(at, column);
    }
    return noted_;
  }

 private:
  static constexpr std::size_t kLine = 64 / sizeof(T);
  static constexpr std::uint32_t kNodesAhead = 4, kEdgesAhead = 12;
  /// The weight that changes nothing.
  static constexpr T kNeutral = kAlong == Along::times ? 1 : 0;

  HWY_INLINE void prefetch(const T* rows, Node v) const {
    const T* row = rows + std::size_t{v} * pull_.columns;
    for (std::size_t i = 0; i < std::min<std::size_t>(pull_.columns, 16 * kLine); i += kLine)
      __builtin_prefetch(row + i);
  }

  /// As many runs of kCount columns as are left. Each stays in registers through all the edges.
  template <std::size_t kCount>
  HWY_INLINE void take(std::uint32_t at, std::size_t& column) {
    const std::size_t columns = pull_.columns;
    const std::size_t own = pull_.order[at] * columns;
    const Adjacency& edges = pull_.edges;
    for (; column + kCount <= columns; column += kCount) {
      T held[kCount];
      std::copy_n(pull_.values + own + column, kCount, held);
      std::uint64_t noted = 0;
      for (const T value : held) noted |= note(value);
      for (std::uint32_t slot = edges.offsets[at], end = edges.offsets[at + 1]; slot < end;
           ++slot) {
        const T* later = pull_.out +
                         edges.ends[std::min(slot + kEdgesAhead, edges.edges - 1)] * columns +
                         column;
        for (std::size_t i = 0; i < kCount; i += kLine) __builtin_prefetch(later + i);
        const T* from = pull_.out + edges.ends[slot] * columns + column;
        const T weight = pull_.weights == nullptr ? kNeutral : pull_.weights[slot];
#pragma omp simd
        for (std::size_t i = 0; i < kCount; ++i) held[i] = step(held[i], from[i], weight);
      }
      for (const T value : held) noted |= note(value);
      noted_ |= noted;
      std::copy_n(held, kCount, pull_.out + own + column);
    }
  }

  static HWY_INLINE T step(T held, T value, T weight) {
    using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
    const auto a = static_cast<Wrapping>(value);
    const auto b = static_cast<Wrapping>(weight);
    bool ignored = false;
    return join(kCombine, held, static_cast<T>(kAlong == Along::plus ? a + b : a * b), ignored);
  }

  const Pull<T> pull_;
  std::uint64_t noted_ = 0;
};

template <class T, Along kAlong>
std::uint64_t pull_along(const Pull<T>& pull, std::uint32_t begin, std::uint32_t end,
                         bool is_backward) {
  if (pull.combine == Combine::sum)
    return Rows<T, Combine::sum, kAlong>(pull).run(begin, end, is_backward);
  if (pull.combine == Combine::max)
    return Rows<T, Combine::max, kAlong>(pull).run(begin, end, is_backward);
  if constexpr (std::is_integral_v<T>) {
    if (pull.combine == Combine::bit_or)
      return Rows<T, Combine::bit_or, kAlong>(pull).run(begin, end, is_backward);
  }
  return Rows<T, Combine::min, kAlong>(pull).run(begin, end, is_backward);
}

std::uint64_t pull_rows(const AnyPull& any, std::uint32_t begin, std::uint32_t end,
                        bool is_backward) {
  return std::visit(
      [&]<class T>(const Pull<T>& pull) {
        // Without weights, adding 0 is the quicker for integers, but would turn a float's -0 into
        // 0.
        const bool adds =
            pull.weights == nullptr ? std::is_integral_v<T> : pull.along == Along::plus;
        return adds ? pull_along<T, Along::plus>(pull, begin, end, is_backward)
                    : pull_along<T, Along::times>(pull, begin, end, is_backward);
      },
      any);
}

}  // namespace warpcomb::dag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::dag {

HWY_EXPORT(pull_rows);

namespace {

/// Whether a step may have overflowed, given the note() of all values and results. The first that
/// did had exact terms, so those must have been large.
bool may_have_overflowed(const Pull<std::int64_t>& pull, std::uint64_t noted) {
  if (pull.weights == nullptr && pull.combine != Combine::sum) return false;
  std::uint64_t weights = 0;
  for (const std::int64_t weight :
       std::span(pull.weights, pull.weights == nullptr ? 0 : pull.edges.edges))
    weights |= static_cast<std::uint64_t>(weight ^ weight >> 63);
  std::uint32_t degrees = 0;
  for (std::uint32_t at = 0; at < pull.edges.nodes && pull.combine == Combine::sum; ++at)
    degrees |= pull.edges.offsets[at + 1] - pull.edges.offsets[at];
  const auto bits = pull.along == Along::times ? std::bit_width(noted) + std::bit_width(weights)
                                               : std::bit_width(noted | weights) + 1;
  return bits + std::bit_width(degrees) > 61;
}

/// Returns the note() of all values and results. Narrow levels run on in one task.
std::uint64_t sweep(Threads& threads, const AnyPull& pull, const Adjacency& edges,
                    std::uint64_t lines, const Bounds& bounds, bool is_backward) {
  std::atomic<std::uint64_t> noted = 0;
  const auto run = [&](std::uint32_t begin, std::uint32_t end) {
    noted |= HWY_DYNAMIC_DISPATCH(pull_rows)(pull, begin, end, is_backward);
  };
  const auto tasks_for = [&](std::uint32_t begin, std::uint32_t end) {
    const std::uint64_t items =
        end - begin + std::uint64_t{edges.offsets[end] - edges.offsets[begin]};
    return std::min<std::uint64_t>(items * lines / kPullTaskLines, end - begin);
  };
  const auto edge = [&](std::size_t i) { return bounds[is_backward ? bounds.size() - 1 - i : i]; };
  const auto between = [&](std::size_t i,
                           std::size_t j) -> std::pair<std::uint32_t, std::uint32_t> {
    return std::minmax(edge(i), edge(j));
  };
  for (std::size_t level = 0, first = 0; level + 1 < bounds.size(); ++level) {
    const auto [begin, end] = between(level, level + 1);
    const std::uint64_t tasks = tasks_for(begin, end);
    if (tasks > 1) {
      std::apply(run, between(first, level));
      threads.parallel_for(tasks, [&](std::size_t i) {
        const auto at = [&](std::uint64_t task) {
          return begin + static_cast<std::uint32_t>((end - begin) * task / tasks);
        };
        run(at(i), at(i + 1));
      });
    } else if (level + 2 == bounds.size() ||
               std::apply(tasks_for, between(first, level + 1)) > 64) {
      threads.poll();
      std::apply(run, between(first, level + 1));
    } else {
      continue;
    }
    first = level + 1;
  }
  return noted;
}

}  // namespace

void CpuEngine::propagate(const AnyPull& pull, const Csr& edges, const Bounds& bounds,
                          Direction direction) {
  const bool is_backward = direction == Direction::backward;
  std::visit(
      [&]<class T>(const Pull<T>& typed) {
        const std::uint64_t lines = ceil_div<std::uint64_t>(typed.columns * sizeof(T), 64);
        const std::uint64_t noted = sweep(threads_, pull, edges.graph, lines, bounds, is_backward);
        if constexpr (std::is_integral_v<T>) {
          if (may_have_overflowed(typed, noted))
            propagate_plainly(threads_, pull, bounds, direction);
        } else if (noted != 0) {
          note_oddities(typed);
        }
      },
      pull);
}

}  // namespace warpcomb::dag
#endif
