// A sweep of block Jacobi. Neighbouring blocks of columns are rotated and swapped, starting in turn
// from the first and from the second. That reverses their order, which a copy restores.
#include <utility>

#include "svd/cuda/large/kernels.hpp"
#include "svd/cuda/large/libraries.hpp"

namespace warpcomb::svd::cuda {
namespace {

/// Every `apart`-th block of `size` columns.
template <class W>
Stack<W> every_block(const Strided<W>& m, std::uint64_t first, std::uint64_t size,
                     std::uint64_t apart) {
  return {m.block(0, first, m.rows, size), static_cast<std::int64_t>(apart) * m.column_stride};
}

/// The inner products of the blocks from column `left` on with those from `right` on.
template <class W>
void multiply_blocks(Libraries& libraries, const Rotated<W>& x, std::uint64_t left,
                     std::uint64_t right, std::uint64_t size, std::uint64_t apart,
                     const Strided<W>& to, std::uint64_t count) {
  const Strided<W> measured = x.matrix.block(0, 0, x.measured, x.matrix.columns);
  libraries.multiply<W>(every_block(measured, left, size, apart).adjoint(),
                        every_block(measured, right, size, apart), every_block(to, 0, size, size),
                        count, 0);
}

template <class W>
void apply_by_library(Libraries& libraries, Workspace& memory, const BlockStep<W>& step,
                      const Strided<W>& products, const Strided<W>& from, const Strided<W>& to) {
  const std::uint64_t width = step.width;
  const std::uint64_t end = step.skip * width / 2;
  libraries.multiply<W>(every_block(from, end, width, width),
                        every_block(products, 0, width, width).adjoint(),
                        every_block(to, end, width, width), step.count, 0);
  for (const std::uint64_t j : {std::uint64_t{0}, from.columns - end})
    memory.copy(from.address(0, j), end * from.rows * sizeof(W), to.address(0, j));
}

}  // namespace

template <class W>
void sweep_blocks(Gpu& gpu, Dense<W>& dense, Rotated<W>& x, std::uint32_t width,
                  const SweptItems& items) {
  auto& libraries = gpu.scratch<Libraries>(gpu);
  const std::uint64_t columns = x.matrix.columns;
  const auto pairs = static_cast<std::uint32_t>(columns / width);
  std::uint32_t slices = 0;
  if constexpr (!kIsComplex<W>) slices = slices_to_apply(x, width, gpu.multiprocessors());
  Matrix<W> next = dense.make(x.matrix.rows, columns);
  const Matrix<W> grams = dense.make(width, columns);
  const Matrix<W> products = dense.make(width, columns);
  const Matrix<W> own_grams = dense.make(width / 2, columns);
  const Matrix<W> between = dense.make(width / 2, columns / 2 * std::max(slices, 1U));
  multiply_blocks(libraries, x, 0, 0, width, width, grams, pairs);
  for (std::uint32_t i = 0; i < (items.pairs == 1 ? 1 : 2 * items.pairs); ++i) {
    const BlockStep<W> step{
        width,          i % 2,        pairs - i % 2,        i == 0 ? grams.data : nullptr,
        own_grams.data, between.data, std::max(slices, 1U), products.data};
    if (slices == 0 && i != 0) {
      const std::uint32_t first = step.skip * width / 2;
      multiply_blocks(libraries, x, first, first + width / 2, width / 2, width, between,
                      step.count);
    }
    Rotations<W>::find_products(step, items, gpu.stream());
    if (slices == 0) apply_by_library(libraries, dense.memory, step, products, x.matrix, next);
    if constexpr (!kIsComplex<W>) {
      if (slices != 0) apply_products(step, x, next.data, gpu.stream());
    }
    std::swap(x.matrix, next);
  }
  const std::uint64_t each = std::uint64_t{items.pairs} * width;
  std::vector<std::uint32_t> order(columns);
  for (std::uint64_t j = 0, half = width / 2; j < columns; ++j)
    order[j] =
        static_cast<std::uint32_t>((j / each + 1) * each - (j % each / half + 1) * half + j % half);
  dense.copy(x.matrix.read_only(), next, {.columns = order});
  std::swap(x.matrix, next);
}

template void sweep_blocks(Gpu&, Dense<double>&, Rotated<double>&, std::uint32_t,
                           const SweptItems&);
template void sweep_blocks(Gpu&, Dense<Complex<double>>&, Rotated<Complex<double>>&, std::uint32_t,
                           const SweptItems&);

}  // namespace warpcomb::svd::cuda
