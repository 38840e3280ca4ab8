// The bit-sliced filter. A thread keeps its rows of 32 stripes' tables in registers, and one cell
// of all 32 costs five three-input logical instructions. Neighbouring lanes share a long suffix:
// each runs a quad behind the lane above it, and takes that lane's last row by shuffle.
#include <limits>

#include "approx/cuda/common.cuh"

namespace warpcomb::approx::cuda {
namespace {

/// The horizontal differences of one row, over a quad's columns.
struct Edge {
  std::uint32_t plus[4];
  std::uint32_t minus[4];
};

struct Layout {
  std::uint64_t first_tile;
  unsigned chunks;  // Over all tiles; a chunk is the work of one thread group.
  unsigned chunks_per_tile;
  unsigned chunk_quads;
  unsigned warm_up_quads;
};

template <int Rows>
struct Column {
  std::uint32_t up[Rows];    // The vertical difference is +1,
  std::uint32_t down[Rows];  // or -1.
  std::uint32_t slot[Rows];  // The byte offset of the row's plane in shared memory.

  __device__ Column(const std::uint8_t* sets, std::uint32_t mixed_sets) {
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      const unsigned set = sets[r];
      const int plane = __popc(set) == 1 ? __ffs(static_cast<int>(set)) - 1
                                         : 4 + __popc(mixed_sets & ((1U << set) - 1));
      slot[r] = (static_cast<unsigned>(plane) * kBlock + threadIdx.x) * sizeof(uint4);
      up[r] = set == 0 ? 0 : ~0U;
      down[r] = 0;
    }
  }

  __device__ __forceinline__ void advance(const uint4* planes, Edge& edge) {
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      const uint4 quad =
          *reinterpret_cast<const uint4*>(reinterpret_cast<const char*>(planes) + slot[r]);
      const std::uint32_t misses[4] = {quad.x, quad.y, quad.z, quad.w};
#pragma unroll
      for (int c = 0; c < 4; ++c)
        advance_sliced(misses[c], up[r], down[r], edge.plus[c], edge.minus[c]);
    }
  }
};

/// Registers cannot be indexed by a row's letter, so each thread's planes pass through its own
/// slots of shared memory.
__device__ __forceinline__ void stage(const uint4 (&quad)[4], std::uint32_t mixed_sets,
                                      uint4* slots) {
#pragma unroll
  for (int c = 0; c < 4; ++c) slots[c * kBlock] = quad[c];
  slots += 4 * kBlock;
  for (; mixed_sets != 0; mixed_sets &= mixed_sets - 1, slots += kBlock) {
    const int set = __ffs(static_cast<int>(mixed_sets)) - 1;
    const std::uint32_t fill = set == 0 ? 0 : ~0U;
    uint4 misses{fill, fill, fill, fill};
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      if ((set >> c & 1) == 0) continue;
      misses = {misses.x & quad[c].x, misses.y & quad[c].y, misses.z & quad[c].z,
                misses.w & quad[c].w};
    }
    *slots = misses;
  }
}

__device__ __noinline__ void report(const WindowList& out, std::uint32_t stripes, Window window) {
  for (; stripes != 0; stripes &= stripes - 1) {
    const std::uint64_t shift =
        static_cast<unsigned>(__ffs(static_cast<int>(stripes)) - 1) * kStripeLetters;
    append(out, {window.begin + shift, window.end + shift, window.query});
  }
}

/// A long suffix stays within its bound for many columns, so its marks are coarser.
template <bool MultiLane>
constexpr int kQuadsPerMark = MultiLane ? 8 : 2;

template <int Rows, bool MultiLane>
__global__ void __launch_bounds__(kBlock)
    sweep_kernel(const uint4* __restrict__ planes, SlicedGroup group, Layout layout,
                 const __grid_constant__ WindowList out) {
  extern __shared__ uint4 staged[];
  const SlicedQuery query = group.queries[blockIdx.y];
  const unsigned lanes = MultiLane ? group.shape.lanes : 1;
  const unsigned thread_groups = kWarp / lanes;
  const unsigned thread_group = threadIdx.x % kWarp / lanes;
  const auto rank = static_cast<int>(threadIdx.x % kWarp % lanes);
  const unsigned chunk = (blockIdx.x * kBlock + threadIdx.x) / kWarp * thread_groups + thread_group;
  if (chunk - thread_group >= layout.chunks) return;

  // Spare lanes and overhanging quads see letters that match nothing, which keeps a warp in step.
  const std::uint64_t tile = layout.first_tile + chunk / layout.chunks_per_tile;
  const unsigned first_quad = chunk % layout.chunks_per_tile * layout.chunk_quads;
  const bool working = thread_group < thread_groups && chunk < layout.chunks;
  const int begin = -static_cast<int>(layout.warm_up_quads);
  const int end =
      working ? static_cast<int>(min(layout.chunk_quads, kStripeQuads - first_quad)) : begin;
  const uint4* source = planes + (tile * kTileQuads + kHaloQuads + first_quad) * 4;
  uint4 quad[4];
  const auto load = [&](int at) {
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      quad[c] = at >= begin && at < end ? source[at * 4 + c] : uint4{~0U, ~0U, ~0U, ~0U};
    }
  };

  Column<Rows> column(group.sets + (blockIdx.y * lanes + rank) * Rows, query.mixed_sets);
  SlicedScore<MultiLane ? 11 : 6> score(lanes * Rows - query.padding - query.bound - 1);
  Edge edge{};
  std::uint32_t marks = 0;
  load(begin - rank);
  const int stop = static_cast<int>(layout.chunk_quads + lanes) - 1 - rank;
  for (int at = begin - rank; at < stop; ++at) {
    stage(quad, query.mixed_sets, staged + threadIdx.x);
    load(at + 1);
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      const std::uint32_t plus = MultiLane ? __shfl_up_sync(kWholeWarp, edge.plus[c], 1) : 0;
      const std::uint32_t minus = MultiLane ? __shfl_up_sync(kWholeWarp, edge.minus[c], 1) : 0;
      edge.plus[c] = rank == 0 ? 0 : plus;
      edge.minus[c] = rank == 0 ? 0 : minus;
    }
    column.advance(staged, edge);
#pragma unroll
    for (int c = 0; c < 4; ++c) marks |= score.add(edge.plus[c], edge.minus[c]);
    if (((at + 1) & (kQuadsPerMark<MultiLane> - 1)) != 0) continue;
    if (marks != 0 && at >= 0 && at < end && rank == static_cast<int>(lanes) - 1) {
      const std::uint64_t last = tile * kTileLetters + (first_quad + at + 1) * 4;
      report(out, marks, {last + 1 - 4 * kQuadsPerMark<MultiLane>, last + 1, query.query});
    }
    marks = 0;
  }
}

/// Short chunks repeat more warm-up, and long ones leave multiprocessors idle in the last wave.
/// So this fills a whole number of waves, and takes the number that ends first.
Layout lay_out(const Job& job, const SlicedGroup& group, unsigned quads_per_mark,
               unsigned blocks_in_wave) {
  constexpr unsigned kWavesTried = 12;
  const std::uint64_t first_tile = job.last_letters.begin / kTileLetters;
  const auto tiles =
      static_cast<unsigned>(ceil_div(job.last_letters.end, kTileLetters) - first_tile);
  const unsigned chunks_per_block = kWarp / group.shape.lanes * (kBlock / kWarp);
  const unsigned warm_up = ceil_div(group.warm_up, 4U);
  const auto waves_of = [&](unsigned chunks) {
    return ceil_div<std::uint64_t>(std::uint64_t{ceil_div(chunks, chunks_per_block)} * group.count,
                                   blocks_in_wave);
  };
  Layout best{};
  std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
  for (unsigned tried = 1; tried <= kWavesTried; ++tried) {
    const std::uint64_t room =
        tried * waves_of(tiles) * blocks_in_wave / group.count * chunks_per_block;
    const auto most_per_tile =
        static_cast<unsigned>(std::min<std::uint64_t>(room / tiles, kStripeQuads));
    const unsigned quads = round_up(ceil_div(kStripeQuads, most_per_tile), quads_per_mark);
    const unsigned per_tile = ceil_div(kStripeQuads, quads);
    const std::uint64_t time =
        waves_of(tiles * per_tile) * (quads + warm_up + group.shape.lanes + 4);
    if (time >= least) continue;
    least = time;
    best = {first_tile, tiles * per_tile, per_tile, quads, warm_up};
  }
  return best;
}

template <int Rows, bool MultiLane>
void launch(const Job& job, const uint4* planes, const SlicedGroup& group) {
  const auto kernel = sweep_kernel<Rows, MultiLane>;
  const std::size_t shared_bytes = (4 + group.most_mixed_sets) * kBlock * sizeof(uint4);
  const Layout layout =
      lay_out(job, group, kQuadsPerMark<MultiLane>, blocks_at_once(job, kernel, shared_bytes));
  const unsigned chunks_per_block = kWarp / group.shape.lanes * (kBlock / kWarp);
  const dim3 grid(ceil_div(layout.chunks, chunks_per_block), group.count);
  kernel<<<grid, kBlock, shared_bytes, job.stream>>>(planes, group, layout, job.out);
  check_launch();
}

constexpr unsigned kMinRows = 12;
constexpr unsigned kMaxRows = 32;
constexpr unsigned kRowStep = 4;

template <int Rows = kMinRows>
void launch_shape(const Job& job, const uint4* planes, const SlicedGroup& group) {
  if (group.shape.rows == Rows) {
    (group.shape.lanes == 1 ? launch<Rows, false> : launch<Rows, true>)(job, planes, group);
  } else if constexpr (Rows < kMaxRows) {
    launch_shape<Rows + kRowStep>(job, planes, group);
  }
}

}  // namespace

SlicedShape SlicedShape::holding(unsigned rows) {
  constexpr unsigned kOverheadRows = 6;
  SlicedShape best;
  double least = std::numeric_limits<double>::max();
  for (unsigned each = kMinRows; each <= kMaxRows; each += kRowStep) {
    const unsigned lanes = ceil_div(rows, each);
    if (lanes > kWarp) continue;
    const unsigned thread_groups = kWarp / lanes;
    const double time = static_cast<double>(each + kOverheadRows) / thread_groups;
    if (time >= least) continue;
    least = time;
    best = {lanes, each};
  }
  return best;
}

void sweep_sliced(const Job& job, const uint4* planes, const SlicedGroup& group) {
  launch_shape(job, planes, group);
}

}  // namespace warpcomb::approx::cuda
