// Finds each read's barcode: with a Panel on the CPU's threads, or on a GPU.
#include <algorithm>
#include <bit>
#include <numeric>

#include "approx/engine.hpp"
#include "approx/records/barcode_set.hpp"
#include "approx/records/panel.hpp"
#include "approx/tuning.hpp"
#include "core/text/iupac.hpp"

namespace warpcomb::approx {
namespace {

std::vector<std::uint32_t> first_numbers(std::size_t count) {
  std::vector<std::uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

void check_read(std::uint64_t size) {
  if (size > INT32_MAX) throw Error("a read is too long to sort");
}

}  // namespace

class Demultiplexer::State {
 public:
  State(std::span<const std::string> barcodes, const BarcodeOptions& options)
      : is_reference_(options.method == Method::reference),
        set_(barcodes, options),
        tables_(set_.tables(kInPlace)),
        panel_(set_.queries, first_numbers(set_.entries.size()),
               set_.at_either_end ? Extent::substring : Extent::prefix) {
    for (std::size_t i = 0; i < set_.entries.size(); ++i)
      panel_.set_bound(i, set_.entries[i].bound);
  }

  void assign(std::span<const std::string_view> reads, Assignment* to) const {
    Buffers buffers;
    // Reads begin in few ways, so a cache of their starts spares most of the scans.
    std::vector<std::pair<std::string_view, Assignment>> recent(
        set_.at_either_end ? 0 : std::bit_ceil(std::min<std::size_t>(2 * reads.size(), 1 << 14)));
    for (const std::string_view read : reads) {
      check_read(read.size());
      if (set_.at_either_end) {
        *to++ = choose(read, buffers);
        continue;
      }
      const std::string_view head = read.substr(0, set_.window);
      auto& [known, result] = recent[std::hash<std::string_view>{}(head) & (recent.size() - 1)];
      if (known != head) result = choose(known = head, buffers);
      *to = result;
      to++->end = static_cast<std::uint32_t>(read.size());
    }
  }

  void assign(Context::State& context, const Batch& reads, Assignment* to) const {
    Run run(context, reads.letters.size);
    const Job job{reads.letters.device, is_reference_ ? Runs::on_cpu : Runs::anywhere,
                  [&] { return estimate(reads); }};
    run.dispatch(job, [&](int device) {
      if (device == Bytes::kHost) {
        share(context, reads, to);
        return run.set_engine(is_reference_ ? "reference on cpu"
                                            : "Myers bit-vectors on " + context.describe_cpu());
      }
      for (std::size_t i = 0; reads.letters.size > INT32_MAX && i < reads.records(); ++i)
        check_read(reads.offsets[i + 1] - reads.offsets[i]);
      const std::unique_ptr<CudaEngine> engine = cuda_engine(context, device);
      engine->assign_barcodes(set_, reads, to);
      run.set_engine("bit-sliced Myers on " + std::string(engine->name()));
    });
  }

 private:
  struct Buffers {
    std::vector<Panel::Near> near;
    std::vector<std::uint8_t> letters;
  };

  [[nodiscard]] Estimate estimate(const Batch& reads) const {
    const std::uint64_t letters = std::min(reads.letters.size, reads.records() * set_.window);
    const double seconds = static_cast<double>(letters * (set_.at_either_end ? 2 : 1)) *
                           static_cast<double>(round_up<std::size_t>(set_.entries.size(), 16)) *
                           kPanelLetterNanoseconds * 1e-9;
    return {static_cast<double>(reads.letters.size), seconds, seconds / kThreadsPerGpu};
  }

  void share(Context::State& context, const Batch& reads, Assignment* to) const {
    const std::string copy = reads.letters.on_host() ? "" : context.download(reads.letters);
    const char* letters =
        reads.letters.on_host() ? reinterpret_cast<const char*>(reads.letters.data) : copy.data();
    context.threads.parallel_for(
        ceil_div(reads.records(), kBarcodeTaskReads), [&](std::size_t task) {
          const std::size_t first = task * kBarcodeTaskReads;
          std::vector<std::string_view> own(std::min(kBarcodeTaskReads, reads.records() - first));
          for (std::size_t i = 0; i < own.size(); ++i)
            own[i] = {letters + reads.offsets[first + i], letters + reads.offsets[first + i + 1]};
          assign(own, to + first);
        });
  }

  Assignment choose(std::string_view read, Buffers& buffers) const {
    BarcodeChoice choice(tables_, Bytes::of(read).data, static_cast<std::uint32_t>(read.size()));
    buffers.near.clear();
    for (unsigned which = 0; which < choice.ends(); ++which) {
      const ReadEnd end = choice.end(which);
      if (is_reference_) {
        for (std::uint32_t query = 0; query < set_.entries.size(); ++query)
          choice.offer(query, choice.measure(query, end).distance);
        continue;
      }
      buffers.letters.resize(end.size);
      for (std::uint32_t i = 0; i < end.size; ++i) buffers.letters[i] = kCodes[end[i] % kNoBase];
      panel_.scan(buffers.letters, buffers.near);
    }
    for (const auto& [query, distance] : buffers.near) choice.offer(query, distance);
    return choice.finish();
  }

  bool is_reference_;
  BarcodeSet set_;
  BarcodeTables tables_;
  Panel panel_;
};

Demultiplexer::Demultiplexer(std::span<const std::string> barcodes, const BarcodeOptions& options)
    : state_(std::make_shared<State>(barcodes, options)) {}

std::vector<Assignment> Demultiplexer::assign(std::span<const std::string_view> reads) const {
  std::vector<Assignment> all(reads.size());
  state_->assign(reads, all.data());
  return all;
}

void Demultiplexer::assign(Context& context, const Text& reads, std::span<Assignment> to) const {
  const WholeBatch batch(reads);
  if (to.size() != batch.records()) throw Error("there must be room for one assignment a read");
  state_->assign(context.state(), batch, to.data());
}

}  // namespace warpcomb::approx
