// Rate matching, as the engines take it.
#pragma once

#include <cstdint>

namespace warpcomb::turbo {

/// How one block's frame meets its coded bits: coded bit e is the frame's value at
/// ring[(start + e) % ring_size].
struct Transfer {
  const std::uint16_t* ring;
  std::uint64_t frame;  ///< Offsets in the two arrays.
  std::uint64_t coded;
  std::uint32_t coded_bits;
  std::uint16_t ring_size;
  std::uint16_t start;
  std::uint16_t k;
  std::uint16_t filler;
};

}  // namespace warpcomb::turbo
