// Sweeps over one matrix on the CPU. Columns go in blocks that stay in the cache, and threads take
// pairs of blocks.
#include <algorithm>
#include <array>

#include "svd/cpu/batched/solve.hpp"
#include "svd/cpu/large/kernels.hpp"
#include "svd/cpu/large/lapack.hpp"

namespace warpcomb::svd {
namespace {

constexpr std::uint32_t kBoth = 2 * kCpuBlock;

/// The pairs of twins, which are neighbouring columns, that a sweep must rotate. Their Gram matrix
/// shows them in a tenth of a sweep's time.
class OpenPairs {
 public:
  OpenPairs() = default;

  template <class W>
  OpenPairs(Dense<W>& dense, const Rotated<W>& x, Threads* threads) {
    const std::uint64_t n = x.columns;
    if (x.negligible == 0 || n <= 2 * kCpuBlock) return;
    const Matrix<W> gram = dense.make(n, n);
    dense.gram(x.matrix.block(0, 0, x.measured, n), gram, 0);
    std::vector<double> squares(n);
    std::vector<double> per_length(n);
    for (std::uint64_t j = 0; j < n; ++j) {
      squares[j] = real_part(gram.get(j, j));
      per_length[j] = squares[j] > x.zero ? 1 / std::sqrt(squares[j]) : 0;
    }
    twins_ = x.matrix.columns / 2;
    is_open_.resize(twins_ * twins_);
    share_pieces(threads, n, 4 * kCpuBlock, [&](std::uint64_t first, std::uint64_t count) {
      for (std::uint64_t q = first; q < first + count; ++q) {
        for (std::uint64_t p = 0; p < q; ++p) {
          // Between columns of about one length, even slight cosines add up to move the values.
          const bool are_close = 16 * std::abs(squares[p] - squares[q]) < squares[q];
          const double cosine = square(*gram.address(p, q) * per_length[p] * per_length[q]);
          is_open_[q / 2 * twins_ + p / 2] |=
              !(cosine * (are_close ? 32 : 1) <= square(x.negligible));
        }
      }
    });
  }

  /// Between two blocks, which may be the same. Columns from `limit` on are zeros.
  [[nodiscard]] std::vector<Pair> among(Pair blocks, std::uint64_t limit) const {
    std::vector<Pair> pairs;
    pairs.reserve(std::size_t{kCpuBlock} * kCpuBlock / 4);
    for (std::uint32_t p = blocks.p; p < blocks.p + kCpuBlock; p += 2) {
      for (std::uint32_t q = std::max(p, blocks.q); q < blocks.q + kCpuBlock && q < limit; q += 2) {
        if (is_open_.empty() || is_open_[q / 2 * twins_ + p / 2] != 0) pairs.push_back({p, q});
      }
    }
    return pairs;
  }

 private:
  std::uint64_t twins_ = 0;
  std::vector<std::uint8_t> is_open_;  // Empty if all are.
};

/// Calls rotate(first columns of two blocks, progress). In each step the numbers of the two have
/// one sum, modulo their count: an order that converges as that row by row does.
template <class Rotate>
Progress<double> for_each_pair_of_blocks(std::uint64_t columns, Threads* threads,
                                         const Rotate& rotate) {
  const auto blocks = static_cast<std::uint32_t>(columns / kCpuBlock);
  std::vector<Progress<double>> parts(blocks / 2 + 1);
  std::vector<Pair> pairs;
  for (std::uint32_t sum = 0; sum < blocks; ++sum) {
    pairs.clear();
    for (std::uint32_t p = 0; p < blocks; ++p) {
      if (const std::uint32_t q = (sum + blocks - p) % blocks; p <= q)
        pairs.push_back({p * kCpuBlock, q * kCpuBlock});
    }
    share(threads, pairs.size(), [&](std::size_t i) { rotate(pairs[i], parts[i]); });
  }
  for (const Progress<double>& part : parts) parts[0].include(part);
  return parts[0];
}

/// Finds the rotations from the Cholesky factor of the two blocks' Gram matrix, which has the same
/// angles in far fewer rows, and applies their product.
/// It returns false if there is no such factor.
template <class W>
bool rotate_by_products(const Rotated<W>& x, Pair blocks, Progress<double>& progress) {
  using Lapack = lapack::Routines<W>;
  const std::uint64_t rows = x.matrix.rows;
  const auto copy = std::make_unique_for_overwrite<W[]>(rows * kBoth);
  const Strided<W> both{copy.get(), rows, kBoth, 1, static_cast<std::int64_t>(rows)};
  for (std::uint32_t j = 0; j < kBoth; ++j)
    std::copy_n(x.matrix.address(0, (j < kCpuBlock ? blocks.p : blocks.q) + j % kCpuBlock), rows,
                both.address(0, j));

  alignas(64) std::array<W, std::size_t{2} * kBoth * kBoth> memory{};
  const Strided<W> small{memory.data(), 2 * kBoth, kBoth, 1, 2 * kBoth};
  const Strided<W> triangle = small.block(0, 0, kBoth, kBoth);
  Lapack::gram(both.block(0, 0, x.measured, kBoth), triangle);
  for (std::uint32_t j = 0; j < kBoth; ++j) {
    // A slightly heavier diagonal keeps the factor in being, and changes no product of two columns.
    const double diagonal = real_part(triangle.get(j, j));
    triangle.set(j, j, W{std::max(diagonal * (1 + 4 * kBoth * kEpsilon<W>), x.zero / 2)});
    small.set(kBoth + j, j, W{1});
  }
  if (!Lapack::cholesky(triangle)) return false;
  rotate_columns(small, kBoth, OpenPairs().among({0, kCpuBlock}, kBoth), x.zero, progress);
  Lapack::multiply(both, small.block(kBoth, 0, kBoth, kCpuBlock),
                   x.matrix.block(0, blocks.p, rows, kCpuBlock), 0);
  Lapack::multiply(both, small.block(kBoth, kCpuBlock, kBoth, kCpuBlock),
                   x.matrix.block(0, blocks.q, rows, kCpuBlock), 0);
  return true;
}

}  // namespace

template <class W>
Progress<double> CpuSweeps<W>::pairs(Dense<W>& dense, Rotated<W>& x, Threads* threads) {
  const OpenPairs open(dense, x, threads);
  return for_each_pair_of_blocks(
      x.matrix.columns, threads, [&](Pair blocks, Progress<double>& progress) {
        rotate_columns<W>(x.matrix, x.measured, open.among(blocks, x.columns), x.zero, progress);
      });
}

template <class W>
Progress<double> CpuSweeps<W>::blocks(Dense<W>& dense, Rotated<W>& x, Threads* threads) {
  constexpr std::size_t kFew = kCpuBlock * kCpuBlock / 8;
  const OpenPairs open(dense, x, threads);
  return for_each_pair_of_blocks(
      x.matrix.columns, threads, [&](Pair blocks, Progress<double>& progress) {
        const std::vector<Pair> pairs = open.among(blocks, x.columns);
        if (blocks.p == blocks.q || pairs.size() <= kFew ||
            !rotate_by_products(x, blocks, progress))
          rotate_columns<W>(x.matrix, x.measured, pairs, x.zero, progress);
      });
}

template struct CpuSweeps<double>;
template struct CpuSweeps<Complex<double>>;

}  // namespace warpcomb::svd
