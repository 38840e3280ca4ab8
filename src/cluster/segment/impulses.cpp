// Salt and pepper, hot pixels and the like: how many there are, and how to know them.
#include <algorithm>
#include <map>

#include "cluster/segment/noise.hpp"

namespace warpcomb::cluster {
namespace {

/// In the frame, this jump is no mere texture.
constexpr double kMinJump = 0.25;

/// The neighbours within that squared distance, up to 2. A voxel at a corner counts as having 2.
std::size_t like_neighbours(const Windows& windows, std::size_t i, double within) {
  std::size_t like = 0;
  std::size_t others = 0;
  for (std::size_t place = 0; place < windows.size && like < 2; ++place) {
    double squared = 0;
    for (std::size_t j = 0; j < windows.channels; ++j)
      squared += std::pow(windows.at(i, place, j) - windows.own(i, j), 2);
    like += place != windows.size / 2 && squared <= within ? 1 : 0;
    others += squared > within ? 1 : 0;
  }
  return others < 5 ? 2 : like;
}

/// Those of the `isolated` voxels' values that a good share of them have exactly.
Levels commonest_levels(const Windows& windows, const std::vector<std::size_t>& isolated,
                        std::size_t channel) {
  std::map<float, std::size_t> counts;
  for (const std::size_t i : isolated) {
    const double own = windows.own(i, channel);
    if (own != windows.at(i, windows.size / 2 + 1, channel)) ++counts[static_cast<float>(own)];
  }
  Levels levels = kNoLevels;
  for (float& level : levels) {
    const auto best =
        std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; });
    if (best == counts.end() ||
        best->second < std::max<std::size_t>(2, isolated.size() / 10 / windows.channels))
      break;
    level = best->first;
    counts.erase(best);
  }
  return levels;
}

/// The chance that a neighbour of an impulse is one like it. The shares of the voxels that are
/// `alone` and in `pairs` both tell; but the ends of lines look like pairs too.
double chance_of_a_twin(double alone, double pairs, double neighbours) {
  const auto alone_at = [&](double chance) { return chance * std::pow(1 - chance, neighbours); };
  const double by_pairs = pairs / (neighbours * alone + pairs);
  return by_pairs * neighbours > 1 && alone_at(by_pairs) < 2 * alone ? by_pairs
                                                                     : std::min(by_pairs, alone);
}

}  // namespace

std::optional<Impulses> find_impulses(const Windows& windows, double variance) {
  constexpr double kMinShare = 3e-4;   // Normal noise isolates a tenth as many.
  constexpr double kMaxMissed = 2e-4;  // Of all the voxels: impulses that support each other.
  const double within = std::max(12 * variance, kMinJump * kMinJump);
  const auto count = static_cast<double>(windows.count());
  std::vector<std::size_t> isolated;
  double pairs = 0;
  for (std::size_t i = 0; i < windows.count(); ++i) {
    const std::size_t like = like_neighbours(windows, i, within);
    if (like == 0) isolated.push_back(i);
    if (like == 1) ++pairs;
  }
  const double alone = static_cast<double>(isolated.size()) / count;
  if (isolated.size() < 3 || alone < kMinShare) return {};

  Impulses found;
  for (std::size_t j = 0; j < windows.channels; ++j)
    found.levels.push_back(commonest_levels(windows, isolated, j));
  found.near =
      std::max(6 * variance / static_cast<double>(windows.channels), kMinJump * kMinJump / 4);
  // An impulse's like neighbours are binomial in number.
  const auto neighbours = static_cast<double>(windows.size - 1);
  const double chance = chance_of_a_twin(alone, pairs / count, neighbours);
  found.share = std::min(alone / std::pow(1 - chance, neighbours), 1.0);
  double exactly = alone;
  for (double missed = found.share - alone;
       missed > kMaxMissed && found.supporters <= neighbours / 2; ++found.supporters) {
    exactly *= (neighbours + 1 - found.supporters) / found.supporters * chance / (1 - chance);
    missed -= exactly;
  }
  return found;
}

}  // namespace warpcomb::cluster
