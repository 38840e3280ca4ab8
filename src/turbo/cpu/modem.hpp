// The modem's steps on the CPU, each for one stretch. A stretch of bits begins at a multiple of
// kSymbolsAndWords.
#pragma once

#include "core/range.hpp"
#include "turbo/common/qam.hpp"

namespace warpcomb::turbo {

void map_symbols(const std::uint8_t* bits, std::size_t count, std::uint32_t qm, Pair* symbols);
/// Both arrays begin at the codeword's start.
void scramble_bits(const std::uint8_t* bits, Range stretch, std::uint32_t c_init,
                   std::uint8_t* scrambled);
void make_soft_bits(const Codeword& codeword, Range stretch);

}  // namespace warpcomb::turbo
