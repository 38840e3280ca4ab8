// Work is cut into pieces by its size alone, so the number of threads changes no result.
#include <algorithm>
#include <cstring>

#include "core/memory.hpp"
#include "svd/cpu_sweeps.hpp"
#include "svd/lapack.hpp"
#include "svd/signs.hpp"

namespace warpcomb::svd {
namespace {

constexpr std::uint64_t kMostPieces = 32;
constexpr std::uint64_t kLeastPiece = 256;
constexpr std::uint64_t kTile = 32;

template <class W>
class CpuDense final : public Dense<W> {
  using Lapack = lapack::Routines<W>;
  using typename Dense<W>::In;
  using typename Dense<W>::Out;

 public:
  explicit CpuDense(Threads* threads) : threads_(threads) {}

  void poll() override {
    if (threads_ != nullptr) threads_->poll();
  }
  std::shared_ptr<void> allocate(std::size_t bytes) override {
    return allocate_on_host(bytes, "the working copy");
  }
  void transfer(const void* from, std::size_t bytes, void* to) override {
    std::memcpy(to, from, bytes);
  }

  void copy(const In& from, const Out& to, const Mapping& mapping) override {
    const MappingView view =
        mapping.view([](auto list) { return list.empty() ? nullptr : list.data(); });
    std::visit(
        [&](const auto& source, const auto& target) {
          in_pieces(target.rows, [&](std::uint64_t first, std::uint64_t count) {
            copy_rows(source, target, view, first, first + count);
          });
        },
        from, to);
  }

  void fill(const Strided<W>& matrix, double diagonal, double elsewhere) override {
    for (std::uint64_t j = 0; j < matrix.columns; ++j) {
      std::fill_n(matrix.address(0, j), matrix.rows, W{elsewhere});
      if (j < matrix.rows) matrix.set(j, j, W{diagonal});
    }
  }

  std::vector<int> exponents(const In& matrix) override {
    return std::visit([](const auto& m) { return column_exponents(m); }, matrix);
  }

  std::vector<double> squared_norms(const Strided<W>& matrix) override {
    std::vector<double> sums(matrix.columns);
    for (std::uint64_t j = 0; j < matrix.columns; ++j)
      sums[j] = sum_of_squares(matrix.address(0, j), matrix.rows);
    return sums;
  }

  void fix_signs(const Strided<W>& v, const Strided<W>& u, double tie) override {
    for (std::uint64_t j = 0; j < v.columns; ++j) fix_sign(v, u, j, tie);
  }

  void multiply(const Strided<W>& a, const Strided<W>& b, const Strided<W>& c,
                double keep) override {
    in_pieces(c.rows, [&](std::uint64_t first, std::uint64_t count) {
      Lapack::multiply(a.block(first, 0, count, a.columns), b, c.block(first, 0, count, c.columns),
                       keep);
    });
  }

  bool factor_gram(const Strided<W>& a, const Strided<W>& r) override {
    const std::uint64_t n = a.columns;
    const std::uint64_t step = std::max({4 * kLeastPiece, 4 * n, ceil_div(a.rows, kMostPieces)});
    const std::uint64_t pieces = ceil_div(a.rows, step);
    const Matrix<W> parts = this->make(n, n * (pieces - 1));
    const auto part = [&](std::uint64_t i) {
      return i == 0 ? r : parts.block(0, (i - 1) * n, n, n);
    };
    share(threads_, pieces, [&](std::size_t i) {
      Lapack::gram(a.block(i * step, 0, std::min(step, a.rows - i * step), n), part(i));
    });
    for (std::uint64_t piece = 1; piece < pieces; ++piece) {
      for (std::uint64_t j = 0; j < n; ++j) {
        std::transform(r.address(0, j), r.address(j + 1, j), part(piece).address(0, j),
                       r.address(0, j), std::plus{});
      }
    }
    return Lapack::cholesky(r);
  }

  void divide(Side side, const Strided<W>& triangle, const Strided<W>& b) override {
    in_pieces(side == Side::left ? b.columns : b.rows,
              [&](std::uint64_t first, std::uint64_t count) {
                Lapack::divide(side, triangle,
                               side == Side::left ? b.block(0, first, b.rows, count)
                                                  : b.block(first, 0, count, b.columns));
              });
  }

  std::vector<std::uint32_t> factor_qr(const Strided<W>& a, W* tau) override {
    return Lapack::factor_qr(a, tau);
  }
  void expand_q(const Strided<W>& a, std::uint64_t count, const W* tau) override {
    Lapack::expand_q(a, count, tau);
  }

  [[nodiscard]] std::uint64_t column_multiple(std::uint64_t /*columns*/) const override {
    return kCpuBlock;
  }
  [[nodiscard]] bool prefers_blocks(std::uint64_t columns) const override {
    return kIsComplex<W> && columns > 128;
  }
  Progress<double> sweep_pairs(Rotated<W>& x) override { return CpuSweeps<W>::pairs(x, threads_); }
  Progress<double> sweep_blocks(Rotated<W>& x) override {
    return CpuSweeps<W>::blocks(x, threads_);
  }

 private:
  template <class Piece>
  void in_pieces(std::uint64_t size, const Piece& piece) {
    const std::uint64_t step =
        round_up(std::max(kLeastPiece, ceil_div(size, 8 * kMostPieces)), kTile);
    share(threads_, ceil_div(size, step),
          [&](std::size_t i) { piece(i * step, std::min(step, size - i * step)); });
  }

  /// A few rows at a time, which suits either order of storage.
  template <class From, class To>
  static void copy_rows(const Strided<const From> from, const Strided<To> to,
                        const MappingView view, std::uint64_t begin, std::uint64_t end) {
    for (std::uint64_t first = begin; first < end; first += kTile) {
      for (std::uint64_t j = 0; j < to.columns; ++j) {
        for (std::uint64_t i = first; i < std::min(end, first + kTile); ++i)
          to.set(i, j, view.entry<To>(from, i, j));
      }
    }
  }

  template <class T>
  static std::vector<int> column_exponents(const Strided<const T> m) {
    std::vector<Real<T>> largest(m.columns);
    const auto note = [&](std::uint64_t i, std::uint64_t j) {
      largest[j] = std::max(largest[j], largest_part(*m.address(i, j)));
    };
    if (std::abs(m.row_stride) < std::abs(m.column_stride)) {
      for (std::uint64_t first = 0; first < m.columns; first += 4) {
        for (std::uint64_t i = 0; i < m.rows; ++i) {
          for (std::uint64_t j = first; j < std::min(m.columns, first + 4); ++j) note(i, j);
        }
      }
    } else {
      for (std::uint64_t i = 0; i < m.rows; ++i) {
        for (std::uint64_t j = 0; j < m.columns; ++j) note(i, j);
      }
    }
    std::vector<int> exponents(m.columns);
    std::ranges::transform(largest, exponents.begin(), exponent_of<Real<T>>);
    return exponents;
  }

  /// By halves, so that the error grows with the logarithm of the length.
  static double sum_of_squares(const W* x, std::uint64_t count) {
    if (count > kTile)
      return sum_of_squares(x, count / 2) + sum_of_squares(x + count / 2, count - count / 2);
    double sum = 0;
    for (std::uint64_t i = 0; i < count; ++i) sum += square(x[i]);
    return sum;
  }

  Threads* threads_;
};

}  // namespace

template <class W>
std::unique_ptr<Dense<W>> dense_on_cpu(Threads* threads) {
  return std::make_unique<CpuDense<W>>(threads);
}

template std::unique_ptr<Dense<double>> dense_on_cpu(Threads*);
template std::unique_ptr<Dense<Complex<double>>> dense_on_cpu(Threads*);

}  // namespace warpcomb::svd
