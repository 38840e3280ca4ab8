// The CPU's engine.
#pragma once

#include "dag/engine.hpp"

namespace warpcomb::dag {

/// The reference and the ray-casting engine replace parts of this.
class CpuEngine : public OnHost<Engine> {
 public:
  explicit CpuEngine(Context::State& context, bool is_reference = false)
      : OnHost(context, is_reference), threads_(context.threads) {}

  [[nodiscard]] bool searches() const override { return true; }
  Findings for_each(std::uint32_t count, const Step& step) override;
  void for_each_edge(const Adjacency& graph, const EdgeStep& step) override;
  Grouped group(const std::uint32_t* keys, std::uint32_t count, std::uint32_t limit) override;
  Traversed traverse(const Csr& csr, const AnyOperator& op) override;
  void relax(const AnyRelax& relax, const Bounds& bounds, std::int64_t* tops) override;
  void propagate(const AnyPull& pull, const Csr& edges, const Bounds& bounds,
                 Direction direction) override;
  void simulate(const Draw& draw, const Bounds& bounds, std::uint32_t scenarios, std::int64_t* tops,
                std::uint32_t* counts) override;

 protected:
  /// Sets the Pull's oddities from its results.
  template <class T>
  void note_oddities(const Pull<T>& pull) {
    for (const Oddity oddity : {kInfinite, kNotANumber}) {
      const FindOddity<T> step{pull.out, pull.columns, oddity};
      if (for_each(pull.edges.nodes, step).first_fault != kNone) *pull.oddities |= oddity;
    }
  }

  Threads& threads_;
};

/// The reference's: one position and column at a time.
void propagate_plainly(Threads& threads, const AnyPull& pull, const Bounds& bounds,
                       Direction direction);

/// Brings a later line of a stream into the second-level cache. It may lie beyond the end.
[[gnu::always_inline]] inline void prefetch_ahead(const void* from, std::uintptr_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(from) + bytes), 0, 2);
}

/// A peak is a lane's latest finish among so many positions.
inline constexpr std::uint32_t kStretch = 64;

/// These run a Draw of kLanes lanes, and then the Mark of its first `lanes`, which clears the
/// marks.
void draw_in_vectors(const Draw& draw, std::int64_t* tops, double* peaks);
void mark_in_vectors(const Mark& mark, const double* peaks, std::uint32_t lanes);

}  // namespace warpcomb::dag
