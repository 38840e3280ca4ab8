// The largest eigenpairs of A* A, from products with it alone: the block Lanczos method, with full
// reorthogonalisation and thick restarts (Wu and Simon, 2000).
#pragma once

#include "svd/large/dense.hpp"

namespace warpcomb::svd {

template <class W>
struct LanczosJob {
  std::uint64_t size;
  /// Gives A* A v.
  std::function<Matrix<W>(const Strided<W>& v)> apply;
  /// For each column of A, the sum of the squares that a product reads. They measure its roundings.
  std::vector<double> magnitudes;
  std::uint64_t count;
  std::uint64_t block;
  /// For each residual, relative to its value; or the products' rounding error, if that is more.
  double tolerance;
  /// How many vectors it may multiply.
  double budget;
  /// Whether to stop as soon as the residuals fall too slowly for that.
  bool gives_up_early = false;
};

/// Whether the job has room for the basis, and a budget that would do for most matrices.
template <class W>
bool suits_lanczos(const LanczosJob<W>& job) {
  return 2 * job.count + 6 * job.block <= job.size &&
         job.budget >= static_cast<double>(4 * job.count + 8 * job.block);
}

/// There are none if the budget runs out. A value that is only rounding is 0. The seed is fixed, so
/// results repeat.
template <class W>
Eigenpairs<W> by_lanczos(Dense<W>& dense, const LanczosJob<W>& job);

}  // namespace warpcomb::svd
