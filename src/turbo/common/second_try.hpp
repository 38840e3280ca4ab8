// Which frames are decoded a second time, and how that try lays them out.
//
// The first try, in bytes and sub-blocks, can lose a frame for two reasons of its own: values that
// were needed have rounded to nothing, or there are too few systematic bits for a sub-block to find
// its state. The second try has neither fault. It is the reference's Max-Log-MAP over the whole
// block, in float32, and costs about seven first tries. Method::log_map makes it Log-MAP.
#pragma once

#include <cmath>

#include "turbo/common/soft.hpp"

namespace warpcomb::turbo {

/// The evidence for a second try at a fragile frame that did not pass a CRC. Each count is of bits,
/// by their systematic level and the `input` that the next half-iteration would have read.
struct RetryEvidence {
  WARPCOMB_HOST_DEVICE static bool is_unsure(int input) { return input > -kSure && input < kSure; }
  WARPCOMB_HOST_DEVICE static bool is_faint(int systematic) {
    return systematic > -kClear && systematic < kClear;
  }
  WARPCOMB_HOST_DEVICE static bool is_overruled(int systematic, int input) {
    return (systematic >= kClear && input < 0) || (systematic <= -kClear && input > 0);
  }

  WARPCOMB_HOST_DEVICE void add(int systematic, int input) {
    unsure += is_unsure(input) ? 1 : 0;
    faint += is_faint(systematic) ? 1 : 0;
    overruled += is_overruled(systematic, input) ? 1 : 0;
  }

  /// Most failures are the noise's, and a second try at those would be wasted. They leave many bits
  /// unsure and overrule many clear ones. bench_turbo_links measures what these thresholds lose.
  [[nodiscard]] WARPCOMB_HOST_DEVICE bool calls_for_second_try(std::uint32_t k, Crc crc) const {
    if (crc == Crc::none && unsure == 0) return false;  // It has converged.
    const bool lacks_systematic = faint > k / 3;
    const bool lacks_noise = overruled <= 4 + k / 1024;
    const bool nearly_decoded = unsure < k / 48;
    return lacks_systematic || lacks_noise || nearly_decoded;
  }

  static constexpr int kSure = 3;
  static constexpr int kClear = 4;

  std::uint32_t unsure;     ///< Still near zero after decoding.
  std::uint32_t faint;      ///< Hardly received.
  std::uint32_t overruled;  ///< Clearly received, and decided the other way.
};

/// The second try cuts a block into stretches of at most 128 steps, one for each lane or thread.
/// Every legal K is a multiple of their count.
struct Stretches {
  WARPCOMB_HOST_DEVICE explicit Stretches(std::uint32_t k)
      : count(k < 512 ? 8 : (k < 1024 ? 16 : (k < 4096 ? 32 : kMaxCount))), length(k / count) {}

  static constexpr std::uint32_t kMaxCount = 64;

  std::uint32_t count;
  std::uint32_t length;
};

/// Log-MAP adds the likelihoods of two paths where Max-Log-MAP keeps the greater. In costs that is
/// the lesser, less ln(1 + exp(-gap)). A parabola is within 0.035 of that term, and unlike exp
/// and log it rounds alike on every device.
struct Jacobian {
  static constexpr float kReach = 3.5F;
  static constexpr float kCurvature = 0.0545F;

  WARPCOMB_HOST_DEVICE static float correction(float a, float b) {
    const float beyond = fabsf(a - b) - kReach;
    const float within = beyond < 0 ? beyond : 0;
#ifdef __CUDA_ARCH__
    return __fmul_rn(within * within, kCurvature);  // Not fused with what follows, as on the CPU.
#else
    return within * within * kCurvature;
#endif
  }
};

/// The cost of a path that does not exist. It is finite, so that two of them have a gap.
inline constexpr float kNoPath = 0x1p110F;

/// Brings soft bits to floats near the first try's levels, by a power of two, which changes no
/// rounding and no ties; for Log-MAP, to log-likelihood ratios.
class FloatScale {
 public:
  /// `level` is the first try's unit, of which Log-MAP takes only the sign.
  WARPCOMB_HOST_DEVICE FloatScale(const Schedule& schedule, double level) {
    constexpr std::uint64_t kSignAndExponent = std::uint64_t{0xFFF} << 52;
    unit_ = same_bits<double>(same_bits<std::uint64_t>(level) & kSignAndExponent);
    if (schedule.log_map) unit_ = copysign(schedule.llr_unit, level);
    factor_ = 1 / unit_;
  }

  /// Larger values are certain, and sums of them stay finite. Smaller ones would make subnormals.
  [[nodiscard]] WARPCOMB_HOST_DEVICE float in(double value) const {
    constexpr double kLargest = 0x1p80;
    constexpr double kSmallest = 0x1p-90;
    value *= factor_;
    value = value < kLargest ? value : kLargest;
    value = value > -kLargest ? value : -kLargest;
    return static_cast<float>(fabs(value) < kSmallest ? 0 : value);
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE float out(float posterior) const {
    return static_cast<float>(posterior * unit_);
  }

 private:
  double unit_;
  double factor_;
};

}  // namespace warpcomb::turbo
