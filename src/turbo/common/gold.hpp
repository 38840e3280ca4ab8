// LTE's scrambling sequence (TS 36.211, 7.2): the sum of two shift registers of 31 bits, from their
// 1,600th step on.
#pragma once

#include <cstdint>

#include "core/host_device.hpp"

namespace warpcomb::turbo {

/// x(n + 31) is the sum of x(n + i) over the bits i of kTaps, which are among the lowest four.
template <std::uint32_t kTaps>
class ShiftRegister {
 public:
  /// `seed` holds x(0) to x(30). Step n is a sum of those, whose terms are D^n modulo the
  /// recurrence's polynomial, so any thread can begin anywhere.
  WARPCOMB_HOST_DEVICE ShiftRegister(std::uint32_t seed, std::uint64_t step) {
    const std::uint64_t first = extend(seed);
    std::uint32_t state = 0;
    for (std::uint32_t i = 0, terms = power(step); i < kDegree; ++i)
      state ^= (terms >> i & 1) * static_cast<std::uint32_t>(first >> i);
    window_ = extend(state & kMask);
  }

  /// The next 32 steps, the first being lowest. The polynomial's square has its taps twice as far
  /// apart, and so gives them all at once.
  WARPCOMB_HOST_DEVICE std::uint32_t next() {
    const auto word = static_cast<std::uint32_t>(window_);
    window_ = window_ >> 32 | feedback(window_ >> 2, 2) << 32;
    return word;
  }

 private:
  static constexpr std::uint32_t kDegree = 31;
  static constexpr std::uint32_t kMask = (1U << kDegree) - 1;

  WARPCOMB_HOST_DEVICE static std::uint64_t feedback(std::uint64_t steps, std::uint32_t spacing) {
    std::uint64_t sum = 0;
    for (std::uint32_t i = 0; i < 4; ++i) sum ^= (kTaps >> i & 1) * (steps >> spacing * i);
    return sum;
  }

  /// From 31 steps to 64.
  WARPCOMB_HOST_DEVICE static std::uint64_t extend(std::uint64_t steps) {
    steps |= (feedback(steps, 1) & 0xFFFFFFF) << kDegree;
    return steps | feedback(steps >> 28, 1) << (kDegree + 28);
  }

  WARPCOMB_HOST_DEVICE static std::uint64_t reduce(std::uint64_t polynomial) {
    const std::uint64_t high = polynomial >> kDegree;
    polynomial &= kMask;
    for (std::uint32_t i = 0; i < 4; ++i) polynomial ^= (kTaps >> i & 1) * (high << i);
    return polynomial;
  }

  /// Over GF(2), squaring spreads a polynomial's terms to twice their places.
  WARPCOMB_HOST_DEVICE static std::uint64_t square(std::uint64_t x) {
    x = (x | x << 16) & 0x0000FFFF0000FFFF;
    x = (x | x << 8) & 0x00FF00FF00FF00FF;
    x = (x | x << 4) & 0x0F0F0F0F0F0F0F0F;
    x = (x | x << 2) & 0x3333333333333333;
    return (x | x << 1) & 0x5555555555555555;
  }

  WARPCOMB_HOST_DEVICE static std::uint32_t power(std::uint64_t n) {
    int bit = 0;
    while (n >> bit > 1) ++bit;
    std::uint64_t result = 1;
    for (; bit >= 0; --bit) result = reduce(reduce(square(result) << (n >> bit & 1)));
    return static_cast<std::uint32_t>(result);
  }

  std::uint64_t window_;
};

class Gold {
 public:
  /// From c(first) on.
  WARPCOMB_HOST_DEVICE Gold(std::uint32_t c_init, std::uint64_t first)
      : x1_(1, kSkipped + first), x2_(c_init, kSkipped + first) {}

  /// The next 32 bits, the first being lowest.
  WARPCOMB_HOST_DEVICE std::uint32_t next() { return x1_.next() ^ x2_.next(); }

 private:
  static constexpr std::uint64_t kSkipped = 1600;

  ShiftRegister<0b1001> x1_;
  ShiftRegister<0b1111> x2_;
};

}  // namespace warpcomb::turbo
