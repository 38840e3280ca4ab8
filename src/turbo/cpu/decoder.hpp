// The CPU's decoder: the quantiser, the first try in lanes of one byte, and the second in floats.
#pragma once

#include <cstdint>
#include <vector>

#include "turbo/common/request.hpp"
#include "turbo/common/soft.hpp"
#include "turbo/cpu/lane_map.hpp"

namespace warpcomb::turbo {

/// One frame among the soft bits of a call.
struct Frame {
  const SoftBits& soft;
  std::size_t offset;
  std::uint32_t k;
  Storage storage;
  std::size_t extent = SIZE_MAX;  ///< The values from here on are known to be zeros.
};

/// Writes the frame's levels in Order::streams, positive meaning 0. `spare` is working memory.
Scaling quantise(const Frame& frame, std::int8_t* levels, std::vector<double>& spare);

/// Writes the K values of soft output for the frame's a-posteriori levels.
void write_soft_output(const Frame& frame, const std::int8_t* posterior, const Scaling& scaling,
                       float* to);

/// One thread's memory. It only grows.
struct WholeBlockMemory {
  std::vector<float> rows;
  /// For each place in the rows of the second code, its bit, and its place in those of the first.
  std::vector<std::uint16_t> bit;
  std::vector<std::int32_t> natural_place;
  /// For each stream, and each place in its rows, where the frame has that value.
  std::vector<std::uint16_t> source;
  /// What those three are for.
  std::uint32_t k = 0;
  Storage storage = Storage::streams;
};

/// The second try, which replaces the results of the block at `place`. `unit` is the first try's.
void decode_whole_block(const Request& request, Block block, Place place, double unit,
                        WholeBlockMemory& memory);

/// The lanes of this machine's vectors; 0 if it has none that serve.
std::uint32_t vector_lanes();
/// The fewest that hold `wanted`, or else those. Half a vector of AVX-512 is the quicker one.
std::uint32_t vector_lanes(std::uint64_t wanted);

/// Frames that are decoded together: at most LaneMap::frames members of one group.
struct Tile {
  const Request& request;
  const Group& group;
  const Place* places;
  const LaneMap& map;
  Range members;
  std::size_t extent = SIZE_MAX;  ///< As in Frame, for all of them.
};

/// One thread's memory. It only grows.
struct DecoderScratch {
  std::vector<std::int8_t> rows;
  std::vector<double> spare;
  WholeBlockMemory whole_block;
};

/// Returns false if a frame holds a NaN.
bool decode_tile(const Tile& tile, DecoderScratch& scratch);

}  // namespace warpcomb::turbo
