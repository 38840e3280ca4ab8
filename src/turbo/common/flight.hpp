// One transmission of a batch of transport blocks through the link's channel. As in channel.hpp,
// each value is a function of the seed and its position.
//
// The receiver knows the channel, so maximal-ratio combining leaves the symbol plus white noise,
// whose variance is N0 over the sum of the antennas' power gains. That is drawn directly.
#pragma once

#include "turbo/common/qam.hpp"

namespace warpcomb::turbo {

inline constexpr std::uint32_t kMaxAntennas = 8;
inline constexpr std::uint32_t kMaxTaps = 9;
inline constexpr std::uint32_t kMaxSubcarriers = 1320;
/// A symbol's position, and that of two of its antennas, fit kPositionBits.
inline constexpr std::uint32_t kMaxSymbols = (1 << kPositionBits) / (kMaxAntennas / 2);
/// The scrambling sequence repeats with the radio frame.
inline constexpr std::uint32_t kSubframes = 10;

struct Flight {
  /// The random numbers of the i-th block's payload, and those of this transmission's channel.
  [[nodiscard]] WARPCOMB_HOST_DEVICE Draws payload_draws(std::uint32_t i) const {
    return {payload_key, frames[i]};
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE Draws channel_draws(std::uint32_t i) const {
    return {channel_key, frames[i]};
  }

  /// Retransmissions follow at eight subframes, as in FDD.
  [[nodiscard]] WARPCOMB_HOST_DEVICE const std::uint8_t* scrambling_of(std::uint32_t i) const {
    return scrambling + (frames[i] + 8 * transmission) % kSubframes * coded_bits;
  }

  /// `paths` has normals(draws(kFading, p)) for each tap p of each antenna in turn.
  [[nodiscard]] WARPCOMB_HOST_DEVICE float antenna_gain(const Pair* paths,
                                                        std::size_t subcarrier) const {
    Pair sum{0, 0};
#ifndef __CUDACC__
#pragma GCC unroll 9
#endif
    for (std::uint32_t tap = 0; tap < kMaxTaps; ++tap) {
      const Pair turn = responses[std::size_t{tap} * subcarriers + subcarrier];
      sum.a += paths[tap].a * turn.a - paths[tap].b * turn.b;
      sum.b += paths[tap].a * turn.b + paths[tap].b * turn.a;
    }
    return sum.a * sum.a + sum.b * sum.b;
  }

  /// Under Channel::rayleigh: the gain of a symbol at antennas `first` and `first` + 1.
  [[nodiscard]] WARPCOMB_HOST_DEVICE float rayleigh_gain(Draws draws, std::uint32_t symbol,
                                                         std::uint32_t first) const {
    const Words random = draws(Draws::kFading, symbol * (kMaxAntennas / 2) + first / 2);
    return exponential(random.a) + (first + 1 < antennas ? exponential(random.b) : 0);
  }

  /// A symbol as it leaves the combiner, and the demapper's weight for it.
  struct Heard {
    Pair levels;
    float weight;
  };

  [[nodiscard]] WARPCOMB_HOST_DEVICE Heard hear(Draws draws, std::uint32_t symbol, Pair sent,
                                                float gain) const {
    constexpr float kFaintest = 1e-30F;
    const float weight = gain * snr + kFaintest;
    const float deviation = sqrtf(0.5F / weight);
    const Pair noise = normals(draws(Draws::kNoise, symbol));
    return {{sent.a + deviation * noise.a, sent.b + deviation * noise.b}, weight};
  }

  Words payload_key;
  Words channel_key;
  const std::uint64_t* frames;  ///< The number of each block.
  std::uint32_t count;
  std::uint32_t transmission;  ///< 0 for the first.
  std::uint32_t payload_bits;
  std::uint32_t coded_bits;
  std::uint32_t qm;
  std::uint32_t subcarriers;
  std::uint32_t antennas;
  Channel channel;
  float snr;  ///< As a ratio: the energy of a level of 1, over N0.
  /// For each of kMaxTaps and each subcarrier: what a path of unit normal parts adds there. It is
  /// null without multipath.
  const Pair* responses;
  const std::uint8_t* scrambling;  ///< G bits for each subframe.
};

/// Zero if `count` packed bits, at most 32, are those of `word`, whose lowest comes first.
WARPCOMB_HOST_DEVICE std::uint32_t packed_differences(const std::uint8_t* packed,
                                                      std::uint32_t count, std::uint32_t word) {
  std::uint32_t got = 0;
  for (std::uint32_t i = 0; 8 * i < count; ++i) got |= std::uint32_t{packed[i]} << 8 * i;
  got = (got & 0x0F0F0F0F) << 4 | (got >> 4 & 0x0F0F0F0F);
  got = (got & 0x33333333) << 2 | (got >> 2 & 0x33333333);
  got = (got & 0x55555555) << 1 | (got >> 1 & 0x55555555);
  return (got ^ word) << (32 - count);
}

}  // namespace warpcomb::turbo
