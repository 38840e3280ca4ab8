// Soft bits of any type and scale become the decoder's eight bits, the same on every device.
//
// A frame is scaled by the mean magnitude of its finite values that are not zero. If huge ones
// would round too many of the rest away, it is scaled by rank instead.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/host_device.hpp"
#include "turbo/fixed_point.hpp"

namespace warpcomb::turbo {

inline constexpr int kChannelLimit = 127;
/// Magnitudes are summed in this many columns, and those by halves, so that rounding is the same.
inline constexpr std::uint32_t kSumColumns = 128;
/// Adding this leaves a small number, rounded, in the lowest bits of a float.
inline constexpr float kRounder = 0x1.8p23F;
inline constexpr std::uint32_t kInfinityBits = 0x7F800000;

template <class To, class From>
WARPCOMB_HOST_DEVICE To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

WARPCOMB_HOST_DEVICE std::uint32_t magnitude_bits(float value) {
  return same_bits<std::uint32_t>(value) & 0x7FFFFFFF;
}

WARPCOMB_HOST_DEVICE bool is_ordinary(std::uint32_t magnitude) {
  return magnitude - 1 < kInfinityBits - 1;
}

/// Rounds to the nearest, ties to even.
WARPCOMB_HOST_DEVICE int to_level(float value) {
  constexpr float kLimit = kChannelLimit;
#ifdef __CUDA_ARCH__
  value = fmaxf(fminf(value, kLimit), -kLimit);
#else  // Each of these is one instruction, which a call to fmin is not.
  value = value < kLimit ? value : kLimit;
  value = value > -kLimit ? value : -kLimit;
#endif
  return static_cast<std::int16_t>(same_bits<std::int32_t>(value + kRounder));
}

/// A frame's values as floats. `sum` is that of the ordinary magnitudes: finite, and not zero.
struct Census {
  float sum = 0;
  std::uint32_t ordinary = 0;
  std::uint32_t infinite = 0;
  bool has_nan = false;
};

/// What the mean magnitude becomes. More would saturate the metrics and raise the error floor,
/// which a frame above rate 2/3, with little parity to contradict, risks less than coarse steps.
inline constexpr float kUsualLevel = 12;
inline constexpr float kHighRateLevel = 20;

WARPCOMB_HOST_DEVICE bool is_high_rate(std::uint32_t k, const Census& census) {
  return census.ordinary < k + k / 2;
}

/// The factor that brings a frame to that; 0 if floats have none.
WARPCOMB_HOST_DEVICE float scale_by_mean(std::uint32_t k, const Census& census) {
  if (!(census.sum > 1e-30F && census.sum < 1e30F)) return 0;
  return (is_high_rate(k, census) ? kHighRateLevel : kUsualLevel) *
         static_cast<float>(census.ordinary) / census.sum;
}

/// How many of `count` values must keep their precision: no decoding rests on fewer than K.
WARPCOMB_HOST_DEVICE std::uint32_t needed_rank(std::uint32_t k, std::uint32_t count) {
  return k < count - count / 4 ? k : count - count / 4;
}

/// Fewer small values than this are not worth a scale of their own.
inline constexpr std::uint32_t kFewestApart = 12;

/// How many of a frame's levels are at least 2 in magnitude, and at least 4.
struct Spread {
  std::uint32_t from_two;
  std::uint32_t from_four;
};

/// Whether scaling by the mean has kept enough, and has left no crowd of values apart near zero.
WARPCOMB_HOST_DEVICE bool mean_serves(std::uint32_t k, const Census& census, Spread spread) {
  const std::uint32_t lost = census.ordinary + census.infinite - spread.from_two;
  return census.ordinary - lost >= needed_rank(k, census.ordinary) &&
         (lost < kFewestApart || 4 * (spread.from_two - spread.from_four) >= lost);
}

/// The magnitude that becomes kUsualLevel when the mean does not serve. Of the ordinary magnitudes,
/// count_from(x) counts those from x up, and ranked(n) gives the n-th largest.
///
/// Large values with a gap below them are stand-ins for certain bits, or a very clean transmission.
/// They have no errors, so they may saturate, and the rest set the scale. Without a gap they are a
/// noisy transmission, beside which the rest are worthless.
template <class CountFrom, class Ranked>
WARPCOMB_HOST_DEVICE double choose_pivot(std::uint32_t k, const CountFrom& count_from,
                                         const Ranked& ranked) {
  constexpr int kMostGaps = 3;
  const std::uint32_t count = count_from(0.0);
  if (count == 0) return 1;
  std::uint32_t certain = 0;
  for (int gap = 0; gap < kMostGaps; ++gap) {
    const double largest = ranked(certain + 1);
    const std::uint32_t above = count_from(largest / 4);
    const std::uint32_t through = count_from(largest / 8);
    if (1024 * (through - above) > above - certain || count - through < kFewestApart) break;
    certain = through;
  }
  // So many may decode alone, and then the rest could be mere noise: that must not outweigh them.
  const double damping = certain >= k ? 3 : 1;
  return damping * ranked(certain + needed_rank(k, count - certain));
}

/// `pivot` has the sign that means 0.
WARPCOMB_HOST_DEVICE int level_by_rank(double value, double pivot) {
  return to_level(static_cast<float>(value / pivot) * kUsualLevel);
}

/// Whether the long warm-up is needed, given how many systematic levels are not 0. A frame scaled
/// by rank always has it.
WARPCOMB_HOST_DEVICE bool is_punctured(std::uint32_t k, const Census& census,
                                       std::uint32_t systematic) {
  return is_high_rate(k, census) || systematic < k / 2;
}

/// What the decoder needs to know of a frame, besides its levels.
struct Scaling {
  double unit = 0;         ///< One level, in the input's sign and units.
  bool punctured = false;  ///< So little was received that the long warm-up is needed.
  bool has_nan = false;
};

/// A bit of which nothing is known is taken to be 1. Zeros satisfy any CRC, so this is what keeps
/// a block that was never received from passing.
template <class T>
WARPCOMB_HOST_DEVICE bool is_one(T posterior) {
  return posterior <= 0;
}

/// A HARQ buffer's sum. Opposite certainties say nothing.
WARPCOMB_HOST_DEVICE float add_soft(float held, float received) {
  const float sum = held + received;
  return magnitude_bits(sum) > kInfinityBits ? 0 : sum;
}

/// Calls `use` with the values, as a pointer of their own type.
template <class Use>
auto with_values(const SoftBits& soft, const Use& use) {
  switch (soft.type) {
    case SoftBits::Type::int8:
      return use(static_cast<const std::int8_t*>(soft.data));
    case SoftBits::Type::int16:
      return use(static_cast<const std::int16_t*>(soft.data));
    case SoftBits::Type::float32:
      return use(static_cast<const float*>(soft.data));
    default:
      return use(static_cast<const double*>(soft.data));
  }
}

inline std::size_t value_bytes(const SoftBits& soft) {
  return with_values(soft, [](const auto* values) { return sizeof *values; });
}

}  // namespace warpcomb::turbo
