// Answers straight from the definitions, sharing no code with the library.
#pragma once

#include "approx/cases.hpp"

namespace warpcomb::approx {

/// The hits, without CIGARs. It takes time m^2 n.
std::vector<Hit> brute_force(const Case& given);

std::vector<Hit> without_cigars(std::vector<Hit> hits);

/// Whether each CIGAR turns its pattern into its stretch of text, at its distance.
testing::AssertionResult cigars_replay(const Case& given, const std::vector<Hit>& hits);

/// Element j is the edit distance from `pattern` to the j letters of `text` before `end`.
std::vector<std::size_t> distances_back_from(const Options& options, std::string_view pattern,
                                             std::string_view text, std::size_t end);

}  // namespace warpcomb::approx
