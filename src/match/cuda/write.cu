// From starts to matches. A team of lanes takes a segment, and each lane one start at a time.
#include <cub/device/device_scan.cuh>

#include "match/cuda/kernels.hpp"

namespace warpcomb::match::cuda {
namespace {

constexpr unsigned kBlock = 256;
constexpr unsigned kTeam = 4;

/// The matches of one start.
struct Lister {
  std::uint32_t word = 0;
  Site site;  // Without room, if the start is not wanted.
  Match where;

  __device__ Lister(const Piece& piece, const Records& records, unsigned segment, unsigned index,
                    unsigned count) {
    if (index >= count) return;
    const std::uint32_t start = piece.starts[std::size_t{segment} * kSegment + (count - 1 - index)];
    const std::int64_t at = piece.first + std::int64_t{segment} * kSegment + start % kSegment;
    if (at < piece.begin || at >= piece.end) return;
    const std::uint64_t position = records.origin + at;
    std::uint64_t record = 0;
    Range extent = records.extent;
    for (std::uint64_t high = records.cut_count; record < high;) {
      const std::uint64_t middle = (record + high) / 2;
      const std::uint64_t cut = records.cuts[middle];
      if (cut <= position) {
        record = middle + 1;
        extent.begin = cut;
      } else {
        high = middle;
        extent.end = cut;
      }
    }
    where = {records.first_record + record,
             position - extent.begin + (record == 0 ? records.skipped : 0)};
    word = start / kSegment;
    site = {piece.text + at, extent.end - position, where.start == 0};
  }

  template <class Emit>
  __device__ __forceinline__ void list(const WordTables& words, const Emit& emit) const {
    if (site.room != 0) words.list(word, site, emit);
  }

  [[nodiscard]] __device__ std::uint64_t count(const WordTables& words) const {
    std::uint64_t total = 0;
    list(words, [&](Word) { ++total; });
    return total;
  }
};

__device__ __forceinline__ unsigned team_mask() {
  return ((1U << kTeam) - 1) << (threadIdx.x % 32 / kTeam * kTeam);
}

/// The sum of `value` over this lane and those before it in its team.
__device__ __forceinline__ std::uint64_t sum_so_far(std::uint64_t value) {
#pragma unroll
  for (unsigned distance = 1; distance < kTeam; distance *= 2) {
    const std::uint64_t earlier = __shfl_up_sync(team_mask(), value, distance, kTeam);
    if (threadIdx.x % kTeam >= distance) value += earlier;
  }
  return value;
}

__global__ void __launch_bounds__(kBlock)
    count_kernel(WordTables words, Piece piece, Records records) {
  const unsigned segment = (blockIdx.x * kBlock + threadIdx.x) / kTeam;
  if (segment > piece.segments) return;
  const unsigned count = segment == piece.segments ? 0 : piece.start_counts[segment];
  std::uint64_t total = 0;
  for (unsigned i = threadIdx.x % kTeam; i < count; i += kTeam)
    total += Lister(piece, records, segment, i, count).count(words);
  total = sum_so_far(total);
  if (threadIdx.x % kTeam == kTeam - 1) piece.matches_before[segment] = total;
}

__global__ void __launch_bounds__(kBlock)
    write_kernel(WordTables words, Piece piece, Records records, Range wanted, Match* to) {
  const unsigned segment = (blockIdx.x * kBlock + threadIdx.x) / kTeam;
  if (segment >= piece.segments) return;
  std::uint64_t before = piece.matches_before[segment];
  const std::uint64_t stop = min(wanted.end, piece.matches_before[segment + 1]);
  if (stop <= wanted.begin || stop <= before) return;
  const unsigned count = piece.start_counts[segment];
  for (unsigned i = threadIdx.x % kTeam; before < stop; i += kTeam) {
    const Lister lister(piece, records, segment, i, count);
    const std::uint64_t own = lister.count(words);
    const std::uint64_t so_far = sum_so_far(own);
    std::uint64_t number = before + so_far - own;
    lister.list(words, [&](Word word) {
      if (number >= wanted.begin && number < wanted.end) {
        to[number - wanted.begin] = {lister.where.record, lister.where.start, word.length,
                                     word.pattern};
      }
      ++number;
    });
    before += __shfl_sync(team_mask(), so_far, kTeam - 1, kTeam);
  }
}

unsigned blocks_for(const Piece& piece) { return ceil_div(piece.segments + 1, kBlock / kTeam); }

}  // namespace

void count(cudaStream_t stream, const WordTables& words, const Piece& piece, const Records& records,
           DeviceBuffer& scratch) {
  count_kernel<<<blocks_for(piece), kBlock, 0, stream>>>(words, piece, records);
  check_launch();
  std::size_t bytes = 0;
  const auto sum = [&](void* memory) {
    check(cub::DeviceScan::ExclusiveSum(memory, bytes, piece.matches_before, piece.matches_before,
                                        piece.segments + 1, stream),
          "to add up the matches");
  };
  sum(nullptr);
  sum(scratch.reserve<std::uint8_t>(bytes));
}

void write(cudaStream_t stream, const WordTables& words, const Piece& piece, const Records& records,
           Range wanted, Match* to) {
  write_kernel<<<blocks_for(piece), kBlock, 0, stream>>>(words, piece, records, wanted, to);
  check_launch();
}

}  // namespace warpcomb::match::cuda
