#include "svd/large/lanczos.hpp"

#include <numeric>
#include <utility>

#include "svd/large/precondition.hpp"
#include "svd/large/solve.hpp"

namespace warpcomb::svd {
namespace {

/// The share of the largest value down to which one run resolves the others. If smaller ones are
/// wanted, the run locks those above kLockedShare, and the next works without their directions.
constexpr double kRunShare = 1e-6, kLockedShare = 1e-3;
constexpr double kRounding = 64 * kEpsilon<double>;

template <class W>
Strided<W> columns_of(const Strided<W>& m, std::uint64_t first, std::uint64_t count) {
  return m.block(0, first, m.rows, count);
}

template <class W>
class Lanczos {
 public:
  Lanczos(Dense<W>& dense, const LanczosJob<W>& job)
      : dense_(dense),
        job_(job),
        most_(std::min(job.size - job.block,
                       3 * job.count + std::max<std::uint64_t>(256, 5 * job.block))),
        basis_(dense.make(job.size, most_ + job.block)),
        projection_(dense.make(most_, most_)) {}

  Eigenpairs<W> solve() {
    while (values_.size() < job_.count) {
      if (!run()) return {};
    }
    const std::vector<std::uint32_t> order = descending_order(values_);
    std::ranges::sort(values_, std::greater{});
    return {dense_.copy_of(basis_.read_only(), job_.size, job_.count, {.columns = order}), values_};
  }

 private:
  /// The columns after the locked ones.
  [[nodiscard]] Strided<W> active(std::uint64_t first, std::uint64_t count) const {
    return columns_of<W>(basis_, values_.size() + first, count);
  }

  /// From a random block, until it can lock some more pairs.
  bool run() {
    const std::uint64_t b = job_.block;
    const std::uint64_t wanted = job_.count - values_.size();
    const std::uint64_t room = most_ - values_.size();
    dense_.fill(projection_, 0, 0);
    randomise(active(0, b));
    if (!orthonormalise_after(0)) return false;
    magnitude_ = std::max(magnitude_along(active(0, b)), 1e-120);
    Pace pace{ceil_div(wanted, b) + (dense_.memory.device() == Bytes::kHost ? 2 : 5)};
    for (std::uint64_t size = b; (spent_ += static_cast<double>(b)) <= job_.budget; size += b) {
      dense_.poll();
      const Matrix<W> coupling = extend(size);
      if (coupling.data == nullptr) return false;
      const bool is_full = size + b > room;
      if (++pace.steps < pace.next && !is_full) continue;
      const std::uint64_t kept =
          is_full ? std::min(size - b, wanted + (size - wanted) / 4) : wanted;
      const Eigenpairs<W> ritz =
          dense_.largest_eigenpairs(projection_.block(0, 0, size, size), kept);
      if (ritz.values.empty()) return false;
      const std::uint64_t count = count_to_lock(ritz.values, wanted);
      const double excess = excess_of(ritz, coupling, count, count == wanted);
      if (excess <= 1) {
        turn(ritz.vectors.first_columns(count));
        if (count < wanted && ritz.values[count] < kLockedShare * ritz.values[0]) polish(count);
        for (const double value : std::span(ritz.values).first(count))
          values_.push_back(value <= square(kRounding) * magnitude_ ? 0 : value);
        return true;
      }
      const double needed = pace.plan(excess) * static_cast<double>(b);
      if (job_.gives_up_early && needed > job_.budget - spent_) return false;
      if (!is_full) continue;
      restart(ritz, size);
      size = kept;
    }
    return false;
  }

  /// The magnitude of the columns that are not locked away, as random vectors without the locked
  /// directions show it.
  double magnitude_along(const Strided<W>& random) {
    const std::vector<double> squares = dense_.squared_norms(
        dense_.copy_of(random.adjoint().read_only(), random.columns, random.rows));
    return std::inner_product(squares.begin(), squares.end(), job_.magnitudes.begin(), 0.0) *
           static_cast<double>(random.rows) / static_cast<double>(random.columns);
  }

  /// A step of the power method for the first `count` active columns. Their tiny entries then have
  /// digits too, or else a far larger column of A would leak into the next run.
  void polish(std::uint64_t count) {
    const Matrix<W> image = job_.apply(active(0, count));
    for (int pass = 0; pass < 2 && !values_.empty(); ++pass) remove_basis(image, 0);
    std::vector<double> scale = dense_.squared_norms(image);
    for (double& each : scale) each = 1 / std::sqrt(each);
    dense_.copy(image.read_only(), image, {.scale = scale});
    if (orthonormalise<W>(dense_, image)) dense_.copy(image.read_only(), active(0, count), {});
  }

  /// When to look at the Ritz pairs next, since that can cost many steps.
  struct Pace {
    /// Returns the steps that would remain at the latest rate; 0 if there is none yet.
    double plan(double excess) {
      const double rate = std::log(last_excess / excess) / static_cast<double>(steps - last);
      const double needed = last != 0 && rate > 0 ? std::log(excess) / rate : INFINITY;
      next = steps + static_cast<std::uint64_t>(
                         std::ceil(std::min(needed, 0.4 * static_cast<double>(steps))));
      last_excess = excess;
      return std::exchange(last, steps) == 0 ? 0 : needed;
    }

    std::uint64_t next;
    std::uint64_t steps = 0;
    std::uint64_t last = 0;
    double last_excess = 1;
  };

  /// Multiplies the last block of the first `size` active columns, and makes the next block of what
  /// is new in the result. Returns the result's parts along that block, or nothing.
  Matrix<W> extend(std::uint64_t size) {
    const std::uint64_t b = job_.block;
    const Matrix<W> image = job_.apply(active(size - b, b));
    const Matrix<W> along = remove_basis(image, size);
    dense_.copy(along.block(values_.size(), 0, size, b).read_only(),
                projection_.block(0, size - b, size, b), {});
    const Strided<W> next = active(size, b);
    if (!span_range(image, next) || !orthonormalise_after(size)) return {};
    return dense_.product(next.adjoint(), image);
  }

  /// Subtracts the parts along the locked columns and `size` active ones, and returns them.
  Matrix<W> remove_basis(const Strided<W>& x, std::uint64_t size) {
    const Strided<W> q = basis_.first_columns(values_.size() + size);
    const Matrix<W> along = dense_.product(q.adjoint(), x);
    dense_.multiply(q, dense_.copy_of(along.read_only(), along.rows, along.columns, {.factor = -1}),
                    x, 1);
    return along;
  }

  /// Fills `to` with nearly orthonormal columns that span those of `x`. Where those are dependent,
  /// the basis has closed on an invariant subspace, and random columns carry on.
  bool span_range(const Matrix<W>& x, const Strided<W>& to) {
    const double noise = square(kEpsilon<W>) * magnitude_;
    const Matrix<W> r = dense_.make(x.columns, x.columns);
    if (dense_.factor_gram(x, r)) {
      std::vector<double> pivots;
      for (const W entry : dense_.fetch(r.diagonal())) pivots.push_back(real_part(entry));
      if (const auto [least, most] = std::ranges::minmax(pivots);
          least > std::max(1e-5 * most, noise)) {
        dense_.copy(x.read_only(), to, {});
        dense_.divide(Side::right, r, to);
        return true;
      }
    }
    const auto range =
        decompose_tall<W>(dense_, x.read_only(), {Method::automatic, false, true, false});
    if (!range) return false;
    const double least = std::max(kRounding * range->values[0], noise);
    const auto rank = static_cast<std::uint64_t>(
        std::ranges::count_if(range->values, [&](double value) { return value > least; }));
    dense_.copy(range->left.read_only(), to, {});
    if (rank < to.columns) randomise(columns_of(to, rank, to.columns - rank));
    return true;
  }

  /// Makes the block after `size` active columns orthonormal, and orthogonal to all before it. A
  /// pass is the last if it takes little away. What one leaves of a locked direction
  /// would still show, once A has magnified it.
  bool orthonormalise_after(std::uint64_t size) {
    const Strided<W> block = active(size, job_.block);
    for (int pass = 0; pass < 4; ++pass) {
      double taken = 0;
      if (values_.size() + size != 0) {
        for (const double part : dense_.squared_norms(remove_basis(block, size))) taken += part;
      }
      if (!orthonormalise(dense_, block))
        randomise(block);
      else if (taken < 0.25 && (pass != 0 || values_.empty()))
        return true;
    }
    return false;
  }

  /// Columns of about unit length.
  void randomise(const Strided<W>& to) {
    const double unit = std::sqrt(3 / static_cast<double>(to.rows)) * 0x1p-31;
    std::vector<W> values(to.rows * to.columns);
    for (W& value : values) value = W{unit * static_cast<std::int32_t>(split_mix(++draws_))};
    dense_.copy(dense_.place(values, to.rows).read_only(), to, {});
  }

  /// A block finds no more copies of a value than it has columns. So after as many, a new run looks
  /// for more, before smaller values take their places.
  [[nodiscard]] std::uint64_t count_to_lock(const std::vector<double>& values,
                                            std::uint64_t wanted) const {
    constexpr double kEqual = 1 - 1e-6;
    if (values[0] <= square(kRounding) * magnitude_) return wanted;
    const bool resolves_all = values[wanted - 1] >= kRunShare * values[0];
    for (std::uint64_t j = 1; j < wanted; ++j) {
      if (!resolves_all && values[j] < kLockedShare * values[0]) return j;
      if (j >= job_.block && values[j - 1] > kEqual * values[j - job_.block] &&
          values[j] < kEqual * values[j - 1])
        return j;
    }
    return wanted;
  }

  /// The most by which a residual of the first `count` exceeds its bound. Before a further run,
  /// that is the rounding error.
  double excess_of(const Eigenpairs<W>& ritz, const Strided<W>& coupling, std::uint64_t count,
                   bool is_last) {
    const std::vector<double> squares = dense_.squared_norms(dense_.product(
        coupling, ritz.vectors.block(ritz.vectors.rows - job_.block, 0, job_.block, count)));
    const double rounding = kRounding * std::sqrt(magnitude_) *
                            std::sqrt(std::max(ritz.values[0], square(kRounding) * magnitude_));
    double excess = 0;
    for (std::uint64_t j = 0; j < count; ++j) {
      const double bound = std::max(rounding, is_last ? job_.tolerance * ritz.values[j] : 0);
      excess = std::max(excess, std::sqrt(squares[j]) / bound);
    }
    return excess;
  }

  /// Puts these combinations of the active columns first among them.
  void turn(const Strided<W>& weights) {
    dense_.copy(dense_.product(active(0, weights.rows), weights).read_only(),
                active(0, weights.columns), {});
  }

  /// Keeps the Ritz vectors, and the block that comes next.
  void restart(const Eigenpairs<W>& ritz, std::uint64_t size) {
    const std::uint64_t kept = ritz.values.size();
    turn(ritz.vectors);
    dense_.copy(active(size, job_.block).read_only(), active(kept, job_.block), {});
    dense_.fill(projection_, 0, 0);
    const std::vector<W> values(ritz.values.begin(), ritz.values.end());
    dense_.copy(dense_.place(values, kept).read_only(),
                projection_.block(0, 0, kept, kept).diagonal(), {});
  }

  Dense<W>& dense_;
  const LanczosJob<W>& job_;
  std::uint64_t most_;
  Matrix<W> basis_;             // The locked vectors, and then the active ones.
  Matrix<W> projection_;        // Of A* A on the active ones: the upper triangle.
  std::vector<double> values_;  // Of the locked ones.
  double magnitude_ = 0;        // For this run.
  double spent_ = 0;
  std::uint64_t draws_ = 0;
};

}  // namespace

template <class W>
Eigenpairs<W> by_lanczos(Dense<W>& dense, const LanczosJob<W>& job) {
  return Lanczos<W>(dense, job).solve();
}

template Eigenpairs<double> by_lanczos(Dense<double>&, const LanczosJob<double>&);
template Eigenpairs<Complex<double>> by_lanczos(Dense<Complex<double>>&,
                                                const LanczosJob<Complex<double>>&);

}  // namespace warpcomb::svd
