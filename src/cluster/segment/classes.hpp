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
  /// The same, mended where it goes by sums of squares against what an image shows, which has noise
  /// of that variance: it may halve a large class and miss a small one, or spend a class on a few
  /// glaring voxels and join two large ones.
  Classes(const VoxelSample& sample, const SegmentOptions& options, double variance);

  [[nodiscard]] std::size_t count() const { return centres.size() / channels_; }
  [[nodiscard]] double squared_distance(const float* value, std::size_t k) const;
  [[nodiscard]] std::size_t nearest(const float* value) const;
  /// The mean distance from a centre to the nearest other.
  [[nodiscard]] double gap() const;
  /// Widens the kernel until it reaches from any centre to any other. The default takes a small
  /// class for outliers, and where the kernel has levelled off, neighbours would outvote it.
  void span_kernel();
  /// Whether two centres are so near that they may be the halves of one class.
  [[nodiscard]] bool is_split(double variance) const;
  /// Moves the centres to their means, under the sample's memberships and the kernel.
  void move(const VoxelSample& sample, const std::vector<float>& memberships);
  /// The classes' numbers, by rising centre.
  [[nodiscard]] std::vector<std::uint32_t> order() const;

  std::vector<float> centres;
  double gamma = 0;

 private:
  struct Pair {
    double squared = HUGE_VAL;
    std::size_t first = 0;
    std::size_t second = 0;
  };

  void fit(const VoxelSample& sample, const Options& options);
  [[nodiscard]] Pair closest() const;
  void join(const Pair& pair);

  std::vector<double> shares_;  // Of the sample.
  double objective_ = 0;
  std::size_t channels_;
};

}  // namespace warpcomb::cluster
