// Pairs the primers' sites. They arrive in order of start, and each that points rightwards waits
// until every partner within reach has come.
#include "warpcomb/approx/pcr.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <tuple>
#include <unordered_map>

#include "approx/sites/site_scan.hpp"
#include "core/messages.hpp"

namespace warpcomb::approx {
namespace {

/// Pair i has patterns 2 i and 2 i + 1.
std::vector<SitePattern> primer_patterns(std::span<const PrimerPair> pairs,
                                         const PcrOptions& options) {
  if (pairs.empty()) throw Error("there are no primers");
  if (options.max_length == 0 || options.max_length > kMaxAmpliconLength)
    throw Error(fmt::format("the longest amplicon must have from 1 to {} bases, not {}",
                            kMaxAmpliconLength, options.max_length));
  if (options.indels && options.max_distance > kMaxSiteGaps)
    throw Error(fmt::format("with indels a primer can have at most {} edits", kMaxSiteGaps));
  std::vector<SitePattern> patterns;
  for (const PrimerPair& pair : pairs) {
    for (const std::string& primer : {pair.forward, pair.reverse}) {
      if (primer.empty()) throw Error("the primer is empty");
      check_bases("primer", primer);
      if (options.max_distance >= primer.size())
        throw Error(
            fmt::format("the primer {} has too few bases for so many edits", quote(primer)));
      const std::size_t cut = minus_or_zero<std::size_t>(primer.size(), options.exact_3prime);
      patterns.push_back({primer.substr(0, cut), {primer.substr(cut)}});
    }
  }
  return patterns;
}

SiteOptions primer_options(const PcrOptions& options) {
  const std::uint32_t gaps = options.indels ? options.max_distance : 0;
  return {{options.max_distance, gaps, gaps}, options.max_distance, true, options.method};
}

std::string other_strand(std::string letters) {
  std::ranges::reverse(letters);
  for (char& letter : letters) {
    if (const std::uint8_t set = base_set(letter); set != kNoBase)
      letter = static_cast<char>(kComplements[set] | (letter & kLowerCaseBit));
  }
  return letters;
}

class AmpliconStream final : public BatchedStream {
 public:
  AmpliconStream(Context& context, std::span<const PrimerPair> pairs, const PcrOptions& options,
                 AmpliconSink sink, std::size_t buffer_size)
      : context_(context.state()),
        options_(options),
        scan_(context.state(), primer_patterns(pairs, options), primer_options(options)),
        sink_(std::move(sink)),
        slack_(options.circular && options.indels ? 4 * options.max_distance : 0) {
    batches_ =
        std::make_unique<BatchStream>(BatchStream::Sizes{overlap(), context.threads(), buffer_size},
                                      std::bind_front(&AmpliconStream::scan, this));
  }

  void begin_record(std::string_view label) override {
    close_circle();
    BatchedStream::begin_record(label);
    is_open_ = true;
  }
  void append(std::string_view letters) override {
    BatchedStream::append(letters);
    length_ += letters.size();
    if (options_.circular)
      head_ += letters.substr(0, options_.max_length + 2 * slack_ - head_.size());
  }
  void add(const Text& text) override {
    const WholeBatch batch(text);
    const std::string copy = text.letters.on_host() ? "" : context_.download(text.letters);
    const char* letters =
        text.letters.on_host() ? reinterpret_cast<const char*>(text.letters.data) : copy.data();
    for (std::size_t i = 0; i < batch.records(); ++i) {
      begin_record({});
      append({letters + batch.offsets[i], letters + batch.offsets[i + 1]});
    }
  }
  void finish() override {
    close_circle();
    BatchedStream::finish();
  }

 private:
  struct Binding {
    std::uint64_t record, start, end;
    std::uint32_t primer, distance;
  };

  [[nodiscard]] std::size_t overlap() const { return scan_.overlap(options_.max_length); }

  /// A circle is searched as the record followed by its own start.
  void close_circle() {
    if (!options_.circular || !is_open_) return;
    circles_.push_back(std::exchange(length_, 0));
    const std::string head = std::exchange(head_, {});
    std::size_t left = std::min<std::uint64_t>(circles_.back(), options_.max_length) + 2 * slack_;
    for (; left != 0 && !head.empty(); left -= std::min(left, head.size()))
      BatchedStream::append(std::string_view(head).substr(0, left));
  }

  bool scan(const Batch& batch, std::uint64_t origin) {
    for (; first_circle_ < batch.first_record && !circles_.empty(); ++first_circle_)
      circles_.pop_front();
    const Range starts = scan_.own_starts(batch, overlap());
    const bool on_gpu = scan_.scan(batch, origin, [&](const Site& site) {
      while (!lefts_.empty() && lefts_.front().start + options_.max_length <= site.start)
        pair_first_start(batch);
      const Binding binding{site.record, site.start, site.end, site.pattern, site.edits.total()};
      if (site.reverse) {
        std::deque<Binding>& own = rights_[site.pattern];
        drop_before(own, lefts_.empty() ? site.start : lefts_.front().start);
        own.push_back(binding);
      } else if (site.start >= starts.begin && site.start < starts.end) {
        lefts_.push_back(binding);
      }
    });
    while (!lefts_.empty()) pair_first_start(batch);
    rights_.clear();
    return on_gpu;
  }

  static void drop_before(std::deque<Binding>& bindings, std::uint64_t start) {
    while (!bindings.empty() && bindings.front().start < start) bindings.pop_front();
  }

  void pair_first_start(const Batch& batch) {
    const Binding first = lefts_.front();
    std::vector<Amplicon> found;
    for (; !lefts_.empty() && lefts_.front().start == first.start; lefts_.pop_front()) {
      const Binding& left = lefts_.front();
      const auto partners = rights_.find(left.primer ^ 1);
      if (partners == rights_.end()) continue;
      drop_before(partners->second, left.start);
      const bool reverse = left.primer % 2 != 0;
      for (const Binding& right : partners->second) {
        if (right.record != left.record || right.start >= left.start + options_.max_length) break;
        if (right.end < left.end || right.end > left.start + options_.max_length) continue;
        found.push_back({batch.first_record + left.record, left.start, right.end, left.primer / 2,
                         reverse, (reverse ? right : left).distance,
                         (reverse ? left : right).distance});
      }
    }
    const auto place = [](const Amplicon& a) { return std::tuple(a.end, a.pair, a.reverse); };
    std::ranges::sort(found, {}, [&place](const Amplicon& a) {
      return std::tuple(place(a), a.forward_distance + a.reverse_distance, a.forward_distance);
    });
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (i == 0 || place(found[i]) != place(found[i - 1])) report(batch, found[i]);
    }
  }

  void report(const Batch& batch, Amplicon amplicon) const {
    const std::size_t record = amplicon.record - batch.first_record;
    const std::uint64_t length = amplicon.end - amplicon.start;
    const char* letters = reinterpret_cast<const char*>(batch.letters.data) + amplicon.start;
    amplicon.start = batch.within_record(record, amplicon.start);
    // With indels, a site at the very start may be a cut form of one that crosses the origin.
    if (amplicon.start < slack_) return;
    if (amplicon.record - first_circle_ < circles_.size()) {
      const std::uint64_t circle = circles_[amplicon.record - first_circle_];
      if (amplicon.start >= circle + slack_ || length > circle) return;
      amplicon.start %= circle;
    }
    amplicon.end = amplicon.start + length;
    if (options_.keep_text) amplicon.text.assign(letters, length);
    if (amplicon.reverse) amplicon.text = other_strand(std::move(amplicon.text));
    sink_(amplicon, batch.label(record));
  }

  Context::State& context_;
  PcrOptions options_;
  SiteScan scan_;
  AmpliconSink sink_;
  std::deque<Binding> lefts_;
  std::unordered_map<std::uint32_t, std::deque<Binding>> rights_;  // By primer.

  std::uint64_t slack_;
  bool is_open_ = false;
  std::uint64_t length_ = 0;           // Of the record begun last,
  std::string head_;                   // and its first letters.
  std::deque<std::uint64_t> circles_;  // The lengths of the records from first_circle_ on.
  std::uint64_t first_circle_ = 0;
};

}  // namespace

std::unique_ptr<RecordStream> stream_amplicons(Context& context, std::span<const PrimerPair> pairs,
                                               const PcrOptions& options, AmpliconSink sink,
                                               std::size_t buffer_size) {
  return std::make_unique<AmpliconStream>(context, pairs, options, std::move(sink), buffer_size);
}

}  // namespace warpcomb::approx
