// The parts of reads that the lanes of a vector take.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace warpcomb::approx {

/// The columns and rows of one read's table that are worth filling.
struct Region {
  std::uint32_t read;
  std::int32_t begin, end, rows;

  [[nodiscard]] std::int32_t size() const { return end - begin; }
};

/// Regions of like size come together, so that a vector's lanes finish together.
inline std::vector<Region> by_size(std::vector<Region> regions) {
  if (std::ranges::is_sorted(regions, {}, &Region::size)) return regions;
  const auto size_class = [](const Region& region) {
    const auto size = static_cast<std::uint32_t>(region.size());
    const auto shift = static_cast<unsigned>(std::bit_width(size >> 3));
    return 4 * shift + (size >> shift);
  };
  std::array<std::uint32_t, 128> starts{};
  for (const Region& region : regions) ++starts[size_class(region) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Region> sorted(regions.size());
  for (const Region& region : regions) sorted[starts[size_class(region)]++] = region;
  return sorted;
}

inline std::span<const Region> some_of(std::span<const Region> all, std::size_t first,
                                       std::size_t count) {
  all = all.subspan(std::min(first, all.size()));
  return all.first(std::min(count, all.size()));
}

inline std::int32_t longest_of(std::span<const Region> regions) {
  return std::ranges::max(regions, {}, &Region::size).size();
}

}  // namespace warpcomb::approx
