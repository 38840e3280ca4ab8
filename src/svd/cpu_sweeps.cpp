#include "svd/cpu_sweeps.hpp"

#include <algorithm>
#include <array>

#include "svd/lapack.hpp"
#include "svd/vectors.hpp"

namespace warpcomb::svd {
namespace {

constexpr std::uint32_t kBoth = 2 * kCpuBlock;

/// Rotates each column of the block at `p` with each of that at `q`, which may be the same. Columns
/// from `limit` on are zeros.
template <class W>
void rotate_blocks(const Strided<W>& matrix, std::uint64_t measured, Pair blocks,
                   std::uint64_t limit, double zero, Progress<double>& progress) {
  std::array<Pair, std::size_t{kCpuBlock} * kCpuBlock / 4> pairs;
  std::size_t count = 0;
  for (std::uint32_t p = blocks.p; p < blocks.p + kCpuBlock; p += 2) {
    for (std::uint32_t q = std::max(p, blocks.q); q < blocks.q + kCpuBlock && q < limit; q += 2)
      pairs[count++] = {p, q};
  }
  rotate_columns(matrix, measured, std::span(pairs).first(count), zero, progress);
}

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
template <class W>
void rotate_by_products(const Rotated<W>& x, Pair blocks, Progress<double>& progress) {
  using Lapack = lapack::Routines<W>;
  if (blocks.p == blocks.q)
    return rotate_blocks<W>(x.matrix, x.measured, blocks, x.columns, x.zero, progress);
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
  if (!Lapack::cholesky(triangle))
    return rotate_blocks<W>(x.matrix, x.measured, blocks, x.columns, x.zero, progress);
  rotate_blocks(small, kBoth, {0, kCpuBlock}, kBoth, x.zero, progress);
  Lapack::multiply(both, small.block(kBoth, 0, kBoth, kCpuBlock),
                   x.matrix.block(0, blocks.p, rows, kCpuBlock), 0);
  Lapack::multiply(both, small.block(kBoth, kCpuBlock, kBoth, kCpuBlock),
                   x.matrix.block(0, blocks.q, rows, kCpuBlock), 0);
}

}  // namespace

void share(Threads* threads, std::size_t tasks, const std::function<void(std::size_t)>& task) {
  if (threads != nullptr) return threads->parallel_for(tasks, task);
  for (std::size_t i = 0; i < tasks; ++i) task(i);
}

template <class W>
Progress<double> CpuSweeps<W>::pairs(Rotated<W>& x, Threads* threads) {
  return for_each_pair_of_blocks(
      x.matrix.columns, threads, [&](Pair blocks, Progress<double>& progress) {
        rotate_blocks<W>(x.matrix, x.measured, blocks, x.columns, x.zero, progress);
      });
}

template <class W>
Progress<double> CpuSweeps<W>::blocks(Rotated<W>& x, Threads* threads) {
  return for_each_pair_of_blocks(
      x.matrix.columns, threads,
      [&](Pair blocks, Progress<double>& progress) { rotate_by_products(x, blocks, progress); });
}

template struct CpuSweeps<double>;
template struct CpuSweeps<Complex<double>>;

}  // namespace warpcomb::svd
