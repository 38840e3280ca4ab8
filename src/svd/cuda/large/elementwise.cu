// The kernels that pass once over a matrix: copies, exponents, norms and signs.
#include <algorithm>

#include "core/cuda/handles.hpp"
#include "svd/common/signs.hpp"
#include "svd/cuda/large/kernels.hpp"
#include "svd/cuda/reduce.cuh"
#include "svd/cuda/tiles.cuh"

namespace warpcomb::svd::cuda {
namespace {

template <class From, class To>
__global__ void copy_tiles(const Strided<const From> from, const Strided<To> to,
                           const MappingView mapping, unsigned across) {
  write_tile(to, std::uint64_t{blockIdx.x / across} * kTile,
             std::uint64_t{blockIdx.x % across} * kTile, is_by_rows(from),
             [&](std::uint64_t i, std::uint64_t j) { return mapping.entry<To>(from, i, j); });
}

template <class W>
__global__ void fill_columns(const Strided<W> matrix, double diagonal, double elsewhere) {
  for (std::uint64_t i = blockIdx.y * blockDim.x + threadIdx.x; i < matrix.rows;
       i += gridDim.y * blockDim.x) {
    matrix.set(i, blockIdx.x, W{i == blockIdx.x ? diagonal : elsewhere});
  }
}

__global__ void clear_exponents(int* exponents, std::uint64_t count, int value) {
  const std::uint64_t i = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) exponents[i] = value;
}

__global__ void find_least(const int* exponents, std::uint64_t count, int* to) {
  int least = kNotFinite;
  for (std::uint64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
       i += gridDim.x * blockDim.x) {
    if (exponents[i] != kZeroExponent) least = min(least, exponents[i]);
  }
  least = reduce_block(least, [](int a, int b) { return min(a, b); });
  if (threadIdx.x == 0) atomicMin(to, least);
}

/// A thread block takes 32 columns, and every gridDim.y-th tile of them.
template <class T>
__global__ void find_exponents(const Strided<const T> m, int* exponents) {
  constexpr unsigned kTurns = kTile * kTile / kTileThreads;
  const bool by_rows = is_by_rows(m);
  const std::uint64_t left = std::uint64_t{blockIdx.x} * kTile;
  const auto slow = [](unsigned turn) {
    return turn * (kTileThreads / kTile) + threadIdx.x / kTile;
  };
  const unsigned fast = threadIdx.x % kTile;
  Real<T> largest[kTurns]{};
  for (std::uint64_t top = blockIdx.y * kTile; top < m.rows; top += gridDim.y * kTile) {
#pragma unroll
    for (unsigned turn = 0; turn < kTurns; ++turn) {
      const std::uint64_t i = top + (by_rows ? slow(turn) : fast);
      const std::uint64_t j = left + (by_rows ? fast : slow(turn));
      if (i < m.rows && j < m.columns)
        largest[turn] = fmax(largest[turn], largest_part(*m.address(i, j)));
    }
  }
#pragma unroll
  for (unsigned turn = 0; turn < kTurns; ++turn) {
    for (unsigned half = by_rows ? 0 : kTile / 2; half != 0; half /= 2)
      largest[turn] = fmax(largest[turn], __shfl_xor_sync(~0U, largest[turn], half));
    const std::uint64_t j = left + (by_rows ? fast : slow(turn));
    if (j < m.columns && (by_rows || fast == 0))
      atomicMax(&exponents[j], exponent_of(largest[turn]));
  }
}

template <class W>
__global__ void sum_squares(const Strided<W> matrix, double* sums) {
  const W* column = matrix.address(0, blockIdx.x);
  double sum = 0;
#pragma unroll 8
  for (std::uint64_t i = threadIdx.x; i < matrix.rows; i += blockDim.x) sum += square(column[i]);
  sum = sum_block(sum);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

template <class W>
__global__ void turn_columns(const Strided<W> v, const Strided<W> u, double tie) {
  W* column = v.address(0, blockIdx.x);
  double largest = 0;
  for (std::uint64_t i = threadIdx.x; i < v.rows; i += blockDim.x)
    largest = fmax(largest, square(column[i]));
  largest = reduce_block(largest, [](double a, double b) { return fmax(a, b); });
  std::uint64_t row = threadIdx.x;
  while (row < v.rows && square(column[row]) < largest * tie) row += blockDim.x;
  row = reduce_block(row, [](std::uint64_t a, std::uint64_t b) { return min(a, b); });
  const W phase = phase_against(column[row]);
  __syncthreads();
  for (std::uint64_t i = threadIdx.x; i < v.rows; i += blockDim.x)
    column[i] = i == row ? W{sqrt(largest)} : column[i] * phase;
  if (blockIdx.x >= u.columns || (!kIsComplex<W> && real_part(phase) > 0)) return;
  W* other = u.address(0, blockIdx.x);
#pragma unroll 8
  for (std::uint64_t i = threadIdx.x; i < u.rows; i += blockDim.x) other[i] = other[i] * phase;
}

unsigned count(std::uint64_t size, std::uint64_t each, std::uint64_t most = INT_MAX) {
  return static_cast<unsigned>(std::min(most, ceil_div(size, each)));
}

}  // namespace

template <class W>
void Elementwise<W>::copy(const typename Dense<W>::In& from, const typename Dense<W>::Out& to,
                          const MappingView& mapping, cudaStream_t stream) {
  std::visit(
      [&](const auto& source, const auto& target) {
        const unsigned across = count(target.columns, kTile);
        copy_tiles<<<across * count(target.rows, kTile), kTileThreads, 0, stream>>>(
            source, target, mapping, across);
      },
      from, to);
  check_launch();
}

template <class W>
void Elementwise<W>::fill(const Strided<W>& matrix, double diagonal, double elsewhere,
                          cudaStream_t stream) {
  fill_columns<<<dim3(count(matrix.columns, 1), count(matrix.rows, 4096, 256)), 256, 0, stream>>>(
      matrix, diagonal, elsewhere);
  check_launch();
}

template <class W>
void Elementwise<W>::exponents(const typename Dense<W>::In& matrix, int* to, cudaStream_t stream) {
  std::visit(
      [&](const auto& m) {
        const unsigned across = count(m.columns, kTile);
        clear_exponents<<<count(m.columns, 256), 256, 0, stream>>>(to, m.columns, kZeroExponent);
        check_launch();
        find_exponents<<<dim3(across, count(m.rows, kTile, count(2048, across))), kTileThreads, 0,
                         stream>>>(m, to);
      },
      matrix);
  check_launch();
}

template <class W>
void Elementwise<W>::least(const int* exponents, std::uint64_t size, int* to, cudaStream_t stream) {
  clear_exponents<<<1, 1, 0, stream>>>(to, 1, kNotFinite);
  check_launch();
  find_least<<<count(size, 1024, 1024), 256, 0, stream>>>(exponents, size, to);
  check_launch();
}

template <class W>
void Elementwise<W>::squared_norms(const Strided<W>& matrix, double* to, cudaStream_t stream) {
  sum_squares<<<count(matrix.columns, 1), threads_for(matrix.rows), 0, stream>>>(matrix, to);
  check_launch();
}

template <class W>
void Elementwise<W>::fix_signs(const Strided<W>& v, const Strided<W>& u, double tie,
                               cudaStream_t stream) {
  turn_columns<<<count(v.columns, 1), threads_for(std::max(v.rows, u.rows)), 0, stream>>>(v, u,
                                                                                          tie);
  check_launch();
}

template struct Elementwise<double>;
template struct Elementwise<Complex<double>>;

}  // namespace warpcomb::svd::cuda
