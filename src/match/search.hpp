// The outer loop: decides which starts a batch settles, and has an engine search them.
#pragma once

#include "match/engine.hpp"
#include "match/fold/folded_window.hpp"

namespace warpcomb::match {

/// One search of one text, which arrives as consecutive batches.
class Search {
 public:
  Search(Context::State& context, const Dictionary::State& dictionary, const MatchSink& sink);

  /// Bytes that consecutive batches must share: the undecided starts, and those before them.
  static std::size_t overlap(const Dictionary::State& dictionary) {
    return dictionary.ahead + dictionary.behind;
  }

  /// Delivers all that the batch decides. `origin` is its position in the whole text. Returns
  /// whether the GPU searched it.
  bool scan(const Batch& batch, std::uint64_t origin);

  /// Every match that starts before this position in the whole text has been delivered.
  [[nodiscard]] std::uint64_t decided() const { return decided_; }

 private:
  [[nodiscard]] std::uint64_t first_undecided(const Batch& batch) const;
  void search_some(Engine& engine, const Batch& batch, Range& starts);

  Context::State& context_;
  const Dictionary::State& dictionary_;
  std::uint64_t runs_delivered_ = 0;
  std::uint64_t decided_ = 0;  // The starts before it, in the whole text.
  FoldedWindow window_;
  LeftmostSelector selector_;
  std::unique_ptr<Engine> on_host_;  // It keeps its memory from batch to batch.
};

}  // namespace warpcomb::match
