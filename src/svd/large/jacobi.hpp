// One-sided Jacobi on one large matrix, in double precision, on either device. There is no result
// if the sweeps do not converge.
#pragma once

#include "svd/large/precondition.hpp"

namespace warpcomb::svd {

/// Rotates the columns of A itself. If it `preconditions`, eigenvectors come first.
template <class W>
std::optional<Decomposition<W>> by_plain_rotations(Dense<W>& dense, Scaled<W>& a, const Goal& goal,
                                                   bool preconditions);

/// The factors of R, with the values of A. After Drmač and Veselić (2008): R* J = V S.
template <class W>
std::optional<Decomposition<W>> by_rotating_r(Dense<W>& dense, Scaled<W>& a, const QrFactors<W>& t,
                                              const Goal& goal);

}  // namespace warpcomb::svd
