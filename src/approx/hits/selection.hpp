// The rules of Report, applied to ends and hits that arrive step by step.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "approx/common/windows.hpp"
#include "approx/hits/slope.hpp"
#include "approx/plan/queries.hpp"

namespace warpcomb::approx {

/// Keeps the rightmost end of each local minimum, and if `keeps_exact`, every exact occurrence.
class Minima {
 public:
  Minima(std::size_t queries, bool keeps_exact) : slopes(queries), keeps_exact_(keeps_exact) {}

  /// Each query's ends must be in order. `origin` is the batch's position in the whole text.
  void select(std::vector<End>& ends, std::uint64_t origin);
  /// How far before `position`, the next end in the whole text, a hit that is still to come may
  /// end.
  [[nodiscard]] std::uint64_t open_ends(std::uint64_t position) const;

  std::vector<Slope> slopes;  ///< For each query. A GPU that selects keeps them too.

 private:
  bool keeps_exact_;
};

/// The least distance so far of each query in a record (Report::best), or of each pattern
/// anywhere (Report::best_overall).
class Leaders {
 public:
  explicit Leaders(const Queries& queries);

  /// kSkip if there is none yet.
  [[nodiscard]] std::uint32_t least(std::uint32_t pattern, bool reverse,
                                    std::uint64_t record) const;
  void lower(std::uint32_t pattern, bool reverse, std::uint64_t record, std::uint32_t distance);
  /// Records with the same scope compete.
  [[nodiscard]] std::uint64_t scope(std::uint64_t record) const { return overall_ ? 0 : record; }

  /// Keeps the ends that nothing so far beats. They must be ordered by query, then position.
  void select(std::vector<End>& ends);

 private:
  struct Leader {
    std::uint64_t scope = 0;
    std::uint32_t distance = kSkip;
  };
  [[nodiscard]] std::size_t slot(std::uint32_t pattern, bool reverse) const {
    return std::size_t{pattern} * 2 + (reverse && !overall_ ? 1 : 0);
  }

  const Queries& queries_;
  bool overall_;
  std::vector<Leader> leaders_;
};

/// Under Report::sites a hit may end a little before the end at which it was found. This holds hits
/// back until no later one can pass them.
class HitOrder {
 public:
  /// No hit ends more than `slack` bytes before one that was added earlier.
  HitOrder(std::uint64_t slack, HitSink sink) : slack_(slack), sink_(std::move(sink)) {}

  void add(const Hit& hit, std::string_view label);
  /// Passes on the hits of the records before `record`, and its own that end before `end`.
  void release(std::uint64_t record = UINT64_MAX, std::uint64_t end = 0);

 private:
  std::uint64_t slack_;
  HitSink sink_;
  std::deque<Hit> waiting_;  // In order, and all of one record.
  std::string label_;
};

}  // namespace warpcomb::approx
