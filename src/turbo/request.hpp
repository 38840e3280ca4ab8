// A checked call of the decoder, and its blocks sorted by kind.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/range.hpp"
#include "turbo/fixed_point.hpp"

namespace warpcomb::turbo {

struct Request {
  [[nodiscard]] Block block(std::size_t index) const {
    return blocks[blocks.size() == 1 ? 0 : index];
  }

  SoftBits soft;
  Order order;
  std::span<const Block> blocks;  ///< One for each frame, or one for all.
  std::size_t count;
  Decoded out;
  DecoderOptions options;
  Schedule schedule;
};

/// Where a block is among others laid end to end.
struct Place {
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint64_t frame() const { return 3 * bits + 12 * index; }

  std::uint64_t index;
  std::uint64_t bits;
};

/// Blocks of one size and CRC, which can share a vector or a warp.
struct Group {
  Geometry geometry;
  Crc crc;
  std::uint64_t first;  ///< In Groups::places.
  std::uint64_t count;

  /// `places` is null if this group is the only one.
  [[nodiscard]] WARPCOMB_HOST_DEVICE Place place(const Place* places, std::uint64_t member) const {
    return places == nullptr ? Place{member, member * geometry.k} : places[first + member];
  }
};

struct Groups {
  /// Sorts a range of the request's blocks. Their places count from the first of the range.
  void sort(const Request& request, Range blocks);

  std::vector<Group> groups;
  std::vector<Place> places;  ///< Empty if there is one group.
};

}  // namespace warpcomb::turbo
