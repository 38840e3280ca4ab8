// One large least-squares problem on the CPU, by the QR factorisation of [A B]. That spares U, and
// at full rank V too. Like LAPACK's, it is backward stable.
#pragma once

#include "svd/large/dense.hpp"

namespace warpcomb::svd {

template <class W>
struct Solution {
  Matrix<W> x;
  std::vector<double> residuals;
  std::vector<double> values;
  std::uint64_t rank = 0;
};

/// There is none if A is wide or small, or if an entry is not finite or its square out of range.
template <class W>
std::optional<Solution<W>> solve_by_qr(Dense<W>& dense, const typename Dense<W>::In& a,
                                       const typename Dense<W>::In& b, double cutoff);

}  // namespace warpcomb::svd
