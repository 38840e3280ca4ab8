#include "match/words.hpp"

#include <algorithm>

namespace warpcomb::match {

// A word has no more prefixes than bytes, so the lists together are no longer than the patterns.
Words::Words(const Trie& trie, std::span<const std::string> patterns, const Options& options,
             std::vector<std::uint32_t>& word_at)
    : options_(options) {
  word_at.assign(trie.states(), kNone);
  for (std::uint32_t state = 1; state < trie.states(); ++state) {
    const std::uint32_t shorter = word_at[state] = word_at[trie.failure[state]];
    const std::uint32_t pattern = trie.pattern[state];
    if (pattern == kNone) continue;
    word_at[state] = static_cast<std::uint32_t>(first_prefix_.size() - 1);
    const Word word{static_cast<std::uint32_t>(patterns[pattern].size()), pattern};
    if (shorter != kNone) {
      for (std::uint32_t i = first_prefix_[shorter]; i < first_prefix_[shorter + 1]; ++i) {
        prefixes_.push_back(prefixes_[i]);
      }
    }
    prefixes_.push_back(word);
    first_prefix_.push_back(static_cast<std::uint32_t>(prefixes_.size()));
    if (options.kind == Kind::overlapping) continue;
    const bool beaten = options.kind == Kind::leftmost_first && shorter != kNone &&
                        preferred_[shorter].pattern < pattern;
    preferred_.push_back(beaten ? preferred_[shorter] : word);
  }
  prefixes_.shrink_to_fit();
  if (first_prefix_.size() - 1 < patterns.size()) next_repeat_ = trie.next_repeat;
}

}  // namespace warpcomb::match
