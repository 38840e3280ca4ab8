#include "svd/large/jacobi.hpp"

namespace warpcomb::svd {
namespace {

/// Rotates the columns of X until X J = left diag(values), for an orthogonal J.
template <class W>
class Jacobi {
 public:
  /// If it `accumulates`, J is carried along below X.
  Jacobi(Dense<W>& dense, std::uint64_t rows, std::uint64_t columns, bool accumulates, double zero)
      : dense_(dense),
        rows_(rows),
        x_{{}, round_up(rows, kColumnStep), columns, zero, accumulates} {
    // An odd number of steps keeps columns from competing for the same cache sets.
    const std::uint64_t length =
        (x_.measured + (accumulates ? round_up(columns, kColumnStep) : 0)) | kColumnStep;
    x_.matrix = dense.make(length, round_up(columns, dense.column_multiple(columns)));
    dense.fill(x_.matrix, 0, 0);
    if (accumulates) dense.fill(j(), 1, 0);
  }

  [[nodiscard]] Strided<W> x() const { return x_.matrix.block(0, 0, rows_, x_.columns); }

  void precondition() {
    precondition_by_eigenvectors(dense_, x_);
    is_preconditioned_ = true;
  }

  /// Returns the sweeps, or 0 if they do not converge.
  std::uint32_t run(bool by_blocks, bool is_single) {
    const double tolerance = is_single ? kEpsilon<float> / 2 : tolerance_for<double>(rows_);
    if (is_preconditioned_) x_.negligible = tolerance;
    for (std::uint32_t sweep = 1; sweep <= kMaxSweeps; ++sweep) {
      dense_.poll();
      if (!(by_blocks ? dense_.sweep_blocks(x_) : dense_.sweep_pairs(x_)).is_done(tolerance))
        continue;
      sort();
      return sweep;
    }
    return 0;
  }

  [[nodiscard]] std::vector<double> values(const Scaled<W>& scaled) const {
    return in_order([&](std::uint32_t column) { return scaled.unscale(values_[column]); });
  }

  Matrix<W> left() {
    const auto scale = in_order(
        [&](std::uint32_t column) { return values_[column] == 0 ? 0 : 1 / norms_[column]; });
    const Matrix<W> u =
        dense_.copy_of(x().read_only(), rows_, x_.columns, {.columns = order_, .scale = scale});
    complete(dense_, u, x_.columns - static_cast<std::uint64_t>(std::ranges::count(values_, 0)));
    return u;
  }

  Matrix<W> accumulated() {
    const auto scale = in_order([&](std::uint32_t column) { return 1 / lengths_[column]; });
    return dense_.copy_of(j().read_only(), x_.columns, x_.columns,
                          {.columns = order_, .scale = scale});
  }

  /// Recovers J as start^-1 (X J), where `start` is the R* that X began as, and is well
  /// conditioned. Each column's error lies along those of smaller values, so CholeskyQR from the
  /// smallest up removes it.
  Matrix<W> recovered(const Strided<W>& start, bool is_single) {
    const std::uint64_t n = x_.columns;
    const std::vector<std::uint32_t> ascending(order_.rbegin(), order_.rend());
    Matrix<W> j =
        dense_.copy_of(x().read_only(), n, n, {.columns = is_single ? order_ : ascending});
    dense_.divide(Side::left, start, j);
    if (is_single) return j;
    const Matrix<W> r = dense_.make(n, n);
    if (dense_.factor_gram(j, r)) dense_.divide(Side::right, r, j);
    std::vector<std::uint32_t> reversed(n);
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    return dense_.copy_of(j.read_only(), n, n, {.columns = reversed});
  }

 private:
  [[nodiscard]] Strided<W> j() const {
    return x_.matrix.block(x_.measured, 0, x_.columns, x_.columns);
  }

  template <class OfColumn>
  [[nodiscard]] std::vector<double> in_order(const OfColumn& of_column) const {
    std::vector<double> sorted(order_.size());
    std::ranges::transform(order_, sorted.begin(), of_column);
    return sorted;
  }

  /// Finds the values and their order. Rounded rotations stretch a column of X J and of J alike, so
  /// a value is the ratio of their norms.
  void sort() {
    norms_ = dense_.squared_norms(x());
    lengths_ = x_.accumulates ? dense_.squared_norms(j()) : std::vector<double>(x_.columns, 1);
    for (std::size_t i = 0; i < x_.columns; ++i) {
      const bool is_zero = norms_[i] <= x_.zero;
      norms_[i] = std::sqrt(norms_[i]);
      lengths_[i] = std::sqrt(lengths_[i]);
      values_.push_back(is_zero ? 0 : norms_[i] / lengths_[i]);
    }
    order_ = descending_order(values_);
  }

  Dense<W>& dense_;
  std::uint64_t rows_;
  bool is_preconditioned_ = false;
  Rotated<W> x_;
  std::vector<double> norms_;
  std::vector<double> lengths_;
  std::vector<double> values_;
  std::vector<std::uint32_t> order_;
};

}  // namespace

template <class W>
std::optional<Decomposition<W>> by_plain_rotations(Dense<W>& dense, Scaled<W>& a, const Goal& goal,
                                                   bool preconditions) {
  Jacobi<W> jacobi(dense, a.rows, a.columns, goal.wants_right, a.zero());
  a.copy_to(jacobi.x());
  if (preconditions) jacobi.precondition();
  const std::uint32_t sweeps =
      jacobi.run(goal.method == Method::automatic && !dense.has_bidiagonal_route(), goal.is_single);
  if (sweeps == 0) return std::nullopt;
  return Decomposition<W>{goal.wants_left ? jacobi.left() : Matrix<W>{}, jacobi.values(a),
                          goal.wants_right ? jacobi.accumulated() : Matrix<W>{}, sweeps};
}

template <class W>
std::optional<Decomposition<W>> by_rotating_r(Dense<W>& dense, Scaled<W>& a, const QrFactors<W>& t,
                                              const Goal& goal) {
  const std::uint64_t n = a.columns;
  Jacobi<W> jacobi(dense, n, n, goal.wants_left && !t.is_well_conditioned,
                   t.is_well_conditioned ? 4 * std::numeric_limits<double>::min() : a.zero());
  dense.copy(t.r.adjoint().read_only(), jacobi.x(), {});
  // Short rows of A make short columns of X, which the eigenvectors' product would swamp.
  if (t.is_well_conditioned || a.has_even_rows()) jacobi.precondition();
  Decomposition<W> result;
  result.sweeps =
      jacobi.run(goal.method == Method::block || dense.prefers_blocks(n), goal.is_single);
  if (result.sweeps == 0) return std::nullopt;
  result.values = jacobi.values(a);
  if (goal.wants_right) result.right = jacobi.left();
  if (goal.wants_left) {
    result.left = t.is_well_conditioned ? jacobi.recovered(t.r.adjoint(), goal.is_single)
                                        : jacobi.accumulated();
  }
  return result;
}

// NOLINTBEGIN(bugprone-macro-parentheses): a type takes none.
#define WARPCOMB_DEFINE(W)                                                                        \
  template std::optional<Decomposition<W>> by_plain_rotations(Dense<W>&, Scaled<W>&, const Goal&, \
                                                              bool);                              \
  template std::optional<Decomposition<W>> by_rotating_r(Dense<W>&, Scaled<W>&,                   \
                                                         const QrFactors<W>&, const Goal&);
// NOLINTEND(bugprone-macro-parentheses)
WARPCOMB_DEFINE(double)
WARPCOMB_DEFINE(Complex<double>)

}  // namespace warpcomb::svd
