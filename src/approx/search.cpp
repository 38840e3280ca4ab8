#include "approx/search.hpp"

#include <algorithm>
#include <tuple>

#include "approx/align.hpp"
#include "approx/sliced.hpp"
#include "core/clock.hpp"
#include "core/gpu_access.hpp"

namespace warpcomb::approx {
namespace {

// Searching for the best, a short first step sets a bound, and each longer step lowers it.
constexpr std::uint64_t kFirstStep = std::uint64_t{1} << 12;
constexpr std::uint64_t kStepGrowth = 16;

constexpr double kLongestGpuSeconds = 0.25;  // A step on the GPU cannot be interrupted.
constexpr double kThreadsPerGpu = 150;       // How many CPU threads filter as fast as a GPU.
constexpr double kGpuCallSeconds = 1e-4;
constexpr double kUploadSecondsPerLetter = 1 / 40e9;
constexpr double kCopySecondsPerLetter = 1 / 8e9;  // Into pinned memory, by one thread.

constexpr std::size_t kLettersAlignedAtOnce = std::size_t{1} << 22;
constexpr std::size_t kLettersPerAlignTask = std::size_t{1} << 12;

}  // namespace

Search::Search(Context::State& context, const Searcher::State& searcher, HitSink sink)
    : context_(context),
      queries_(searcher.queries),
      given_plans_(searcher.plans),
      sink_(std::move(sink)) {
  const Method method = queries_.options.method;
  if (method == Method::wscan && context.device().kind == Device::Kind::cpu) {
    throw Error("the method wscan runs on a GPU, but the device is cpu");
  }
  if (method == Method::wscan) context.gpu();
  if (queries_.options.report == Report::minima)
    minima_ = std::make_unique<Minima>(queries_.list.size());
  if (queries_.keeps_best()) {
    leaders_ = std::make_unique<Leaders>(queries_);
    held_ = std::make_unique<HeldHits>(queries_, sink_);
  }
  context_.last_run = {};
}

void Search::scan(const Batch& batch, std::uint64_t origin) {
  const auto started = Clock::now();
  if (queries_.options.report == Report::best_overall) {
    for (const std::uint32_t letters_per_edit : {40U, 12U}) probe(batch, letters_per_edit);
  }
  for (std::uint64_t begin = batch.ends.begin; begin < batch.ends.end;) {
    context_.threads.poll();
    Step step = next_step(batch, begin, origin);
    std::optional<FoundEnds> found = run(batch, step);
    if (!found) {
      longest_step_ = std::max<std::uint64_t>(step.range.size() / 8, 1);
      continue;
    }
    if (found->ends.size() < kStepCapacity / 4 && step.range.size() == longest_step_) {
      longest_step_ *= 2;
    }
    if (minima_) minima_->select(found->ends, origin);
    if (leaders_) leaders_->select(found->ends);
    deliver(batch, *found);
    begin = step.range.end;
  }
  context_.last_run.bytes = origin + batch.letters.size;
  context_.last_run.seconds += seconds_since(started);
}

void Search::finish() {
  if (held_) held_->release();
}

Search::Step Search::next_step(const Batch& batch, std::uint64_t begin, std::uint64_t origin) {
  Step step{{begin, std::min(batch.ends.end, begin + longest_step_)}, &given_plans_};
  const bool overall = queries_.options.report == Report::best_overall;
  if (!overall && (!leaders_ || queries_.options.max_distance)) return step;

  const std::size_t record = batch.record_at(begin);
  std::uint64_t searched = origin + begin;
  if (!overall) {
    // A record's best so far bounds only that record. Short records go together, unbounded.
    const auto is_long = [&](std::size_t r) {
      return batch.offsets[r + 1] - batch.offsets[r] > kFirstStep * kStepGrowth;
    };
    if (!is_long(record) || begin == batch.offsets[record] || begin == batch.offsets[record + 1]) {
      std::size_t next = record;
      while (next < batch.records() && batch.offsets[next] < step.range.end &&
             (!is_long(next) || begin == batch.offsets[next + 1])) {
        ++next;
      }
      step.range.end = std::min(step.range.end, batch.offsets[next] + 1);
      return step;
    }
    step.range.end = std::min(step.range.end, batch.offsets[record + 1]);
    searched = begin - batch.offsets[record] + (record == 0 ? batch.skipped : 0);
  }

  Bounds bounds = queries_.bounds;
  bool loose = false;
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const Query& query = queries_.list[i];
    bounds[i] = std::min(
        bounds[i], leaders_->least(query.pattern, query.reverse, batch.first_record + record));
    loose |= bounds[i] > query.size() / 8;
  }
  if (loose) {
    const std::uint64_t size = std::max({kFirstStep, 2 * queries_.reach, searched * kStepGrowth});
    step.range.end = std::min(step.range.end, begin + size);
  }
  step.plans = &plans_within(std::move(bounds));
  return step;
}

const Plans& Search::plans_within(Bounds bounds) {
  if (bounds == given_plans_.bounds()) return given_plans_;
  if (!lowered_plans_ || lowered_plans_->bounds() != bounds) {
    lowered_plans_ = std::make_unique<Plans>(queries_, std::move(bounds));
  }
  return *lowered_plans_;
}

// A long pattern usually has a close match. Seeds find it at little cost, and its distance then
// bounds the real search from the first letter on.
void Search::probe(const Batch& batch, std::uint32_t letters_per_edit) {
  constexpr std::uint32_t kFewestEdits = 5;
  if (queries_.options.method != Method::automatic) return;
  Bounds bounds(queries_.list.size(), kSkip);
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const Query& query = queries_.list[i];
    const std::uint32_t close = query.size() / letters_per_edit;
    const std::uint32_t known = leaders_->least(query.pattern, query.reverse, 0);
    if (close >= kFewestEdits && std::min(known, queries_.bounds[i]) > 2 * close) {
      bounds[i] = close;
    }
  }
  if (std::ranges::count(bounds, kSkip) == std::ssize(bounds)) return;
  const Plans plans(queries_, std::move(bounds));
  Step step{batch.ends, &plans};
  if (std::optional<FoundEnds> found = run(batch, step)) leaders_->select(found->ends);
}

Gpu* Search::choose_gpu(const Batch& batch, const Step& step) {
  if (!batch.letters.on_host()) return &context_.gpu(batch.letters.device);
  if (queries_.options.method == Method::reference) return nullptr;
  if (queries_.options.method == Method::wscan) return &context_.gpu();
  double saving = 0;
  if (context_.device().kind == Device::Kind::automatic) {
    const auto letters = static_cast<double>(step.range.size());
    const double threads = context_.threads.count();
    const double on_cpu = step.plans->on(Processor::cpu).seconds_per_letter / threads;
    const double upload = std::max(kUploadSecondsPerLetter, kCopySecondsPerLetter / threads);
    if (letters * (on_cpu - upload) < kGpuCallSeconds) return nullptr;
    const double on_gpu = std::max(upload, on_cpu * threads / kThreadsPerGpu);
    saving = letters * (on_cpu - on_gpu) - kGpuCallSeconds;
  }
  return context_.gpu_pays(saving) ? &context_.gpu() : nullptr;
}

/// May shorten the step.
std::optional<FoundEnds> Search::run(const Batch& batch, Step& step) {
  Gpu* gpu = choose_gpu(batch, step);
  on_gpu_ = gpu != nullptr;
  const Plan& plan = step.plans->on(on_gpu_ ? Processor::gpu : Processor::cpu);
  if (on_gpu_ &&
      plan.seconds_per_letter * static_cast<double>(step.range.size()) > kLongestGpuSeconds) {
    const auto letters = static_cast<std::uint64_t>(kLongestGpuSeconds / plan.seconds_per_letter);
    step.range.end =
        std::min(step.range.end, step.range.begin + std::max(letters, 1024 * queries_.reach));
  }
  const auto started = Clock::now();
  std::optional<FoundEnds> found = find_ends(context_.threads, gpu, *step.plans, batch, step.range);
  if (const double seconds = seconds_since(started); seconds >= slowest_step_) {
    slowest_step_ = seconds;
    context_.last_run.engine = describe(plan, gpu, step.range.size());
  }
  return found;
}

std::string Search::describe(const Plan& plan, const Gpu* gpu, std::uint64_t letters) const {
  if (queries_.options.method == Method::reference) return "reference on cpu";
  if (gpu != nullptr) return plan.describe(true) + " on " + name_of(*gpu);
  const bool slices = !plan.sliced.empty() && slicing_pays(plan.sliced[0], letters, sliced_lanes());
  return plan.describe(slices) + " on cpu (" + context_.describe_cpu() + ")";
}

void Search::deliver(const Batch& batch, FoundEnds& found) {
  std::vector<End>& ends = found.ends;
  const auto before = [](const End& a, const End& b) {
    return std::tie(a.position, a.record, a.query) < std::tie(b.position, b.record, b.query);
  };
  if (!std::ranges::is_sorted(ends, before)) std::ranges::sort(ends, before);

  const auto align = [&](Aligner& aligner, const End& end) {
    const Query& query = queries_.list[end.query];
    const std::size_t record = end.record - batch.first_record;
    const std::uint64_t first = batch.offsets[record];
    const auto text = found.letters[{
        std::max(first, minus_or_zero<std::uint64_t>(end.position, query.size() + end.distance)),
        end.position}];
    Alignment alignment = queries_.options.hamming
                              ? aligner.align_gapless(query.letters, text)
                              : aligner.align(query.letters, text, end.distance);
    const std::uint64_t stop = end.position - first + (record == 0 ? batch.skipped : 0);
    return Hit{end.record,    stop - alignment.length,   stop, query.pattern, end.distance,
               query.reverse, std::move(alignment.cigar)};
  };

  const std::size_t per_task = std::max<std::size_t>(1, kLettersPerAlignTask / queries_.reach);
  const std::size_t at_once = std::clamp<std::size_t>(
      kLettersAlignedAtOnce / queries_.reach, context_.threads.count(), std::size_t{1} << 15);
  std::vector<Hit> hits;
  for (std::size_t done = 0; done < ends.size(); done += at_once) {
    hits.resize(std::min(at_once, ends.size() - done));
    context_.threads.parallel_for(ceil_div(hits.size(), per_task), [&](std::size_t task) {
      Aligner aligner(queries_.letters);
      for (std::size_t i = task * per_task; i < std::min(hits.size(), (task + 1) * per_task); ++i) {
        hits[i] = align(aligner, ends[done + i]);
      }
    });
    for (const Hit& hit : hits) {
      const std::string_view label = batch.label(hit.record - batch.first_record);
      held_ ? held_->add(hit, label) : sink_(hit, label);
    }
  }
}

}  // namespace warpcomb::approx
