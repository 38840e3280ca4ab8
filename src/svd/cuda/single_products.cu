#include "svd/cuda/single_products.hpp"

#include <algorithm>

#include "core/cuda/libraries.hpp"
#include "svd/tuning.hpp"

namespace warpcomb::svd::cuda {
namespace {

constexpr unsigned kThreads = 256;
/// So many rows' products are summed in single precision.
constexpr unsigned kBatchRows = 512;

template <class T>
std::shared_ptr<T> place(Gpu& gpu, const std::vector<T>& values) {
  std::shared_ptr<T> placed = gpu.make<T>(values.size());
  gpu.transfer(values.data(), values.size() * sizeof(T), placed.get());
  return placed;
}

/// Each mean is the sum of two floats. Rows beyond the table are zeros.
__global__ void centre_tile(Strided<const float> table, const float2* means, unsigned rows,
                            bool is_by_rows, float* to) {
  const unsigned at = blockIdx.x * kThreads + threadIdx.x;
  const auto columns = static_cast<unsigned>(table.columns);
  if (at >= rows * columns) return;
  const unsigned i = is_by_rows ? at / columns : at % rows;
  const unsigned j = is_by_rows ? at % columns : at / rows;
  to[at] = i < table.rows ? *table.address(i, j) - means[j].x - means[j].y : 0;
}

__global__ void add_batches(const float* batches, unsigned count, unsigned size, double* to) {
  const unsigned at = blockIdx.x * kThreads + threadIdx.x;
  if (at >= size) return;
  double sum = 0;
#pragma unroll 8
  for (unsigned batch = 0; batch < count; ++batch) sum += batches[batch * size + at];
  to[at] += sum;
}

/// A centred tile, in the table's own order. To cuBLAS, one that is stored by rows is transposed.
struct Tile {
  [[nodiscard]] cublasOperation_t plain() const { return is_by_rows ? CUBLAS_OP_T : CUBLAS_OP_N; }
  [[nodiscard]] cublasOperation_t transposed() const {
    return is_by_rows ? CUBLAS_OP_N : CUBLAS_OP_T;
  }

  const float* values;
  bool is_by_rows;
  int leading;
  std::uint64_t first;
  unsigned rows;  ///< Zeros follow, up to whole batches.
};

/// A tile has up to `step` rows, which are whole batches.
template <class Use>
void for_each_tile(Gpu& gpu, const Strided<const float>& table, std::span<const double> mean,
                   std::uint64_t step, const Use& use) {
  std::vector<float2> means;
  for (const double each : mean)
    means.push_back(
        {static_cast<float>(each), static_cast<float>(each - static_cast<float>(each))});
  const std::shared_ptr<float2> placed = place(gpu, means);
  const std::shared_ptr<float> room = gpu.make<float>(step * table.columns);
  const bool is_by_rows = std::abs(table.column_stride) < std::abs(table.row_stride);
  const auto columns = static_cast<unsigned>(table.columns);
  for (std::uint64_t first = 0; first < table.rows; first += step) {
    const auto rows = static_cast<unsigned>(std::min(step, table.rows - first));
    const unsigned padded = round_up(rows, kBatchRows);
    centre_tile<<<ceil_div(padded * columns, kThreads), kThreads, 0, gpu.stream()>>>(
        table.block(first, 0, rows, columns), placed.get(), padded, is_by_rows, room.get());
    check_launch();
    use(Tile{room.get(), is_by_rows, static_cast<int>(is_by_rows ? columns : padded), first, rows});
  }
}

std::uint64_t rows_at_once(const Strided<const float>& table) {
  return round_up<std::uint64_t>(std::min(table.rows, tuning::tile_lines(table.columns, true)),
                                 kBatchRows);
}

constexpr float kOne = 1, kZero = 0;

}  // namespace

void add_gram_in_single(Gpu& gpu, const Strided<const float>& table, std::span<const double> mean,
                        double* to) {
  const auto n = static_cast<int>(table.columns);
  const auto size = static_cast<unsigned>(n * n);
  const std::uint64_t step = rows_at_once(table);
  const std::shared_ptr<float> grams = gpu.make<float>(step / kBatchRows * size);
  for_each_tile(gpu, table, mean, step, [&](const Tile& tile) {
    const unsigned batches = ceil_div(tile.rows, kBatchRows);
    const long long stride = kBatchRows * (tile.is_by_rows ? n : 1LL);
    WARPCOMB_ROUTINE(cublas_library, cublasSgemmStridedBatched)(
        gpu.scratch<Cublas>(gpu).handle(), tile.transposed(), tile.plain(), n, n, kBatchRows, &kOne,
        tile.values, tile.leading, stride, tile.values, tile.leading, stride, &kZero, grams.get(),
        n, size, batches);
    add_batches<<<ceil_div(size, kThreads), kThreads, 0, gpu.stream()>>>(grams.get(), batches, size,
                                                                         to);
    check_launch();
  });
}

void map_rows_in_single(Gpu& gpu, const Strided<const float>& table, const RowMap& map, float* to) {
  const auto n = static_cast<int>(table.columns);
  const auto width = static_cast<int>(map.weights.size() / table.columns);
  const std::shared_ptr<float> weights =
      place(gpu, std::vector<float>(map.weights.begin(), map.weights.end()));
  for_each_tile(gpu, table, map.before, rows_at_once(table), [&](const Tile& tile) {
    WARPCOMB_ROUTINE(cublas_library, cublasSgemm_v2)(
        gpu.scratch<Cublas>(gpu).handle(), CUBLAS_OP_T, tile.transposed(), width, tile.rows, n,
        &kOne, weights.get(), n, tile.values, tile.leading, &kZero, to + tile.first * width, width);
  });
}

}  // namespace warpcomb::svd::cuda
