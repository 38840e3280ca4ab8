// An iteration in input space on tensor cores, for floats.
#include <algorithm>

#include "cluster/cuda/kernels.hpp"
#include "cluster/cuda/parts.cuh"
#include "cluster/cuda/tensor_rows.cuh"
#include "cluster/cuda/tensor_sums.cuh"

namespace warpcomb::cluster::cuda {
namespace {

/// A centre that only fills its tile has a norm of NaN: it is never the nearest, and gets no share.
template <class Form>
__device__ void load_centres(const Pass<float>& pass, const TensorShape<Form>& shape, float* to) {
  const unsigned columns = pass.rows.columns;
  for (unsigned j = threadIdx.x; j < shape.scale_at; j += blockDim.x) {
    to[j] = j < columns ? pass.metric.shift[j] : 0;
    to[shape.scale_at + j] = j < columns ? pass.metric.scale[j] : 0;
  }
  for (unsigned k = threadIdx.x / kWarp; k < Form::kCentres; k += blockDim.x / kWarp) {
    const bool is_real = k < pass.targets.count;
    double norm = 0;
    for (unsigned j = threadIdx.x % kWarp; j < shape.scale_at; j += kWarp) {
      const float value = is_real && j < columns ? pass.targets.at(k, j) : 0;
      float* own = to + shape.centres_at + k * shape.centre_pitch + j;
      const Halves halves = split({-2 * value});
      *own = Form::kKeepsHalves ? halves.high[0] : -2 * value;
      if (Form::kKeepsHalves) own[Form::kCentres * shape.centre_pitch] = halves.low[0];
      norm += double{value} * value;
    }
    norm = reduce_warp(norm, [](double a, double b) { return a + b; });
    if (threadIdx.x % kWarp == 0)
      to[shape.norms_at + k] = is_real ? static_cast<float>(norm) : nanf("");
  }
}

template <class Form>
__global__ __launch_bounds__(Form::kMaxWarps* kWarp, Form::kBlocks) void fit_on_tensors(
    const __grid_constant__ Pass<float> pass, double* parts, const Progress* progress) {
  extern __shared__ Quad<float> memory[];
  if (progress != nullptr && progress->converged) return;
  const TensorShape<Form> shape(pass.rows.columns);
  const unsigned warp = threadIdx.x / kWarp;
  const unsigned group = warp / shape.group_warps;
  const unsigned rank = warp % shape.group_warps;
  const auto meet = [&] {
    if constexpr (Form::kIsNarrow) return __syncwarp();
    asm volatile("bar.sync %0, %1;" ::"r"(1 + group), "r"(shape.group_warps * kWarp) : "memory");
  };
  auto* common = reinterpret_cast<float*>(memory);
  float* own = common + shape.groups_at + group * shape.group_size;
  WarpRows<Form> rows(pass, shape, common, own + rank * Form::kRows * shape.row_pitch,
                      own + shape.weights_at + rank * Form::kRows * Form::kWeightPitch);
  WarpSums<Form> sums(shape, own, rank);
  double* part = parts + blockIdx.x * pass.sum_count();
  const unsigned block_rows = blockDim.x / kWarp * Form::kRows;
  const unsigned step = gridDim.x * block_rows;

  rows.fetch(blockIdx.x * block_rows + warp * Form::kRows, 0);
  for (unsigned at = threadIdx.x; at < pass.sum_count(); at += blockDim.x) part[at] = 0;
  load_centres(pass, shape, common);
  __syncthreads();
  double objective = 0;
  unsigned terms = 0;
  for (std::uint64_t base = blockIdx.x * block_rows; base < pass.rows.count; base += step) {
    const std::uint64_t first = base + warp * Form::kRows;
    if constexpr (!Form::kIsNarrow)
      prefetch<kWarp>(pass.rows, first + step, first + step + Form::kRows);
    rows.estimate(first, first + step);
    rows.measure_near_ones();
    objective += rows.share(first);
    meet();
    sums.add_rows();
    meet();
    terms += shape.group_warps * Form::kRows / 16;
    if (terms < kMaxTerms && base + step < pass.rows.count) continue;
    terms = 0;
    for (unsigned turn = 0; turn * shape.group_warps < blockDim.x / kWarp; ++turn) {
      if (turn == group) sums.flush(pass, part);
      __syncthreads();
    }
  }
  objective = sum_block(threadIdx.x % 4 == 0 ? objective : 0);
  if (threadIdx.x == 0) part[pass.sum_count() - Totals::kSize] = objective;
}

template <class Form>
bool queue_form(Gpu& gpu, const Pass<float>& pass, double* sums, const Progress* progress) {
  const auto* kernel = reinterpret_cast<const void*>(fit_on_tensors<Form>);
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "to describe a kernel");
  const TensorShape<Form> shape(pass.rows.columns);
  const auto room = static_cast<unsigned>(most_shared_memory() / sizeof(float));
  const unsigned groups = std::min(Form::kMaxWarps / shape.group_warps,
                                   minus_or_zero(room, shape.groups_at) / shape.group_size);
  if (attributes.ptxVersion < 80 || groups == 0) return false;
  const unsigned warps = groups * shape.group_warps;
  const std::size_t shared = (shape.groups_at + groups * shape.group_size) * sizeof(float);
  const auto blocks = static_cast<unsigned>(std::min<std::uint64_t>(
      gpu.multiprocessors() * resident_blocks(kernel, warps * kWarp, shared),
      ceil_div<std::uint64_t>(pass.rows.count, warps * Form::kRows)));
  const std::shared_ptr<void> memory = gpu.allocate(blocks * pass.sum_count() * sizeof(double));
  auto* parts = static_cast<double*>(memory.get());
  fit_on_tensors<Form><<<blocks, warps * kWarp, shared, gpu.stream()>>>(pass, parts, progress);
  check_launch();
  queue_add_parts(gpu, {parts, 1, blocks, pass.sum_count()}, InOrder{}, {sums, pass.sum_count()},
                  progress);
  return true;
}

template <unsigned kCentres>
bool queue_centres(Gpu& gpu, const Pass<float>& pass, double* sums, const Progress* progress) {
  if (pass.targets.count > kCentres) return false;
  return pass.rows.columns <= kSlab
             ? queue_form<TensorForm<kCentres, true>>(gpu, pass, sums, progress)
             : queue_form<TensorForm<kCentres, false>>(gpu, pass, sums, progress);
}

}  // namespace

bool queue_on_tensors(Gpu& gpu, const Pass<float>& pass, double* sums, const Progress* progress) {
  return queue_centres<8>(gpu, pass, sums, progress) ||
         queue_centres<16>(gpu, pass, sums, progress) ||
         queue_centres<32>(gpu, pass, sums, progress) ||
         queue_centres<64>(gpu, pass, sums, progress) ||
         queue_centres<128>(gpu, pass, sums, progress);
}

}  // namespace warpcomb::cluster::cuda
