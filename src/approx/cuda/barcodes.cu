// A thread takes a read. Myers' recurrence, bit-sliced over 32 barcodes, tells which are near one
// of its ends, and BarcodeChoice measures only those.
#include "approx/cuda/common.cuh"
#include "approx/cuda/jobs.hpp"
#include "approx/records/barcode_set.hpp"

namespace warpcomb::approx::cuda {
namespace {

struct BarcodeFilter {
  const std::uint32_t* misses;  // As in PatternSlices.
  unsigned count;
  unsigned bound;
};

/// The members of a group whose rows lie anywhere in `text` within `bound` edits.
template <int Rows>
__device__ __forceinline__ std::uint32_t near_members(const std::uint32_t* misses, unsigned bound,
                                                      const ReadEnd& text) {
  if (bound >= Rows) return ~0U;
  std::uint32_t up[Rows];
  std::uint32_t down[Rows] = {};
#pragma unroll
  for (int r = 0; r < Rows; ++r) up[r] = ~0U;
  SlicedScore<6> score(Rows - bound - 1);
  std::uint32_t near = 0;
  unsigned code = text.size == 0 ? 0 : text[0];
  for (std::uint32_t i = 1; i <= text.size; ++i) {
    const std::uint32_t* column = misses + code;
    if (i < text.size) code = text[i];
    std::uint32_t plus = 0;
    std::uint32_t minus = 0;
#pragma unroll
    for (int r = 0; r < Rows; ++r)
      advance_sliced(__ldg(column + r * PatternSlices::kCodes), up[r], down[r], plus, minus);
    near |= score.add(plus, minus);
  }
  return near;
}

/// With no rows, every barcode is measured.
template <int Rows>
__global__ void __launch_bounds__(kBlock)
    barcode_kernel(DeviceRecords reads, const __grid_constant__ BarcodeTables tables,
                   BarcodeFilter filter, Assignment* to) {
  if (thread_number() >= reads.count) return;
  const Range read = reads.extent(reads.first_record + thread_number());
  BarcodeChoice choice(tables, reads.at(read.begin), static_cast<std::uint32_t>(read.size()));
  for (unsigned which = 0; which < choice.ends(); ++which) {
    const ReadEnd end = choice.end(which);
    for (unsigned first = 0; first < filter.count; first += kWarp) {
      std::uint32_t near = ~0U >> (kWarp - min(kWarp, filter.count - first));
      if constexpr (Rows != 0)
        near &= near_members<Rows>(filter.misses + first / kWarp * Rows * PatternSlices::kCodes,
                                   filter.bound, end);
      for (; near != 0; near &= near - 1) {
        const unsigned query = first + __ffs(static_cast<int>(near)) - 1;
        choice.offer(query, choice.measure(query, end).distance);
      }
    }
  }
  to[thread_number()] = choice.finish();
}

template <int Rows = 0>
auto barcode_kernel_for(unsigned rows) {
  if constexpr (Rows < PatternSlices::kMaxRows) {
    if (rows != Rows) return barcode_kernel_for<Rows + PatternSlices::kRowStep>(rows);
  }
  return &barcode_kernel<Rows>;
}

}  // namespace

void assign_barcodes(GpuStep& step, const BarcodeSet& barcodes, std::span<Assignment> to) {
  const BarcodeFilter filter{step.place<std::uint32_t>(barcodes.slices.misses),
                             static_cast<unsigned>(barcodes.entries.size()), barcodes.widest_bound};
  const BarcodeTables tables = barcodes.tables(step.placer());
  auto* chosen = step.make<Assignment>(to.size());
  const auto kernel = barcode_kernel_for(barcodes.slices.rows);
  kernel<<<blocks_for(to.size()), kBlock, 0, step.stream()>>>(step.records(), tables, filter,
                                                              chosen);
  check_launch();
  step.fetch(chosen, to);
}

}  // namespace warpcomb::approx::cuda
