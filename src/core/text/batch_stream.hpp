// Gathers records that arrive in pieces into batches of bounded size. Where a record goes on from
// one batch to the next, its last `overlap` letters are in both.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/memory/byte_buffer.hpp"
#include "core/text/batch.hpp"
#include "core/threads.hpp"

namespace warpcomb {

class BatchStream {
 public:
  struct Sizes {
    std::size_t overlap = 0;
    unsigned threads = 1;
    std::size_t buffer = 0;  ///< 0 suits it to the device.
  };
  /// Takes a batch and its position in the whole text. Returns whether the GPU searched it.
  using Scan = std::function<bool(const Batch&, std::uint64_t origin)>;

  BatchStream(Sizes sizes, Scan scan);

  // After finish or any error these throw: results could be missing, or delivered twice.
  void begin_record(std::string_view label);
  void append(std::string_view letters);
  /// The same for each piece; the threads copy them.
  void append(Threads& threads, std::span<const std::string_view> pieces);
  /// Lets `read` write to the buffer, once, and returns how much it did.
  std::size_t append_from(const std::function<std::size_t(std::span<char>)>& read);
  /// Scans the records of a text where they are, after all that came before.
  void add(const Text& text);
  /// Scans what has arrived, without waiting for a full buffer.
  void flush();
  void finish();

 private:
  void check_open() const;
  void check_record();
  std::span<char> make_room();
  void keep(std::span<char> room, std::size_t used);
  [[nodiscard]] std::size_t room() const;
  [[nodiscard]] bool last_record_grew() const;
  void scan(std::uint64_t stop);
  void flush_records();
  void flush_within_record();

  Sizes sizes_;
  Scan scan_;
  std::size_t buffer_size_;
  bool open_ = true;

  ByteBuffer letters_;
  std::vector<std::uint64_t> offsets_{0};
  std::string labels_;
  std::vector<std::size_t> label_offsets_{0};
  std::uint64_t origin_ = 0;
  std::uint64_t first_record_ = 0;
  std::uint64_t skipped_ = 0;
  std::uint64_t first_end_ = 0;  // The letters before it were in the last batch too.
};

}  // namespace warpcomb
