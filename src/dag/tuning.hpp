// The costs and thresholds by which dag chooses a device or a method, and sizes its tasks. They
// change only the time that a call takes. `./dev bench dag` shows their effect, and
// `./dev bench choice` checks the choice of device.
#pragma once

#include "core/dispatch.hpp"
#include "warpcomb/dag.hpp"

namespace warpcomb::dag {

/// A traversal's time for each node and edge on the CPU, and for each level on a GPU.
inline constexpr double kCpuSecondsPerItem = 1e-8;
inline constexpr double kGpuSecondsPerLevel = 3e-6;

/// The depth is not known yet, so this is for a shallow graph. The CPU traverses on one thread.
inline Estimate estimate_traversal(const Graph& graph) {
  constexpr double kBytesPerItem = 16;
  constexpr double kGpuSecondsPerCall = 7e-4;
  const auto items = static_cast<double>(graph.nodes + graph.targets.size);
  return {.bytes = kBytesPerItem * items,
          .gpu_seconds = kGpuSecondsPerCall,
          .serial_seconds = kCpuSecondsPerItem * items};
}

/// A draw is one node or edge in one scenario. The GPU launches each level for each batch.
inline Estimate estimate_risk(const Graph& graph, std::size_t levels, std::size_t scenarios) {
  constexpr double kCpuSecondsPerDraw = 2.5e-10;
  constexpr double kGpuSecondsPerDraw = 4e-12;
  constexpr double kGpuSecondsPerSweep = 8e-6;
  const auto nodes = static_cast<double>(graph.nodes);
  const auto items = static_cast<double>(graph.nodes + graph.targets.size);
  const double work = items * static_cast<double>(scenarios);
  const double bytes = 32 * nodes + 8 * items + 8 * static_cast<double>(scenarios);
  const double batches = 2 + nodes * static_cast<double>(scenarios) / 2e8;
  const double waits = kGpuSecondsPerSweep * static_cast<double>(levels) * batches;
  return {bytes, kCpuSecondsPerDraw * work, kGpuSecondsPerDraw * work + waits};
}

/// The GPU's sorting of so many edges repays a deep graph's way back to the CPU.
inline constexpr std::size_t kEdgesWorthSorting = 1 << 19;
/// A GPU may give up a deep graph after this share of the CPU's time, and at least so many levels.
inline constexpr double kPatienceShare = 0.125;
inline constexpr double kMinPatienceLevels = 256;
/// Fetching a traversal's arrays, or finding its leaps, takes as long as a GPU thread over so many
/// steps of a path, and one more for so many nodes.
inline constexpr std::uint32_t kGpuPathSteps = 100;
inline constexpr std::uint32_t kFetchedNodesPerStep = 150, kLeapingNodesPerStep = 4000;

/// A sweep of bits visits a node or an edge for so many seeds in the time of a search's step. So a
/// search may take that share of the graph, and at least so many steps, before a sweep takes over.
inline constexpr std::uint32_t kSeedsPerSearchStep = 256, kMinSearchSteps = 1000;
/// A node's row of seeds is a cache line on the CPU, and on a GPU as wide as this memory allows.
inline constexpr std::uint32_t kCpuReachWords = 8, kGpuReachWords = 1 << 25;
/// So many sets of relatives are merged one by one. More repay a bitmap, and a sort of its words.
inline constexpr std::size_t kMaxMergedSets = 4;

/// The scenarios that the CPU draws at once: a cache line of doubles.
inline constexpr std::uint32_t kLanes = 8;
/// Sensitivities are summed in about so many parts, which fill a GPU.
inline constexpr std::uint32_t kCorrelationChunks = 1 << 18;
/// Cache lines that one task of the general sweep reads.
inline constexpr std::uint32_t kPullTaskLines = 1 << 12;
/// Threads share a level that has so many edges, in a graph that has so many.
inline constexpr std::uint32_t kMinSharedRelaxations = 1 << 12, kMinSharedEdges = 1 << 18;
/// Fewer threads than this gain less than a graph's topological numbering does.
inline constexpr unsigned kThreadsToBeatSorted = 6;
/// The records of so few nodes stay in the cache, and need no bins.
inline constexpr std::uint32_t kMaxCachedNodes = 1 << 16;

inline constexpr std::uint32_t kMinBinnedLevel = 256;  ///< Nodes, for the CPU to bin their edges.
inline constexpr std::uint32_t kStepTaskItems = 1 << 16;   ///< Indices of a step, in one task.
inline constexpr std::uint32_t kMinPolledItems = 1 << 10;  ///< Fewer take less than the clock does.
inline constexpr std::size_t kScenarioTaskNodes = 4096;    ///< A task repeats a smaller graph.
inline constexpr std::size_t kMaxScenarioBytes = std::size_t{4} << 30;  ///< Over all threads.
inline constexpr std::uint64_t kMaxGpuFinishes = 1 << 28;  ///< Nodes times scenarios, in a batch.
/// On a GPU, levels of fewer nodes are swept in one kernel, in runs of up to so many positions.
inline constexpr std::uint32_t kMinSharedLevel = 6;
inline constexpr std::uint32_t kMaxSerialRun = 1 << 16;
/// So few threads leave most of a GPU idle.
inline constexpr std::uint32_t kMaxIdleGpuThreads = 1 << 15;

}  // namespace warpcomb::dag
