// The bit-sliced filter on CPU vectors. A tile of text is cut into as many stripes as a vector has
// bits, and bit b of every vector belongs to stripe b. One cell of all the stripes' tables then
// takes eight logical operations: Myers' recurrence (1999), without its addition and shifts.
#include "approx/cpu/filters.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "approx/cpu/bit_sliced.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>

#include "approx/cpu/class_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::approx::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_HAVE_SCALABLE

std::size_t lanes() { return 0; }

void sweep(const Queries& /*queries*/, std::span<const Suffix> suffixes,
           std::span<const std::uint8_t> /*text*/, Range ends, std::vector<Window>& windows) {
  for (const Suffix& suffix : suffixes) windows.push_back({ends.begin, ends.end, suffix.query});
}

#else

constexpr std::size_t kSlab = 64;     // Columns sliced at a time: a cache line of each stripe.
constexpr std::size_t kGranule = 16;  // Columns that share one mark.
constexpr std::size_t kBlock = 4;     // Columns whose horizontal differences stay in registers.
constexpr std::size_t kPlaneBytes = kSlab * kBytes;

std::size_t lanes() { return kLanes; }

/// Plane s holds a vector for each column of a slab, with a bit set for each stripe whose letter
/// there is in none of the classes s.
struct Planes {
  alignas(64) std::uint8_t bytes[16 * kPlaneBytes];

  std::uint8_t* operator[](std::size_t classes) { return bytes + classes * kPlaneBytes; }
};

/// Stores each 16-byte block of `v` 16 columns after the one before it.
template <class Tag>
HWY_INLINE void store_blocks(Tag tag, hn::Vec<Tag> v, std::uint8_t* to) {
  if constexpr (hn::MaxLanes(Tag{}) == 16) {
    hn::Store(v, tag, to);
  } else {
    const hn::Half<Tag> half;
    store_blocks(half, hn::LowerHalf(half, v), to);
    store_blocks(half, hn::UpperHalf(half, v), to + hn::MaxLanes(half) * kBytes);
  }
}

/// One round of a byte transposition among `Count` vectors.
template <std::size_t Count>
HWY_INLINE void interleave(V (&v)[Count]) {
  V mixed[Count];
  for (std::size_t i = 0; i < Count / 2; ++i) {
    mixed[2 * i] = hn::InterleaveLower(D{}, v[i], v[i + Count / 2]);
    mixed[2 * i + 1] = hn::InterleaveUpper(D{}, v[i], v[i + Count / 2]);
  }
  for (std::size_t i = 0; i < Count; ++i) v[i] = mixed[i];
}

/// Turns a slab of letters into the planes of the four classes.
class Slicer {
 public:
  explicit Slicer(const ClassTable& table) : classes_(table) {}

  /// Stripe b's letters start at first + b * stride.
  void slice(const std::uint8_t* first, std::size_t stride, Planes& planes) const {
    classes_.four_bits_suffice ? slice_by<4>(first, stride, planes)
                               : slice_by<5>(first, stride, planes);
  }

 private:
  template <int Bits>
  HWY_NOINLINE void slice_by(const std::uint8_t* first, std::size_t stride, Planes& planes) const {
    for (std::size_t half = 0; half < kBytes; half += 16) {
      for (std::size_t column = 0; column < kSlab; column += kBytes) {
        V groups[4][16];
        for (std::size_t g = 0; g < 16; ++g) {
          V bits[4];
          classes_.gather<Bits>(first + (half + g) * 8 * stride + column, stride, bits);
          for (std::size_t c = 0; c < 4; ++c) groups[c][g] = bits[c];
        }
        for (std::size_t c = 0; c < 4; ++c) {
          transpose(groups[c], planes[std::size_t{1} << c] + column * kBytes + half);
        }
      }
    }
  }

  /// Byte j of groups[g] goes to byte g of column j. Four vectors at a time fit in registers.
  HWY_INLINE static void transpose(V (&groups)[16], std::uint8_t* to) {
    V halfway[16];
    for (std::size_t i = 0; i < 4; ++i) {
      V v[4] = {groups[i], groups[i + 4], groups[i + 8], groups[i + 12]};
      interleave(v);
      interleave(v);
      for (std::size_t j = 0; j < 4; ++j) halfway[4 * i + j] = v[j];
    }
    for (std::size_t i = 0; i < 4; ++i) {
      V v[4] = {halfway[i], halfway[i + 4], halfway[i + 8], halfway[i + 12]};
      interleave(v);
      interleave(v);
      for (std::size_t j = 0; j < 4; ++j) store_blocks(D{}, v[j], to + (4 * i + j) * kBytes);
    }
  }

  ClassBits classes_;
};

/// Fills the plane of a set of several classes, which an ambiguity code needs.
void combine_planes(Planes& planes, std::size_t classes) {
  for (std::size_t at = 0; at < kPlaneBytes; at += kBytes) {
    V misses = hn::Set(D{}, 0xFF);
    for (std::size_t c = 1; c <= classes; c *= 2) {
      if ((classes & c) != 0) misses = hn::And(misses, hn::Load(D{}, planes[c] + at));
    }
    hn::Store(misses, D{}, planes[classes] + at);
  }
}

// The two three-input steps of a cell. GCC does not fuse them for AVX-512 by itself.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
HWY_INLINE V and_neither(V a, V b, V c) {
  return V{_mm512_ternarylogic_epi64(a.raw, b.raw, c.raw, 0x10)};
}
HWY_INLINE V or_and_not(V a, V b, V c) {
  return V{_mm512_ternarylogic_epi64(a.raw, b.raw, c.raw, 0xF4)};
}
#else
/// a & ~b & ~c
HWY_INLINE V and_neither(V a, V b, V c) { return hn::AndNot(c, hn::AndNot(b, a)); }
/// a | (b & ~c)
HWY_INLINE V or_and_not(V a, V b, V c) { return hn::Or(a, hn::AndNot(c, b)); }
#endif

/// One suffix's tables, in all the stripes.
class Table {
 public:
  Table(const Queries& queries, const Suffix& suffix, std::size_t columns)
      : query_(suffix.query),
        score_bits_(std::bit_width(std::max(suffix.bound, suffix.rows - suffix.bound - 1))),
        memory_(hwy::AllocateAligned<std::uint8_t>(
            (2 * suffix.rows + score_bits_ + 1 + columns / kGranule) * kBytes)),
        score_(memory_.get() + 2 * kBytes * suffix.rows),
        marks_(score_ + (score_bits_ + 1) * kBytes) {
    const std::string_view letters = queries.list[query_].letters;
    std::uint8_t* row = memory_.get();
    for (const char letter : letters.substr(letters.size() - suffix.rows)) {
      const unsigned classes = queries.letters.classes(letter);
      row_planes_.push_back(static_cast<std::uint32_t>(classes * kPlaneBytes));
      planes_used_ |= 1U << classes;
      hn::Store(hn::Set(D{}, 0xFF), D{}, row);
      hn::Store(hn::Zero(D{}), D{}, row + kBytes);
      row += 2 * kBytes;
    }
    // The score is the last row's cell less bound + 1, so its sign bit says "within the bound".
    const std::uint32_t score = suffix.rows - suffix.bound - 1;
    for (std::size_t bit = 0; bit <= score_bits_; ++bit) {
      hn::Store(hn::Set(D{}, (score >> bit & 1) != 0 ? 0xFF : 0), D{}, score_ + bit * kBytes);
    }
  }

  [[nodiscard]] unsigned planes_used() const { return planes_used_; }

  /// Sweeps the granule that starts at `column` of the tile.
  void advance(const Planes& planes, std::size_t column) {
    V marks = hn::Zero(D{});
    for (std::size_t block = 0; block < kGranule; block += kBlock) {
      V plus[kBlock];
      V minus[kBlock];
      sweep_rows(planes.bytes + (column % kSlab + block) * kBytes, plus, minus);
      marks = hn::Or(marks, add_to_score(plus, minus));
    }
    hn::Store(marks, D{}, marks_ + column / kGranule * kBytes);
  }

  /// Column `warm_up` of stripe b gives the end first_end + b * stride.
  void report(std::uint64_t first_end, std::size_t warm_up, std::size_t stride,
              std::vector<Window>& windows) const {
    const std::uint8_t* marks = marks_ + warm_up / kGranule * kBytes;
    const std::size_t granules = stride / kGranule;
    V any = hn::Zero(D{});
    for (std::size_t g = 0; g < granules; ++g) any = hn::Or(any, hn::Load(D{}, marks + g * kBytes));
    alignas(64) std::uint8_t stripes[kBytes];
    hn::Store(any, D{}, stripes);
    for (std::size_t byte = 0; byte < kBytes; ++byte) {
      for (unsigned bits = stripes[byte]; bits != 0; bits &= bits - 1) {
        const auto bit = static_cast<unsigned>(std::countr_zero(bits));
        for (std::size_t g = 0; g < granules; ++g) {
          if ((marks[g * kBytes + byte] >> bit & 1) == 0) continue;
          const std::uint64_t begin = first_end + (byte * 8 + bit) * stride + g * kGranule;
          if (windows.empty() || windows.back().query != query_ || windows.back().end != begin) {
            windows.push_back({begin, begin, query_});
          }
          windows.back().end += kGranule;
        }
      }
    }
  }

 private:
  /// Leaves the last row's horizontal differences in `plus` and `minus`.
  HWY_INLINE void sweep_rows(const std::uint8_t* columns, V (&plus)[kBlock], V (&minus)[kBlock]) {
    for (std::size_t c = 0; c < kBlock; ++c) plus[c] = minus[c] = hn::Zero(D{});
    std::uint8_t* row = memory_.get();
    for (const std::uint32_t plane : row_planes_) {
      V up = hn::Load(D{}, row);             // The vertical difference is +1,
      V down = hn::Load(D{}, row + kBytes);  // or -1.
      for (std::size_t c = 0; c < kBlock; ++c) {
        const V misses = hn::Load(D{}, columns + plane + c * kBytes);
        const V grows = and_neither(misses, minus[c], down);  // Along the diagonal.
        const V next_up = or_and_not(minus[c], grows, plus[c]);
        const V next_down = hn::AndNot(grows, plus[c]);
        plus[c] = or_and_not(down, grows, up);
        minus[c] = hn::AndNot(grows, up);
        up = next_up;
        down = next_down;
      }
      hn::Store(up, D{}, row);
      hn::Store(down, D{}, row + kBytes);
      row += 2 * kBytes;
    }
  }

  /// Counts up and down, a bit at a time. Returns the stripes whose score was ever negative.
  HWY_INLINE V add_to_score(V (&carries)[kBlock], const V (&minus)[kBlock]) {
    for (std::size_t c = 0; c < kBlock; ++c) carries[c] = hn::Or(carries[c], minus[c]);
    std::uint8_t* at = score_;
    for (const std::uint8_t* top = marks_ - kBytes; at != top; at += kBytes) {
      V bit = hn::Load(D{}, at);
      for (std::size_t c = 0; c < kBlock; ++c) {
        const V passes_on = hn::Xor(bit, minus[c]);
        bit = hn::Xor(bit, carries[c]);
        carries[c] = hn::And(carries[c], passes_on);
      }
      hn::Store(bit, D{}, at);
    }
    V sign = hn::Load(D{}, at);
    V negative = hn::Zero(D{});
    for (std::size_t c = 0; c < kBlock; ++c) {
      sign = hn::Xor(sign, carries[c]);
      negative = hn::Or(negative, sign);
    }
    hn::Store(sign, D{}, at);
    return negative;
  }

  std::uint32_t query_;
  std::size_t score_bits_;  // Besides the sign.
  unsigned planes_used_ = 0;
  std::vector<std::uint32_t> row_planes_;             // Each row's offset in Planes.
  hwy::AlignedFreeUniquePtr<std::uint8_t[]> memory_;  // Two vectors a row, then:
  std::uint8_t* score_;
  std::uint8_t* marks_;
};

/// Copies a slab whose stripes overhang the text, with zeros in place of the missing letters.
void copy_slab(std::span<const std::uint8_t> text, std::int64_t first, std::size_t stride,
               std::uint8_t* to) {
  std::memset(to, 0, kLanes * kSlab);
  for (std::size_t stripe = 0; stripe < kLanes; ++stripe) {
    const std::int64_t at = first + static_cast<std::int64_t>(stripe * stride);
    const std::int64_t begin = std::max<std::int64_t>(at, 0);
    const std::int64_t end = std::min(at + std::int64_t{kSlab}, std::ssize(text));
    if (begin >= end) continue;
    std::copy(text.begin() + begin, text.begin() + end, to + stripe * kSlab + (begin - at));
  }
}

void sweep(const Queries& queries, std::span<const Suffix> suffixes,
           std::span<const std::uint8_t> text, Range ends, std::vector<Window>& windows) {
  const std::size_t stride = round_up(ceil_div(ends.size(), kLanes), kGranule);
  const std::size_t warm_up =
      round_up<std::size_t>(std::ranges::max(suffixes, {}, &Suffix::warm_up).warm_up(), kGranule);
  const std::size_t columns = warm_up + stride;
  std::vector<Table> tables;
  unsigned planes_used = 0;
  for (const Suffix& suffix : suffixes) {
    planes_used |= tables.emplace_back(queries, suffix, columns).planes_used();
  }

  const Slicer slicer(queries.letters.class_table());
  Planes planes;
  alignas(64) std::uint8_t overhanging[kLanes * kSlab];
  // The stripes defeat the hardware's prefetcher, so the next tile is fetched during this one.
  std::uint64_t prefetched = ends.end;
  for (std::size_t column = 0; column < columns; column += kSlab) {
    const auto first = static_cast<std::int64_t>(ends.begin + column - warm_up - 1);
    if (first >= 0 &&
        static_cast<std::size_t>(first) + (kLanes - 1) * stride + kSlab <= text.size()) {
      slicer.slice(text.data() + first, stride, planes);
    } else {
      copy_slab(text, first, stride, overhanging);
      slicer.slice(overhanging, kSlab, planes);
    }
    for (unsigned classes = 3; classes < 16; ++classes) {
      if ((planes_used >> classes & 1) != 0 && !std::has_single_bit(classes)) {
        combine_planes(planes, classes);
      }
    }
    for (Table& table : tables) {
      for (std::size_t at = column; at < std::min(columns, column + kSlab); at += kGranule) {
        table.advance(planes, at);
        if (&table != tables.data()) continue;
        const std::uint64_t stop = std::min(text.size(), prefetched + kLanes * kGranule);
        for (; prefetched < stop; prefetched += 64) __builtin_prefetch(&text[prefetched], 0, 2);
      }
    }
  }
  for (const Table& table : tables) table.report(ends.begin, warm_up, stride, windows);
}

#endif

}  // namespace warpcomb::approx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::approx {

HWY_EXPORT(lanes);
HWY_EXPORT(sweep);

std::size_t sliced_lanes() { return HWY_DYNAMIC_DISPATCH(lanes)(); }

std::uint64_t sliced_tile_size(std::uint32_t warm_up) {
  // Stripes an odd number of cache lines apart spread over all the cache's sets.
  const std::uint64_t lines = std::max(8U, ceil_div(warm_up * 12, 64U)) | 1;
  return lines * 64 * std::max<std::size_t>(sliced_lanes(), 1);
}

void sweep_sliced(const Queries& queries, std::span<const Suffix> suffixes,
                  std::span<const std::uint8_t> text, Range ends, std::vector<Window>& windows) {
  HWY_DYNAMIC_DISPATCH(sweep)(queries, suffixes, text, ends, windows);
}

}  // namespace warpcomb::approx
#endif
