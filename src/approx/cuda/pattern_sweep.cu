// Takes each anchor through bit-sliced patterns, 32 at a time. A row of 32 patterns then costs a
// lookup in shared memory and, for mismatches alone, one full adder: two logical instructions.
#include "approx/cuda/anchors.cuh"

namespace warpcomb::approx::cuda {
namespace {

constexpr unsigned kRowBytes = PatternSlices::kCodes * sizeof(std::uint32_t);
constexpr std::size_t kMaxSweepSharedBytes = 110 << 10;  // Two blocks fit a multiprocessor.

__device__ __forceinline__ std::uint32_t word_at(const char* table, unsigned offset) {
  return *reinterpret_cast<const std::uint32_t*>(table + offset);
}

/// Returns the carry.
__device__ __forceinline__ std::uint32_t add_bits(std::uint32_t& sum, std::uint32_t a,
                                                  std::uint32_t b) {
  const std::uint32_t carry = (sum & a) | (sum & b) | (a & b);
  sum ^= a ^ b;
  return carry;
}

/// Counts mismatches with a tree of carry-save adders (Harley and Seal).
template <unsigned Rows>
class Gapless {
 public:
  static constexpr unsigned kBytesPerWarp = 0;
  static constexpr unsigned kBlocksAtOnce = Rows <= 24 ? 2 : 1;  // As the registers allow.
  static constexpr unsigned kGroupsAtOnce = 4;  // They share the addresses of their lookups.

  __device__ Gapless(const DeviceSweep& sweep, std::uint8_t* /*room*/) : sweep_(sweep) {}

  template <class Letters>
  __device__ __forceinline__ void read(const Letters& text) {
#pragma unroll
    for (unsigned r = 0; r < Rows; ++r) offsets_[r] = text[r];
  }

  [[nodiscard]] static __device__ unsigned rows(const DeviceSweep& /*sweep*/) { return Rows; }

  __device__ __forceinline__ std::uint32_t operator()(const char* misses) const {
    std::uint32_t sums[kBits];
    std::uint32_t waiting[kBits] = {};
    std::uint32_t over = 0;
#pragma unroll
    for (unsigned b = 0; b < kBits; ++b) sums[b] = sweep_.first_count[b];
#pragma unroll
    for (unsigned r = 0; r < Rows; ++r) {
      std::uint32_t carry = word_at(misses + r * kRowBytes, offsets_[r]);
#pragma unroll
      for (unsigned b = 0; b <= kBits; ++b) {
        if ((r + 1) % (1U << b) != 0) continue;
        if (b == kBits) {
          over |= carry;
        } else if ((r >> b & 1) == 0) {
          waiting[b] = carry;
        } else {
          carry = add_bits(sums[b], waiting[b], carry);
        }
      }
    }
    std::uint32_t carry = 0;
#pragma unroll
    for (unsigned b = 0; b < kBits; ++b)
      carry = add_bits(sums[b], (Rows >> b & 1) != 0 ? waiting[b] : 0, carry);
    return ~(over | carry);
  }

 private:
  static constexpr unsigned kBits = DeviceSweep::kCountBits;

  const DeviceSweep& sweep_;
  std::uint32_t offsets_[Rows];
};

/// The automaton of Wu and Manber (1992). states[i][d][k] has the patterns that match so far with i
/// insertions, d deletions, and at most k mismatches; a lower limit starts at a higher k.
template <int Levels, int Insertions, int Deletions>
class Gapped {
 public:
  static constexpr unsigned kBytesPerWarp =
      (PatternSlices::kMaxRows + PatternSweep::kMaxGaps) * kWarp;
  static constexpr unsigned kBlocksAtOnce =
      (Insertions + 1) * (Deletions + 1) * Levels <= 24 ? 2 : 1;
  static constexpr unsigned kGroupsAtOnce = 1;

  __device__ Gapped(const DeviceSweep& sweep, std::uint8_t* room)
      : places_(room + threadIdx.x % kWarp),
        rows_(sweep.rows),
        first_level_(Levels - 1 - static_cast<int>(sweep.limits.mismatches)) {}

  template <class Letters>
  __device__ __forceinline__ void read(const Letters& text) {
#pragma unroll 4
    for (unsigned i = 0; i < rows_ + Deletions; ++i)
      places_[i * kWarp] = static_cast<std::uint8_t>(text[i]);
  }

  [[nodiscard]] static __device__ unsigned rows(const DeviceSweep& sweep) { return sweep.rows; }

  __device__ __forceinline__ std::uint32_t operator()(const char* misses) const {
    std::uint32_t states[Insertions + 1][Deletions + 1][Levels] = {};
    unsigned offsets[kDiagonals] = {};
#pragma unroll
    for (int d = 0; d <= Deletions; ++d) {
#pragma unroll
      for (int k = 0; k < Levels; ++k)
        states[0][d][k] = k >= kLastFirstLevel || k >= first_level_ ? ~0U : 0;
      if (d != 0) offsets[Insertions + d] = places_[(d - 1) * kWarp];
    }
    const auto take_rows = [&](unsigned top) {
#pragma unroll
      for (unsigned r = 0; r < PatternSlices::kRowStep; ++r) {
        std::uint32_t row[kDiagonals];
#pragma unroll
        for (int j = 0; j < kDiagonals; ++j) {
          offsets[j] = j + 1 < kDiagonals ? offsets[(j + 1) % kDiagonals]
                                          : places_[(top + r + Deletions) * kWarp];
          row[j] = word_at(misses + (top + r) * kRowBytes, offsets[j]);
        }
        advance(states, row);
      }
    };
    // Outside the loop, the compiler drops the states that cannot yet have failed, and those that
    // can no longer matter.
    constexpr unsigned kStep = PatternSlices::kRowStep;
    take_rows(0);
#pragma unroll 1
    for (unsigned top = kStep; top + kStep < rows_; top += kStep) take_rows(top);
    take_rows(rows_ - kStep);
    // An alignment with fewer gaps also passes with more: it spends them on its last rows.
    return states[Insertions][Deletions][Levels - 1];
  }

 private:
  /// The highest that first_level_ can be, since a lower limit takes the kernel with fewer levels.
  static constexpr int kLastFirstLevel = Levels == 5 ? 1 : 2;
  static constexpr int kDiagonals = Insertions + Deletions + 1;

  static __device__ __forceinline__ void advance(
      std::uint32_t (&states)[Insertions + 1][Deletions + 1][Levels],
      const std::uint32_t (&misses)[kDiagonals]) {
#pragma unroll
    for (int i = Insertions; i >= 0; --i) {
#pragma unroll
      for (int d = 0; d <= Deletions; ++d) {
#pragma unroll
        for (int k = Levels - 1; k >= 0; --k) {
          std::uint32_t next = states[i][d][k] & ~misses[Insertions + d - i];
          if (k != 0) next |= states[i][d][k - 1];
          if (i != 0) next |= states[i - 1][d][k];
          if (d != 0) next |= states[i][d - 1][k];
          states[i][d][k] = next;
        }
      }
    }
  }

  std::uint8_t* places_;  // This lane's letters.
  unsigned rows_;
  int first_level_;
};

__device__ __forceinline__ void report_members(const WindowList& out, const DeviceSweep& sweep,
                                               unsigned group, std::uint32_t passing,
                                               std::uint64_t entry) {
  for (; passing != 0; passing &= passing - 1) {
    const unsigned member = group * kWarp + __ffs(static_cast<int>(passing)) - 1;
    if (member >= sweep.count) return;
    append(out, window_of(sweep, member, entry));
  }
}

/// Returns the first group that is left, as fewer than `AtOnce` are.
template <unsigned AtOnce, class Matcher, class Report>
__device__ __forceinline__ unsigned match_groups(const Matcher& match, const char* misses,
                                                 unsigned group_bytes, unsigned group,
                                                 unsigned groups, const Report& report) {
#pragma unroll 1
  for (; group + AtOnce <= groups; group += AtOnce) {
    const char* own = misses + group * group_bytes;
    std::uint32_t passing[AtOnce];
    std::uint32_t any = 0;
#pragma unroll
    for (unsigned i = 0; i < AtOnce; ++i) any |= passing[i] = match(own + i * group_bytes);
    if (__all_sync(kWholeWarp, any == 0)) continue;
#pragma unroll
    for (unsigned i = 0; i < AtOnce; ++i) report(group + i, passing[i]);
    __syncwarp();
  }
  return group;
}

// Each row of the grid takes some of the groups of patterns.
template <class Matcher>
__global__ void __launch_bounds__(kSweepBlock, Matcher::kBlocksAtOnce)
    pattern_kernel(DeviceText text, Range anchors, const __grid_constant__ DeviceSweep sweep,
                   unsigned groups_per_block, const __grid_constant__ WindowList out) {
  extern __shared__ std::uint64_t sweep_room[];
  __shared__ ByteTables tables;
  char* own = reinterpret_cast<char*>(sweep_room) + threadIdx.x / kWarp * Matcher::kBytesPerWarp;
  char* misses = reinterpret_cast<char*>(sweep_room) + kSweepWarps * Matcher::kBytesPerWarp;
  const unsigned group_words = Matcher::rows(sweep) * PatternSlices::kCodes;
  const unsigned first = blockIdx.y * groups_per_block;
  const unsigned groups = min(groups_per_block, ceil_div(sweep.count, kWarp) - first);
  for (unsigned i = threadIdx.x; i < groups * group_words; i += kSweepBlock)
    reinterpret_cast<std::uint32_t*>(misses)[i] = sweep.misses[first * group_words + i];
  tables.fill(sweep);

  AnchorQueue queue(text, anchors, sweep, tables);
  Matcher match(sweep, reinterpret_cast<std::uint8_t*>(own));
  std::uint64_t entry = 0;
  for (unsigned count = 0; (count = queue.take(out, entry)) != 0;) {
    queue.read_body(entry, [&](const auto& letters) { match.read(letters); });
    const auto report = [&](unsigned group, std::uint32_t passing) {
      if (threadIdx.x % kWarp < count) report_members(out, sweep, first + group, passing, entry);
    };
    const unsigned group_bytes = group_words * sizeof(std::uint32_t);
    const unsigned done =
        match_groups<Matcher::kGroupsAtOnce>(match, misses, group_bytes, 0, groups, report);
    if (Matcher::kGroupsAtOnce != 1)
      match_groups<1>(match, misses, group_bytes, done, groups, report);
  }
}

template <class Matcher>
void launch_patterns(const Job& job, Range anchors, const DeviceSweep& sweep) {
  const auto kernel = pattern_kernel<Matcher>;
  const std::size_t fixed = kSweepWarps * Matcher::kBytesPerWarp;
  const unsigned group_bytes = sweep.rows * kRowBytes;
  const auto most = static_cast<unsigned>(
      (std::min(most_shared_memory(), kMaxSweepSharedBytes) - fixed) / group_bytes);
  const unsigned groups = ceil_div(sweep.count, kWarp);
  const unsigned groups_per_block = ceil_div(groups, ceil_div(groups, most));
  const std::size_t bytes = fixed + std::size_t{groups_per_block} * group_bytes;
  const dim3 grid(sweep_blocks(job, kernel, anchors, bytes), ceil_div(groups, groups_per_block));
  kernel<<<grid, kSweepBlock, bytes, job.stream>>>(job.text, anchors, sweep, groups_per_block,
                                                   job.out);
  check_launch();
}

template <unsigned Rows = PatternSlices::kRowStep>
void launch_gapless(const Job& job, Range anchors, const DeviceSweep& sweep) {
  if (sweep.rows == Rows) {
    launch_patterns<Gapless<Rows>>(job, anchors, sweep);
  } else if constexpr (Rows < PatternSlices::kMaxRows) {
    launch_gapless<Rows + PatternSlices::kRowStep>(job, anchors, sweep);
  }
}

/// `Kind` numbers the pairs of limits on insertions and deletions.
template <unsigned Kind = 1>
void launch_gapped(const Job& job, Range anchors, const DeviceSweep& sweep) {
  constexpr int kSide = PatternSweep::kMaxGaps + 1;
  constexpr int kI = Kind / kSide;
  constexpr int kD = Kind % kSide;
  const std::uint32_t mismatches = sweep.limits.mismatches;
  if (sweep.limits.insertions == kI && sweep.limits.deletions == kD) {
    (mismatches < 3 ? launch_patterns<Gapped<3, kI, kD>>
     : mismatches < 5
         ? launch_patterns<Gapped<5, kI, kD>>
         : launch_patterns<Gapped<PatternSweep::kMaxMismatchesWithGaps + 1, kI, kD>>)(job, anchors,
                                                                                      sweep);
  } else if constexpr (Kind + 1 < kSide * kSide) {
    launch_gapped<Kind + 1>(job, anchors, sweep);
  }
}

}  // namespace

void sweep_patterns(const Job& job, Range anchors, const DeviceSweep& sweep) {
  if (anchors.size() == 0) return;
  (sweep.limits.gaps() == 0 ? launch_gapless<> : launch_gapped<>)(job, anchors, sweep);
}

}  // namespace warpcomb::approx::cuda
