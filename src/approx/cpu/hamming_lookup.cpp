// Lookups in a HammingIndex. Each table first lists the words whose bucket is filled, without a
// branch. It is compiled for each instruction set, for the sake of POPCNT and BMI.
#include "approx/cpu/filters.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "approx/cpu/hamming_lookup.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpcomb::approx::HWY_NAMESPACE {

constexpr std::size_t kWordsAtOnce = 2048;

struct Lookup {
  std::uint32_t word;
  std::uint32_t bucket;
};

HWY_INLINE std::size_t list_probes(const HammingIndex::Table& given,
                                   std::span<const std::uint64_t> words, Range some,
                                   Lookup* probes) {
  const HammingIndex::Table hasher{given.key, given.shift};
  const std::uint64_t* is_filled = given.is_filled.data();
  std::size_t count = 0;
  for (auto i = static_cast<std::uint32_t>(some.begin); i < some.end; ++i) {
    const std::uint32_t bucket = hasher.bucket(words[i]);
    probes[count] = {i, bucket};
    count += is_filled[bucket / 64] >> bucket % 64 & 1;
  }
  return count;
}

void look_up_words(const HammingIndex& index, std::span<const std::uint64_t> words,
                   std::size_t most, std::vector<HammingIndex::Match>& matches) {
  // Adding `lower` carries any difference in a letter into its top bit.
  const Packing packing = index.packing();
  const std::uint64_t tops = packing.compared << (packing.bits - 1);
  const std::uint64_t lower = tops - packing.compared;
  const std::span tables = index.tables();
  std::array<Lookup, kWordsAtOnce> probes;
  for (std::size_t first = 0; first < words.size(); first += kWordsAtOnce) {
    const Range some{first, std::min(words.size(), first + kWordsAtOnce)};
    for (const HammingIndex::Table& table : tables) {
      const std::uint32_t* starts = table.starts.data();
      const HammingIndex::Entry* entries = table.entries.data();
      const std::span filled(probes.data(), list_probes(table, words, some, probes.data()));
      for (const Lookup& probe : filled) __builtin_prefetch(entries + starts[probe.bucket]);
      for (const Lookup& probe : filled) {
        const std::uint64_t word = words[probe.word];
        for (std::uint32_t i = starts[probe.bucket], stop = starts[probe.bucket + 1]; i < stop;
             ++i) {
          const std::uint64_t x = word ^ entries[i].word;
          if (HWY_LIKELY(hwy::PopCount((((x & lower) + lower) | x) & tops) > packing.bound))
            continue;
          // Of the tables that find a match, the first reports it.
          const auto is_intact = [x](const auto& each) { return (x & each.key) == 0; };
          if (std::ranges::find_if(tables, is_intact) - tables.begin() == &table - tables.data())
            matches.push_back({probe.word, entries[i].query});
        }
        if (matches.size() > most) return;
      }
    }
  }
}

void scan_packed(const PackedSeeds& seeds, std::span<const std::uint8_t> text, Range ends,
                 std::vector<Window>& windows) {
  const unsigned bits = seeds.index.packing().bits;
  std::array<std::uint64_t, 256> codes{};
  for (std::size_t i = 0; i < codes.size(); ++i)
    codes[i] = std::uint64_t{seeds.codes[i]} << (64 - bits);
  std::uint64_t word = 0;
  std::uint64_t end = std::max<std::uint64_t>(ends.begin, 1);
  for (std::uint64_t at = minus_or_zero<std::uint64_t>(end, 64); at + 1 < end; ++at)
    word = word >> bits | codes[text[at]];
  std::array<std::uint64_t, kWordsAtOnce> words;
  std::vector<HammingIndex::Match> matches;
  for (; end < ends.end && windows.size() <= kStepCapacity; end += kWordsAtOnce) {
    const std::size_t count = std::min(kWordsAtOnce, ends.end - end);
    for (std::size_t i = 0; i < count; ++i)
      words[i] = word = word >> bits | codes[text[end - 1 + i]];
    matches.clear();
    look_up_words(seeds.index, {words.data(), count}, kStepCapacity, matches);
    for (const auto& [i, query] : matches) windows.push_back({end + i, end + i + 1, query});
  }
}

}  // namespace warpcomb::approx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::approx {

HWY_EXPORT(look_up_words);
HWY_EXPORT(scan_packed);

void HammingIndex::look_up(std::span<const std::uint64_t> words, std::size_t most,
                           std::vector<Match>& matches) const {
  HWY_DYNAMIC_DISPATCH(look_up_words)(*this, words, most, matches);
}

void find_packed(const PackedSeeds& seeds, std::span<const std::uint8_t> text, Range ends,
                 std::vector<Window>& windows) {
  HWY_DYNAMIC_DISPATCH(scan_packed)(seeds, text, ends, windows);
}

}  // namespace warpcomb::approx
#endif
