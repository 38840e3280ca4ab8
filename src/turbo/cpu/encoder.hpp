// The CPU's turbo encoder.
#pragma once

#include <span>

#include "warpcomb/turbo.hpp"

namespace warpcomb::turbo {

/// `interleaver` has the K values of the block's permutation.
void encode_block(const std::uint8_t* bits, std::span<const std::uint16_t> interleaver, Order order,
                  std::uint8_t* frame);

}  // namespace warpcomb::turbo
