// Bytes from any source, a block at a time, with a look at what comes next.
#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string_view>

#include "core/memory/byte_buffer.hpp"

namespace warpcomb::io {

/// A file, a pipe, a decoder or a member of an archive.
class Source {
 public:
  virtual ~Source() = default;
  /// Gives some bytes, or none at the end. It throws only once it has given all before the fault.
  virtual std::size_t read(char* to, std::size_t size) = 0;
  /// Waits at most so long for read() to have something to give at once.
  virtual bool wait(std::chrono::milliseconds /*most*/) { return true; }
};

/// Reads a Source in blocks.
class BlockReader {
 public:
  static constexpr std::size_t kBlockBytes = std::size_t{128} << 10;

  BlockReader() = default;
  /// If `is_live`, a block is whatever has arrived.
  BlockReader(std::unique_ptr<Source> source, bool is_live, std::size_t block_bytes = kBlockBytes)
      : source_(std::move(source)), is_live_(is_live) {
    block_.resize(block_bytes);
  }

  /// The unread bytes of the current block, or the next block; empty at the end. Unless it is live,
  /// every block but the last is full, so the first shows the start of the file.
  std::string_view peek() {
    if (unread_.empty()) refill();
    return unread_;
  }
  /// The same, but it waits for a full block.
  std::string_view peek_block();
  /// The same, but it never reads.
  [[nodiscard]] std::string_view unread() const { return unread_; }
  void skip(std::size_t bytes) { unread_.remove_prefix(bytes); }

  /// Adds some bytes to the unread ones. Returns false at the end.
  bool read_more();
  /// Adds bytes until `least` are unread, or the end comes. A fault waits until they have been
  /// read.
  void gather(std::size_t least);

  /// Fills `to` and returns `size`, or less at the end.
  std::size_t read(char* to, std::size_t size);

  /// Waits for `least` bytes or the end, and returns how many can then be read without waiting.
  /// That is SIZE_MAX unless it is live.
  std::size_t wait_for(std::size_t least);

  /// As Source::wait, for read_more().
  bool wait(std::chrono::milliseconds most) { return has_ended_ || fault_ || source_->wait(most); }
  /// Whether all has been read, and the writer keeps this waiting. One that is merely a little
  /// slower than the reader counts as pausing a hundred times a second.
  bool is_paused();
  /// `act` is called before peek() waits for a writer that has paused.
  void on_pause(std::function<void()> act) { on_pause_ = std::move(act); }

 protected:
  /// Forgets the unread bytes, for a source that has moved.
  void restart();
  /// Whether the source must be asked for more, and has not failed or ended.
  [[nodiscard]] bool needs_source() const { return unread_.empty() && !has_ended_ && !fault_; }

 private:
  void refill();
  void gather_arrived();

  std::unique_ptr<Source> source_;
  bool is_live_ = false;
  ByteBuffer block_;
  std::string_view unread_;
  bool has_ended_ = false;
  std::exception_ptr fault_;
  std::function<void()> on_pause_;
  bool is_paused_ = false;
  std::chrono::steady_clock::time_point last_pause_ =
      is_live_ ? std::chrono::steady_clock::now() : std::chrono::steady_clock::time_point();
};

}  // namespace warpcomb::io
