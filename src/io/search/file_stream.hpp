// What the two searches of files share: consecutive inputs feed one stream of records, so that many
// small files are searched together.
#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <string>
#include <utility>

#include "core/state.hpp"
#include "io/sequence/records.hpp"

namespace warpcomb::io {

/// An Error from the patterns, the device or the output, after which no other file is worth trying.
class FatalError : public Error {
 public:
  explicit FatalError(const Error& error) : Error(error) {}
};

template <class Work>
void beyond_recovery(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    throw FatalError(error);
  }
}

/// Adds the rest of an input to the last record of a match::Stream or a match::Replacer.
template <class Stream>
void append_bytes(Threads& threads, Input& input, Stream& stream) {
  std::exception_ptr fault;  // The input's, which spoils no other.
  const auto read = [&](std::span<char> room) -> std::size_t {
    try {
      return input.read_some(threads, room);
    } catch (const Error&) {
      fault = std::current_exception();
      return 0;
    }
  };
  for (std::size_t got = 1; got != 0;) {
    if (input.reads_directly()) {
      beyond_recovery([&] { got = stream.append_from(read); });
    } else {
      const std::string_view block = input.peek();
      beyond_recovery([&] { stream.append(block); });
      input.skip(got = block.size());
    }
  }
  if (fault) std::rethrow_exception(fault);
}

/// The sum of several runs, under the name of the engine that did most.
inline RunInfo joined(const RunInfo& sum, const RunInfo& more) {
  return {more.bytes > sum.bytes || sum.engine.empty() ? more.engine : sum.engine,
          sum.bytes + more.bytes, sum.seconds + more.seconds};
}

/// After an Error from reading an input, it is ready for the next.
template <class Stream>
class FileStream : protected RecordSink {
 public:
  /// Delivers what has been found so far, since the input has paused.
  void pause() {
    if (stream_) stream_->flush();
  }

  /// Delivers the rest. A later input begins a new stream, which numbers its records from 0.
  void finish() {
    if (!stream_) return;
    end_record();
    stream_->finish();
    run_ = joined(run_, context_.last_run());
    stream_.reset();
    files_.clear();
    earlier_records_ += std::exchange(records_, 0);
  }

  /// The file that a record of the current stream came from. `record` must not decrease.
  std::string_view path_of(std::uint64_t record) {
    while (files_.size() > 1 && files_[1].first_record <= record) files_.pop_front();
    return files_.front().path;
  }
  /// The same for records in any order, if path_of is never called.
  [[nodiscard]] std::string_view path_of_any(std::uint64_t record) const {
    return std::ranges::upper_bound(files_, record, {}, &File::first_record)[-1].path;
  }
  /// Those of the finished streams.
  [[nodiscard]] std::uint64_t earlier_records() const { return earlier_records_; }
  /// The runs of the streams that have finished since the last call.
  RunInfo take_run() { return std::exchange(run_, {}); }

 protected:
  explicit FileStream(Context& context) : context_(context) {}

  void begin_file(std::string path) { files_.push_back({std::move(path), records_}); }
  /// Files without a match are not forgotten. If they are many, it is time for a new stream.
  [[nodiscard]] bool is_crowded() const { return files_.size() > std::size_t{1} << 16; }
  virtual void end_record() {}

  void begin_record(std::string_view name, std::uint64_t /*line*/) override {
    if (!stream_) return static_cast<void>(++earlier_records_);
    beyond_recovery([&] {
      end_record();
      stream_->begin_record(name);
    });
    ++records_;
  }
  void append(std::string_view letters) override {
    if (stream_) beyond_recovery([&] { stream_->append(letters); });
  }
  Threads* threads() override { return &context_.state().threads; }

  Context& context_;
  std::unique_ptr<Stream> stream_;  // Null if nothing can match.
  std::uint64_t records_ = 0;

 private:
  struct File {
    std::string path;
    std::uint64_t first_record;
  };

  std::deque<File> files_;
  std::uint64_t earlier_records_ = 0;
  RunInfo run_;
};

}  // namespace warpcomb::io
