// The delay profiles of TS 36.101, annex B.2.1, as the subcarriers see them.
#pragma once

#include <vector>

#include "turbo/common/flight.hpp"

namespace warpcomb::turbo {

/// Flight::responses, for a total power of 1. Empty for a channel without multipath.
std::vector<Pair> tap_responses(Channel channel, std::uint32_t subcarriers);

}  // namespace warpcomb::turbo
