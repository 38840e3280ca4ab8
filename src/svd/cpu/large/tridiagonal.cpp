// Each reflection waits for the next, so that one pass over the matrix applies the former and finds
// the latter's product. The matrix is kept as its lower triangle and the whole of each square of
// kColumnStep on the diagonal, with zeros around it, so that a pass meets only whole vectors.
#include "svd/cpu/large/tridiagonal.hpp"

#include <algorithm>
#include <utility>

#include "svd/cpu/large/kernels.hpp"
#include "svd/cpu/large/reflection.hpp"
#include "svd/cpu/large/reflectors.hpp"

namespace warpcomb::svd {
namespace {

/// The columns of lines_, as in Reflection. There is a product for each part of a pass.
enum Line : std::uint64_t { kV, kW, kU, kProduct };
constexpr std::uint64_t kMaxParts = 16;

/// An odd number of steps keeps columns from competing for the same cache sets.
template <class W>
Matrix<W> make_square(Dense<W>& dense, std::uint64_t least) {
  const std::uint64_t size = round_up(least, kColumnStep);
  Matrix<W> square = dense.make(size | kColumnStep, size);
  square.rows = size;
  return square;
}

}  // namespace

template <class W>
Reduction<W>::Reduction(Dense<W>& dense, Threads* threads, std::uint64_t size,
                        const std::function<void(const Strided<W>&)>& fill)
    : dense_(dense),
      threads_(threads),
      n_(size),
      matrix_(make_square(dense, n_)),
      lines_(dense.make(matrix_.rows | kColumnStep, kProduct + kMaxParts)),
      tau_(n_, W{0}),
      form_{std::vector<double>(n_), std::vector<double>(n_)} {
  fill(matrix_.block(0, 0, n_, n_));
  mirror();
  dense.fill(lines_, 0, 0);
  for (std::uint64_t k = 0; k < n_; ++k) {
    if (k % 64 == 63) dense.poll();
    reflect(k);
  }
}

template <class W>
void Reduction<W>::mirror() {
  const Strided<W> a = matrix_;
  double largest = 0;
  for (std::uint64_t j = 0; j < n_; ++j) largest = std::max(largest, real_part(a.get(j, j)));
  form_.unit = largest == 0 ? 1 : largest;
  const double scale = 1 / form_.unit;
  share_pieces(threads_, a.columns, 8 * kColumnStep, [&](std::uint64_t first, std::uint64_t count) {
    for (std::uint64_t left = first; left < first + count; left += kColumnStep) {
      for (std::uint64_t i = left; i < a.rows; ++i) {
        for (std::uint64_t j = left; j < std::min(i + 1, left + kColumnStep); ++j) {
          *a.address(i, j) = i < n_ ? conjugate(*a.address(j, i)) * scale : W{0};
          if (i < left + kColumnStep) *a.address(j, i) = conjugate(*a.address(i, j));
        }
      }
    }
  });
}

template <class W>
void Reduction<W>::reflect(std::uint64_t k) {
  const std::uint64_t n = n_;
  W* __restrict column = matrix_.address(0, k);
  W* __restrict v = line(kV);
  W* __restrict w = line(kW);
  W* u = line(kU);
  const W v_k = conjugate(std::exchange(v[k], W{0}));
  const W w_k = conjugate(std::exchange(w[k], W{0}));
  form_.diagonal[k] = real_part(column[k] - conjugate(v_k) * w_k * 2);
  u[k] = W{0};
  double sum = 0;
  for (std::uint64_t i = k + 1; i < n; ++i) {
    column[i] = column[i] - v[i] * w_k - w[i] * v_k;
    sum += square(column[i]);
  }
  form_.noise = std::max(form_.noise, kEpsilon<W> * (form_.diagonal[k] + std::sqrt(sum)));
  if (sum < square(square(kEpsilon<W>))) return;
  const Reflector<W> reflector(column[k + 1], sum);
  form_.below[k] = reflector.image;
  const W tau = tau_[k] = reflector.tau;
  u[k + 1] = column[k + 1] = W{1};
  for (std::uint64_t i = k + 2; i < n; ++i) u[i] = column[i] = column[i] * reflector.factor;

  pass_columns(k + 1);
  const W* product = line(kProduct);
  W along{0};
  for (std::uint64_t i = k + 1; i < n; ++i) along = along + conjugate(product[i]) * u[i];
  along = along * conjugate(tau) * 0.5;
  for (std::uint64_t i = k + 1; i < n; ++i) {
    w[i] = tau * (product[i] - along * u[i]);
    v[i] = u[i];
  }
}

template <class W>
void Reduction<W>::pass_columns(std::uint64_t first) {
  const std::uint64_t bytes = (n_ - first) * (n_ - first) * sizeof(W) / 2;
  const std::uint64_t parts = bytes < tuning::kMinSharedBytes
                                  ? 1
                                  : std::min(kMaxParts, 6 * bytes / tuning::kMinSharedBytes);
  const std::uint64_t begin = first / kColumnStep * kColumnStep;
  share(parts > 1 ? threads_ : nullptr, parts, [&](std::size_t part) {
    W* product = line(kProduct + part);
    std::fill(product + begin, product + matrix_.rows, W{0});
    pass_reflection<W>({matrix_, line(kV), line(kW), line(kU), product}, begin + part * kColumnStep,
                       parts * kColumnStep);
  });
  for (std::uint64_t part = 1; part < parts; ++part) {
    std::transform(line(kProduct) + first, line(kProduct) + n_, line(kProduct + part) + first,
                   line(kProduct) + first, std::plus{});
  }
}

template <class W>
void Reduction<W>::restore(const Strided<W>& vectors) {
  const Strided<W> v = matrix_.block(1, 0, n_ - 1, n_ - 1);
  for (std::uint64_t j = 0; j < v.columns; ++j) std::fill_n(v.address(0, j), j, W{0});
  Reflectors<W>{v, tau_.data()}.apply(dense_.memory, threads_,
                                      vectors.block(1, 0, n_ - 1, vectors.columns));
}

template class Reduction<double>;
template class Reduction<Complex<double>>;

}  // namespace warpcomb::svd
