// From windows to hits, for patterns that fit one word. A thread verifies each window, and its ends
// are sorted by query. A scan finds the runs of equal distances, which decide the local minima.
// Those are sorted by position, and a thread aligns each.
#include <cub/device/device_scan.cuh>

#include "approx/common/cigar.hpp"
#include "approx/common/myers.hpp"
#include "approx/cuda/common.cuh"
#include "approx/cuda/jobs.hpp"
#include "approx/hits/diagonals.hpp"
#include "approx/tuning.hpp"

namespace warpcomb::approx::cuda {
namespace {

constexpr unsigned kLowBits = 8;  // Of a key: the distance, and two flags.
static_assert(kFinishedQueryBits + kFinishedPositionBits + kLowBits == 64);

constexpr std::uint64_t low_bits(std::uint64_t word, unsigned count) {
  return word & ((std::uint64_t{1} << count) - 1);
}

/// It sorts by query, and then position.
struct EndKey {
  static __device__ EndKey of(const End& end, bool opens_record) {
    return {(std::uint64_t{end.query} << kFinishedPositionBits | end.position) << kLowBits |
            end.distance << 2 | (opens_record ? 2U : 0U) | (end.rises ? 1U : 0U)};
  }
  /// Without its record.
  [[nodiscard]] __device__ End end() const {
    return {0, low_bits(bits >> kLowBits, kFinishedPositionBits),
            static_cast<std::uint32_t>(bits >> (kLowBits + kFinishedPositionBits)),
            static_cast<std::uint32_t>(low_bits(bits, kLowBits) >> 2), (bits & 1) != 0};
  }
  /// Whether it repeats `before`, as windows may overlap, or follows it at the same distance.
  [[nodiscard]] __device__ bool continues(EndKey before) const {
    return bits == before.bits ||
           ((bits & 2) == 0 && bits >> 2 == (before.bits + (1U << kLowBits)) >> 2);
  }

  std::uint64_t bits;
};

/// It sorts by position, and then query.
struct HitKey {
  static __device__ HitKey of(const End& end, bool is_gapless) {
    return {(end.position << kFinishedQueryBits | end.query) << kLowBits | end.distance << 1 |
            (is_gapless ? 1U : 0U)};
  }
  [[nodiscard]] __device__ End end() const {
    return {0, bits >> (kLowBits + kFinishedQueryBits),
            static_cast<std::uint32_t>(low_bits(bits >> kLowBits, kFinishedQueryBits)),
            static_cast<std::uint32_t>(low_bits(bits, kLowBits) >> 1)};
  }
  [[nodiscard]] __device__ bool is_gapless() const { return (bits & 1) != 0; }

  std::uint64_t bits;
};

struct WordQuery {
  [[nodiscard]] __device__ std::uint64_t matches(std::uint8_t letter) const {
    return __ldg(match_bits + __ldg(codes + letter));
  }
  /// With the letters before `end`.
  [[nodiscard]] __device__ unsigned mismatches(const std::uint8_t* end) const {
    unsigned count = 0;
    for (unsigned i = 0; i < size; ++i) count += ~matches((end - size)[i]) >> i & 1;
    return count;
  }

  const std::uint8_t* codes;
  const std::uint64_t* match_bits;
  unsigned size;
  unsigned bound;
};

struct WordQueries {
  __device__ WordQuery operator[](std::uint32_t i) const {
    return {codes, match_bits + std::size_t{i} * code_count, shapes[i].x, shapes[i].y};
  }

  const std::uint8_t* codes;
  const std::uint64_t* match_bits;
  const uchar2* shapes;  // Sizes and bounds.
  unsigned code_count;
  bool hamming;
};

WordQueries place_queries(GpuStep& step, const Queries& queries) {
  std::vector<std::uint64_t> bits;
  std::vector<uchar2> shapes;
  for (const Query& query : queries.list) {
    bits.insert(bits.end(), query.match_bits.begin(), query.match_bits.end());
    shapes.push_back({static_cast<std::uint8_t>(query.size()),
                      static_cast<std::uint8_t>(queries.bounds[shapes.size()])});
  }
  return {step.place<std::uint8_t>(queries.letters.codes()), step.place<std::uint64_t>(bits),
          step.place<uchar2>(shapes), queries.letters.code_count(), queries.options.hamming};
}

// As verify_edits and verify_hamming. The end after the window only shows whether its last rises.
__global__ void __launch_bounds__(kBlock)
    verify_kernel(DeviceRecords records, WordQueries queries, std::span<const Window> windows,
                  Range ends, KeyList out) {
  if (thread_number() >= windows.size()) return;
  const Window window = windows[thread_number()];
  const WordQuery query = queries[window.query];
  const std::uint64_t stop = min(window.end, ends.end);
  for (std::uint64_t wanted = max(window.begin, ends.begin); wanted < stop;) {
    const Range record = records.extent(records.record_at(wanted));
    const std::uint64_t last = min(stop, record.end);
    std::uint64_t at =
        max(record.begin,
            minus_or_zero<std::uint64_t>(wanted, queries.hamming ? 1 : query.size + query.bound));
    Deltas column{kAllRows, 0};
    unsigned distance = query.size;
    const auto keep = [&](bool rises) {
      if (at >= wanted && distance <= query.bound)
        append(out,
               EndKey::of({0, at, window.query, distance, rises}, at == record.begin + 1).bits);
    };
    for (; at < last; ++at) {
      unsigned next = query.size;
      if (!queries.hamming) {
        next = distance +
               advance(column, query.matches(*records.at(at)), {}).row(query.size - 1).value();
      } else if (at + 1 - record.begin >= query.size) {
        next = query.mismatches(records.at(at + 1));
      }
      keep(next > distance);
      distance = next;
    }
    if (last < stop) keep(true);
    wanted = record.end + 1;
  }
}

__global__ void __launch_bounds__(kBlock)
    mark_runs_kernel(std::span<const std::uint64_t> ends, unsigned* run_starts) {
  const unsigned i = thread_number();
  if (i < ends.size()) run_starts[i] = i != 0 && EndKey{ends[i]}.continues({ends[i - 1]}) ? 0 : i;
}

struct Later {
  __device__ unsigned operator()(unsigned a, unsigned b) const { return max(a, b); }
};

/// What Minima knows. Under Report::all there is nothing.
struct Selection {
  const unsigned* run_starts = nullptr;
  const Slope* before = nullptr;  // For each query, before this step and after it.
  Slope* after = nullptr;
  std::uint64_t origin = 0;
  std::uint64_t first_record = 0;
  bool reports_sites = false;
};

__device__ Slope slope_at(const DeviceRecords& records, const Selection& selection,
                          const std::uint64_t* ends, unsigned i) {
  const auto whole = [&](unsigned number) {
    End end = EndKey{ends[number]}.end();
    end.record = selection.first_record + records.record_at(end.position);
    return end;
  };
  const unsigned start = selection.run_starts[i];
  const End head = whole(start);
  const bool is_first = start == 0 || EndKey{ends[start - 1]}.end().query != head.query;
  Slope slope =
      is_first ? selection.before[head.query] : Slope{}.then(whole(start - 1), selection.origin);
  slope = slope.then(head, selection.origin);
  const End own = EndKey{ends[i]}.end();
  slope.position += own.position - head.position;
  slope.ties = static_cast<std::uint32_t>(
      min(slope.ties + (own.position - head.position), std::uint64_t{own.distance}));
  slope.rises = own.rises;
  return slope;
}

__global__ void __launch_bounds__(kBlock)
    select_kernel(DeviceRecords records, WordQueries queries, std::span<const std::uint64_t> ends,
                  Selection selection, KeyList out) {
  const unsigned i = thread_number();
  if (i >= ends.size()) return;
  const std::uint64_t next = i + 1 < ends.size() ? ends[i + 1] : ~ends[i];
  if (next == ends[i]) return;
  End end = EndKey{ends[i]}.end();
  bool is_gapless = queries.hamming;
  if (selection.run_starts != nullptr) {
    const bool is_last = EndKey{next}.end().query != end.query;
    if (!is_last && !end.rises && end.distance != 0) return;
    const Slope slope = slope_at(records, selection, ends.data(), i);
    if (is_last) selection.after[end.query] = slope;
    if (!slope.is_hit(selection.reports_sites)) return;

    // A site has no gaps if some end of its minimum allows that.
    const WordQuery query = queries[end.query];
    const std::uint64_t room =
        min(end.position - records.extent(slope.record - selection.first_record).begin,
            std::uint64_t{query.size + slope.ties});
    for (unsigned after = 0; selection.reports_sites && !is_gapless && after + query.size <= room;
         ++after) {
      is_gapless = query.mismatches(records.at(end.position - after)) <= end.distance;
      if (is_gapless) end.position -= after;
    }
  }
  append(out, HitKey::of(end, is_gapless).bits);
}

__global__ void __launch_bounds__(kBlock)
    align_kernel(DeviceRecords records, WordQueries queries, const std::uint64_t* hits,
                 bool keeps_text, AlignedRun run) {
  if (thread_number() >= run.count) return;
  const HitKey key{hits[thread_number()]};
  const End end = key.end();
  const WordQuery query = queries[end.query];
  const std::uint64_t record = records.record_at(end.position);
  const std::uint8_t* stop = records.at(end.position);
  const auto m = static_cast<int>(query.size);
  Aligned& hit = run[thread_number()];
  CigarWriter write(hit.characters());
  int length = m;
  if (key.is_gapless()) {
    for (int i = 0; i < m; ++i) write((query.matches(stop[i - m]) >> i & 1) != 0 ? '=' : 'X', 1);
  } else {
    const auto n = static_cast<int>(
        min(end.position - records.extent(record).begin, std::uint64_t{query.size + end.distance}));
    const auto count = [&](int row, int column) {
      int same = 0;
      while (same < min(8, min(m - row, n - column)) &&
             (query.matches(stop[-1 - column - same]) >> (m - 1 - row - same) & 1) != 0)
        ++same;
      return same;
    };
    std::int8_t cells[Diagonals<std::int8_t>::cells(kMaxFinishedEdits)];
    length = Diagonals(m, n, static_cast<int>(end.distance), cells, count).trace(false, write);
  }
  hit = {end.position - length,
         record,
         end.query,
         static_cast<std::uint32_t>(length),
         static_cast<std::uint8_t>(write.finish()),
         static_cast<std::uint8_t>(end.distance),
         0,
         0};
  for (int i = 0; keeps_text && i < length; ++i)
    hit.characters()[hit.cigar_size + i] = static_cast<char>(stop[i - length]);
}

const unsigned* find_run_starts(GpuStep& step, std::span<const std::uint64_t> ends) {
  auto* starts = step.make<unsigned>(ends.size());
  mark_runs_kernel<<<blocks_for(ends.size()), kBlock, 0, step.stream()>>>(ends, starts);
  check_launch();
  std::size_t bytes = 0;
  const auto scan = [&](void* room) {
    check(cub::DeviceScan::InclusiveScan(room, bytes, starts, starts, Later{},
                                         static_cast<unsigned>(ends.size()), step.stream()),
          "to scan the ends");
  };
  scan(nullptr);
  scan(step.make<std::byte>(bytes));
  return starts;
}

}  // namespace

bool finish_hits(GpuStep& step, const Queries& queries, const Batch& batch, Range ends,
                 std::span<const Window> windows, Finisher& finisher) {
  const DeviceRecords& records = step.records();
  const WordQueries tables = place_queries(step, queries);
  const KeyList found =
      step.make_keys(std::min(kGpuEndCapacity, kStepCapacity + 64 * windows.size()));
  verify_kernel<<<blocks_for(windows.size()), kBlock, 0, step.stream()>>>(records, tables, windows,
                                                                          ends, found);
  check_launch();
  const unsigned count = step.read(found.count);
  if (count > found.capacity) return false;
  finisher.load = std::max(static_cast<double>(count) / kGpuEndCapacity,
                           static_cast<double>(windows.size()) / kGpuWindowCapacity);
  if (count == 0) return true;

  const std::span sorted(step.sort(found.keys, count), count);
  Selection selection;
  std::vector<Slope> slopes;
  if (finisher.minima != nullptr) {
    slopes = finisher.minima->slopes;
    selection = {find_run_starts(step, sorted),
                 step.place<Slope>(slopes),
                 step.place<Slope>(slopes),
                 finisher.origin,
                 batch.first_record,
                 queries.options.report == Report::sites};
  }
  const KeyList chosen = step.make_keys(count);
  select_kernel<<<blocks_for(count), kBlock, 0, step.stream()>>>(records, tables, sorted, selection,
                                                                 chosen);
  check_launch();
  const unsigned hits = step.read(chosen.count);
  step.fetch<Slope>(selection.after, slopes);
  const std::uint64_t* keys = step.sort(chosen.keys, hits);
  const bool keeps_text = queries.options.keep_text;
  const auto reach = static_cast<unsigned>(queries.reach);
  const auto fill = [&](std::size_t first, const AlignedRun& run) {
    align_kernel<<<blocks_for(run.count), kBlock, 0, step.stream()>>>(records, tables, keys + first,
                                                                      keeps_text, run);
    check_launch();
  };
  step.deliver(
      hits, CigarWriter::most(std::ranges::max(queries.bounds), reach) + (keeps_text ? reach : 0),
      fill, finisher.sink);
  if (finisher.minima != nullptr) finisher.minima->slopes = std::move(slopes);
  return true;
}

}  // namespace warpcomb::approx::cuda
