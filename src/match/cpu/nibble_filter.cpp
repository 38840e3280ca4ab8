// The nibble filter, which is Hyperscan's Teddy method. Patterns are dealt into eight buckets, a
// bit each. For each of their first few bytes, a table of 16 entries gives the buckets that allow
// each nibble, and one shuffle looks up a whole vector.
#include <algorithm>
#include <cstring>
#include <vector>

#include "match/cpu/filter.hpp"
#include "match/tuning.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "match/cpu/nibble_filter.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

#ifndef WARPCOMB_NIBBLE_TABLES
#define WARPCOMB_NIBBLE_TABLES
namespace warpcomb::match {

struct NibbleTables {
  static constexpr std::size_t kLowOnly =
      kNibbleBytes;                        // Bytes looked at by their low nibble alone,
  static constexpr std::size_t kBoth = 4;  // or by both.

  std::size_t skip = 0;
  bool both_nibbles = false;
  alignas(16) std::uint8_t low[kLowOnly][16]{};
  alignas(16) std::uint8_t high[kLowOnly][16]{};
};

}  // namespace warpcomb::match
#endif

HWY_BEFORE_NAMESPACE();
namespace warpcomb::match::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_HAVE_SCALABLE

std::size_t find_nibbles(const NibbleTables& /*tables*/, const std::uint8_t* /*text*/,
                         std::size_t /*size*/, std::uint32_t* /*candidates*/) {
  return Filter::kUnable;
}

#else

namespace hn = hwy::HWY_NAMESPACE;
using D = hn::CappedTag<std::uint8_t, 64>;
using V = hn::Vec<D>;
constexpr std::size_t kBytes = hn::MaxLanes(D{});

/// The buckets that allow each position's nibbles 0 to kLast. `next` is 16 bytes after `first`:
/// shifts of those cost less than more loads, which would each straddle two cache lines.
template <int kLast>
HWY_INLINE V allowing(const V* tables, V first, V next) {
  if constexpr (kLast == 0) {
    return hn::TableLookupBytes(tables[0], first);
  } else {
    const V nibbles = hn::CombineShiftRightBytes<kLast>(D{}, next, first);
    return hn::And(allowing<kLast - 1>(tables, first, next),
                   hn::TableLookupBytes(tables[kLast], nibbles));
  }
}

/// A bit for each of the 64 positions from `at` that some bucket allows.
template <std::size_t Bytes, bool Both>
HWY_INLINE std::uint64_t passing(const V (&low)[Bytes], const V (&high)[Bytes],
                                 const std::uint8_t* at) {
  std::uint64_t refused = 0;
  for (std::size_t part = 0; part < 64; part += kBytes) {
    const V first = hn::LoadU(D{}, at + part);
    const V next = hn::LoadU(D{}, at + part + 16);
    const V nibble = hn::Set(D{}, 0x0F);
    V buckets = allowing<Bytes - 1>(low, hn::And(first, nibble), hn::And(next, nibble));
    if (Both)
      buckets = hn::And(
          buckets, allowing<Bytes - 1>(high, hn::ShiftRight<4>(first), hn::ShiftRight<4>(next)));
    std::uint8_t bits[8] = {};
    hn::StoreMaskBits(D{}, hn::Eq(buckets, hn::Zero(D{})), bits);
    std::uint64_t word = 0;
    std::memcpy(&word, bits, kBytes / 8);
    refused |= word << part;
  }
  return ~refused;
}

template <std::size_t Bytes, bool Both>
std::size_t scan(const NibbleTables& tables, const std::uint8_t* text, std::size_t size,
                 std::uint32_t* candidates) {
  constexpr std::size_t kLines = 256;
  V low[Bytes];
  V high[Bytes];
  for (std::size_t i = 0; i < Bytes; ++i) {
    low[i] = hn::LoadDup128(D{}, tables.low[i]);
    high[i] = hn::LoadDup128(D{}, tables.high[i]);
  }
  std::uint32_t* to = candidates;
  for (std::uint64_t at = 0; at < size;) {
    // The lines that pass are listed without a branch: a misprediction costs more than a line.
    std::uint64_t masks[kLines];
    std::uint64_t lines[kLines];
    std::size_t found = 0;
    for (const std::uint64_t stop = std::min(size, at + kLines * 64); at < stop; at += 64) {
      fetch_ahead(text + at);
      masks[found] = passing<Bytes, Both>(low, high, text + at);
      lines[found] = at;
      found += masks[found] != 0 ? 1 : 0;
    }
    for (std::size_t i = 0; i < found; ++i) to = write_candidates(masks[i], lines[i], to);
  }
  return static_cast<std::size_t>(to - candidates);
}

std::size_t find_nibbles(const NibbleTables& tables, const std::uint8_t* text, std::size_t size,
                         std::uint32_t* candidates) {
  text += tables.skip;
  return tables.both_nibbles ? scan<NibbleTables::kBoth, true>(tables, text, size, candidates)
                             : scan<NibbleTables::kLowOnly, false>(tables, text, size, candidates);
}

#endif

}  // namespace warpcomb::match::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::match {

HWY_EXPORT(find_nibbles);

namespace {

constexpr std::size_t kBuckets = 8;

class NibbleFilter final : public Filter {
 public:
  NibbleFilter(const Patterns& patterns, const Vocabulary& vocabulary, std::size_t skip)
      : tables_{skip} {
    // A short pattern allows any byte past its end, so the short ones get buckets to themselves
    // first. Sorted neighbours share, since they often begin alike.
    std::vector<std::string_view> heads;
    heads.reserve(vocabulary.words.size());
    for (const Vocabulary::Member& word : vocabulary.words)
      heads.push_back(patterns[word.pattern].substr(skip, NibbleTables::kLowOnly));
    std::ranges::sort(heads, {},
                      [](std::string_view head) { return std::pair(head.size(), head); });
    tables_.both_nibbles = heads[0].size() < 4 || heads.size() > kMaxPatternsByLowNibble;
    std::size_t next = 0;
    for (std::size_t bucket = 0; bucket < kBuckets; ++bucket) {
      const std::size_t share =
          std::max<std::size_t>(1, (heads.size() - next) / (kBuckets - bucket));
      for (const std::size_t stop = std::min(heads.size(), next + share); next < stop; ++next) {
        add(heads[next], static_cast<std::uint8_t>(1U << bucket), patterns.ignore_case);
      }
    }
  }

  [[nodiscard]] const char* name() const override { return "nibble filter"; }
  [[nodiscard]] std::size_t memory_bytes() const override { return sizeof tables_; }

  std::size_t find(const std::uint8_t* text, std::size_t size,
                   std::uint32_t* candidates) const override {
    return HWY_DYNAMIC_DISPATCH(find_nibbles)(tables_, text, size, candidates);
  }

 private:
  void add(std::string_view head, std::uint8_t bucket, bool ignore_case) {
    for (std::size_t i = 0; i < NibbleTables::kLowOnly; ++i) {
      const auto allow = [&](unsigned byte) {
        tables_.low[i][byte % 16] |= bucket;
        tables_.high[i][byte / 16] |= bucket;
      };
      for (unsigned nibble = 0; i >= head.size() && nibble < 16; ++nibble) allow(0x11 * nibble);
      if (i >= head.size()) continue;
      const auto byte = static_cast<std::uint8_t>(head[i]);
      allow(byte);
      if (fold_case(byte ^ kLowerCaseBit, ignore_case) == fold_case(byte, ignore_case))
        allow(byte ^ kLowerCaseBit);
    }
  }

  NibbleTables tables_;
};

}  // namespace

std::unique_ptr<Filter> make_nibble_filter(const Patterns& patterns, const Vocabulary& vocabulary,
                                           std::size_t skip) {
  return std::make_unique<NibbleFilter>(patterns, vocabulary, skip);
}

}  // namespace warpcomb::match
#endif
