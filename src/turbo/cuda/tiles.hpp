// How the GPU holds the frames that it decodes.
//
// A 32-bit word holds one value of each of two frames, a pair. A thread runs one sub-block of a
// pair, and a thread block a tile: one pair of long frames, or many of short ones. Everything that
// a thread reads is stored by step first and by thread second, so that a warp reads one stretch of
// memory. The interleaver keeps that so, since it sends the same step of every sub-block to one
// other step, each in a different sub-block.
#pragma once

#include <cstdint>

#include "turbo/common/request.hpp"
#include "turbo/common/soft.hpp"

namespace warpcomb::turbo::cuda {

/// A segment's levels of one frame, or half of its addresses: what one load brings.
struct alignas(16) Packet {
  std::uint32_t words[4];
};

/// The arrays of levels in a tile's memory. The decoder derives the last from the first.
enum Stream : std::uint32_t {
  kSystematic,
  kParity,
  kInterleavedParity,
  kInterleavedSystematic,
  kStreams
};

/// What the decoder needs to know of a frame, besides its streams.
struct alignas(16) FrameHead {
  std::int8_t tails[2][6];
  float unit;
};

/// The bits of a frame's traits, from its Scaling.
inline constexpr std::uint8_t kPunctured = 1;
inline constexpr std::uint8_t kFragile = 2;

/// A frame that is to have a second try.
struct Retry {
  std::uint32_t tiling;
  std::uint32_t member;
};

struct RetryQueue {
  std::uint32_t listed;
  std::uint32_t taken;  ///< After the one with which each thread block starts.
};

/// A group of blocks, and the tiles that hold it.
struct Tiling {
  /// Packets in one stream of a tile, or in its addresses for one constituent decoder.
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint32_t stream_size() const {
    return 2 * group.geometry.segments * threads;
  }

  Group group;
  std::uint32_t pairs;    ///< In a tile.
  std::uint32_t threads;  ///< That work on a tile.
  std::uint32_t first_tile;
  std::uint16_t f1;  ///< Of the interleaver.
  std::uint16_t f2;
  Packet* streams;  ///< For each tile.
  /// For each constituent decoder, where each step's input is, in 16-bit byte offsets.
  const Packet* addresses;
  /// For each sub-block, D to the power of the bits after it, modulo the CRC's generator.
  const std::uint32_t* crc_shifts;
};

/// One launch of each kernel. Its pointers are into the GPU's memory.
struct Launch {
  static constexpr std::uint32_t kMaxTilings = 32;

  /// The tiling that this thread block belongs to.
  [[nodiscard]] WARPCOMB_HOST_DEVICE const Tiling& tiling_of(std::uint32_t tile) const {
    std::uint32_t i = 0;
    while (i + 1 < count && tile >= tilings[i + 1].first_tile) ++i;
    return tilings[i];
  }

  Tiling tilings[kMaxTilings];
  std::uint32_t count;
  std::uint32_t tiles;
  Schedule schedule;
  const Place* places;
  FrameHead* heads;      ///< By place among the sorted blocks.
  std::uint8_t* traits;  ///< Likewise.
  double* units;         ///< Likewise.
  Retry* retries;
  RetryQueue* queue;
  std::uint32_t* has_nan;
  std::uint8_t* bits;
  Status* status;             ///< May be null.
  float* soft;                ///< May be null.
  std::uint32_t* posteriors;  ///< Working memory for `soft`: kLargestTile words for each tile.
};

inline constexpr std::uint32_t kLargestTile = 8192;  ///< Steps, over all threads.
inline constexpr std::uint32_t kTileThreads =
    64;  ///< Of a tile, unless one pair has more sub-blocks.

/// Where things are in a tile's arrays.
struct Coalesced {
  /// A step's word among the inputs.
  WARPCOMB_HOST_DEVICE static std::uint32_t word(const Tiling& tiling, std::uint32_t thread,
                                                 std::uint32_t step) {
    return step * tiling.threads + thread;
  }
  /// The first of a segment's two packets; the second is `gap` further.
  WARPCOMB_HOST_DEVICE static std::uint32_t packet(const Tiling& tiling, std::uint32_t thread,
                                                   std::uint32_t segment) {
    return 2 * segment * tiling.threads + thread;
  }
  WARPCOMB_HOST_DEVICE static std::uint32_t gap(const Tiling& tiling) { return tiling.threads; }
};

}  // namespace warpcomb::turbo::cuda
