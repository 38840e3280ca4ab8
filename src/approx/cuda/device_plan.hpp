// Packs a plan's tables for the kernels.
#pragma once

#include <vector>

#include "approx/cuda/kernels.hpp"
#include "approx/plan/plan.hpp"
#include "core/cuda/gpu.hpp"

namespace warpcomb::approx::cuda {

/// A Plan as the kernels take it, with its tables in the GPU's memory.
struct DevicePlan {
  std::vector<SeedTables> seeds;
  std::vector<SlicedGroup> sliced;
  std::vector<DeviceSweep> hamming;
  std::vector<BitVectorQuery> bit_vectors;
  std::vector<TableQuery> tables;
};

/// Sends all of a plan's tables in one copy. They last until `memory` is used again.
DevicePlan upload_plan(Gpu& gpu, const Queries& queries, const Plan& plan, DeviceBuffer& memory);

}  // namespace warpcomb::approx::cuda
