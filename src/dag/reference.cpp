// Relaxes the edges in a depth-first topological order. It judges the other engines.
#include <algorithm>

#include "dag/cpu/engine.hpp"
#include "dag/structure.hpp"

namespace warpcomb::dag {
namespace {

template <class T>
Traversed relax_in_order(const Adjacency& graph, const Operator<T>& op) {
  std::vector<bool> is_source(graph.nodes, true);
  for (std::uint32_t slot = 0; slot < graph.edges; ++slot) is_source[graph.ends[slot]] = false;
  for (Node v = 0; v < graph.nodes; ++v) {
    op.values[v] = op.initial(v, is_source[v]);
    op.levels[v] = 0;
    if (op.via != nullptr) op.via[v] = kNone;
  }
  Traversed result;
  for (const Node u : sort_depth_first(graph)) {
    const T finish = op.pass(op.values[u], op.node_weights, u, result.has_fault);
    result.levels = std::max(result.levels, op.levels[u] + 1);
    for (std::uint32_t slot = graph.offsets[u]; slot < graph.offsets[u + 1]; ++slot) {
      const Node v = graph.ends[slot];
      const T candidate = op.pass(finish, op.edge_weights, slot, result.has_fault);
      if (op.via != nullptr &&
          (candidate > op.values[v] || (candidate == op.values[v] && u < op.via[v])))
        op.via[v] = u;
      op.values[v] = op.join(op.values[v], candidate, result.has_fault);
      op.levels[v] = std::max(op.levels[v], op.levels[u] + 1);
    }
  }
  return result;
}

class ReferenceEngine final : public CpuEngine {
 public:
  explicit ReferenceEngine(Context::State& context) : CpuEngine(context, true) {}

  Traversed traverse(const Csr& csr, const AnyOperator& op) override {
    return std::visit([&](const auto& typed) { return relax_in_order(csr.graph, typed); }, op);
  }

  [[nodiscard]] bool searches() const override { return false; }
  [[nodiscard]] bool sweeps(std::uint32_t /*scenarios*/) const override { return false; }

  void propagate(const AnyPull& pull, const Csr& /*edges*/, const Bounds& bounds,
                 Direction direction) override {
    propagate_plainly(threads_, pull, bounds, direction);
  }

  void simulate(const Draw& draw, const Bounds& /*bounds*/, std::uint32_t scenarios,
                std::int64_t* tops, std::uint32_t* counts) override {
    const std::uint32_t nodes = draw.plan.in.nodes;
    std::vector<double> finishes(nodes);
    Draw one = draw;
    one.finishes = finishes.data();
    for (; one.first < scenarios; ++one.first) {
      threads_.poll();
      for (std::uint32_t at = 0; at < nodes; ++at) one(at, 0);
      tops[one.first] = key_of(std::ranges::max(finishes));
      std::vector<std::uint8_t> marks(nodes);
      const Mark mark{one, &tops[one.first], marks.data(), counts};
      for (std::uint32_t at = nodes; at-- > 0;) mark(at, 0);
    }
  }
};

}  // namespace

void propagate_plainly(Threads& threads, const AnyPull& pull, const Bounds& bounds,
                       Direction direction) {
  std::visit(
      [&](const auto& typed) {
        for (std::uint32_t i = 0; i < bounds.back() - bounds.front(); ++i) {
          if (i % 1024 == 0) threads.poll();
          const std::uint32_t at =
              direction == Direction::forward ? bounds.front() + i : bounds.back() - 1 - i;
          for (std::uint32_t column = 0; column < typed.columns; ++column) typed(at, column);
        }
      },
      pull);
}

std::unique_ptr<Engine> reference_engine(Context::State& context) {
  return std::make_unique<ReferenceEngine>(context);
}

}  // namespace warpcomb::dag
