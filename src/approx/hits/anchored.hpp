// Matches that must be whole words or a whole line. They are among the matches that may begin and
// end anywhere, so only lines that hold one of those need to be tried.
#pragma once

#include <string_view>
#include <vector>

#include "core/range.hpp"
#include "warpcomb/approx.hpp"

namespace warpcomb::approx {

enum class Anchor { words, line };

/// Appends the bytes of each stretch of `line` that is within the options' bound of `pattern`.
/// Of those with one end it takes the closest.
void find_anchored(std::string_view pattern, bool reverse, std::string_view line,
                   const Options& options, Anchor anchor, std::vector<Range>& found);

}  // namespace warpcomb::approx
