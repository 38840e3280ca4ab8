// LTE's Gray-coded QAM (TS 36.211, 7.1), and its max-log demapper. Files that use this must be
// compiled without fusing multiplications and additions, so that every device rounds alike.
//
// A symbol's even bits choose its real part, and its odd bits the imaginary. On each axis the
// levels are the odd whole numbers: the first bit is the sign, and each further bit folds the axis
// in half. So the demapper too takes one bit, folds, and meets the same problem at half the size.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "turbo/common/channel.hpp"

namespace warpcomb::turbo {

/// The mean energy of a symbol whose parts are levels.
constexpr float energy_in_levels(std::uint32_t qm) {
  const int energy = 2 * ((1 << (qm + 1) / 2 * 2) - 1) / 3;  // Three divides it.
  return static_cast<float>(energy);
}

template <std::uint32_t kQm>
struct Qam {
  static constexpr std::uint32_t kBits = kQm;
  /// BPSK has the same bit on both axes.
  static constexpr std::uint32_t kAxisBits = (kQm + 1) / 2;
  static constexpr float kEnergy = energy_in_levels(kQm);

  /// The levels of the symbol whose bits these are, one to a byte.
  WARPCOMB_HOST_DEVICE static Pair levels(const std::uint8_t* bits) {
    int real = 0;
    int imaginary = 0;
    for (std::uint32_t i = kAxisBits, half = 1; i-- > 0; half *= 2) {
      real = (1 - 2 * bits[2 * i]) * (static_cast<int>(half) - real);
      imaginary = (1 - 2 * bits[kQm == 1 ? 0 : 2 * i + 1]) * (static_cast<int>(half) - imaginary);
    }
    return {static_cast<float>(real), static_cast<float>(imaginary)};
  }

  /// Calls use(i, log-likelihood ratio) for each bit of one axis. `y` is in levels, and `weight` is
  /// one over the complex noise's variance in those units.
  template <class Use>
  WARPCOMB_HOST_DEVICE static void demap_axis(float y, float weight, const Use& use) {
#ifndef __CUDACC__
#pragma GCC unroll 5
#endif
    for (std::uint32_t i = 0; i < kAxisBits; ++i) {
      // The nearest point on this side of zero, against the nearest on the other, which is -1.
      const auto points = static_cast<float>(1 << (kAxisBits - 1 - i));
      const float size = fabsf(y);
      const float steps = size * 0.5F < points - 1 ? size * 0.5F : points - 1;
      const auto nearest = static_cast<float>(2 * static_cast<int>(steps) + 1);
      const float margin = copysignf((nearest + 1) * (2 * size - (nearest - 1)), y);
      use(i, weight == 0 || margin == 0 ? 0 : weight * margin);
      y = points - size;
    }
  }

  /// Writes a symbol's kQm ratios.
  WARPCOMB_HOST_DEVICE static void demap(Pair y, float weight, float* ratios) {
    demap_axis(kQm == 1 ? y.a + y.b : y.a, weight,
               [&](std::uint32_t i, float ratio) { ratios[2 * i] = ratio; });
    if constexpr (kQm != 1)
      demap_axis(y.b, weight, [&](std::uint32_t i, float ratio) { ratios[2 * i + 1] = ratio; });
  }

  /// Between levels and symbols of mean energy 1.
  WARPCOMB_HOST_DEVICE static Pair to_symbol(Pair levels) {
    return {levels.a / sqrtf(kEnergy), levels.b / sqrtf(kEnergy)};
  }
  WARPCOMB_HOST_DEVICE static Pair to_levels(Pair symbol) {
    return {symbol.a * sqrtf(kEnergy), symbol.b * sqrtf(kEnergy)};
  }
  /// For the noise `variance` of such a symbol. One that is not positive gives NaN.
  WARPCOMB_HOST_DEVICE static float weight_of(float variance) {
    return variance > 0 ? 1 / (variance * kEnergy) : NAN;
  }
};

/// Calls use(Qam<qm>{}), for a legal `qm`.
WARPCOMB_CALLS_EITHER_SIDE
template <class Use>
WARPCOMB_HOST_DEVICE void with_qam(std::uint32_t qm, const Use& use) {
  switch (qm) {
    case 1:
      return use(Qam<1>{});
    case 2:
      return use(Qam<2>{});
    case 4:
      return use(Qam<4>{});
    case 6:
      return use(Qam<6>{});
    case 8:
      return use(Qam<8>{});
    default:
      return use(Qam<10>{});
  }
}

/// Whole symbols of every order, and whole words of the scrambling sequence.
inline constexpr std::uint32_t kSymbolsAndWords = 480;

/// Turns a soft bit's sign if `bit` is 1.
WARPCOMB_HOST_DEVICE float turn_sign(float value, std::uint32_t bit) {
  return same_bits<float>(same_bits<std::uint32_t>(value) ^ bit << 31);
}

/// What was received of one codeword, and where its soft bits go.
struct Codeword {
  static constexpr std::uint32_t kUnscrambled = UINT32_MAX;

  /// A soft bit, or a hard decision, becomes factor() * value + offset().
  [[nodiscard]] WARPCOMB_HOST_DEVICE float factor() const {
    return type == SoftBits::Type::hard ? -2 : (positive_is_one ? -1 : 1);
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE float offset() const {
    return type == SoftBits::Type::hard ? 1 : 0;
  }

  const void* values;
  const float* variances;  ///< For each symbol; if null, all have `variance`.
  float* soft;
  std::uint64_t size;  ///< In bits.
  float variance;
  std::uint32_t qm;  ///< If the values are symbols. If this is 0, they are soft bits of `type`.
  SoftBits::Type type;
  bool positive_is_one;
  std::uint32_t c_init;
};

}  // namespace warpcomb::turbo
