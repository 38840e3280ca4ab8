// A sweep's work on a level's hubs. One thread for each lane would take all of a hub's edges in
// turn, so here the threads share the slots evenly. A start is a maximum, which has no order.
#include "dag/cuda/kernels.hpp"
#include "dag/cuda/owner.cuh"

namespace warpcomb::dag::cuda {
namespace {

constexpr unsigned kThreads = 256;

__global__ void find_first_hubs(Levelled plan, std::uint32_t* firsts) {
  const std::uint32_t at = blockIdx.x * kThreads + threadIdx.x;
  if (at < plan.in.nodes && plan.in.offsets[at + 1] - plan.in.offsets[at] >= kHubEdges)
    lower(firsts[plan.levels[at]], at);
}

/// The hubs, and the keys of their starts.
struct Hubs {
  [[nodiscard]] __device__ std::int64_t& key(std::uint32_t at, std::uint32_t lane) const {
    return keys[std::uint64_t{at - stage.begin} * lanes + lane];
  }

  /// Calls visit(position, first slot, end slot, lane) for each hub in this thread's run of slots.
  template <class Visit>
  __device__ void for_share(const Adjacency& in, const Visit& visit) const {
    constexpr std::uint32_t kFewestSlots = 16;  // For each atomic.
    const std::uint32_t index = blockIdx.x * kThreads + threadIdx.x;
    const std::uint32_t first = in.offsets[stage.begin];
    const std::uint32_t count = in.offsets[stage.end] - first;
    const std::uint64_t each = max(kFewestSlots, ceil_div(count, stage.ways));
    const std::uint64_t before = index / lanes * each;
    if (before >= count) return;
    auto slot = static_cast<std::uint32_t>(first + before);
    const auto stop = static_cast<std::uint32_t>(first + min(before + each, std::uint64_t{count}));
    for (Node at = owner_of(in.offsets, slot, stage.begin, stage.end - 1); slot < stop; ++at) {
      const std::uint32_t end = min(stop, in.offsets[at + 1]);
      visit(at, slot, end, index % lanes);
      slot = end;
    }
  }

  Stage stage;
  std::uint32_t lanes;
  std::int64_t* keys;
};

template <class T>
__global__ void find_starts(Relax<T> work, Hubs hubs) {
  hubs.for_share(work.plan.in, [&](Node at, std::uint32_t slot, std::uint32_t end, auto lane) {
    T best = 0;
    bool fault = false;
    for (; slot < end; ++slot)
      best = Operator<T>::join(best, work.length_via(slot, lane, fault), fault);
    raise(hubs.key(at, lane), key_of(best));
    if (fault) lower(*work.first_fault, lane);
  });
}

__global__ void find_starts(Draw work, Hubs hubs) {
  hubs.for_share(work.plan.in, [&](Node at, std::uint32_t slot, std::uint32_t end, auto lane) {
    raise(hubs.key(at, lane), key_of(work.start_by(at, slot, end, lane)));
  });
}

template <class Work>
__global__ void begin_hubs(Work work, Hubs hubs) {
  const std::uint32_t index = blockIdx.x * kThreads + threadIdx.x;
  const std::uint32_t lane = index % hubs.lanes;
  if (index / hubs.lanes >= hubs.stage.ways) return;
  for (Node at = hubs.stage.begin + index / hubs.lanes; at < hubs.stage.end; at += hubs.stage.ways)
    work.begin(at, lane, value_of<typename Work::Length>(hubs.key(at, lane)));
}

__global__ void mark_hubs(Mark work, Hubs hubs) {
  hubs.for_share(work.drawn.plan.in,
                 [&](Node at, std::uint32_t slot, std::uint32_t end, auto lane) {
                   if (work.is_critical(at, lane))
                     work.mark(at, slot, end, lane, value_of<double>(hubs.key(at, lane)));
                 });
}

}  // namespace

void queue_first_hubs(Gpu& gpu, const Levelled& plan, std::uint32_t* firsts) {
  find_first_hubs<<<ceil_div(plan.in.nodes, kThreads), kThreads, 0, gpu.stream()>>>(plan, firsts);
  check_launch();
}

void queue_hubs(cudaStream_t stream, const Sweep& sweep, Stage stage, std::uint32_t lanes,
                std::int64_t* room) {
  const Hubs hubs{stage, lanes, room};
  check(cudaMemsetAsync(room, 0, sizeof *room * (stage.end - stage.begin) * lanes, stream),
        "to clear memory");
  const unsigned blocks = ceil_div(stage.ways * lanes, kThreads);
  std::visit(
      [&]<class Work>(const Work& work) {
        if constexpr (std::is_same_v<Work, Mark>) {
          find_starts<<<blocks, kThreads, 0, stream>>>(work.drawn, hubs);
          check_launch();
          mark_hubs<<<blocks, kThreads, 0, stream>>>(work, hubs);
        } else if constexpr (requires { typename Work::Length; }) {
          find_starts<<<blocks, kThreads, 0, stream>>>(work, hubs);
          check_launch();
          begin_hubs<<<blocks, kThreads, 0, stream>>>(work, hubs);
        }
      },
      sweep);
  check_launch();
}

}  // namespace warpcomb::dag::cuda
