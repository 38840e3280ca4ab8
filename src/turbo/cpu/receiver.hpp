// The CPU's receiver. One task takes a tile's blocks from their received soft bits to packed bytes,
// so that their frames never leave the cache.
#pragma once

#include <array>
#include <vector>

#include "core/threads.hpp"
#include "turbo/common/subframe.hpp"
#include "turbo/cpu/decoder.hpp"

namespace warpcomb::turbo {

class CpuReceiver {
 public:
  /// `decoders` has one for each thread.
  void decode(const Subframe& subframe, Threads& threads, LaneMaps& maps,
              std::span<DecoderScratch> decoders);

 private:
  struct Task {
    Group group;  // Its members are in order_.
    const LaneMap* map;
  };

  /// One thread's memory. It only grows.
  struct Memory {
    std::vector<Bfloat16> frames;
    std::vector<std::uint8_t> bits;
    std::vector<float> sums;
    std::array<Status, 64> status;  // A tile has no more frames than a vector has lanes.
  };

  void plan(const Subframe& subframe, LaneMaps& maps);
  void run(const Subframe& subframe, const Task& task, Memory& memory,
           DecoderScratch& decoder) const;
  void run_until_lost(const Subframe& subframe, std::size_t assembly, Memory& memory,
                      DecoderScratch& decoder) const;

  std::vector<std::uint32_t> order_;  // The blocks, by their kind.
  std::vector<Task> tasks_;
  std::vector<Memory> memories_;
};

}  // namespace warpcomb::turbo
