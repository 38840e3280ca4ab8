// The rule of replacement: matches that overlap form one stretch, which is replaced as a whole.
#pragma once

#include <algorithm>

#include "warpcomb/match.hpp"

namespace warpcomb::match {

/// Its pattern is that of the longest match at its start; of equals, the first.
struct Stretch {
  std::uint64_t record;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t pattern;
};

/// Takes the matches in order.
inline void add_to_stretches(std::vector<Stretch>& stretches, const Match& match) {
  if (stretches.empty() || stretches.back().record != match.record ||
      stretches.back().end <= match.start)
    return stretches.push_back({match.record, match.start, match.end(), match.pattern});
  Stretch& last = stretches.back();
  if (match.start == last.start && match.end() > last.end) last.pattern = match.pattern;
  last.end = std::max(last.end, match.end());
}

}  // namespace warpcomb::match
