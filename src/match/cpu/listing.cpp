#include "match/cpu/listing.hpp"

#include "match/tuning.hpp"

namespace warpcomb::match {
namespace {

/// Follows ascending positions through a batch's records.
class Cursor {
 public:
  Cursor(const Batch& batch, std::uint64_t position)
      : batch_(batch), record_(batch.record_at(position + 1)) {
    enter();
  }

  void move_to(std::uint64_t position) {
    if (position < end_) return;
    do {
      ++record_;
    } while (batch_.offsets[record_ + 1] <= position);
    enter();
  }

  [[nodiscard]] Match match(std::uint64_t position, Word word) const {
    return {number_, position + shift_, word.length, word.pattern};
  }
  [[nodiscard]] std::uint64_t room(std::uint64_t position) const { return end_ - position; }
  [[nodiscard]] bool continues_word(WordEdges edges, std::uint64_t position) const {
    return edges.word_before(batch_.letters.data + position, position + shift_);
  }
  [[nodiscard]] Site site(std::uint64_t position) const {
    return {batch_.letters.data + position, room(position), position + shift_};
  }

 private:
  void enter() {
    number_ = batch_.first_record + record_;
    shift_ = batch_.within_record(record_, 0);
    end_ = batch_.offsets[record_ + 1];
  }

  const Batch& batch_;
  std::size_t record_;
  std::uint64_t number_ = 0;
  std::uint64_t shift_ = 0;  // From a position in the batch to one in the record, modulo 2^64.
  std::uint64_t end_ = 0;
};

/// Null if the matches do not fit.
[[gnu::noinline]] Match* list_in_general(const WordTables& words, Start start, Site site,
                                         Match place, Match* to, const Match* end) {
  words.list(start.word, site, [&](Word word) {
    if (to == end) to = nullptr;
    if (to != nullptr) *to++ = {place.record, place.start, word.length, word.pattern};
  });
  return to;
}

// Nearly every start has a word that fits its record, and no more than two inner words. Writing
// two of those regardless is quicker than a branch on their number.
template <Kind kKind>
Match* list(const Words& all, const Batch& batch, std::span<const Start>& starts, Match* to,
            const Match* end) {
  constexpr std::size_t kAhead = 8;
  const WordTables words = all.tables(kInPlace);
  const bool repeats = kKind == Kind::overlapping && words.next_repeat != nullptr;
  const Entry* entries = words.entries;
  const Word* inner = words.inner;
  Cursor cursor(batch, starts[0].position);
  const Start* at = starts.data();
  for (const Start* stop = at + starts.size(); at != stop && end - to > Words::kInnerPadding;
       ++at) {
    if (stop - at > std::ptrdiff_t{2 * kAhead}) {
      __builtin_prefetch(&entries[at[2 * kAhead].word]);
      if (kKind == Kind::overlapping)
        __builtin_prefetch(inner + entries[at[kAhead].word].first_inner);
    }
    const std::uint64_t position = at->position;
    const Entry& entry = entries[at->word];
    cursor.move_to(position);
    if (words.whole_words && cursor.continues_word(words.edges, position)) continue;
    if (words.whole_words || (repeats && all.has_repeats(at->word)) ||
        entry.self.length > cursor.room(position) || entry.inner_count > Words::kInnerPadding) {
      Match* const next =
          list_in_general(words, *at, cursor.site(position), cursor.match(position, {}), to, end);
      if (next == nullptr) break;
      to = next;
    } else if (kKind == Kind::overlapping) {
      for (std::uint32_t i = 0; i < Words::kInnerPadding; ++i)
        to[i] = cursor.match(position, inner[entry.first_inner + i]);
      to += entry.inner_count;
      *to++ = cursor.match(position, entry.self);
    } else {
      const bool own =
          kKind == Kind::leftmost_longest || entry.self.pattern < entry.best_inner.pattern;
      const std::array<Word, 2> choices{entry.best_inner, entry.self};
      *to++ = cursor.match(position, choices[own ? 1 : 0]);
    }
  }
  starts = starts.subspan(static_cast<std::size_t>(at - starts.data()));
  return to;
}

}  // namespace

std::span<const Match> list_matches(const Words& words, const Batch& batch,
                                    std::span<const Start>& starts, std::span<Match> room) {
  if (starts.empty()) return {};
  const Kind kind = words.tables(kInPlace).kind;
  const auto run = kind == Kind::overlapping      ? list<Kind::overlapping>
                   : kind == Kind::leftmost_first ? list<Kind::leftmost_first>
                                                  : list<Kind::leftmost_longest>;
  return {room.data(), run(words, batch, starts, room.data(), room.data() + room.size())};
}

Listed list_leftmost(const Words& words, std::size_t longest, const Batch& batch,
                     std::span<const Start>& starts, std::span<Match> room) {
  std::size_t unsure = 0;
  std::size_t kept = 0;
  Leftmost rule;
  while (!starts.empty() && room.size() - kept > Words::kInnerPadding) {
    std::span some = list_matches(words, batch, starts,
                                  room.subspan(kept, std::min(kListedAtOnce, room.size() - kept)));
    if (kept == 0 && !some.empty()) rule = {some[0].record, some[0].start + longest};
    for (; unsure == kept && !some.empty() && rule.covers(some[0]); some = some.subspan(1)) {
      rule.covered = std::max(rule.covered, some[0].end());
      kept = ++unsure;
    }
    kept += rule.choose(some, room.data() + kept);
  }
  return {room.first(unsure), room.subspan(unsure, kept - unsure)};
}

void deliver_matches(const Words& words, const Batch& batch, std::span<const Start> starts,
                     std::span<Match> room, LeftmostSelector& selector) {
  while (!starts.empty()) {
    const std::size_t left = starts.size();
    selector.offer(list_matches(words, batch, starts, room));
    if (starts.size() != left) continue;
    // This start alone has more matches than there is room for.
    const auto [position, longest] = starts[0];
    const Cursor cursor(batch, position);
    words.tables(kInPlace).list(longest, cursor.site(position),
                                [&](Word word) { selector.add(cursor.match(position, word)); });
    starts = starts.subspan(1);
  }
}

}  // namespace warpcomb::match
