// Dense on the CPU. Work is cut into pieces by its size alone, so the number of threads changes no
// result.
#include <algorithm>
#include <mutex>
#include <utility>

#include "svd/common/signs.hpp"
#include "svd/cpu/large/kernels.hpp"
#include "svd/cpu/large/lapack.hpp"
#include "svd/cpu/large/reflection.hpp"
#include "svd/cpu/large/reflectors.hpp"

namespace warpcomb::svd {
namespace {

constexpr std::uint64_t kTile = 32;  // Entries, of which pieces are a multiple.

template <class W>
class CpuDense final : public Dense<W> {
  using Lapack = lapack::Routines<W>;
  using typename Dense<W>::In;
  using typename Dense<W>::Out;

 public:
  CpuDense(Workspace& memory, Threads* threads) : Dense<W>(memory), threads_(threads) {}

  void poll() override {
    if (threads_ != nullptr) threads_->poll();
  }

  void copy(const In& from, const Out& to, const Mapping& mapping) override {
    const MappingView view =
        mapping.view([](auto list) { return list.empty() ? nullptr : list.data(); });
    in_pieces(std::visit([](const auto& m) { return m.rows; }, to),
              [&](std::uint64_t first, std::uint64_t count) {
                CpuCopy<W>::rows(from, to, view, first, first + count);
              });
  }

  void fill(const Strided<W>& matrix, double diagonal, double elsewhere) override {
    for_each_column(matrix.rows, matrix.columns, [&](std::uint64_t j) {
      std::fill_n(matrix.address(0, j), matrix.rows, W{elsewhere});
      if (j < matrix.rows) matrix.set(j, j, W{diagonal});
    });
  }

  std::vector<int> exponents(const In& matrix) override {
    return std::visit([&](const auto& m) { return column_exponents(m); }, matrix);
  }

  std::vector<double> squared_norms(const Strided<W>& matrix) override {
    std::vector<double> sums(matrix.columns);
    for_each_column(matrix.rows, matrix.columns, [&](std::uint64_t j) {
      sums[j] = sum_of_squares(matrix.address(0, j), matrix.rows);
    });
    return sums;
  }

  void fix_signs(const Strided<W>& v, const Strided<W>& u, double tie) override {
    for_each_column(v.rows + u.rows, v.columns, [&](std::uint64_t j) { fix_sign(v, u, j, tie); });
  }

  void multiply(const Strided<W>& a, const Strided<W>& b, const Strided<W>& c,
                double keep) override {
    CpuProducts<W>::multiply(threads_, a, b, c, keep);
  }

  void multiply_into(const Strided<W>& a, const Strided<W>& b, const Out& c) override {
    CpuProducts<W>::multiply_into(threads_, a, b, c);
  }
  [[nodiscard]] bool takes_in_place(const Strided<const W>& a) const override {
    const auto spans = [](std::int64_t stride, std::uint64_t length) {
      return stride > 1 && stride <= INT_MAX && std::cmp_greater_equal(stride, length);
    };
    if (a.column_stride == 1) return spans(a.row_stride, a.columns);
    return a.row_stride == 1 && spans(a.column_stride, a.rows) && !(kIsComplex<W> && a.conjugated);
  }

  void gram(const Strided<W>& a, const Strided<W>& to, double keep) override {
    CpuProducts<W>::gram(*this, threads_, a, to, keep);
  }
  bool cholesky(const Strided<W>& r) override { return Lapack::cholesky(r); }

  void divide(Side side, const Strided<W>& triangle, const Strided<W>& b) override {
    CpuProducts<W>::divide(threads_, side, triangle, b);
  }

  std::vector<std::uint32_t> factor_qr(const Strided<W>& a, W* tau) override {
    return CpuHouseholder<W>::factor(*this, threads_, a, tau);
  }
  void reduce_rows(const Matrix<W>& a, const Strided<W>& to) override {
    copy(TallQr<W>(this->memory, threads_, a).r().read_only(), to, {});
  }
  void expand_q(const Strided<W>& a, std::uint64_t count, const W* tau) override {
    CpuHouseholder<W>::expand(*this, threads_, a, count, tau);
  }

  Eigenpairs<W> largest_eigenpairs(const Strided<W>& gram, std::uint64_t count) override {
    return CpuEigen<W>::largest(*this, threads_, gram, count);
  }
  [[nodiscard]] bool has_bidiagonal_route() const override { return true; }
  std::optional<Decomposition<W>> decompose_even(const EvenMatrix<W>& a,
                                                 const Goal& goal) override {
    return decompose_by_bidiagonal(*this, threads_, a, goal);
  }

  [[nodiscard]] std::uint64_t column_multiple(std::uint64_t /*columns*/) const override {
    return kCpuBlock;
  }
  [[nodiscard]] bool prefers_blocks(std::uint64_t columns) const override {
    return kIsComplex<W> && columns > tuning::kMaxComplexColumnsByPairs;
  }
  Eigenpairs<W> rough_eigenpairs(const Strided<W>& a) override {
    return CpuEigen<W>::rough(*this, threads_, a);
  }
  Progress<double> sweep_pairs(Rotated<W>& x) override {
    return CpuSweeps<W>::pairs(*this, x, threads_);
  }
  Progress<double> sweep_blocks(Rotated<W>& x) override {
    return CpuSweeps<W>::blocks(*this, x, threads_);
  }

 private:
  template <class Piece>
  void in_pieces(std::uint64_t size, const Piece& piece) {
    const std::uint64_t step =
        round_up(std::max(tuning::kMinCopiedLines, ceil_div(size, tuning::kMaxCopyTasks)), kTile);
    share_pieces(threads_, size, step, piece);
  }

  template <class Work>
  void for_each_column(std::uint64_t rows, std::uint64_t columns, const Work& work) {
    share_pieces(threads_, columns, ceil_div(tuning::kColumnTaskEntries, rows + 1),
                 [&](std::uint64_t first, std::uint64_t count) {
                   for (std::uint64_t j = first; j < first + count; ++j) work(j);
                 });
  }

  /// Threads share the longer side.
  template <class T>
  std::vector<int> column_exponents(const Strided<const T>& m) {
    std::vector<int> exponents(m.columns, kZeroExponent);
    if (m.columns >= m.rows) {
      in_pieces(m.columns, [&](std::uint64_t first, std::uint64_t count) {
        CpuCopy<W>::exponents(m.block(0, first, m.rows, count), &exponents[first]);
      });
      return exponents;
    }
    std::mutex mutex;
    in_pieces(m.rows, [&](std::uint64_t first, std::uint64_t count) {
      std::vector<int> own(m.columns);
      CpuCopy<W>::exponents(m.block(first, 0, count, m.columns), own.data());
      const std::scoped_lock lock(mutex);
      for (std::uint64_t j = 0; j < m.columns; ++j) exponents[j] = std::max(exponents[j], own[j]);
    });
    return exponents;
  }

  Threads* threads_;
};

}  // namespace

template <class W>
std::unique_ptr<Dense<W>> dense_on_cpu(Workspace& memory, Threads* threads) {
  return std::make_unique<CpuDense<W>>(memory, threads);
}

template std::unique_ptr<Dense<double>> dense_on_cpu(Workspace&, Threads*);
template std::unique_ptr<Dense<Complex<double>>> dense_on_cpu(Workspace&, Threads*);

}  // namespace warpcomb::svd
