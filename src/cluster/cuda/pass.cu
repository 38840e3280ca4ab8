#include <algorithm>
#include <bit>

#include "cluster/cuda/kernels.hpp"
#include "cluster/cuda/sums.cuh"
#include "cluster/cuda/tile.cuh"
#include "core/block_reduce.cuh"

namespace warpcomb::cluster::cuda {
namespace {

/// A float that has gathered more terms than this would lose digits.
constexpr unsigned kMostTerms = 512;

__device__ double sum_block(double value) {
  return reduce_block(value, [](double a, double b) { return a + b; });
}

/// Asks for the next tile while this one is at work.
template <class T>
__device__ void prefetch(const Rows<T>& rows, std::uint64_t first, std::uint64_t end) {
  if (rows.row_stride != rows.columns || first >= end) return;
  for (const T* at = rows.row(first) + threadIdx.x * (128 / sizeof(T)); at < rows.row(end);
       at += kThreads * (128 / sizeof(T)))
    asm volatile("prefetch.global.L2 [%0];" ::"l"(at));
}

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
    if (kJob != Job::multiply) prefetch(pass.rows, next, min(next + shape.rows, pass.rows.count));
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
      const bool is_due = terms >= kMostTerms || next >= end;
      sums.add_tile(tile.shares(), tile.payload(), is_due);
      if (is_due) terms = 0;
    }
    first = next;
  }
  if (kJob == Job::multiply) return;
  totals = {sum_block(totals.objective), sum_block(totals.squares)};
  if (threadIdx.x == 0)
    *reinterpret_cast<Totals*>(own + shape.block_sums() - Totals::kSize) = totals;
}

/// blockDim.y threads share each sum.
template <class T>
__global__ void add_segments(const __grid_constant__ Pass<T> pass,
                             const __grid_constant__ Shape shape, const double* parts, double* sums,
                             const Progress* progress) {
  __shared__ double staged[kThreads];
  if (progress != nullptr && progress->converged) return;
  const std::uint64_t index = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::uint64_t group = index / shape.block_sums();
  const std::uint64_t at = index % shape.block_sums();
  const std::uint64_t place =
      group < shape.groups ? place_of_sum(pass, shape, group, at) : pass.sum_count();
  double sum = 0;
  for (std::uint64_t segment = threadIdx.y; segment < shape.segments && place < pass.sum_count();
       segment += blockDim.y)
    sum += parts[(group * shape.segments + segment) * shape.block_sums() + at];
  staged[threadIdx.y * blockDim.x + threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y != 0 || place >= pass.sum_count()) return;
  for (unsigned y = 1; y < blockDim.y; ++y) sum += staged[y * blockDim.x + threadIdx.x];
  sums[place] = sum;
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
  allow_shared_memory(reinterpret_cast<const void*>(kernel), shared);
  int resident = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, kThreads, shared),
        "to size a kernel");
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
  const auto sharers =
      static_cast<unsigned>(std::bit_floor(std::min<std::uint64_t>(shape.segments, 32)));
  const dim3 block(kThreads / sharers, sharers);
  const std::uint64_t strips = ceil_div<std::uint64_t>(shape.groups * shape.block_sums(), block.x);
  add_segments<<<static_cast<unsigned>(strips), block, 0, gpu.stream()>>>(pass, shape, parts, sums,
                                                                          progress);
  check_launch();
}

}  // namespace

template <class T>
void queue_pass(Gpu& gpu, const Pass<T>& pass, double* sums, const Progress* progress) {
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
