// Householder's QR with column pivoting, on the CPU. BLAS adds up a long column term by term, and
// where entries repeat, as in a table of low rank, the roundings all lean one way. Our sums are
// compensated.
#include <algorithm>
#include <numeric>

#include "svd/cpu/large/kernels.hpp"
#include "svd/cpu/large/reflection.hpp"
#include "svd/cpu/large/reflectors.hpp"

namespace warpcomb::svd {

template <class W>
std::vector<std::uint32_t> CpuHouseholder<W>::factor(Dense<W>& dense, Threads* threads,
                                                     const Strided<W>& a, W* tau) {
  constexpr double kMinSquare = 0x1p-1000;  // Below any zero_level, and above underflow.
  const std::uint64_t n = a.columns;
  std::vector<std::uint32_t> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::vector<double> squares = dense.squared_norms(a);  // From row k down.
  for (std::uint64_t k = 0; k < n; ++k) {
    const auto pivot = static_cast<std::uint64_t>(
        std::max_element(&squares[k], squares.data() + n) - squares.data());
    if (!(squares[pivot] > kMinSquare)) {
      dense.fill(a.block(k, k, a.rows - k, n - k), 0, 0);
      std::fill(tau + k, tau + n, W{0});
      break;
    }
    if (pivot != k) std::swap_ranges(a.address(0, k), a.address(a.rows, k), a.address(0, pivot));
    std::swap(order[k], order[pivot]);
    std::swap(squares[k], squares[pivot]);

    W* column = a.address(k, k);
    const std::uint64_t length = a.rows - k;
    const Reflector<W> reflector(column[0], squares[k]);
    tau[k] = reflector.tau;
    column[0] = W{reflector.image};
    for (std::uint64_t i = 1; i < length; ++i) column[i] = column[i] * reflector.factor;
    share_pieces(threads, n - k - 1, ceil_div(tuning::kReflectionTaskEntries, length),
                 [&](std::uint64_t first, std::uint64_t count) {
                   reflect_columns<W>(column, conjugate(tau[k]),
                                      a.block(k, k + 1 + first, length, count),
                                      &squares[k + 1 + first]);
                 });
  }
  return order;
}

template <class W>
void CpuHouseholder<W>::expand(Dense<W>& dense, Threads* threads, const Strided<W>& a,
                               std::uint64_t count, const W* tau) {
  const Matrix<W> v = dense.copy_of(a.read_only(), a.rows, count);
  for (std::uint64_t j = 0; j < count; ++j) *std::fill_n(v.address(0, j), j, W{0}) = W{1};
  dense.fill(a, 1, 0);
  Reflectors<W>{v, tau}.apply(dense.memory, threads, a, Applied::to_identity);
}

template struct CpuHouseholder<double>;
template struct CpuHouseholder<Complex<double>>;

}  // namespace warpcomb::svd
