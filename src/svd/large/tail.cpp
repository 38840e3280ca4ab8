// The smallest values of a matrix whose rows or columns differ in scale by more than squares can
// hold, as those of a kernel matrix whose tails underflow do.
//
// A first pass loses what is 2^kSpread below the largest entry, which moves only the values near
// that floor. Those do not depend on how large the large lines are, as long as they are far larger.
// So a second pass finds them, in a copy whose large lines are scaled down.
#include "svd/large/precondition.hpp"
#include "svd/large/solve.hpp"

namespace warpcomb::svd {
namespace {

constexpr int kMarginBits = 60;  // What is so much smaller than a value does not move it.

/// The factors that bring the columns above 2^level down to that.
struct Clamp {
  template <class W>
  Clamp(Dense<W>& dense, const Strided<const W>& lines, int level) {
    for (const int exponent : dense.exponents(lines)) {
      // The power of two may be too small for one double, so the copy is scaled twice.
      const int drop = exponent > level ? round_up(exponent - level, 2) : 0;
      root.push_back(std::ldexp(1.0, -drop / 2));
      if (drop != 0) large.push_back(exponent);
    }
    std::ranges::sort(large, std::greater{});
  }

  std::vector<double> root;
  std::vector<int> large;  ///< The exponents of those columns, descending.
};

/// The decomposition with the large lines clamped. There is none unless each of them has given a
/// value of about its size: the small values of any other matrix are rounding errors.
template <class W>
std::optional<Decomposition<W>> decompose_clamped(Dense<W>& dense, const Strided<const W>& a,
                                                  int level, std::span<const double> known,
                                                  const Goal& goal) {
  const Clamp of_columns(dense, a, level);
  const Clamp of_rows(dense, a.adjoint(), level);
  const bool is_by_rows = of_rows.large.size() < of_columns.large.size();
  const Clamp& clamp = is_by_rows ? of_rows : of_columns;
  if (clamp.large.size() > known.size()) return std::nullopt;
  for (std::size_t j = 0; j < clamp.large.size(); ++j) {
    if (std::ilogb(known[j]) < clamp.large[j] - 2 * kMarginBits / 3) return std::nullopt;
  }
  const Matrix<W> copy = dense.copy_of(a, a.rows, a.columns);
  const Strided<W> lines = is_by_rows ? copy.adjoint() : copy.view();
  for (int turn = 0; turn < 2; ++turn) dense.copy(lines.read_only(), lines, {.scale = clamp.root});
  return decompose_tall<W>(dense, copy.read_only(), goal);
}

}  // namespace

template <class W>
void resolve_tail(Dense<W>& dense, const typename Dense<W>::In& a, int top, const Goal& goal,
                  Decomposition<W>& found) {
  const int floor = top - Exponents<W>::kSpread + kMarginBits;
  // No round number, so that it does not part equal values.
  const double least = std::ldexp(0.7317, floor);
  const std::uint64_t n = found.values.size();
  const auto known = static_cast<std::uint64_t>(
      std::ranges::count_if(found.values, [&](double value) { return value > least; }));
  if (known == n) return;
  const std::optional<Decomposition<W>> tail =
      decompose_clamped(dense, std::get<Strided<const W>>(a), floor + 2 * kMarginBits,
                        std::span(found.values).first(known), goal);
  for (std::uint64_t j = known; j < n; ++j)
    found.values[j] = tail ? std::min(tail->values[j], least) : 0;
  if (!tail) return;
  for (Matrix<W> Decomposition<W>::* side : {&Decomposition<W>::left, &Decomposition<W>::right}) {
    const Matrix<W>& vectors = found.*side;
    if (vectors.data == nullptr) continue;
    const auto rest = [&](const Strided<W>& m) { return m.block(0, known, m.rows, n - known); };
    const Matrix<W> joined = dense.copy_of(vectors.read_only(), vectors.rows, n);
    dense.copy(rest((*tail).*side).read_only(), rest(joined), {});
    if (orthonormalise<W>(dense, joined)) found.*side = joined;
  }
}

template void resolve_tail(Dense<double>&, const Dense<double>::In&, int, const Goal&,
                           Decomposition<double>&);
template void resolve_tail(Dense<Complex<double>>&, const Dense<Complex<double>>::In&, int,
                           const Goal&, Decomposition<Complex<double>>&);

}  // namespace warpcomb::svd
