// Sites whose patterns share their flanks. The sweep names candidates, and a thread places each.
// Unless they are only counted, the sites' keys are sorted, and a thread aligns and spells each.
#include "approx/cuda/common.cuh"
#include "approx/cuda/jobs.hpp"
#include "approx/sites/site_aligner.hpp"
#include "approx/tuning.hpp"

namespace warpcomb::approx::cuda {
namespace {

constexpr unsigned kSiteCells =
    (PatternSlices::kMaxRows + 1) * (PatternSweep::kMaxGaps + 1) * (PatternSweep::kMaxGaps + 1);

/// It sorts as sites do. The start counts from the step's first, and the anchor from the start.
struct SiteKey {
  static constexpr unsigned kLengthBits = 6;
  static_assert(kSweptStartBits + kSweptProbeBits + 2 * kLengthBits == 64);
  static_assert(kMaxSweptSiteLength < 1U << kLengthBits);

  static __device__ SiteKey of(std::uint64_t start, unsigned length, unsigned probe,
                               std::uint64_t anchor) {
    return {((start << kLengthBits | length) << kSweptProbeBits | probe) << kLengthBits | anchor};
  }
  [[nodiscard]] __device__ std::uint64_t start() const { return bits >> (64 - kSweptStartBits); }
  [[nodiscard]] __device__ unsigned probe() const {
    return (bits >> kLengthBits) % (1U << kSweptProbeBits);
  }
  [[nodiscard]] __device__ unsigned anchor() const { return bits % (1U << kLengthBits); }

  std::uint64_t bits;
};

/// Takes the sites that are placed: their keys, or if there are `counts`, only their number.
struct SiteList {
  KeyList keys{};
  unsigned* counts = nullptr;  ///< As SiteOutput::counts.
};

__global__ void __launch_bounds__(kBlock)
    place_sites_kernel(DeviceRecords records, const __grid_constant__ ProbeTables probes,
                       std::span<const Window> candidates, Range starts, SiteList out) {
  if (thread_number() >= candidates.size()) return;
  const auto [anchor, unused, probe] = candidates[thread_number()];
  std::uint16_t table[kSiteCells];
  // An anchor between two records belongs to both.
  for (std::uint64_t record = records.record_at(anchor);;) {
    const Range extent = records.extent(record);
    const Placement site =
        SiteAligner(probes, probe, {records.at(extent.begin), extent.size()}, table)
            .place(anchor - extent.begin);
    const std::uint64_t start = extent.begin + site.start;
    if (site.length != 0 && start >= starts.begin && start < starts.end) {
      if (out.counts != nullptr) {
        atomicAdd(out.counts + probe / 2 * (probes.limits.total() + 1) + site.edits.total(), 1);
      } else {
        append(out.keys,
               SiteKey::of(start - starts.begin, site.length, probe, anchor - start).bits);
      }
    }
    const std::uint64_t next = extent.end == anchor ? records.record_at(anchor + 1) : record;
    if (next == record) return;
    record = next;
  }
}

__global__ void __launch_bounds__(kBlock)
    spell_sites_kernel(DeviceRecords records, const __grid_constant__ ProbeTables probes,
                       const std::uint64_t* keys, std::uint64_t first_start, AlignedRun run) {
  if (thread_number() >= run.count) return;
  const SiteKey key{keys[thread_number()]};
  const std::uint64_t start = first_start + key.start();
  const std::uint64_t record = records.record_at(start + 1);
  const Range extent = records.extent(record);
  std::uint16_t table[kSiteCells];
  char operations[kMaxSweptSiteLength];
  SiteAligner aligner(probes, key.probe(), {records.at(extent.begin), extent.size()}, table);
  const Placement site = aligner.place(start + key.anchor() - extent.begin);
  Aligned& row = run[thread_number()];
  row = {start,
         record,
         key.probe(),
         site.length,
         static_cast<std::uint8_t>(aligner.write_cigar(site, operations, row.characters())),
         static_cast<std::uint8_t>(site.edits.total()),
         static_cast<std::uint8_t>(site.edits.insertions),
         static_cast<std::uint8_t>(site.edits.deletions)};
  aligner.write_text(site, row.characters() + row.cigar_size);
}

}  // namespace

std::optional<std::size_t> find_sites(GpuStep& step, const Probes& probes, const SiteFilter& filter,
                                      DeviceText text, Range starts, const SiteOutput& output) {
  const DeviceRecords& records = step.records();
  const std::uint64_t origin = records.first_letter;
  const Range anchors{starts.begin, std::min(starts.end + probes.reach, origin + text.size + 1)};
  const auto capacity = static_cast<unsigned>(
      std::min(anchors.size() * probes.list.size(),
               starts.size() == 1 ? std::size_t{UINT32_MAX} : kGpuWindowCapacity));
  const Job job{step.stream(),
                step.multiprocessors(),
                text,
                {},
                {step.make<Window>(capacity), step.make_counter(), capacity, anchors, origin}};
  const Range own{anchors.begin - origin, anchors.end - origin};
  const DeviceSweep sweep(filter.sweep, step.placer());
  if (filter.index_pays(own.size())) {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): only an index that exists pays.
    look_up_halves(step, job, own, sweep, *filter.index);
  } else {
    sweep_patterns(job, own, sweep);
  }
  const unsigned candidates = step.read(job.out.count);
  if (candidates > capacity) return std::nullopt;
  if (candidates == 0) return 0;

  const ProbeTables tables = probes.tables(step.placer());
  const auto place = [&](const SiteList& list) {
    place_sites_kernel<<<blocks_for(candidates), kBlock, 0, step.stream()>>>(
        records, tables, {job.out.windows, candidates}, starts, list);
    check_launch();
  };
  if (!output.counts.empty()) {
    std::vector<unsigned> counts(output.counts.size());
    auto* on_gpu = step.make_zeros<unsigned>(counts.size());
    place({.counts = on_gpu});
    step.fetch<unsigned>(on_gpu, counts);
    std::ranges::transform(output.counts, counts, output.counts.begin(), std::plus());
    return candidates;
  }
  const KeyList sites = step.make_keys(2 * std::size_t{candidates});
  place({sites});
  const unsigned count = step.read(sites.count);
  const std::uint64_t* keys = step.sort(sites.keys, count);
  const auto fill = [&](std::size_t first, const AlignedRun& run) {
    spell_sites_kernel<<<blocks_for(run.count), kBlock, 0, step.stream()>>>(
        records, tables, keys + first, starts.begin, run);
    check_launch();
  };
  step.deliver(count, probes.longest_cigar() + probes.reach, fill, output.sink);
  return candidates;
}

}  // namespace warpcomb::approx::cuda
