// A table of hashed runs of four bytes, or "quads". A position passes if its quad begins a short
// pattern, or if it and the quad two bytes on could both belong to a longer one.
//
// Each position gets a byte of marks from the table, and vectors then judge them. Where the
// patterns are long enough, one lookup serves two positions: an entry's low byte is for the
// position before the quad.
#include <algorithm>
#include <cstring>

#include "match/cpu/filter.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "match/cpu/quad_filter.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

#ifndef WARPCOMB_QUAD_TABLE
#define WARPCOMB_QUAD_TABLE
namespace warpcomb::match {

struct QuadTable {
  // Marks: of a quad that passes alone, in four buckets; of the first of two, in two buckets; and
  // two bits higher, of the second.
  static constexpr std::uint8_t kAlone = 0x0F;
  static constexpr std::uint8_t kFirst = 0x30;
  /// The buckets of a position, by the low nibble of its own byte.
  alignas(16) static constexpr std::uint8_t kBuckets[16] = {0x11, 0x22, 0x14, 0x28, 0x22, 0x14,
                                                            0x28, 0x11, 0x14, 0x28, 0x11, 0x22,
                                                            0x28, 0x11, 0x22, 0x14};
  static constexpr std::uint32_t kMultiplier = 0x9E3779B1;

  unsigned stride = 1;
  std::uint32_t mask = 0;  ///< The bits of a quad that count.
  unsigned bits = 0;       ///< Of an index.
  LargeTable<std::uint8_t> marks;
};

}  // namespace warpcomb::match
#endif

HWY_BEFORE_NAMESPACE();
namespace warpcomb::match::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_HAVE_SCALABLE

std::size_t find_quads(const QuadTable& /*table*/, const std::uint8_t* /*text*/,
                       std::size_t /*size*/, std::uint32_t* /*candidates*/) {
  return Filter::kUnable;
}

#else

namespace hn = hwy::HWY_NAMESPACE;
using D = hn::CappedTag<std::uint8_t, 64>;
constexpr std::size_t kBytes = hn::MaxLanes(D{});
constexpr std::size_t kStretch = 2048;  // Positions that go through each phase together.

/// Gives `size` positions their marks, in whole vectors.
template <std::size_t kStride>
HWY_NOINLINE void look_up(const QuadTable& table, const std::uint8_t* text, std::size_t size,
                          std::uint8_t* HWY_RESTRICT marks) {
  constexpr std::size_t kLoads = 4 / kStride;
  const hn::Repartition<std::uint32_t, D> quads;
  const auto mask = hn::Set(quads, table.mask);
  const int shift = static_cast<int>(32 - table.bits);
  alignas(64) std::uint32_t indices[kLoads][(kStretch + 64) / 4];
  for (std::size_t at = 0; at < size; at += kBytes) {
    fetch_ahead(text + at);
    for (std::size_t i = 0; i < kLoads; ++i) {
      const auto loaded = hn::BitCast(quads, hn::LoadU(D{}, text + at + (i + 1) * kStride - 1));
      const auto hash = hn::Mul(hn::And(loaded, mask), hn::Set(quads, QuadTable::kMultiplier));
      hn::Store(hn::ShiftRightSame(hash, shift), quads, &indices[i][at / 4]);
    }
  }
  const std::uint8_t* entries = table.marks.data();
  for (std::size_t at = 0; at < size; at += 16) {
    HWY_UNROLL(16)
    for (std::size_t i = 0; i < 16 / kStride; ++i) {
      const std::size_t index = indices[i % kLoads][at / 4 + i / kLoads];
      std::memcpy(marks + at + i * kStride, entries + index * kStride, kStride);
    }
  }
}

/// A bit for each of 64 positions that passes.
HWY_INLINE std::uint64_t passing_quads(const std::uint8_t* text, const std::uint8_t* marks) {
  std::uint64_t refused = 0;
  for (std::size_t part = 0; part < 64; part += kBytes) {
    const auto nibbles = hn::And(hn::LoadU(D{}, text + part), hn::Set(D{}, 0x0F));
    const auto buckets = hn::TableLookupBytes(hn::LoadDup128(D{}, QuadTable::kBuckets), nibbles);
    const auto seconds = hn::ShiftRight<2>(hn::LoadU(D{}, marks + part + 2));
    const auto passed = hn::And(hn::And(hn::Load(D{}, marks + part), buckets),
                                hn::Or(seconds, hn::Set(D{}, QuadTable::kAlone)));
    std::uint8_t bits[8] = {};
    hn::StoreMaskBits(D{}, hn::Eq(passed, hn::Zero(D{})), bits);
    std::uint64_t word = 0;
    std::memcpy(&word, bits, kBytes / 8);
    refused |= word << part;
  }
  return ~refused;
}

std::size_t find_quads(const QuadTable& table, const std::uint8_t* text, std::size_t size,
                       std::uint32_t* candidates) {
  alignas(64) std::uint8_t marks[kStretch + 64];
  std::uint32_t* to = candidates;
  for (std::size_t first = 0; first < size; first += kStretch) {
    const std::size_t count = round_up<std::size_t>(std::min(kStretch, size - first), 64);
    (table.stride == 1 ? look_up<1> : look_up<2>)(table, text + first, count + 2, marks);
    for (std::size_t at = 0; at < count; at += 64)
      to = write_candidates(passing_quads(text + first + at, marks + at), first + at, to);
  }
  return static_cast<std::size_t>(to - candidates);
}

#endif

}  // namespace warpcomb::match::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::match {

HWY_EXPORT(find_quads);

namespace {

class QuadFilter final : public Filter {
 public:
  QuadFilter(const Patterns& patterns, const Vocabulary& vocabulary, std::size_t stride) {
    table_.stride = static_cast<unsigned>(stride);
    // Five bits tell letters apart and ignore their case. A quad that overhangs a pattern takes
    // an entry for each value of the bits beyond, so then the last byte has fewer.
    table_.mask = patterns.shortest >= 3 + table_.stride ? 0x1F1F1F1F : 0x071F1F1F;
    // 64 entries or more for each word while they fit in the core's own caches, and 2 beyond.
    const auto bits = static_cast<unsigned>(std::bit_width(vocabulary.words.size()));
    table_.bits = std::clamp(std::max(std::min(bits + 6, 17U), bits + 1), 14U, kMaxQuadBits);
    table_.marks.resize(std::size_t{table_.stride} << table_.bits);
    for (const Vocabulary::Member& word : vocabulary.words) add(patterns[word.pattern]);
  }

  [[nodiscard]] const char* name() const override { return "hashed quads"; }
  [[nodiscard]] std::size_t memory_bytes() const override { return table_.marks.size(); }

  std::size_t find(const std::uint8_t* text, std::size_t size,
                   std::uint32_t* candidates) const override {
    return HWY_DYNAMIC_DISPATCH(find_quads)(table_, text, size, candidates);
  }

 private:
  void add(std::string_view pattern) {
    const unsigned buckets = QuadTable::kBuckets[static_cast<std::uint8_t>(pattern[0]) % 16];
    for (unsigned offset = 0; offset < table_.stride; ++offset) {
      const std::string_view rest = pattern.substr(offset);
      const unsigned byte = table_.stride - 1 - offset;
      if (rest.size() < (table_.mask >> 24 == 0x1F ? 6 : 5)) {
        mark(rest, byte, buckets & QuadTable::kAlone);
      } else {
        mark(rest, byte, buckets & QuadTable::kFirst);
        mark(rest.substr(2), byte, (buckets & QuadTable::kFirst) << 2);
      }
    }
  }

  /// Marks every quad that `bytes` can begin.
  void mark(std::string_view bytes, unsigned byte, unsigned marks) {
    std::uint32_t quad = 0;
    std::memcpy(&quad, bytes.data(), sizeof quad);
    const std::uint32_t open = bytes.size() < 4 ? table_.mask & ~0U << 8 * bytes.size() : 0;
    quad &= table_.mask & ~open;
    std::uint32_t beyond = 0;
    do {
      const std::uint32_t index = (quad | beyond) * QuadTable::kMultiplier >> (32 - table_.bits);
      table_.marks[index * table_.stride + byte] |= static_cast<std::uint8_t>(marks);
      beyond = (beyond - open) & open;
    } while (beyond != 0);
  }

  QuadTable table_;
};

}  // namespace

std::unique_ptr<Filter> make_quad_filter(const Patterns& patterns, const Vocabulary& vocabulary,
                                         std::size_t stride) {
  return std::make_unique<QuadFilter>(patterns, vocabulary, stride);
}

}  // namespace warpcomb::match
#endif
