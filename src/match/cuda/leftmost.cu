// Keeps the starts of the leftmost matches. Each match depends on the end of the one before, so a
// thread guesses where the matches before its segment end, and chooses from there. In most texts a
// gap between words makes the guess right, and a few rounds mend the rest. In a periodic text they
// cannot: then every position's way out of its region is tabulated, and the true path is followed
// from region to region.
//
// Here positions count from Piece::first.
#include "match/cuda/listing.cuh"

namespace warpcomb::match::cuda {
namespace {

constexpr unsigned kChoiceBlock = 128;
constexpr unsigned kGuessBytes =
    48;  // Before a segment, from which its thread chooses for a guess.
constexpr unsigned kMendingRounds = 6;
constexpr unsigned kRegionSegments = 64;
constexpr unsigned kRegion = kRegionSegments * kSegment;
constexpr unsigned kMarkWords = kSegment / 32;

/// For each segment: the first position that no earlier match covers, the same after its own
/// matches, and a bit for each slot that is chosen.
struct Choices {
  unsigned* entries;
  unsigned* exits;
  std::uint32_t* marks;
};

/// Only the first `count`, at least one, have been written.
__device__ __forceinline__ uint4 read_four(const std::uint32_t* slots, unsigned count) {
  if (count >= 4) return *reinterpret_cast<const uint4*>(slots);
  return {slots[0], slots[min(1U, count - 1)], slots[count - 1], 0};
}

class Chooser {
 public:
  __device__ Chooser(const WordTables& words, const Piece& piece, const Records& records)
      : words_(words), piece_(piece), records_(records) {}

  /// The length of the match at a start, or 0. Calls must not go back in the text.
  __device__ __forceinline__ unsigned length(unsigned segment, std::uint32_t slot) {
    const std::int64_t at = piece_.first + segment * kSegment + slot % kSegment;
    if (at < piece_.begin || at >= piece_.end) return 0;
    if (records_.origin + at >= record_.extent.end) record_ = {records_, records_.origin + at};
    unsigned found = 0;
    words_.list(word_in(piece_, slot), record_.site(piece_, records_, at),
                [&](Word word) { found = word.length; });
    return found;
  }

  /// Chooses among a segment's first `count` slots, and returns its exit.
  __device__ __forceinline__ unsigned choose(unsigned segment, unsigned count, unsigned covered,
                                             std::uint32_t* marks) {
    const std::uint32_t* slots = piece_.starts + segment * kSegment;
    std::uint32_t chosen = 0;
    for (unsigned quad = ceil_div(count, 4U); quad-- > 0;) {
      const uint4 four = read_four(slots + 4 * quad, count - 4 * quad);
      const std::uint32_t own[4] = {four.x, four.y, four.z, four.w};
      // A lane moves straight on to its next free start, so that a warp's lookups coincide.
      for (unsigned left = min(4U, count - 4 * quad); left != 0;) {
        std::uint32_t slot = 0;
        unsigned next = 0;
#pragma unroll
        for (unsigned i = 0; i < 4; ++i) {
          if (i >= left || segment * kSegment + own[i] % kSegment < covered) continue;
          slot = own[i];
          next = i + 1;
        }
        if (next == 0) break;
        left = next - 1;
        if (const unsigned size = length(segment, slot); size != 0) {
          covered = segment * kSegment + slot % kSegment + size;
          chosen |= 1U << (4 * quad + left) % 32;
        }
      }
      if (marks == nullptr || quad % 8 != 0) continue;
      marks[segment * kMarkWords + quad / 8] = chosen;
      chosen = 0;
    }
    const auto end = static_cast<unsigned>(piece_.end - piece_.first);
    return max(covered, min(end, (segment + 1) * kSegment));
  }

  __device__ __forceinline__ unsigned settle(unsigned segment, unsigned entry,
                                             const Choices& choices) {
    choices.entries[segment] = entry;
    return choices.exits[segment] =
               choose(segment, piece_.start_counts[segment], entry, choices.marks);
  }

 private:
  const WordTables& words_;
  const Piece& piece_;
  const Records& records_;
  RecordAt record_;
};

/// What each kernel is given.
struct Choosing {
  [[nodiscard]] __device__ Chooser chooser() const { return {words, piece, records}; }

  WordTables words;
  Piece piece;
  Records records;
  Choices choices;
  unsigned entry;  // Of segment 0.
};

__global__ void __launch_bounds__(kChoiceBlock) guess_kernel(const __grid_constant__ Choosing job) {
  const unsigned segment = blockIdx.x * kChoiceBlock + threadIdx.x;
  if (segment >= job.piece.segments) return;
  Chooser chooser = job.chooser();
  unsigned entry = job.entry;
  if (segment != 0) {
    const unsigned count = min(kGuessBytes, unsigned{job.piece.start_counts[segment - 1]});
    entry =
        chooser.choose(segment - 1, count, max(entry, segment * kSegment - kGuessBytes), nullptr);
  }
  chooser.settle(segment, entry, job.choices);
}

// A neighbour may change its exit meanwhile. Only a round that mends nothing proves them all.
__global__ void __launch_bounds__(kChoiceBlock)
    mend_kernel(const __grid_constant__ Choosing job, unsigned* has_mended) {
  const unsigned segment = blockIdx.x * kChoiceBlock + threadIdx.x;
  if (segment == 0 || segment >= job.piece.segments) return;
  const unsigned entry = *static_cast<volatile unsigned*>(job.choices.exits + segment - 1);
  if (entry == job.choices.entries[segment]) return;
  *has_mended = 1;
  job.chooser().settle(segment, entry, job.choices);
}

// A block takes a region from its last segment to its first, with a thread for each position.
// Pointer jumping takes each out of its segment, and the table then takes it out of the region.
__global__ void __launch_bounds__(kSegment)
    tabulate_kernel(const __grid_constant__ Choosing job, unsigned* ways_out) {
  __shared__ unsigned next[kSegment];
  const unsigned stop = min(job.piece.segments, (blockIdx.x + 1) * kRegionSegments);
  for (unsigned segment = stop; segment-- > blockIdx.x * kRegionSegments;) {
    const unsigned first = segment * kSegment;
    next[threadIdx.x] = first + threadIdx.x + 1;
    __syncthreads();
    if (threadIdx.x < job.piece.start_counts[segment]) {
      const std::uint32_t slot = job.piece.starts[first + threadIdx.x];
      next[slot % kSegment] =
          first + slot % kSegment + max(1U, job.chooser().length(segment, slot));
    }
    __syncthreads();
    unsigned own = next[threadIdx.x];
    for (unsigned reach = 1; reach < kSegment; reach *= 2) {
      if (own < first + kSegment) own = next[own - first];
      __syncthreads();
      next[threadIdx.x] = own;
      __syncthreads();
    }
    ways_out[first + threadIdx.x] = own < stop * kSegment ? ways_out[own] : own;
  }
}

__global__ void follow_kernel(const __grid_constant__ Choosing job, const unsigned* ways_out) {
  unsigned entry = job.entry;
  for (unsigned segment = 0; segment < job.piece.segments; segment += kRegionSegments) {
    job.choices.entries[segment] = entry;
    if (entry < min(segment * kSegment + kRegion, job.piece.segments * kSegment))
      entry = ways_out[entry];
  }
}

__global__ void __launch_bounds__(kWarp) settle_kernel(const __grid_constant__ Choosing job) {
  const unsigned first = (blockIdx.x * kWarp + threadIdx.x) * kRegionSegments;
  if (first >= job.piece.segments) return;
  Chooser chooser = job.chooser();
  unsigned entry = job.choices.entries[first];
  for (unsigned segment = first; segment < min(job.piece.segments, first + kRegionSegments);
       ++segment)
    entry = chooser.settle(segment, entry, job.choices);
}

/// A warp moves a segment's chosen slots to its front.
__global__ void __launch_bounds__(kChoiceBlock)
    thin_kernel(Piece piece, const std::uint32_t* marks) {
  const unsigned segment = (blockIdx.x * kChoiceBlock + threadIdx.x) / kWarp;
  if (segment >= piece.segments) return;
  const unsigned lane = threadIdx.x % kWarp;
  const unsigned words = ceil_div<unsigned>(piece.start_counts[segment], kWarp);
  std::uint32_t* slots = piece.starts + segment * kSegment;
  unsigned kept = 0;
  for (unsigned word = 0; word < words; ++word) {
    const std::uint32_t chosen = marks[segment * kMarkWords + word];
    const bool is_chosen = (chosen >> lane & 1) != 0;
    const std::uint32_t slot = is_chosen ? slots[word * kWarp + lane] : 0;
    __syncwarp();
    if (is_chosen) slots[kept + __popc(chosen & ((1U << lane) - 1))] = slot;
    kept += __popc(chosen);
  }
  if (words != 0 && lane == 0) piece.start_counts[segment] = static_cast<std::uint16_t>(kept);
}

}  // namespace

std::int64_t keep_leftmost(Gpu& gpu, const WordTables& words, const Piece& piece,
                           const Records& records, std::int64_t covered) {
  const std::size_t segments = piece.segments;
  const std::shared_ptr<void> memory =
      gpu.allocate(((2 + kMarkWords) * segments + 1) * sizeof(unsigned));
  auto* entries = static_cast<unsigned*>(memory.get());
  unsigned* has_mended = entries + 2 * segments;  // Just after the last exit.
  const Choosing job{words,
                     piece,
                     records,
                     {entries, entries + segments, has_mended + 1},
                     static_cast<unsigned>(std::max(covered, piece.begin) - piece.first)};
  const unsigned blocks = ceil_div(piece.segments, kChoiceBlock);
  guess_kernel<<<blocks, kChoiceBlock, 0, gpu.stream()>>>(job);
  check_launch();
  struct {
    unsigned exit = 0;
    unsigned has_mended = 1;
  } last;
  for (unsigned round = 0; round < kMendingRounds && last.has_mended != 0; ++round) {
    check(cudaMemsetAsync(has_mended, 0, sizeof *has_mended, gpu.stream()), "to clear a flag");
    mend_kernel<<<blocks, kChoiceBlock, 0, gpu.stream()>>>(job, has_mended);
    check_launch();
    gpu.transfer(has_mended - 1, sizeof last, &last);
  }
  if (last.has_mended != 0) {
    const std::shared_ptr<void> table = gpu.allocate(segments * kSegment * sizeof(unsigned));
    auto* ways_out = static_cast<unsigned*>(table.get());
    const unsigned regions = ceil_div(piece.segments, kRegionSegments);
    tabulate_kernel<<<regions, kSegment, 0, gpu.stream()>>>(job, ways_out);
    check_launch();
    follow_kernel<<<1, 1, 0, gpu.stream()>>>(job, ways_out);
    check_launch();
    settle_kernel<<<ceil_div(regions, kWarp), kWarp, 0, gpu.stream()>>>(job);
    check_launch();
    gpu.transfer(has_mended - 1, sizeof last, &last);
  }
  thin_kernel<<<ceil_div(piece.segments, kChoiceBlock / kWarp), kChoiceBlock, 0, gpu.stream()>>>(
      piece, job.choices.marks);
  check_launch();
  return piece.first + last.exit;
}

}  // namespace warpcomb::match::cuda
