// The rotations of one large matrix.
#include "core/cuda_handles.hpp"
#include "svd/cuda/kernels.hpp"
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

/// Two-sided rotations of a Gram matrix are the one-sided rotations of its columns. Thread (i, j)
/// turns the four entries where pairs i and j cross, and two rows of the product.
template <class W, std::uint32_t kWidth>
__global__ void __launch_bounds__(kWidth* kWidth / 4)
    rotate_grams(const W* grams, bool within, double zero, W* products, Progress<float>* total) {
  constexpr std::uint32_t kHalf = kWidth / 2;
  extern __shared__ uint4 shared[];
  __shared__ Rotation<W> rotations[kHalf];
  // By columns.
  auto* gram = reinterpret_cast<W(*)[kWidth]>(shared);
  auto* product = gram + kWidth;
  const std::size_t first = std::size_t{blockIdx.x} * kWidth * kWidth;
  for (std::uint32_t at = threadIdx.x; at < kWidth * kWidth; at += blockDim.x) {
    gram[at / kWidth][at % kWidth] = grams[first + at];
    product[at / kWidth][at % kWidth] = W{at / kWidth == at % kWidth ? 1.0 : 0.0};
  }
  const std::uint32_t i = threadIdx.x % kHalf;
  const std::uint32_t j = threadIdx.x / kHalf;
  Progress<double> progress;
  for (std::uint32_t step = 0; step < (within ? kWidth - 1 : kHalf); ++step) {
    const auto pair = [&](std::uint32_t k) {
      return within ? round_robin(kWidth, step, k) : Pair{k, kHalf + (k + step) % kHalf};
    };
    const auto [p, q] = pair(i);
    const auto [r, s] = pair(j);
    __syncthreads();
    if (j == 0)
      rotations[i] =
          Rotation<W>::of(real_part(gram[p][p]), real_part(gram[q][q]), gram[q][p], zero, progress);
    __syncthreads();
    const Rotation<W> of_columns = rotations[j];
    const Rotation<W> of_rows{conjugate(rotations[i].sine), conjugate(rotations[i].half_tangent)};
    W entries[4]{gram[r][p], gram[s][p], gram[r][q], gram[s][q]};
    of_columns.apply(entries[0], entries[1]);
    of_columns.apply(entries[2], entries[3]);
    of_rows.apply(entries[0], entries[2]);
    of_rows.apply(entries[1], entries[3]);
    gram[r][p] = entries[0];
    gram[s][p] = entries[1];
    gram[r][q] = entries[2];
    gram[s][q] = entries[3];
    of_columns.apply(product[r][i], product[s][i]);
    of_columns.apply(product[r][i + kHalf], product[s][i + kHalf]);
  }
  __syncthreads();
  for (std::uint32_t at = threadIdx.x; at < kWidth * kWidth; at += blockDim.x)
    products[first + at] = product[at / kWidth ^ kHalf][at % kWidth];
  if (j == 0) publish(progress, *total);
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
void Rotations<W>::find_products(const W* grams, std::uint32_t width, std::uint32_t count,
                                 bool within, double zero, W* products, Progress<float>* progress,
                                 cudaStream_t stream) {
  auto* kernel = rotate_grams<W, kNarrowPair>;
  if constexpr (!kIsComplex<W>) kernel = width == kWidePair ? rotate_grams<W, kWidePair> : kernel;
  const std::size_t bytes = 2 * sizeof(W) * width * width;
  allow_shared_memory(reinterpret_cast<const void*>(kernel), bytes);
  kernel<<<count, width * width / 4, bytes, stream>>>(grams, within, zero, products, progress);
  check_launch();
}

template struct Rotations<double>;
template struct Rotations<Complex<double>>;

}  // namespace warpcomb::svd::cuda
