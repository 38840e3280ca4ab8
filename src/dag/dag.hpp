// What every public call begins with: an engine, and the graph within it.
#pragma once

#include "core/memory/staging.hpp"
#include "dag/structure.hpp"

namespace warpcomb::dag {

/// A traversal, for the dispatcher. `devices` says where the call's other arrays are. A plan stays
/// on the device that built it.
Job job_for(const Context::State& context, GraphOrPlan graph, Method method,
            std::initializer_list<int> devices);

/// On the host, that is the reference, the ray caster or the CPU's own.
std::unique_ptr<Engine> engine_for(Context::State& context, int device, Method method);

/// The size of the graph's edges, for RunInfo.
std::uint64_t bytes_of(GraphOrPlan graph);

/// Throws unless the plan is in that memory.
void check_device(const Plan::Parts& plan, int device);
/// Throws unless each is below `count`.
void check_nodes(std::span<const Node> nodes, std::size_t count);
std::size_t nodes_of(GraphOrPlan graph);

/// A traversal's operator, with the memory behind it.
template <class T>
struct Traversal : Operator<T> {
  std::uint32_t depth = 0;
  std::vector<std::shared_ptr<void>> owned;
  Node best_end = kNone;
};

struct Request {
  Node origin = kEverywhere;
  Direction direction = Direction::forward;
  bool negates = false;
  bool wants_via = false;
};

/// Throws Cycle. Returns with has_fault set, if the operator met one.
Traversed traverse_or_throw(Engine& engine, const Csr& csr, const AnyOperator& op);

class Call {
 public:
  /// Returns body(a call), on the device that the dispatcher chooses.
  template <class Body>
  static auto run(Context& context, GraphOrPlan graph, Method method,
                  std::initializer_list<int> devices, const Body& body) {
    Run run(context.state(), bytes_of(graph));
    const Job job = job_for(context.state(), graph, method, devices);
    return run.dispatch(job, [&](int device) {
      const Call call(context.state(), graph, method, device, run.has_choice(job));
      run.set_engine(call.engine().name());
      return body(call);
    });
  }

  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] std::unique_ptr<Engine> host_engine() const { return cpu_engine(context_); }
  /// Null without one.
  [[nodiscard]] const Plan::Parts* plan() const { return plan_; }
  [[nodiscard]] std::uint32_t nodes() const { return structure_->nodes(); }
  [[nodiscard]] std::uint32_t edges() const { return structure_->edges(); }
  [[nodiscard]] const Csr& csr(Direction direction = Direction::forward) const {
    return structure_->csr(*engine_, direction);
  }

  void check_node(std::optional<Node> node) const;

  /// An operator with room for its results, and no weights.
  template <class T>
  [[nodiscard]] Traversal<T> prepare(const Request& request) const {
    const auto values = engine_->make<T>(nodes());
    const auto levels = engine_->make<std::uint32_t>(nodes());
    const auto via = request.wants_via ? engine_->make<Node>(nodes()) : nullptr;
    return {{nullptr, nullptr, request.origin, values.get(), levels.get(), via.get()},
            0,
            {values, levels, via}};
  }

  /// The longest lengths. Throws on a cycle, a weight that is not finite, or overflow.
  template <class T>
  [[nodiscard]] Traversal<T> measure(const Weights<T>& weights, const Request& request) const;

  /// After a fault: blames a weight if one is not finite, and otherwise overflow.
  template <class T>
  [[noreturn]] void fail(const Weights<T>& weights, std::string_view prefix = "") const;

  /// The weights for one direction: the nodes' by number, and the edges' by slot.
  template <class T>
  void arrange(const Weights<T>& weights, const Request& request, Traversal<T>& to) const;

 private:
  /// If the GPU `is_optional`, a graph that proves too deep for it goes back to the CPU.
  Call(Context::State& context, GraphOrPlan graph, Method method, int device, bool is_optional);

  Context::State& context_;
  Plan::Parts* plan_;
  std::unique_ptr<Engine> engine_;
  std::optional<Structure> own_structure_;
  Structure* structure_ = nullptr;
};

/// Returns body(engine, the parts of the plan, or of one that is made for this call). That is on a
/// GPU only if an array is, or if the context names one.
template <class Body>
auto with_plan(Context& context, GraphOrPlan graph, Method method,
               std::initializer_list<int> devices, const Body& body) {
  Run run(context.state(), bytes_of(graph));
  Job job = job_for(context.state(), graph, method, devices);
  job.estimate = [] { return Estimate{}; };
  return run.dispatch(job, [&](int device) {
    const std::unique_ptr<Engine> engine = engine_for(context.state(), device, method);
    run.set_engine(engine->name());
    if (graph.plan != nullptr) {
      check_device(graph.plan->parts(), device);
      return body(*engine, graph.plan->parts());
    }
    Plan::Parts own(*engine, *graph.graph, false);
    return body(*engine, own);
  });
}

/// A graph without nodes needs no engine. Throws if the route names a node of it.
bool is_empty(GraphOrPlan graph, const Route& route = {});

/// Writes an empty graph's length for every scenario.
template <class T>
void fill_with_zeros(Context& context, Span<T> out) {
  const CallScope scope(context.state());
  if (out.device == Bytes::kHost) return std::fill(out.data, out.data + out.size, T{});
  cuda_engine(context.state(), out.device)->fill(out.data, out.size * sizeof(T), 0);
}

/// What a Route asks of a traversal.
inline Request request_for(const Route& route) {
  return {route.from.value_or(route.shortest ? kSources : kEverywhere), Direction::forward,
          route.shortest};
}

/// Up to `count` paths under the weights of `forward`, of which the first ends at `best_end`.
template <class T>
std::vector<Path<T>> rank_paths(const Call& call, Threads& threads, const Weights<T>& weights,
                                const Route& route, const Traversal<T>& forward, Node best_end,
                                std::size_t count);

}  // namespace warpcomb::dag
