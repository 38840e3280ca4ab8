// The search for starting centres in input space. It is crisp, so it serves every fuzziness.
#pragma once

#include "cluster/init/centre_set.hpp"

namespace warpcomb::cluster {

/// The best few of the restarts, each different, and the best first.
///
/// A restart draws twice as many centres as it needs, moves them to their means, and merges them.
/// The best is then split and merged again (Kaukoranta, Fränti and Nevalainen, 1998) for as long as
/// that helps: with many clusters, it often has two centres in one and one between two.
template <class T>
std::vector<CentreSet<T>> search_starts(const Problem<T>& problem, std::uint32_t clusters);

}  // namespace warpcomb::cluster
