// Levels, and counts of paths.
#include <algorithm>
#include <numbers>

#include "dag/dag.hpp"

namespace warpcomb::dag {
namespace {

/// A count of any size: fraction times 2^exponent. Up to 2^64 it is also known exactly.
struct Magnitude {
  void operator+=(const Magnitude& other) {
    is_exact = is_exact && other.is_exact && !__builtin_add_overflow(exact, other.exact, &exact);
    const std::int64_t top = std::max(exponent, other.exponent);
    fraction = scaled_to(top) + other.scaled_to(top);
    exponent = top;
    if (fraction < kUnit) return;
    fraction /= kUnit;
    exponent += kUnitBits;
  }

  [[nodiscard]] double scaled_to(std::int64_t top) const {
    return top == exponent ? fraction : top == exponent + kUnitBits ? fraction / kUnit : 0;
  }

  static constexpr int kUnitBits = 512;
  static constexpr double kUnit = 0x1p512;

  std::uint64_t exact = 0;
  double fraction = static_cast<double>(exact);
  std::int64_t exponent = 0;
  bool is_exact = true;
};

// Sums of doubles depend on their order, which atomics do not keep. So these are made on the host.
std::vector<Magnitude> count_roughly(const Adjacency& graph, const Operator<std::uint64_t>& op) {
  std::vector<bool> is_source(graph.nodes, true);
  for (std::uint32_t slot = 0; slot < graph.edges; ++slot) is_source[graph.ends[slot]] = false;
  std::vector<Magnitude> counts;
  counts.reserve(graph.nodes);
  for (Node v = 0; v < graph.nodes; ++v) counts.push_back({op.initial(v, is_source[v])});
  for (const Node u : sort_depth_first(graph)) {
    for (std::uint32_t slot = graph.offsets[u]; slot < graph.offsets[u + 1]; ++slot)
      counts[graph.ends[slot]] += counts[u];
  }
  return counts;
}

}  // namespace

void levels(Context& context, GraphOrPlan graph, Span<std::uint32_t> out, Method method) {
  if (is_empty(graph)) return;
  const auto answer = [&](const Call& call) {
    const StagedOutput output(call.engine(), "the levels", out, call.nodes());
    const auto traversal = call.measure<std::int64_t>({}, {});
    call.engine().copy(traversal.levels, out.size * sizeof(std::uint32_t), output.get());
    output.deliver();
  };
  Call::run(context, graph, method, {out.device}, answer);
}

PathCount count_paths(Context& context, GraphOrPlan graph, const Route& route, Method method) {
  if (is_empty(graph, route)) return {0, -INFINITY};
  const auto answer = [&](const Call& call) -> PathCount {
    call.check_node(route.from);
    call.check_node(route.to);
    Engine& engine = call.engine();
    const Adjacency& out = call.csr().graph;
    const auto op = call.prepare<std::uint64_t>({route.from.value_or(kSources)});
    const bool wraps = traverse_or_throw(engine, call.csr(), Operator<std::uint64_t>(op)).has_fault;
    const auto rough =
        wraps ? count_roughly(HostCsr(engine, out).graph, op) : std::vector<Magnitude>();
    const std::vector<std::uint64_t> exact = engine.fetch(op.values, out.nodes);
    const std::vector<std::uint32_t> offsets = engine.fetch(out.offsets, out.nodes + 1);
    const bool skips = route.skips_isolated && !route.from && !route.to;
    const std::vector<std::uint32_t> depths = engine.fetch(op.levels, skips ? out.nodes : 0);
    Magnitude total;
    for (Node v = 0; v < out.nodes; ++v) {
      if (skips && depths[v] == 0) continue;
      if (route.to ? v == *route.to : offsets[v] == offsets[v + 1])
        total += wraps ? rough[v] : Magnitude{exact[v]};
    }
    return {total.is_exact ? std::optional(total.exact) : std::nullopt,
            std::log10(total.fraction) +
                static_cast<double>(total.exponent) * std::numbers::ln2 / std::numbers::ln10};
  };
  return Call::run(context, graph, method, {Bytes::kHost}, answer);
}

}  // namespace warpcomb::dag
