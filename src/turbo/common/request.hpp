// A checked call of the decoder, and its blocks sorted by kind.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/range.hpp"
#include "turbo/common/circular.hpp"
#include "turbo/common/fixed_point.hpp"

namespace warpcomb::turbo {

struct Request {
  [[nodiscard]] Block block(std::size_t index) const {
    return blocks[blocks.size() == 1 ? 0 : index];
  }
  /// Where a block's frame begins among the soft bits. `bits` is the sum of K before it.
  [[nodiscard]] std::uint64_t start(std::uint64_t index, std::uint64_t bits) const {
    return starts.empty() ? 3 * bits + 12 * index : starts[index];
  }
  [[nodiscard]] Geometry geometry(std::uint32_t k) const { return {k, options, schedule.aim}; }

  SoftBits soft;
  Storage storage;
  std::span<const Block> blocks;  ///< One for each frame, or one for all.
  std::size_t count;
  Decoded out;
  DecoderOptions options;
  Schedule schedule;
  /// Ascending multiples of 4, if there are gaps between the frames. The results have none.
  std::span<const std::uint64_t> starts{};
};

/// Where a block's status, its bits and its frame are.
struct Place {
  std::uint64_t index;
  std::uint64_t bits;
  std::uint64_t frame;
};

/// Blocks of one size and CRC, which can share a vector or a warp.
struct Group {
  Geometry geometry;
  Crc crc;
  std::uint64_t first;  ///< In Groups::places.
  std::uint64_t count;

  /// `places` is null if this group is the only one, and its frames lie end to end.
  [[nodiscard]] WARPCOMB_HOST_DEVICE Place place(const Place* places, std::uint64_t member) const {
    return places == nullptr ? Place{member, member * geometry.k, member * (3 * geometry.k + 12)}
                             : places[first + member];
  }
};

struct Groups {
  /// Sorts a range of the request's blocks. Their places count from the first of the range, and
  /// their frames from `origin`, which is where that one's is unless there are gaps.
  void sort(const Request& request, Range blocks, std::uint64_t origin);

  std::vector<Group> groups;
  std::vector<Place> places;  ///< Empty if Group::place needs none.
};

}  // namespace warpcomb::turbo
