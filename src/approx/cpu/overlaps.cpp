// find_overlaps, with a read in each lane. Myers' bit-vectors, over 32 rows at most, find the
// columns in which an alignment may end. The table itself is filled only around those.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "approx/cpu/regions.hpp"
#include "approx/records/overlap.hpp"
#include "core/host_device.hpp"
#include "core/text/iupac.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "approx/cpu/overlaps.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>

#include "core/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::approx::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_HAVE_SCALABLE

void overlap_lanes(const OverlapRule& rule, std::span<const std::string_view> reads,
                   std::span<Overlap> found) {
  find_overlaps_plainly(rule, reads, found);
}

#else

namespace hn = hwy::HWY_NAMESPACE;
using D32 = hn::CappedTag<std::int32_t, 16>;
using DCell = hn::RebindToUnsigned<D32>;
using V32 = hn::Vec<D32>;
constexpr std::int32_t kReads = hn::MaxLanes(D32{});
constexpr std::int32_t kFilterRows = 32;

/// Gives the letters of a vector's regions a column at a time, each in the low byte of its lane.
class ColumnReader {
 public:
  /// The regions begin in column 0 or, if `last` is not 0, end in that. N fills the rest.
  void assign(std::span<const std::string_view> reads, std::span<const Region> regions,
              std::int32_t last) {
    reads_ = reads;
    regions_ = regions;
    last_ = last;
  }

  /// Four columns, from a multiple of four on. They must be asked for in order.
  HWY_INLINE V32 four(std::int32_t column) {
    if (column % kWidth == 0) fill(column);
    return hn::Load(D32{}, words_[column % kWidth / 4]);
  }

 private:
  static constexpr std::int32_t kWidth = 64;

  HWY_NOINLINE void fill(std::int32_t column) {
    alignas(64) std::int32_t rows[kReads][kWidth / 4];
    std::memset(rows, 'N', sizeof rows);
    for (std::size_t lane = 0; lane < regions_.size(); ++lane) {
      const Region& region = regions_[lane];
      const char* read = reads_[region.read].data();
      const std::int32_t origin = column + (last_ == 0 ? region.begin : region.end - last_);
      const std::int32_t skipped = std::max(0, region.begin - origin);
      const std::int32_t count = std::min(region.end - origin, kWidth) - skipped;
      if (count == kWidth) {
        std::memcpy(rows[lane], read + origin, kWidth);
      } else if (count > 0) {
        std::memcpy(reinterpret_cast<char*>(rows[lane]) + skipped, read + origin + skipped, count);
      }
    }
    warpcomb::HWY_NAMESPACE::Transpose<D32>::load(
        rows[0], kWidth / 4, kWidth / 4,
        [this](std::size_t i, V32 four) HWY_ATTR { hn::Store(four, D32{}, words_[i]); });
  }

  std::span<const std::string_view> reads_;
  std::span<const Region> regions_;
  std::int32_t last_ = 0;
  alignas(64) std::int32_t words_[kWidth / 4][kReads];
};

/// Myers' column for a vector of reads, and the first and last columns in which its cost was low.
struct FilterLanes {
  HWY_INLINE void advance(V32 matches, V32 bound, V32 column) {
    const V32 free = hn::Or3(((matches & plus) + plus) ^ plus, matches, minus);
    const V32 rises = minus | hn::Not(free | plus);
    const V32 falls = plus & free;
    cost = cost - hn::ShiftRight<31>(rises) + hn::ShiftRight<31>(falls);
    plus = (falls + falls) | hn::Not(free | (rises + rises));
    minus = (rises + rises) & free;
    const auto passes = bound > cost;
    last = hn::IfThenElse(passes, column, last);
    first = hn::IfThenElse(passes, hn::Min(first, column), first);
  }

  V32 plus, minus, cost, first, last;
};

/// It takes the rows at the adapter's inner end, in the top bits. The bits below match anything.
class OverlapFilter {
 public:
  explicit OverlapFilter(const OverlapRule& rule)
      : rule_(rule), size_(rule.size()), bound_(rule.bound()), rows_(std::min(size_, kFilterRows)) {
    for (std::int32_t code = 0; code < kReads; ++code) {
      // Bits 1 to 3 of a letter tell the bases and N apart. Other letters may pass for a base.
      const std::uint8_t letter = kAnyLetter | (code % 8 < 4 ? base_set("ACTG"[code % 4]) : 0);
      std::uint32_t bits = ~0U;
      for (std::int32_t i = 0; i < rows_; ++i) {
        const bool matches = (rule.sets[rule.is_front ? size_ - rows_ + i : i] & letter) != 0;
        bits = bits >> 1 | std::uint32_t{matches} << 31;
      }
      matches_[code] = static_cast<std::int32_t>(bits);
    }
    // A 5' adapter that ends in an early column hangs over, and is allowed fewer edits.
    for (std::int32_t column = 1; rule.is_front && column < size_; ++column) {
      std::int32_t edits = bound_;
      while (edits >= 0 && edits > rule.allowed[std::min(size_, column + edits)]) --edits;
      early_bounds_.push_back(edits);
    }
  }

  /// Each column waits for the last, so this many vectors go side by side.
  static constexpr std::size_t kVectors = 3;

  void narrow(std::span<const std::string_view> reads, std::span<const Region> whole,
              std::vector<Region>& regions) const {
    const D32 d;
    const std::int32_t columns = round_up(longest_of(whole), 4);
    ColumnReader readers[kVectors];
    FilterLanes lanes[kVectors];
    for (std::size_t v = 0; v < kVectors; ++v) {
      readers[v].assign(reads, some_of(whole, v * kReads, kReads), rule_.is_front ? 0 : columns);
      lanes[v] = {hn::Set(d, rule_.is_front ? 0 : static_cast<std::int32_t>(~0U << (32 - rows_))),
                  hn::Zero(d), hn::Set(d, rule_.is_front ? 0 : rows_), hn::Set(d, INT32_MAX),
                  hn::Zero(d)};
    }
    const V32 table = hn::LoadU(d, matches_);
    const auto early = static_cast<std::int32_t>(early_bounds_.size());
    for (std::int32_t first = 0; first < columns; first += 4) {
      V32 letters[kVectors];
      for (std::size_t v = 0; v < kVectors; ++v)
        letters[v] = hn::ShiftRight<1>(readers[v].four(first));
      for (std::int32_t j = first; j < first + 4; ++j) {
        const V32 bound = hn::Set(d, 1 + (j < early ? early_bounds_[j] : bound_));
#pragma GCC unroll 4
        for (std::size_t v = 0; v < kVectors; ++v) {
          const auto codes = hn::IndicesFromVec(d, letters[v] & hn::Set(d, kReads - 1));
          lanes[v].advance(hn::TableLookupLanes(table, codes), bound, hn::Set(d, j + 1));
          letters[v] = hn::ShiftRight<8>(letters[v]);
        }
      }
    }
    std::int32_t firsts[kVectors * kReads], lasts[kVectors * kReads], overhangs[kVectors * kReads];
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kVectors; ++v) {
      const auto [plus, minus, cost, first, last] = lanes[v];
      hn::StoreU(first, d, firsts + v * kReads);
      hn::StoreU(last, d, lasts + v * kReads);
      hn::StoreU(rule_.is_front ? hn::Zero(d) : longest_overhang(plus, minus, cost), d,
                 overhangs + v * kReads);
    }
    for (std::size_t i = 0; i < whole.size(); ++i) {
      const std::int32_t padding = rule_.is_front ? 0 : columns - whole[i].size();
      if (lasts[i] != 0 || overhangs[i] != 0)
        add_region(whole[i], firsts[i] - padding, lasts[i] - padding, overhangs[i], regions);
    }
  }

 private:
  /// The lowest row of the last column at which an alignment may end; or 0.
  [[nodiscard]] V32 longest_overhang(V32 plus, V32 minus, V32 cost) const {
    const D32 d;
    V32 longest = hn::Zero(d);
    for (std::int32_t row = rows_; rule_.allowed[row] >= 0; --row) {
      const auto fails = cost > hn::Set(d, rule_.allowed[row]);
      longest = hn::IfThenElse(fails, longest, hn::Max(longest, hn::Set(d, row)));
      cost = cost + hn::ShiftRight<31>(plus) - hn::ShiftRight<31>(minus);
      plus = plus + plus;
      minus = minus + minus;
    }
    return longest;
  }

  void add_region(Region region, std::int32_t first, std::int32_t last, std::int32_t overhang,
                  std::vector<Region>& regions) const {
    const std::int32_t size = region.end;
    if (rule_.is_front) {
      region = {region.read, first - size_ - bound_, last, size_};
    } else if (last <= 0) {
      if (overhang == 0) return;
      region = {region.read, size - overhang - rule_.allowed[overhang], size, overhang};
    } else {
      const std::int32_t rest = size_ == rows_ ? 0 : size_ - rows_ + bound_;
      region = {region.read, first - rows_ - bound_, overhang != 0 ? size : last + rest, size_};
    }
    region.begin = std::max(region.begin, 0);
    region.end = std::min(region.end, size);
    if (region.size() > 0) regions.push_back(region);
  }

  const OverlapRule& rule_;
  std::int32_t size_, bound_, rows_;
  std::int32_t matches_[kReads];
  std::vector<std::int32_t> early_bounds_;
};

HWY_INLINE V32 sets_of_letters(V32 letters) {
  const D32 d;
  const V32 upper = letters & hn::Set(d, 0xFF & ~kLowerCaseBit);
  V32 sets = hn::Set(d, kAnyLetter);
  for (const char base : {'A', 'C', 'G', 'T', 'U'})
    sets = hn::IfThenElse(upper == hn::Set(d, base), hn::Set(d, kAnyLetter | base_set(base)), sets);
  return sets;
}

HWY_INLINE std::uint32_t lanes_in(hn::Mask<D32> mask) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(D32{}, mask, bytes);
  return static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(bytes));
}

/// Moves the first `rows` of a column on by one letter.
HWY_INLINE void advance_cells(const OverlapRule& rule, V32 letters, std::int32_t rows,
                              std::uint32_t* HWY_RESTRICT column) {
  const DCell d;
  const V32 sets = sets_of_letters(letters);
  auto diagonal = hn::Load(d, column);
  auto above = diagonal + hn::Set(d, rule.starts_freely() ? 0 : cell::kOnlyInRead);
  hn::Store(above, d, column);
  for (const std::uint8_t set : std::span(rule.sets).first(rows)) {
    column += kReads;
    const auto left = hn::Load(d, column);
    const auto edited = hn::Min(hn::Min(diagonal + hn::Set(d, cell::kMismatch),
                                        left + hn::Set(d, cell::kOnlyInRead + 2 * cell::kRank)),
                                above + hn::Set(d, cell::kOnlyInAdapter + cell::kRank));
    const auto differs = hn::RebindMask(d, (sets & hn::Set(D32{}, set)) == hn::Zero(D32{}));
    above = hn::IfThenElse(differs, edited & hn::Set(d, ~cell::kRanks), diagonal);
    hn::Store(above, d, column);
    diagonal = left;
  }
}

void fill_regions(const OverlapRule& rule, std::span<const std::string_view> reads,
                  std::span<const Region> regions, std::uint32_t* column,
                  std::span<Overlap> found) {
  const D32 d;
  const DCell cells;
  const std::int32_t rows = std::ranges::max(regions, {}, &Region::rows).rows;
  const auto bound = static_cast<std::int32_t>(rule.bound());
  std::int32_t sizes[kReads] = {};
  std::uint32_t first_steps[kReads] = {};
  for (std::size_t lane = 0; lane < regions.size(); ++lane) {
    sizes[lane] = regions[lane].size();
    if (!rule.overhangs_start() || regions[lane].begin != 0)
      first_steps[lane] = cell::kOnlyInAdapter;
  }
  for (std::int32_t i = 0; i <= rows; ++i)
    hn::Store(hn::LoadU(cells, first_steps) * hn::Set(cells, i), cells, column + i * kReads);

  const bool ends_inside = rule.ends_freely() && rows == std::ssize(rule.sets);
  ColumnReader reader;
  reader.assign(reads, regions, 0);
  V32 letters = hn::Zero(d);
  for (std::int32_t j = 1, columns = longest_of(regions); j <= columns; ++j) {
    letters = j % 4 == 1 ? reader.four(j - 1) : hn::ShiftRight<8>(letters);
    // The cells below these cost too much, as their first values do.
    const std::int32_t filled = rule.overhangs_start() ? rows : std::min(rows, j + bound);
    advance_cells(rule, letters, filled, column);
    const V32 left = hn::LoadU(d, sizes) - hn::Set(d, j);
    const V32 costs =
        hn::BitCast(d, hn::ShiftRight<cell::kCostShift>(hn::Load(cells, column + rows * kReads)));
    std::uint32_t lanes = lanes_in(hn::And(costs<hn::Set(d, bound + 1), left> hn::Set(d, -1)));
    for (; ends_inside && lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      const Region& region = regions[lane];
      found[region.read].offer(rule, column[rows * kReads + lane], rows, region.begin + j);
    }
    for (lanes = rule.is_front ? 0 : lanes_in(left == hn::Zero(d)); lanes != 0;
         lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      const Region& region = regions[lane];
      Overlap& best = found[region.read];
      if (region.end != std::ssize(reads[region.read])) continue;
      for (std::int32_t i = filled; i > (best.exists() ? std::max(best.score, 0) : 0); --i)
        best.offer(rule, column[i * kReads + lane], i, region.end);
    }
  }
}

void overlap_lanes(const OverlapRule& rule, std::span<const std::string_view> reads,
                   std::span<Overlap> found) {
  const auto rows = static_cast<std::int32_t>(rule.size());
  const std::int32_t reach =
      rule.placement == Placement::anywhere ? INT32_MAX : rows + rule.bound();
  std::vector<Region> regions;
  regions.reserve(reads.size());
  for (std::uint32_t i = 0; i < reads.size(); ++i) {
    const auto size = static_cast<std::int32_t>(reads[i].size());
    const std::int32_t some = std::min(size, reach);
    if (size != 0)
      regions.push_back({i, rule.is_front ? 0 : size - some, rule.is_front ? some : size, rows});
  }
  if (rule.placement == Placement::anywhere) {
    const OverlapFilter filter(rule);
    const std::vector<Region> whole = by_size(std::exchange(regions, {}));
    constexpr std::size_t kAtOnce = OverlapFilter::kVectors * kReads;
    for (std::size_t i = 0; i < whole.size(); i += kAtOnce)
      filter.narrow(reads, some_of(whole, i, kAtOnce), regions);
    regions = by_size(std::move(regions));
  }
  const auto column =
      hwy::AllocateAligned<std::uint32_t>(static_cast<std::size_t>(rows + 1) * kReads);
  if (!column) throw std::bad_alloc();
  for (std::size_t i = 0; i < regions.size(); i += kReads)
    fill_regions(rule, reads, some_of(regions, i, kReads), column.get(), found);
}

#endif

}  // namespace warpcomb::approx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::approx {

HWY_EXPORT(overlap_lanes);

void find_overlaps(const OverlapRule& rule, std::span<const std::string_view> reads,
                   std::span<Overlap> found) {
  HWY_DYNAMIC_DISPATCH(overlap_lanes)(rule, reads, found);
}

}  // namespace warpcomb::approx
#endif
