// A tall matrix times a small one, written straight to the caller's rows in the caller's precision.
// cuBLAS would need a temporary of doubles, and a pass to narrow it.
#include <algorithm>

#include "svd/cuda/large/kernels.hpp"
#include "svd/cuda/large/tensor.cuh"

namespace warpcomb::svd::cuda {
namespace {

constexpr unsigned kWarps = 8;
constexpr unsigned kRows = 16;
constexpr unsigned kSteps = 4;  // Of four terms each, loaded together.
constexpr unsigned kTerms = 4 * kSteps;
constexpr unsigned kMaxTerms = 128;

/// This lane's share of kRows rows and kTerms columns. Beyond the matrix there are zeros.
struct Terms {
  __device__ __forceinline__ Terms(const Strided<double>& a, std::uint64_t top, unsigned first) {
    const std::uint64_t row = top + threadIdx.x % kWarp / 4;
#pragma unroll
    for (unsigned step = 0; step < kSteps; ++step) {
      const unsigned k = first + 4 * step + threadIdx.x % 4;
      const double* from = a.data + k * a.column_stride + row;
      each[step] = {k < a.columns && row < a.rows ? __ldcs(from) : 0,
                    k < a.columns && row + 8 < a.rows ? __ldcs(from + 8) : 0};
    }
  }

  double2 each[kSteps];
};

template <class To, unsigned kTiles>
__device__ __forceinline__ void store(const double (&sums)[kTiles][4], const Strided<To>& c,
                                      std::uint64_t top) {
  struct alignas(2 * sizeof(To)) Pair {
    To first, second;
  };
  const bool is_aligned =
      c.columns % 2 == 0 && reinterpret_cast<std::uintptr_t>(c.data) % sizeof(Pair) == 0;
#pragma unroll
  for (unsigned at = 0; at < 2 * kTiles; ++at) {
    const std::uint64_t row = top + at % 2 * 8 + threadIdx.x % kWarp / 4;
    const unsigned column = at / 2 * 8 + threadIdx.x % 4 * 2;
    if (row >= c.rows || column >= c.columns) continue;
    To* to = c.data + row * c.columns + column;
    const Pair pair{static_cast<To>(sums[at / 2][at % 2 * 2]),
                    static_cast<To>(sums[at / 2][at % 2 * 2 + 1])};
    if (is_aligned) {
      *reinterpret_cast<Pair*>(to) = pair;
    } else {
      to[0] = pair.first;
      if (column + 1 < c.columns) to[1] = pair.second;
    }
  }
}

/// A warp makes kRows rows at a time, of up to 8 * kTiles columns.
template <class To, unsigned kTiles>
__global__ void __launch_bounds__(kWarps* kWarp)
    multiply_rows(const Strided<double> a, const Strided<double> b, const Strided<To> c) {
  extern __shared__ double factors[];  // By step, tile and lane.
  const unsigned terms = round_up(static_cast<unsigned>(a.columns), kTerms);
  for (unsigned at = threadIdx.x; at < terms * kTiles * 8; at += kWarps * kWarp) {
    const unsigned k = at / kWarp / kTiles * 4 + at % 4;
    const unsigned j = at / 4 % (8 * kTiles);
    factors[at] = k < b.rows && j < b.columns ? *b.address(k, j) : 0;
  }
  __syncthreads();
  const std::uint64_t stride = std::uint64_t{gridDim.x} * kWarps * kRows;
  std::uint64_t top = (blockIdx.x * kWarps + threadIdx.x / kWarp) * kRows;
  for (Terms next(a, top, 0); top < a.rows; top += stride) {
    double sums[kTiles][4] = {};
    for (unsigned first = 0; first < terms; first += kTerms) {
      const Terms now = next;
      const bool is_last = first + kTerms == terms;
      next = Terms(a, is_last ? top + stride : top, is_last ? 0 : first + kTerms);
      const double* own = factors + first * kTiles * 8 + threadIdx.x % kWarp;
#pragma unroll
      for (unsigned at = 0; at < kSteps * kTiles; ++at)
        add_product(sums[at % kTiles], now.each[at / kTiles], own[at * kWarp]);
    }
    store(sums, c, top);
  }
}

template <unsigned kTiles, class To>
bool launch(const Gpu& gpu, const Strided<double>& a, const Strided<double>& b,
            const Strided<To>& c) {
  const auto* kernel = reinterpret_cast<const void*>(multiply_rows<To, kTiles>);
  const std::size_t bytes = round_up<std::size_t>(a.columns, kTerms) * 8 * kTiles * sizeof(double);
  if (!has_tensor_products(kernel) || bytes > most_shared_memory()) return false;
  const auto blocks = static_cast<unsigned>(std::min<std::uint64_t>(
      gpu.multiprocessors() * resident_blocks(kernel, kWarps * kWarp, bytes),
      ceil_div<std::uint64_t>(a.rows, kWarps * kRows)));
  multiply_rows<To, kTiles><<<blocks, kWarps * kWarp, bytes, gpu.stream()>>>(a, b, c);
  check_launch();
  return true;
}

}  // namespace

bool multiply_tall(const Gpu& gpu, const Strided<double>& a, const Strided<double>& b,
                   const Dense<double>::Out& c) {
  if (a.columns > kMaxTerms || gpu.has_slow_doubles()) return false;
  return std::visit(
      [&](const auto& to) {
        return b.columns <= 32 ? launch<4>(gpu, a, b, to) : launch<kMaxTerms / 8>(gpu, a, b, to);
      },
      c);
}

}  // namespace warpcomb::svd::cuda
