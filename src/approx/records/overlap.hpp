// The semi-global alignment of one adapter with a read, and the choice among its alignments.
//
// The table has a row for each letter of the adapter, and a column for each of the read. An
// alignment may end in the last row, or for a 3' adapter in the last column.
#pragma once

#include <array>

#include "warpcomb/approx/adapters.hpp"

namespace warpcomb::approx {

/// A cell packs its cost above the two counts that give its alignment's start and score. So the
/// least of three words is the cheapest, and a rank between them settles ties.
namespace cell {
inline constexpr unsigned kCountBits = 10;
inline constexpr std::uint32_t kCountMask = (1U << kCountBits) - 1;
inline constexpr unsigned kCostShift = 2 * kCountBits + 2;
inline constexpr std::uint32_t kRank = 1U << 2 * kCountBits;
inline constexpr std::uint32_t kRanks = 3 * kRank;
inline constexpr std::uint32_t kMismatch = 1U << kCostShift;
inline constexpr std::uint32_t kOnlyInAdapter = kMismatch + (1U << kCountBits);
inline constexpr std::uint32_t kOnlyInRead = kMismatch + 1;
}  // namespace cell

/// Bit 4 is set for every letter of a read, and for N alone in an adapter.
inline constexpr std::uint8_t kAnyLetter = 16;

struct OverlapRule {
  OverlapRule(const AdapterPart& part, Side side, const TrimOptions& options);

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(sets.size()); }
  [[nodiscard]] std::uint32_t bound() const { return static_cast<std::uint32_t>(allowed.back()); }
  [[nodiscard]] bool starts_freely() const { return !is_front || placement == Placement::anywhere; }
  [[nodiscard]] bool ends_freely() const { return is_front || placement == Placement::anywhere; }
  /// Whether the first column is free, if it is the read's first.
  [[nodiscard]] bool overhangs_start() const {
    return is_front && placement != Placement::anchored;
  }

  bool is_front;
  Placement placement;
  std::vector<std::uint8_t> sets;  ///< Of bases, with kAnyLetter.
  /// The edits allowed by the number of aligned letters; -1 if those are too few.
  std::vector<std::int32_t> allowed;
};

/// The best alignment so far. They must be offered by column, and in the last one from the bottom.
struct Overlap {
  void offer(const OverlapRule& rule, std::uint32_t packed, std::int32_t row, std::int32_t column) {
    const auto cost = static_cast<std::int32_t>(packed >> cell::kCostShift);
    const auto skipped = static_cast<std::int32_t>(packed >> cell::kCountBits & cell::kCountMask);
    const std::int32_t from =
        column - row + skipped - static_cast<std::int32_t>(packed & cell::kCountMask);
    const std::int32_t letters = row + (from < 0 ? from : 0);
    if (cost > rule.allowed[letters]) return;
    const std::int32_t points =
        letters - skipped - 2 * cost;  // 1 a match, -1 a mismatch, -2 a gap.
    // The leftmost stays, unless a better one overlaps it or is longer.
    const bool competes =
        from <= origin + static_cast<std::int32_t>(rule.size() / 2) || letters > length;
    if (!exists() || (points > score && competes)) *this = {from, column, letters, points, cost};
  }
  [[nodiscard]] bool exists() const { return length != 0; }

  std::int32_t origin = 0;  ///< Where the adapter begins in the read; below 0 if it hangs over.
  std::int32_t end = 0;
  std::int32_t length = 0;  ///< Of the adapter's aligned part.
  std::int32_t score = 0;
  std::int32_t errors = 0;
};

/// Fills `found`, which has an empty Overlap for each read.
using OverlapFinder = void (*)(const OverlapRule& rule, std::span<const std::string_view> reads,
                               std::span<Overlap> found);
/// With the plain table.
void find_overlaps_plainly(const OverlapRule& rule, std::span<const std::string_view> reads,
                           std::span<Overlap> found);
/// With a read in each lane of a vector; in cpu/overlaps.cpp.
void find_overlaps(const OverlapRule& rule, std::span<const std::string_view> reads,
                   std::span<Overlap> found);

/// The edits that `error_rate` allows in `letters` of the `all` that a pattern has, Ns aside.
std::uint32_t allowed_edits(double error_rate, std::size_t letters, std::size_t all);

}  // namespace warpcomb::approx
