// The kernels behind Dense. They are queued on `stream`, and their lists are in the GPU's memory.
#pragma once

#include <cuda_runtime_api.h>

#include "svd/dense.hpp"

namespace warpcomb::svd::cuda {

template <class W>
struct Elementwise {
  static void copy(const typename Dense<W>::In& from, const typename Dense<W>::Out& to,
                   const MappingView& mapping, cudaStream_t stream);
  static void fill(const Strided<W>& matrix, double diagonal, double elsewhere,
                   cudaStream_t stream);
  static void exponents(const typename Dense<W>::In& matrix, int* to, cudaStream_t stream);
  static void squared_norms(const Strided<W>& matrix, double* to, cudaStream_t stream);
  static void fix_signs(const Strided<W>& v, const Strided<W>& u, double tie, cudaStream_t stream);
};

/// `norms` is working memory, and `order` gets the columns' order; each has one for every column.
template <class W>
void factor_qr(const Strided<W>& a, W* tau, double* norms, std::uint32_t* order,
               cudaStream_t stream);

/// The columns in two blocks. Wider ones halve the passes over the matrix, but their rotations take
/// longer to find.
inline constexpr std::uint32_t kNarrowPair = 32;
inline constexpr std::uint32_t kWidePair = 64;

template <class W>
struct Rotations {
  /// One step of a round-robin over the columns of `x`.
  static void rotate_pairs(const Rotated<W>& x, std::uint32_t step, Progress<float>* progress,
                           cudaStream_t stream);

  /// For each of `count` Gram matrices of two blocks, finds the product of the rotations between
  /// the blocks, and if `within` in them as well; then swaps the blocks.
  static void find_products(const W* grams, std::uint32_t width, std::uint32_t count, bool within,
                            double zero, W* products, Progress<float>* progress,
                            cudaStream_t stream);
};

}  // namespace warpcomb::svd::cuda
