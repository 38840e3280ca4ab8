// Vectors of the current Highway target's width, with C++'s own operators. A recurrence written
// with these reads as its scalar form does, and they may be kept in arrays on every target.
#if defined(WARPCOMB_APPROX_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPCOMB_APPROX_LANES
#undef WARPCOMB_APPROX_LANES
#else
#define WARPCOMB_APPROX_LANES
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace warpcomb::approx::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kVectorBytes =
    HWY_HAVE_SCALABLE
        ? 16
        : std::clamp<std::size_t>(hn::MaxLanes(hn::ScalableTag<std::uint8_t>()), 16, 64);

template <class T>
struct LanesOf {
  using Type [[gnu::vector_size(kVectorBytes)]] = T;
};
template <class T>
using Lanes = typename LanesOf<T>::Type;

template <class T>
HWY_INLINE Lanes<T> load_lanes(const T* from) {
  Lanes<T> lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

/// A bit for each lane in which a comparison of Lanes<T> held.
template <class T, class Compared>
HWY_INLINE std::uint64_t true_lanes(Compared compared) {
  constexpr std::size_t kCount = kVectorBytes / sizeof(T);
  const hn::CappedTag<T, kCount> d;
  T lanes[kCount];
  std::memcpy(lanes, &compared, sizeof lanes);
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < kCount; i += hn::Lanes(d)) {
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(d, hn::MaskFromVec(hn::LoadU(d, lanes + i)), bytes);
    bits |= std::bit_cast<std::uint64_t>(bytes) << i;
  }
  return bits;
}

}  // namespace warpcomb::approx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
