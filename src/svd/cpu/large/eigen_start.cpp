// The eigenvectors of a Gram matrix on the CPU, from its tridiagonal form.
//
// Those that precondition the sweeps need not be accurate, so their solver is our own: QL steps
// give the values, and inverse iteration the vectors. Those of close values come out mixed, and are
// only made orthogonal.
//
// With dsyevd in its place, the whole SVD of a square matrix takes 40% longer at 128 columns, 34%
// at 256, 16% at 512 and 3% at 1024; that of 20,000 x 128 takes as long (random float64, one thread
// of an AMD EPYC, Zen 5, with Debian 12's OpenBLAS).
#include <algorithm>
#include <array>

#include "svd/cpu/large/kernels.hpp"
#include "svd/cpu/large/lapack.hpp"
#include "svd/cpu/large/tridiagonal.hpp"
#include "svd/large/precondition.hpp"

namespace warpcomb::svd {
namespace {

constexpr std::size_t kSide = 8;  // The vectors that are found side by side.

/// One step with Wilkinson's shift, on the rows from `first` to `last`. It takes the `squares` of
/// the entries below the diagonal, and so needs no roots (Pal, Walker and Kahan).
void step_ql(double* diagonal, double* squares, std::size_t first, std::size_t last) {
  const double gap = (diagonal[first + 1] - diagonal[first]) / 2;
  const double shift =
      diagonal[first] -
      squares[first] / (gap + std::copysign(std::sqrt(square(gap) + squares[first]), gap));
  double sine = 0;  // This, the cosine and the pivot are squares too.
  double cosine = 1;
  double carried = diagonal[last] - shift;
  double pivot = square(carried);
  for (std::size_t i = last; i-- > first;) {
    const double length = pivot + squares[i];
    const double limit = cosine * squares[i];
    const double former = carried;
    squares[i + 1] = sine * length;
    cosine = pivot / length;
    sine = squares[i] / length;
    carried = cosine * (diagonal[i] - shift) - sine * former;
    diagonal[i + 1] = former + (diagonal[i] - carried);
    pivot = cosine > 1e-100 ? square(carried) * (length / pivot) : limit;
  }
  diagonal[first] = shift + carried;
  squares[first] = sine * pivot;
}

/// A value that does not converge is left as it is.
std::vector<double> find_values(Tridiagonal t) {
  constexpr int kMaxSteps = 30;
  const double slight = square(t.noise / 4);
  std::vector<double>& squares = t.below;
  for (double& entry : squares) entry *= entry;
  for (std::size_t first = 0; first < squares.size(); ++first) {
    for (int step = 0; step < kMaxSteps && squares[first] > slight; ++step) {
      std::size_t last = first;
      while (squares[last] > slight) ++last;
      step_ql(t.diagonal.data(), squares.data(), first, last);
    }
  }
  if (!std::ranges::all_of(t.diagonal, [](double x) { return std::isfinite(x); })) return {};
  std::ranges::sort(t.diagonal, std::greater{});
  return t.diagonal;
}

/// Two rounds of inverse iteration from random vectors, for kSide values side by side. The shifts
/// are a little off, so that values which rounding cannot part are all magnified alike, and get
/// independent vectors.
template <class W>
void iterate(const Tridiagonal& t, const std::vector<double>& values, std::size_t first,
             const Strided<W>& to) {
  using Row = std::array<double, kSide>;
  const std::size_t n = values.size();
  std::vector<Row> inverses(n + 1);  // Of the pivots. These two begin with a row of zeros.
  std::vector<Row> x(n + 2);
  const auto above = [&](std::size_t i) { return i == 0 ? 0 : t.below[i - 1]; };
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t k = 0; k < kSide; ++k) {
      const double shift = values[std::min(first + k, n - 1)] + 16 * t.noise;
      const double pivot = t.diagonal[i] - shift - square(above(i)) * inverses[i][k];
      inverses[i + 1][k] = 1 / (std::abs(pivot) < t.noise ? t.noise : pivot);
      x[i + 1][k] = static_cast<std::int32_t>(split_mix((first + k) * n + i));
    }
  }
  for (int round = 0; round < 2; ++round) {
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t k = 0; k < kSide; ++k) x[i + 1][k] -= above(i) * inverses[i][k] * x[i][k];
    }
    for (std::size_t i = n; i > 0; --i) {
      for (std::size_t k = 0; k < kSide; ++k)
        x[i][k] = (x[i][k] - t.below[i - 1] * x[i + 1][k]) * inverses[i][k];
    }
  }
  for (std::size_t k = 0; k < std::min(kSide, n - first); ++k) {
    double sum = 0;
    for (const Row& row : x) sum += square(row[k]);
    const double scale = 1 / std::sqrt(sum);
    for (std::size_t i = 0; i < n; ++i) to.set(i, first + k, W{x[i + 1][k] * scale});
  }
}

}  // namespace

template <class W>
Eigenpairs<W> CpuEigen<W>::rough(Dense<W>& dense, Threads* threads, const Strided<W>& a) {
  const std::uint64_t n = a.columns;
  if (n < tuning::kMinCpuBand) return {};
  Reduction<W> reduction(dense, threads, n, [&](const Strided<W>& to) { dense.gram(a, to, 0); });
  Eigenpairs<W> found{dense.make(n, n), find_values(reduction.form())};
  if (found.values.empty()) return {};
  share(threads, ceil_div(n, kSide), [&](std::size_t i) {
    iterate<W>(reduction.form(), found.values, i * kSide, found.vectors);
  });
  if (!orthonormalise<W>(dense, found.vectors)) return {};
  reduction.restore(found.vectors);
  return found;
}

template <class W>
Eigenpairs<W> CpuEigen<W>::largest(Dense<W>& dense, Threads* threads, const Strided<W>& gram,
                                   std::uint64_t count) {
  const std::uint64_t n = gram.columns;
  Reduction<W> reduction(dense, threads, n,
                         [&](const Strided<W>& to) { dense.copy(gram.read_only(), to, {}); });
  const Tridiagonal& form = reduction.form();
  const Matrix<double> ascending = make_matrix<double>(dense.memory, n, count);
  Eigenpairs<W> found{
      dense.make(n, count),
      lapack::decompose_tridiagonal(dense.memory, form.diagonal, form.below, ascending)};
  if (found.values.empty()) return {};
  std::ranges::reverse(found.values);
  for (std::uint64_t j = 0; j < count; ++j) {
    found.values[j] *= form.unit;
    std::copy_n(ascending.address(0, count - 1 - j), n, found.vectors.address(0, j));
  }
  reduction.restore(found.vectors);
  return found;
}

template struct CpuEigen<double>;
template struct CpuEigen<Complex<double>>;

}  // namespace warpcomb::svd
