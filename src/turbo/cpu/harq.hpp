// Rate recovery on the CPU, for frames in Storage::circular. engine.hpp has recover_on_host().
#pragma once

#include <cstddef>
#include <cstdint>

namespace warpcomb::turbo {

/// deinterleave() may read so many bytes on either side of its frame.
inline constexpr std::size_t kCircularMargin = 64;

/// Brings a frame's levels to Order::streams.
void deinterleave(const std::int8_t* circular, std::uint32_t k, std::int8_t* streams);

}  // namespace warpcomb::turbo
