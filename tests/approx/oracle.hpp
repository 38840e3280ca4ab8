// Answers straight from the definitions, sharing no code with the library.
#pragma once

#include "approx/cases.hpp"

namespace warpcomb::approx {

/// The hits, without CIGARs.
std::vector<Hit> brute_force(const Case& given);

std::vector<Hit> without_cigars(std::vector<Hit> hits);

/// Whether each CIGAR turns its pattern into its stretch of text, at its distance.
testing::AssertionResult cigars_replay(const Case& given, const std::vector<Hit>& hits);

}  // namespace warpcomb::approx
