// Searches of texts that arrive in pieces.
#include <algorithm>

#include "approx/search.hpp"

namespace warpcomb::approx {
namespace {

// The CPU is quickest while the buffer stays in cache; the GPU needs more to fill it.
constexpr std::size_t kBufferBytesPerThread = std::size_t{2} << 20;
constexpr std::size_t kLargestBuffer = std::size_t{64} << 20;
constexpr std::size_t kBytesPerRecord = 16;
constexpr std::size_t kBufferBytesPerReach = 2048;

}  // namespace

class Stream::State {
 public:
  State(Context& context, std::shared_ptr<const Searcher::State> searcher, HitSink sink,
        std::size_t buffer_size)
      : searcher_(std::move(searcher)),
        search_(context.state(), *searcher_, std::move(sink)),
        reach_(searcher_->queries.reach),
        fixed_size_(buffer_size != 0),
        buffer_size_(fixed_size_ ? buffer_size
                                 : std::min(kLargestBuffer,
                                            std::max(kBufferBytesPerThread * context.threads(),
                                                     kBufferBytesPerReach * reach_))) {
    letters_.reserve(buffer_size_ + reach_);
  }

  void begin_record(std::string_view label) {
    if (room() == 0) flush_records();
    offsets_.push_back(letters_.size());
    labels_ += label;
    label_offsets_.push_back(labels_.size());
  }

  void append(std::string_view letters) {
    if (offsets_.size() == 1) throw Error("a stream needs begin_record before append");
    while (!letters.empty()) {
      if (room() == 0 && offsets_.back() > std::max(offsets_[offsets_.size() - 2], first_end_)) {
        flush_within_record();
      }
      const std::size_t size =
          room() == 0 ? std::min(letters.size(), buffer_size_) : std::min(letters.size(), room());
      letters_ += letters.substr(0, size);
      offsets_.back() = letters_.size();
      letters.remove_prefix(size);
    }
  }

  void finish() {
    flush_records();
    search_.finish();
  }

 private:
  [[nodiscard]] std::size_t room() const {
    // The last record's label outlives a flush, so it does not count.
    const std::size_t records = offsets_.size() - 1;
    const std::size_t labels = records == 0 ? 0 : label_offsets_[records - 1];
    return minus_or_zero(buffer_size_,
                         letters_.size() - first_end_ + labels +
                             minus_or_zero<std::size_t>(records, 1) * kBytesPerRecord);
  }

  void scan(std::uint64_t stop) {
    search_.scan({Bytes::of(letters_),
                  offsets_,
                  {first_end_, stop},
                  first_record_,
                  skipped_,
                  labels_,
                  label_offsets_},
                 origin_);
    if (!fixed_size_ && search_.on_gpu()) buffer_size_ = kLargestBuffer;
  }

  /// Searches the buffer, whose last record is complete, and empties it.
  void flush_records() {
    if (offsets_.size() == 1) return;
    scan(letters_.size() + 1);
    origin_ += letters_.size();
    first_record_ += offsets_.size() - 1;
    first_end_ = skipped_ = 0;
    letters_.clear();
    labels_.clear();
    offsets_ = {0};
    label_offsets_ = {0};
  }

  /// Searches up to the last end, which waits for the letter after it, and keeps its context.
  void flush_within_record() {
    scan(letters_.size());
    const std::size_t record = offsets_.size() - 2;
    const std::size_t dropped = std::max(offsets_[record], minus_or_zero(letters_.size(), reach_));
    skipped_ = (record == 0 ? skipped_ : 0) + dropped - offsets_[record];
    origin_ += dropped;
    first_record_ += record;
    letters_.erase(0, dropped);
    labels_.erase(0, label_offsets_[record]);
    first_end_ = letters_.size();
    offsets_ = {0, letters_.size()};
    label_offsets_ = {0, labels_.size()};
  }

  std::shared_ptr<const Searcher::State> searcher_;
  Search search_;
  std::size_t reach_;
  bool fixed_size_;
  std::size_t buffer_size_;

  std::string letters_;
  std::vector<std::uint64_t> offsets_{0};
  std::string labels_;
  std::vector<std::size_t> label_offsets_{0};
  std::uint64_t origin_ = 0;
  std::uint64_t first_record_ = 0;
  std::uint64_t skipped_ = 0;
  std::uint64_t first_end_ = 0;  // The letters before it are context from the last batch.
};

Stream::Stream(Context& context, const Searcher& searcher, HitSink sink, std::size_t buffer_size)
    : state_(std::make_unique<State>(context, searcher.state_, std::move(sink), buffer_size)) {}

Stream::~Stream() = default;

// A call that throws leaves the stream closed: its hits could be missing or delivered twice.
void Stream::begin_record(std::string_view label) {
  std::unique_ptr<State> state = take_state();
  state->begin_record(label);
  state_ = std::move(state);
}

void Stream::append(std::string_view letters) {
  std::unique_ptr<State> state = take_state();
  state->append(letters);
  state_ = std::move(state);
}

void Stream::finish() { take_state()->finish(); }

std::unique_ptr<Stream::State> Stream::take_state() {
  if (!state_) throw Error("the stream has finished or failed");
  return std::move(state_);
}

}  // namespace warpcomb::approx
