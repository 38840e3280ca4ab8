// FlankFirst::find. The text becomes planes of bits, in which 64 anchors are tested at once. Words
// are looked up in the indexes; or transposed, so that each has a bit of a vector, and run through
// the automaton of Wu and Manber (1992), with a state for each count of each kind of edit.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "approx/common/windows.hpp"
#include "approx/sites/flank_first.hpp"
#include "core/host_device.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "approx/cpu/flank_scan.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

#include "approx/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::approx::HWY_NAMESPACE {

using Bits = Lanes<std::uint64_t>;
constexpr std::size_t kWordsPerVector = sizeof(Bits) / 8;
constexpr std::size_t kBlockWords = 64 * kWordsPerVector;

/// The codes of the letters from 64 before some anchors to 64 or more after them.
class CodePlanes {
 public:
  CodePlanes(std::span<const std::uint8_t> text, Range anchors)
      : words_(ceil_div<std::size_t>(anchors.size(), 64) + 2), planes_(3 * words_) {
    for (std::size_t i = 0; i < words_; ++i) {
      const std::uint64_t first = anchors.begin + 64 * i - 64;  // It may wrap below zero.
      std::array<std::uint8_t, 64> edge;
      const bool is_inside = first < text.size() && first + 64 <= text.size();
      for (std::size_t j = 0; !is_inside && j < 64; ++j)
        edge[j] = first + j < text.size() ? text[first + j] : 'N';
      slice(is_inside ? &text[first] : edge.data(), i);
    }
  }

  /// A bit for each of the 64 anchors from `at` on: whether the strand's flank may lie there.
  [[nodiscard]] std::uint64_t flanks(const FlankFirst::Strand& strand, std::size_t at) const {
    std::uint64_t passing = ~std::uint64_t{0};
    for (std::size_t i = 0; i < strand.flank.size(); ++i) {
      if (strand.flank[i] == FlankFirst::kAnyCode) continue;
      const std::size_t from = strand.leftwards ? at + 64 + i : at + 63 - i;
      const std::uint64_t low = bits(kLow, from);
      const std::uint64_t high = bits(kHigh, from);
      const auto if_has = [&](int code) { return -std::uint64_t{strand.flank[i] >> code & 1U}; };
      passing &= ~bits(kIsN, from) & ((~high & ((~low & if_has(0)) | (low & if_has(1)))) |
                                      (high & ((~low & if_has(2)) | (low & if_has(3)))));
    }
    return passing;
  }

  /// Bits i and 32 + i are the code of the letter i places from the anchor.
  [[nodiscard]] std::uint64_t word(std::size_t at, bool leftwards) const {
    if (!leftwards) return (bits(kLow, at + 64) & UINT32_MAX) | bits(kHigh, at + 64) << 32;
    std::uint64_t x =
        __builtin_bswap64(bits(kLow, at + 32) << 32 | (bits(kHigh, at + 32) & UINT32_MAX));
    x = (x >> 4 & 0x0F0F0F0F0F0F0F0F) | (x & 0x0F0F0F0F0F0F0F0F) << 4;
    x = (x >> 2 & 0x3333333333333333) | (x & 0x3333333333333333) << 2;
    return (x >> 1 & 0x5555555555555555) | (x & 0x5555555555555555) << 1;
  }

 private:
  enum Plane { kLow, kHigh, kIsN };

  void slice(const std::uint8_t* letters, std::size_t word) {
    const hn::CappedTag<std::uint8_t, 64> d;
    for (std::size_t i = 0; i < 64; i += hn::Lanes(d)) {
      const auto v = hn::LoadU(d, letters + i);
      const auto add = [&](Plane plane, auto mask) HWY_ATTR {
        std::uint8_t bytes[8] = {};
        hn::StoreMaskBits(d, mask, bytes);
        planes_[plane * words_ + word] |= std::bit_cast<std::uint64_t>(bytes) << i;
      };
      add(kLow, hn::TestBit(v, hn::Set(d, 2)));
      add(kHigh, hn::TestBit(v, hn::Set(d, 4)));
      add(kIsN, hn::Eq(hn::Or(v, hn::Set(d, kLowerCaseBit)), hn::Set(d, 'n')));
    }
  }

  [[nodiscard]] std::uint64_t bits(Plane plane, std::size_t from) const {
    const std::uint64_t* pair = &planes_[plane * words_ + from / 64];
    return pair[0] >> from % 64 | pair[1] << 1 << (63 - from % 64);
  }

  std::size_t words_;
  std::vector<std::uint64_t> planes_;
};

/// Exchanges the rows and columns of the 64 by 64 bits in each lane.
HWY_INLINE void transpose_bits(Bits (&rows)[64]) {
  std::uint64_t mask = UINT32_MAX;
  for (unsigned step = 32; step != 0; step /= 2, mask ^= mask << step) {
    for (unsigned i = 0; i < 64; i = (i + step + 1) & ~step) {
      const Bits moved = (rows[i] >> step ^ rows[i + step]) & mask;
      rows[i] ^= moved << step;
      rows[i + step] ^= moved;
    }
  }
}

/// For each set of codes and each place, the words of a block that have one of them there.
struct MatchPlanes {
  void assign(const std::uint64_t* words, std::uint32_t sets) {
    Bits rows[64];
    std::memcpy(rows, words, sizeof rows);
    transpose_bits(rows);
    for (; sets != 0; sets &= sets - 1) {
      const int set = std::countr_zero(sets);
      const auto if_has = [set](int code) { return -std::uint64_t{set >> code & 1U}; };
      for (std::size_t i = 0; i < FlankFirst::kLetters; ++i) {
        const Bits low = rows[i];
        const Bits high = rows[32 + i];
        matches[set][i] = (~high & ((~low & if_has(0)) | (low & if_has(1)))) |
                          (high & ((~low & if_has(2)) | (low & if_has(3))));
      }
    }
  }

  Bits matches[16][FlankFirst::kLetters];
};

/// states[i][d][k] has the words that match the rows so far with i insertions, d deletions, and at
/// most k mismatches.
template <std::size_t kLevels, bool kHasGaps>
void run_automaton(const MatchPlanes& planes, std::span<const std::uint8_t> codes,
                   const Edits& limits, Bits& passing) {
  constexpr std::size_t kSide = kHasGaps ? kMaxSiteGaps + 1 : 1;
  const std::size_t insertions = kHasGaps ? limits.insertions : 0;
  const std::size_t deletions = kHasGaps ? limits.deletions : 0;
  Bits states[kSide][kSide][kLevels];
  for (std::size_t i = 0; i <= insertions; ++i) {
    for (std::size_t d = 0; d <= deletions; ++d)
      std::fill_n(states[i][d], kLevels, i == 0 ? ~Bits{} : Bits{});
  }
  for (std::size_t row = 0; row < codes.size(); ++row) {
    for (std::size_t i = std::min(insertions, row + 1) + 1; i-- != 0;) {
      Bits carried[kLevels] = {};
      for (std::size_t d = 0; d <= deletions; ++d) {
        const Bits match = planes.matches[codes[row]][(row + d - i) % FlankFirst::kLetters];
        Bits fewer{};
#pragma GCC unroll 8
        for (std::size_t k = 0; k < kLevels; ++k) {
          const Bits own = states[i][d][k];
          carried[k] |= (own & match) | fewer;
          if (kHasGaps && i != 0) carried[k] |= states[i - 1][d][k];
          states[i][d][k] = carried[k];
          fewer = own;
        }
      }
    }
  }
  passing = Bits{};
  for (std::size_t i = 0; i <= insertions; ++i) passing |= states[i][deletions][kLevels - 1];
}

template <std::size_t... kMismatches>
auto automaton_for(const Edits& limits, std::index_sequence<kMismatches...> /*all*/) {
  constexpr std::array kGapless{run_automaton<kMismatches + 1, false>...};
  constexpr std::array kGapped{run_automaton<kMismatches + 1, true>...};
  return (limits.gaps() == 0 ? kGapless : kGapped)[limits.mismatches];
}

/// `words` are padded to whole blocks.
void match_sliced(const FlankFirst& filter, std::span<const std::uint64_t> words, std::size_t count,
                  std::vector<HammingIndex::Match>& matches) {
  const auto run =
      automaton_for(filter.limits, std::make_index_sequence<FlankFirst::kMaxMismatches + 1>());
  MatchPlanes planes;
  for (std::size_t first = 0; first < count && matches.size() <= kStepCapacity;
       first += kBlockWords) {
    planes.assign(&words[first], filter.sliced_sets);
    for (const auto& [codes, pattern] : filter.sliced) {
      Bits passing;
      run(planes, codes, filter.limits, passing);
      for (auto lanes = true_lanes<std::uint64_t>(passing != 0); lanes != 0; lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        for (std::uint64_t rest = passing[lane]; rest != 0; rest &= rest - 1) {
          const std::size_t word = first + std::countr_zero(rest) * kWordsPerVector + lane;
          if (word < count) matches.push_back({static_cast<std::uint32_t>(word), pattern});
        }
      }
    }
  }
}

/// Brings the two bits of each letter together, as a HammingIndex has them.
HWY_INLINE std::uint64_t interleave_halves(std::uint64_t x) {
  const auto exchange = [&x](unsigned step, std::uint64_t mask) {
    const std::uint64_t moved = (x ^ x >> step) & mask;
    x ^= moved ^ moved << step;
  };
  exchange(16, 0x00000000FFFF0000);
  exchange(8, 0x0000FF000000FF00);
  exchange(4, 0x00F000F000F000F0);
  exchange(2, 0x0C0C0C0C0C0C0C0C);
  exchange(1, 0x2222222222222222);
  return x;
}

void scan_flanks(const FlankFirst& filter, std::span<const std::uint8_t> text, Range anchors,
                 std::vector<Candidate>& candidates) {
  const CodePlanes planes(text, anchors);
  std::vector<std::uint64_t> words;
  std::vector<std::uint32_t> places;
  std::vector<HammingIndex::Match> matches;
  for (std::uint32_t reverse = 0; reverse < 2; ++reverse) {
    const FlankFirst::Strand& strand = filter.strands[reverse];
    places.clear();
    for (std::uint32_t at = 0; at < anchors.size(); at += 64) {
      std::uint64_t rest = planes.flanks(strand, at);
      if (anchors.size() - at < 64) rest &= (std::uint64_t{1} << (anchors.size() - at)) - 1;
      for (; rest != 0; rest &= rest - 1) places.push_back(at + std::countr_zero(rest));
    }
    const std::uint64_t complement = reverse != 0 ? std::uint64_t{UINT32_MAX} << 32 : 0;
    words.resize(round_up(places.size(), kBlockWords));
    for (std::size_t i = 0; i < places.size(); ++i)
      words[i] = planes.word(places[i], strand.leftwards) ^ complement;

    matches.clear();
    if (!filter.sliced.empty()) match_sliced(filter, words, places.size(), matches);
    if (!filter.indexes.empty()) {
      for (std::uint64_t& word : words) word = interleave_halves(word);
    }
    for (const HammingIndex& index : filter.indexes)
      index.look_up({words.data(), places.size()}, kStepCapacity, matches);
    for (const auto& [word, pattern] : matches)
      candidates.push_back({anchors.begin + places[word], 2 * pattern + reverse});
  }
}

}  // namespace warpcomb::approx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::approx {

HWY_EXPORT(scan_flanks);

void FlankFirst::find(std::span<const std::uint8_t> text, Range anchors,
                      std::vector<Candidate>& candidates) const {
  HWY_DYNAMIC_DISPATCH(scan_flanks)(*this, text, anchors, candidates);
}

}  // namespace warpcomb::approx
#endif
