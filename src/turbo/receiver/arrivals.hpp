// Takes transmissions whose soft bits are ready through their HARQ processes.
#pragma once

#include <vector>

#include "turbo/chain/rate_matching.hpp"
#include "turbo/receiver/process.hpp"

namespace warpcomb::turbo {

struct Arrival {
  HarqProcess::State* process;
  Transmission transmission;
  SoftBits soft;  ///< In the engine's memory: no hard decisions, and no NaN.
  std::uint8_t* payload;
  bool new_data;
};

/// Keeps its lists for the next subframe.
class Arrivals {
 public:
  /// Throws, before any process has changed, if a transmission or an option is not legal.
  void decode(Call& call, std::span<const Arrival> arrivals, const DecoderOptions& options,
              bool has_host_payloads);

 private:
  void list_open_blocks(const Arrival& arrival, std::span<const Transfer> transfers);
  void record(std::span<const Arrival> arrivals) const;

  std::vector<std::size_t> first_transfers_;
  std::vector<Recovery> blocks_;
  std::vector<Assembly> assemblies_;
  std::vector<Status> status_;
  std::vector<std::uint8_t> holds_;
};

}  // namespace warpcomb::turbo
