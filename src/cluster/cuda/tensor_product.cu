// A Job::multiply of floats on tensor cores. The distances between a warp's targets and 16 rows
// come out of one product laid out as the next needs them, so they never leave its registers.
#include <algorithm>

#include "cluster/cuda/kernels.hpp"
#include "cluster/cuda/mma.cuh"
#include "cluster/cuda/parts.cuh"
#include "cluster/cuda/reading.cuh"
#include "cluster/tuning.hpp"

namespace warpcomb::cluster::cuda {
namespace {

constexpr unsigned kThreads = 256;         // And the targets of a thread block.
constexpr unsigned kStage = kThreads / 4;  // The rows in shared memory.
constexpr unsigned kTile = 16;

/// Where things are in shared memory, in quads. A slab is 16 columns.
struct Arena {
  WARPCOMB_HOST_DEVICE Arena(unsigned columns, unsigned payload_tiles)
      : slabs(ceil_div(columns, 16U)), payload_size(kStage / kTile * payload_tiles * kWarp) {}

  unsigned slabs;
  unsigned payload_size;
  unsigned pitch = (slabs | 1) * 4;
  unsigned rows_at = kThreads * pitch;  ///< After the targets, and with a pitch of one more.
  unsigned halves_at = rows_at + kStage * (pitch + 1);   ///< Of -2 times the rows: high, then low.
  unsigned payload_at = halves_at + 2 * kStage * pitch;  ///< Likewise.
  unsigned norms_at = payload_at + 2 * payload_size;
  unsigned size = norms_at + kStage / 4;
};

/// Lane t of quad g has every eighth target from g on, and rows 2t and 2t + 1 of every eight.
template <bool kHasOneSlab, unsigned kPayloadTiles>
class Product {
 public:
  __device__ __forceinline__ Product(const Pass<float>& pass, Quad<float>* memory)
      : pass_(pass), arena_(kHasOneSlab ? 1 : pass.rows.columns, kPayloadTiles), memory_(memory) {
#pragma unroll
    for (unsigned r = 0; r < 4; ++r) {
      norms_[r] = frame(pass.targets, std::uint64_t{blockIdx.x} * kThreads + target(r),
                        [&](unsigned q, const Quad<float>& x) {
                          memory[target(r) * arena_.pitch + q] = x;
                          halves_[r] = split(x);
                        });
    }
  }

  /// The whole block brings the rows from `first` on. Those beyond the last have no payload.
  __device__ __forceinline__ void stage(std::uint64_t first) const {
    const unsigned row = threadIdx.x / 4;
    const float norm = frame(pass_.rows, first + row, [&](unsigned q, const Quad<float>& x) {
      memory_[arena_.rows_at + row * (arena_.pitch + 1) + q] = x;
      put(arena_.halves_at + row * arena_.pitch + q, kStage * arena_.pitch,
          {-2 * x[0], -2 * x[1], -2 * x[2], -2 * x[3]});
    });
    if (t_ == 0)
      memory_[arena_.norms_at + row / kTile * 4 + row % 8 / 2][row % kTile / 8 * 2 + row % 2] =
          norm;
    const Rows<float>& payload = pass_.payload;
    for (unsigned at = threadIdx.x; at < arena_.payload_size; at += kThreads) {
      const unsigned column = first_column() + at / kWarp % kPayloadTiles * 8 + g_;
      Quad<float> terms{};
#pragma unroll
      for (unsigned e = 0; e < 4; ++e) {
        const std::uint64_t i = first + at / kWarp / kPayloadTiles * kTile + row_of(e);
        if (i < pass_.rows.count && column < payload.columns) terms[e] = payload.at(i, column);
      }
      put(arena_.payload_at + at, arena_.payload_size, terms);
    }
  }

  __device__ __forceinline__ void add_tile(unsigned tile) {
    Quad<float> squares[2][2];
    estimate(tile, squares);
    measure_near_ones(tile, squares);
    if (pass_.metric.kernel == Kernel::gaussian) {
#pragma unroll
      for (unsigned at = 0; at < 16; ++at)
        value(squares, at) = decay(value(squares, at), pass_.metric.gamma).lost;
    }
    Halves distances[4];
#pragma unroll
    for (unsigned r = 0; r < 4; ++r) {
      distances[r] = split({value(squares, 4 * r), value(squares, 4 * r + 1),
                            value(squares, 4 * r + 2), value(squares, 4 * r + 3)});
    }
#pragma unroll
    for (unsigned j = 0; j < kPayloadTiles; j += 2) {
      const unsigned at =
          arena_.payload_at + (tile * kPayloadTiles + j) * kWarp + threadIdx.x % kWarp;
      const Halves payload[] = {get(at, arena_.payload_size), get(at + kWarp, arena_.payload_size)};
      add_products<Use::sums>(sums_, j, distances, payload);
    }
  }

  /// Adds the sums so far to `to`, or if `is_first` writes them.
  __device__ __forceinline__ void flush(double* to, bool is_first) {
#pragma unroll
    for (unsigned at = 0; at < 8 * kPayloadTiles; ++at) {
      const unsigned r = at % 4;
      const unsigned e = at / 4;
      const std::uint64_t k = std::uint64_t{blockIdx.x} * kThreads + target(r);
      const unsigned column = first_column() + row_of(e);
      float& sum = sums_[r / 2][e / 2][r % 2 * 2 + e % 2];
      if (k < pass_.targets.count && column < pass_.width()) {
        double& total = to[k * pass_.width() + column];
        total = is_first ? sum : total + sum;
      }
      sum = 0;
    }
  }

 private:
  [[nodiscard]] __device__ unsigned target(unsigned r) const {
    return threadIdx.x / kWarp * kWarp + 8 * r + g_;
  }
  [[nodiscard]] __device__ unsigned row_of(unsigned e) const { return e / 2 * 8 + 2 * t_ + e % 2; }
  static __device__ unsigned first_column() { return blockIdx.z * 8 * kPayloadTiles; }

  /// For target at / 4 and row at % 4.
  static __device__ float& value(Quad<float> (&values)[2][2], unsigned at) {
    return values[at / 8][at % 4 / 2][at / 4 % 2 * 2 + at % 2];
  }

  __device__ void put(unsigned at, unsigned apart, const Quad<float>& values) const {
    const Halves halves = split(values);
    memory_[at] = halves.high;
    memory_[at + apart] = halves.low;
  }

  [[nodiscard]] __device__ Halves get(unsigned at, unsigned apart) const {
    return {memory_[at], memory_[at + apart]};
  }

  /// Four lanes call keep(q, values) for each four values of row `i` in the frame, and get its
  /// squared norm.
  template <class Keep>
  __device__ __forceinline__ float frame(const Rows<float>& from, std::uint64_t i,
                                         const Keep& keep) const {
    const bool is_aligned = has_aligned_quads(from);
    float norm = 0;
    for (unsigned slab = 0; slab < arena_.slabs; ++slab) {
      const unsigned q = 4 * slab + t_;
      Quad<float> x{};
      if (i < from.count && 4 * q < from.columns) {
        x = read_quad(from.row(i) + 4 * q * from.column_stride, from.column_stride,
                      from.columns - 4 * q, is_aligned);
        const Quad<float> shift = reinterpret_cast<const Quad<float>*>(pass_.metric.shift)[q];
        const Quad<float> scale = reinterpret_cast<const Quad<float>*>(pass_.metric.scale)[q];
#pragma unroll
        for (unsigned k = 0; k < 4; ++k) {
          x[k] = into_frame(x[k], shift[k], scale[k]);
          norm += x[k] * x[k];
        }
      }
      keep(q, x);
    }
    return sum_four(norm);
  }

  __device__ __forceinline__ void estimate(unsigned tile, Quad<float> (&squares)[2][2]) {
    const Quad<float> norms = memory_[arena_.norms_at + 4 * tile + t_];
#pragma unroll
    for (unsigned at = 0; at < 16; ++at) value(squares, at) = norms_[at / 4] + norms[at % 4];
    for (unsigned slab = 0; slab < arena_.slabs; ++slab) {
      const unsigned q = 4 * slab + t_;
#pragma unroll
      for (unsigned r = 0; r < 4 && !kHasOneSlab; ++r)
        halves_[r] = split(memory_[target(r) * arena_.pitch + q]);
      const unsigned at = arena_.halves_at + (tile * kTile + g_) * arena_.pitch + q;
      const Halves rows[] = {get(at, kStage * arena_.pitch),
                             get(at + 8 * arena_.pitch, kStage * arena_.pitch)};
      add_products<Use::distances>(squares, 0, halves_, rows);
    }
  }

  /// An estimate far below the target's squared norm has cancelled, and is measured again by
  /// differences.
  __device__ __forceinline__ void measure_near_ones(unsigned tile,
                                                    Quad<float> (&squares)[2][2]) const {
    constexpr float kTrusted = 1.0F / 32;
    bool has_doubt = false;
#pragma unroll
    for (unsigned at = 0; at < 16; ++at)
      has_doubt |= value(squares, at) < kTrusted * norms_[at / 4];
    if (!__any_sync(~0U, has_doubt)) return;
    unsigned doubts = 0;
#pragma unroll
    for (unsigned at = 0; at < 16; ++at) {
      if (value(squares, at) < kTrusted * norms_[at / 4]) doubts |= 1U << at;
    }
    for (; doubts != 0; doubts &= doubts - 1) {
      const unsigned pick = __ffs(static_cast<int>(doubts)) - 1;
      const float squared = measure(target(pick / 4), tile * kTile + row_of(pick % 4));
#pragma unroll
      for (unsigned at = 0; at < 16; ++at) {
        if (at == pick) value(squares, at) = squared;
      }
    }
    __syncwarp();
  }

  [[nodiscard]] __device__ float measure(unsigned target, unsigned row) const {
    float sum = 0;
#pragma unroll 1
    for (unsigned q = 0; 4 * q < pass_.rows.columns; ++q) {
      const Quad<float> x = memory_[target * arena_.pitch + q];
      const Quad<float> y = memory_[arena_.rows_at + row * (arena_.pitch + 1) + q];
#pragma unroll
      for (unsigned k = 0; k < 4; ++k) sum += (x[k] - y[k]) * (x[k] - y[k]);
    }
    return sum;
  }

  const Pass<float>& pass_;
  const Arena arena_;
  Quad<float>* memory_;
  unsigned t_ = threadIdx.x % 4;
  unsigned g_ = threadIdx.x % kWarp / 4;
  Halves halves_[4];
  float norms_[4];
  Quad<float> sums_[2][kPayloadTiles] = {};
};

/// The grid runs over the targets, the segments of the rows, and the payload's columns.
template <bool kHasOneSlab, unsigned kPayloadTiles>
__global__ __launch_bounds__(kThreads, kPayloadTiles == 2 ? 2 : 1) void multiply_on_tensors(
    const __grid_constant__ Pass<float> pass, double* parts) {
  constexpr unsigned kStagesInFloat = kMaxTerms / (kStage / kTile);
  extern __shared__ Quad<float> memory[];
  Product<kHasOneSlab, kPayloadTiles> product(pass, memory);
  const std::uint64_t stages = ceil_div<std::uint64_t>(pass.rows.count, kStage);
  const std::uint64_t first = stages * blockIdx.y / gridDim.y;
  const auto count = static_cast<unsigned>(stages * (blockIdx.y + 1) / gridDim.y - first);
  for (unsigned i = 0; i < count; ++i) {
    __syncthreads();
    product.stage((first + i) * kStage);
    __syncthreads();
#pragma unroll 1
    for (unsigned tile = 0; tile < kStage / kTile; ++tile) product.add_tile(tile);
    if ((i + 1) % kStagesInFloat == 0 || i + 1 == count)
      product.flush(parts + blockIdx.y * pass.sum_count(), i < kStagesInFloat);
  }
}

}  // namespace

bool queue_product_on_tensors(Gpu& gpu, const Pass<float>& pass, double* sums) {
  if (pass.metric.kernel != Kernel::gaussian && pass.metric.kernel != Kernel::linear) return false;
  if (pass.rows.columns <= tuning::kMaxGpuDifferenceColumns || pass.takes_roots) return false;
  const unsigned tiles = pass.width() <= 16 ? 2 : 4;
  const Arena arena(pass.rows.columns, tiles);
  const auto kernel =
      arena.slabs == 1
          ? (tiles == 2 ? multiply_on_tensors<true, 2> : multiply_on_tensors<true, 4>)
          : (tiles == 2 ? multiply_on_tensors<false, 2> : multiply_on_tensors<false, 4>);
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "to describe a kernel");
  const std::size_t shared = std::size_t{arena.size} * sizeof(Quad<float>);
  if (attributes.ptxVersion < 80 || shared > most_shared_memory()) return false;
  const unsigned wave = gpu.multiprocessors() *
                        resident_blocks(reinterpret_cast<const void*>(kernel), kThreads, shared);
  dim3 grid(static_cast<unsigned>(ceil_div<std::uint64_t>(pass.targets.count, kThreads)), 1,
            ceil_div(pass.width(), 8 * tiles));
  // Small blocks shorten the last wave.
  grid.y = static_cast<unsigned>(std::min<std::uint64_t>(
      ceil_div(8 * wave, grid.x * grid.z), ceil_div<std::uint64_t>(pass.rows.count, 4 * kStage)));
  const std::shared_ptr<void> memory = gpu.allocate(grid.y * pass.sum_count() * sizeof(double));
  auto* parts = static_cast<double*>(memory.get());
  kernel<<<grid, kThreads, shared, gpu.stream()>>>(pass, parts);
  check_launch();
  queue_add_parts(gpu, {parts, 1, grid.y, pass.sum_count()}, InOrder{}, {sums, pass.sum_count()},
                  nullptr);
  return true;
}

}  // namespace warpcomb::cluster::cuda
