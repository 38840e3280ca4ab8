#include "turbo/cpu/lane_map.hpp"

#include <algorithm>

#include "turbo/common/qpp.hpp"
#include "turbo/cpu/decoder.hpp"

namespace warpcomb::turbo {
namespace {

/// Moves a frame's value at position i, stretch * rows + row, to position target(i).
template <class Target>
RowMoves plan_moves(const LaneMap& map, std::uint32_t rows, const Target& target) {
  RowMoves moves{std::vector<std::uint8_t>(std::size_t{rows} * map.lanes),
                 std::vector<std::uint32_t>(rows * map.lanes / kChunkLanes),
                 {}};
  for (std::uint32_t i = 0; i < rows * map.stretches; ++i) {
    const std::uint32_t j = target(i);
    for (std::uint32_t frame = 0; frame < map.frames; ++frame) {
      const std::uint32_t from = i % rows * map.lanes + map.lane(frame, i / rows);
      const std::uint32_t to = j % rows * map.lanes + map.lane(frame, j / rows);
      const std::uint32_t chunk = from / kChunkLanes;
      moves.targets[chunk] = to - to % kChunkLanes;
      moves.shuffles[chunk * kChunkLanes + to % kChunkLanes] = from % kChunkLanes;
    }
  }
  moves.sources.resize(2 * moves.targets.size());
  const std::uint32_t chunks = map.lanes / kChunkLanes;
  for (std::uint32_t chunk = 0; chunk < moves.targets.size(); ++chunk) {
    const std::uint32_t to = chunk - chunk % chunks + moves.targets[chunk] / kChunkLanes % chunks;
    for (const std::uint32_t half : {0U, 1U})
      moves.sources[2 * to + half] = static_cast<std::uint8_t>(2 * (chunk % chunks) + half);
  }
  return moves;
}

}  // namespace

LaneMap::LaneMap(const Geometry& geometry, std::uint32_t vector_lanes)
    : lanes(vector_lanes),
      stretches(std::min(geometry.sub_blocks & -geometry.sub_blocks, lanes)),
      frames(lanes / stretches),
      rows(geometry.k / stretches),
      starts(lanes) {
  for (std::uint32_t frame = 0; frame < frames; ++frame) {
    for (std::uint32_t stretch = 0; stretch < stretches; ++stretch) {
      starts[lane(frame, stretch)] =
          frame * static_cast<std::uint32_t>(frame_size(geometry.k)) + stretch * rows;
    }
  }
  const Qpp qpp = qpp_of(geometry.k);
  std::vector<std::uint32_t> inverse(geometry.k);
  for (std::uint32_t i = 0; i < geometry.k; ++i) inverse[qpp(i)] = i;
  to_other = {plan_moves(*this, rows, [&](std::uint32_t i) { return inverse[i]; }),
              plan_moves(*this, rows, qpp)};
  to_next = plan_moves(*this, 1, [&](std::uint32_t i) { return (i + 1) % stretches; });
  to_previous =
      plan_moves(*this, 1, [&](std::uint32_t i) { return (i + stretches - 1) % stretches; });
}

std::uint32_t LaneMap::lane(std::uint32_t frame, std::uint32_t stretch) const {
  const std::uint32_t chunks = ceil_div(stretches, kChunkLanes);
  return frame * stretches + stretch % chunks * kChunkLanes + stretch / chunks;
}

const LaneMap* LaneMaps::find(const Geometry& geometry, std::uint64_t count, Method method) {
  const std::uint32_t stretches = geometry.sub_blocks & -geometry.sub_blocks;
  // A lone frame can use a lane for each direction: see folded-inl.hpp.
  const bool can_fold = count == 1 && stretches == geometry.sub_blocks;
  const std::uint32_t lanes = vector_lanes((can_fold ? 2 : count) * stretches);
  if (lanes == 0 || !is_fast(method)) return nullptr;
  return &maps_.try_emplace({geometry.k, geometry.sub_blocks, lanes}, geometry, lanes)
              .first->second;
}

}  // namespace warpcomb::turbo
