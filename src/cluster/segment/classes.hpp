// The classes' centres, from a sample of the voxels on the host.
#pragma once

#include "cluster/common/voxels.hpp"
#include "warpcomb/segment.hpp"

namespace warpcomb::cluster {

struct VoxelSample {
  [[nodiscard]] std::size_t size() const { return sites.size(); }
  [[nodiscard]] bool has_distinct(std::size_t count) const;

  std::size_t channels = 1;
  std::vector<Site> sites;
  std::vector<float> values;  ///< A row of channels for each.
};

class Classes {
 public:
  /// Kernel fuzzy c-means with its defaults, and no neighbours.
  Classes(const VoxelSample& sample, const SegmentOptions& options);

  [[nodiscard]] std::size_t count() const { return centres.size() / channels_; }
  [[nodiscard]] double squared_distance(const float* value, std::size_t k) const;
  [[nodiscard]] std::size_t nearest(const float* value) const;
  /// The mean distance from a centre to the nearest other.
  [[nodiscard]] double gap() const;
  /// Moves the centres to their means, under the sample's memberships and the kernel.
  void move(const VoxelSample& sample, const std::vector<float>& memberships);
  /// The classes' numbers, by rising centre.
  [[nodiscard]] std::vector<std::uint32_t> order() const;

  std::vector<float> centres;
  double gamma;

 private:
  std::size_t channels_;
};

}  // namespace warpcomb::cluster
