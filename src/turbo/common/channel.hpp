// The simulator's random bits and noise. Each value is a function of the seed and its position,
// made of correctly rounded operations, so every device and batch size draws the same. Files that
// use this must be compiled without fusing multiplications and additions.
#pragma once

#include <cmath>
#include <cstdint>

#include "turbo/common/soft.hpp"

namespace warpcomb::turbo {

inline constexpr std::uint32_t kPositionBits = 22;
inline constexpr std::uint32_t kFrameNumberBits = 40;

struct Words {
  std::uint32_t a;
  std::uint32_t b;
};

/// Threefry-2x32 with 20 rounds (Salmon, Moraes, Dror and Shaw, SC 2011).
WARPCOMB_HOST_DEVICE Words threefry(Words key, Words counter) {
  const std::uint32_t third = 0x1BD11BDA ^ key.a ^ key.b;
  std::uint32_t a = counter.a + key.a;
  std::uint32_t b = counter.b + key.b;
  const auto mix = [&](int rotation) {
    a += b;
    b = (b << rotation | b >> (32 - rotation)) ^ a;
  };
  const auto four_rounds = [&](std::uint32_t n, std::uint32_t for_a, std::uint32_t for_b) {
    const bool odd = n % 2 == 1;
    mix(odd ? 13 : 17);
    mix(odd ? 15 : 29);
    mix(odd ? 26 : 16);
    mix(odd ? 6 : 24);
    a += for_a;
    b += for_b + n;
  };
  four_rounds(1, key.b, third);
  four_rounds(2, third, key.a);
  four_rounds(3, key.a, key.b);
  four_rounds(4, key.b, third);
  four_rounds(5, third, key.a);
  return {a, b};
}

/// An exponential variate of mean 1: minus the logarithm of a uniform one.
WARPCOMB_HOST_DEVICE float exponential(std::uint32_t random) {
  constexpr std::int32_t kRootOfHalf = 0x3F3504F3;
  const float uniform =
      (static_cast<float>(static_cast<std::int32_t>(random >> 1)) + 0.5F) * 0x1p-31F;
  const std::int32_t exponent = (same_bits<std::int32_t>(uniform) - kRootOfHalf) >> 23;
  const auto mantissa = same_bits<float>(same_bits<std::int32_t>(uniform) - exponent * (1 << 23));
  const float t = (mantissa - 1) / (mantissa + 1);
  const float s = t * t;
  const float artanh = t * (1 + s * (1.F / 3 + s * (1.F / 5 + s * (1.F / 7))));
  return static_cast<float>(-exponent) * 0.69314718F - 2 * artanh;
}

struct Pair {
  float a;
  float b;
};

/// Two standard normal variates, by Box and Muller's method.
WARPCOMB_HOST_DEVICE Pair normals(Words random) {
  // The angle is within 45 degrees of the diagonal, and two more bits choose the quadrant.
  const float x =
      static_cast<float>(static_cast<std::int32_t>(random.b << 2)) * (0.78539816F * 0x1p-31F);
  const float s = x * x;
  const float sine = x * (1 - s * (1.F / 6 - s * (1.F / 120 - s * (1.F / 5040))));
  const float cosine = 1 - s * (0.5F - s * (1.F / 24 - s * (1.F / 720 - s * (1.F / 40320))));
  const float radius = sqrtf(exponential(random.a));
  const auto with_sign = [](float value, std::uint32_t sign) {
    return same_bits<float>(same_bits<std::uint32_t>(value) ^ (sign & 0x80000000));
  };
  return {with_sign(radius * (cosine + sine), random.b),
          with_sign(radius * (cosine - sine), random.b << 1)};
}

/// One frame's random numbers.
struct Draws {
  enum Purpose : std::uint32_t { kBits, kNoise, kFading };

  WARPCOMB_HOST_DEVICE Words operator()(Purpose purpose, std::uint32_t position) const {
    const std::uint64_t start = (frame << 2 | purpose) << kPositionBits;
    return threefry(key, {static_cast<std::uint32_t>(start) | position,
                          static_cast<std::uint32_t>(start >> 32)});
  }

  Words key;
  std::uint64_t frame;
};

/// A run of frames through a channel, as BPSK.
struct Trial {
  [[nodiscard]] WARPCOMB_HOST_DEVICE Draws draws(std::uint64_t frame) const {
    return {key, first + frame};
  }

  /// The soft bits for the coded bits at positions 2 * pair and 2 * pair + 1.
  template <Channel kChannel>
  [[nodiscard]] WARPCOMB_HOST_DEVICE Pair receive(std::uint64_t frame, std::uint32_t pair,
                                                  int bit_a, int bit_b) const {
    const Pair noise = normals(draws(frame)(Draws::kNoise, pair));
    Pair gain{1, 1};
    if constexpr (kChannel == Channel::rayleigh) {
      const Words random = draws(frame)(Draws::kFading, pair);
      gain = {sqrtf(exponential(random.a)), sqrtf(exponential(random.b))};
    }
    return {scale * gain.a * (gain.a * static_cast<float>(1 - 2 * bit_a) + sigma * noise.a),
            scale * gain.b * (gain.b * static_cast<float>(1 - 2 * bit_b) + sigma * noise.b)};
  }

  Words key;
  std::uint64_t first;  ///< The number of the first frame.
  std::uint32_t count;
  std::uint32_t k;
  std::uint32_t coded_bits;
  Channel channel;
  float sigma;
  float scale;  ///< Of the soft bits.
};

}  // namespace warpcomb::turbo
