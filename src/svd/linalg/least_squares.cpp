#include "svd/linalg/least_squares.hpp"

#include <algorithm>

#include "svd/large/solve.hpp"
#include "svd/tuning.hpp"

namespace warpcomb::svd {
namespace {

/// The R of [A B], or nothing.
template <class W>
Matrix<W> factor_both(Dense<W>& dense, const typename Dense<W>::In& a,
                      const typename Dense<W>::In& b, std::uint64_t rows, std::uint64_t n) {
  constexpr int kMaxExponent = 400;
  std::vector<int> exponents = dense.exponents(a);
  std::ranges::copy(dense.exponents(b), std::back_inserter(exponents));
  std::ranges::replace(exponents, kZeroExponent, 0);
  std::vector<double> scale;
  for (const int exponent : exponents) {
    if (std::abs(exponent) > kMaxExponent) return {};
    scale.push_back(std::ldexp(1.0, -exponent));
  }
  const std::uint64_t width = scale.size();
  const Matrix<W> both = dense.make(std::max(rows, width), width);
  dense.fill(both.block(rows, 0, both.rows - rows, width), 0, 0);
  dense.copy(a, both.block(0, 0, rows, n), {.scale = scale});
  dense.copy(b, both.block(0, n, rows, width - n), {.scale = std::span(scale).subspan(n)});
  const Matrix<W> r = dense.make(width, width);
  dense.reduce_rows(both, r);
  for (double& each : scale) each = 1 / each;
  dense.copy(r.read_only(), r, {.scale = scale});
  return r;
}

}  // namespace

template <class W>
std::optional<Solution<W>> solve_by_qr(Dense<W>& dense, const typename Dense<W>::In& a,
                                       const typename Dense<W>::In& b, double cutoff) {
  const auto [rows, n] = std::visit([](const auto& m) { return std::pair(m.rows, m.columns); }, a);
  const std::uint64_t sides = std::visit([](const auto& m) { return m.columns; }, b);
  if (rows < n || sides == 0 || sides > n || rows * n < tuning::kMinEntriesForQrSolve)
    return std::nullopt;
  const Matrix<W> r = factor_both(dense, a, b, rows, n);
  if (r.data == nullptr) return std::nullopt;
  const Strided<W> triangle = r.block(0, 0, n, n);
  const Strided<W> along = r.block(0, n, n, sides);
  const auto decompose = [&](bool wants_vectors) {
    return decompose_tall<W>(
        dense, triangle.read_only(),
        {Method::automatic, false, wants_vectors, wants_vectors, true, Exponents<W>::kSpread});
  };
  const auto count_kept = [&](const std::vector<double>& values) {
    return static_cast<std::uint64_t>(
        std::ranges::count_if(values, [&](double value) { return value > cutoff * values[0]; }));
  };
  // The least value is no more than any diagonal entry, and the largest no less.
  std::vector<double> diagonal;
  for (const W entry : dense.fetch(triangle.diagonal()))
    diagonal.push_back(std::sqrt(square(entry)));
  std::ranges::sort(diagonal, std::greater{});
  std::optional<Decomposition<W>> found;
  if (count_kept(diagonal) == n) found = decompose(false);
  if (found && count_kept(found->values) == n) {
    dense.divide(Side::left, triangle, along);
    return Solution<W>{
        {along, r.owner}, dense.squared_norms(r.block(n, n, sides, sides)), found->values, n};
  }

  found = decompose(true);
  const std::uint64_t rank = found ? count_kept(found->values) : 0;
  if (!found || rank == 0) return std::nullopt;
  const Strided<W> u = found->left.first_columns(rank);
  const Matrix<W> parts = dense.product(u.adjoint(), along);
  dense.multiply(u, parts, along, -1);
  std::vector<double> inverses;
  for (const double value : std::span(found->values).first(rank)) inverses.push_back(1 / value);
  return Solution<W>{
      dense.product(dense.copy_of(found->right.read_only(), n, rank, {.scale = inverses}), parts),
      dense.squared_norms(r.block(0, n, n + sides, sides)), found->values, rank};
}

template std::optional<Solution<double>> solve_by_qr(Dense<double>&, const Dense<double>::In&,
                                                     const Dense<double>::In&, double);
template std::optional<Solution<Complex<double>>> solve_by_qr(Dense<Complex<double>>&,
                                                              const Dense<Complex<double>>::In&,
                                                              const Dense<Complex<double>>::In&,
                                                              double);

}  // namespace warpcomb::svd
