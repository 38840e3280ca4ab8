// What a device supplies to a segmentation: memory, and loops over its three kinds of functor.
#pragma once

#include "cluster/common/voxels.hpp"
#include "core/memory/workspace.hpp"
#include "warpcomb/cluster.hpp"

namespace warpcomb::cluster {

class ImageEngine : public Workspace {
 public:
  virtual void sweep(const Grid& grid, const Stencil& step) = 0;
  /// Whether ShareVoxels may write over its former memberships.
  [[nodiscard]] virtual bool votes_in_place() const { return false; }
  virtual void for_rows(const Grid& grid, const RowStep& step) = 0;
  virtual void for_each(std::int64_t rows, std::int64_t columns, const VoxelStep& step) = 0;
};

std::unique_ptr<ImageEngine> cpu_image_engine(Context::State& context, Method method);
std::unique_ptr<ImageEngine> cuda_image_engine(Context::State& context, int device);

}  // namespace warpcomb::cluster
