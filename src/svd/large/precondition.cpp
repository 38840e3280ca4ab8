#include "svd/large/precondition.hpp"

#include <optional>
#include <unordered_map>
#include <utility>

#include "svd/tuning.hpp"

namespace warpcomb::svd {
namespace {

constexpr double kMaxForOneInSingle = 3e7;  // See by_cholesky_qr2.

/// The squared Frobenius norm of the inverse of `r`, once its columns have unit length.
template <class W>
double squared_condition(Dense<W>& dense, const Matrix<W>& r) {
  std::vector<double> scale = dense.squared_norms(r);
  for (double& value : scale) value = 1 / std::sqrt(value);
  const Matrix<W> inverse = dense.make(r.rows, r.rows);
  dense.fill(inverse, 1, 0);
  dense.divide(Side::left, dense.copy_of(r.read_only(), r.rows, r.rows, {.scale = scale}), inverse);
  const std::vector<double> sums = dense.squared_norms(inverse);
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

template <class W>
std::optional<Matrix<W>> factor_of(Dense<W>& dense, const Matrix<W>& gram) {
  if (!dense.cholesky(gram)) return std::nullopt;
  dense.copy(gram.read_only(), gram, {.upper_only = true});
  return gram;
}

template <class W>
std::optional<Matrix<W>> cholesky_factor(Dense<W>& dense, const Strided<W>& a) {
  return factor_of(dense, dense.gram_of(a));
}

/// Whether a few of a long matrix's rows leave its columns dependent, though none of them is zero.
/// All the rows then nearly always do, and their Gram matrix would be wasted.
template <class W>
bool looks_singular(Dense<W>& dense, const Scaled<W>& a) {
  constexpr double kMaxCondition = 1e14;
  const std::uint64_t count = 2 * a.columns + 64;
  if (a.rows < tuning::kMinRowsForEachProbed * count) return false;
  std::vector<std::uint32_t> rows(count);
  for (std::uint64_t i = 0; i < count; ++i)
    rows[i] = static_cast<std::uint32_t>(i * (a.rows / count) + split_mix(i) % (a.rows / count));
  const Matrix<W> few = dense.make(count, a.columns);
  a.copy_to(few, {}, 0, rows);
  if (std::ranges::min(dense.squared_norms(few)) < 1e-200) return false;
  const std::optional<Matrix<W>> factor = cholesky_factor(dense, few);
  return !factor || !(squared_condition(dense, *factor) <= kMaxCondition);
}

/// A permutation that brings some rows to the top, in order, and moves no others but those there.
class RowMoves {
 public:
  explicit RowMoves(const std::vector<std::uint32_t>& top) : to_(top.size()), from_(top) {
    std::iota(to_.begin(), to_.end(), 0);
    std::vector<bool> stays(top.size());
    for (const std::uint32_t row : top)
      row < top.size() ? static_cast<void>(stays[row] = true) : to_.push_back(row);
    for (std::uint32_t row = 0; row < top.size(); ++row) {
      if (!stays[row]) from_.push_back(row);
    }
  }

  template <class W>
  void apply(Dense<W>& dense, const Strided<W>& m, bool undoes) const {
    // Both lists hold the same rows, and only to_ has them in long runs.
    std::vector<std::uint32_t> sources = from_;
    if (undoes) {
      std::unordered_map<std::uint32_t, std::uint32_t> now_at;
      for (std::size_t i = 0; i < to_.size(); ++i) now_at[from_[i]] = to_[i];
      std::ranges::transform(to_, sources.begin(), [&](std::uint32_t row) { return now_at[row]; });
    }
    const Matrix<W> moved =
        dense.copy_of(m.read_only(), sources.size(), m.columns, {.rows = sources});
    for (std::size_t first = 0, last = 1; first < to_.size(); first = last++) {
      while (last < to_.size() && to_[last] == to_[last - 1] + 1) ++last;
      dense.copy(moved.block(first, 0, last - first, m.columns).read_only(),
                 m.block(to_[first], 0, last - first, m.columns), {});
    }
  }

 private:
  std::vector<std::uint32_t> to_;
  std::vector<std::uint32_t> from_;
};

}  // namespace

/// CholeskyQR2, which is all matrix products. One pass errs by the square of the scaled condition
/// number, and a second brings that back to Householder's error. Neither is accurate row by row, so
/// graded rows must be harmless. The limits are on squared_condition.
template <class W>
std::optional<QrFactors<W>> by_cholesky_qr2(Dense<W>& dense, Scaled<W>& a, const Goal& goal) {
  constexpr double kMaxForTwoPasses = 1e12;
  constexpr double kMaxWithUnevenRows = 1e4;
  constexpr int kMaxSpread = Exponents<W>::kTop + 490;  // Beyond it, the Gram matrix underflows.
  if (a.column_spread() > kMaxSpread) return std::nullopt;
  // On a GPU a wrong guess would cost far more than a Gram matrix.
  if (dense.memory.device() == Bytes::kHost && looks_singular(dense, a)) return std::nullopt;
  const auto n = static_cast<double>(a.columns);
  const std::optional<Strided<W>> input = a.in_place();
  // A whole copy would outgrow the memory that a GPU keeps, and mapping more takes longer than
  // copying each tile twice.
  const bool is_tiled = !input && dense.memory.device() != Bytes::kHost &&
                        a.rows > 2 * tuning::tile_lines(a.columns, true);
  QrFactors<W> t{.r = {},
                 .q = input      ? Matrix<W>{*input, {}}
                      : is_tiled ? Matrix<W>{}
                                 : dense.make(a.rows, a.columns),
                 .divisor = {},
                 .columns = a.sorted_columns(),
                 .is_well_conditioned = true,
                 .tiled = is_tiled ? &a : nullptr};
  if (input)
    std::iota(t.columns.begin(), t.columns.end(), 0);
  else if (!is_tiled)
    a.copy_to(t.q, t.columns);
  const Matrix<W> gram = dense.make(a.columns, a.columns);
  t.for_each_part_of_q(
      [&](std::uint64_t row, const Strided<W>& part) { dense.gram(part, gram, row == 0 ? 0 : 1); });
  const std::optional<Matrix<W>> first = factor_of(dense, gram);
  if (!first) return std::nullopt;
  const double condition = squared_condition(dense, *first);
  if (!(condition <= kMaxForTwoPasses)) return std::nullopt;
  const bool rows_matter = !goal.is_single && !goal.ignores_row_scales;
  if (rows_matter && condition > n + kMaxWithUnevenRows && !a.has_even_rows()) return std::nullopt;
  t.divisor = *first;
  t.r = input ? dense.copy_of(first->read_only(), a.columns, a.columns, {.factor = a.scale()})
              : *first;
  if (condition <= (goal.is_single ? kMaxForOneInSingle : 2 * n)) return t;

  if (input) t.q = dense.copy_of(input->read_only(), a.rows, a.columns);
  if (std::exchange(t.tiled, nullptr) != nullptr) {
    t.q = dense.make(a.rows, a.columns);
    a.copy_to(t.q, t.columns);
  }
  dense.divide(Side::right, *first, t.q);
  const std::optional<Matrix<W>> second = cholesky_factor(dense, t.q);
  if (!second) return std::nullopt;
  t.divisor = *second;
  const Matrix<W> former = std::exchange(t.r, dense.make(a.columns, a.columns));
  dense.multiply(*second, former, t.r, 0);
  return t;
}

/// After Fukaya and others (2020). A slightly heavier diagonal gives the Gram matrix a Cholesky
/// factor, and dividing by that leaves columns for which one more pass does. Further rows add the
/// weight.
template <class W>
std::optional<QrFactors<W>> by_shifted_cholesky_qr(Dense<W>& dense, Scaled<W>& a,
                                                   const Goal& goal) {
  constexpr double kRootOfShift = 1e-6;
  if (!goal.is_single || a.row_spread() + a.column_spread() > goal.spare_bits) return std::nullopt;
  const std::uint64_t n = a.columns;
  const Matrix<W> longer = dense.make(a.rows + n, n);
  const Matrix<W> q{longer.block(0, 0, a.rows, n), longer.owner};
  const Strided<W> shift = longer.block(a.rows, 0, n, n);
  a.copy_to(q);
  std::vector<double> lengths = dense.squared_norms(q);
  for (double& length : lengths) length = std::sqrt(length);
  dense.fill(shift, kRootOfShift, 0);
  dense.copy(shift.read_only(), shift, {.scale = lengths});
  const std::optional<Matrix<W>> first = cholesky_factor(dense, longer);
  if (!first) return std::nullopt;
  dense.divide(Side::right, *first, q);
  const std::optional<Matrix<W>> second = cholesky_factor(dense, q);
  if (!second || !(squared_condition(dense, *second) <= kMaxForOneInSingle)) return std::nullopt;
  std::vector<std::uint32_t> order(n);
  std::iota(order.begin(), order.end(), 0);
  return QrFactors<W>{dense.product(*second, *first), q, *second, order};
}

/// With sorted rows and pivoted columns, Householder's errors are small in every row and column
/// (Cox and Higham, 1998). The order of the rows that never become pivots makes no difference.
template <class W>
QrFactors<W> by_householder(Dense<W>& dense, Scaled<W>& a, bool wants_q) {
  QrFactors<W> t{.r = {}, .q = dense.make(a.rows, a.columns), .divisor = {}, .columns = {}};
  a.copy_to(t.q);
  const RowMoves moves(a.largest_rows());
  moves.apply<W>(dense, t.q, false);
  const Matrix<W> tau = dense.make(a.columns, 1);
  t.columns = dense.factor_qr(t.q, tau.data);
  t.r = dense.copy_of(t.q.read_only(), a.columns, a.columns, {.upper_only = true});
  if (!wants_q) return t;
  dense.expand_q(t.q, a.columns, tau.data);
  moves.apply<W>(dense, t.q, true);
  return t;
}

/// CholeskyQR, repeated until the columns were nearly orthogonal: it is then exact to rounding.
template <class W>
bool orthonormalise(Dense<W>& dense, const Strided<W>& z) {
  const Matrix<W> r = dense.make(z.columns, z.columns);
  for (int pass = 0; pass < 3 && dense.factor_gram(z, r); ++pass) {
    dense.divide(Side::right, r, z);
    // What a unit column's diagonal entry lacks of 1 lies along the earlier columns.
    double departure = 0;
    for (const W entry : dense.fetch(r.diagonal())) departure += std::abs(1 - square(entry));
    if (departure < 0.1) return true;
  }
  return false;
}

template <class W>
bool resolves_values(Dense<W>& dense, const Strided<W>& gram) {
  constexpr double kMinPivotShare = 1e-4;
  if (!dense.cholesky(gram)) return false;
  const auto [least, most] = std::ranges::minmax(dense.fetch(gram.diagonal()), {}, real_part<W>);
  return real_part(least) > kMinPivotShare * real_part(most);
}

template <class W>
bool is_resolved_by_gram(Dense<W>& dense, const Strided<W>& a) {
  return resolves_values<W>(dense, dense.gram_of(a));
}

template <class W>
void complete(Dense<W>& dense, const Strided<W>& matrix, std::uint64_t rank) {
  if (rank == matrix.columns) return;
  if (rank == 0) return dense.fill(matrix, 1, 0);
  const Matrix<W> q = dense.make(matrix.rows, matrix.columns);
  const Matrix<W> tau = dense.make(rank, 1);
  dense.copy(matrix.read_only(), q.first_columns(rank), {});
  dense.factor_qr(q.first_columns(rank), tau.data);
  dense.expand_q(q, rank, tau.data);
  const auto rest = [&](const Strided<W>& m) { return m.block(0, rank, m.rows, m.columns - rank); };
  dense.copy(rest(q).read_only(), rest(matrix), {});
}

template <class W>
Scaled<W>::Scaled(Dense<W>& dense, const typename Dense<W>::In& a)
    : rows(std::visit([](const auto& m) { return m.rows; }, a)),
      columns(std::visit([](const auto& m) { return m.columns; }, a)),
      dense_(dense),
      a_(a),
      column_exponents_(dense.exponents(a)),
      top_(std::ranges::max(column_exponents_)) {
  if (top_ == kZeroExponent) top_ = 0;
  if (top_ != kNotFinite) shift_ = Exponents<W>::kTop - top_;
}

template <class W>
typename Dense<W>::In Scaled<W>::adjoint() const {
  return std::visit([](const auto& m) -> typename Dense<W>::In { return m.adjoint(); }, a_);
}

template <class W>
int Scaled<W>::least_of_rows() {
  if (!least_of_rows_) least_of_rows_ = std::min(top_, dense_.least_exponent(adjoint()));
  return *least_of_rows_;
}

template <class W>
bool Scaled<W>::is_in_range() {
  if (std::holds_alternative<Strided<const Narrow<W>>>(a_)) return true;
  return std::max(column_spread(), row_spread()) <= Exponents<W>::kSpread;
}

template <class W>
bool Scaled<W>::has_even_columns() const {
  return std::ranges::min(column_exponents_) >= top_ - 2;
}

template <class W>
double Scaled<W>::zero() {
  const int spread = std::min(std::max(column_spread(), row_spread()), Exponents<W>::kSpread);
  return zero_level(std::ldexp(1.0, Exponents<W>::kTop - spread));
}

template <class W>
std::vector<std::uint32_t> Scaled<W>::largest_rows() {
  const std::vector<int> exponents = dense_.exponents(adjoint());
  std::vector<std::uint32_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::partial_sort(order, order.begin() + static_cast<std::ptrdiff_t>(columns),
                            [&](std::uint32_t i, std::uint32_t j) {
                              return exponents[i] != exponents[j] ? exponents[i] > exponents[j]
                                                                  : i < j;
                            });
  order.resize(columns);
  return order;
}

template <class W>
std::vector<std::uint32_t> Scaled<W>::sorted_columns() const {
  return descending_order(column_exponents_);
}

template <class W>
std::optional<Strided<W>> Scaled<W>::in_place() const {
  constexpr int kMaxExponent = 400;
  const auto* a = std::get_if<Strided<const W>>(&a_);
  if (a == nullptr || !dense_.takes_in_place(*a) || !has_even_columns() ||
      std::abs(top_) > kMaxExponent)
    return std::nullopt;
  return Strided<W>{const_cast<W*>(a->data), rows,         columns, a->row_stride,
                    a->column_stride,        a->conjugated};
}

template <class W>
void Scaled<W>::copy_to(const typename Dense<W>::Out& to,
                        std::span<const std::uint32_t> column_order, int top,
                        std::span<const std::uint32_t> chosen_rows) const {
  copy(a_, to, {.rows = chosen_rows, .columns = column_order}, top);
}

template <class W>
void Scaled<W>::for_each_tile(
    std::span<const std::uint32_t> column_order,
    const std::function<void(std::uint64_t, const Strided<W>&)>& use) const {
  const std::uint64_t step = std::min(rows, tuning::tile_lines(columns, true));
  const Matrix<W> room = dense_.make(step, columns);
  for (std::uint64_t first = 0; first < rows; first += step) {
    const Strided<W> tile = room.block(0, 0, std::min(step, rows - first), columns);
    std::visit(
        [&](const auto& a) {
          copy(a.block(first, 0, tile.rows, columns), tile, {.columns = column_order},
               Exponents<W>::kTop);
        },
        a_);
    use(first, tile);
  }
}

template <class W>
void Scaled<W>::copy(const typename Dense<W>::In& from, const typename Dense<W>::Out& to,
                     Mapping mapping, int top) const {
  // The power of two may be too large for one double.
  const int shift = top - top_;
  const std::vector<double> half(columns, std::ldexp(1.0, shift / 2));
  mapping.scale = half;
  mapping.factor = std::ldexp(1.0, shift - shift / 2);
  dense_.copy(from, to, mapping);
}

// NOLINTBEGIN(bugprone-macro-parentheses): a type takes none.
#define WARPCOMB_DEFINE(W)                                                                         \
  template class Scaled<W>;                                                                        \
  template std::optional<QrFactors<W>> by_cholesky_qr2(Dense<W>&, Scaled<W>&, const Goal&);        \
  template std::optional<QrFactors<W>> by_shifted_cholesky_qr(Dense<W>&, Scaled<W>&, const Goal&); \
  template QrFactors<W> by_householder(Dense<W>&, Scaled<W>&, bool);                               \
  template bool resolves_values(Dense<W>&, const Strided<W>&);                                     \
  template bool is_resolved_by_gram(Dense<W>&, const Strided<W>&);                                 \
  template bool orthonormalise(Dense<W>&, const Strided<W>&);                                      \
  template void complete(Dense<W>&, const Strided<W>&, std::uint64_t);
// NOLINTEND(bugprone-macro-parentheses)
WARPCOMB_DEFINE(double)
WARPCOMB_DEFINE(Complex<double>)

}  // namespace warpcomb::svd
