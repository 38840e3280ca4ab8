// The SVD of one large matrix on either device, by the quickest route that keeps its accuracy.
#pragma once

#include "svd/large/dense.hpp"

namespace warpcomb::svd {

/// Of a matrix no wider than tall. There is none if it needs a fallback; see Outcome.
/// Given a `left` as Dense::multiply_into takes it, the left factor may be written there instead,
/// with the signs that the right one fixes.
template <class W>
std::optional<Decomposition<W>> decompose_tall(Dense<W>& dense, const typename Dense<W>::In& a,
                                               const Goal& goal,
                                               const typename Dense<W>::Out* left = nullptr);

/// Mends what decompose_tall `found` for a matrix whose rows or columns are beyond
/// Exponents::kSpread. `top` is the exponent of its largest entry.
template <class W>
void resolve_tail(Dense<W>& dense, const typename Dense<W>::In& a, int top, const Goal& goal,
                  Decomposition<W>& found);

/// The `count` largest values only, by the Lanczos method. There are none if that would not be
/// quicker, or does not reach the accuracy that Options::rank states.
template <class W>
std::optional<Decomposition<W>> find_largest(Dense<W>& dense, const typename Dense<W>::In& a,
                                             std::uint64_t count, const Goal& goal);

/// Solves the first item of a problem in the memory of `dense`.
template <class T>
Outcome solve_large(Dense<Wide<T>>& dense, const Problem<T>& problem, Method method);

}  // namespace warpcomb::svd
