// The kernels behind Dense. They are queued on `stream`, and their lists are in the GPU's memory.
#pragma once

#include <cuda_runtime_api.h>

#include "core/cuda/gpu.hpp"
#include "svd/large/dense.hpp"

namespace warpcomb::svd::cuda {

template <class W>
struct Elementwise {
  static void copy(const typename Dense<W>::In& from, const typename Dense<W>::Out& to,
                   const MappingView& mapping, cudaStream_t stream);
  static void fill(const Strided<W>& matrix, double diagonal, double elsewhere,
                   cudaStream_t stream);
  static void exponents(const typename Dense<W>::In& matrix, int* to, cudaStream_t stream);
  /// As least_of, into `to`.
  static void least(const int* exponents, std::uint64_t size, int* to, cudaStream_t stream);
  static void squared_norms(const Strided<W>& matrix, double* to, cudaStream_t stream);
  static void fix_signs(const Strided<W>& v, const Strided<W>& u, double tie, cudaStream_t stream);
};

/// `norms` is working memory, and `order` gets the columns' order; each has one for every column.
template <class W>
void factor_qr(const Strided<W>& a, W* tau, double* norms, std::uint32_t* order,
               cudaStream_t stream);
/// Replaces the first `count` reflectors, and the columns after them, with those of Q.
template <class W>
void expand_q(const Strided<W>& a, std::uint32_t count, const W* tau, cudaStream_t stream);

/// The columns in two blocks. Wider ones halve the passes over the matrix, but their rotations take
/// longer to find.
inline constexpr std::uint32_t kNarrowPair = 32;
inline constexpr std::uint32_t kWidePair = 64;

/// One step of a sweep by blocks of width / 2 columns. From block `skip` on, `count` pairs of
/// neighbours are rotated and swapped. The next step pairs them the other way.
///
/// The small matrices are stored by columns. Only the first step of a sweep has the pairs' whole
/// `grams`. After it, each block's own Gram matrix follows its rotations, and only the products
/// between the two blocks are measured.
template <class W>
struct BlockStep {
  std::uint32_t width;
  std::uint32_t skip;
  std::uint32_t count;
  const W* grams;
  W* own_grams;  ///< For each block.
  W* between;    ///< For each pair, `slices` parts to be added up.
  std::uint32_t slices;
  W* products;  ///< For each pair, the adjoint of the product of its rotations and the swap.
};

/// The matrices that lie side by side in a sweep. A pair that spans two of them is left as it is.
struct SweptItems {
  std::uint32_t pairs;        ///< In each.
  double zero;                ///< For all of them,
  const double* zeros;        ///< unless this has one for each.
  Progress<float>* progress;  ///< For each.
};

template <class W>
struct Rotations {
  /// One step of a round-robin over the columns of `x`.
  static void rotate_pairs(const Rotated<W>& x, std::uint32_t step, Progress<float>* progress,
                           cudaStream_t stream);

  /// For the rotations between the blocks; with `grams`, for those within them as well.
  static void find_products(const BlockStep<W>& step, const SweptItems& items, cudaStream_t stream);
};

/// The slices for apply_products on this GPU, or 0 if it lacks the tensor cores for that.
std::uint32_t slices_to_apply(const Rotated<double>& x, std::uint32_t width,
                              unsigned multiprocessors);
/// Writes `x` times the products, and measures `between` for the next step in the same pass.
void apply_products(const BlockStep<double>& step, const Rotated<double>& x, double* to,
                    cudaStream_t stream);

/// Dense::multiply_into, for a `b` no wider than `a`. False, with nothing done, if `a` is too wide
/// or the GPU lacks the means.
bool multiply_tall(const Gpu& gpu, const Strided<double>& a, const Strided<double>& b,
                   const Dense<double>::Out& c);

/// As in Dense, with pairs of blocks that are `width` wide.
template <class W>
void sweep_blocks(Gpu& gpu, Dense<W>& dense, Rotated<W>& x, std::uint32_t width,
                  const SweptItems& items);

/// `memory` is that GPU's, and keeps it current.
template <class W>
std::unique_ptr<Dense<W>> dense_on_gpu(Workspace& memory, Gpu& gpu, Threads& threads);

}  // namespace warpcomb::svd::cuda
