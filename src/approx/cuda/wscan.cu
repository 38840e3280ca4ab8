// w-SCAN (Nunes, Bordim, Ito and Nakano, IEICE Trans. E99-D(12), 2016). A warp sweeps a strip of
// w = 32 rows along an antidiagonal, one cell in each lane's register, and neighbours move by
// shuffle. Memory sees only the text and the row between two strips, w cells to an access:
// O(mn / w) cells in all.
#include "approx/cuda/common.cuh"

namespace warpcomb::approx::cuda {
namespace {

struct Layout {
  Range last_letters;
  std::uint64_t chunks;
  int chunk_letters;
  int warm_up;
};

/// One lane's row.
struct Row {
  LetterTest test;
  bool padding;  // Above the pattern: it hands the table's top row of zeros down.
  int cell;
  int diagonal;
  unsigned code = 0;  // Of the text letter at its cell.

  /// Moves on by w columns. Lane i brings the code and the cell above the strip for column i of
  /// the first row, and gets column i of the last row, which runs w - 1 columns behind.
  template <bool Starting>
  __device__ __forceinline__ int advance(unsigned lane, unsigned codes, int tops) {
    int bottoms = 0;
#pragma unroll
    for (unsigned i = 0; i < kWarp; ++i) {
      // The last lane has no use for its cell and code, so it offers the first lane's instead.
      const int incoming =
          __shfl_sync(kWholeWarp, tops << 8 | static_cast<int>(codes), static_cast<int>(i));
      const int offered = lane == kWarp - 1 ? incoming : cell << 8 | static_cast<int>(code);
      const int taken = __shfl_sync(kWholeWarp, offered, static_cast<int>(lane) - 1);
      if (!Starting || i >= lane) {
        const auto above = static_cast<int>(static_cast<unsigned>(taken) >> 8);
        code = static_cast<unsigned>(taken) & 0xFF;
        cell = padding ? 0 : min(diagonal + (test(code) ? 0 : 1), min(above, cell) + 1);
        diagonal = above;
      }
      const int bottom = __shfl_sync(kWholeWarp, cell, kWarp - 1);
      if (i == lane) bottoms = bottom;
    }
    return bottoms;
  }
};

__global__ void __launch_bounds__(kBlock)
    wscan_kernel(DeviceText text, TableQuery query, Layout layout, int* scratch, WindowList out) {
  constexpr int w = kWarp;
  __shared__ std::uint8_t codes[256];
  share_codes(query.text_codes, codes);
  const auto lane = static_cast<int>(threadIdx.x % kWarp);
  const std::uint64_t warp = (blockIdx.x * kBlock + threadIdx.x) / kWarp;
  const int columns = layout.warm_up + layout.chunk_letters;
  int* between_strips = scratch + warp * columns;
  const auto rows = static_cast<int>(query.rows);

  for (std::uint64_t chunk = warp; chunk < layout.chunks; chunk += gridDim.x * (kBlock / kWarp)) {
    const std::uint64_t first =
        layout.last_letters.begin + chunk * layout.chunk_letters - layout.warm_up;
    for (int top = rows - round_up(rows, w); top < rows; top += w) {
      const int i = top + lane;
      Row row{i < 0 ? LetterTest{} : query.tests[i], i < 0, max(i + 1, 0), max(i, 0)};
      for (int column = lane; column < columns + w + lane; column += w) {
        const unsigned letter = first + column < text.size ? text.letters[first + column] : 0;
        const int above = top > 0 && column < columns ? between_strips[column] : 0;
        const int below = column < w ? row.advance<true>(lane, codes[letter], above)
                                     : row.advance<false>(lane, codes[letter], above);
        const int behind = column - (w - 1);
        if (top + w < rows) {
          if (behind >= 0 && behind < columns) between_strips[behind] = below;
          continue;
        }
        const unsigned within =
            __ballot_sync(kWholeWarp, behind >= layout.warm_up && behind < columns &&
                                          below <= static_cast<int>(query.bound));
        if (within != 0 && lane == 0) {
          const std::uint64_t end = first + behind + 1;
          append(out, {end + __ffs(static_cast<int>(within)) - 1,
                       end + w - __clz(static_cast<int>(within)), query.query});
        }
      }
      __syncwarp();
    }
  }
}

}  // namespace

void sweep_wscan(const Job& job, const TableQuery& query, DeviceBuffer& scratch) {
  constexpr std::uint64_t kScratchCells = std::uint64_t{1} << 28;
  const std::uint64_t warm_up = round_up(query.rows + query.bound, kWarp);
  const std::uint64_t warps = std::uint64_t{resident_blocks(job, wscan_kernel)} * (kBlock / kWarp);
  const std::uint64_t chunk_letters =
      round_up<std::uint64_t>(std::clamp(ceil_div(job.last_letters.size(), warps), warm_up / 2,
                                         std::max<std::uint64_t>(warm_up, std::uint64_t{1} << 14)),
                              kWarp);
  const Layout layout{job.last_letters, ceil_div(job.last_letters.size(), chunk_letters),
                      static_cast<int>(chunk_letters), static_cast<int>(warm_up)};
  const std::uint64_t columns = warm_up + chunk_letters;
  const std::uint64_t blocks = ceil_div<std::uint64_t>(
      std::min({layout.chunks, warps, ceil_div(kScratchCells, columns)}), kBlock / kWarp);
  int* rows = scratch.reserve<int>(query.rows > kWarp ? blocks * (kBlock / kWarp) * columns : 0);
  wscan_kernel<<<static_cast<unsigned>(blocks), kBlock, 0, job.stream>>>(job.text, query, layout,
                                                                         rows, job.out);
  check_launch();
}

}  // namespace warpcomb::approx::cuda
