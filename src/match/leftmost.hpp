// The last stage on every engine: drops overlapping matches, if the kind asks for that.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "core/text/batch.hpp"
#include "warpcomb/match.hpp"

namespace warpcomb::match {

/// The rule of the leftmost kinds: the end of the latest match, which hides those that start
/// sooner.
struct Leftmost {
  [[nodiscard]] bool covers(const Match& match) const {
    return match.record == record && match.start < covered;
  }

  /// Copies the matches that are chosen, and returns their number. `to` has room for all, and may
  /// be where they are. It has no branch, since overlap with the latest match is unpredictable.
  std::size_t choose(std::span<const Match> matches, Match* to) {
    std::size_t count = 0;
    Leftmost own = *this;
    for (const Match match : matches) {
      own.covered &= match.record == own.record ? ~std::uint64_t{0} : 0;
      own.record = match.record;
      const std::uint64_t taken = match.start >= own.covered ? 1 : 0;
      to[count] = match;
      count += taken;
      own.covered = std::max(own.covered, match.end() * taken);
    }
    *this = own;
    return count;
  }

  std::uint64_t record = 0;
  std::uint64_t covered = 0;
};

/// Takes the engines' matches in order, applies the rule of the leftmost kinds, and passes the
/// rest on in bounded runs.
class LeftmostSelector {
 public:
  LeftmostSelector(Kind kind, MatchSink sink)
      : leftmost_(kind != Kind::overlapping), sink_(std::move(sink)) {}

  /// For Kind::overlapping.
  void add(const Match& match) {
    waiting_[count_] = match;
    if (++count_ == waiting_.size()) flush();
  }

  void offer(std::span<const Match> matches) { leftmost_ ? choose(matches) : pass(matches); }

  /// For matches that an engine has chosen itself.
  void pass(std::span<const Match> matches) {
    if (matches.empty()) return;
    flush();
    sink_(matches);
    rule_ = {matches.back().record, matches.back().end()};
  }

  /// The first position of the batch, from `at` on, that no match covers; or nothing if this does
  /// not choose.
  [[nodiscard]] std::optional<std::uint64_t> covered(const Batch& batch, std::uint64_t at) const {
    if (!leftmost_) return std::nullopt;
    const std::size_t record = batch.record_at(at + 1);
    if (batch.first_record + record != rule_.record) return at;
    return at + (std::max(rule_.covered, batch.within_record(record, at)) -
                 batch.within_record(record, at));
  }

  void flush() {
    if (count_ != 0) sink_(std::span(waiting_).first(count_));
    count_ = 0;
  }

 private:
  void choose(std::span<const Match> matches) {
    while (!matches.empty()) {
      const auto some = matches.first(std::min(matches.size(), waiting_.size() - count_));
      count_ += rule_.choose(some, waiting_.data() + count_);
      matches = matches.subspan(some.size());
      if (count_ > waiting_.size() / 2) flush();
    }
  }

  bool leftmost_;
  MatchSink sink_;
  Leftmost rule_;
  std::size_t count_ = 0;
  std::array<Match, 512> waiting_;
};

}  // namespace warpcomb::match
