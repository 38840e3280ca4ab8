// PCA's products with a long table of floats, in single precision, for a GPU whose doubles are
// slow. They are those of Tables.
#pragma once

#include "core/cuda/gpu.hpp"
#include "svd/pca/tables.hpp"

namespace warpcomb::svd::cuda {

/// Adds to `to`, which has no gaps.
void add_gram_in_single(Gpu& gpu, const Strided<const float>& table, std::span<const double> mean,
                        double* to);
void map_rows_in_single(Gpu& gpu, const Strided<const float>& table, const RowMap& map, float* to);

}  // namespace warpcomb::svd::cuda
