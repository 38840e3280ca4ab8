// The best paths, distances, and the lengths of many scenarios.
#include <fmt/format.h>

#include <algorithm>

#include "core/memory/large_pages.hpp"
#include "dag/dag.hpp"

namespace warpcomb::dag {
namespace {

/// Returns kNone if no node that counts is reached.
template <class T>
Node find_end(Engine& engine, std::uint32_t nodes, FindEnd<T> step) {
  step.best = engine.for_each(nodes, step).top;
  if (step.best <= key_of(unreached<T>())) return kNone;
  return ~static_cast<Node>(engine.for_each(nodes, step).top);
}

/// Runs a WalkBack or a Retrace, for whose visits this finds room.
template <class T, class Walk>
Path<T> walk(Engine& engine, std::uint32_t depth, Walk step, std::uint32_t calls = 1) {
  std::vector<Visit<T>> visits;
  if (engine.device() == Bytes::kHost) {
    reserve_large(visits, depth);
    visits.resize(depth);
    step.visits = visits.data();
    visits.resize(engine.for_each(calls, step).top);
  } else {
    const Array<Visit<T>> room = engine.make<Visit<T>>(depth);
    step.visits = room.get();
    visits = engine.fetch(room.get(), engine.for_each(calls, step).top);
  }
  std::ranges::reverse(visits);
  return {visits.back().finish, std::move(visits)};
}

/// Writes the nodes of the path to `end` so that they end before `first`, and returns their start.
Node* list_path(const Node* via, Node end, Node* first) {
  for (Node v = end; v != kNone; v = via[v]) {
    // Along neighbours, as in a history, no load waits for the one before.
    while (via[v] == v + 1) *--first = v++;
    while (v != 0 && via[v] == v - 1) *--first = v--;
    *--first = v;
  }
  return first;
}

/// The nodes come first, so that each visit is then written once, in its place.
template <class T>
Path<T> walk_on_host(Engine& engine, const Operator<T> op, std::uint32_t depth, Node end) {
  constexpr std::ptrdiff_t kAhead = 256;
  const Array<Node> room = engine.make<Node>(depth);
  Node* const last = room.get() + depth;
  const Node* first = list_path(op.via, end, last);
  std::vector<Visit<T>> visits;
  reserve_large(visits, last - first);
  for (; first != last; ++first) {
    if (last - first > kAhead) {
      __builtin_prefetch(op.values + first[kAhead]);
      if (op.node_weights != nullptr) __builtin_prefetch(op.node_weights + first[kAhead]);
      __builtin_prefetch(visits.data() + visits.size() + kAhead);
    }
    const Node v = *first;
    Visit<T>& visit = visits.emplace_back();
    visit.node = v;
    visit.finish = visit.start = op.values[v];
    if (op.node_weights != nullptr) visit.finish += op.node_weights[v];
  }
  return {visits.back().finish, std::move(visits)};
}

/// A GPU waits long for each step of a path. One thread follows a short one, and many leap along a
/// longer one. For the longest, the arrays go to the host.
template <class T>
Path<T> walk_back(const Call& call, const Traversal<T>& forward, Node end) {
  Engine& engine = call.engine();
  if (engine.device() == Bytes::kHost) return walk_on_host<T>(engine, forward, forward.depth, end);
  if (forward.depth < kGpuPathSteps + call.nodes() / kLeapingNodesPerStep)
    return walk<T>(engine, forward.depth, WalkBack<T>{forward, end, nullptr});
  if (const std::uint32_t count = ceil_div(forward.depth, FindLeaps::kLeap);
      count < kGpuPathSteps + call.nodes() / kFetchedNodesPerStep) {
    const Array<Node> leaps = engine.make<Node>(call.nodes());
    engine.for_each(call.nodes(), FindLeaps{forward.via, leaps.get()});
    return walk<T>(engine, forward.depth, WalkBack<T>{forward, end, nullptr, leaps.get()}, count);
  }
  const auto weights =
      engine.fetch(forward.node_weights, forward.node_weights == nullptr ? 0 : call.nodes());
  std::vector<T> values = engine.fetch(forward.values, call.nodes());
  std::vector<Node> via = engine.fetch(forward.via, call.nodes());
  const Operator<T> op{.node_weights = weights.empty() ? nullptr : weights.data(),
                       .values = values.data(),
                       .via = via.data()};
  return walk_on_host(*call.host_engine(), op, forward.depth, end);
}

/// Writes `via` along one path alone, from a plan's edges in host memory. Rays would find it for
/// all the nodes, by casting every edge again.
template <class T>
void find_via_to(Node end, const Levelled& plan, const Weights<T>& weights, const Operator<T>& op) {
  const T* edge_weights = weights.edges.size == 0 ? nullptr : weights.edges.data;
  bool fault = false;
  for (Node v = end; v != kNone; v = op.via[v]) {
    op.via[v] = kNone;
    const std::uint32_t at = plan.positions[v];
    for (std::uint32_t slot = plan.in.offsets[at]; slot < plan.in.offsets[at + 1]; ++slot) {
      const Node u = plan.node_order[plan.in.ends[slot]];
      const T finish = op.pass(op.values[u], op.node_weights, u, fault);
      const std::uint32_t edge = weights.in_plan_order ? slot : plan.edge_order[slot];
      if (op.pass(finish, edge_weights, edge, fault) == op.values[v])
        op.via[v] = std::min(op.via[v], u);
    }
  }
}

/// Weights with one row for all the scenarios, or a row for each.
template <class T>
class Scenarios {
 public:
  Scenarios(const Call& call, const Weights<T>& weights, std::uint32_t count)
      : call_(call),
        weights_(weights),
        count_(count),
        node_stride_(stride("the nodes' weights", weights.nodes.size, call.nodes())),
        edge_stride_(stride("the edges' weights", weights.edges.size, call.edges())) {}

  [[nodiscard]] Weights<T> operator[](std::uint32_t i) const {
    const auto row = [&](Span<const T> all, std::size_t stride) {
      return stride == 0 ? all : Span<const T>(all.data + i * stride, stride, all.device);
    };
    return {row(weights_.nodes, node_stride_), row(weights_.edges, edge_stride_),
            weights_.in_plan_order};
  }

  /// Returns the sweep, which stays valid while this lives.
  Relax<T> sweep(std::int64_t* tops) {
    Engine& engine = call_.engine();
    const Array<std::uint32_t> fault = engine.make<std::uint32_t>(1);
    engine.fill(fault.get(), sizeof(std::uint32_t), 0xFF);
    owned_ = {bring(engine, weights_.nodes), bring(engine, weights_.edges),
              engine.make<T>(count_ == 1 ? call_.nodes() : 0)};
    // Threads can share the weights' scattered reads, and not the sweep.
    const bool gathers = count_ == 1 && !weights_.in_plan_order;
    if (gathers) {
      const Levelled& plan = call_.plan()->levelled;
      gather(owned_[0], plan.node_order, call_.nodes());
      gather(owned_[1], plan.edge_order, call_.edges());
    }
    const Relax<T> relax{call_.plan()->levelled,
                         owned_[0].get(),
                         owned_[1].get(),
                         weights_.in_plan_order || gathers,
                         owned_[2].get(),
                         fault.get(),
                         count_,
                         node_stride_,
                         edge_stride_};
    engine.relax(relax, call_.plan()->bounds, tops);
    if (const std::uint32_t i = engine.fetch(fault.get(), 1)[0]; i != kNone)
      call_.fail((*this)[i], count_ == 1 ? "" : fmt::format("in scenario {}, ", i));
    return relax;
  }

 private:
  void gather(Array<T>& weights, const std::uint32_t* order, std::uint32_t count) const {
    if (!weights) return;
    const Array<T> ordered = call_.engine().make<T>(count);
    call_.engine().for_each(count, PickWeights<T>{weights.get(), ordered.get(), order});
    weights = ordered;
  }

  [[nodiscard]] std::size_t stride(std::string_view what, std::size_t size, std::size_t row) const {
    if (size == 0 || size == row) return 0;
    check_size(what, size, count_ * row);
    return row;
  }

  const Call& call_;
  Weights<T> weights_;
  std::uint32_t count_;
  std::size_t node_stride_;
  std::size_t edge_stride_;
  std::vector<Array<T>> owned_;
};

template <class T>
Path<T> sweep_for_path(const Call& call, const Weights<T>& weights, std::optional<Node> to) {
  Engine& engine = call.engine();
  const Levelled& plan = call.plan()->levelled;
  const Array<std::int64_t> top = engine.make<std::int64_t>(1);
  Scenarios<T> scenario(call, weights, 1);
  const Relax<T> relaxed = scenario.sweep(top.get());
  const Bounds& bounds = call.plan()->bounds;
  if (!to) {
    const std::int64_t latest = engine.fetch(top.get(), 1)[0];
    const auto end_from = [&](std::uint32_t first) {
      const FindEnd<T> step{relaxed.finishes + first, nullptr, plan.levels + first, nullptr,
                            plan.node_order + first,  latest};
      return engine.for_each(call.nodes() - first, step).top;
    };
    // The deepest level wins a tie, and most often holds the end.
    std::int64_t found = end_from(bounds[bounds.size() - 2]);
    if (found == INT64_MIN) found = end_from(0);
    if (found != INT64_MIN) to = ~static_cast<Node>(found);
  }
  return walk<T>(engine, static_cast<std::uint32_t>(bounds.size()),
                 Retrace<T>{relaxed, to.value_or(kNone), nullptr});
}

template <class T>
Node end_of(const Call& call, const Traversal<T>& forward, const Route& route) {
  if (route.to)
    return call.engine().fetch(forward.values + *route.to, 1)[0] == unreached<T>() ? kNone
                                                                                   : *route.to;
  if (!route.shortest && forward.best_end != kNone) return forward.best_end;
  // A longest path needs no such care: a deeper node ties with an isolated one at worst, and wins.
  return find_end<T>(call.engine(), call.nodes(),
                     {.values = forward.values,
                      .node_weights = forward.node_weights,
                      .levels = forward.levels,
                      .sink_offsets = route.shortest ? call.csr().graph.offsets : nullptr,
                      .skips_sources = route.shortest && route.skips_isolated && !route.from &&
                                       call.edges() != 0});
}

}  // namespace

template <class T>
std::vector<Path<T>> best_paths(Context& context, GraphOrPlan graph, const Weights<T>& weights,
                                const Route& route, std::size_t count, Method method) {
  constexpr std::size_t kMaxPaths = 1'000'000;
  if (count < 1 || count > kMaxPaths)
    throw Error(fmt::format("the number of paths must be from 1 to {}, not {}", kMaxPaths, count));
  if (is_empty(graph, route)) return {Path<T>{}};
  const auto answer = [&](const Call& call) -> std::vector<Path<T>> {
    call.check_node(route.from);
    call.check_node(route.to);
    const bool is_plain = call.plan() != nullptr && count == 1 && !route.from && !route.shortest;
    if (is_plain && call.engine().sweeps(1)) return {sweep_for_path(call, weights, route.to)};
    const bool retraces =
        is_plain && call.engine().device() == Bytes::kHost && method != Method::reference;
    Request request = request_for(route);
    request.wants_via = !retraces;
    Traversal<T> forward = call.measure(weights, request);
    const Node end = end_of(call, forward, route);
    if (end == kNone) return {};
    const Array<Node> via = retraces ? call.engine().make<Node>(call.nodes()) : nullptr;
    if (retraces) {
      forward.via = via.get();
      find_via_to<T>(end, call.plan()->levelled, weights, forward);
    }
    std::vector<Path<T>> paths;
    if (count == 1) {
      paths.push_back(walk_back(call, forward, end));
    } else {
      paths = rank_paths(call, context.state().threads, weights, route, forward, end, count);
    }
    for (std::size_t i = 0; i < paths.size() && route.shortest; ++i) {
      paths[i].length = 0 - paths[i].length;
      for (Visit<T>& visit : paths[i].visits)
        visit = {visit.node, 0 - visit.start, 0 - visit.finish};
    }
    return paths;
  };
  return Call::run(context, graph, method, {weights.nodes.device, weights.edges.device}, answer);
}

template <class T>
void distances(Context& context, GraphOrPlan graph, const Weights<T>& weights, const Route& route,
               Span<T> out, Method method) {
  if (is_empty(graph, route)) return;
  const auto answer = [&](const Call& call) {
    call.check_node(route.from);
    const StagedOutput output(call.engine(), "the distances", out, call.nodes());
    const Traversal<T> forward = call.measure(weights, request_for(route));
    call.engine().for_each(call.nodes(), Finish<T>{forward, route.shortest, output.get()});
    output.deliver();
  };
  Call::run(context, graph, method, {weights.nodes.device, weights.edges.device, out.device},
            answer);
}

template <class T>
void lengths(Context& context, const Plan& plan, const Weights<T>& weights, Span<T> out) {
  if (out.size > INT32_MAX)
    throw Error(fmt::format("there may be at most {} scenarios", INT32_MAX));
  if (is_empty(plan)) return fill_with_zeros(context, out);
  const auto answer = [&](const Call& call) {
    Engine& engine = call.engine();
    const auto count = static_cast<std::uint32_t>(out.size);
    Scenarios<T> scenarios(call, weights, count);
    if (count == 0) return;
    const StagedOutput output(engine, "the lengths", out, count);
    const Array<std::int64_t> tops = engine.make<std::int64_t>(count);
    if (engine.sweeps(count)) scenarios.sweep(tops.get());
    for (std::uint32_t i = 0; i < count && !engine.sweeps(count); ++i) {
      const Traversal<T> forward = call.measure(scenarios[i], {});
      const Findings found =
          engine.for_each(call.nodes(), FindEnd<T>{forward.values, forward.node_weights, nullptr});
      engine.send(&found.top, sizeof found.top, tops.get() + i);
    }
    engine.for_each(count, Decode<T>{tops.get(), output.get()});
    output.deliver();
  };
  Call::run(context, plan, {}, {weights.nodes.device, weights.edges.device, out.device}, answer);
}

#define WARPCOMB_DEFINE(T)                                                                         \
  template std::vector<Path<T>> best_paths(Context&, GraphOrPlan, const Weights<T>&, const Route&, \
                                           std::size_t, Method);                                   \
  template void distances(Context&, GraphOrPlan, const Weights<T>&, const Route&, Span<T>,         \
                          Method);                                                                 \
  template void lengths(Context&, const Plan&, const Weights<T>&, Span<T>);
WARPCOMB_DEFINE(std::int64_t)
WARPCOMB_DEFINE(double)

}  // namespace warpcomb::dag
