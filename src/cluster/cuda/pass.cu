// A Pass on the GPU's ordinary cores, for any job and shape, and the move of the centres.
#include <algorithm>

#include "cluster/cuda/kernels.hpp"
#include "cluster/cuda/parts.cuh"
#include "cluster/cuda/sums.cuh"
#include "cluster/cuda/tile.cuh"

namespace warpcomb::cluster::cuda {
namespace {

/// Without kIsShared, the arena is too large for shared memory, and each block has one in `arenas`.
template <class T, Job kJob, bool kIsShared>
__global__ __launch_bounds__(kThreads, kIsShared && sizeof(T) == 4 ? 2 : 1) void pass_over_tiles(
    const __grid_constant__ Pass<T> pass, const __grid_constant__ Shape shape, Quad<T>* arenas,
    double* parts, const Progress* progress) {
  extern __shared__ Quad<char> memory[];
  if (progress != nullptr && progress->converged) return;
  Quad<T>* arena =
      kIsShared ? reinterpret_cast<Quad<T>*>(memory) : arenas + blockIdx.x * shape.arena_size;
  const std::uint64_t segment = blockIdx.x % shape.segments;
  const std::uint64_t tiles = ceil_div<std::uint64_t>(pass.rows.count, shape.rows);
  const std::uint64_t end = tiles * (segment + 1) / shape.segments * shape.rows;
  double* own = parts + blockIdx.x * shape.block_sums();
  for (std::uint64_t at = threadIdx.x; at < shape.block_sums(); at += kThreads) own[at] = 0;

  const Tile<T, kJob> tile(pass, shape, arena, blockIdx.x / shape.segments);
  CellSums<T> sums(shape, own);
  Totals totals;
  unsigned terms = 0;
  tile.load_targets();
  for (std::uint64_t first = tiles * segment / shape.segments * shape.rows; first < end;) {
    const std::uint64_t next = first + shape.rows;
    __syncthreads();
    tile.load_rows(first);
    if (kJob != Job::multiply) prefetch<kThreads>(pass.rows, next, next + shape.rows);
    __syncthreads();
    tile.measure(first);
    __syncthreads();
    if constexpr (kJob != Job::multiply) {
      pass.metric.kernel == Kernel::gaussian ? tile.template share<true>(first, totals)
                                             : tile.template share<false>(first, totals);
      __syncthreads();
    }
    if constexpr (kJob == Job::assign) {
      if (pass.memberships != nullptr) tile.write_memberships(first);
    } else {
      terms += shape.terms;
      const bool is_due = terms >= kMaxTerms || next >= end;
      sums.add_tile(tile.shares(), tile.payload(), is_due);
      if (is_due) terms = 0;
    }
    first = next;
  }
  if (kJob == Job::multiply) return;
  totals = sum_block(totals);
  if (threadIdx.x == 0)
    *reinterpret_cast<Totals*>(own + shape.block_sums() - Totals::kSize) = totals;
}

template <class T>
__global__ void move_centres(Pass<T> pass, const double* sums, T* centres, double tolerance,
                             Progress* progress) {
  if (progress->converged) return;
  const std::uint32_t columns = pass.rows.columns;
  double gain = 0;
  for (std::uint64_t at = threadIdx.x; at < pass.targets.count * columns; at += blockDim.x) {
    const double* own = sums + at / columns * pass.width();
    gain += move_coordinate(own[at % columns], own[columns], centres[at]);
  }
  gain = sum_block(gain);
  if (threadIdx.x == 0)
    advance(*progress, sums[pass.sum_count() - Totals::kSize], gain, pass.metric, tolerance);
}

template <class T, Job kJob>
void queue_tiles(Gpu& gpu, const Pass<T>& pass, double* sums, const Progress* progress) {
  const std::size_t most = most_shared_memory();
  Shape shape = choose_shape(pass, most / sizeof(Quad<T>));
  const std::size_t arena_bytes = shape.arena_size * sizeof(Quad<T>);
  const std::size_t shared = arena_bytes <= most ? arena_bytes : 0;
  const auto kernel =
      shared != 0 ? pass_over_tiles<T, kJob, true> : pass_over_tiles<T, kJob, false>;
  const unsigned resident =
      resident_blocks(reinterpret_cast<const void*>(kernel), kThreads, shared);
  // One group fills the GPU exactly. Many cannot, and then small blocks shorten the last wave.
  const std::uint64_t blocks = gpu.multiprocessors() * resident * (shape.groups == 1 ? 1U : 8U);
  shape.segments = std::clamp<std::uint64_t>(
      blocks / shape.groups, 1,
      ceil_div<std::uint64_t>(pass.rows.count, shape.rows * (shape.groups == 1 ? 1 : 8)));
  const auto grid = static_cast<unsigned>(shape.groups * shape.segments);
  const std::shared_ptr<void> arenas = gpu.allocate(shared != 0 ? 0 : grid * arena_bytes);
  const std::shared_ptr<void> memory = gpu.allocate(grid * shape.block_sums() * sizeof(double));
  auto* parts = static_cast<double*>(memory.get());
  kernel<<<grid, kThreads, shared, gpu.stream()>>>(pass, shape, static_cast<Quad<T>*>(arenas.get()),
                                                   parts, progress);
  check_launch();
  queue_add_parts(gpu, {parts, shape.groups, shape.segments, shape.block_sums()},
                  InCells<T>{pass, shape}, {sums, pass.sum_count()}, progress);
}

}  // namespace

template <class T>
void queue_pass(Gpu& gpu, const Pass<T>& pass, double* sums, const Progress* progress) {
  if constexpr (std::is_same_v<T, float>) {
    if (pass.job == Job::fit && queue_on_tensors(gpu, pass, sums, progress)) return;
    if (pass.job == Job::multiply && queue_product_on_tensors(gpu, pass, sums)) return;
  }
  if (pass.job == Job::fit) queue_tiles<T, Job::fit>(gpu, pass, sums, progress);
  if (pass.job == Job::assign) queue_tiles<T, Job::assign>(gpu, pass, sums, progress);
  if (pass.job == Job::multiply) queue_tiles<T, Job::multiply>(gpu, pass, sums, progress);
}

template <class T>
void queue_move(Gpu& gpu, const Pass<T>& pass, const double* sums, T* centres, double tolerance,
                Progress* progress) {
  const unsigned threads = pass.sum_count() > 1024 ? 1024 : kThreads;
  move_centres<<<1, threads, 0, gpu.stream()>>>(pass, sums, centres, tolerance, progress);
  check_launch();
}

#define WARPCOMB_DEFINE(T)                                                  \
  template void queue_pass(Gpu&, const Pass<T>&, double*, const Progress*); \
  template void queue_move(Gpu&, const Pass<T>&, const double*, T*, double, Progress*);
WARPCOMB_DEFINE(float)
WARPCOMB_DEFINE(double)

}  // namespace warpcomb::cluster::cuda
