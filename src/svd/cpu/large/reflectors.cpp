#include "svd/cpu/large/reflectors.hpp"

#include <algorithm>

#include "svd/cpu/large/kernels.hpp"
#include "svd/cpu/large/lapack.hpp"
#include "svd/cpu/large/reflection.hpp"

namespace warpcomb::svd {
namespace {

/// A few columns at a time stay in the cache while all the reflectors pass.
template <class T>
void apply_singly(Threads* threads, const Reflectors<T>& q, const Strided<T>& c, Applied how) {
  const std::uint64_t count = q.v.columns;
  const std::uint64_t step =
      std::max<std::uint64_t>(8, tuning::kReflectionTaskEntries / (c.rows + 1));
  share_pieces(threads, c.columns, step, [&](std::uint64_t first, std::uint64_t size) {
    for (std::uint64_t i = 0; i < count; ++i) {
      const std::uint64_t k = how == Applied::as_adjoint ? i : count - 1 - i;
      const std::uint64_t left = how == Applied::to_identity ? std::max(first, k) : first;
      if (square(q.tau[k]) == 0 || left >= first + size) continue;
      reflect_columns<T>(q.v.address(k, k),
                         how == Applied::as_adjoint ? conjugate(q.tau[k]) : q.tau[k],
                         c.block(k, left, c.rows - k, first + size - left), nullptr);
    }
  });
}

/// The reflectors Y of a panel come to I - Y T Y*. The inverse of T is the upper triangle of Y* Y
/// with a diagonal of 1 / tau (Joffrain and others, 2006), so T follows by substitution.
template <class T>
void find_triangle(const Strided<T>& y, const T* tau, const Strided<T>& t) {
  lapack::Routines<T>::multiply(y.adjoint(), y, t, 0);
  for (std::uint64_t j = 0; j < y.columns; ++j) {
    T* __restrict column = t.address(0, j);
    for (std::uint64_t k = 0; k < j; ++k) {
      const T* __restrict former = t.address(0, k);
      const T weight = column[k] * tau[j] * Real<T>{-1};
      for (std::uint64_t i = 0; i < k; ++i) column[i] = column[i] + former[i] * weight;
      column[k] = former[k] * weight;
    }
    column[j] = tau[j];
    std::fill(column + j + 1, column + y.columns, T{0});
  }
}

/// Factors the left half, reflects the right half by it, and factors what is below of that
/// (Elmroth and Gustavson, 2000). `a` ends as reflectors, and `r` gets the upper triangle.
template <class T>
void factor_by_halves(Workspace& memory, Threads* threads, const Strided<T>& a, T* tau,
                      const Strided<T>& r) {
  const std::uint64_t n = a.columns;
  if (n == 1) {
    Real<T> image = 0;
    tau[0] = make_reflector(a.data, a.rows, image);
    r.data[0] = T{image};
    return;
  }
  const std::uint64_t half = n > 16 ? round_up<std::uint64_t>(n / 2, 8) : n / 2;
  factor_by_halves(memory, threads, a.first_columns(half), tau, r);
  const Strided<T> right = a.block(0, half, a.rows, n - half);
  Reflectors<T>{a.first_columns(half), tau}.apply(memory, threads, right, Applied::as_adjoint);
  for (std::uint64_t j = half; j < n; ++j) {
    std::copy_n(a.address(0, j), half, r.address(0, j));
    std::fill_n(a.address(0, j), half, T{0});
  }
  factor_by_halves(memory, threads, a.block(half, half, a.rows - half, n - half), tau + half,
                   r.block(half, half, n - half, n - half));
}

}  // namespace

template <class T>
void Reflectors<T>::apply(Workspace& memory, Threads* threads, const Strided<T>& c,
                          Applied how) const {
  using Lapack = lapack::Routines<T>;
  const std::uint64_t count = v.columns;
  const bool is_long = c.rows > tuning::kMaxRowsForShortProducts;
  if (count <= (is_long ? tuning::kMaxLongSingleReflectors : tuning::kMaxSingleReflectors))
    return apply_singly(threads, *this, c, how);
  const std::uint64_t width = std::min<std::uint64_t>(count, count < 128   ? 16
                                                             : count < 512 ? 32
                                                                           : 64);
  const auto panel = [&](std::uint64_t first) {
    return v.block(first, first, v.rows - first, std::min(width, count - first));
  };
  const Matrix<T> triangles = make_matrix<T>(memory, width, count);
  const Matrix<T> scratch = make_matrix<T>(memory, width, 2 * c.columns);
  const bool is_shared = v.rows * count * c.columns >= tuning::kMinSharedProductWork;
  share_pieces(is_shared ? threads : nullptr, count, width,
               [&](std::uint64_t first, std::uint64_t size) {
                 find_triangle(panel(first), tau + first, triangles.block(0, first, size, size));
               });
  const std::uint64_t slices = is_shared ? std::clamp<std::uint64_t>(c.columns / 256, 1, 8) * 2 : 1;
  const std::uint64_t step = round_up(ceil_div(c.columns, slices), kColumnStep);
  share_pieces(threads, c.columns, step, [&](std::uint64_t begin, std::uint64_t size) {
    for (std::uint64_t done = 0; done < count; done += width) {
      const std::uint64_t first =
          how == Applied::as_adjoint ? done : round_up(count, width) - width - done;
      const std::uint64_t left = how == Applied::to_identity ? std::max(begin, first) : begin;
      if (left >= begin + size) continue;
      const Strided<T> y = panel(first);
      const Strided<T> t = triangles.block(0, first, y.columns, y.columns);
      const Strided<T> z = c.block(first, left, y.rows, begin + size - left);
      const Strided<T> along = scratch.block(0, left, y.columns, z.columns);
      const Strided<T> weighted = scratch.block(0, c.columns + left, y.columns, z.columns);
      Lapack::multiply(y.adjoint(), z, along, 0);
      Lapack::multiply(how == Applied::as_adjoint ? t.adjoint() : t, along, weighted, 0);
      Lapack::multiply(y, weighted, z, 1, -1);
    }
  });
}

template <class T>
T make_reflector(T* column, std::uint64_t length, Real<T>& image) {
  const Real<T> sum = sum_of_squares(column, length);
  image = 0;
  if (sum < kNegligibleSquare<T>) {
    std::fill_n(column, length, T{0});
    return T{0};
  }
  const Reflector<T> reflector(column[0], sum);
  image = reflector.image;
  column[0] = T{1};
  for (std::uint64_t i = 1; i < length; ++i) column[i] = column[i] * reflector.factor;
  return reflector.tau;
}

template <class T>
TallQr<T>::TallQr(Workspace& memory, Threads* threads, Matrix<T> a)
    : memory_(memory), threads_(threads), a_(std::move(a)) {
  const std::uint64_t n = a_.columns;
  const std::uint64_t height = std::max(8 * n, tuning::kQrTileBytes / sizeof(T) / n);
  tiles_ = a_.rows / height;
  if (tiles_ < (n > tuning::kMaxTiledQrColumns ? tuning::kMinWideQrTiles : 1)) tiles_ = 1;
  tau_.resize(tiles_ * n);
  r_ = make_matrix<T>(memory, tiles_ * n, n);
  std::fill_n(r_.data, r_.rows * n, T{0});
  for_each_tile([&](std::uint64_t tile, std::uint64_t top, std::uint64_t rows, Threads* own) {
    factor_by_halves(memory, own, a_.block(top, 0, rows, n), &tau_[tile * n],
                     r_.block(tile * n, 0, n, n));
  });
  if (tiles_ > 1) next_ = std::make_unique<TallQr>(memory, threads, r_);
}

template <class T>
void TallQr<T>::multiply(const Strided<T>& small, const Strided<T>& to) const {
  const std::uint64_t n = a_.columns;
  Matrix<T> stacked{small, {}};
  if (next_) {
    stacked = make_matrix<T>(memory_, tiles_ * n, small.columns);
    next_->multiply(small, stacked);
  }
  for_each_tile([&](std::uint64_t tile, std::uint64_t top, std::uint64_t rows, Threads* own) {
    for (std::uint64_t j = 0; j < to.columns; ++j)
      std::fill_n(std::copy_n(stacked.address(tile * n, j), n, to.address(top, j)), rows - n, T{0});
    Reflectors<T>{a_.block(top, 0, rows, n), &tau_[tile * n]}.apply(
        memory_, own, to.block(top, 0, rows, to.columns));
  });
}

/// Calls task(tile, its first row, its rows, threads that it may use).
template <class T>
template <class Task>
void TallQr<T>::for_each_tile(const Task& task) const {
  if (tiles_ == 1) return task(0, 0, a_.rows, threads_);
  share(threads_, tiles_, [&](std::size_t tile) {
    const std::uint64_t top = tile * a_.rows / tiles_;
    task(tile, top, (tile + 1) * a_.rows / tiles_ - top, nullptr);
  });
}

#define WARPCOMB_DEFINE(T)       \
  template struct Reflectors<T>; \
  template class TallQr<T>;      \
  template T make_reflector(Strided<T>::Value*, std::uint64_t, Real<T>&);
WARPCOMB_FOR_EACH_NUMBER(WARPCOMB_DEFINE)

}  // namespace warpcomb::svd
