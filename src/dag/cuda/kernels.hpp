// The kernels' launchers. They use the GPU's stream, unless they are given another.
#pragma once

#include <optional>

#include "core/cuda/gpu.hpp"
#include "dag/engine.hpp"

namespace warpcomb::dag::cuda {

/// `found` may be null.
void queue_step(Gpu& gpu, std::uint32_t count, const Step& step, Findings* found);
void queue_edge_step(Gpu& gpu, const Adjacency& graph, const EdgeStep& step);
void queue_group(Gpu& gpu, const std::uint32_t* keys, std::uint32_t count, std::uint32_t limit,
                 const Grouped& out);

using Sweep = std::variant<Relax<std::int64_t>, Relax<double>, Draw, Mark, FindTops<std::int64_t>,
                           FindTops<double>, Pull<std::int64_t>, Pull<double>, Pull<float>>;

/// Some positions, which each lane's `ways` threads share. With one way they go in order.
struct Stage {
  std::uint32_t begin;
  std::uint32_t end;
  std::uint32_t ways;
  bool are_hubs = false;
};

void queue_stage(cudaStream_t stream, const Sweep& sweep, Stage stage, std::uint32_t lanes,
                 bool is_backward);

/// Lowers each level's entry to the position of its first hub.
void queue_first_hubs(Gpu& gpu, const Levelled& plan, std::uint32_t* firsts);
/// A Relax, Draw or Mark of one level's hubs. `room` has a place for each of them in each lane.
void queue_hubs(cudaStream_t stream, const Sweep& sweep, Stage stage, std::uint32_t lanes,
                std::int64_t* room);

/// Waits for the result, and leaves `via` to the caller. Returns nothing if the levels are so
/// narrow that the CPU would do better to start again. A trial returns a dummy once they prove
/// wide.
std::optional<Traversed> traverse(Gpu& gpu, Threads& threads, const Adjacency& graph,
                                  const AnyOperator& op, bool is_trial);

}  // namespace warpcomb::dag::cuda
