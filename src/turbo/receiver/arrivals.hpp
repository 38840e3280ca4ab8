// Takes transmissions whose soft bits are ready through their HARQ processes.
//
// A second try costs ten first ones, and a transport block is lost if any code block is. So second
// tries wait until all have had their first. A transport block gets none if one of its failures
// calls for none. Otherwise its first failure is tried, and the others only if that passes.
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

  /// Nothing more is wanted of a transport block that is lost: no payload, and no retransmission.
  bool may_give_up = false;

 private:
  void list_open_blocks(const Arrival& arrival, std::span<const Transfer> transfers);
  void list_retries(std::size_t most);
  void retry(Engine& engine, Subframe& subframe);
  void decode_listed(Call& call, Subframe& subframe);
  void record() const;

  /// The work of one call of the engine, and its results.
  struct Lists {
    void clear();
    void decode(Engine& engine, Subframe& subframe);

    std::vector<Recovery> blocks;
    std::vector<Assembly> assemblies;
    std::vector<Status> status;
    std::vector<std::uint8_t> holds;
  };

  std::vector<std::size_t> first_transfers_;
  std::vector<Aim> aims_;
  // Those of one Aim.
  std::vector<HarqProcess::State*> processes_;
  Lists all_;
  std::vector<std::size_t> ends_;  // Of each arrival's blocks.
  // Those of a round of second tries, and where they are in `all_`.
  Lists retried_;
  std::vector<std::size_t> retried_blocks_;
  std::vector<std::size_t> retried_assemblies_;
};

}  // namespace warpcomb::turbo
