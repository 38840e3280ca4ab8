#include "svd/large/solve.hpp"

#include <utility>

#include "svd/common/signs.hpp"
#include "svd/large/jacobi.hpp"
#include "svd/tuning.hpp"

namespace warpcomb::svd {
namespace {

template <class W>
Matrix<W> restore_rows(Dense<W>& dense, const Matrix<W>& matrix,
                       std::span<const std::uint32_t> order) {
  if (std::ranges::is_sorted(order)) return matrix;
  std::vector<std::uint32_t> inverse(order.size());
  for (std::uint32_t i = 0; i < order.size(); ++i) inverse[order[i]] = i;
  return dense.copy_of(matrix.read_only(), matrix.rows, matrix.columns, {.rows = inverse});
}

/// Turns the factors of R into those of A.
template <class W>
Decomposition<W> multiply_by_q(Dense<W>& dense, const QrFactors<W>& t, Decomposition<W> found,
                               const Goal& goal, const typename Dense<W>::Out* left) {
  if (goal.wants_right) found.right = restore_rows(dense, found.right, t.columns);
  if (!goal.wants_left) return found;
  const Matrix<W> j = std::exchange(found.left, {});
  if (t.divisor.data != nullptr) dense.divide(Side::left, t.divisor, j);
  // The signs must be final before U is written, which also spares a pass over its long columns.
  if (goal.wants_right) dense.fix_signs(found.right, j, goal.is_single ? kTie<float> : kTie<W>);
  if (left == nullptr)
    found.left = dense.make(t.tiled != nullptr ? t.tiled->rows : t.q.rows, j.columns);
  t.for_each_part_of_q([&](std::uint64_t first, const Strided<W>& q) {
    if (left == nullptr)
      return dense.multiply(q, j, found.left.block(first, 0, q.rows, j.columns), 0);
    std::visit(
        [&](const auto& to) {
          dense.multiply_into(q, j.first_columns(to.columns),
                              to.block(first, 0, q.rows, to.columns));
        },
        *left);
  });
  return found;
}

/// By the bidiagonal form: of the R factor if there is one, and else of A. There is no result if
/// that would cost a small value the digits which rotations keep.
template <class W>
std::optional<Decomposition<W>> by_bidiagonal(Dense<W>& dense, Scaled<W>& a,
                                              const std::optional<QrFactors<W>>& t,
                                              const Goal& goal) {
  // CholeskyQR2 has already seen that the rows' scales do not matter.
  const int rows = t || goal.ignores_row_scales ? 0 : a.row_spread();
  const bool is_even = std::max(rows, a.column_spread()) <= kEvenBits;
  if (!is_even && rows + a.column_spread() > goal.spare_bits) return std::nullopt;
  const auto copy_to = [&](const typename Dense<W>::Out& to) {
    if (!t) return a.copy_to(to, {}, 0);
    dense.copy(t->r.read_only(), to, {.factor = std::ldexp(1.0, -Exponents<W>::kTop)});
  };
  std::optional<Decomposition<W>> found = dense.decompose_even(
      {t ? a.columns : a.rows, a.columns, goal.is_single && is_even && !t, copy_to}, goal);
  if (!found) return found;
  // Among values that are all nearly equal, LAPACK's QR steps neglect up to fifty roundings.
  const bool is_one_cluster = found->values.back() > (1 - 1e-9) * found->values.front();
  if (is_one_cluster && goal.wants_left && a.columns > 1 && a.columns <= tuning::kMaxClusterColumns)
    return std::nullopt;
  for (double& value : found->values) {
    const bool is_zero = value < std::ldexp(kEpsilon<W> / 4, -std::max(rows, a.column_spread()));
    value = is_zero ? 0 : std::ldexp(value, a.top_exponent());
  }
  found->noise = std::ldexp(found->noise, a.top_exponent());
  return found;
}

/// The rows of Householder's R that count, given their squared norms. The last are rounding errors,
/// unless a row or a column of A is nearly as small. An abrupt drop to them allows a wider spread.
template <class W>
std::uint64_t rank_of(Scaled<W>& a, const std::vector<double>& squares) {
  constexpr int kMaxBits = 20;
  constexpr int kMaxBitsWithoutDrop = 12;
  constexpr double kMinDrop = 1e12;
  std::uint64_t rank = squares.size();
  while (rank != 0 && squares[rank - 1] <= a.zero()) --rank;
  const int spread = std::max(a.row_spread(), a.column_spread());
  if (spread > kMaxBits) return rank;
  const double noise =
      square(4 * kEpsilon<W>) * std::accumulate(squares.begin(), squares.end(), 0.0);
  std::uint64_t kept = rank;
  for (double tail = 0; kept != 0 && tail + squares[kept - 1] <= noise;) tail += squares[--kept];
  return kept != 0 && (spread <= kMaxBitsWithoutDrop || squares[kept - 1] > kMinDrop * noise)
             ? kept
             : rank;
}

/// The factors of Householder's R. Pivoting has left its rows far from dependent once they are
/// scaled, so a second QR factorisation, of its adjoint, can be CholeskyQR2. That allows the
/// preconditioning which would swamp the short rows of R itself. There is no result if it would not
/// pay.
template <class W>
std::optional<Decomposition<W>> by_second_factor(Dense<W>& dense, Scaled<W>& a, const Matrix<W>& r,
                                                 const Goal& goal) {
  const std::uint64_t n = r.columns;
  const Matrix<W> adjoint = dense.copy_of(r.adjoint().read_only(), n, n);
  const std::uint64_t rank = rank_of(a, dense.squared_norms(adjoint));
  const bool is_graded = n >= tuning::kMinSecondFactorColumns && !a.has_even_rows();
  if (rank == 0 || (!is_graded && 4 * rank > 3 * n)) return std::nullopt;
  Scaled<W> x(dense, adjoint.first_columns(rank).read_only());
  const Goal swapped{goal.method, goal.is_single, goal.wants_right, goal.wants_left, true};
  const std::optional<QrFactors<W>> t = by_cholesky_qr2(dense, x, swapped);
  if (!t) return std::nullopt;
  std::optional<Decomposition<W>> found = by_rotating_r(dense, x, *t, swapped);
  if (!found) return found;
  found = multiply_by_q<W>(dense, *t, *std::move(found), swapped, nullptr);
  std::swap(found->left, found->right);
  for (double& value : found->values) value = square(value) <= a.zero() ? 0 : a.unscale(value);
  found->values.resize(n);
  for (Matrix<W>* vectors : {&found->left, &found->right}) {
    if (vectors->data == nullptr || rank == n) continue;
    const Matrix<W> known = std::exchange(*vectors, dense.make(n, n));
    dense.fill(*vectors, 1, 0);
    dense.copy(known.read_only(), vectors->block(0, 0, known.rows, rank), {});
    if (known.rows == n) complete(dense, *vectors, rank);
  }
  return found;
}

/// Whether the eigenvectors may precondition A itself, which spares a QR factorisation. Their
/// product errs by a rounding of each row, so that takes columns of one size.
template <class W>
bool suits_eigenvectors(Scaled<W>& a) {
  constexpr int kMaxRowBits = 30;
  return a.rows <= tuning::kMaxAspectWithoutQr * a.columns &&
         ((a.has_even_columns() && a.has_even_rows(kMaxRowBits)) ||
          std::max(a.row_spread(), a.column_spread()) <= kEvenBits);
}

/// Where the eigenvectors leave one sweep, that is the quicker way to the vectors of real doubles.
/// For large floats it is about as quick on two threads, and twice as quick on sixteen.
template <class W>
bool prefers_rotations(Dense<W>& dense, Scaled<W>& a, const Goal& goal) {
  using namespace tuning;
  const std::uint64_t least =
      goal.is_single ? kMinFloatColumnsForRotations : kMinColumnsForRotations;
  if (kIsComplex<W> || !goal.wants_left || a.columns < least || !suits_eigenvectors(a))
    return false;
  if (const std::optional<Strided<W>> input = a.in_place())
    return is_resolved_by_gram(dense, *input);
  const Matrix<W> copy = dense.make(a.rows, a.columns);
  a.copy_to(copy, {}, 0);
  return is_resolved_by_gram(dense, copy);
}

/// docs/methods/svd.md has the routes as a table.
template <class W>
std::optional<Decomposition<W>> by_quickest_route(Dense<W>& dense, Scaled<W>& a, const Goal& goal,
                                                  const typename Dense<W>::Out* left) {
  using namespace tuning;
  if (goal.method == Method::jacobi) return by_plain_rotations(dense, a, goal, false);
  const bool is_auto = goal.method == Method::automatic;
  const bool may_reduce = is_auto && dense.has_bidiagonal_route();
  const bool is_tiny = may_reduce && a.rows * a.columns * a.columns <= kMaxWorkWithoutQr;
  const bool is_cholesky_first =
      !may_reduce || (!is_tiny && a.rows >= kMinCholeskyAspect * a.columns);
  std::optional<QrFactors<W>> t;
  std::optional<Decomposition<W>> found;
  if (is_cholesky_first) t = by_cholesky_qr2(dense, a, goal);
  // A matrix that has no spread may stay in single precision, where Householder's QR is as quick.
  if (is_cholesky_first && may_reduce && !t && a.columns >= kMinShiftedColumns &&
      !a.has_even_rows(kEvenBits))
    t = by_shifted_cholesky_qr(dense, a, goal);
  if (may_reduce && !prefers_rotations(dense, a, goal)) found = by_bidiagonal(dense, a, t, goal);
  if (!found && !t && is_auto) {
    const bool preconditions =
        suits_eigenvectors(a) && (may_reduce || a.columns >= kMinGpuEigenColumns);
    const bool converges_soon = may_reduce &&
                                a.rows * a.columns * a.columns <= kMaxGradedWorkWithoutQr &&
                                3 * a.row_spread() < a.column_spread();
    if (preconditions || is_tiny || converges_soon)
      return by_plain_rotations(dense, a, goal, preconditions);
    if (!is_cholesky_first) t = by_cholesky_qr2(dense, a, goal);
  }
  if (!found && !t) {
    t = by_householder(dense, a, goal.wants_left);
    if (is_auto) found = by_second_factor(dense, a, t->r, goal);
  }
  if (!found) found = by_rotating_r(dense, a, *t, goal);
  return found && t ? multiply_by_q(dense, *t, *std::move(found), goal, left) : found;
}

}  // namespace

template <class W>
std::optional<Decomposition<W>> decompose_tall(Dense<W>& dense, const typename Dense<W>::In& a,
                                               const Goal& goal,
                                               const typename Dense<W>::Out* left) {
  Scaled<W> scaled(dense, a);
  if (!scaled.is_finite()) return std::nullopt;
  // Rotations converge far sooner where it is the columns that are graded.
  if (goal.method == Method::automatic && scaled.rows == scaled.columns &&
      3 * scaled.column_spread() < scaled.row_spread() && !goal.ignores_row_scales &&
      scaled.row_spread() > std::max(kEvenBits, goal.spare_bits)) {
    Goal swapped = goal;
    std::swap(swapped.wants_left, swapped.wants_right);
    std::optional<Decomposition<W>> found = decompose_tall<W>(dense, scaled.adjoint(), swapped);
    if (found) std::swap(found->left, found->right);
    return found;
  }
  if (scaled.is_in_range()) return by_quickest_route(dense, scaled, goal, left);
  std::optional<Decomposition<W>> found = by_quickest_route<W>(dense, scaled, goal, nullptr);
  if (found) resolve_tail(dense, a, scaled.top_exponent(), goal, *found);
  return found;
}

template <class T>
Outcome solve_large(Dense<Wide<T>>& dense, const Problem<T>& problem, Method method) {
  using W = Wide<T>;
  const Strided<T> left = problem.left[0];
  const Strided<T> right = problem.right[0];
  const Goal goal{method, sizeof(Real<T>) == sizeof(float), left.data != nullptr,
                  right.data != nullptr};
  std::optional<Decomposition<W>> found = find_largest(dense, problem.a[0], problem.kept, goal);
  const typename Dense<W>::Out out = left;
  const bool is_plain = !problem.is_wide() && left.columns == problem.kept;
  if (!found) found = decompose_tall(dense, problem.a[0], goal, is_plain ? &out : nullptr);
  if (!found) return {0, {0}};

  if (left.columns > problem.kept) {
    const Matrix<W> full = dense.make(left.rows, left.columns);
    dense.copy(found->left.read_only(), full.first_columns(problem.kept), {});
    complete(dense, full, problem.kept);
    found->left = full;
  }
  const Strided<W> u = found->left.first_columns(found->left.data == nullptr ? 0 : left.columns);
  const Strided<W> v = found->right.first_columns(right.columns);
  // If U is already in the caller's memory, the signs were fixed before it was written.
  if (problem.wants_vectors() && u.columns == left.columns)
    dense.fix_signs(problem.is_wide() ? u : v, problem.is_wide() ? v : u, kTie<T>);
  if (u.columns != 0) dense.copy(u.read_only(), left, {});
  if (goal.wants_right) dense.copy(v.read_only(), right, {});
  const std::vector<Real<T>> values(found->values.begin(), found->values.end());
  dense.memory.send(values.data(), problem.kept * sizeof values[0], problem.values);
  return {found->sweeps, {}};
}

#define WARPCOMB_DEFINE(T) template Outcome solve_large(Dense<Wide<T>>&, const Problem<T>&, Method);
WARPCOMB_FOR_EACH_NUMBER(WARPCOMB_DEFINE)
template std::optional<Decomposition<double>> decompose_tall(Dense<double>&,
                                                             const Dense<double>::In&, const Goal&,
                                                             const Dense<double>::Out*);
template std::optional<Decomposition<Complex<double>>> decompose_tall(
    Dense<Complex<double>>&, const Dense<Complex<double>>::In&, const Goal&,
    const Dense<Complex<double>>::Out*);

}  // namespace warpcomb::svd
