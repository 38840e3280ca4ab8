// What `warpcomb turbo simulate` was asked, and what its two kinds of simulation share.
#pragma once

#include <unistd.h>

#include "cli/turbo/turbo.hpp"

namespace warpcomb::cli {

struct Simulating {
  /// Sets what both kinds have.
  template <class Simulation>
  void fill(Simulation& simulation) const {
    simulation.channel = turbo::parse_channel(channel);
    simulation.frames = frames.value_or(simulation.frames);
    simulation.frame_errors = errors.value_or(frames ? 0 : simulation.frame_errors);
    simulation.seed = seed;
    simulation.decoder = decoder;
  }

  CommonOptions common;
  CodeOptions code;
  turbo::DecoderOptions decoder;
  std::string channel = "awgn";
  std::string plot;
  std::optional<std::uint32_t> frames;
  std::optional<std::uint32_t> errors;
  std::uint32_t seed = 0;
  std::string ebn0;

  // For a link.
  std::string snr;
  std::optional<double> target;
  std::optional<double> until;
  std::string mcs;
  std::optional<std::string> table;
  std::optional<std::uint32_t> prb;
  std::optional<std::uint32_t> control_symbols;
  std::optional<std::uint32_t> ports;
  std::optional<std::uint32_t> antennas;
  std::vector<std::uint32_t> harq;
};

void simulate_link(const Simulating& a, BitRate& rate);

/// Reads values and FIRST:LAST:STEP ranges, separated by commas.
std::vector<double> parse_points(std::string_view option, std::string_view text);

/// "AWGN", "EVA fading" and so on.
std::string channel_title(turbo::Channel channel);

/// One line on a terminal, rewritten in place.
class Progress {
 public:
  void show(double decibels, std::uint64_t errors, std::uint64_t frames);
  ~Progress();

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point shown_ = Clock::now();
};

}  // namespace warpcomb::cli
