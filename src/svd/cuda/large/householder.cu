// QR with column pivoting, which cuSOLVER lacks. Norms are found afresh at every step.
#include "core/cuda/handles.hpp"
#include "svd/cuda/large/kernels.hpp"
#include "svd/cuda/reduce.cuh"

namespace warpcomb::svd::cuda {
namespace {

/// Swaps the longest remaining column to place `k`, and makes its reflector as LAPACK does.
template <class W>
__global__ void __launch_bounds__(1024) make_reflector(const Strided<W> a, std::uint32_t k, W* tau,
                                                       double* norms, std::uint32_t* order) {
  for (std::uint32_t j = threadIdx.x; j < a.columns && k == 0; j += blockDim.x) order[j] = j;
  double longest = 0;
  for (std::uint32_t j = k + threadIdx.x; j < a.columns; j += blockDim.x)
    longest = fmax(longest, norms[j]);
  longest = reduce_block(longest, [](double x, double y) { return fmax(x, y); });
  std::uint32_t pivot = k + threadIdx.x;
  while (pivot < a.columns && norms[pivot] != longest) pivot += blockDim.x;
  pivot = reduce_block(pivot, [](std::uint32_t x, std::uint32_t y) { return min(x, y); });

  W* own = a.address(0, k);
  W* other = a.address(0, pivot);
  const W head = other[k];
  const double beta = copysign(sqrt(longest), -real_part(head));
  // A column this short is zero by any measure, and dividing by it would lose accuracy.
  const bool is_zero = longest < 0x1p-1000;
  const W gap = head - W{beta};
  const W factor = is_zero ? W{0} : conjugate(gap) * (1 / square(gap));
  __syncthreads();
#pragma unroll 4
  for (std::uint64_t i = threadIdx.x; i < a.rows; i += blockDim.x) {
    const W value = other[i];
    other[i] = own[i];
    own[i] = i < k ? value : i == k ? W{beta} : value * factor;
  }
  if (threadIdx.x != 0) return;
  tau[k] = is_zero ? W{0} : gap * (-1 / beta);
  const std::uint32_t original = order[pivot];
  order[pivot] = order[k];
  order[k] = original;
}

/// A thread block reflects one later column, and leaves the squared norm of what is below row `k`.
/// Q is built by the reflectors themselves, and R by their adjoints.
template <class W, bool kBuildsQ>
__global__ void __launch_bounds__(1024)
    reflect(const Strided<W> a, std::uint32_t k, const W* tau, double* norms) {
  const std::uint32_t j = k + 1 + blockIdx.x;
  const W* __restrict__ v = a.address(0, k);
  W* __restrict__ column = a.address(0, j);
  W dot = threadIdx.x == 0 ? column[k] : W{0};
#pragma unroll 8
  for (std::uint64_t i = k + 1 + threadIdx.x; i < a.rows; i += blockDim.x)
    dot = dot + conjugate(v[i]) * column[i];
  const W step = (kBuildsQ ? tau[k] : conjugate(tau[k])) * sum_block(dot);
  double sum = 0;
#pragma unroll 8
  for (std::uint64_t i = k + 1 + threadIdx.x; i < a.rows; i += blockDim.x) {
    column[i] = column[i] - v[i] * step;
    sum += square(column[i]);
  }
  sum = sum_block(sum);
  if (threadIdx.x != 0) return;
  column[k] = column[k] - step;
  if (!kBuildsQ) norms[j] = sum;
}

/// Makes each column from `first` on that of the identity; with `tau`, reflected by the reflector
/// that it held.
template <class W>
__global__ void start_columns(const Strided<W> a, std::uint32_t first, const W* tau) {
  const std::uint32_t j = first + blockIdx.x;
  const W factor = tau == nullptr ? W{0} : tau[j];
  W* column = a.address(0, j);
  for (std::uint64_t i = threadIdx.x; i < a.rows; i += blockDim.x) {
    const bool is_below = i > j && tau != nullptr;
    column[i] = i == j ? W{1} - factor : is_below ? W{0} - column[i] * factor : W{0};
  }
}

}  // namespace

template <class W>
void factor_qr(const Strided<W>& a, W* tau, double* norms, std::uint32_t* order,
               cudaStream_t stream) {
  Elementwise<W>::squared_norms(a, norms, stream);
  const auto n = static_cast<std::uint32_t>(a.columns);
  for (std::uint32_t k = 0; k < n; ++k) {
    make_reflector<<<1, threads_for(4 * a.rows), 0, stream>>>(a, k, tau, norms, order);
    check_launch();
    if (k + 1 < n)
      reflect<W, false><<<n - k - 1, threads_for(a.rows - k), 0, stream>>>(a, k, tau, norms);
  }
  check_launch();
}

// LAPACK's org2r.
template <class W>
void expand_q(const Strided<W>& a, std::uint32_t count, const W* tau, cudaStream_t stream) {
  const auto n = static_cast<std::uint32_t>(a.columns);
  const unsigned threads = threads_for(a.rows);
  if (count < n) start_columns<W><<<n - count, threads, 0, stream>>>(a, count, nullptr);
  check_launch();
  for (std::uint32_t k = count; k-- > 0;) {
    if (k + 1 < n) reflect<W, true><<<n - k - 1, threads, 0, stream>>>(a, k, tau, nullptr);
    check_launch();
    start_columns<<<1, threads, 0, stream>>>(a, k, tau);
  }
  check_launch();
}

template void expand_q(const Strided<double>&, std::uint32_t, const double*, cudaStream_t);
template void expand_q(const Strided<Complex<double>>&, std::uint32_t, const Complex<double>*,
                       cudaStream_t);
template void factor_qr(const Strided<double>&, double*, double*, std::uint32_t*, cudaStream_t);
template void factor_qr(const Strided<Complex<double>>&, Complex<double>*, double*, std::uint32_t*,
                        cudaStream_t);

}  // namespace warpcomb::svd::cuda
