// From the longest word that starts at a position to the matches there, on the host and the GPU.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/letters.hpp"
#include "match/trie.hpp"
#include "warpcomb/match.hpp"

namespace warpcomb::match {

struct Word {
  std::uint32_t length = 0;
  std::uint32_t pattern = kNone;  ///< The lowest of its repeats.
};

/// A position in a text, with what limits the matches that start there.
struct Site {
  const std::uint8_t* at = nullptr;
  std::uint64_t room = 0;  ///< Bytes left in the record.
  bool starts_record = false;
};

/// Words by pointers, valid on one side.
struct WordTables {
  const std::uint32_t* first_prefix = nullptr;  ///< For each word, and one more.
  const Word* prefixes = nullptr;              ///< The words that each begins with, shortest first.
  const Word* preferred = nullptr;             ///< Of those, the one that a leftmost kind takes.
  const std::uint32_t* next_repeat = nullptr;  ///< Null if no pattern is repeated.
  Kind kind = Kind::overlapping;
  bool whole_words = false;

  /// Calls emit(Word) for each match at `site`, in order. A leftmost kind gives at most one, which
  /// counts only if no earlier match covers the site.
  template <class Emit>
  WARPCOMB_HOST_DEVICE void list(std::uint32_t word, const Site& site, const Emit& emit) const {
    if (whole_words && !site.starts_record && is_word_byte(site.at[-1])) return;
    if (kind != Kind::overlapping && fits(preferred[word], site)) {
      emit(preferred[word]);
      return;
    }
    Word best;
    for (std::uint32_t i = first_prefix[word], stop = first_prefix[word + 1]; i < stop; ++i) {
      Word prefix = prefixes[i];
      if (prefix.length > site.room) break;
      if (!fits(prefix, site)) continue;
      if (kind == Kind::overlapping) {
        do {
          emit(prefix);
        } while (next_repeat != nullptr && (prefix.pattern = next_repeat[prefix.pattern]) != kNone);
      } else if (kind == Kind::leftmost_longest || prefix.pattern < best.pattern) {
        best = prefix;
      }
    }
    if (best.length != 0) emit(best);
  }

 private:
  [[nodiscard]] WARPCOMB_HOST_DEVICE bool fits(Word word, const Site& site) const {
    if (word.length >= site.room) return word.length == site.room;
    return !whole_words || !is_word_byte(site.at[word.length]);
  }
};

class Words {
 public:
  /// Sets `word_at` to each state's longest word, or kNone.
  Words(const Trie& trie, std::span<const std::string> patterns, const Options& options,
        std::vector<std::uint32_t>& word_at);

  /// `place` returns the address at which the reader will find a vector's elements.
  template <class Place>
  [[nodiscard]] WordTables tables(Place&& place) const {
    return {place(first_prefix_), place(prefixes_),
            place(preferred_),    next_repeat_.empty() ? nullptr : place(next_repeat_),
            options_.kind,        options_.whole_words};
  }

 private:
  Options options_;
  std::vector<std::uint32_t> first_prefix_{0};
  std::vector<Word> prefixes_;
  std::vector<Word> preferred_;
  std::vector<std::uint32_t> next_repeat_;
};

}  // namespace warpcomb::match
