#include "match/cpu/starts.hpp"

#include <algorithm>

#include "core/clock.hpp"
#include "match/tuning.hpp"

namespace warpcomb::match {
namespace {

bool holds_no_record_start(const Batch& batch, Range range) {
  return range.begin != 0 && batch.offsets[batch.record_at(range.begin) + 1] >= range.end;
}

std::size_t keep_word_starts(const std::uint8_t* text, std::span<std::uint32_t> candidates) {
  static const std::array<std::uint8_t, 256> ends_word = [] {
    std::array<std::uint8_t, 256> table{};
    for (unsigned byte = 0; byte < table.size(); ++byte) table[byte] = is_word_byte(byte) ? 0 : 1;
    return table;
  }();
  std::size_t kept = 0;
  for (const std::uint32_t candidate : candidates) {
    candidates[kept] = candidate;
    kept += ends_word[(text - 1)[candidate]];
  }
  return kept;
}

}  // namespace

std::uint64_t StartFinder::find(const Batch& batch, Range range, std::vector<Start>& starts) {
  const std::span text(batch.letters.data, batch.letters.size);
  std::uint64_t walked = 0;
  if (dictionary_->prefilter && range.size() >= 8 * kBlockBytes) hold_trial(batch, range, starts);
  while (range.size() != 0) {
    if (dictionary_->prefilter && to_walk_ == 0) {
      // The filter reads past its block, so the text's last bytes make a block of their own.
      const std::uint64_t safe_end = minus_or_zero(text.size(), Filter::kSlack);
      const std::uint64_t end = std::min(
          {range.end, range.begin + kBlockBytes, range.begin < safe_end ? safe_end : text.size()});
      if (try_filter(dictionary_->prefilter->leader(), true, batch, {range.begin, end}, starts)) {
        range.begin = end;
        failures_ = 0;
        continue;
      }
      to_walk_ = std::max(8 * kBlockBytes << failures_, 32 * dictionary_->longest);
      failures_ = std::min(failures_ + 1, kMaxDoublings);
    }
    const std::uint64_t size =
        dictionary_->prefilter ? std::min(to_walk_, range.size()) : range.size();
    walk(*dictionary_->automaton, dictionary_->longest, text, {range.begin, range.begin + size},
         walk_scratch_, starts);
    range.begin += size;
    walked += size;
    to_walk_ = minus_or_zero(to_walk_, size);
  }
  return walked;
}

// Each takes a block to warm its tables, and then two against the clock.
void StartFinder::hold_trial(const Batch& batch, Range& range, std::vector<Start>& starts) {
  const Prefilter& prefilter = *dictionary_->prefilter;
  const auto rivals = static_cast<std::uint32_t>(prefilter.choice.filters.size() - 1);
  if (rivals == 0) return;
  const std::uint32_t task = prefilter.tasks++;
  if (task >= rivals && task % kTasksPerTrial != 0) return;
  const std::uint32_t leader = prefilter.leading;
  const std::uint32_t rival =
      (leader + 1 + (task < rivals ? task : task / kTasksPerTrial % rivals)) % (rivals + 1);
  const auto time = [&](std::uint32_t filter) {
    Clock::time_point start;
    for (int i = 0; i < 3; ++i, range.begin += kBlockBytes) {
      if (i == 1) start = Clock::now();
      if (!try_filter(*prefilter.choice.filters[filter], false, batch,
                      {range.begin, range.begin + kBlockBytes}, starts))
        return HUGE_VAL;
    }
    return seconds_since(start);
  };
  const double leaders = time(leader);
  if (time(rival) >= kWinningShare * leaders) return;
  prefilter.leading = rival;
  prefilter.tasks = 0;
  to_walk_ = failures_ = 0;
}

bool StartFinder::try_filter(const Filter& filter, bool may_owe, const Batch& batch, Range block,
                             std::vector<Start>& starts) {
  const std::span text(batch.letters.data, batch.letters.size);
  const std::size_t reach = block.size() + Filter::kSlack;
  std::span<const std::uint8_t> readable = text.subspan(block.begin);
  if (readable.size() < reach) {
    padded_.assign(reach, 0);
    std::ranges::copy(readable, padded_.begin());
    readable = padded_;
  }
  std::size_t count = filter.find(readable.data(), block.size(), candidates_.data());
  if (count == Filter::kUnable) return false;
  while (count != 0 && candidates_[count - 1] >= block.size()) --count;
  if (dictionary_->options.whole_words && holds_no_record_start(batch, block))
    count = keep_word_starts(&text[block.begin], std::span(candidates_).first(count));

  const LazyAutomaton& automaton = dictionary_->automaton;
  const auto fair =
      static_cast<std::uint64_t>(dictionary_->prefilter->choice.fair_lookups_per_byte *
                                 static_cast<double>(block.size() + kWalkSetUpBytes));
  const std::uint64_t limit = fair + (may_owe ? automaton.credit() : 0);
  if (count > limit) return false;
  const std::size_t before = starts.size();
  const std::uint64_t lookups = dictionary_->prefilter->trie.find(
      text, block.begin, std::span(candidates_).first(count), limit, probes_, starts);
  if (may_owe && lookups > fair) automaton.spend(lookups - fair);
  if (lookups > limit) starts.resize(before);
  return lookups <= limit;
}

}  // namespace warpcomb::match
