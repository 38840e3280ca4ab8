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

// A cell travels with the code of its column's letter, as distance * kOne + code.
constexpr unsigned kOne = 256;

/// One lane's row.
struct Row {
  LetterTest test;
  unsigned cell;
  unsigned diagonal;

  /// Moves on by w columns. Lane i brings the cell above the strip for column i of the first row,
  /// and gets column i of the last row, which runs w - 1 columns behind. One register conveys
  /// both: it shifts towards the first lane, while the last lane fills it from behind.
  template <bool Starting>
  __device__ __forceinline__ unsigned advance(unsigned lane, unsigned conveyor) {
    const unsigned cost_with_bits = test.wants_bits ? 0 : kOne;
    const unsigned cost_without = kOne - cost_with_bits;
#pragma unroll
    for (unsigned i = 0; i < kWarp; ++i) {
      const unsigned neighbour = __shfl_up_sync(kWholeWarp, cell, 1);
      const unsigned above = lane == 0 ? conveyor : neighbour;
      if (!Starting || i >= lane) {
        const unsigned cost =
            ((above ^ test.flip) & test.mask) != 0 ? cost_with_bits : cost_without;
        cell = __byte_perm(min(diagonal + cost, min(above, cell) + kOne), above, 0x3214);
        diagonal = above;
      }
      const unsigned shifted = __shfl_down_sync(kWholeWarp, conveyor, 1);
      conveyor = lane == kWarp - 1 ? cell : shifted;
    }
    return conveyor;
  }
};

/// `within` has a bit for each of the w ends from `first_end` that is within the bound.
__device__ void report(const WindowList& out, unsigned within, std::uint64_t first_end,
                       std::uint32_t query) {
  const auto bits = static_cast<int>(within);
  append(out, {first_end + __ffs(bits) - 1, first_end + kWarp - __clz(bits), query});
}

__global__ void __launch_bounds__(kBlock)
    wscan_kernel(DeviceText text, TableQuery query, Layout layout, unsigned* scratch,
                 WindowList out) {
  constexpr int w = kWarp;
  __shared__ std::uint8_t codes[256];
  share_codes(query.text_codes, codes);
  const auto lane = static_cast<int>(threadIdx.x % kWarp);
  // The shuffle shows the compiler that a warp's lanes take the loops together.
  const std::uint64_t warp =
      __shfl_sync(kWholeWarp, (blockIdx.x * kBlock + threadIdx.x) / kWarp, 0);
  const int columns = layout.warm_up + layout.chunk_letters;
  unsigned* between_strips = scratch + warp * columns;
  const auto rows = static_cast<int>(query.rows);

  for (std::uint64_t chunk = warp; chunk < layout.chunks; chunk += gridDim.x * (kBlock / kWarp)) {
    const std::uint64_t first =
        layout.last_letters.begin + chunk * layout.chunk_letters - layout.warm_up;
    for (int top = rows - round_up(rows, w); top < rows; top += w) {
      // Rows above the pattern match everything, and so hand the top row of zeros down.
      const int i = top + lane;
      Row row{i < 0 ? LetterTest{} : query.tests[i], max(i + 1, 0) * kOne, max(i, 0) * kOne};
      for (int start = 0; start <= columns; start += w) {
        const int column = start + lane;
        unsigned above = 0;
        if (top > 0 && column < columns) above = between_strips[column];
        if (top <= 0) above = codes[first + column < text.size ? text.letters[first + column] : 0];
        const unsigned below =
            start == 0 ? row.advance<true>(lane, above) : row.advance<false>(lane, above);
        const int behind = column - (w - 1);
        if (top + w < rows) {
          if (behind >= 0 && behind < columns) between_strips[behind] = below;
          continue;
        }
        const unsigned within =
            __ballot_sync(kWholeWarp, behind >= layout.warm_up && behind < columns &&
                                          below / kOne <= query.bound);
        if (within != 0 && lane == 0) report(out, within, first + behind + 1, query.query);
      }
      __syncwarp();
    }
  }
}

}  // namespace

void sweep_wscan(const Job& job, const TableQuery& query, DeviceBuffer& scratch) {
  constexpr std::uint64_t kScratchCells = std::uint64_t{1} << 28;
  const std::uint64_t warm_up = round_up(query.rows + query.bound, kWarp);
  const std::uint64_t warps = std::uint64_t{blocks_at_once(job, wscan_kernel)} * (kBlock / kWarp);
  const std::uint64_t chunk_letters =
      round_up<std::uint64_t>(std::clamp(ceil_div(job.last_letters.size(), warps), warm_up / 2,
                                         std::max<std::uint64_t>(warm_up, std::uint64_t{1} << 14)),
                              kWarp);
  const Layout layout{job.last_letters, ceil_div(job.last_letters.size(), chunk_letters),
                      static_cast<int>(chunk_letters), static_cast<int>(warm_up)};
  const std::uint64_t columns = warm_up + chunk_letters;
  const std::uint64_t blocks = ceil_div<std::uint64_t>(
      std::min({layout.chunks, warps, ceil_div(kScratchCells, columns)}), kBlock / kWarp);
  auto* rows =
      scratch.reserve<unsigned>(query.rows > kWarp ? blocks * (kBlock / kWarp) * columns : 0);
  wscan_kernel<<<static_cast<unsigned>(blocks), kBlock, 0, job.stream>>>(job.text, query, layout,
                                                                         rows, job.out);
  check_launch();
}

}  // namespace warpcomb::approx::cuda
