// The kernels that run the functors of common/, for each index, edge or position.
#include <algorithm>

#include "dag/cuda/kernels.hpp"
#include "dag/cuda/owner.cuh"

namespace warpcomb::dag::cuda {
namespace {

constexpr unsigned kThreads = 256;

/// Each thread gathers its own findings, and each warp reports once.
template <class Typed>
__global__ void run_step(Typed step, std::uint32_t count, Findings* found) {
  Findings own;
  for (std::uint64_t i = blockIdx.x * kThreads + threadIdx.x; i < count; i += gridDim.x * kThreads)
    step(static_cast<std::uint32_t>(i), own);
  for (unsigned half = 16; half != 0; half /= 2) {
    own.see(__shfl_xor_sync(~0U, own.top, half));
    own.blame(__shfl_xor_sync(~0U, own.first_fault, half));
  }
  if (threadIdx.x % 32 != 0 || found == nullptr) return;
  raise(found->top, own.top);
  lower(found->first_fault, own.first_fault);
}

/// A block takes a run of slots, whatever nodes they have, so a hub is no slower than the others.
template <class Typed>
__global__ void run_edge_step(Typed step, Adjacency graph, std::uint32_t each) {
  __shared__ Node owners[2];
  const std::uint32_t begin = blockIdx.x * each;
  const std::uint32_t end = min(begin + each, graph.edges);
  if (threadIdx.x < 2)
    owners[threadIdx.x] =
        owner_of(graph.offsets, threadIdx.x == 0 ? begin : end - 1, 0, graph.nodes - 1);
  __syncthreads();
  for (std::uint32_t slot = begin + threadIdx.x; slot < end; slot += kThreads)
    step(owner_of(graph.offsets, slot, owners[0], owners[1]), graph.ends[slot], slot);
}

template <class Work>
__global__ void run_stage(Work work, Stage stage, std::uint32_t lanes, bool is_backward) {
  const std::uint32_t index = blockIdx.x * kThreads + threadIdx.x;
  const std::uint32_t way = index / lanes;
  if (way >= stage.ways) return;
  for (std::uint32_t i = way; i < stage.end - stage.begin; i += stage.ways)
    work(is_backward ? stage.end - 1 - i : stage.begin + i, index % lanes);
}

/// One thread takes all of a hub's edges, in order. Where the GPU has registers to spare, it loads
/// many at once.
template <class T>
struct PullAhead {
  __device__ void operator()(std::uint32_t at, std::uint32_t column) const {
    pull.template operator()<32>(at, column);
  }

  Pull<T> pull;
};
template <class T>
PullAhead(Pull<T>) -> PullAhead<T>;

}  // namespace

void queue_step(Gpu& gpu, std::uint32_t count, const Step& step, Findings* found) {
  const unsigned blocks = std::min(ceil_div(count, kThreads), 16 * gpu.multiprocessors());
  std::visit(
      [&](const auto& typed) {
        run_step<<<blocks, kThreads, 0, gpu.stream()>>>(typed, count, found);
      },
      step);
  check_launch();
}

void queue_edge_step(Gpu& gpu, const Adjacency& graph, const EdgeStep& step) {
  constexpr std::uint32_t kSlots = 8 * kThreads;
  std::visit(
      [&](const auto& typed) {
        run_edge_step<<<ceil_div(graph.edges, kSlots), kThreads, 0, gpu.stream()>>>(typed, graph,
                                                                                    kSlots);
      },
      step);
  check_launch();
}

void queue_stage(cudaStream_t stream, const Sweep& sweep, Stage stage, std::uint32_t lanes,
                 bool is_backward) {
  const unsigned blocks = ceil_div(stage.ways * lanes, kThreads);
  std::visit(
      [&](const auto& work) {
        if constexpr (requires { PullAhead{work}; }) {
          if (blocks * kThreads <= kMaxIdleGpuThreads) {
            run_stage<<<blocks, kThreads, 0, stream>>>(PullAhead{work}, stage, lanes, is_backward);
            check_launch();
            return;
          }
        }
        run_stage<<<blocks, kThreads, 0, stream>>>(work, stage, lanes, is_backward);
      },
      sweep);
  check_launch();
}

}  // namespace warpcomb::dag::cuda
