// The GPU's engine: queues the kernels, and hands a graph that is too deep to the CPU.
#include "dag/engine.hpp"

#include <algorithm>
#include <array>

#include "core/cuda/workspace.hpp"
#include "dag/cuda/kernels.hpp"
#include "dag/structure.hpp"

namespace warpcomb::dag {
namespace {

class GpuEngine final : public OnCurrentGpu<Engine> {
 public:
  GpuEngine(Context::State& context, Gpu& gpu)
      : OnCurrentGpu(gpu, context.threads), context_(context) {}

  Findings for_each(std::uint32_t count, const Step& step) override {
    threads_.poll();
    if (count == 0) return {};
    auto& reports = gpu_.scratch<Reports>();
    auto* placed = reports.placed.reserve<Findings>(1);
    auto* found = new (reports.fetched.reserve<Findings>(1)) Findings;
    check(cudaMemcpyAsync(placed, found, sizeof *found, cudaMemcpyHostToDevice, gpu_.stream()),
          "to copy");
    cuda::queue_step(gpu_, count, step, placed);
    receive(placed, sizeof *found, found);
    return *found;
  }

  void for_each_edge(const Adjacency& graph, const EdgeStep& step) override {
    if (graph.edges != 0) cuda::queue_edge_step(gpu_, graph, step);
  }

  Grouped group(const std::uint32_t* keys, std::uint32_t count, std::uint32_t limit) override {
    Grouped grouped{make<std::uint32_t>(std::size_t{limit} + 1), make<std::uint32_t>(count)};
    cuda::queue_group(gpu_, keys, count, limit, grouped);
    return grouped;
  }

  bool beats_cpu(const Adjacency& graph) override {
    const auto values = make<std::int64_t>(graph.nodes);
    const auto levels = make<std::uint32_t>(graph.nodes);
    const Operator<std::int64_t> op{.values = values.get(), .levels = levels.get()};
    return cuda::traverse(gpu_, threads_, graph, op, true).has_value();
  }

  Traversed traverse(const Csr& csr, const AnyOperator& op) override {
    const auto result = cuda::traverse(gpu_, threads_, csr.graph, op, false);
    if (!result)
      return std::visit([&](const auto& typed) { return traverse_on_cpu(csr.graph, typed); }, op);
    find_via(csr.graph, op);
    return *result;
  }

  /// A sweep gives each position one thread for each scenario.
  [[nodiscard]] bool sweeps(std::uint32_t scenarios) const override { return scenarios > 1; }

  void relax(const AnyRelax& relax, const Bounds& bounds, std::int64_t* tops) override {
    std::visit([&](const auto& typed) { relax_in_batches(typed, bounds, tops); }, relax);
  }

  // Marking waits on latency and drawing on the cache, so each batch is marked while the next is
  // drawn.
  void simulate(const Draw& draw, const Bounds& bounds, std::uint32_t scenarios, std::int64_t* tops,
                std::uint32_t* counts) override {
    const std::size_t nodes = bounds.back();
    const std::uint32_t most = lanes_for(bounds, scenarios);
    auto& marking = gpu_.scratch<Marking>();
    cudaStream_t stream = marking.stream.get();
    const Array<double> finishes = make<double>(nodes * most * (most < scenarios ? 2 : 1));
    const Array<std::uint8_t> marks = make<std::uint8_t>(nodes * most);
    const Hubs drawn_hubs = find_hubs(draw.plan, bounds, most);
    const Hubs marked_hubs{drawn_hubs.firsts, drawn_hubs.places,
                           make<std::int64_t>(drawn_hubs.places)};
    // The memory may not go before its last use, even after an error.
    const std::unique_ptr<CUstream_st, decltype(&cudaStreamSynchronize)> settle(
        stream, cudaStreamSynchronize);
    clear_tops(tops, scenarios);
    Draw batch = draw;
    for (unsigned turn = 0; batch.first < scenarios; batch.first += batch.lanes, turn ^= 1) {
      check(cudaEventSynchronize(marking.marked[turn].get()), "while computing");
      threads_.poll();
      batch.lanes = std::min(most, scenarios - batch.first);
      batch.finishes = finishes.get() + turn * nodes * most;
      sweep(gpu_.stream(), batch, bounds, batch.lanes, false, drawn_hubs);
      check(cudaEventRecord(marking.drawn.get(), gpu_.stream()), "to record an event");
      check(cudaStreamWaitEvent(stream, marking.drawn.get()), "to order its streams");
      check(cudaMemsetAsync(marks.get(), 0, nodes * batch.lanes, stream), "to clear memory");
      find_tops<double>(stream, {batch.finishes, batch.lanes, tops + batch.first}, bounds);
      sweep(stream, Mark{batch, tops + batch.first, marks.get(), counts}, bounds, batch.lanes, true,
            marked_hubs);
      check(cudaEventRecord(marking.marked[turn].get(), stream), "to record an event");
    }
    check(cudaStreamSynchronize(stream), "while computing");
  }

  void propagate(const AnyPull& pull, const Csr& /*edges*/, const Bounds& bounds,
                 Direction direction) override {
    std::visit(
        [&](const auto& typed) {
          sweep(gpu_.stream(), typed, bounds, typed.columns, direction == Direction::backward, {});
        },
        pull);
  }

 private:
  struct Reports {
    DeviceBuffer placed;
    PinnedBuffer fetched;
  };

  struct Hubs {
    std::vector<std::uint32_t> firsts{};  ///< Of each level, or kNone. Empty if none are set apart.
    std::size_t places = 0;
    Array<std::int64_t> room{};  ///< With those places, for cuda::queue_hubs.
  };

  struct Marking {
    OwnedStream stream = make_stream();
    Event drawn = make_event();
    std::array<Event, 2> marked{make_event(), make_event()};
  };

  template <class T>
  Traversed traverse_on_cpu(const Adjacency& graph, const Operator<T>& op) {
    const std::unique_ptr<Engine> cpu = cpu_engine(context_);
    const auto download = [&]<class U>(const U* from, std::size_t count) -> Array<U> {
      if (from == nullptr) return nullptr;
      Array<U> copy = cpu->make<U>(count);
      receive(from, count * sizeof(U), copy.get());
      return copy;
    };
    const HostCsr host(*this, graph);
    const Array<T> node_weights = download(op.node_weights, graph.nodes);
    const Array<T> edge_weights = download(op.edge_weights, graph.edges);
    const Array<T> values = cpu->make<T>(graph.nodes);
    const Array<std::uint32_t> levels = cpu->make<std::uint32_t>(graph.nodes);
    const Array<Node> via = op.via == nullptr ? nullptr : cpu->make<Node>(graph.nodes);
    const Traversed result =
        cpu->traverse({host.graph, nullptr, {}, {}, {}},
                      Operator<T>{node_weights.get(), edge_weights.get(), op.origin, values.get(),
                                  levels.get(), via.get()});
    send(values.get(), graph.nodes * sizeof(T), op.values);
    send(levels.get(), graph.nodes * sizeof(std::uint32_t), op.levels);
    if (via) send(via.get(), graph.nodes * sizeof(Node), op.via);
    return result;
  }

  /// For a traversal whose atomics could not keep `via` together with the values.
  void find_via(const Adjacency& graph, const AnyOperator& op) {
    std::visit(
        [&]<class T>(const Operator<T>& typed) {
          if constexpr (!Operator<T>::kCounts) {
            if (typed.via == nullptr) return;
            fill(typed.via, graph.nodes * sizeof(Node), 0xFF);
            for_each_edge(graph, FindVia<T>{typed});
          }
        },
        op);
  }

  [[nodiscard]] std::uint32_t resident_threads() const { return gpu_.multiprocessors() * 2048; }

  /// Enough lanes to fill the GPU with a usual level, and so few that the cache holds one.
  [[nodiscard]] std::uint32_t lanes_for(const Bounds& bounds, std::uint32_t scenarios) const {
    const std::uint64_t nodes = bounds.back();
    const std::uint64_t wanted =
        std::uint64_t{4} * resident_threads() * (bounds.size() - 1) / nodes;
    const std::uint64_t lanes =
        std::min(round_up<std::uint64_t>(wanted + 1, 32), kMaxGpuFinishes / nodes);
    return static_cast<std::uint32_t>(
        std::clamp<std::uint64_t>(lanes < 32 ? lanes : lanes / 32 * 32, 1, scenarios));
  }

  /// Has room for so many lanes, on one stream.
  Hubs find_hubs(const Levelled& plan, const Bounds& bounds, std::uint32_t lanes) {
    if (plan.in.edges < kHubEdges) return {};
    const std::size_t levels = bounds.size() - 1;
    const Array<std::uint32_t> firsts = make<std::uint32_t>(levels);
    fill(firsts.get(), levels * sizeof(std::uint32_t), 0xFF);
    cuda::queue_first_hubs(gpu_, plan, firsts.get());
    Hubs hubs{fetch(firsts.get(), levels)};
    for (std::size_t level = 0; level < levels; ++level)
      hubs.places = std::max(
          hubs.places, std::size_t{lanes} * minus_or_zero(bounds[level + 1], hubs.firsts[level]));
    hubs.room = make<std::int64_t>(hubs.places);
    return hubs;
  }

  /// A wide level is a kernel of its own. A run of narrow ones is one kernel, with a thread a lane.
  void sweep(cudaStream_t stream, const cuda::Sweep& work, const Bounds& bounds,
             std::uint32_t lanes, bool is_backward, const Hubs& hubs) {
    constexpr std::size_t kStagesAtOnce = 1024;
    const std::uint32_t most_ways = ceil_div(resident_threads(), lanes);
    std::vector<cuda::Stage> stages;
    for (std::size_t level = 0; level + 1 < bounds.size(); ++level) {
      const std::uint32_t end =
          std::min(bounds[level + 1], hubs.firsts.empty() ? kNone : hubs.firsts[level]);
      const std::uint32_t size = end - bounds[level];
      const std::uint32_t ways = size < kMinSharedLevel ? 1 : std::min(size, most_ways);
      const bool runs_on = ways == 1 && !stages.empty() && stages.back().ways == 1 &&
                           !stages.back().are_hubs &&
                           stages.back().end - stages.back().begin < kMaxSerialRun;
      if (runs_on) stages.back().end = end;
      if (!runs_on && size != 0) stages.push_back({bounds[level], end, ways});
      if (end != bounds[level + 1]) stages.push_back({end, bounds[level + 1], most_ways, true});
    }
    if (is_backward) std::ranges::reverse(stages);
    for (std::size_t i = 1; const cuda::Stage& stage : stages) {
      stage.are_hubs ? cuda::queue_hubs(stream, work, stage, lanes, hubs.room.get())
                     : cuda::queue_stage(stream, work, stage, lanes, is_backward);
      if (i++ % kStagesAtOnce == 0) threads_.poll();
    }
  }

  void clear_tops(std::int64_t* tops, std::uint32_t count) {
    const std::vector<std::int64_t> lowest(count, INT64_MIN);
    send(lowest.data(), lowest.size() * sizeof lowest[0], tops);
  }

  /// From the last level back, where the top most likely is: then few threads need an atomic.
  template <class T>
  void find_tops(cudaStream_t stream, const FindTops<T>& work, const Bounds& bounds) {
    const std::uint32_t ways = std::min(bounds.back(), ceil_div(resident_threads(), work.lanes));
    cuda::queue_stage(stream, work, {0, bounds.back(), ways}, work.lanes, true);
  }

  template <class T>
  void relax_in_batches(const Relax<T>& all, const Bounds& bounds, std::int64_t* tops) {
    const std::uint32_t most = lanes_for(bounds, all.lanes);
    const Array<T> finishes = make<T>(std::size_t{bounds.back()} * most);
    const Hubs hubs = find_hubs(all.plan, bounds, most);
    Relax<T> batch = all;
    batch.finishes = finishes.get();
    clear_tops(tops, all.lanes);
    for (std::uint32_t first = 0; first < all.lanes; first += most) {
      batch.lanes = std::min(most, all.lanes - first);
      batch.node_weights = all.node_weights + first * all.node_stride;
      batch.edge_weights = all.edge_weights + first * all.edge_stride;
      sweep(gpu_.stream(), batch, bounds, batch.lanes, false, hubs);
      find_tops<T>(gpu_.stream(), {batch.finishes, batch.lanes, tops + first}, bounds);
      if (std::uint32_t lane = fetch(all.first_fault, 1)[0]; lane != kNone) {
        lane += first;
        return send(&lane, sizeof lane, all.first_fault);
      }
      threads_.poll();
    }
  }

  Context::State& context_;
};

}  // namespace

std::unique_ptr<Engine> cuda_engine(Context::State& context, int device) {
  return std::make_unique<GpuEngine>(context, context.gpu(device));
}

}  // namespace warpcomb::dag
