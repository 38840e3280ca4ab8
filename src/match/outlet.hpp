#pragma once

#include <array>
#include <span>

#include "warpcomb/match.hpp"

namespace warpcomb::match {

/// Takes the engines' matches in order, applies the rule of the leftmost kinds, and passes the
/// rest on in bounded runs.
class Outlet {
 public:
  Outlet(Kind kind, MatchSink sink)
      : leftmost_(kind != Kind::overlapping), sink_(std::move(sink)) {}

  /// Whether an earlier match rules out any that start here.
  [[nodiscard]] bool covers(std::uint64_t record, std::uint64_t start) const {
    return start < covered_ && record == record_;
  }

  /// The match must not be covered.
  void add(const Match& match) {
    if (leftmost_) {
      record_ = match.record;
      covered_ = match.end();
    }
    waiting_[count_] = match;
    if (++count_ == waiting_.size()) flush();
  }

  void offer(std::span<const Match> matches) {
    if (leftmost_) {
      for (const Match& match : matches) {
        if (!covers(match.record, match.start)) add(match);
      }
    } else if (!matches.empty()) {
      flush();
      sink_(matches);
    }
  }

  void flush() {
    if (count_ != 0) sink_(std::span(waiting_).first(count_));
    count_ = 0;
  }

 private:
  bool leftmost_;
  MatchSink sink_;
  std::uint64_t record_ = 0;
  std::uint64_t covered_ = 0;
  std::size_t count_ = 0;
  std::array<Match, 256> waiting_;
};

}  // namespace warpcomb::match
