// Kahn's algorithm by frontiers, in one kernel with a grid barrier after each level. The queue
// holds columns, which are up to 16 edges of one node, so a hub spreads over the whole GPU.
//
// A wide level is bound by the memory's throughput. A narrow one is bound by its chain of waits for
// memory, half a microsecond each. So it loads more than it needs, early, and one atomic of each
// warp both reserves room in the queue and arrives at the barrier. Thread blocks cannot keep the
// nodes that they find ready, since the slowest finds nearly all.
#include <algorithm>
#include <cuda/atomic>

#include "dag/cuda/kernels.hpp"

namespace warpcomb::dag::cuda {
namespace {

constexpr unsigned kThreads = 768;
constexpr unsigned kColumn = 16;
template <bool kIsNarrow>
constexpr unsigned kLanes = kIsNarrow ? 16 : 8;  // For each column.
constexpr unsigned kLevelsAtOnce = 8192;

/// In the queue, its words are kNone until they are written.
struct alignas(16) Column {
  Node node;
  std::uint32_t begin;
  std::uint32_t stop;  ///< Of all the node's edges.
};

/// A level's word has its size in the lower half, and in the upper how many columns of the level
/// before are done. So the load that passes the barrier also brings the size.
using LevelWord = unsigned long long;
using AtomicWord = ::cuda::atomic_ref<LevelWord, ::cuda::thread_scope_device>;

/// Of the next level.
struct Progress {
  LevelWord size;
  std::uint32_t head;
  std::uint32_t level;
  std::uint32_t has_cycle;
  std::uint32_t has_fault;
};

__device__ void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// While it runs, op.values holds keys.
template <class T>
struct Frontiers {
  [[nodiscard]] __device__ long long* keys() const {
    return reinterpret_cast<long long*>(op.values);
  }

  [[nodiscard]] __device__ Column first_column(Node v) const {
    return {v, graph.offsets[v], graph.offsets[v + 1]};
  }

  /// Brings what push() will read into the second-level cache.
  __device__ void ask_for(Column column) const {
    for (const std::uint32_t slot : {column.begin, min(column.begin + kColumn, column.stop) - 1}) {
      prefetch(graph.ends + slot);
      if (op.edge_weights != nullptr) prefetch(op.edge_weights + slot);
    }
    if (op.node_weights != nullptr) prefetch(op.node_weights + column.node);
  }

  /// For all of a block's threads: where each one's `own` columns go in a level. One atomic for
  /// each warp, all on one address, would take longer than a wide level's edges.
  static __device__ std::uint32_t reserve_by_block(std::uint32_t own, LevelWord* word) {
    __shared__ std::uint32_t total;
    __shared__ std::uint32_t base;
    if (threadIdx.x == 0) total = 0;
    if (__syncthreads_or(own != 0) == 0) return 0;
    const std::uint32_t offset = own == 0 ? 0 : atomicAdd(&total, own);
    __syncthreads();
    if (threadIdx.x == 0) base = atomicAdd(word, total);
    __syncthreads();
    return base + offset;
  }

  /// The same for a warp, which also counts its columns as done.
  static __device__ std::uint32_t reserve_by_warp(std::uint32_t own, std::uint32_t done,
                                                  LevelWord* word) {
    std::uint32_t through = own;
#pragma unroll
    for (unsigned gap = 1; gap < kWarp; gap *= 2) {
      const std::uint32_t before = __shfl_up_sync(~0U, through, gap);
      if (threadIdx.x % kWarp >= gap) through += before;
    }
    std::uint32_t base = 0;
    if (threadIdx.x % kWarp == kWarp - 1)
      base = AtomicWord(*word).fetch_add(LevelWord{done} << 32 | through,
                                         ::cuda::memory_order_relaxed);
    return __shfl_sync(~0U, base, kWarp - 1) + through - own;
  }

  /// A narrow level's barrier does not wait for the columns that it queues.
  [[nodiscard]] __device__ Column await_column(std::uint32_t at) const {
    uint4 words{};
    do {
      asm volatile("ld.relaxed.gpu.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                   : "l"(queue + at));
    } while (words.x == kNone || words.y == kNone || words.z == kNone);
    return {words.x, words.y, words.z};
  }

  __device__ void put_column(std::uint32_t at, Column column) const {
    asm volatile("st.relaxed.gpu.global.v4.u32 [%0], {%1, %2, %3, %3};" ::"l"(queue + at),
                 "r"(column.node), "r"(column.begin), "r"(column.stop));
  }

  /// Each thread has the first columns of up to `kCount` nodes that are ready, and kNone for
  /// others. reserve(their columns) gives their place in the queue.
  template <unsigned kCount, class Reserve>
  __device__ void enqueue(const Column (&ready)[kCount], std::uint32_t level,
                          const Reserve& reserve) const {
    std::uint32_t columns[kCount] = {};
    std::uint32_t own = 0;
#pragma unroll
    for (unsigned k = 0; k < kCount; ++k) {
      const auto [node, begin, stop] = ready[k];
      if (node == kNone) continue;
      own += columns[k] = max(ceil_div(stop - begin, kColumn), 1U);
      op.levels[node] = level;
    }
    std::uint32_t to = reserve(own);
#pragma unroll
    for (unsigned k = 0; k < kCount; ++k) {
      for (std::uint32_t i = 0; i < columns[k]; ++i)
        put_column(to++, {ready[k].node, ready[k].begin + i * kColumn, ready[k].stop});
    }
  }

  /// Sends the finish of the column `at` along every kLanes-th edge, and queues each target whose
  /// last edge that was. The target's value is read only after the next barrier.
  template <bool kIsNarrow>
  __device__ void push(std::uint32_t at, std::uint32_t end, std::uint32_t level, LevelWord* next,
                       bool& fault) const {
    constexpr unsigned kStep = kLanes<kIsNarrow>, kEach = kColumn / kStep;
    const Column column = at < end ? await_column(at) : Column{};
    // All the loads come first, so that they overlap. Edges are read once, and keys many times.
    const std::uint32_t first = column.begin + threadIdx.x % kStep;
    Column ready[kEach];
    T weights[kEach] = {};
#pragma unroll
    for (unsigned k = 0; k < kEach; ++k) {
      const std::uint32_t slot = first + k * kStep;
      ready[k] = {slot < column.stop ? __ldcs(graph.ends + slot) : kNone, 0, 0};
      if (slot >= column.stop || op.edge_weights == nullptr) continue;
      const auto bits = __ldcs(reinterpret_cast<const unsigned long long*>(op.edge_weights) + slot);
      memcpy(weights + k, &bits, sizeof bits);
    }
    const T own = op.node_weights == nullptr || at >= end ? 0 : op.node_weights[column.node];
    const T start = at < end ? value_of<T>(__ldcg(keys() + column.node)) : 0;
    std::uint32_t left[kEach] = {};
#pragma unroll
    for (unsigned k = 0; k < kEach; ++k) {
      if (ready[k].node == kNone) continue;
      left[k] = atomicSub(waiting + ready[k].node, 1);
      if (kIsNarrow) ready[k] = first_column(ready[k].node);
    }
    const T finish = op.pass(start, &own, 0, fault);
#pragma unroll
    for (unsigned k = 0; k < kEach; ++k) {
      if (ready[k].node != kNone) relax(ready[k].node, op.pass(finish, weights, k, fault), fault);
    }
    std::uint32_t done = 0;
    if constexpr (kIsNarrow) {
      done = __popc(__ballot_sync(~0U, at < end)) / kStep;
      __syncwarp();
      ::cuda::atomic_thread_fence(::cuda::memory_order_release, ::cuda::thread_scope_device);
    }
#pragma unroll
    for (unsigned k = 0; k < kEach; ++k) {
      if (left[k] != 1) ready[k].node = kNone;
      if (left[k] == 1 && !kIsNarrow) ready[k] = first_column(ready[k].node);
      if (left[k] == 1 && kIsNarrow && ready[k].begin != ready[k].stop) ask_for(ready[k]);
    }
    enqueue(ready, level + 1, [&](std::uint32_t columns) {
      return end +
             (kIsNarrow ? reserve_by_warp(columns, done, next) : reserve_by_block(columns, next));
    });
  }

  __device__ void relax(Node v, T candidate, bool& fault) const {
    if constexpr (Operator<T>::kCounts) {
      op.join(atomicAdd(reinterpret_cast<unsigned long long*>(op.values) + v, candidate), candidate,
              fault);
    } else {
      atomicMax(keys() + v, key_of(candidate));
    }
  }

  Adjacency graph;
  Operator<T> op;
  std::uint32_t* waiting;
  Column* queue;
  Progress* progress;
};

template <class T>
__global__ __launch_bounds__(kThreads) void begin(Frontiers<T> f) {
  const Node v = blockIdx.x * kThreads + threadIdx.x;
  const bool is_source = v < f.graph.nodes && f.waiting[v] == 0;
  if (v < f.graph.nodes) f.keys()[v] = key_of(f.op.initial(v, is_source));
  const Column ready[] = {is_source ? f.first_column(v) : Column{kNone, 0, 0}};
  f.enqueue(ready, 0,
            [&](std::uint32_t own) { return f.reserve_by_block(own, &f.progress->size); });
}

/// The grid's barrier after a level of `size` columns. Returns the size of the next.
__device__ std::uint32_t await_level(LevelWord& next, std::uint32_t size, std::uint32_t level) {
  __shared__ std::uint32_t sizes[2];
  if (threadIdx.x == 0) {
    LevelWord seen = 0;
    while (seen >> 32 != size) seen = AtomicWord(next).load(::cuda::memory_order_acquire);
    sizes[level % 2] = static_cast<std::uint32_t>(seen);
  }
  __syncthreads();
  return sizes[level % 2];
}

/// Takes up to `count` levels, and has a word of zeros for each. A thread block that has no work
/// may fall behind.
template <class T>
__global__ __launch_bounds__(kThreads) void advance(Frontiers<T> f, Progress from, LevelWord* words,
                                                    std::uint32_t count) {
  constexpr unsigned kNarrowColumns = kThreads / kLanes<true>,
                     kWideColumns = kThreads / kLanes<false>;
  bool fault = false;
  auto size = static_cast<std::uint32_t>(from.size);
  std::uint32_t head = from.head;
  std::uint32_t level = from.level;
  for (LevelWord* next = words; next != words + count && size != 0; ++next, ++level) {
    const std::uint32_t end = head + size;
    if (size <= gridDim.x * kNarrowColumns) {
      const std::uint32_t warp = threadIdx.x / kWarp * gridDim.x + blockIdx.x;
      if (const std::uint32_t first = head + warp * (kWarp / kLanes<true>); first < end)
        f.template push<true>(first + threadIdx.x % kWarp / kLanes<true>, end, level, next, fault);
    } else {
      LevelWord done = 0;
      for (std::uint32_t first = head + blockIdx.x * kWideColumns; first < end;
           first += gridDim.x * kWideColumns) {
        f.template push<false>(first + threadIdx.x / kLanes<false>, end, level, next, fault);
        done += min(kWideColumns, end - first);
      }
      __syncthreads();
      if (threadIdx.x == 0 && done != 0)
        AtomicWord(*next).fetch_add(done << 32, ::cuda::memory_order_release);
    }
    head = end;
    size = await_level(*next, size, level);
  }
  if (fault) f.progress->has_fault = 1;
  if (blockIdx.x != 0 || threadIdx.x != 0) return;
  f.progress->size = size;
  f.progress->head = head;
  f.progress->level = level;
}

template <class T>
__global__ __launch_bounds__(kThreads) void conclude(Frontiers<T> f) {
  const Node v = blockIdx.x * kThreads + threadIdx.x;
  if (v >= f.graph.nodes) return;
  if (f.waiting[v] != 0) f.progress->has_cycle = 1;
  f.op.values[v] = value_of<T>(f.keys()[v]);
}

template <class T>
std::optional<Traversed> run(Gpu& gpu, Threads& threads, const Adjacency& graph,
                             const Operator<T>& op, bool is_trial) {
  const std::size_t counts_bytes = sizeof(Progress) + graph.nodes * sizeof(std::uint32_t);
  const std::size_t columns = std::size_t{graph.nodes} + graph.edges / kColumn;
  const std::shared_ptr<void> counts = gpu.allocate(counts_bytes);
  const std::shared_ptr<void> queue = gpu.allocate(columns * sizeof(Column));
  auto* placed = static_cast<Progress*>(counts.get());
  Frontiers<T> f{graph, op, reinterpret_cast<std::uint32_t*>(placed + 1),
                 static_cast<Column*>(queue.get()), placed};
  check(cudaMemsetAsync(placed, 0, counts_bytes, gpu.stream()), "to clear memory");
  check(cudaMemsetAsync(f.queue, 0xFF, columns * sizeof(Column), gpu.stream()), "to clear memory");
  if (graph.edges != 0) queue_step(gpu, graph.edges, CountEdges{graph.ends, f.waiting}, nullptr);
  const unsigned node_blocks = ceil_div(graph.nodes, kThreads);
  begin<<<node_blocks, kThreads, 0, gpu.stream()>>>(f);
  check_launch();
  // More blocks than multiprocessors would only slow the barrier. All must run at once.
  const auto blocks =
      static_cast<unsigned>(std::min<std::size_t>(gpu.multiprocessors(), columns / 256 + 1));
  const double cpu_levels =
      (static_cast<double>(graph.nodes) + graph.edges) * kCpuSecondsPerItem / kGpuSecondsPerLevel;
  const auto patience = static_cast<std::uint32_t>(
      std::max(is_trial ? 0.0 : kMinPatienceLevels, cpu_levels * kPatienceShare));
  std::uint32_t at_once = is_trial ? 8 : std::min(patience, kLevelsAtOnce);
  Progress progress{};
  gpu.transfer(placed, sizeof progress, &progress);
  while (true) {
    threads.poll();
    const std::uint32_t head = progress.head;
    const std::shared_ptr<void> memory = gpu.allocate(at_once * sizeof(LevelWord));
    auto* words = static_cast<LevelWord*>(memory.get());
    check(cudaMemsetAsync(words, 0, at_once * sizeof(LevelWord), gpu.stream()), "to clear memory");
    void* arguments[] = {&f, &progress, static_cast<void*>(&words), &at_once};
    check(cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(advance<T>), blocks, kThreads,
                                      arguments, 0, gpu.stream()),
          "to start a kernel");
    gpu.transfer(placed, sizeof progress, &progress);
    if (progress.size == 0) break;
    const double levels_left =
        static_cast<double>(columns - progress.head) * at_once / (progress.head - head);
    if (progress.level >= patience && levels_left > cpu_levels) return std::nullopt;
    if (is_trial && levels_left <= cpu_levels) return Traversed{};
    at_once = std::min(2 * at_once, kLevelsAtOnce);
  }
  conclude<<<node_blocks, kThreads, 0, gpu.stream()>>>(f);
  check_launch();
  gpu.transfer(placed, sizeof progress, &progress);
  return Traversed{progress.level, progress.has_cycle != 0, progress.has_fault != 0};
}

}  // namespace

std::optional<Traversed> traverse(Gpu& gpu, Threads& threads, const Adjacency& graph,
                                  const AnyOperator& op, bool is_trial) {
  return std::visit([&](const auto& typed) { return run(gpu, threads, graph, typed, is_trial); },
                    op);
}

}  // namespace warpcomb::dag::cuda
