// The demapper for a run of symbols, as loops that the compiler turns into vectors. Included once
// for each instruction set.
#if defined(WARPCOMB_TURBO_VECTOR_DEMAP) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPCOMB_TURBO_VECTOR_DEMAP
#undef WARPCOMB_TURBO_VECTOR_DEMAP
#else
#define WARPCOMB_TURBO_VECTOR_DEMAP
#endif

#include <hwy/highway.h>

#include "turbo/common/qam.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::turbo::HWY_NAMESPACE {

/// Few enough to stay in the first-level cache, with their soft bits.
struct SymbolRun {
  static constexpr std::size_t kSize = 256;

  HWY_INLINE void set(std::size_t i, Pair own_levels, float weight) {
    levels[2 * i] = own_levels.a;
    levels[2 * i + 1] = own_levels.b;
    weights[2 * i] = weights[2 * i + 1] = weight;
  }

  /// Both axes are demapped alike, into a plane for each of their bits. Then the planes are
  /// interlaced, two values at a time.
  template <class Modulation>
  HWY_INLINE void demap(std::size_t count, float* HWY_RESTRICT soft) const {
    if constexpr (Modulation::kBits == 1) {
      for (std::size_t i = 0; i < count; ++i)
        Modulation::demap({levels[2 * i], levels[2 * i + 1]}, weights[2 * i], soft + i);
    } else {
      constexpr std::size_t kPlanes = Modulation::kAxisBits;
      HWY_ALIGN float planes[kPlanes][2 * kSize];
      for (std::size_t i = 0; i < 2 * count; ++i) {
        Modulation::demap_axis(levels[i], weights[i],
                               [&](std::uint32_t plane, float ratio) { planes[plane][i] = ratio; });
      }
      for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t plane = 0; plane < kPlanes; ++plane)
          std::memcpy(soft + 2 * (i * kPlanes + plane), &planes[plane][2 * i], sizeof(Pair));
      }
    }
  }

  HWY_ALIGN float levels[2 * kSize];
  HWY_ALIGN float weights[2 * kSize];
};

}  // namespace warpcomb::turbo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
