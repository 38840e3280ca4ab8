// What the modem's public functions share with the receiver.
#pragma once

#include <optional>

#include "turbo/turbo.hpp"
#include "warpcomb/turbo_modem.hpp"

namespace warpcomb::turbo {

/// These check their arguments, but not the values. Codeword::soft is left null.
Codeword describe(const Symbols& symbols, std::uint32_t qm, std::optional<std::uint32_t> c_init);
Codeword describe(const SoftBits& soft, std::optional<std::uint32_t> c_init);

/// The memory that holds them.
int device_of(const Symbols& symbols);

/// Throws, naming the symbol, if a codeword of symbols has given a NaN.
void check_demapped(const Call& call, const Codeword& codeword);

}  // namespace warpcomb::turbo
