// The eigenvectors of many Hermitian matrices: Householder's reflections make each tridiagonal,
// bisection on Sturm sequences gives its values, and inverse iteration their vectors.
#include <algorithm>

#include "svd/cuda/large/libraries.hpp"
#include "svd/cuda/midsize/kernels.hpp"
#include "svd/cuda/reduce.cuh"

namespace warpcomb::svd::cuda {
namespace {

constexpr unsigned kValueThreads = 128;
constexpr unsigned kPanel = 32;  // Reflections that are applied as one product.

/// Q* A Q for each item, where Q is a product of reflections I - v v*, and then of the diagonal
/// matrix of `phases`, which makes the form real. Each array has `size` values for an item.
template <class W>
struct Tridiagonals {
  unsigned size;
  double* diagonal;
  double* below;  ///< With a zero at the end.
  W* phases;
};

template <class W>
__device__ W sum_warp(W value) {
  if constexpr (kIsComplex<W>)
    return {OneWarp::sum(value.re), OneWarp::sum(value.im)};
  else
    return OneWarp::sum(value);
}

/// A warp subtracts v w* + w v* from kCount columns, below row `k`, and writes their products with
/// u.
template <unsigned kCount, class W>
__device__ __forceinline__ void pass_columns(W* matrix, unsigned n, unsigned k, unsigned first,
                                             const W* v, const W* w, const W* u, W* products) {
  W v_j[kCount];
  W w_j[kCount];
  W sums[kCount];
#pragma unroll
  for (unsigned c = 0; c < kCount; ++c) {
    v_j[c] = conjugate(v[min(first + c, n - 1)]);
    w_j[c] = conjugate(w[min(first + c, n - 1)]);
    sums[c] = W{0};
  }
#pragma unroll 2
  for (unsigned i = (k + 1) / 4 * 4 + OneWarp::thread_rank(); i < n; i += kWarp) {
    W entries[kCount];
#pragma unroll
    for (unsigned c = 0; c < kCount; ++c) entries[c] = matrix[min(first + c, n - 1) * n + i];
#pragma unroll
    for (unsigned c = 0; c < kCount; ++c) {
      entries[c] = entries[c] - v[i] * w_j[c] - w[i] * v_j[c];
      if (i > k) sums[c] = sums[c] + conjugate(entries[c]) * u[i];
      if (first + c < n) matrix[(first + c) * n + i] = entries[c];
    }
  }
#pragma unroll
  for (unsigned c = 0; c < kCount; ++c) {
    const W sum = sum_warp(sums[c]);
    if (OneWarp::thread_rank() == 0 && first + c < n) products[first + c] = sum;
  }
}

/// A thread block for each matrix, whose column k ends as reflection k. The matrix in memory lacks
/// the last reflection, so one pass applies that and multiplies by the next. Passes go right and
/// left in turn, so each begins with the columns that are still in the cache.
template <class W>
__global__ void __launch_bounds__(1024) make_tridiagonal(W* matrices, const Tridiagonals<W> t) {
  constexpr unsigned kTogether = kIsComplex<W> ? 2 : 4;
  extern __shared__ double lines[];
  const unsigned n = t.size;
  const std::uint64_t base = std::uint64_t{blockIdx.x} * n;
  W* matrix = matrices + base * n;
  W* v = reinterpret_cast<W*>(lines);
  W* u = v + n;
  W* w = u + n;
  W* products = w + n;
  for (unsigned i = threadIdx.x; i < 4 * n; i += blockDim.x) v[i] = W{0};
  W phase{1};
  for (unsigned k = 0; k < n; ++k) {
    __syncthreads();
    // One warp finds w, and the next reflection, with no barrier between its sums.
    if (threadIdx.x < kWarp) {
      double along = 0;
      for (unsigned i = k + threadIdx.x; i < n; i += kWarp)
        along += real_part(conjugate(v[i]) * products[i]);
      along = OneWarp::sum(along) / 2;
      const W v_k = conjugate(v[k]);
      const W w_k = conjugate(products[k]) - v_k * along;
      double sum = 0;
#pragma unroll 4
      for (unsigned i = k + threadIdx.x; i < n; i += kWarp) {
        w[i] = products[i] - v[i] * along;
        u[i] = matrix[k * n + i] - v[i] * w_k - w[i] * v_k;
        if (i > k) sum += square(u[i]);
      }
      sum = OneWarp::sum(sum);
      __syncwarp();
      const bool is_clear = sum < square(square(kEpsilon<double>));
      const W head = is_clear ? W{0} : u[k + 1];
      const double size = sqrt(square(head));
      const double norm = is_clear ? 0 : sqrt(sum);
      const W sign = size > 1e-100 ? head * (1 / size) : W{1};
      const double scale = is_clear ? 0 : rsqrt(sum + norm * size);
      if (threadIdx.x == 0) {
        t.diagonal[base + k] = real_part(u[k]);
        t.below[base + k] = -norm;
        t.phases[base + k] = phase;
      }
      phase = phase * sign;
      __syncwarp();
      for (unsigned i = k + threadIdx.x; i < n; i += kWarp)
        u[i] = i == k ? W{0} : (i == k + 1 ? head + sign * norm : u[i]) * scale;
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < n; i += blockDim.x) matrix[k * n + i] = i > k ? u[i] : W{0};
    const unsigned groups = ceil_div(n - k - 1, kTogether);
    for (unsigned group = threadIdx.x / kWarp; group < groups; group += blockDim.x / kWarp)
      pass_columns<kTogether>(matrix, n, k,
                              k + 1 + (k % 2 == 0 ? group : groups - 1 - group) * kTogether, v, w,
                              u, products);
    W* spare = v;
    v = u;
    u = spare;
  }
}

/// One tridiagonal form, in shared memory, divided by Gershgorin's bound on its values.
class Form {
 public:
  template <class W>
  __device__ Form(const Tridiagonals<W>& t, unsigned item, double* room)
      : n_(t.size), diagonal_(room), above_(room + n_) {
    const double* diagonal = t.diagonal + std::uint64_t{item} * n_;
    const double* below = t.below + std::uint64_t{item} * n_;
    double bound = 1e-100;
    for (unsigned i = threadIdx.x; i < n_; i += blockDim.x)
      bound = fmax(bound, diagonal[i] + fabs(below[i]) + (i == 0 ? 0 : fabs(below[i - 1])));
    bound = reduce_block(bound, [](double a, double b) { return fmax(a, b); });
    for (unsigned i = threadIdx.x; i <= n_; i += blockDim.x) {
      if (i < n_) diagonal_[i] = diagonal[i] / bound;
      above_[i] = i == 0 ? 0 : below[i - 1] / bound;
    }
    __syncthreads();
  }

  /// The one that has `rank` others above it.
  [[nodiscard]] __device__ double value(unsigned rank) const {
    double low = 0;
    double width = 1;
    for (int bit = 0; bit < std::numeric_limits<double>::digits; ++bit) {
      width /= 2;
      unsigned count = 0;
      double former = 0;
#pragma unroll 4
      for (unsigned i = 0; i < n_; ++i) {
        former = next_inverse(i, low + width, former, square(kEpsilon<double>));
        count += former > 0 ? 1 : 0;
      }
      low += count > rank ? width : 0;
    }
    return low;
  }

  /// Two rounds from a random start. The entries of `x`, and of the room for the pivots'
  /// `inverses`, are the form's size apart. Returns the squared norm.
  __device__ double iterate(double shift, unsigned seed, double* __restrict__ inverses,
                            double* __restrict__ x) const {
    double sum = 0;
    for (int round = 0; round < 2; ++round) {
      double inverse = 0;
      double former = 0;
#pragma unroll 4
      for (unsigned i = 0; i < n_; ++i) {
        const double term =
            round == 0 ? static_cast<std::int32_t>(split_mix(i * n_ + seed)) : x[i * n_];
        inverse = next_inverse(i, shift, inverse, kEpsilon<double>);
        if (round == 0) inverses[i * n_] = inverse;
        x[i * n_] = former = (term - above_[i] * former) * inverse;
      }
      former = sum = 0;
#pragma unroll 8
      for (unsigned i = n_; i-- > 0;) {
        x[i * n_] = former = x[i * n_] - above_[i + 1] * inverses[i * n_] * former;
        sum += square(former);
      }
    }
    return sum;
  }

 private:
  /// The inverse of pivot `i` of the form less `shift`, from that of the pivot before.
  [[nodiscard]] __device__ double next_inverse(unsigned i, double shift, double former,
                                               double least) const {
    const double pivot = diagonal_[i] - shift - square(above_[i]) * former;
    return inverse(fabs(pivot) < least ? least : pivot);
  }

  unsigned n_;
  double* diagonal_;
  double* above_;
};

/// A thread for each value, and an item for each row of the grid. It writes the conjugate of its
/// vector as a row. `room` has two square matrices for each item.
template <class W>
__global__ void __launch_bounds__(kValueThreads)
    solve_tridiagonal(const Tridiagonals<W> t, double* room, W* vectors) {
  extern __shared__ double lines[];
  const Form form(t, blockIdx.y, lines);
  const std::uint64_t n = t.size;
  const unsigned k = blockIdx.x * kValueThreads + threadIdx.x;
  if (k >= n) return;
  double* x = room + blockIdx.y * 2 * n * n + k;
  const double scale = rsqrt(form.iterate(form.value(k), k, x + n * n, x));
#pragma unroll 8
  for (unsigned i = 0; i < n; ++i)
    vectors[(blockIdx.y * n + i) * n + k] =
        conjugate(t.phases[blockIdx.y * n + i]) * (x[i * n] * scale);
}

/// The reflections Y of a panel come to I - Y T Y*. The inverse of T has a diagonal of ones, and
/// above that the entries of Y* Y (Puglisi, 1992). A thread multiplies one row of `shares` by -T*.
template <class W>
__global__ void __launch_bounds__(kValueThreads)
    weigh_shares(const Stack<W> grams, const Stack<W> shares) {
  __shared__ W gram[kPanel][kPanel];
  const Strided<W> own = shares[blockIdx.y];
  for (unsigned at = threadIdx.x; at < kPanel * kPanel; at += kValueThreads) {
    const bool exists = at / kPanel < own.columns && at % kPanel < own.columns;
    gram[at / kPanel][at % kPanel] =
        exists ? conjugate(grams[blockIdx.y].get(at % kPanel, at / kPanel)) : W{0};
  }
  __syncthreads();
  const unsigned i = blockIdx.x * kValueThreads + threadIdx.x;
  if (i >= own.rows) return;
  W row[kPanel];
#pragma unroll
  for (unsigned j = 0; j < kPanel; ++j) row[j] = j < own.columns ? *own.address(i, j) : W{0};
#pragma unroll
  for (unsigned l = kPanel; l-- > 0;) {
    if (l < own.columns) *own.address(i, l) = row[l] * -1.0;
#pragma unroll
    for (unsigned j = 0; j < l; ++j) row[j] = row[j] - row[l] * gram[l][j];
  }
}

}  // namespace

template <class W>
Matrix<W> find_rough_eigenvectors(Gpu& gpu, Dense<W>& dense, const Stack<W>& matrices,
                                  std::uint32_t count) {
  const std::uint64_t n = matrices.first.columns;
  const auto size = static_cast<unsigned>(n);
  const Array<double> room = dense.memory.template make<double>(2 * (n + 1) * n * count);
  const Matrix<W> phases = dense.make(n, count);
  const Tridiagonals<W> t{size, room.get(), room.get() + n * count, phases.data};
  // Small matrices leave room for several on a multiprocessor, which hide each other's waits.
  const unsigned threads = count <= gpu.multiprocessors() || n * sizeof(W) > 1024 ? 1024
                           : n > 64                                               ? 512
                                                                                  : 256;
  allow_shared_memory(reinterpret_cast<const void*>(make_tridiagonal<W>), 4 * n * sizeof(W));
  make_tridiagonal<<<count, threads, 4 * n * sizeof(W), gpu.stream()>>>(matrices.first.data, t);
  check_launch();
  const Matrix<W> vectors = dense.make(n, n * count);
  const dim3 grid(ceil_div(size, kValueThreads), count);
  solve_tridiagonal<<<grid, kValueThreads, (2 * n + 1) * sizeof(double), gpu.stream()>>>(
      t, room.get() + 2 * n * count, vectors.data);
  check_launch();

  auto& libraries = gpu.scratch<Libraries>(gpu);
  const Matrix<W> grams = dense.make(kPanel, kPanel * count);
  const Matrix<W> shares = dense.make(n, kPanel * count);
  for (std::uint64_t first = round_up<std::uint64_t>(n - 1, kPanel); first != 0;) {
    first -= kPanel;
    const std::uint64_t width = std::min<std::uint64_t>(kPanel, n - first);
    const Stack<W> y{matrices.first.block(first, first, n - first, width), matrices.stride};
    const Stack<W> z{vectors.block(0, first, n, n - first), matrices.stride};
    const Stack<W> gram{grams.block(0, 0, width, width), kPanel * kPanel};
    const Stack<W> share{shares.first_columns(width), static_cast<std::int64_t>(n * kPanel)};
    libraries.multiply<W>(y.adjoint(), y, gram, count, 0);
    libraries.multiply<W>(z, y, share, count, 0);
    weigh_shares<<<grid, kValueThreads, 0, gpu.stream()>>>(gram, share);
    libraries.multiply<W>(share, y.adjoint(), z, count, 1);
  }
  check_launch();
  return vectors;
}

template Matrix<double> find_rough_eigenvectors(Gpu&, Dense<double>&, const Stack<double>&,
                                                std::uint32_t);
template Matrix<Complex<double>> find_rough_eigenvectors(Gpu&, Dense<Complex<double>>&,
                                                         const Stack<Complex<double>>&,
                                                         std::uint32_t);

}  // namespace warpcomb::svd::cuda
