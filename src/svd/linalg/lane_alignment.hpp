// What the CPU supplies to Kabsch's method: small sets in three dimensions, aligned in vectors.
#pragma once

#include <vector>

#include "core/threads.hpp"
#include "svd/linalg/point_steps.hpp"
#include "warpcomb/linalg.hpp"

namespace warpcomb::svd {

/// Aligns `count` sets of three points or more in host memory, one to a lane. Returns those that it
/// leaves for an SVD, ascending: they are not finite, or their rotation is ill-conditioned.
template <class T>
std::vector<std::uint64_t> align_in_lanes(const PointSets<T>& points, std::uint64_t count,
                                          const linalg::Alignment<T>& out, Threads& threads);

}  // namespace warpcomb::svd
