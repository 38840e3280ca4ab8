// For one word: two of its bytes, compared at their distance, as memmem does. It takes a third of
// the nibble filter's operations, and so keeps up with the memory.
#include <algorithm>
#include <array>
#include <ranges>
#include <tuple>

#include "match/cpu/filter.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "match/cpu/pair_filter.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

#ifndef WARPCOMB_BYTE_PAIR
#define WARPCOMB_BYTE_PAIR
namespace warpcomb::match {

struct BytePair {
  std::array<std::size_t, 2> places;
  std::array<std::uint8_t, 2> bytes;
  std::uint8_t mask;  ///< The bits that count.
};

}  // namespace warpcomb::match
#endif

HWY_BEFORE_NAMESPACE();
namespace warpcomb::match::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

std::size_t find_pairs(const BytePair pair, const std::uint8_t* text, std::size_t size,
                       std::uint32_t* candidates) {
  const hn::CappedTag<std::uint8_t, 64> d;
  const auto differences = [&](std::size_t at) HWY_ATTR {
    const auto first = hn::Xor(hn::LoadU(d, text + at + pair.places[0]), hn::Set(d, pair.bytes[0]));
    const auto second =
        hn::Xor(hn::LoadU(d, text + at + pair.places[1]), hn::Set(d, pair.bytes[1]));
    return hn::And(hn::Or(first, second), hn::Set(d, pair.mask));
  };
  std::uint32_t* to = candidates;
  for (std::size_t at = 0; at < size; at += 2 * hn::Lanes(d)) {
    fetch_ahead(text + at);
    fetch_ahead(text + at + 64);
    if (HWY_LIKELY(hn::AllFalse(
            d, hn::Eq(hn::Min(differences(at), differences(at + hn::Lanes(d))), hn::Zero(d)))))
      continue;
    for (const std::size_t first : {at, at + hn::Lanes(d)}) {
      std::uint8_t bits[8] = {};
      hn::StoreMaskBits(d, hn::Eq(differences(first), hn::Zero(d)), bits);
      to = write_candidates<1>(std::bit_cast<std::uint64_t>(bits), first, to);
    }
  }
  return static_cast<std::size_t>(to - candidates);
}

}  // namespace warpcomb::match::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::match {

HWY_EXPORT(find_pairs);

namespace {

class PairFilter final : public Filter {
 public:
  /// It takes the two rarest different bytes, by their order in prose and logs.
  PairFilter(std::string_view word, bool ignore_case) {
    constexpr std::string_view kCommonest = " e0t1ao2inrs.:-3l5c4d6h7u98mp/,gfbwy_v=kxjqz";
    const auto rarity = [&](std::size_t i) {
      return kCommonest.find(static_cast<char>(word[i] | (ignore_case ? kLowerCaseBit : 0)));
    };
    const auto places = std::views::iota(std::size_t{0}, std::min(word.size(), kMaxNibbleSkip));
    const std::size_t first = std::ranges::max(places, {}, rarity);
    const std::size_t second = std::ranges::max(places, {}, [&](std::size_t i) {
      return std::tuple(i != first, word[i] != word[first], rarity(i));
    });
    pair_ = {{first, second},
             {static_cast<std::uint8_t>(word[first]), static_cast<std::uint8_t>(word[second])},
             static_cast<std::uint8_t>(ignore_case ? ~kLowerCaseBit : ~0U)};
  }

  [[nodiscard]] const char* name() const override { return "byte pair"; }
  [[nodiscard]] std::size_t memory_bytes() const override { return sizeof pair_; }

  std::size_t find(const std::uint8_t* text, std::size_t size,
                   std::uint32_t* candidates) const override {
    return HWY_DYNAMIC_DISPATCH(find_pairs)(pair_, text, size, candidates);
  }

 private:
  BytePair pair_;
};

}  // namespace

std::unique_ptr<Filter> make_pair_filter(const Patterns& patterns) {
  return std::make_unique<PairFilter>(patterns[0], patterns.ignore_case);
}

}  // namespace warpcomb::match
#endif
