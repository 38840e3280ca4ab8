// The CPU's matrix products and triangular solves, as tiles of BLAS calls.
#include <algorithm>

#include "svd/cpu/large/kernels.hpp"
#include "svd/cpu/large/lapack.hpp"

namespace warpcomb::svd {
namespace {

/// The step that cuts `size` into at most `most` even pieces, of about `least` or more. Each piece
/// of a product packs its factors anew, so small ones cost time. The pieces decide the order of the
/// sums: changing a caller's numbers changes the results' last bits.
std::uint64_t step_for(std::uint64_t size, std::uint64_t least, std::uint64_t most) {
  constexpr std::uint64_t kMultiple = 16;
  const std::uint64_t pieces = std::clamp<std::uint64_t>((size + least / 2) / least, 1, most);
  return std::max(kMultiple, round_up(ceil_div(size, pieces), kMultiple));
}

template <class T>
Strided<T> transposed(const Strided<T>& m) {
  return {m.data, m.columns, m.rows, m.column_stride, m.row_stride};
}

template <class W>
void conjugate_upper(const Strided<W>& m) {
  for (std::uint64_t j = 0; j < m.columns; ++j)
    std::transform(m.address(0, j), m.address(j + 1, j), m.address(0, j), conjugate<W>);
}

}  // namespace

void share(Threads* threads, std::size_t tasks, const std::function<void(std::size_t)>& task) {
  if (threads != nullptr) return threads->parallel_for(tasks, task);
  for (std::size_t i = 0; i < tasks; ++i) task(i);
}

template <class W>
void CpuProducts<W>::multiply(Threads* threads, const Strided<W>& a, const Strided<W>& b,
                              const Strided<W>& c, double keep) {
  const std::uint64_t height = step_for(c.rows, c.rows <= 512 ? 128 : 256, 256);
  const std::uint64_t down = ceil_div(c.rows, height);
  const std::uint64_t width = step_for(c.columns, 256, down < 32 ? 8 : 1);
  share(threads, down * ceil_div(c.columns, width), [&](std::size_t tile) {
    const std::uint64_t i = tile % down * height;
    const std::uint64_t j = tile / down * width;
    const Strided<W> to =
        c.block(i, j, std::min(height, c.rows - i), std::min(width, c.columns - j));
    lapack::Routines<W>::multiply(a.block(i, 0, to.rows, a.columns),
                                  b.block(0, j, b.rows, to.columns), to, keep);
  });
}

/// The transpose of a result that is stored by rows is a product that BLAS can write. One in single
/// precision is rounded from pieces that stay in the cache.
template <class W>
void CpuProducts<W>::multiply_into(Threads* threads, const Strided<W>& a, const Strided<W>& b,
                                   const typename Dense<W>::Out& c) {
  share_pieces(threads, a.rows, step_for(a.rows, 256, a.rows),
               [&](std::uint64_t first, std::uint64_t count) {
                 const auto multiply_to = [&](W* data) {
                   lapack::Routines<W>::multiply(
                       transposed(b), transposed(a.block(first, 0, count, a.columns)),
                       {data, b.columns, count, 1, static_cast<std::int64_t>(b.columns)}, 0);
                 };
                 if (const auto* wide = std::get_if<Strided<W>>(&c))
                   return multiply_to(wide->address(first, 0));
                 const auto piece = std::make_unique_for_overwrite<W[]>(count * b.columns);
                 multiply_to(piece.get());
                 std::transform(piece.get(), piece.get() + count * b.columns,
                                std::get<Strided<Narrow<W>>>(c).address(first, 0),
                                [](W x) { return static_cast<Narrow<W>>(x); });
               });
}

template <class W>
void CpuProducts<W>::gram(Dense<W>& dense, Threads* threads, const Strided<W>& a,
                          const Strided<W>& to, double keep) {
  if (kIsComplex<W> && lapack::is_by_rows(a) && !a.conjugated) {
    if (keep != 0) conjugate_upper(to);
    gram(dense, threads, transposed(a).adjoint(), to, keep);
    return conjugate_upper(to);
  }
  const std::uint64_t n = a.columns;
  const std::uint64_t height = step_for(a.rows, std::max<std::uint64_t>(1024, 4 * n), 32);
  const std::uint64_t pieces = ceil_div(a.rows, height);
  const std::uint64_t width = step_for(n, 128, pieces < 16 ? 8 : 1);
  const std::uint64_t across = ceil_div(n, width);
  const Matrix<W> parts = dense.make(n, n * (pieces - 1));
  const auto part = [&](std::uint64_t i) {
    return i == 0 ? to : parts.block(0, (i - 1) * n, n, n);
  };
  share(threads, pieces * across * across, [&](std::size_t task) {
    const std::uint64_t piece = task / (across * across);
    const std::uint64_t i = task / across % across * width;
    const std::uint64_t j = task % across * width;
    if (i > j) return;
    const auto panel = [&](std::uint64_t first) {
      return a.block(piece * height, first, std::min(height, a.rows - piece * height),
                     std::min(width, n - first));
    };
    const Strided<W> tile = part(piece).block(i, j, panel(i).columns, panel(j).columns);
    const double kept = piece == 0 ? keep : 0;
    if (i == j) return lapack::Routines<W>::gram(panel(i), tile, kept);
    lapack::Routines<W>::multiply(panel(i).adjoint(), panel(j), tile, kept);
  });
  for (std::uint64_t piece = 1; piece < pieces; ++piece) {
    for (std::uint64_t j = 0; j < n; ++j) {
      std::transform(to.address(0, j), to.address(j + 1, j), part(piece).address(0, j),
                     to.address(0, j), std::plus{});
    }
  }
}

template <class W>
void CpuProducts<W>::divide(Threads* threads, Side side, const Strided<W>& triangle,
                            const Strided<W>& b) {
  const std::uint64_t size = side == Side::left ? b.columns : b.rows;
  const std::uint64_t step = step_for(size, std::clamp<std::uint64_t>(size / 8, 96, 256), 256);
  share_pieces(threads, size, step, [&](std::uint64_t first, std::uint64_t count) {
    lapack::Routines<W>::divide(side, triangle,
                                side == Side::left ? b.block(0, first, b.rows, count)
                                                   : b.block(first, 0, count, b.columns));
  });
}

template struct CpuProducts<double>;
template struct CpuProducts<Complex<double>>;

}  // namespace warpcomb::svd
