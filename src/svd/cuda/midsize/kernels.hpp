// A batch of mid-sized matrices on the GPU, in double precision, with each launch serving them all.
// The kernels are queued on `stream`.
#pragma once

#include "svd/cuda/large/kernels.hpp"

namespace warpcomb::svd::cuda {

/// Solves a problem in the GPU's memory, whose left factor is thin. What it leaves is for
/// solve_large.
template <class T>
Outcome solve_midsize(Gpu& gpu, Dense<Wide<T>>& dense, const Problem<T>& problem);

enum class Scaling : std::int32_t {
  even,    ///< It may be multiplied by eigenvectors.
  graded,  ///< That would swamp a short column, so it has only rotations.
  left,    ///< Not finite, too widely spread, or without full rank: it is for another route.
};

struct Item {
  Scaling scaling;
  int top;  ///< The exponent of its largest entry, which the copy brings to 0.
};

/// Each matrix A, and below it the V that has turned it so far.
template <class W>
struct Turned {
  Stack<W> a;
  Stack<W> v;
  Item* items;
  double* zeros;  ///< See zero_level.
  std::uint32_t count;
};

/// What a refinement has seen in any even item.
struct Refinement {
  float step;       ///< The square of the largest correction, as it weighs on the shorter column.
  float cosine;     ///< The square of the largest that it could not correct.
  float departure;  ///< The square of the largest entry of I - V* V.
  std::uint32_t has_graded;
};

/// From the caller's matrices, and to the caller's results.
template <class T>
struct Transfers {
  /// Fills `to`, which holds zeros.
  static void load(const Problem<T>& problem, const Turned<Wide<T>>& to, Gpu& gpu);
  static void store(const Problem<T>& problem, const Turned<Wide<T>>& from, Gpu& gpu);
};

template <class W>
struct Refiner {
  /// Makes the matrix the identity, for each item that is not even.
  static void reset_uneven(const Stack<W>& matrices, const Item* items, std::uint32_t count,
                           cudaStream_t stream);
  /// Takes A* A and V* V, and writes the matrix that both are to be multiplied by. Unless it
  /// `rotates`, that only makes V unitary.
  static void find_corrections(const Stack<W>& of_a, const Stack<W>& of_v, const Stack<W>& to,
                               const Turned<W>& x, bool rotates, Refinement* seen,
                               cudaStream_t stream);
};

/// Overwrites `count` whole Hermitian matrices, stored by columns without gaps, and returns their
/// eigenvectors as the adjoints of such matrices. Those of close values are not orthogonal.
template <class W>
Matrix<W> find_rough_eigenvectors(Gpu& gpu, Dense<W>& dense, const Stack<W>& matrices,
                                  std::uint32_t count);

}  // namespace warpcomb::svd::cuda
