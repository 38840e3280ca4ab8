// Cluster validity: verdicts on the two largest memberships of each row of a sample.
#pragma once

#include "cluster/fit/problem.hpp"

namespace warpcomb::cluster {

/// From a row of memberships for each row. They have no distances.
std::vector<Leaders> leaders_of(const std::vector<double>& memberships, std::size_t clusters);

std::vector<std::int32_t> harden(const std::vector<Leaders>& leaders);

/// See Quality::collapsed.
bool has_collapsed(const Sample& sample, const std::vector<Leaders>& leaders, std::size_t clusters);

/// Campello and Hruschka's: the mean of the rows' silhouettes, each weighted by the lead of its
/// largest membership over the next. Lengths are those of the feature space.
template <class T>
double fuzzy_silhouette(const Problem<T>& problem, const std::vector<Leaders>& leaders,
                        std::uint32_t clusters);

}  // namespace warpcomb::cluster
