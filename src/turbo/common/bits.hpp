// Between bits that take a byte each, words whose lowest bit comes first, and packed bytes,
// whose highest does.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include "core/host_device.hpp"

namespace warpcomb::turbo {

/// The four lowest bits of `word`, one to a byte.
WARPCOMB_HOST_DEVICE std::uint32_t spread_nibble(std::uint32_t word) {
  return (word & 15) * 0x00204081 & 0x01010101;
}

/// `count` is a multiple of 4.
inline void unpack_bits(std::uint32_t word, std::uint32_t count, std::uint8_t* bits) {
  for (std::uint32_t i = 0; i < count; i += 4) {
    const std::uint32_t four = spread_nibble(word >> i);
    std::memcpy(bits + i, &four, sizeof four);
  }
}

/// `count` is a multiple of 8.
inline std::uint32_t pack_bits(const std::uint8_t* bits, std::uint32_t count) {
  std::uint32_t word = 0;
  for (std::uint32_t i = 0; i < count; i += 8) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, bits + i, sizeof eight);
    word |= static_cast<std::uint32_t>(eight * 0x0102040810204080 >> 56) << i;
  }
  return word;
}

/// Of eight bits that were loaded as one word.
WARPCOMB_HOST_DEVICE std::uint8_t pack_byte(std::uint64_t eight) {
  return static_cast<std::uint8_t>(eight * 0x8040201008040201 >> 56);
}

inline std::uint8_t pack_byte(const std::uint8_t* bits) {
  std::uint64_t eight = 0;
  std::memcpy(&eight, bits, sizeof eight);
  return pack_byte(eight);
}

/// Zeros fill the last byte.
inline void pack_bytes(std::span<const std::uint8_t> bits, std::uint8_t* bytes) {
  const std::size_t whole = bits.size() / 8;
  for (std::size_t i = 0; i < whole; ++i) bytes[i] = pack_byte(&bits[8 * i]);
  if (bits.size() % 8 == 0) return;
  std::uint64_t rest = 0;
  std::memcpy(&rest, &bits[8 * whole], bits.size() % 8);
  bytes[whole] = pack_byte(rest);
}

inline void unpack_bytes(const std::uint8_t* bytes, std::span<std::uint8_t> bits) {
  const auto spread = [bytes](std::size_t i) {
    return std::uint64_t{bytes[i]} * 0x8040201008040201 >> 7 & 0x0101010101010101;
  };
  std::size_t at = 0;
  for (; at + 8 <= bits.size(); at += 8) {
    const std::uint64_t eight = spread(at / 8);
    std::memcpy(&bits[at], &eight, sizeof eight);
  }
  for (; at < bits.size(); ++at) bits[at] = spread(at / 8) >> at % 8 * 8 & 1;
}

}  // namespace warpcomb::turbo
