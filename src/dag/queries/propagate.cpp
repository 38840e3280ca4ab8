// The general sweep: its checks, and the blame for a result that is out of range.
#include <fmt/format.h>

#include "core/messages.hpp"
#include "dag/dag.hpp"

namespace warpcomb::dag {
namespace {

/// By slot.
template <class T>
Array<T> place_weights(Engine& engine, const Plan::Parts& plan, const Csr& edges,
                       const Propagation<T>& rule) {
  if (rule.edge_weights.size == 0) return nullptr;
  const std::uint32_t count = edges.graph.edges;
  check_size("the edges' weights", rule.edge_weights.size, count);
  Array<T> weights = bring(engine, rule.edge_weights);
  const auto move = [&](const std::uint32_t* picks, const std::uint32_t* places) {
    const Array<T> moved = picks != nullptr || places != nullptr ? engine.make<T>(count) : nullptr;
    std::uint32_t edge =
        engine.for_each(count, PickWeights<T>{weights.get(), moved.get(), picks, places})
            .first_fault;
    if (edge != kNone) {
      if (picks == nullptr) edge = engine.fetch(plan.levelled.edge_order + edge, 1)[0];
      throw Error(fmt::format("the weight of edge {} is not finite", edge));
    }
    if (moved) weights = moved;
  };
  if (rule.in_plan_order) move(nullptr, rule.reverse ? plan.levelled.edge_order : nullptr);
  if (!rule.in_plan_order || rule.reverse) move(edges.edge_numbers, nullptr);
  return weights;
}

template <class T>
void check_results(Engine& engine, const Pull<T>& pull) {
  const std::uint32_t met = engine.fetch(pull.oddities, 1)[0];
  if (met == 0) return;
  const auto find = [&](const T* rows, Oddity oddity) {
    return engine.for_each(pull.edges.nodes, FindOddity<T>{rows, pull.columns, oddity}).first_fault;
  };
  if (const Node v = find(pull.values, kNotANumber); v != kNone)
    throw Error(fmt::format("a value of node {} is NaN", v));
  if (find(pull.values, kInfinite) == kNone) {
    throw Error(fmt::format("overflow: a result is beyond the range of {}",
                            std::is_integral_v<T> ? "64-bit integers"
                            : sizeof(T) == 4      ? "float32"
                                                  : "float64"));
  }
  if ((met & kNotANumber) != 0) {
    throw Error(
        fmt::format("a result of node {} is NaN: infinities have cancelled, or met a weight of 0",
                    find(pull.out, kNotANumber)));
  }
}

}  // namespace

Combine parse_combine(std::string_view name) {
  using enum Combine;
  return parse_choice<Combine>("way to combine", name,
                               {{"sum", sum}, {"max", max}, {"min", min}, {"or", bit_or}});
}

Along parse_along(std::string_view name) {
  return parse_choice<Along>("way along edges", name,
                             {{"plus", Along::plus}, {"times", Along::times}});
}

Along usual_along(Combine combine) {
  return combine == Combine::max || combine == Combine::min ? Along::plus : Along::times;
}

template <class T>
void propagate(Context& context, GraphOrPlan graph, Span<const T> values,
               const Propagation<T>& rule, Span<T> out, Method method) {
  if (!std::is_integral_v<T> && rule.combine == Combine::bit_or)
    throw Error("'or' combines integers, not floats");
  if (rule.in_plan_order && graph.plan == nullptr)
    throw Error("weights in a plan's order need a plan");
  check_size("the results", out.size, values.size);
  if (is_empty(graph)) return check_size("the values", values.size, 0);
  const std::size_t nodes = std::max<std::size_t>(nodes_of(graph), 1);
  if (values.size % nodes != 0 || values.size / nodes > INT32_MAX)
    throw Error(fmt::format("there are {} values, but each of the {} nodes needs a row",
                            values.size, nodes));
  if (std::less{}(values.data, out.data + out.size) &&
      std::less{}(out.data, values.data + values.size))
    throw Error("the results must not overlap the values");
  const auto sweep = [&](Engine& engine, Plan::Parts& plan) {
    if (values.size == 0) return;
    const Direction direction = rule.reverse ? Direction::backward : Direction::forward;
    const Csr& edges = plan.pulls(engine, direction);
    const StagedOutput output(engine, "the results", out, values.size);
    const Array<T> weights = place_weights(engine, plan, edges, rule);
    const Array<T> own = bring(engine, values);
    const Array<std::uint32_t> oddities = engine.place<std::uint32_t>(std::vector{0U});
    const Pull<T> pull{plan.levelled.node_order,
                       edges.graph,
                       weights.get(),
                       own.get(),
                       output.get(),
                       static_cast<std::uint32_t>(values.size / nodes),
                       rule.combine,
                       rule.along,
                       oddities.get()};
    engine.propagate(pull, edges, plan.bounds, direction);
    check_results(engine, pull);
    output.deliver();
  };
  with_plan(context, graph, method, {values.device, rule.edge_weights.device, out.device}, sweep);
}

#define WARPCOMB_DEFINE(T)                                                                      \
  template void propagate(Context&, GraphOrPlan, Span<const T>, const Propagation<T>&, Span<T>, \
                          Method);
WARPCOMB_DEFINE(std::int64_t)
WARPCOMB_DEFINE(double)
WARPCOMB_DEFINE(float)

}  // namespace warpcomb::dag
