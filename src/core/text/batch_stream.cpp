#include "core/text/batch_stream.hpp"

#include <algorithm>
#include <utility>

#include "core/host_device.hpp"

namespace warpcomb {
namespace {

// The CPU is quickest while the buffer stays in cache; the GPU needs more to fill it.
constexpr std::size_t kBufferBytesPerThread = std::size_t{2} << 20;
constexpr std::size_t kLargestBuffer = std::size_t{64} << 20;
constexpr std::size_t kBytesPerRecord = 16;
constexpr std::size_t kBufferBytesPerOverlap = 2048;

}  // namespace

BatchStream::BatchStream(Sizes sizes, Scan scan)
    : sizes_(sizes), scan_(std::move(scan)), buffer_size_(sizes.buffer) {
  if (buffer_size_ == 0) {
    buffer_size_ = std::min(kLargestBuffer, std::max(kBufferBytesPerThread * sizes.threads,
                                                     kBufferBytesPerOverlap * sizes.overlap));
  }
  letters_.reserve(buffer_size_ + sizes.overlap);
}

void BatchStream::begin_record(std::string_view label) {
  check_open();
  if (room() == 0) flush_records();
  offsets_.push_back(letters_.size());
  labels_ += label;
  label_offsets_.push_back(labels_.size());
}

void BatchStream::append(std::string_view letters) {
  check_record();
  while (!letters.empty()) {
    const std::span<char> room = make_room();
    const std::size_t size = letters.copy(room.data(), room.size());
    keep(room, size);
    letters.remove_prefix(size);
  }
}

std::size_t BatchStream::append_from(const std::function<std::size_t(std::span<char>)>& read) {
  check_record();
  const std::span<char> room = make_room();
  try {
    const std::size_t size = read(room);
    keep(room, size);
    return size;
  } catch (...) {
    keep(room, 0);
    throw;
  }
}

std::span<char> BatchStream::make_room() {
  if (room() == 0 && last_record_grew()) flush_within_record();
  const std::size_t size = room() == 0 ? buffer_size_ : room();
  letters_.resize(letters_.size() + size);
  return {letters_.data() + letters_.size() - size, size};
}

void BatchStream::keep(std::span<char> room, std::size_t used) {
  letters_.resize(letters_.size() - room.size() + used);
  offsets_.back() = letters_.size();
}

void BatchStream::check_record() {
  check_open();
  if (offsets_.size() > 1) return;
  open_ = false;
  throw Error("a stream needs begin_record before append");
}

void BatchStream::append(Threads& threads, std::span<const std::string_view> pieces) {
  std::vector<std::size_t> places;
  while (!pieces.empty()) {
    append(pieces.front());
    pieces = pieces.subspan(1);
    places.clear();
    std::size_t size = letters_.size();
    for (const std::size_t most = size + room();
         places.size() < pieces.size() && size + pieces[places.size()].size() <= most;)
      places.push_back(std::exchange(size, size + pieces[places.size()].size()));
    if (places.empty()) continue;
    letters_.resize(size);
    offsets_.back() = size;
    open_ = false;
    threads.parallel_for(places.size(), [&](std::size_t i) {
      pieces[i].copy(letters_.data() + places[i], SIZE_MAX);
    });
    open_ = true;
    pieces = pieces.subspan(places.size());
  }
}

void BatchStream::add(const Text& text) {
  check_open();
  WholeBatch batch(text);
  flush_records();
  batch.first_record = first_record_;
  open_ = false;
  if (batch.records() != 0) scan_(batch, origin_);
  open_ = true;
  origin_ += batch.letters.size;
  first_record_ += batch.records();
}

void BatchStream::flush() {
  check_open();
  if (offsets_.size() > 1 && last_record_grew()) flush_within_record();
}

void BatchStream::finish() {
  check_open();
  flush_records();
  open_ = false;
}

void BatchStream::check_open() const {
  if (!open_) throw Error("the stream has finished or failed");
}

std::size_t BatchStream::room() const {
  // The last record outlives a flush, so its label and offset do not count.
  const std::size_t complete = minus_or_zero<std::size_t>(offsets_.size(), 2);
  return minus_or_zero(buffer_size_, letters_.size() - first_end_ + label_offsets_[complete] +
                                         complete * kBytesPerRecord);
}

bool BatchStream::last_record_grew() const {
  return offsets_.back() > std::max(offsets_[offsets_.size() - 2], first_end_);
}

void BatchStream::scan(std::uint64_t stop) {
  open_ = false;
  const bool on_gpu = scan_({Bytes::of(letters_),
                             offsets_,
                             {first_end_, stop},
                             first_record_,
                             skipped_,
                             labels_,
                             label_offsets_},
                            origin_);
  open_ = true;
  if (on_gpu && sizes_.buffer == 0) buffer_size_ = kLargestBuffer;
}

/// Scans the buffer, whose last record is complete, and empties it.
void BatchStream::flush_records() {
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

/// Scans the buffer, whose last record may go on, and keeps the overlap.
void BatchStream::flush_within_record() {
  scan(letters_.size());
  const std::size_t record = offsets_.size() - 2;
  const std::size_t dropped =
      std::max(offsets_[record], minus_or_zero(letters_.size(), sizes_.overlap));
  skipped_ = (record == 0 ? skipped_ : 0) + dropped - offsets_[record];
  origin_ += dropped;
  first_record_ += record;
  letters_.drop_front(dropped);
  labels_.erase(0, label_offsets_[record]);
  first_end_ = letters_.size();
  offsets_ = {0, letters_.size()};
  label_offsets_ = {0, labels_.size()};
}

}  // namespace warpcomb
