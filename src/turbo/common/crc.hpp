// Polynomials over GF(2), modulo a 24-bit CRC's generator.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/host_device.hpp"
#include "turbo/common/qpp.hpp"
#include "warpcomb/turbo.hpp"

namespace warpcomb::turbo {

inline constexpr std::uint32_t kCrcBits = 24;

class CrcField {
 public:
  WARPCOMB_HOST_DEVICE constexpr explicit CrcField(Crc kind)
      : generator_(kind == Crc::crc24a ? 0x1864CFB : 0x1800063) {}

  /// remainder * D + bit.
  [[nodiscard]] WARPCOMB_HOST_DEVICE constexpr std::uint32_t shift(std::uint32_t remainder,
                                                                   std::uint32_t bit = 0) const {
    return (remainder << 1 | bit) ^ (remainder >> (kCrcBits - 1)) * generator_;
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE constexpr std::uint32_t multiply(std::uint32_t a,
                                                                      std::uint32_t b) const {
    std::uint32_t product = 0;
    for (std::uint32_t i = kCrcBits; i-- > 0;) product = shift(product) ^ (b >> i & 1) * a;
    return product;
  }

  /// D to the power `n`.
  [[nodiscard]] WARPCOMB_HOST_DEVICE constexpr std::uint32_t power(std::uint64_t n) const {
    std::uint32_t result = 1;
    for (std::uint32_t square = 2; n != 0; n >>= 1, square = multiply(square, square)) {
      if ((n & 1) != 0) result = multiply(result, square);
    }
    return result;
  }

 private:
  std::uint32_t generator_;
};

/// The 24 bits to append to `bits`. They are 0 if `bits` ends in its own CRC.
std::uint32_t crc_on_host(std::span<const std::uint8_t> bits, Crc kind);
/// The same for packed bits.
std::uint32_t crc_of_bytes(std::span<const std::uint8_t> bytes, Crc kind);

/// The remainder that each bit of the largest block adds if it is 1, a byte at a time. A
/// shorter block takes the end of it.
using CrcWeights = std::array<std::array<std::uint8_t, kLargestBlock>, 3>;
const CrcWeights& crc_weights(Crc kind);

}  // namespace warpcomb::turbo
