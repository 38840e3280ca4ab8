// What the simulators share about one point of a curve.
#pragma once

#include <string_view>

#include "turbo/common/channel.hpp"

namespace warpcomb::turbo {

inline constexpr double kLargestDecibels = 100;

/// `name` is that of the ratio, such as "Eb/N0".
void check_point(std::string_view name, double decibels, std::uint64_t frames);

Words key_of(std::uint64_t seed);

/// The rate, with Wilson's 95% interval.
Rate wilson(double events, double trials);

}  // namespace warpcomb::turbo
