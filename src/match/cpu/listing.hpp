// The second stage on the CPU: from starts to matches.
#pragma once

#include "core/text/batch.hpp"
#include "match/automaton/patterns.hpp"
#include "match/leftmost.hpp"

namespace warpcomb::match {

/// Writes the matches of as many of `starts` as fit whole into `room`, and drops those starts.
/// Returns what it wrote. A leftmost kind gives one at each start, for a LeftmostSelector to
/// choose among.
std::span<const Match> list_matches(const Words& words, const Batch& batch,
                                    std::span<const Start>& starts, std::span<Match> room);

/// A task's matches. Those that are `chosen` follow the others, and do not depend on them.
struct Listed {
  std::span<const Match> candidates;
  std::span<const Match> chosen;
};

/// As list_matches, for a leftmost kind whose patterns have at most `longest` bytes. From the first
/// match that no earlier one can cover, it chooses among them itself.
Listed list_leftmost(const Words& words, std::size_t longest, const Batch& batch,
                     std::span<const Start>& starts, std::span<Match> room);

/// Gives `selector` the matches of all of `starts`, by way of `room`.
void deliver_matches(const Words& words, const Batch& batch, std::span<const Start> starts,
                     std::span<Match> room, LeftmostSelector& selector);

}  // namespace warpcomb::match
