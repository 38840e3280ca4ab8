// Eigenvector preconditioning: the eigenvectors of the Gram matrix approximate the product of all
// the rotations. The sweeps repair any error in them, so they need only be unitary.
#include <algorithm>
#include <numeric>

#include "svd/large/precondition.hpp"

namespace warpcomb::svd {
namespace {

/// A value whose square is further below the largest is resolved so poorly that it costs sweeps.
constexpr double kResolvedShare = 1e-9;
/// A band reaches further, since the columns just beyond a value still turn its vector.
constexpr double kIncludedShare = 1e-16;

/// Multiplies the columns from `first` on by the eigenvectors of their Gram matrix, but for the
/// short ones at the end. Returns how many the next band may pass over: those that are now about
/// orthogonal, which come first, or those that are too few for an eigensolver.
template <class W>
std::uint64_t precondition_band(Dense<W>& dense, const Rotated<W>& x, std::uint64_t first) {
  const std::vector<double> squares =
      dense.squared_norms(x.matrix.block(0, first, x.measured, x.columns - first));
  const double least = std::max(std::ranges::max(squares) * kIncludedShare, x.zero);
  std::uint64_t n = squares.size();
  while (n != 0 && squares[n - 1] <= least) --n;
  if (n < 2) return n;

  const auto [vectors, values] = dense.rough_eigenpairs(x.matrix.block(0, first, x.measured, n));
  if (values.empty()) return n;
  // Before the first band, the rows that accumulate the rotations are the identity, or zeros.
  const Strided<W> band = x.matrix.block(0, first, first == 0 ? x.measured : x.matrix.rows, n);
  dense.copy(dense.product(band, vectors).read_only(), band, {});
  if (first == 0 && x.accumulates)
    dense.copy(vectors.read_only(), x.matrix.block(x.measured, 0, n, n), {});
  const double resolved = values[0] * kResolvedShare;
  return static_cast<std::uint64_t>(
      std::ranges::count_if(values, [&](double value) { return value > resolved; }));
}

/// Makes the columns from `first` on orthogonal to the earlier ones by first-order rotations, if
/// the angles are so slight that their squares vanish, as they are where a matrix lacks rank.
template <class W>
void orthogonalise_to_longer(Dense<W>& dense, const Rotated<W>& x, std::uint64_t first) {
  const Strided<W> longer = x.matrix.first_columns(first);
  const Strided<W> shorter = x.matrix.block(0, first, x.matrix.rows, x.columns - first);
  const auto measured = [&](const Strided<W>& m) { return m.block(0, 0, x.measured, m.columns); };
  std::vector<double> scale = dense.squared_norms(measured(longer));
  if (dense.squared_norms(measured(shorter).first_columns(1))[0] > 1e-4 * scale.back()) return;
  for (double& each : scale) each = 1 / each;
  const Matrix<W> angles = dense.make(shorter.columns, first);
  dense.multiply(measured(shorter).adjoint(), measured(longer), angles, 0);
  dense.copy(angles.read_only(), angles, {.scale = scale});
  const std::vector<double> squares = dense.squared_norms(angles);
  if (!(std::accumulate(squares.begin(), squares.end(), 0.0) <= kEpsilon<W> / 4)) return;
  dense.multiply(shorter, angles, longer, 1);
  dense.copy(angles.read_only(), angles, {.factor = -1});
  dense.multiply(longer, angles.adjoint(), shorter, 1);
}

}  // namespace

template <class W>
void precondition_by_eigenvectors(Dense<W>& dense, const Rotated<W>& x) {
  constexpr int kMaxBands = 32;
  // Columns so steeply graded that band after band resolves fewer are left to the sweeps.
  constexpr std::uint64_t kFewColumns = 8;
  std::uint64_t first = 0;
  std::uint64_t former = kFewColumns;
  for (int band = 0; band < kMaxBands && first < x.columns; ++band) {
    dense.poll();
    if (first != 0) orthogonalise_to_longer(dense, x, first);
    const std::uint64_t resolved = precondition_band(dense, x, first);
    if (resolved == 0 || std::max(resolved, former) < kFewColumns) return;
    first += former = resolved;
  }
}

template void precondition_by_eigenvectors(Dense<double>&, const Rotated<double>&);
template void precondition_by_eigenvectors(Dense<Complex<double>>&,
                                           const Rotated<Complex<double>>&);

}  // namespace warpcomb::svd
