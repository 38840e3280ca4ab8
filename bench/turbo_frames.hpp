// The input of the turbo benchmarks, and how their rows are printed.
#pragma once

#include "timing.hpp"
#include "warpcomb/turbo.hpp"

namespace warpcomb::turbo {

/// Random blocks, as BPSK over AWGN.
struct Frames {
  Frames(Block kind, std::size_t blocks, double decibels);

  /// The share of wrong blocks in `decided`, which may be fewer. Throws if that is not decoding.
  [[nodiscard]] double error_rate(std::span<const std::uint8_t> decided) const;

  /// Prints the rate of decoding `bits` in `seconds`, and returns it in Mbps.
  double report(std::string_view what, std::size_t bits, double seconds,
                std::span<const std::uint8_t> decided) const;

  /// Prints the time from handing over one block, in host memory, to having its bits there.
  void report_latency(Context& context, int runs) const;

  Block block;
  std::size_t count;
  double ebn0;
  std::vector<std::uint8_t> sent;
  std::vector<float> floats;
  std::vector<std::int8_t> bytes;
};

}  // namespace warpcomb::turbo
