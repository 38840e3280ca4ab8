// The simulators' sources and channels on the CPU, each for one block.
#pragma once

#include <span>

#include "turbo/common/flight.hpp"

namespace warpcomb::turbo {

void draw_bits(Draws draws, std::span<std::uint8_t> bits);
/// Whether those are the bits of `packed`.
bool is_as_drawn(Draws draws, std::uint32_t bits, const std::uint8_t* packed);

void transmit_frame(const Trial& trial, std::uint64_t frame, const std::uint8_t* coded,
                    float* soft);
void transmit_block(const Flight& flight, std::uint32_t block, const std::uint8_t* coded,
                    float* soft);

}  // namespace warpcomb::turbo
