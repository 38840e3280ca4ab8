// The bit-sliced filter for mismatches alone. A tile is cut into eight stripes, and bit b of byte j
// of a plane stands for letter j of stripe b. So a load at the next byte moves every lane on by one
// letter, and a pattern's mismatches are a sum of loads, taken by carry-save adders (Harley-Seal).
#include "approx/cpu/filters.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "approx/cpu/hamming_sweep.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>

#include "approx/cpu/class_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::approx::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_HAVE_SCALABLE

void sweep_mismatches(const Queries& /*queries*/, std::span<const Suffix> suffixes,
                      std::span<const std::uint8_t> /*text*/, Range ends,
                      std::vector<Window>& windows) {
  for (const Suffix& suffix : suffixes) windows.push_back({ends.begin, ends.end, suffix.query});
}

#else

/// For each set of classes, the letters that are in none of them. A plane is made on first use.
class MissPlanes {
 public:
  /// Column j of stripe b is the letter at ends.begin + b * stride + j - halo.
  MissPlanes(const ClassTable& table, std::span<const std::uint8_t> text, Range ends,
             std::size_t rows)
      : stride(round_up(ceil_div<std::size_t>(ends.size(), 8), kBytes)),
        halo(round_up(rows, kBytes)),
        columns_(halo + stride),
        bytes_(hwy::AllocateAligned<std::uint8_t>(16 * columns_)) {
    const std::size_t needed = halo + 8 * stride;
    const std::size_t first = minus_or_zero<std::size_t>(ends.begin, halo);
    std::span<const std::uint8_t> letters = text.subspan(std::min(first, text.size()));
    std::vector<std::uint8_t> padded;
    if (ends.begin < halo || letters.size() < needed) {
      const std::size_t missing = first + halo - ends.begin;
      padded.resize(needed);
      std::copy_n(letters.begin(), std::min(letters.size(), needed - missing), &padded[missing]);
      letters = padded;
    }
    const ClassBits classes(table);
    for (std::size_t column = 0; column < columns_; column += kBytes) {
      V bits[4];
      classes.four_bits_suffice ? classes.gather<4>(&letters[column], stride, bits)
                                : classes.gather<5>(&letters[column], stride, bits);
      for (unsigned c = 0; c < 4; ++c) hn::Store(bits[c], D{}, plane(1U << c) + column);
    }
    std::memset(plane(kEveryClass), 0, columns_);
  }

  const std::uint8_t* operator[](unsigned classes) {
    if ((made_ >> classes & 1) != 0) return plane(classes);
    for (std::size_t column = 0; column < columns_; column += kBytes) {
      V misses = hn::Set(D{}, 0xFF);
      for (unsigned c = 1; c <= classes; c *= 2) {
        if ((classes & c) != 0) misses = hn::And(misses, hn::Load(D{}, plane(c) + column));
      }
      hn::Store(misses, D{}, plane(classes) + column);
    }
    made_ |= 1U << classes;
    return plane(classes);
  }

  static constexpr unsigned kEveryClass = 15;
  const std::size_t stride;
  const std::size_t halo;

 private:
  std::uint8_t* plane(unsigned classes) { return bytes_.get() + classes * columns_; }

  std::size_t columns_;
  hwy::AlignedFreeUniquePtr<std::uint8_t[]> bytes_;
  unsigned made_ = 1U << 1 | 1U << 2 | 1U << 4 | 1U << 8 | 1U << kEveryClass;
};

/// Adds a and b to `sum` in each lane, and returns the carry.
HWY_INLINE V add_bits(V& sum, V a, V b) {
  const V odd = hn::Xor(a, b);
  // Only AVX-512's IfVecThenElse chooses bit by bit.
  const V carry = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3 ? hn::IfVecThenElse(odd, sum, a)
                                                         : hn::OrAnd(hn::And(a, b), odd, sum);
  sum = hn::Xor(sum, odd);
  return carry;
}

/// The lanes with more than `bound` mismatches. The count starts so high that those overflow.
template <bool kIsWide>
HWY_INLINE V count_mismatches(std::span<const std::uint8_t* const> rows, std::size_t column,
                              std::uint32_t bound) {
  const auto first_bit = [bound](int bit) {
    return hn::Set(D{}, (bound >> bit & 1) != 0 ? 0 : 0xFF);
  };
  V ones = first_bit(0);
  V twos = first_bit(1);
  V fours = first_bit(2);
  V higher[kIsWide ? 32 : 1];
  const int bits = kIsWide ? static_cast<int>(std::bit_width(bound)) : 0;
  for (int bit = 3; bit < bits; ++bit) higher[bit] = first_bit(bit);
  V over = hn::Zero(D{});
  for (std::size_t row = 0; row < rows.size(); row += 8) {
    V carries[4];
    for (std::size_t i = 0; i < 4; ++i) {
      carries[i] = add_bits(ones, hn::LoadU(D{}, rows[row + 2 * i] + column),
                            hn::LoadU(D{}, rows[row + 2 * i + 1] + column));
    }
    const V low = add_bits(twos, carries[0], carries[1]);
    V carry = add_bits(fours, low, add_bits(twos, carries[2], carries[3]));
    for (int bit = 3; bit < bits; ++bit) carry = add_bits(higher[bit], carry, hn::Zero(D{}));
    over = hn::Or(over, carry);
    // An earlier test would fail about as often as not, and a misprediction costs many rows.
    if (row >= 2 * bound + 4 && hn::AllTrue(D{}, hn::Eq(over, hn::Set(D{}, 0xFF)))) break;
  }
  return over;
}

/// A window for each stripe that has a lane within the bound, from its first to its last.
HWY_NOINLINE void report_lanes(V over, std::uint64_t first_end, std::size_t stride,
                               std::uint32_t query, std::vector<Window>& windows) {
  for (unsigned stripe = 0; stripe < 8; ++stripe) {
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(D{}, hn::TestBit(hn::Not(over), hn::Set(D{}, 1U << stripe)), bytes);
    const auto lanes = std::bit_cast<std::uint64_t>(bytes);
    const std::uint64_t at = first_end + stripe * stride;
    if (lanes != 0)
      windows.push_back({at + std::countr_zero(lanes), at + std::bit_width(lanes), query});
  }
}

void sweep_mismatches(const Queries& queries, std::span<const Suffix> suffixes,
                      std::span<const std::uint8_t> text, Range ends,
                      std::vector<Window>& windows) {
  MissPlanes planes(queries.letters.class_table(), text, ends,
                    std::ranges::max(suffixes, {}, &Suffix::rows).rows);
  std::vector<const std::uint8_t*> rows;
  for (const Suffix& suffix : suffixes) {
    const std::string& letters = queries.list[suffix.query].letters;
    rows.clear();
    for (std::size_t back = 1; back <= suffix.rows; ++back) {
      const unsigned classes = queries.letters.classes(letters[letters.size() - back]);
      if (classes != MissPlanes::kEveryClass) rows.push_back(planes[classes] + planes.halo - back);
    }
    rows.resize(round_up<std::size_t>(rows.size(), 8), planes[MissPlanes::kEveryClass]);
    for (std::size_t column = 0; column < planes.stride; column += kBytes) {
      const V over = suffix.bound < 8 ? count_mismatches<false>(rows, column, suffix.bound)
                                      : count_mismatches<true>(rows, column, suffix.bound);
      if (!hn::AllTrue(D{}, hn::Eq(over, hn::Set(D{}, 0xFF))))
        report_lanes(over, ends.begin + column, planes.stride, suffix.query, windows);
    }
    if (windows.size() > kStepCapacity) return;
  }
}

#endif

}  // namespace warpcomb::approx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::approx {

HWY_EXPORT(sweep_mismatches);

void sweep_hamming(const Queries& queries, std::span<const Suffix> suffixes,
                   std::span<const std::uint8_t> text, Range ends, std::vector<Window>& windows) {
  HWY_DYNAMIC_DISPATCH(sweep_mismatches)(queries, suffixes, text, ends, windows);
}

}  // namespace warpcomb::approx
#endif
