// Soft bits of any type and scale become the decoder's eight bits, the same on every device.
//
// A frame is scaled by the mean magnitude of its finite values that are not zero. If a few huge
// ones, such as stand-ins for infinity, would round the rest away, it is scaled by rank instead:
// no decoding rests on fewer than K values, so the K-th largest must keep its precision.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/host_device.hpp"
#include "turbo/fixed_point.hpp"

namespace warpcomb::turbo {

inline constexpr int kChannelLimit = 127;
inline constexpr int kSmallestUseful = 2;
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

/// Whether a frame with `count` ordinary values is above rate 2/3.
WARPCOMB_HOST_DEVICE bool is_punctured(std::uint32_t k, std::uint32_t count) {
  return count < k + k / 2;
}

/// What the mean magnitude becomes. More would saturate the metrics and raise the error floor,
/// which a punctured frame, with little parity to contradict, risks less than coarse steps.
WARPCOMB_HOST_DEVICE float mean_level(bool punctured) { return punctured ? 20 : 12; }

/// The factor that brings a frame to that; 0 if floats have none.
WARPCOMB_HOST_DEVICE float scale_by_mean(std::uint32_t k, const Census& census) {
  if (!(census.sum > 1e-30F && census.sum < 1e30F)) return 0;
  return mean_level(is_punctured(k, census.ordinary)) * static_cast<float>(census.ordinary) /
         census.sum;
}

/// How many of a frame's `count` ordinary values must keep their precision.
WARPCOMB_HOST_DEVICE std::uint32_t needed_rank(std::uint32_t k, std::uint32_t count) {
  return k < count - count / 4 ? k : count - count / 4;
}

/// `pivot` is the magnitude of that rank, with the sign that means 0.
WARPCOMB_HOST_DEVICE int level_by_rank(double value, double pivot, float level) {
  return to_level(static_cast<float>(value / pivot) * level);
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
