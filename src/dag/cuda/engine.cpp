#include "dag/engine.hpp"

#include <algorithm>

#include "core/gpu_workspace.hpp"
#include "dag/cuda/kernels.hpp"

namespace warpcomb::dag {
namespace {

class GpuEngine final : public OnGpu<Engine> {
 public:
  using OnGpu::OnGpu;

  Findings for_each(std::uint32_t count, const Step& step) override {
    threads_.poll();
    Findings found;
    if (count == 0) return found;
    auto* placed = gpu_.scratch<Reports>().findings.reserve<Findings>(1);
    check(cudaMemcpyAsync(placed, &found, sizeof found, cudaMemcpyHostToDevice, gpu_.stream()),
          "to copy");
    cuda::queue_step(gpu_, count, step, placed);
    receive(placed, sizeof found, &found);
    return found;
  }

  void for_each_edge(const Adjacency& graph, const EdgeStep& step) override {
    if (graph.edges != 0) cuda::queue_edge_step(gpu_, graph, step);
  }

  Grouped group(const std::uint32_t* keys, std::uint32_t count, std::uint32_t limit) override {
    Grouped grouped{make<std::uint32_t>(std::size_t{limit} + 1), make<std::uint32_t>(count)};
    cuda::queue_group(gpu_, keys, count, limit, grouped);
    return grouped;
  }

  Traversed traverse(const Side& side, const AnyOperator& op) override {
    const Traversed result = cuda::traverse(gpu_, threads_, side.graph, op);
    find_via(side.graph, op);
    return result;
  }

  void relax(const AnyRelax& relax, const Bounds& bounds, std::int64_t* tops) override {
    std::visit([&](const auto& typed) { relax_in_batches(typed, bounds, tops); }, relax);
  }

  void simulate(const Draw& draw, const Bounds& bounds, std::uint32_t scenarios, std::int64_t* tops,
                std::uint32_t* counts) override {
    const std::size_t nodes = bounds.back();
    const std::uint32_t most = lanes_for(bounds, scenarios);
    const Array<double> finishes = make<double>(nodes * most);
    const Array<std::uint8_t> marks = make<std::uint8_t>(nodes * most);
    Draw batch = draw;
    batch.finishes = finishes.get();
    for (; batch.first < scenarios; batch.first += batch.lanes) {
      batch.lanes = std::min(most, scenarios - batch.first);
      fill(marks.get(), nodes * batch.lanes, 0);
      sweep(batch, bounds, batch.lanes, false);
      find_tops<double>({batch.finishes, batch.lanes, tops + batch.first}, bounds);
      sweep(Mark{batch, tops + batch.first, marks.get(), counts}, bounds, batch.lanes, true);
      gpu_.synchronize();
      threads_.poll();
    }
  }

 private:
  struct Reports {
    DeviceBuffer findings;
  };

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

  [[nodiscard]] std::uint32_t full_house() const { return gpu_.multiprocessors() * 2048; }

  /// Enough lanes to fill the GPU with a usual level, and so few that the cache holds one.
  [[nodiscard]] std::uint32_t lanes_for(const Bounds& bounds, std::uint32_t scenarios) const {
    constexpr std::uint64_t kMostValues = std::uint64_t{1} << 28;
    const std::uint64_t nodes = bounds.back();
    const std::uint64_t wanted = std::uint64_t{4} * full_house() * (bounds.size() - 1) / nodes;
    const std::uint64_t lanes =
        std::min(round_up<std::uint64_t>(wanted + 1, 32), kMostValues / nodes);
    return static_cast<std::uint32_t>(
        std::clamp<std::uint64_t>(lanes < 32 ? lanes : lanes / 32 * 32, 1, scenarios));
  }

  /// A wide level is a kernel of its own. In a run of narrow ones, each lane's thread goes alone.
  void sweep(const cuda::Sweep& work, const Bounds& bounds, std::uint32_t lanes, bool is_backward) {
    constexpr std::uint32_t kFewestToShare = 6;
    constexpr std::uint32_t kLongestRun = 1 << 16;
    constexpr std::size_t kStagesAtOnce = 1024;
    std::vector<cuda::Stage> stages;
    for (std::size_t level = 0; level + 1 < bounds.size(); ++level) {
      const std::uint32_t size = bounds[level + 1] - bounds[level];
      const std::uint32_t ways =
          size < kFewestToShare ? 1 : std::min(size, ceil_div(full_house(), lanes));
      const bool runs_on = ways == 1 && !stages.empty() && stages.back().ways == 1 &&
                           stages.back().end - stages.back().begin < kLongestRun;
      if (!runs_on) stages.push_back({bounds[level], 0, ways});
      stages.back().end = bounds[level + 1];
    }
    if (is_backward) std::ranges::reverse(stages);
    for (std::size_t i = 1; const cuda::Stage& stage : stages) {
      cuda::queue_stage(gpu_, work, stage, lanes, is_backward);
      if (i++ % kStagesAtOnce == 0) threads_.poll();
    }
  }

  /// From the last level back, where the top most likely is: then few threads need an atomic.
  template <class T>
  void find_tops(const FindTops<T>& work, const Bounds& bounds) {
    const std::vector<std::int64_t> lowest(work.lanes, INT64_MIN);
    send(lowest.data(), lowest.size() * sizeof lowest[0], work.tops);
    const std::uint32_t ways = std::min(bounds.back(), ceil_div(full_house(), work.lanes));
    cuda::queue_stage(gpu_, work, {0, bounds.back(), ways}, work.lanes, true);
  }

  template <class T>
  void relax_in_batches(const Relax<T>& all, const Bounds& bounds, std::int64_t* tops) {
    const std::uint32_t most = lanes_for(bounds, all.lanes);
    const Array<T> finishes = make<T>(all.lanes == 1 ? 0 : std::size_t{bounds.back()} * most);
    Relax<T> batch = all;
    if (all.lanes != 1) batch.finishes = finishes.get();
    for (std::uint32_t first = 0; first < all.lanes; first += most) {
      batch.lanes = std::min(most, all.lanes - first);
      batch.node_weights = all.node_weights + first * all.node_stride;
      batch.edge_weights = all.edge_weights + first * all.edge_stride;
      sweep(batch, bounds, batch.lanes, false);
      find_tops<T>({batch.finishes, batch.lanes, tops + first}, bounds);
      if (std::uint32_t lane = fetch(all.first_fault, 1)[0]; lane != kNone) {
        lane += first;
        return send(&lane, sizeof lane, all.first_fault);
      }
      threads_.poll();
    }
  }
};

}  // namespace

std::unique_ptr<Engine> engine_on_gpu(Gpu& gpu, Threads& threads) {
  return std::make_unique<GpuEngine>(gpu, threads);
}

}  // namespace warpcomb::dag
