// Each 64 bytes give a mask of the matches' starts, and one of the lines' ends. Adding the starts
// to the complement of the ends carries each to the end of its line.
#include "cli/match/line_marks.hpp"

#include <array>
#include <bit>

#include "core/text/unicode.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cli/match/line_marks.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpcomb::cli::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// A bit for each of 64 positions, from test(tag, the position of a vector).
template <class Test>
HWY_INLINE std::uint64_t bits_of(const Test& test) {
  const hn::CappedTag<std::uint8_t, 64> d;
  std::uint64_t all = 0;
  for (std::size_t at = 0; at < 64; at += hn::Lanes(d)) {
    std::uint8_t bits[8] = {};
    hn::StoreMaskBits(d, test(d, at), bits);
    all |= std::bit_cast<std::uint64_t>(bits) << at;
  }
  return all;
}

HWY_INLINE std::uint64_t find_starts(const LineMarker& marker, const std::uint8_t* text) {
  return bits_of([&](auto d, std::size_t at) HWY_ATTR {
    auto least = hn::Set(d, 0xFF);
    auto differences = hn::Zero(d);
    for (const auto [place, ignored, value, is_last] : marker.bytes) {
      const auto bytes = hn::Or(hn::LoadU(d, text + at + place), hn::Set(d, ignored));
      differences = hn::Or(differences, hn::Xor(bytes, hn::Set(d, value)));
      if (!is_last) continue;
      least = hn::Min(least, differences);
      differences = hn::Zero(d);
    }
    return hn::Eq(least, hn::Zero(d));
  });
}

/// The first of `ends` at or after each of `bits`. `carry` is a bit that an earlier word left over.
HWY_INLINE std::uint64_t next_ends(std::uint64_t bits, std::uint64_t ends, std::uint64_t& carry) {
  const std::uint64_t all = bits | carry;
  const std::uint64_t sum = ~ends + (all & ~ends);
  carry = sum < ~ends ? 1 : 0;
  return (sum | all) & ends;
}

void mark_lines(const LineMarker& marker, std::string_view lines, LineRuns& runs) {
  std::array<std::uint8_t, 64 + LineMarker::kMaxBytes> tail{};
  std::uint64_t has_match = 0;
  std::uint64_t follows_marked = 0;
  std::size_t line = 0;  // The start of the one that reaches these bytes.
  std::size_t marked_count = 0;
  std::size_t count = 0;
  for (std::size_t at = 0; at < lines.size(); at += 64) {
    const auto* text = reinterpret_cast<const std::uint8_t*>(lines.data()) + at;
    const std::size_t left = lines.size() - at;
    if (left < tail.size()) {
      std::copy_n(text, left, tail.begin());
      text = tail.data();
    }
    const std::uint64_t ends =
        (left < 64 ? (1ULL << left) - 1 : ~0ULL) & bits_of([&](auto d, std::size_t i) HWY_ATTR {
          return hn::Eq(hn::LoadU(d, text + i),
                        hn::Set(d, static_cast<std::uint8_t>(marker.line_end)));
        });
    const std::uint64_t marked = next_ends(find_starts(marker, text), ends, has_match);
    std::uint64_t changes = marked ^ next_ends(marked << 1, ends, follows_marked);
    follows_marked |= marked >> 63;
    const auto start_after = [&](std::uint64_t some) {
      return some == 0 ? line : at + std::bit_width(some);
    };
    for (; changes != 0; changes &= changes - 1)
      runs.bounds.push_back(start_after(ends & ~changes & (changes - 1)));
    line = start_after(ends);
    marked_count += std::popcount(marked);
    count += std::popcount(ends);
  }
  runs.marked = marked_count;
  runs.unmarked = count - marked_count;
}

}  // namespace warpcomb::cli::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::cli {

HWY_EXPORT(mark_lines);

std::optional<LineMarker> LineMarker::of(const std::vector<std::string>& words,
                                         const match::Options& options, char line_end) {
  LineMarker marker{{}, line_end};
  const bool folds_beyond_ascii = options.ignore_case && !options.ascii;
  for (const std::string& word : words) {
    // The Kelvin sign is a k, and the long s an s.
    if (marker.bytes.size() + word.size() > kMaxBytes || word.find(line_end) != word.npos ||
        (folds_beyond_ascii && (!is_ascii(word) || word.find_first_of("KSks") != word.npos)))
      return std::nullopt;
    for (std::uint8_t place = 0; const std::uint8_t byte : word) {
      const bool is_letter = (byte | kLowerCaseBit) >= 'a' && (byte | kLowerCaseBit) <= 'z';
      const std::uint8_t ignored = options.ignore_case && is_letter ? kLowerCaseBit : 0;
      marker.bytes.push_back(
          {place, ignored, static_cast<std::uint8_t>(byte | ignored), place + 1U == word.size()});
      ++place;
    }
  }
  return marker;
}

void LineMarker::mark(std::string_view lines, LineRuns& runs) const {
  runs.bounds.assign(1, 0);
  HWY_DYNAMIC_DISPATCH(mark_lines)(*this, lines, runs);
  runs.bounds.push_back(lines.size());
}

}  // namespace warpcomb::cli
#endif
