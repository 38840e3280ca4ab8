// A CRC is linear, so threads find the remainders of chunks, and shift each to the message's end.
#pragma once

#include "turbo/common/crc.hpp"

namespace warpcomb::turbo::cuda {

/// D to the power of the bits in 0 to kChunks chunks, modulo a CRC's generator.
template <std::uint32_t kChunks>
struct CrcShifts {
  constexpr CrcShifts(Crc kind, std::uint32_t chunk_bits) {
    const CrcField field(kind);
    const std::uint32_t chunk = field.power(chunk_bits);
    for (std::uint32_t i = 1; i <= kChunks; ++i) of[i] = field.multiply(of[i - 1], chunk);
  }

  std::uint32_t of[kChunks + 1]{1};
};

}  // namespace warpcomb::turbo::cuda
