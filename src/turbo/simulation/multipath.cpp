#include "turbo/simulation/multipath.hpp"

#include <complex>
#include <numbers>
#include <span>

namespace warpcomb::turbo {
namespace {

struct Tap {
  double nanoseconds;
  double decibels;
};

constexpr Tap kPedestrian[]{{0, 0},    {30, -1},     {70, -2},    {90, -3},
                            {110, -8}, {190, -17.2}, {410, -20.8}};
constexpr Tap kVehicular[]{{0, 0},      {30, -1.5}, {150, -1.4}, {310, -3.6},  {370, -0.6},
                           {710, -9.1}, {1090, -7}, {1730, -12}, {2510, -16.9}};
constexpr Tap kUrban[]{{0, -1},  {50, -1},   {120, -1},  {200, 0},  {230, 0},
                       {500, 0}, {1600, -3}, {2300, -5}, {5000, -7}};

std::span<const Tap> taps_of(Channel channel) {
  if (channel == Channel::epa) return kPedestrian;
  if (channel == Channel::eva) return kVehicular;
  if (channel == Channel::etu) return kUrban;
  return {};
}

}  // namespace

std::vector<Pair> tap_responses(Channel channel, std::uint32_t subcarriers) {
  constexpr double kHertzApart = 15e3;
  const std::span<const Tap> taps = taps_of(channel);
  if (taps.empty()) return {};
  double total = 0;
  for (const Tap tap : taps) total += std::pow(10, tap.decibels / 10);
  std::vector<Pair> responses;
  for (const Tap tap : taps) {
    // A path has two normal parts, each with half of its power.
    const double amplitude = std::sqrt(std::pow(10, tap.decibels / 10) / total / 2);
    const double turn = -2e-9 * std::numbers::pi * kHertzApart * tap.nanoseconds;
    for (std::uint32_t i = 0; i < subcarriers; ++i) {
      const std::complex<float> response(std::polar(amplitude, turn * i));
      responses.push_back({response.real(), response.imag()});
    }
  }
  responses.resize(std::size_t{kMaxTaps} * subcarriers);
  return responses;
}

}  // namespace warpcomb::turbo
