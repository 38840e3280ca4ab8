// Counts the ends of lines, a vector at a time.
#pragma once

#include <cstdint>
#include <string_view>

namespace warpcomb::io {

std::uint64_t count_bytes(std::string_view text, char wanted);

}  // namespace warpcomb::io
