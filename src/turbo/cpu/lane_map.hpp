// How frames lie in vectors of bytes, and how a row of them is interleaved.
//
// A frame takes a power of two of lanes, and each lane a stretch of consecutive bits, one to a
// row. The interleaver respects remainders modulo any divisor of K. So it sends each row to one
// other row, and if every 16 bytes hold bits that are K / 16 apart, it keeps those 16 bytes
// together: interleaving a row is one byte shuffle, and one store for each 16 bytes.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "turbo/common/fixed_point.hpp"

namespace warpcomb::turbo {

inline constexpr std::uint32_t kChunkLanes = 16;

/// Moves rows: shuffles the bytes within each chunk, then stores each chunk on its own.
struct RowMoves {
  std::vector<std::uint8_t> shuffles;  ///< A vector for each row.
  std::vector<std::uint32_t> targets;  ///< For each chunk, in lanes from the first row.
  /// A row's chunks all go to one row. For each 8 bytes of that, which 8 they were.
  std::vector<std::uint8_t> sources;
};

struct LaneMap {
  LaneMap(const Geometry& geometry, std::uint32_t vector_lanes);

  [[nodiscard]] std::uint32_t lane(std::uint32_t frame, std::uint32_t stretch) const;

  std::uint32_t lanes;
  std::uint32_t stretches;  ///< Lanes for each frame.
  std::uint32_t frames;
  std::uint32_t rows;
  /// Where each lane's stretch begins among frames laid end to end.
  std::vector<std::uint32_t> starts;
  /// From the order of one constituent decoder to that of the other.
  std::array<RowMoves, 2> to_other;
  /// One row, to the lanes of the following stretch and of the one before.
  RowMoves to_next;
  RowMoves to_previous;
};

/// Those that have been needed so far.
class LaneMaps {
 public:
  /// The one that suits `count` frames. Null if they are for the plain decoders.
  const LaneMap* find(const Geometry& geometry, std::uint64_t count, Method method);

 private:
  std::map<std::array<std::uint32_t, 3>, LaneMap> maps_;
};

}  // namespace warpcomb::turbo
