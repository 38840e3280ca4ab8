// The polar decomposition, the pseudo-inverse and least squares: each is a product of an SVD's
// factors, with a function of the singular values between them.
#include <fmt/format.h>

#include "svd/linalg/batch.hpp"
#include "svd/linalg/least_squares.hpp"
#include "warpcomb/linalg.hpp"

namespace warpcomb::linalg {
namespace {

using svd::Batch, svd::Own, svd::Piece, svd::Real, svd::Stack, svd::Weighing, svd::ColumnSquares;
using svd::check_result, svd::kEpsilon, svd::stack_at, svd::stack_of;

template <class T>
std::uint64_t bytes_of(const Matrices<T>& a) {
  return a.batch * a.rows * a.columns * sizeof(T);
}

/// The result's matrices from `first` on.
template <class T>
Stack<Own<T>> results_at(Span<T> all, std::uint64_t first, std::uint64_t rows,
                         std::uint64_t columns) {
  return stack_at(reinterpret_cast<Own<T>*>(all.data) + first * rows * columns, rows, columns);
}

template <class T>
double cutoff_for(const Matrices<T>& a, const InverseOptions& options) {
  const double cutoff =
      options.cutoff.value_or(kEpsilon<Own<T>> * static_cast<double>(std::max(a.rows, a.columns)));
  if (!(cutoff >= 0)) throw Error(fmt::format("the cutoff must be 0 or more, not {}", cutoff));
  return cutoff;
}

/// Calls use(piece, room for its weights) for each piece. An item needs `more` entries of memory
/// besides its factors.
template <class T, class Use>
void for_each_piece(Batch<Own<T>>& batch, const Matrices<T>& a, Errors errors, std::uint64_t more,
                    const Use& use) {
  const std::uint64_t k = std::min(a.rows, a.columns);
  const std::uint64_t step = batch.piece_size(a.batch, (a.rows + a.columns) * k + more);
  const Array<double> weights = batch.memory().template make<double>(step * k);
  for (std::uint64_t first = 0; first < a.batch; first += step) {
    use(batch.decompose(stack_of(a, first), first, std::min(step, a.batch - first), errors,
                        [&](std::uint64_t item) { batch.check_item(a, item, ""); }),
        weights.get());
  }
}

}  // namespace

template <class T>
void polar(Context& context, const Matrices<T>& a, Span<T> u, Span<T> p, Side side, Errors errors) {
  using N = Own<T>;
  using Weigh = Weighing<Real<N>>;
  const std::uint64_t k = std::min(a.rows, a.columns);
  const std::uint64_t size = side == Side::right ? a.columns : a.rows;
  check_result("U", u.size, u.device, a.batch * a.rows * a.columns, a.device);
  if (p.size != 0) check_result("P", p.size, p.device, a.batch * size * size, a.device);
  Batch<N> batch(context, a.device, bytes_of(a));
  for_each_piece(batch, a, errors, 0, [&](const Piece<N>& piece, double* weights) {
    batch.multiply({piece.u, nullptr, piece.vh, results_at(u, piece.first, a.rows, a.columns)},
                   piece.count);
    if (p.size == 0) return;
    batch.run(Weigh{piece.s, k, Weigh::Kind::value, 0, weights}, piece.count, 1);
    const Stack<const N> vectors = side == Side::right ? piece.vh.adjoint() : piece.u;
    batch.multiply({vectors, weights, vectors.adjoint(), results_at(p, piece.first, size, size)},
                   piece.count);
  });
}

template <class T>
void pinv(Context& context, const Matrices<T>& a, Span<T> inverse, const InverseOptions& options) {
  using N = Own<T>;
  using Weigh = Weighing<Real<N>>;
  const double cutoff = cutoff_for(a, options);
  check_result("the inverse", inverse.size, inverse.device, a.batch * a.rows * a.columns, a.device);
  Batch<N> batch(context, a.device, bytes_of(a));
  for_each_piece(batch, a, options.errors, 0, [&](const Piece<N>& piece, double* weights) {
    batch.run(Weigh{piece.s, std::min(a.rows, a.columns), Weigh::Kind::inverse, cutoff, weights},
              piece.count, 1);
    batch.multiply({piece.vh.adjoint(), weights, piece.u.adjoint(),
                    results_at(inverse, piece.first, a.columns, a.rows)},
                   piece.count);
  });
}

template <class T>
void lstsq(Context& context, const Matrices<T>& a, const Matrices<T>& b, const LeastSquares<T>& out,
           const InverseOptions& options) {
  using N = Own<T>;
  using Weigh = Weighing<Real<N>>;
  const double cutoff = cutoff_for(a, options);
  const std::uint64_t k = std::min(a.rows, a.columns);
  if (b.batch != a.batch || b.rows != a.rows) {
    throw Error(fmt::format("a is {} matrices of {} rows, but b is {} of {}", a.batch, a.rows,
                            b.batch, b.rows));
  }
  common_device({a.device, b.device});
  check_result("x", out.x.size, out.x.device, a.batch * a.columns * b.columns, a.device);
  check_result("the residuals", out.residuals.size, out.residuals.device, a.batch * b.columns,
               a.device);
  check_result("the ranks", out.rank.size, out.rank.device, a.batch, a.device);
  check_result("s", out.s.size, out.s.device, a.batch * k, a.device);
  Batch<N> batch(context, a.device, bytes_of(a));
  if (a.device == Bytes::kHost && a.batch == 1) {
    const auto found =
        svd::solve_by_qr<svd::Wide<N>>(batch.dense(), svd::first_of(a), svd::first_of(b), cutoff);
    if (found) {
      batch.dense().copy(found->x.read_only(), results_at(out.x, 0, a.columns, b.columns).first,
                         {});
      std::ranges::copy(found->residuals, out.residuals.data);
      std::ranges::copy(found->values, out.s.data);
      out.rank.data[0] = static_cast<std::int32_t>(found->rank);
      return;
    }
  }
  Workspace& memory = batch.memory();
  for_each_piece(
      batch, a, options.errors, (a.rows + k) * b.columns,
      [&](const Piece<N>& piece, double* weights) {
        const auto [first, count] = std::pair(piece.first, piece.count);
        const Array<N> along = memory.make<N>(count * k * b.columns);
        const Array<N> rest = memory.make<N>(count * a.rows * b.columns);
        const Stack<const N> parts = stack_at<const N>(along.get(), k, b.columns);
        memory.copy(piece.s, count * k * sizeof *piece.s, out.s.data + first * k);
        batch.multiply(
            {piece.u.adjoint(), nullptr, stack_of(b, first), stack_at(along.get(), k, b.columns)},
            count);
        batch.run(Weigh{piece.s, k, Weigh::Kind::inverse, cutoff, weights, out.rank.data + first},
                  count, 1);
        batch.multiply(
            {piece.vh.adjoint(), weights, parts, results_at(out.x, first, a.columns, b.columns)},
            count);
        batch.run(Weigh{piece.s, k, Weigh::Kind::one, cutoff, weights}, count, 1);
        batch.multiply(
            {piece.u, weights, parts, stack_at(rest.get(), a.rows, b.columns), stack_of(b, first)},
            count);
        batch.run(ColumnSquares<N>{stack_at<const N>(rest.get(), a.rows, b.columns),
                                   out.residuals.data + first * b.columns},
                  count * b.columns, a.rows);
      });
  if (options.errors == Errors::nan) return;
  // What is not finite in B has spoilt its residual.
  const auto residuals = memory.fetch(out.residuals.data, out.residuals.size);
  for (std::size_t at = 0; at < residuals.size(); ++at) {
    if (!std::isfinite(residuals[at])) batch.check_item(b, at / b.columns, "b");
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): a type takes none.
#define WARPCOMB_DEFINE(T)                                                                      \
  template void polar(Context&, const Matrices<T>&, Span<T>, Span<T>, Side, Errors);            \
  template void pinv(Context&, const Matrices<T>&, Span<T>, const InverseOptions&);             \
  template void lstsq(Context&, const Matrices<T>&, const Matrices<T>&, const LeastSquares<T>&, \
                      const InverseOptions&);
// NOLINTEND(bugprone-macro-parentheses)
WARPCOMB_DEFINE(float)
WARPCOMB_DEFINE(double)
WARPCOMB_DEFINE(std::complex<float>)
WARPCOMB_DEFINE(std::complex<double>)

}  // namespace warpcomb::linalg
