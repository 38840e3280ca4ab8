#include "approx/search.hpp"

#include <algorithm>
#include <ranges>

#include "approx/alone.hpp"
#include "approx/hits/deliver.hpp"
#include "approx/tuning.hpp"

namespace warpcomb::approx {
namespace {

bool suits_finisher(const Queries& queries) {
  const auto fits = [&queries](const Query& query) {
    const std::uint32_t bound = queries.bounds[&query - queries.list.data()];
    return query.words() == 1 && bound < query.size() && bound <= kMaxFinishedEdits;
  };
  return queries.options.method == Method::automatic && !queries.keeps_best() &&
         queries.list.size() <= 1U << kFinishedQueryBits && std::ranges::all_of(queries.list, fits);
}

}  // namespace

Search::Search(Context::State& context, const Searcher::State& searcher, HitSink sink,
               HitRunSink runs)
    : context_(context),
      queries_(searcher.queries),
      plans_(searcher.plans),
      gpu_may_finish_(suits_finisher(queries_)),
      runs_(std::move(runs)),
      ordered_sink_(std::move(sink)),
      sink_(std::ref(ordered_sink_)),
      leaders_(queries_.keeps_best() ? std::make_unique<Leaders>(queries_) : nullptr),
      stepper_(searcher.plans, leaders_.get()),
      finder_(context, queries_.options.method) {
  const Report report = queries_.options.report;
  if (report == Report::minima || report == Report::sites)
    minima_ = std::make_unique<Minima>(queries_.list.size(), report == Report::sites);
  if (const std::uint64_t edits = std::ranges::max(queries_.bounds);
      report == Report::sites && edits != 0) {
    order_ = std::make_unique<HitOrder>(edits * (queries_.characters ? kLongestCharacter : 1),
                                        std::move(sink_));
    sink_ = [this](const Hit& hit, std::string_view label) { order_->add(hit, label); };
  }
  if (leaders_) held_ = std::make_unique<BestEnds>(context.threads, queries_, sink_);
}

void Search::scan(const Batch& batch, std::uint64_t origin, Speller speller) {
  Run run(context_, Run::Resumed{});
  speller_ = std::move(speller);
  if (queries_.options.report == Report::best_overall) {
    for (const std::uint32_t letters_per_edit : kProbeLettersPerEdit)
      probe(run, batch, letters_per_edit);
  }
  const std::vector<std::size_t> cuts = cut_by_records(batch);
  if (!cuts.empty() && finder_.stays_on_cpu(run, batch, {batch.ends, &plans_})) {
    scan_by_records(run, batch, cuts, origin);
  } else {
    scan_by_steps(run, batch, origin);
  }
  if (order_) release_settled(batch, origin);
  run.set_bytes(origin + batch.letters.size);
}

/// The first record of each task, and the last record, which like record 0 may be incomplete.
std::vector<std::size_t> Search::cut_by_records(const Batch& batch) const {
  const unsigned threads = context_.threads.count();
  if (threads == 1 || leaders_ || queries_.reach > kMaxRecordTaskReach ||
      !batch.letters.on_host() || batch.letters.size < threads * kRecordTaskLetters ||
      batch.records() < 3)
    return {};
  const std::size_t last = batch.records() - 1;
  std::vector<std::size_t> cuts{1};
  while (cuts.back() < last) {
    const std::uint64_t first = batch.offsets[cuts.back()];
    cuts.push_back(std::min(last, batch.record_at(first + kRecordTaskLetters) + 1));
    const std::uint64_t letters = batch.offsets[cuts.back()] - first;
    // A part of one end could hold any number of hits.
    if (letters > 2 * kRecordTaskLetters || letters == 0) return {};
  }
  return cuts;
}

void Search::scan_by_records(Run& run, const Batch& batch, std::span<const std::size_t> cuts,
                             std::uint64_t origin) {
  const auto part = [&batch](std::size_t first, std::size_t stop) {
    Batch some = batch.part(first, stop - first);
    some.ends = {std::max(batch.ends.begin, batch.offsets[first]),
                 std::min(batch.ends.end, batch.offsets[stop] + 1)};
    return some;
  };
  scan_by_steps(run, part(0, 1), origin);
  for (std::size_t count = 0; cuts.size() > 1; cuts = cuts.subspan(count)) {
    count = std::min<std::size_t>(cuts.size() - 1, 8 * context_.threads.count());
    std::vector<std::optional<std::vector<Hit>>> found(count);
    context_.threads.parallel_for(count, [&](std::size_t i) {
      found[i] = search_records(context_, plans_, part(cuts[i], cuts[i + 1]), speller_);
    });
    for (std::size_t i = 0; const std::optional<std::vector<Hit>>& hits : found) {
      ++i;
      if (order_) order_->release();
      if (!hits) {
        scan_by_steps(run, part(cuts[i - 1], cuts[i]), origin);
        continue;
      }
      pass_ordered(batch, *hits);
    }
  }
  scan_by_steps(run, part(cuts[0], batch.records()), origin);
  finder_.note_cpu_step(run, {{0, kRecordTaskLetters}, &plans_});
}

void Search::scan_by_steps(Run& run, const Batch& batch, std::uint64_t origin) {
  for (std::uint64_t begin = batch.ends.begin; begin < batch.ends.end;) {
    context_.threads.poll();
    Step step = stepper_.next(batch, begin, origin);
    if (step.range.size() == 1) {
      take_single_end(run, batch, step, origin);
    } else if (!take_step(run, batch, step, origin)) {
      stepper_.note_overflow(step);
      continue;
    }
    begin = step.range.end;
  }
}

// A later hit ends before this batch does only if its minimum has begun.
void Search::release_settled(const Batch& batch, std::uint64_t origin) {
  const std::size_t last = batch.records() - 1;
  const std::uint64_t size = batch.letters.size;
  if (batch.ends.end > size) return order_->release();
  const std::uint64_t record = batch.first_record + last;
  const std::uint64_t at =
      std::max(batch.offsets[last], size - std::min(size, minima_->open_ends(origin + size)));
  order_->release(record,
                  speller_ ? speller_(record, {at, at}).start : batch.within_record(last, at));
}

void Search::finish() {
  const Run run(context_, Run::Resumed{});
  if (held_) held_->release();
  if (order_) order_->release();
}

bool Search::take_step(Run& run, const Batch& batch, Step& step, std::uint64_t origin) {
  Finisher finisher{minima_.get(), origin, [&](const AlignedRun& hits) {
                      finisher.has_delivered = true;
                      deliver_aligned(batch, step.range, hits);
                    }};
  const bool may_finish =
      gpu_may_finish_ && !speller_ && step.range.end < std::uint64_t{1} << kFinishedPositionBits;
  std::optional<FoundEnds> found =
      finder_.find(run, batch, step, speller_, may_finish ? &finisher : nullptr);
  if (!found) return false;
  stepper_.note_success(step,
                        finisher.load + static_cast<double>(found->ends.size()) / kStepCapacity);
  if (minima_) minima_->select(found->ends, origin);
  if (leaders_) {
    leaders_->select(found->ends);
    held_->add(batch, step.range, *found);
  } else {
    deliver(context_.threads, queries_, batch, found->letters, found->ends, sink_);
  }
  return true;
}

// They come in order. Only near a step's edges can those of another step come between them.
void Search::deliver_aligned(const Batch& batch, Range ends, const AlignedRun& run) {
  context_.threads.poll();
  const auto convert = [&](const Aligned& own, Hit& hit) {
    hit.record = batch.first_record + own.record;
    hit.start = batch.within_record(own.record, own.start);
    hit.end = hit.start + own.length;
    hit.pattern = queries_.list[own.query].pattern;
    hit.reverse = queries_.list[own.query].reverse;
    hit.distance = own.distance;
    hit.cigar = own.cigar();
    if (queries_.options.keep_text) hit.text = own.text();
  };
  const std::span hits = convert_run(context_.threads, run, aligned_, convert);
  const auto count_before = [&](std::uint64_t end) {
    const auto numbers = std::views::iota(std::size_t{0}, run.count);
    const auto is_before = [&](std::size_t i) { return run[i].start + run[i].length < end; };
    return static_cast<std::size_t>(std::ranges::partition_point(numbers, is_before) -
                                    numbers.begin());
  };
  const auto pass_edge = [&](std::span<const Hit> some) {
    for (const Hit& hit : some) sink_(hit, batch.label(hit.record - batch.first_record));
  };
  const std::size_t first = count_before(ends.begin);
  const std::size_t stop =
      std::max(first, count_before(minus_or_zero<std::uint64_t>(ends.end, kMaxFinishedEdits)));
  pass_edge(hits.first(first));
  if (stop != first) {
    if (order_) order_->release();
    pass_ordered(batch, hits.subspan(first, stop - first));
  }
  pass_edge(hits.subspan(stop));
}

void Search::pass_ordered(const Batch& batch, std::span<const Hit> hits) {
  if (runs_) return runs_(hits);
  for (std::size_t i = 0; i < hits.size(); ++i)
    ordered_sink_(fetched_ahead(hits, i), batch.label(hits[i].record - batch.first_record));
}

// Any number of empty records can share a position, so there the step is divided by record.
void Search::take_single_end(Run& run, const Batch& batch, Step& step, std::uint64_t origin) {
  const std::size_t at_once = std::max<std::size_t>(1, kStepCapacity / 4 / queries_.list.size());
  for (std::size_t first = batch.record_at(step.range.begin);
       first < batch.records() && batch.offsets[first] < step.range.end; first += at_once) {
    take_step(run, batch.part(first, std::min(at_once, batch.records() - first)), step, origin);
  }
}

// A long pattern usually has a close match. Seeds find it at little cost, and its distance then
// bounds the real search from the first letter on.
void Search::probe(Run& run, const Batch& batch, std::uint32_t letters_per_edit) {
  if (queries_.options.method != Method::automatic) return;
  Bounds bounds(queries_.list.size(), kSkip);
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const Query& query = queries_.list[i];
    const std::uint32_t close = query.size() / letters_per_edit;
    const std::uint32_t known = leaders_->least(query.pattern, query.reverse, 0);
    if (close >= kMinProbeEdits && std::min(known, queries_.bounds[i]) > 2 * close) {
      bounds[i] = close;
    }
  }
  if (batch.ends.size() == 1 || std::ranges::count(bounds, kSkip) == std::ssize(bounds)) return;
  const Plans plans(queries_, std::move(bounds));
  Step step{batch.ends, &plans};
  if (std::optional<FoundEnds> found = finder_.find(run, batch, step, speller_))
    leaders_->select(found->ends);
}

}  // namespace warpcomb::approx
