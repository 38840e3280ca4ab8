// Jacobi rotations in the CPU's vectors.
#pragma once

#include <span>

#include "core/threads.hpp"
#include "svd/common/problem.hpp"
#include "svd/common/rotation.hpp"

namespace warpcomb::svd {

/// Solves a batch in host memory, one matrix to a lane. If it `leaves_hard`, evenly scaled matrices
/// that would take many sweeps are left for a fallback.
template <class T>
Outcome solve_in_lanes(const Problem<T>& problem, Threads& threads, bool leaves_hard);

/// Rotates columns of one matrix in double precision, to make their first `measured` rows
/// orthogonal: for each pair, p and p + 1 with q and q + 1, or if p is q, with each other.
template <class W>
void rotate_columns(const Strided<W>& matrix, std::uint64_t measured, std::span<const Pair> pairs,
                    double zero, Progress<double>& progress);

}  // namespace warpcomb::svd
