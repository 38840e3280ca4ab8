// From starts to matches. A warp takes a group of segments, and each lane one start at a time.
#include <cub/device/device_scan.cuh>

#include "match/cuda/listing.cuh"

namespace warpcomb::match::cuda {
namespace {

constexpr unsigned kBlock = 256;

/// The sum of `value` over this lane and those before it.
template <class T>
__device__ __forceinline__ T sum_so_far(T value) {
#pragma unroll
  for (unsigned distance = 1; distance < kWarp; distance *= 2) {
    const T earlier = __shfl_up_sync(~0U, value, distance);
    if (threadIdx.x % kWarp >= distance) value += earlier;
  }
  return value;
}

struct Start {
  unsigned segment;  ///< kNone past the last start.
  std::uint32_t slot;
};

/// The starts of a group, numbered in order. The whole warp must make each call.
class Starts {
 public:
  __device__ Starts(const Piece& piece, unsigned group)
      : slots_(piece.starts), first_(group * kGroup) {
    const unsigned own = first_ + threadIdx.x % kWarp;
    through_ = sum_so_far<unsigned>(own < piece.segments ? piece.start_counts[own] : 0);
    count = __shfl_sync(~0U, through_, kWarp - 1);
    ahead_ = fetch(number_);
  }

  /// Gives each lane one, in order, and asks for the next.
  __device__ Start take() {
    const Start taken = ahead_;
    ahead_ = fetch(number_ += kWarp);
    return taken;
  }

  unsigned count;

 private:
  [[nodiscard]] __device__ Start fetch(unsigned number) const {
    unsigned lane = 0;
#pragma unroll
    for (unsigned step = kWarp / 2; step != 0; step /= 2) {
      if (__shfl_sync(~0U, through_, lane + step - 1) <= number) lane += step;
    }
    const unsigned through = __shfl_sync(~0U, through_, lane);
    if (number >= through) return {kNone, 0};
    return {first_ + lane, __ldcs(slots_ + ((first_ + lane) * kSegment + (through - 1 - number)))};
  }

  const std::uint32_t* slots_;
  unsigned first_;
  unsigned through_;
  unsigned number_ = threadIdx.x % kWarp;
  Start ahead_;
};

/// The matches of one start.
struct Lister {
  std::uint32_t word = 0;
  Site site;  // Without room, if the start is not wanted.
  Match where;

  __device__ Lister(const Piece& piece, const Records& records, Start start) {
    if (start.segment == kNone) return;
    const std::int64_t at = piece.first + start.segment * kSegment + start.slot % kSegment;
    if (at < piece.begin || at >= piece.end) return;
    const RecordAt record(records, records.origin + at);
    site = record.site(piece, records, at);
    where = {records.first_record + record.number, site.before};
    word = word_in(piece, start.slot);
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

__global__ void __launch_bounds__(kBlock)
    count_kernel(WordTables words, Piece piece, Records records) {
  const unsigned group = (blockIdx.x * kBlock + threadIdx.x) / kWarp;
  if (group > piece.groups()) return;
  Starts starts(piece, group);
  std::uint64_t total = 0;
  for (unsigned done = 0; done < starts.count; done += kWarp)
    total += Lister(piece, records, starts.take()).count(words);
  total = sum_so_far(total);
  if (threadIdx.x % kWarp == kWarp - 1) piece.matches_before[group] = total;
}

/// Unless they are many, the matches of 32 starts gather in shared memory, to fill whole sectors.
__global__ void __launch_bounds__(kBlock)
    write_kernel(WordTables words, Piece piece, Records records, Range wanted, Match* to) {
  using Part = std::uint64_t;
  constexpr unsigned kMaxGathered = 3 * kWarp;
  constexpr unsigned kParts = sizeof(Match) / sizeof(Part);
  __shared__ Part room[kBlock / kWarp][kMaxGathered * kParts];
  Part* gathered = room[threadIdx.x / kWarp];
  const unsigned lane = threadIdx.x % kWarp;
  const unsigned group = (blockIdx.x * kBlock + threadIdx.x) / kWarp;
  if (group >= piece.groups()) return;
  std::uint64_t before = piece.matches_before[group];
  const std::uint64_t stop = min(wanted.end, piece.matches_before[group + 1]);
  if (stop <= wanted.begin || stop <= before) return;
  Starts starts(piece, group);
  while (before < stop) {
    const Lister lister(piece, records, starts.take());
    const std::uint64_t own = lister.count(words);
    const std::uint64_t so_far = sum_so_far(own);
    const std::uint64_t all = __shfl_sync(~0U, so_far, kWarp - 1);
    const bool gathers = all <= kMaxGathered && before >= wanted.begin && before + all <= stop;
    std::uint64_t number = before + so_far - own;
    lister.list(words, [&](Word word) {
      const Match match{lister.where.record, lister.where.start, word.length, word.pattern};
      if (gathers) {
        reinterpret_cast<Match*>(gathered)[number - before] = match;
      } else if (number >= wanted.begin && number < wanted.end) {
        to[number - wanted.begin] = match;
      }
      ++number;
    });
    __syncwarp();
    for (unsigned i = lane; gathers && i < all * kParts; i += kWarp)
      reinterpret_cast<Part*>(to + (before - wanted.begin))[i] = gathered[i];
    __syncwarp();
    before += all;
  }
}

unsigned blocks_for(const Piece& piece) { return ceil_div(piece.groups() + 1, kBlock / kWarp); }

}  // namespace

void count(cudaStream_t stream, const WordTables& words, const Piece& piece, const Records& records,
           DeviceBuffer& scratch) {
  count_kernel<<<blocks_for(piece), kBlock, 0, stream>>>(words, piece, records);
  check_launch();
  std::size_t bytes = 0;
  const auto sum = [&](void* memory) {
    check(cub::DeviceScan::ExclusiveSum(memory, bytes, piece.matches_before, piece.matches_before,
                                        piece.groups() + 1, stream),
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
