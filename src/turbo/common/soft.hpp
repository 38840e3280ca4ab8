// Soft bits of any type and scale become the decoder's eight bits, the same on every device.
//
// No decoding rests on fewer than K values, and at any rate the K-th largest of a frame that just
// decodes is a log-likelihood ratio of 2 to 4. So that one, the pivot, sets the scale. Values far
// above it are never wrong, and may saturate. Those of higher-order QAM on a fading channel span
// five powers of ten, so their mean would round away the very values that are needed.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/host_device.hpp"
#include "turbo/common/fixed_point.hpp"

namespace warpcomb::turbo {

inline constexpr int kChannelLimit = 127;
/// Magnitudes are summed in this many columns, and those by halves, so that rounding is the same.
inline constexpr std::uint32_t kSumColumns = 128;
/// Adding this leaves a small number, rounded, in the lowest bits of a float.
inline constexpr float kRounder = 0x1.8p23F;
inline constexpr std::uint32_t kInfinityBits = 0x7F800000;

// Goes before a template for both sides, whose callback may be for only one.
#ifdef __NVCC__
#define WARPCOMB_CALLS_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define WARPCOMB_CALLS_EITHER_SIDE
#endif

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

/// Statistics of a frame's values as floats. `sum` is that of the ordinary magnitudes: finite, and
/// not zero.
struct FrameStats {
  float sum = 0;
  std::uint32_t ordinary = 0;
  std::uint32_t infinite = 0;
  bool has_nan = false;
};

/// The first scale makes the mean magnitude this, which suits BPSK and QPSK. More would saturate
/// the metrics and raise the error floor, which a frame above rate 2/3, with little parity to
/// contradict, risks less than coarse steps.
inline constexpr float kMeanLevel = 12;
inline constexpr float kHighRateLevel = 20;
/// If the pivot is then below the first of these levels, the scale is raised to make it the second.
inline constexpr std::uint32_t kMinPivot = 10;
inline constexpr float kRaisedPivot = 14;

WARPCOMB_HOST_DEVICE bool is_high_rate(std::uint32_t k, std::uint32_t values) {
  return values < k + k / 2;
}

/// The first scale; 0 if floats have none, and the frame must be scaled in doubles.
WARPCOMB_HOST_DEVICE float scale_by_mean(std::uint32_t k, const FrameStats& stats) {
  if (!(stats.sum > 1e-30F && stats.sum < 1e30F)) return 0;
  return (is_high_rate(k, stats.ordinary) ? kHighRateLevel : kMeanLevel) *
         static_cast<float>(stats.ordinary) / stats.sum;
}

/// The largest scale that can still be raised once without overflow.
template <class Real>
inline constexpr Real kMaxScale = sizeof(Real) == sizeof(float) ? Real{1e36F} : Real(1e306);

/// The first scale in doubles, from the largest finite magnitude.
WARPCOMB_HOST_DEVICE double scale_by_largest(double largest) {
  if (largest == 0) return 1;
  return largest < kMeanLevel / kMaxScale<double> ? kMaxScale<double> : kMeanLevel / largest;
}

/// How many of a frame's levels are at least 2 in magnitude, and at least kMinPivot.
struct Spread {
  std::uint32_t from_two;
  std::uint32_t from_pivot;
};

/// What the decoder needs to know of a frame, besides its levels.
struct Scaling {
  double unit = 0;         ///< One level, in the input's sign and units.
  bool punctured = false;  ///< So little was received that the long warm-up is needed.
  /// Bytes or sub-blocks may lose a frame like this where whole blocks of floats would not.
  bool is_fragile = false;
  bool has_nan = false;
};

enum class Part { systematic, all };

/// Quantises a frame of which `received` values are not zero, starting from `scale`, whose sign is
/// the one that means 0. fill(scale) makes the levels and returns their Spread, and
/// count_from(level, part) counts those of at least that magnitude.
template <class Real, class Fill, class CountFrom>
WARPCOMB_HOST_DEVICE Scaling fit_scale(std::uint32_t k, std::uint32_t received, Real scale,
                                       const Fill& fill, const CountFrom& count_from) {
  const bool can_decode = received >= k;
  for (bool raised = false;; raised = true) {
    const Spread spread = fill(scale);
    if (spread.from_pivot >= k || !can_decode || scale > kMaxScale<Real> ||
        -scale > kMaxScale<Real>) {
      const bool punctured =
          is_high_rate(k, spread.from_two) || count_from(4, Part::systematic) < k / 2;
      return {1 / scale, punctured, can_decode && (raised || punctured)};
    }
    std::uint32_t pivot = spread.from_two < k ? 0 : 2;
    for (std::uint32_t step = pivot == 0 ? 1 : 4; step != 0; step /= 2) {
      if (count_from(pivot + step, Part::all) >= k) pivot += step;
    }
    scale *= kRaisedPivot / (pivot == 0 ? 0.5F : static_cast<float>(pivot));
  }
}

/// A bit of which nothing is known is taken to be 1. Zeros satisfy any CRC, so this is what keeps
/// a block that was never received from passing.
template <class T>
WARPCOMB_HOST_DEVICE bool is_one(T posterior) {
  return posterior <= 0;
}

/// The soft output of a bit whose a-posteriori level is `posterior`. Where that has saturated, the
/// bit's `own` value in the input, if it agrees and is larger, is nearer the truth.
WARPCOMB_HOST_DEVICE float soft_output(int posterior, float unit, float own) {
  const float value = static_cast<float>(posterior) * unit;
  const bool saturated = posterior >= kChannelLimit || posterior <= -kChannelLimit;
  const bool beyond = value > 0 ? own > value : own < value;
  return saturated && beyond && magnitude_bits(own) < kInfinityBits ? own : value;
}

/// A HARQ buffer's sum. Opposite certainties say nothing.
WARPCOMB_HOST_DEVICE float add_soft(float held, float received) {
  const float sum = held + received;
  return magnitude_bits(sum) > kInfinityBits ? 0 : sum;
}

/// Calls `use` with the values, as a pointer of their own type.
WARPCOMB_CALLS_EITHER_SIDE
template <class Use>
WARPCOMB_HOST_DEVICE auto with_values(const void* values, SoftBits::Type type, const Use& use) {
  switch (type) {
    case SoftBits::Type::int8:
    case SoftBits::Type::hard:
      return use(static_cast<const std::int8_t*>(values));
    case SoftBits::Type::int16:
      return use(static_cast<const std::int16_t*>(values));
    case SoftBits::Type::float32:
      return use(static_cast<const float*>(values));
    default:
      return use(static_cast<const double*>(values));
  }
}

template <class Use>
auto with_values(const SoftBits& soft, const Use& use) {
  return with_values(soft.data, soft.type, use);
}

inline std::size_t value_bytes(const SoftBits& soft) {
  return with_values(soft, [](const auto* values) { return sizeof *values; });
}

}  // namespace warpcomb::turbo
