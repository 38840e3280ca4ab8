// The GPU's engine: moves the text, queues the filters, and finishes their windows or hands them to
// the host. Where prose or a repeat lets so many windows of a query pass that the host would be
// slow to verify them, a second pass computes that query's whole table.
#include "approx/engine.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "approx/cuda/device_plan.hpp"
#include "approx/cuda/jobs.hpp"
#include "approx/sites/probes.hpp"
#include "approx/tuning.hpp"
#include "core/cuda/workspace.hpp"
#include "warpcomb/approx/barcodes.hpp"

namespace warpcomb::approx {
namespace {

/// The bit planes of one text, kept while searches use the same classes.
class SlicedText {
 public:
  /// Without `memory`, the planes have their own, and outlast the call.
  explicit SlicedText(DeviceBuffer* memory = nullptr)
      : planes_(memory != nullptr ? *memory : own_) {}

  const uint4* planes(const cuda::Job& job, const ClassTable& table) {
    if (table_ != table) {
      table_.reset();
      const std::size_t tiles = ceil_div(job.text.size, cuda::kTileLetters);
      cuda::slice_text(job.stream, job.text, table,
                       planes_.reserve<uint4>(tiles * cuda::kTileQuads * 4));
      table_ = table;
    }
    return planes_.as<uint4>();
  }

  void forget() { table_.reset(); }

 private:
  DeviceBuffer own_;
  DeviceBuffer& planes_;
  std::optional<ClassTable> table_;
};

/// What comes back with the count, which is all that most searches have.
struct FirstWindows {
  unsigned count;
  std::array<Window, kMinFinishedWindows> windows;
};

struct Scratch {
  explicit Scratch(Gpu& owner) : gpu(owner) {}

  Gpu& gpu;
  DeviceBuffer tables;
  DeviceBuffer count;
  DeviceBuffer& between_strips = gpu.add_buffer();
  DeviceBuffer& stretches = gpu.add_buffer();
  SlicedText piece{&gpu.add_buffer()};
  DeviceBuffer& windows = gpu.add_buffer();
  PinnedBuffer first_windows;
  PinnedBuffer fetched;
};

void queue_filters(const Queries& queries, const cuda::DevicePlan& plan, const cuda::Job& job,
                   SlicedText& sliced, Scratch& scratch) {
  cuda::Job with_context = job;
  with_context.last_letters.begin = minus_or_zero(job.last_letters.begin, queries.reach);
  for (const SeedTables& tables : plan.seeds) cuda::find_seeds(with_context, tables);
  for (const cuda::SlicedGroup& group : plan.sliced) {
    cuda::sweep_sliced(job, sliced.planes(job, queries.letters.class_table()), group);
  }
  for (const cuda::DeviceSweep& sweep : plan.hamming)
    cuda::sweep_patterns(job, {job.last_letters.begin + 1, job.last_letters.end + 1}, sweep);
  for (const auto& query : plan.bit_vectors)
    cuda::sweep_bit_vectors(job, query, scratch.between_strips);
  for (const auto& query : plan.tables) cuda::sweep_wscan(job, query, scratch.between_strips);
}

void queue_pieces(Gpu& gpu, Threads& threads, const Queries& queries, const cuda::DevicePlan& plan,
                  Bytes letters, const cuda::Job& whole) {
  auto& scratch = gpu.scratch<Scratch>(gpu);
  // Each piece starts on a multiple of 16, and with its context just fills its last tile.
  const std::uint64_t piece_size =
      letters.on_host() ? std::clamp(std::bit_ceil(queries.reach * kPieceLettersPerReach),
                                     kMinPieceBytes, kMaxPieceBytes)
                        : kMaxPieceBytes;
  std::vector<Range> pieces;
  for (std::uint64_t at = whole.last_letters.begin; at < whole.last_letters.end;
       at = pieces.back().end) {
    const std::uint64_t origin = minus_or_zero(at, queries.reach) / 16 * 16;
    pieces.push_back({origin, std::min(whole.last_letters.end, origin + piece_size)});
  }
  gpu.for_each_piece(threads, letters, pieces, [&](std::size_t i, const std::uint8_t* on_device) {
    cuda::Job job = whole;
    job.text = {on_device, pieces[i].size()};
    job.last_letters = {(i == 0 ? whole.last_letters.begin : pieces[i - 1].end) - pieces[i].begin,
                        pieces[i].size()};
    job.out.origin = pieces[i].begin;
    scratch.piece.forget();
    queue_filters(queries, plan, job, scratch.piece, scratch);
  });
}

/// Counts the windows that the plan's filters leave of `ends`. As many as there is capacity for are
/// then in Scratch::windows.
std::size_t run_filters(Gpu& gpu, Threads& threads, const Queries& queries, const Plan& plan,
                        const Batch& batch, Range ends, unsigned capacity) {
  if (!plan.filters()) return 0;
  auto& scratch = gpu.scratch<Scratch>(gpu);
  const cuda::DevicePlan device_plan = cuda::upload_plan(gpu, queries, plan, scratch.tables);
  const cuda::Job job{gpu.stream(),
                      gpu.multiprocessors(),
                      {batch.letters.data, batch.letters.size},
                      {minus_or_zero<std::uint64_t>(ends.begin, 1), ends.end - 1},
                      {scratch.windows.reserve<Window>(capacity),
                       scratch.count.reserve<unsigned>(1), capacity, ends}};
  check(cudaMemsetAsync(job.out.count, 0, sizeof(unsigned), job.stream), "to clear a counter");
  check(cudaMemsetAsync(job.out.windows, 0, sizeof FirstWindows::windows, job.stream),
        "to clear the first windows");
  if (batch.derived != nullptr) {
    if (!*batch.derived) *batch.derived = std::make_shared<SlicedText>();
    queue_filters(queries, device_plan, job, *static_cast<SlicedText*>(batch.derived->get()),
                  scratch);
  } else {
    queue_pieces(gpu, threads, queries, device_plan, batch.letters, job);
  }
  auto* first = scratch.first_windows.reserve<FirstWindows>(1);
  check(cudaMemcpyAsync(&first->count, job.out.count, sizeof first->count, cudaMemcpyDeviceToHost,
                        job.stream),
        "to read a counter");
  gpu.transfer(job.out.windows, sizeof first->windows, first->windows.data());
  return first->count;
}

/// The whole queries for which a second pass, over `letters` letters, is worth its time.
std::vector<Suffix> crowded_queries(const Queries& queries, const Bounds& bounds, const Plan& plan,
                                    std::span<const Window> windows, double letters, bool on_host) {
  std::vector<double> verifying(bounds.size());
  for (const Window& window : windows) {
    verifying[window.query] += kGpuCosts.false_window(
        queries.list[window.query].size(), bounds[window.query], window.end - window.begin);
  }
  for (const Suffix& suffix : plan.bit_vectors)
    if (suffix.rows == queries.list[suffix.query].size()) verifying[suffix.query] = 0;

  std::vector<Suffix> crowded;
  double saved = 0;
  for (std::uint32_t query = 0; query < bounds.size(); ++query) {
    const std::uint32_t size = queries.list[query].size();
    const double gain = kFalseShare * verifying[query] - kPassNanoseconds -
                        letters * round_up(size, 64U) * kGpuCosts.bit_vector_cell;
    if (gain <= 0) continue;
    crowded.push_back({query, size, bounds[query]});
    saved += gain;
  }
  if (on_host && saved < letters * kUploadNanoseconds) crowded.clear();
  return crowded;
}

class GpuEngine final : public OnCurrentGpu<CudaEngine> {
 public:
  using OnCurrentGpu::OnCurrentGpu;

  bool filter(const Queries& queries, const Bounds& bounds, const Plan& plan, const Batch& batch,
              Range ends, std::vector<Window>& windows) override {
    const bool may_finish = finisher_ != nullptr && plan.unfiltered.empty();
    const std::size_t count = run_filters(gpu_, threads_, queries, plan, batch, ends,
                                          may_finish ? kGpuWindowCapacity : kStepCapacity);
    if (may_finish && count <= kGpuWindowCapacity && finishing_pays(batch, ends, count)) {
      cuda::GpuStep step(gpu_, *this, batch,
                         Range{minus_or_zero(ends.begin, queries.reach),
                               std::min<std::uint64_t>(ends.end, batch.letters.size)});
      const Window* found = gpu_.scratch<Scratch>(gpu_).windows.as<Window>();
      return cuda::finish_hits(step, queries, batch, ends, {found, count}, *finisher_);
    }
    // Bases are filtered exactly, so a second pass would leave as many.
    if (may_finish && count > kStepCapacity && queries.letters.nucleotides()) return false;
    const bool fits = collect(count, windows);
    if (queries.options.method != Method::automatic) return fits;
    const std::vector<Suffix> crowded = crowded_queries(
        queries, bounds, plan, windows, static_cast<double>(ends.size()), batch.letters.on_host());
    if (crowded.empty()) return fits;

    // After an overflow the other queries' windows are incomplete too.
    Bounds others = bounds;
    for (const Suffix& whole : crowded) others[whole.query] = kSkip;
    Plan second = fits ? Plan{} : make_plan(queries, others, Processor::gpu);
    second.bit_vectors.insert(second.bit_vectors.end(), crowded.begin(), crowded.end());
    std::erase_if(windows,
                  [&](const Window& window) { return !fits || others[window.query] == kSkip; });
    return collect(run_filters(gpu_, threads_, queries, second, batch, ends, kStepCapacity),
                   windows);
  }

  const std::uint8_t* gather(Bytes letters, std::span<const Excerpts::Stretch> stretches) override {
    const std::uint64_t total = stretches.back().copy + stretches.back().size;
    if (total == 0) return nullptr;
    auto& scratch = gpu_.scratch<Scratch>(gpu_);
    auto* list = scratch.stretches.reserve<Excerpts::Stretch>(std::bit_ceil(stretches.size()));
    auto* copy = scratch.fetched.reserve<std::uint8_t>(std::bit_ceil(total + (1U << 20)));
    gpu_.place(stretches, scratch.stretches);
    cuda::copy_stretches(gpu_.stream(), letters.data, list, stretches.size(), total, copy);
    gpu_.synchronize();
    return copy;
  }

  void finish_with(Finisher& finisher) override { finisher_ = &finisher; }

  std::optional<std::size_t> find_sites(const Probes& probes, const SiteFilter& filter,
                                        const Batch& batch, Range starts,
                                        const SiteOutput& output) override {
    const std::uint64_t margin = probes.reach + probes.options.limits.gaps();
    const Range letters{
        minus_or_zero(starts.begin, margin),
        std::min<std::uint64_t>(starts.end + probes.reach + margin, batch.letters.size)};
    cuda::GpuStep step(gpu_, *this, batch, letters);
    return cuda::find_sites(step, probes, filter, {step.records().letters, letters.size()}, starts,
                            output);
  }

  void assign_barcodes(const BarcodeSet& barcodes, const Batch& reads, Assignment* to) override {
    for (std::size_t first = 0, stop = 0; first < reads.records(); first = stop) {
      threads_.poll();
      stop = std::clamp(reads.record_at(reads.offsets[first] + kMaxPieceBytes / 2), first + 1,
                        std::min(reads.records(), first + kGpuStepReads));
      cuda::GpuStep step(gpu_, *this, reads, cuda::GpuStep::Records{{first, stop}});
      cuda::assign_barcodes(step, barcodes, {to + first, to + stop});
    }
  }

 private:
  /// Letters in host memory must be sent again, and all at once.
  [[nodiscard]] bool finishing_pays(const Batch& batch, Range ends, std::size_t windows) const {
    if (windows <= kMinFinishedWindows) return false;
    if (!batch.letters.on_host()) return true;
    return ends.size() <= 2 * kMaxPieceBytes &&
           static_cast<double>(windows) * kHostWindowNanoseconds >
               static_cast<double>(ends.size()) * kUploadNanoseconds;
  }

  /// Appends the windows of the latest filters. False if there are too many, of which it then
  /// appends some.
  bool collect(std::size_t count, std::vector<Window>& windows) {
    if (count == 0) return true;
    auto& scratch = gpu_.scratch<Scratch>(gpu_);
    const auto& first = scratch.first_windows.as<FirstWindows>()->windows;
    if (count <= first.size()) {
      windows.insert(windows.end(), first.begin(), first.begin() + count);
    } else {
      const std::vector all = fetch(scratch.windows.as<Window>(), std::min(count, kStepCapacity));
      windows.insert(windows.end(), all.begin(), all.end());
    }
    return windows.size() <= kStepCapacity && count <= kStepCapacity;
  }

  Finisher* finisher_ = nullptr;
};

}  // namespace

std::unique_ptr<CudaEngine> cuda_engine(Context::State& context, int device) {
  return std::make_unique<GpuEngine>(context.gpu(device), context.threads);
}

}  // namespace warpcomb::approx
