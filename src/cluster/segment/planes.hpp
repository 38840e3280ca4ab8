// An image in an engine: its voxels as they came, a sample of them, and the planes of a Grid.
#pragma once

#include "cluster/image_engine.hpp"
#include "cluster/segment/classes.hpp"
#include "cluster/segment/noise.hpp"

namespace warpcomb::cluster {

/// Zeros at first, with their guards.
class Planes {
 public:
  Planes(ImageEngine& engine, const Grid& grid, std::size_t count);

  [[nodiscard]] float* get() const { return memory_.get() + start_; }
  /// So many of these, from the `first` on, in the same memory.
  [[nodiscard]] Planes part(std::int64_t first, std::int64_t count) const;
  /// A row of all the planes' values for each site.
  [[nodiscard]] std::vector<float> at(const Array<Site>& sites, std::size_t count) const;

 private:
  ImageEngine* engine_;
  Grid grid_;
  std::int64_t count_;
  std::int64_t start_ = grid_.guard();
  Array<float> memory_;
};

template <class T>
class PlacedImage {
 public:
  /// Throws if no voxel is within the mask, or one of those is not finite.
  PlacedImage(ImageEngine& engine, const Image<T>& image);

  [[nodiscard]] const Voxels<T>& voxels() const { return voxels_; }
  /// Within the mask.
  [[nodiscard]] std::size_t count() const { return count_; }
  /// One voxel from each of so many equal runs of those within the mask; or all.
  [[nodiscard]] std::vector<Site> draw(std::size_t size, std::uint64_t seed) const;
  [[nodiscard]] Windows windows_at(const std::vector<Site>& sites) const;

 private:
  ImageEngine& engine_;
  Array<T> values_;
  Array<std::uint8_t> mask_;
  Voxels<T> voxels_;
  std::vector<RowSurvey> rows_;
  std::size_t count_ = 0;
};

}  // namespace warpcomb::cluster
