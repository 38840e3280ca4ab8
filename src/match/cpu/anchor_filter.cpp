// Addresses, domains and paths all hold some mark, such as a dot, that is rare in a text. Vectors
// find the marks, and the few bytes around each are hashed. A table then has a bit for each
// distance at which a pattern with those bytes begins.
#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "match/cpu/filter.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "match/cpu/anchor_filter.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

#ifndef WARPCOMB_ANCHOR_TABLE
#define WARPCOMB_ANCHOR_TABLE
namespace warpcomb::match {

struct AnchorTable {
  static constexpr std::size_t kFarthest = 63;  ///< Of an anchor from its pattern's start.

  [[gnu::always_inline]] std::uint64_t hash(const void* anchor) const {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, static_cast<const char*>(anchor) - before, sizeof bytes);
    return (bytes & mask) * 0x9E3779B97F4A7C15;
  }

  std::uint8_t mark = 0;
  std::size_t before = 0;  ///< The hashed bytes begin so far before the anchor.
  std::uint64_t mask = 0;
  int shift = 0;
  LargeTable<std::uint64_t> is_used{};    ///< A bit for each value of a hash's top 64 - shift bits.
  LargeTable<std::uint64_t> distances{};  ///< For each 16 of those. Distance d is bit 63 - d.
};

}  // namespace warpcomb::match
#endif

HWY_BEFORE_NAMESPACE();
namespace warpcomb::match::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE std::uint64_t equal_bytes(const std::uint8_t* text, std::uint8_t byte) {
  const hn::CappedTag<std::uint8_t, 64> d;
  std::uint64_t equal = 0;
  for (std::size_t part = 0; part < 64; part += hn::Lanes(d)) {
    std::uint8_t bits[8] = {};
    hn::StoreMaskBits(d, hn::Eq(hn::LoadU(d, text + part), hn::Set(d, byte)), bits);
    equal |= std::bit_cast<std::uint64_t>(bits) << part;
  }
  return equal;
}

std::size_t find_anchors(const AnchorTable& table, const std::uint8_t* text, std::size_t size,
                         std::uint32_t* candidates) {
  constexpr std::size_t kStretch = 4096;
  const std::uint64_t* is_used = table.is_used.data();
  const AnchorTable hasher{table.mark, table.before, table.mask, table.shift};
  std::uint32_t* to = candidates;
  for (std::size_t first = 0; first < size; first += kStretch) {
    const std::size_t lines = ceil_div<std::size_t>(std::min(kStretch, size - first), 64);
    std::uint32_t anchors[kStretch + 64 + 8];
    std::uint32_t* stop = anchors;
    const std::uint8_t* from = text + first + hasher.before;
    for (std::size_t at = 0; at <= 64 * lines; at += 64) {
      fetch_ahead(from + at);
      stop = write_candidates<8>(equal_bytes(from + at, hasher.mark), at, stop);
    }
    std::size_t kept = 0;
    for (const std::uint32_t at : std::span(anchors, stop)) {
      const std::uint64_t bit = hasher.hash(from + at) >> hasher.shift;
      anchors[kept] = at;
      kept += is_used[bit / 64] >> bit % 64 & 1;
    }
    if (kept == 0) continue;
    // Bit 63 + i stands for the stretch's position i.
    std::uint64_t starts[kStretch / 64 + 4] = {};
    for (const std::uint32_t at : std::span(anchors, kept)) {
      const std::uint64_t distances = table.distances[hasher.hash(from + at) >> hasher.shift >> 4];
      const std::size_t place = at + hasher.before;
      starts[place / 64] |= distances << place % 64;
      starts[place / 64 + 1] |= distances >> 1 >> (63 - place % 64);
    }
    for (std::size_t i = 0; i < lines; ++i) {
      if (const std::uint64_t own = starts[i] >> 63 | starts[i + 1] << 1)
        to = write_candidates(own, first + 64 * i, to);
    }
  }
  return static_cast<std::size_t>(to - candidates);
}

}  // namespace warpcomb::match::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::match {

HWY_EXPORT(find_anchors);

namespace {

/// The bytes to hash on either side of a mark.
struct AnchorWindow {
  char mark;
  std::size_t before;
  std::size_t after;

  /// The last place of the mark that has room for them, or npos.
  [[nodiscard]] std::size_t place_in(std::string_view pattern) const {
    if (pattern.size() <= before + after) return pattern.npos;
    const std::size_t place =
        pattern.rfind(mark, std::min(AnchorTable::kFarthest, pattern.size() - after - 1));
    return place < before ? pattern.npos : place;
  }
};

/// The widest that every pattern has. Of equals it takes the most bytes before the mark, since
/// many domains end alike.
std::optional<AnchorWindow> choose_window(const Patterns& patterns) {
  std::size_t unfit = 0;  // It is tried first: what fails one window is likely to fail the next.
  const auto fits_all = [&](const AnchorWindow& window) {
    for (std::size_t i = 0; i < patterns.size(); ++i) {
      if (window.place_in(patterns[unfit]) == std::string_view::npos) return false;
      unfit = (unfit + 1) % patterns.size();
    }
    return true;
  };
  for (std::size_t others = 7; others >= 3; --others) {
    for (const char mark : std::string_view("@./:-_\\=")) {
      for (std::size_t before = others; before != 0; --before) {
        if (const AnchorWindow window{mark, before, others - before}; fits_all(window))
          return window;
      }
    }
  }
  return std::nullopt;
}

class AnchorFilter final : public Filter {
 public:
  AnchorFilter(const Patterns& patterns, const AnchorWindow& window)
      : table_{static_cast<std::uint8_t>(window.mark), window.before} {
    std::memset(&table_.mask, static_cast<int>(patterns.ignore_case ? ~kLowerCaseBit : ~0U),
                window.before + 1 + window.after);
    const int bits = std::max(14, static_cast<int>(std::bit_width(patterns.size())) + 5);
    table_.shift = 64 - bits;
    table_.is_used.resize(std::size_t{1} << (bits - 6));
    table_.distances.resize(std::size_t{1} << (bits - 4));
    for (std::size_t i = 0; i < patterns.size(); ++i) {
      const std::size_t place = window.place_in(patterns[i]);
      const std::uint64_t bit = table_.hash(&patterns[i][place]) >> table_.shift;
      table_.is_used[bit / 64] |= std::uint64_t{1} << bit % 64;
      table_.distances[bit >> 4] |= std::uint64_t{1} << (63 - place);
    }
  }

  [[nodiscard]] const char* name() const override { return "hashed anchors"; }
  [[nodiscard]] std::size_t memory_bytes() const override {
    return 8 * (table_.is_used.size() + table_.distances.size());
  }

  std::size_t find(const std::uint8_t* text, std::size_t size,
                   std::uint32_t* candidates) const override {
    return HWY_DYNAMIC_DISPATCH(find_anchors)(table_, text, size, candidates);
  }

 private:
  AnchorTable table_;
};

}  // namespace

std::unique_ptr<Filter> make_anchor_filter(const Patterns& patterns) {
  const std::optional<AnchorWindow> window = choose_window(patterns);
  return window ? std::make_unique<AnchorFilter>(patterns, *window) : nullptr;
}

}  // namespace warpcomb::match
#endif
