#include "turbo/common/request.hpp"

#include <algorithm>
#include <tuple>

namespace warpcomb::turbo {

void Groups::sort(const Request& request, Range blocks, std::uint64_t origin) {
  groups.clear();
  places.clear();
  const auto block_at = [&](std::uint64_t index) { return request.block(blocks.begin + index); };
  const auto add_group = [&](Block block, std::uint64_t first, std::uint64_t count) {
    groups.push_back({request.geometry(block.k), block.crc, first, count});
  };
  if (request.blocks.size() == 1 && request.starts.empty())
    return add_group(block_at(0), 0, blocks.size());

  for (std::uint64_t index = 0, bits = 0; index < blocks.size(); bits += block_at(index++).k) {
    const std::uint64_t frame = request.starts.empty()
                                    ? request.start(index, bits)
                                    : request.starts[blocks.begin + index] - origin;
    places.push_back({index, bits, frame});
  }
  // The longest go first, so that the last to finish are short.
  const auto rank = [&](const Place& place) {
    return std::tuple(~block_at(place.index).k, block_at(place.index).crc, place.index);
  };
  if (!std::ranges::is_sorted(places, {}, rank)) std::ranges::sort(places, {}, rank);
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Block block = block_at(places[i].index);
    if (groups.empty() || groups.back().geometry.k != block.k || groups.back().crc != block.crc) {
      add_group(block, i, 0);
    }
    ++groups.back().count;
  }
  if (groups.size() == 1 && request.starts.empty()) places.clear();
}

}  // namespace warpcomb::turbo
