#include "dag/dag.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/messages.hpp"

namespace warpcomb::dag {

Method parse_method(std::string_view name) {
  return parse_choice<Method>("method", name,
                              {{"auto", Method::automatic}, {"reference", Method::reference}});
}

Job job_for(const Context::State& context, GraphOrPlan graph, Method method,
            std::initializer_list<int> devices) {
  const Graph* edges = graph.graph;
  const int device = std::max(
      std::max(devices), edges == nullptr ? graph.plan->parts().device
                                          : std::max({edges->sources.device, edges->targets.device,
                                                      edges->offsets.device}));
  const bool casts_rays = context.device().kind == Device::Kind::vulkan;
  if (casts_rays && device != Bytes::kHost) throw Error("the vulkan device takes host memory");
  return {device, casts_rays || method == Method::reference ? Runs::on_cpu : Runs::anywhere,
          [edges] { return edges == nullptr ? Estimate{} : estimate_traversal(*edges); }};
}

std::unique_ptr<Engine> engine_for(Context::State& context, int device, Method method) {
  if (device != Bytes::kHost) return cuda_engine(context, device);
  if (method == Method::reference) return reference_engine(context);
  return context.device().kind == Device::Kind::vulkan ? ray_engine(context) : cpu_engine(context);
}

std::uint64_t bytes_of(GraphOrPlan graph) {
  return (graph.plan != nullptr ? graph.plan->edges() : graph.graph->targets.size) * sizeof(Node);
}

std::size_t nodes_of(GraphOrPlan graph) {
  return graph.plan != nullptr ? graph.plan->nodes() : graph.graph->nodes;
}

void check_device(const Plan::Parts& plan, int device) {
  if (plan.device == device) return;
  throw Error(fmt::format("the plan is in {}, so it cannot serve a call in {}",
                          name_of_memory(plan.device), name_of_memory(device)));
}

void check_nodes(std::span<const Node> nodes, std::size_t count) {
  for (const Node v : nodes) {
    if (v >= count) throw Error(fmt::format("there is no node {}: there are {}", v, count));
  }
}

bool is_empty(GraphOrPlan graph, const Route& route) {
  if (graph.plan != nullptr ? graph.plan->nodes() != 0
                            : graph.graph->nodes + graph.graph->targets.size != 0)
    return false;
  if (route.from || route.to)
    throw Error(fmt::format("there is no node {}: there are none",
                            route.from.value_or(route.to.value_or(0))));
  return true;
}

Traversed traverse_or_throw(Engine& engine, const Csr& csr, const AnyOperator& op) {
  const Traversed result = engine.traverse(csr, op);
  if (!result.has_cycle) return result;
  sort_depth_first(HostCsr(engine, csr.graph).graph);
  throw Error("the traversal left out some nodes of a graph that has no cycle",
              Error::Kind::device);
}

Call::Call(Context::State& context, GraphOrPlan graph, Method method, int device, bool is_optional)
    : context_(context),
      plan_(graph.plan == nullptr ? nullptr : &graph.plan->parts()),
      engine_(engine_for(context, device, method)) {
  if (plan_ != nullptr) check_device(*plan_, device);
  structure_ =
      plan_ != nullptr ? &plan_->structure : &own_structure_.emplace(*engine_, *graph.graph, false);
  if (device == Bytes::kHost || !is_optional || graph.graph->sources.size >= kEdgesWorthSorting ||
      engine_->beats_cpu(csr().graph))
    return;
  own_structure_.reset();
  engine_ = cpu_engine(context);
  structure_ = &own_structure_.emplace(*engine_, *graph.graph, false);
}

void Call::check_node(std::optional<Node> node) const {
  if (node) check_nodes({&*node, 1}, nodes());
}

template <class T>
void Call::arrange(const Weights<T>& weights, const Request& request, Traversal<T>& to) const {
  if (weights.in_plan_order && plan_ == nullptr)
    throw Error("weights in a plan's order need a plan");
  const auto move = [&](const T* from, std::uint32_t count, const std::uint32_t* picks,
                        const std::uint32_t* places, bool negates) {
    const bool moves = picks != nullptr || places != nullptr || negates;
    // A traversal checks the weights that it adds, which from everywhere are all.
    if (!moves && request.origin == kEverywhere) return from;
    const Array<T> moved = moves ? engine_->make<T>(count) : nullptr;
    const MoveWeights<T> step{from, moved.get(), picks, places, negates};
    if (engine_->for_each(count, step).first_fault != kNone) fail(weights);
    to.owned.push_back(moved);
    return moves ? moved.get() : from;
  };
  const auto place = [&](Span<const T> given, std::uint32_t count, const std::uint32_t* plan_order,
                         const std::uint32_t* picks) -> const T* {
    if (given.size == 0) return nullptr;
    const Array<T> brought = bring(*engine_, given);
    to.owned.push_back(brought);
    const T* by_number = weights.in_plan_order
                             ? move(brought.get(), count, nullptr, plan_order, false)
                             : brought.get();
    return move(by_number, count, picks, nullptr, request.negates);
  };
  if (weights.nodes.size != 0) check_size("the nodes' weights", weights.nodes.size, nodes());
  if (weights.edges.size != 0) check_size("the edges' weights", weights.edges.size, edges());
  const Levelled order = plan_ == nullptr ? Levelled{} : plan_->levelled;
  to.node_weights = place(weights.nodes, nodes(), order.node_order, nullptr);
  to.edge_weights =
      place(weights.edges, edges(), order.edge_order, csr(request.direction).edge_numbers);
}

template <class T>
Traversal<T> Call::measure(const Weights<T>& weights, const Request& request) const {
  Traversal<T> traversal = prepare<T>(request);
  arrange(weights, request, traversal);
  Traversed result;
  try {
    result = traverse_or_throw(*engine_, csr(request.direction), Operator<T>(traversal));
  } catch (const Cycle&) {
    if (request.direction == Direction::forward) throw;
    sort_depth_first(HostCsr(*engine_, csr().graph).graph);  // Names it the right way round.
  }
  if (result.has_fault) fail(weights);
  traversal.depth = result.levels;
  traversal.best_end = result.best_end;
  return traversal;
}

template <class T>
void Call::fail(const Weights<T>& weights, std::string_view prefix) const {
  for (const auto& [what, given] : {std::pair("node", weights.nodes), {"edge", weights.edges}}) {
    const Array<T> placed = bring(*engine_, given);
    const auto count = static_cast<std::uint32_t>(given.size);
    std::uint32_t at = engine_->for_each(count, MoveWeights<T>{placed.get()}).first_fault;
    if (at == kNone) continue;
    const T value = engine_->fetch(placed.get() + at, 1)[0];
    const bool is_edge = std::string_view(what) == "edge";
    if (weights.in_plan_order)
      at = engine_->fetch((is_edge ? plan_->levelled.edge_order : plan_->levelled.node_order) + at,
                          1)[0];
    throw Error(fmt::format("{}the weight of {} {} is {}", prefix, what, at,
                            std::isnan(static_cast<double>(value)) ? "NaN"
                            : std::is_integral_v<T>                ? "-2^63, which is out of range"
                                                                   : "infinite"));
  }
  throw Error(fmt::format("{}overflow: a path's length is beyond the range of {}", prefix,
                          std::is_integral_v<T> ? "64-bit integers" : "float64"));
}

#define WARPCOMB_DEFINE(T)                                                             \
  template void Call::arrange(const Weights<T>&, const Request&, Traversal<T>&) const; \
  template Traversal<T> Call::measure(const Weights<T>&, const Request&) const;        \
  template void Call::fail(const Weights<T>&, std::string_view) const;
WARPCOMB_DEFINE(std::int64_t)
WARPCOMB_DEFINE(double)

}  // namespace warpcomb::dag
