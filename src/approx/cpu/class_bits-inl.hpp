// What the bit-sliced kernels share: vectors whose every bit is a lane, and the way from letters to
// such bits. Included once for each instruction set.
#if defined(WARPCOMB_APPROX_CLASS_BITS) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPCOMB_APPROX_CLASS_BITS
#undef WARPCOMB_APPROX_CLASS_BITS
#else
#define WARPCOMB_APPROX_CLASS_BITS
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>

#include "approx/common/alphabet.hpp"

#if HWY_TARGET != HWY_SCALAR && !HWY_HAVE_SCALABLE
HWY_BEFORE_NAMESPACE();
namespace warpcomb::approx::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using D = hn::CappedTag<std::uint8_t, 64>;
using V = hn::Vec<D>;

constexpr std::size_t kBytes = hn::MaxLanes(D{});
constexpr std::size_t kLanes = kBytes * 8;

template <int Shift>
HWY_INLINE V shift_left(V v) {
  return hn::BitCast(D{}, hn::ShiftLeft<Shift>(hn::BitCast(hn::RepartitionToWide<D>{}, v)));
}

/// Exchanges the bits of `high` that are in `mask` with those of `low` Shift places above them.
template <int Shift>
HWY_INLINE void exchange_bits(V& low, V& high, std::uint8_t mask) {
  const V lowered =
      hn::BitCast(D{}, hn::ShiftRight<Shift>(hn::BitCast(hn::RepartitionToWide<D>{}, low)));
  const V difference = hn::And(hn::Xor(lowered, high), hn::Set(D{}, mask));
  high = hn::Xor(high, difference);
  low = hn::Xor(low, shift_left<Shift>(difference));
}

class ClassBits {
 public:
  explicit ClassBits(const ClassTable& table)
      : four_bits_suffice(std::equal(table.begin(), table.begin() + 16, table.begin() + 16)) {
    for (std::size_t i = 0; i < table.size(); ++i) {
      misses_[0][i] = ~table[i] & 0x0F;
      misses_[1][i] = static_cast<std::uint8_t>(misses_[0][i] << 4);
    }
  }

  /// Takes eight stripes, `stride` apart. Bit i of byte j of bits[c] says that letter j of stripe i
  /// is not in class c. The class follows from a letter's lowest `Bits` bits, 4 or 5.
  template <int Bits>
  HWY_INLINE void gather(const std::uint8_t* first, std::size_t stride, V (&bits)[4]) const {
    for (std::size_t i = 0; i < 4; ++i) {
      bits[i] = hn::Or(look_up<Bits>(first + i * stride, misses_[0]),
                       look_up<Bits>(first + (i + 4) * stride, misses_[1]));
    }
    exchange_bits<2>(bits[0], bits[2], 0x33);
    exchange_bits<2>(bits[1], bits[3], 0x33);
    exchange_bits<1>(bits[0], bits[1], 0x55);
    exchange_bits<1>(bits[2], bits[3], 0x55);
  }

  bool four_bits_suffice;

 private:
  template <int Bits>
  HWY_INLINE static V look_up(const std::uint8_t* letters, const std::uint8_t* table) {
    const V v = hn::LoadU(D{}, letters);
    const V index = hn::And(v, hn::Set(D{}, 0x0F));
    const V low = hn::TableLookupBytes(hn::LoadDup128(D{}, table), index);
    if (Bits == 4) return low;
    const V high = hn::TableLookupBytes(hn::LoadDup128(D{}, table + 16), index);
    return hn::IfThenElse(hn::TestBit(v, hn::Set(D{}, 0x10)), high, low);
  }

  alignas(16) std::uint8_t misses_[2][32]{};
};

}  // namespace warpcomb::approx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
