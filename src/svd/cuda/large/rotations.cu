// The rotations of one large matrix: a pair of columns at a time, or block Jacobi, which finds
// those between two blocks of columns from their Gram matrix.
#include "core/cuda/handles.hpp"
#include "svd/cuda/large/kernels.hpp"
#include "svd/cuda/reduce.cuh"

namespace warpcomb::svd::cuda {
namespace {

/// A thread block takes one pair.
template <class W>
__global__ void __launch_bounds__(1024)
    rotate_columns(const Strided<W> x, std::uint64_t measured, double zero, std::uint32_t step,
                   Progress<float>* total) {
  const Pair pair = round_robin(2 * gridDim.x, step, blockIdx.x);
  W* __restrict__ a = x.address(0, pair.p);
  W* __restrict__ b = x.address(0, pair.q);
  double aa = 0;
  double bb = 0;
  W ab{0};
#pragma unroll 4
  for (std::uint64_t i = threadIdx.x; i < measured; i += blockDim.x) {
    aa += square(a[i]);
    bb += square(b[i]);
    ab = ab + conjugate(a[i]) * b[i];
  }
  aa = sum_block(aa);
  bb = sum_block(bb);
  Progress<double> progress;
  const auto rotation = Rotation<W>::of(aa, bb, sum_block(ab), zero, progress);
#pragma unroll 4
  for (std::uint64_t i = threadIdx.x; i < x.rows; i += blockDim.x) rotation.apply(a[i], b[i]);
  if (threadIdx.x == 0) publish(progress, *total);
}

/// Thread (i, j) fetches entry (i, j) of each quarter of its pair's Gram matrix.
template <class W, std::uint32_t kWidth>
__device__ void load_gram(const BlockStep<W>& step, W (*gram)[kWidth]) {
  constexpr std::uint32_t kHalf = kWidth / 2;
  constexpr std::uint32_t kQuarter = kHalf * kHalf;
  if (step.grams != nullptr) {
    for (std::uint32_t at = threadIdx.x; at < 4 * kQuarter; at += kQuarter)
      gram[at / kWidth][at % kWidth] = step.grams[blockIdx.x * 4 * kQuarter + at];
    return;
  }
  const std::uint32_t i = threadIdx.x % kHalf;
  const std::uint32_t j = threadIdx.x / kHalf;
  const W* own = step.own_grams + (2 * blockIdx.x + step.skip) * kQuarter + threadIdx.x;
  const W first = own[0];
  const W second = own[kQuarter];
  W between{0};
#pragma unroll 4
  for (std::uint32_t slice = 0; slice < step.slices; ++slice)
    between = between + step.between[(blockIdx.x * step.slices + slice) * kQuarter + threadIdx.x];
  gram[j][i] = first;
  gram[kHalf + j][kHalf + i] = second;
  gram[kHalf + j][i] = between;
  gram[i][kHalf + j] = conjugate(between);
}

/// One row of the product of the rotations, in the two columns of a lane's pair.
template <class W, std::uint32_t kHalf>
struct ProductRow {
  /// To the pair of the next step.
  __device__ void pass_on(bool within) {
    const std::uint32_t lane = threadIdx.x % kHalf;
    const W next = from_lane(second, lane + 1);
    if (!within) {
      second = next;
      return;
    }
    const W former = from_lane(first, lane - 1);
    if (lane != 0) second = lane == kHalf - 1 ? first : next;
    first = lane == 0 ? next : former;
  }

  static __device__ W from_lane(W value, std::uint32_t lane) {
    const double re = __shfl_sync(~0U, real_part(value), lane % kHalf, kHalf);
    if constexpr (kIsComplex<W>)
      return {re, __shfl_sync(~0U, value.im, lane % kHalf, kHalf)};
    else
      return re;
  }

  W first;
  W second;
};

/// Two-sided rotations of a Gram matrix are the one-sided rotations of its columns. Thread (i, j)
/// turns the four entries where pairs i and j cross, and two rows of the product with pair i.
template <class W, std::uint32_t kWidth>
__global__ void __launch_bounds__(kWidth* kWidth / 4)
    rotate_grams(const BlockStep<W> job, const SweptItems items) {
  constexpr std::uint32_t kHalf = kWidth / 2;
  if (job.skip == 1 && (blockIdx.x + 1) % items.pairs == 0) {
    for (std::uint32_t at = threadIdx.x; at < kWidth * kWidth; at += kHalf * kHalf)
      job.products[blockIdx.x * kWidth * kWidth + at] = W{at / kWidth == at % kWidth ? 1.0 : 0.0};
    return;
  }
  const std::uint32_t item = blockIdx.x / items.pairs;
  const double zero = items.zeros == nullptr ? items.zero : items.zeros[item];
  __shared__ Rotation<W> rotations[kHalf];
  __shared__ W gram[kWidth][kWidth];
  const bool within = job.grams != nullptr;
  const std::uint32_t i = threadIdx.x % kHalf;
  const std::uint32_t j = threadIdx.x / kHalf;
  const auto pair = [&](std::uint32_t step, std::uint32_t k) {
    return within ? round_robin(kWidth, step, k) : Pair{k, kHalf + (k + step) % kHalf};
  };
  const Pair home = pair(0, i);
  const auto identity = [&](std::uint32_t row) {
    return ProductRow<W, kHalf>{W{row == home.p ? 1.0 : 0.0}, W{row == home.q ? 1.0 : 0.0}};
  };
  ProductRow<W, kHalf> rows[] = {identity(j), identity(kHalf + j)};
  load_gram<W, kWidth>(job, gram);
  Progress<double> progress;
  for (std::uint32_t step = 0; step < (within ? kWidth - 1 : kHalf); ++step) {
    const auto [p, q] = pair(step, i);
    const auto [r, s] = pair(step, j);
    __syncthreads();
    if (j == 0)
      rotations[i] =
          Rotation<W>::of(real_part(gram[p][p]), real_part(gram[q][q]), gram[q][p], zero, progress);
    __syncthreads();
    const Rotation<W> of_columns = rotations[j];
    const Rotation<W> own = rotations[i];
    const Rotation<W> of_rows{conjugate(own.sine), conjugate(own.half_tangent)};
    W entries[4]{gram[r][p], gram[s][p], gram[r][q], gram[s][q]};
    of_columns.apply(entries[0], entries[1]);
    of_columns.apply(entries[2], entries[3]);
    of_rows.apply(entries[0], entries[2]);
    of_rows.apply(entries[1], entries[3]);
    gram[r][p] = entries[0];
    gram[s][p] = entries[1];
    gram[r][q] = entries[2];
    gram[s][q] = entries[3];
    for (auto& row : rows) {
      own.apply(row.first, row.second);
      row.pass_on(within);
    }
  }
  __syncthreads();
  for (std::uint32_t k = 0; k < 2; ++k) {
    W* to = job.products + (blockIdx.x * kWidth + k * kHalf + j) * kWidth;
    to[home.p ^ kHalf] = conjugate(rows[k].first);
    to[home.q ^ kHalf] = conjugate(rows[k].second);
  }
  W* own = job.own_grams + (2 * blockIdx.x + job.skip) * kHalf * kHalf + threadIdx.x;
  own[0] = gram[kHalf + j][kHalf + i];
  own[kHalf * kHalf] = gram[j][i];
  if (j == 0) publish(progress, items.progress[item]);
}

}  // namespace

template <class W>
void Rotations<W>::rotate_pairs(const Rotated<W>& x, std::uint32_t step, Progress<float>* progress,
                                cudaStream_t stream) {
  rotate_columns<W>
      <<<static_cast<unsigned>(ceil_div<std::uint64_t>(x.columns, 2)), threads_for(x.matrix.rows),
         0, stream>>>(x.matrix, x.measured, x.zero, step, progress);
  check_launch();
}

template <class W>
void Rotations<W>::find_products(const BlockStep<W>& step, const SweptItems& items,
                                 cudaStream_t stream) {
  const std::uint32_t width = step.width;
  auto* kernel = rotate_grams<W, kNarrowPair>;
  if constexpr (!kIsComplex<W>) kernel = width == kWidePair ? rotate_grams<W, kWidePair> : kernel;
  kernel<<<step.count, width * width / 4, 0, stream>>>(step, items);
  check_launch();
}

template struct Rotations<double>;
template struct Rotations<Complex<double>>;

}  // namespace warpcomb::svd::cuda
