// The SVD of an evenly scaled matrix on the CPU, after Golub and Kahan (1965): reflections from
// both sides make it bidiagonal, LAPACK solves that, and the reflections turn its vectors back.
//
// LAPACK's own reduction reads the matrix twice for each column. Ours does so once (Howell and
// others, 2008), and threads share both it and the way back.
#include <algorithm>
#include <utility>

#include "svd/cpu/large/kernels.hpp"
#include "svd/cpu/large/lapack.hpp"
#include "svd/cpu/large/reflection.hpp"
#include "svd/cpu/large/reflectors.hpp"

namespace warpcomb::svd {
namespace {

/// Zeros below it make its columns whole vectors. An odd number of those keeps the columns from
/// competing for the same cache sets.
template <class T>
Matrix<T> make_padded(Workspace& memory, std::uint64_t rows, std::uint64_t columns) {
  const std::uint64_t whole = round_up(rows, kVectorEntries<T>);
  Matrix<T> matrix = make_matrix<T>(memory, whole | kVectorEntries<T>, columns);
  matrix.rows = rows;
  for (std::uint64_t j = 0; j < columns; ++j)
    std::fill(matrix.address(rows, j), matrix.address(whole, j), T{0});
  return matrix;
}

/// A = Q B P*, for a real upper bidiagonal B.
template <class T>
class Bidiagonal {
 public:
  /// It overwrites `a`, which is from make_padded, and whose largest entry is about 1.
  Bidiagonal(Dense<Wide<T>>& dense, Threads* threads, const Strided<T>& a, bool wants_p)
      : diagonal(a.columns),
        above(a.columns),
        memory_(dense.memory),
        threads_(threads),
        a_(a),
        n_(a.columns),
        p_(make_matrix<T>(memory_, n_, wants_p ? n_ : 0)),
        lines_(make_padded<T>(memory_, a.rows, kX + parts_for(0))),
        tau_q_(n_),
        tau_p_(n_) {
    std::fill(lines_.data, lines_.address(0, lines_.columns), T{0});
    for (std::uint64_t k = 0; k < n_; ++k) {
      if (k % 64 == 63) dense.poll();
      clear_column(k);
      if (k + 1 < n_) clear_row(k);
    }
  }

  void multiply_by_q(const Strided<T>& c) const {
    Reflectors<T>{a_, tau_q_.data()}.apply(memory_, threads_, c);
  }
  void multiply_by_p(const Strided<T>& c) const {
    Reflectors<T>{p_.block(1, 0, n_ - 1, n_ - 1), tau_p_.data()}.apply(
        memory_, threads_, c.block(1, 0, n_ - 1, c.columns));
  }

  std::vector<Real<T>> diagonal;
  std::vector<Real<T>> above;

 private:
  /// The columns of lines_, as in BidiagonalPass. There is an x for each part of a pass.
  enum Line : std::uint64_t { kY, kV, kXBefore, kZeros, kX };

  [[nodiscard]] T* line(std::uint64_t index) const { return lines_.address(0, index); }
  [[nodiscard]] const T* u_before(std::uint64_t k) const {
    return k == 0 ? line(kZeros) : a_.address(0, k - 1);
  }

  [[nodiscard]] std::uint64_t parts_for(std::uint64_t k) const {
    const std::uint64_t bytes = (a_.rows - k) * (n_ - k) * sizeof(T);
    if (bytes < tuning::kMinSharedPassBytes) return 1;
    return 2 * std::clamp<std::uint64_t>(bytes / tuning::kMinSharedPassBytes / 4, 1, 8);
  }

  /// Brings column k up to date, and leaves its reflector there.
  void clear_column(std::uint64_t k) {
    T* __restrict column = a_.address(0, k);
    const T* __restrict u = u_before(k);
    const T* __restrict x = line(kXBefore);
    const T y = line(kY)[k];
    const T v = conjugate(line(kV)[k]);
    for (std::uint64_t i = k; i < a_.rows; ++i) column[i] = column[i] - u[i] * y - x[i] * v;
    std::fill_n(column, k, T{0});
    tau_q_[k] = make_reflector(column + k, a_.rows - k, diagonal[k]);
  }

  /// The pass multiplies the matrix by the row as it is, since the row's norm is not yet known. The
  /// reflector differs from that only in scale and in its first entry.
  void clear_row(std::uint64_t k) {
    pass_columns(k);
    const T* y = line(kY);
    T* v = line(kV);
    T along{0};
    for (std::uint64_t j = k + 1; j < n_; ++j) along = along + y[j] * v[j];
    const T head = v[k + 1];
    tau_p_[k] = make_reflector(v + k + 1, n_ - k - 1, above[k]);
    if (p_.columns != 0) std::copy(v + k + 1, v + n_, std::fill_n(p_.address(0, k), k + 1, T{0}));

    const Real<T> image = above[k];
    const T gap = head - T{image};
    const T scale = image == 0 ? T{0} : tau_p_[k] * conjugate(gap) * (1 / square(gap));
    along = along - y[k + 1] * image;
    const T* __restrict u = a_.address(0, k);
    const T* __restrict next = a_.address(0, k + 1);
    const T* __restrict product = line(kX);
    T* __restrict x = line(kXBefore);
    x[k] = T{0};
    for (std::uint64_t i = k + 1; i < a_.rows; ++i)
      x[i] = (product[i] - next[i] * image - u[i] * along) * scale;
  }

  /// Steps go right and left in turn, so each begins with the columns that are still in the cache.
  void pass_columns(std::uint64_t k) {
    const std::uint64_t parts = parts_for(k);
    const Strided<T> whole = a_.block(0, 0, round_up(a_.rows, kVectorEntries<T>), n_);
    const auto pass_part = [&](std::size_t turn) {
      const std::uint64_t part = k % 2 == 0 || parts <= 2 ? turn : parts - 1 - turn;
      T* x = line(kX + part);
      std::fill(x + k / kVectorEntries<T> * kVectorEntries<T>, x + whole.rows, T{0});
      const auto edge = [&](std::uint64_t i) { return k + 1 + (n_ - k - 1) * i / parts; };
      pass_bidiagonal<T>({whole, k, tau_q_[k], u_before(k), line(kXBefore), a_.address(0, k), x,
                          line(kY), line(kV)},
                         edge(part), edge(part + 1), k % 2 != 0);
    };
    parts == 1 ? pass_part(0) : share(threads_, parts, pass_part);
    for (std::uint64_t part = 1; part < parts; ++part)
      std::transform(line(kX) + k, line(kX) + a_.rows, line(kX + part) + k, line(kX) + k,
                     std::plus{});
  }

  Workspace& memory_;
  Threads* threads_;
  Strided<T> a_;
  std::uint64_t n_;
  Matrix<T> p_;
  Matrix<T> lines_;
  std::vector<T> tau_q_;
  std::vector<T> tau_p_;
};

/// LAPACK solves small blocks by QR steps. Where values cluster those are many, and each cosine
/// that rounds to 1 lengthens the vectors.
template <class R>
void normalise(const Strided<R>& u) {
  const std::uint64_t n = u.columns;
  for (std::uint64_t j = 0; j < n; ++j) {
    const R scale = 1 / std::sqrt(sum_of_squares(u.address(0, j), n));
    for (R& entry : std::span(u.address(0, j), n)) entry *= scale;
  }
}

/// A real square matrix as numbers of type T, with zeros below it.
template <class T>
Matrix<T> extended(Workspace& memory, Threads* threads, const Strided<Real<T>>& from,
                   std::uint64_t rows) {
  constexpr std::uint64_t kTile = 64;
  const Matrix<T> to = make_padded<T>(memory, rows, from.columns);
  share_pieces(from.rows > 2 * kTile ? threads : nullptr, from.columns, kTile,
               [&](std::uint64_t first, std::uint64_t count) {
                 for (std::uint64_t top = 0; top < from.rows; top += kTile) {
                   for (std::uint64_t j = first; j < first + count; ++j) {
                     for (std::uint64_t i = top; i < std::min(top + kTile, from.rows); ++i)
                       *to.address(i, j) = T{*from.address(i, j)};
                   }
                 }
                 for (std::uint64_t j = first; j < first + count; ++j)
                   std::fill(to.address(from.rows, j), to.address(rows, j), T{0});
               });
  return to;
}

template <class T>
Matrix<Wide<T>> widened(Dense<Wide<T>>& dense, const Matrix<T>& matrix) {
  if constexpr (std::is_same_v<T, Wide<T>>)
    return matrix;
  else
    return dense.copy_of(matrix.read_only(), matrix.rows, matrix.columns);
}

template <class T>
std::optional<Decomposition<Wide<T>>> solve_in_type(Dense<Wide<T>>& dense, Threads* threads,
                                                    const EvenMatrix<Wide<T>>& even,
                                                    const Goal& goal) {
  using R = Real<T>;
  Workspace& memory = dense.memory;
  const std::uint64_t n = even.columns;
  Matrix<T> a = make_padded<T>(memory, even.rows, n);
  even.copy_to(a);
  std::optional<TallQr<T>> qr;
  if (static_cast<double>(a.rows) > tuning::kMaxBidiagonalAspect * static_cast<double>(n)) {
    qr.emplace(memory, threads, std::exchange(a, make_padded<T>(memory, n, n)));
    for (std::uint64_t j = 0; j < n; ++j) std::copy_n(qr->r().address(0, j), n, a.address(0, j));
  }
  Bidiagonal<T> b(dense, threads, a, goal.wants_right);
  const bool wants_vectors = goal.wants_left || goal.wants_right;
  const Matrix<R> u = wants_vectors ? make_matrix<R>(memory, n, n) : Matrix<R>{};
  const Matrix<R> vt = wants_vectors ? make_matrix<R>(memory, n, n) : Matrix<R>{};
  if (!lapack::decompose_bidiagonal(memory, b.diagonal, b.above, u.data, vt.data))
    return std::nullopt;

  if (wants_vectors) normalise<R>(u);

  Decomposition<Wide<T>> found;
  found.values.assign(b.diagonal.begin(), b.diagonal.end());
  found.noise = 16 * kEpsilon<T> * found.values[0];
  if (goal.wants_right) {
    const Matrix<T> right = extended<T>(memory, threads, vt.adjoint(), n);
    b.multiply_by_p(right);
    found.right = widened(dense, right);
  }
  if (!goal.wants_left) return found;
  Matrix<T> left = extended<T>(memory, threads, u, a.rows);
  b.multiply_by_q(left);
  if (qr) {
    const Matrix<T> small = std::exchange(left, make_padded<T>(memory, even.rows, n));
    qr->multiply(small, left);
  }
  found.left = widened(dense, left);
  return found;
}

}  // namespace

template <class W>
std::optional<Decomposition<W>> decompose_by_bidiagonal(Dense<W>& dense, Threads* threads,
                                                        const EvenMatrix<W>& a, const Goal& goal) {
  return a.suits_single ? solve_in_type<Narrow<W>>(dense, threads, a, goal)
                        : solve_in_type<W>(dense, threads, a, goal);
}

template std::optional<Decomposition<double>> decompose_by_bidiagonal(Dense<double>&, Threads*,
                                                                      const EvenMatrix<double>&,
                                                                      const Goal&);
template std::optional<Decomposition<Complex<double>>> decompose_by_bidiagonal(
    Dense<Complex<double>>&, Threads*, const EvenMatrix<Complex<double>>&, const Goal&);

}  // namespace warpcomb::svd
