// The turbo code's internal interleaver: a quadratic permutation polynomial (TS 36.212, 5.1.3.2.3).
#pragma once

#include <cstdint>

#include "core/host_device.hpp"

namespace warpcomb::turbo {

inline constexpr std::uint32_t kLargestBlock = 6144;

struct Qpp {
  std::uint32_t k;
  std::uint32_t f1;
  std::uint32_t f2;

  /// The bit that the second encoder reads at step `i`.
  WARPCOMB_HOST_DEVICE std::uint32_t operator()(std::uint32_t i) const {
    return (f1 + f2 * i) % k * i % k;
  }
};

/// How many legal sizes are below `k`. They rise in steps of 8, 16, 32 and then 64.
constexpr std::uint32_t sizes_below(std::uint32_t k) {
  if (k <= 512) return ceil_div(minus_or_zero(k, 40U), 8U);
  if (k <= 1024) return 59 + ceil_div(k - 512, 16U);
  if (k <= 2048) return 91 + ceil_div(k - 1024, 32U);
  return k <= kLargestBlock ? 123 + ceil_div(k - 2048, 64U) : 188;
}

/// Throws if `k` is not a legal size.
Qpp qpp_of(std::uint32_t k);

}  // namespace warpcomb::turbo
