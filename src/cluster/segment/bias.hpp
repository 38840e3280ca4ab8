// MRI's slow drift of intensity, as a smooth field that multiplies the classes' values.
#pragma once

#include "cluster/segment/classes.hpp"

namespace warpcomb::cluster {

/// Alternates between the classes and the field, as in adaptive fuzzy c-means (Pham and Prince,
/// 1999). A strong drift mixes the classes up so badly that no small step helps, so that starts
/// from the ratios of nearby voxels as well as from no field, and the closer fit wins.
BiasField estimate_bias(const Grid& grid, const VoxelSample& sample, const SegmentOptions& options);

}  // namespace warpcomb::cluster
