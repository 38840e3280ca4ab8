// The first stage on the CPU: the longest word at each position that has one.
#pragma once

#include <atomic>

#include "match/compiled.hpp"
#include "match/cpu/filter.hpp"
#include "match/cpu/hashed_trie.hpp"

namespace warpcomb::match {

/// The filter proposes positions, and the trie confirms them.
struct Prefilter {
  Prefilter(const Patterns& patterns, Vocabulary& vocabulary)
      : trie(patterns, vocabulary), choice(choose_filter(patterns, vocabulary)) {}

  [[nodiscard]] const Filter& leader() const {
    return *choice.filters[leading.load(std::memory_order_relaxed)];
  }

  HashedTrie trie;
  FilterChoice choice;
  /// Which filter is quickest depends on the text, so searches time them against each other now and
  /// then. Threads may race for these: only time is at stake.
  mutable std::atomic<std::uint32_t> leading = 0;
  alignas(64) mutable std::atomic<std::uint32_t> tasks = 0;  ///< Since the leader changed.
};

struct WalkScratch {
  std::vector<std::uint32_t> keys;
  bool sparse = false;  ///< Whether the last block had few starts.
};

/// Appends the starts in `range`, in order, by the automaton. `longest` is the longest pattern's
/// length.
void walk(const Automaton& automaton, std::size_t longest, std::span<const std::uint8_t> text,
          Range range, WalkScratch& scratch, std::vector<Start>& starts);

/// One thread's finder. It uses the filter and the hashed trie where they are quicker, and the
/// automaton elsewhere, so no text costs more than a constant for each byte.
class StartFinder {
 public:
  explicit StartFinder(const Dictionary::State& dictionary) : dictionary_(&dictionary) {}

  /// Forgets what it has learnt of the text, and keeps its memory.
  void restart(const Dictionary::State& dictionary) {
    dictionary_ = &dictionary;
    to_walk_ = failures_ = 0;
  }

  /// Appends the starts in `range`, in order; it may leave out those that can give no match.
  /// Returns how many bytes the automaton walked.
  std::uint64_t find(const Batch& batch, Range range, std::vector<Start>& starts);

 private:
  static constexpr std::uint64_t kBlockBytes = std::uint64_t{1} << 14;

  /// Searches the start of `range` with a rival and with the leader, and moves it on.
  void hold_trial(const Batch& batch, Range& range, std::vector<Start>& starts);
  /// False, with nothing appended, if the automaton would be quicker. `may_owe` lets it take longer
  /// than that, while it costs less than building the automaton.
  bool try_filter(const Filter& filter, bool may_owe, const Batch& batch, Range block,
                  std::vector<Start>& starts);

  const Dictionary::State* dictionary_;
  std::uint64_t to_walk_ = 0;  // Before the filter's next try.
  unsigned failures_ = 0;      // In a row.
  std::vector<std::uint8_t> padded_;
  std::array<std::uint32_t, kBlockBytes + Filter::kSlack> candidates_;
  HashedTrie::Scratch probes_;
  WalkScratch walk_scratch_;
};

}  // namespace warpcomb::match
