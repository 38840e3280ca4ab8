#include "approx/sites/site_scan.hpp"

#include <algorithm>
#include <atomic>
#include <tuple>

#include "approx/sites/site_aligner.hpp"
#include "approx/tuning.hpp"

namespace warpcomb::approx {
namespace {

template <class T>
void move_parts(std::vector<std::vector<T>>& parts, std::vector<T>& whole) {
  for (std::vector<T>& part : parts) std::ranges::move(part, std::back_inserter(whole));
}

}  // namespace

SiteScan::SiteScan(Context::State& context, std::span<const SitePattern> patterns,
                   const SiteOptions& options)
    : context_(context),
      probes_(patterns, options),
      margin_(probes_.reach + 2 * probes_.options.limits.gaps()),
      suits_gpu_(options.method == Method::automatic && suits_site_sweep(probes_)),
      finder_(context, options.method) {
  const bool wants_gpu = context.device().kind == Device::Kind::cuda;
  if (options.method == Method::reference || (wants_gpu && suits_gpu_)) return;
  if (options.method == Method::automatic && !wants_gpu) flank_first_ = FlankFirst::plan(probes_);
  if (flank_first_) return;
  std::vector<std::string> spellings(probes_.list.size());
  std::ranges::transform(probes_.list, spellings.begin(), &Probe::spelling);
  queries_ =
      std::make_unique<Queries>(spellings, Options{.max_distance = probes_.max_distance,
                                                   .report = Report::all,
                                                   .hamming = probes_.options.limits.gaps() == 0,
                                                   .alphabet = Alphabet::dna,
                                                   .method = options.method});
  plans_ = std::make_unique<Plans>(*queries_, queries_->bounds);
}

std::size_t SiteScan::overlap(std::uint64_t longest) const {
  return std::max(longest, probes_.reach) + 2 * margin_;
}

Range SiteScan::own_starts(const Batch& batch, std::size_t overlap) const {
  const std::uint64_t size = batch.letters.size;
  const std::uint64_t last = batch.offsets.end()[-2];
  const bool goes_on = batch.ends.end <= size;
  return {batch.skipped != 0 ? margin_ : 0, !goes_on                ? size
                                            : size > last + overlap ? size - overlap + margin_
                                                                    : last};
}

bool SiteScan::scan(const Batch& batch, std::uint64_t origin, const Take& take) {
  const auto convert = [](const Aligned& own, Site& site) {
    site.record = own.record;
    site.start = own.start;
    site.end = own.start + own.length;
    site.pattern = own.query / 2;
    site.reverse = own.query % 2 != 0;
    site.edits = {std::uint32_t{own.distance} - own.insertions - own.deletions, own.insertions,
                  own.deletions};
    site.text = own.text();
    site.cigar = own.cigar();
  };
  const auto deliver = [&](const AlignedRun& run) {
    has_delivered_ = true;
    const std::span sites = convert_run(context_.threads, run, aligned_, convert);
    for (std::size_t i = 0; i < sites.size(); ++i) take(fetched_ahead(sites, i));
  };
  return dispatch(batch, origin, take, [&](CudaEngine& engine) {
    scan_on_gpu(engine, batch, {0, batch.letters.size}, {deliver});
  });
}

bool SiteScan::count(const Batch& batch, std::uint64_t origin, std::span<std::uint64_t> counts) {
  const Range starts = own_starts(batch, overlap());
  const std::size_t width = probes_.options.limits.total() + 1;
  const auto take = [&](const Site& site) {
    if (site.start >= starts.begin && site.start < starts.end)
      ++counts[site.pattern * width + site.edits.total()];
  };
  return dispatch(batch, origin, take, [&](CudaEngine& engine) {
    scan_on_gpu(engine, batch, starts, {.counts = counts});
  });
}

bool SiteScan::dispatch(const Batch& batch, std::uint64_t origin, const Take& take,
                        const std::function<void(CudaEngine&)>& on_gpu) {
  Run run(context_, Run::Resumed{});
  has_delivered_ = false;
  const auto estimate = [&] {
    const auto letters = static_cast<double>(batch.letters.size);
    const double seconds = flank_first_ ? letters * flank_first_->ns_per_letter * 1e-9 : 0;
    // Processors differ fourfold in this scan, so its own pace counts once that is known.
    const bool is_known = flank_first_ && timed_letters_ >= kLettersForPace;
    return Estimate{letters, is_known ? letters * timed_seconds_ / timed_letters_ : seconds,
                    seconds / kThreadsPerGpu};
  };
  const Job job{batch.letters.device, suits_gpu_ ? Runs::anywhere : Runs::on_cpu, estimate,
                [this] { return !has_delivered_; }};
  const bool was_on_gpu = run.dispatch(job, [&](int device) {
    if (device == Bytes::kHost) {
      scan_in_steps(run, batch, take);
      return finder_.on_gpu();
    }
    const std::unique_ptr<CudaEngine> engine = cuda_engine(context_, device);
    if (!filter_) filter_.emplace(probes_);
    run.set_engine((filter_->index_pays(batch.letters.size)
                        ? "flanks, then an index of halves on "
                        : "flanks, then bit-sliced automata on ") +
                   std::string(engine->name()));
    on_gpu(*engine);
    return true;
  });
  run.set_bytes(origin + batch.letters.size);
  return was_on_gpu;
}

// Each step is sized to half fill the GPU's list, if its candidates are as dense as the last one's.
// NOLINTBEGIN(bugprone-unchecked-optional-access): dispatch() has made the filter.
void SiteScan::scan_on_gpu(CudaEngine& engine, const Batch& batch, Range starts,
                           const SiteOutput& output) {
  const auto longest = static_cast<std::uint64_t>(
      std::min<double>(batch.letters.on_host() ? kMaxPieceBytes / 2 : 1U << kSweptStartBits,
                       1e9 * kMaxGpuStepSeconds / filter_->ns_per_letter() + 1));
  for (std::uint64_t begin = starts.begin; begin < starts.end;) {
    context_.threads.poll();
    const Range step{begin, begin + std::min({starts.end - begin, longest, longest_step_})};
    const std::optional<std::size_t> candidates =
        engine.find_sites(probes_, *filter_, batch, step, output);
    has_delivered_ |= candidates && !output.counts.empty();
    longest_step_ = std::max<std::uint64_t>(
        candidates ? step.size() * kGpuWindowCapacity / (2 * *candidates + 1) : step.size() / 8, 1);
    if (candidates) begin = step.end;
  }
}
// NOLINTEND(bugprone-unchecked-optional-access)

void SiteScan::scan_in_steps(Run& run, const Batch& given, const Take& take) {
  std::string copy;
  Batch batch = given;
  if (!batch.letters.on_host()) batch.letters = Bytes::of(copy = context_.download(batch.letters));
  if (!plans_) {
    run.set_engine(!flank_first_ ? "reference on cpu"
                   : flank_first_->indexes.empty()
                       ? "flanks, then bit-sliced automata on " + context_.describe_cpu()
                       : "flanks, then a multi-index on " + context_.describe_cpu());
  }
  std::vector<Found> found;
  const std::uint64_t stop = batch.letters.size + 1;
  for (std::uint64_t begin = 0; begin < stop;) {
    context_.threads.poll();
    Range step{begin, std::min(stop, begin + longest_step_)};
    const std::size_t before = found.size();
    if (!(plans_         ? step_by_ends(run, batch, step, found)
          : flank_first_ ? step_by_flanks(batch, step, found)
                         : step_everywhere(batch, step, found))) {
      longest_step_ = std::max<std::uint64_t>(step.size() / 8, 1);
      continue;
    }
    if (found.size() - before < kSiteCapacity / 4 && step.size() == longest_step_)
      longest_step_ *= 2;
    begin = step.end;
    release(found, begin == stop ? stop : minus_or_zero(begin, 2 * probes_.reach + kMaxSiteGaps),
            take);
  }
}

bool SiteScan::step_by_flanks(const Batch& batch, Range anchors, std::vector<Found>& found) {
  if (anchors.size() == 1) return step_everywhere(batch, anchors, found);
  std::vector<std::vector<Found>> parts(ceil_div(anchors.size(), kHammingPartLetters));
  std::atomic<std::size_t> count = 0;
  const Clock::time_point start = Clock::now();
  context_.threads.parallel_for(parts.size(), [&](std::size_t i) {
    if (count > kSiteCapacity || !flank_first_) return;
    const std::uint64_t first = anchors.begin + i * kHammingPartLetters;
    std::vector<Candidate> candidates;
    flank_first_->find({batch.letters.data, batch.letters.size},
                       {first, std::min(anchors.end, first + kHammingPartLetters)}, candidates);
    count += candidates.size();
    if (count <= kSiteCapacity) align(batch, candidates, parts[i]);
  });
  if (count > kSiteCapacity) return false;
  timed_letters_ += static_cast<double>(anchors.size());
  timed_seconds_ += seconds_since(start) * static_cast<double>(std::min<std::size_t>(
                                               parts.size(), context_.threads.count()));
  move_parts(parts, found);
  return true;
}

// A site's spelling is within the distance at its end. If that is the body's, gaps leave a choice
// of anchors.
bool SiteScan::step_by_ends(Run& run, const Batch& batch, Range& ends, std::vector<Found>& found) {
  Step step{ends, plans_.get()};
  const std::optional<FoundEnds> hits = finder_.find(run, batch, step, {});
  ends = step.range;
  if (!hits || (hits->ends.size() > kSiteCapacity && ends.size() > 1)) return false;
  const Edits& limits = probes_.options.limits;
  std::vector<Candidate> candidates;
  for (const End& end : hits->ends) {
    const Probe& probe = probes_.list[end.query];
    const std::size_t body = probe.body.size();
    const std::size_t back = probe.leftwards ? queries_->list[end.query].size() - body : body;
    const std::size_t most = back + (probe.leftwards ? 0 : limits.deletions);
    const std::size_t least =
        minus_or_zero<std::size_t>(back, probe.leftwards ? 0 : limits.insertions);
    std::uint64_t anchor = minus_or_zero(end.position, most);
    if (!candidates.empty() && candidates.back().probe == end.query)
      anchor = std::max(anchor, candidates.back().anchor + 1);
    for (; anchor + least <= end.position; ++anchor) candidates.push_back({anchor, end.query});
  }
  std::vector<std::vector<Found>> parts(ceil_div(candidates.size(), kSiteTaskCandidates));
  context_.threads.parallel_for(parts.size(), [&](std::size_t i) {
    const auto rest = std::span(candidates).subspan(i * kSiteTaskCandidates);
    align(batch, rest.first(std::min(rest.size(), kSiteTaskCandidates)), parts[i]);
  });
  move_parts(parts, found);
  return true;
}

bool SiteScan::step_everywhere(const Batch& batch, Range anchors, std::vector<Found>& found) {
  if (anchors.size() > 1 && anchors.size() * probes_.list.size() > kSiteCapacity) return false;
  std::vector<Candidate> candidates;
  for (std::uint64_t anchor = anchors.begin; anchor < anchors.end; ++anchor) {
    for (std::uint32_t i = 0; i < probes_.list.size(); ++i) candidates.push_back({anchor, i});
  }
  align(batch, candidates, found);
  return true;
}

void SiteScan::align(const Batch& batch, std::span<const Candidate> candidates,
                     std::vector<Found>& found) const {
  std::vector<std::uint16_t> table(probes_.table_cells());
  std::string operations(probes_.reach, '\0');
  std::string cigar(probes_.longest_cigar(), '\0');
  const ProbeTables tables = probes_.tables(kInPlace);
  for (const auto& [anchor, probe] : candidates) {
    // An anchor between two records belongs to both.
    for (std::size_t record = batch.record_at(anchor);
         record < batch.records() && batch.offsets[record] <= anchor;) {
      const std::uint64_t first = batch.offsets[record];
      const std::uint64_t stop = batch.offsets[record + 1];
      SiteAligner aligner(tables, probe, {batch.letters.data + first, stop - first}, table.data());
      if (const Placement place = aligner.place(anchor - first); place.length != 0) {
        Site site{
            record,         first + place.start, first + place.start + place.length, probe / 2,
            probe % 2 != 0, place.edits,         std::string(place.length, '\0')};
        aligner.write_text(place, site.text.data());
        site.cigar.assign(cigar.data(),
                          aligner.write_cigar(place, operations.data(), cigar.data()));
        found.push_back({std::move(site), anchor});
      }
      record = stop == anchor ? batch.record_at(anchor + 1) : batch.records();
    }
  }
}

// Two steps by ends may find one site.
void SiteScan::release(std::vector<Found>& found, std::uint64_t before, const Take& take) {
  using Key = std::tuple<std::uint64_t, std::uint64_t, std::uint32_t, bool, std::uint64_t>;
  std::vector<std::pair<Key, std::size_t>> order;
  std::vector<Found> later;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Site& site = found[i].site;
    if (site.start < before) {
      order.push_back({{site.start, site.end, site.pattern, site.reverse, found[i].anchor}, i});
    } else {
      later.push_back(std::move(found[i]));
    }
  }
  std::ranges::sort(order);
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (i == 0 || order[i].first != order[i - 1].first) take(found[order[i].second].site);
  }
  found = std::move(later);
}

}  // namespace warpcomb::approx
