// The CPU's steps around the decoder: from received values to frames, and from bits to bytes.
// engine.hpp has recover_on_host().
#pragma once

#include <cstddef>
#include <cstdint>

namespace warpcomb::turbo {

/// deinterleave() may read so many bytes on either side of its frame.
inline constexpr std::size_t kCircularMargin = 64;

/// Brings a frame's levels to Order::streams.
void deinterleave(const std::int8_t* circular, std::uint32_t k, std::int8_t* streams);

/// pack_bytes(), in vectors, for `count` bytes.
void pack_whole_bytes(const std::uint8_t* bits, std::size_t count, std::uint8_t* bytes);

}  // namespace warpcomb::turbo
