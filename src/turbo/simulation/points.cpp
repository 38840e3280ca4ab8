#include "turbo/simulation/points.hpp"

#include <fmt/format.h>

#include <cmath>

namespace warpcomb::turbo {

void check_point(std::string_view name, double decibels, std::uint64_t frames) {
  if (!(std::abs(decibels) <= kLargestDecibels)) {
    throw Error(
        fmt::format("{0} must be from -{1} to {1} dB, not {2}", name, kLargestDecibels, decibels));
  }
  if (frames == 0 || frames > std::uint64_t{1} << kFrameNumberBits)
    throw Error(fmt::format("the frames must be from 1 to 2^{}, not {}", kFrameNumberBits, frames));
}

Words key_of(std::uint64_t seed) {
  return {static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)};
}

Rate wilson(double events, double trials) {
  constexpr double kZ = 1.959963984540054;
  const double middle = events + kZ * kZ / 2;
  const double half = kZ * std::sqrt(events * (trials - events) / trials + kZ * kZ / 4);
  const double high = events == trials ? 1 : (middle + half) / (trials + kZ * kZ);
  return {events / trials, events == 0 ? 0 : (middle - half) / (trials + kZ * kZ), high};
}

}  // namespace warpcomb::turbo
