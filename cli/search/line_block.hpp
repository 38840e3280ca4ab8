// A file's bytes, a block of whole lines at a time.
#pragma once

#include <deque>
#include <exception>

#include "core/memory/byte_buffer.hpp"
#include "core/range.hpp"
#include "core/threads.hpp"
#include "io/stream/input.hpp"

namespace warpcomb::cli {

/// Positions are in the file.
class LineBlock {
 public:
  /// grep reads this much at a time, and calls a file binary from the first read with a zero byte.
  static constexpr std::size_t kGrepBuffer = std::size_t{96} << 10;

  struct Rules {
    char line_end = '\n';
    bool has_numbers = false;  ///< Whether lines_before() will be asked.
    /// As in grep: a zero byte makes the file binary, and ends a line.
    bool heeds_zeros = false;
  };
  LineBlock(Threads& threads, Rules rules) : threads_(threads), rules_(rules) {}

  /// From the start of a line, which has so many before it.
  void begin_file(std::uint64_t position = 0, std::uint64_t lines = 0);
  /// Reads the lines of a plain file that end in `piece`, and returns where they begin in lines().
  /// Returns nothing if it is binary, or cut short, or its first line is very long.
  std::optional<std::size_t> load(const io::Input& input, Range piece, std::uint64_t lines_before);
  /// Reads on until a line has ended, and the block is full or the input pauses. Returns false at
  /// the end, or after a fault: then the last line has been given its end. A block is smaller early
  /// in a file if the search `may_stop`.
  bool fill(io::Input& input, bool may_stop);
  /// Forgets the bytes before `position`.
  void drop_before(std::uint64_t position);

  /// The whole ones, from offset() on.
  [[nodiscard]] std::string_view lines() const {
    return std::string_view(bytes_).substr(0, whole_);
  }
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  /// `position` must not decrease.
  std::uint64_t lines_before(std::uint64_t position);

  /// The start of grep's first read with a zero byte, or UINT64_MAX.
  [[nodiscard]] std::uint64_t binary_from() const { return binary_from_; }
  /// What stopped the reading, if anything. The lines before it still count.
  [[nodiscard]] const std::exception_ptr& fault() const { return fault_; }

 private:
  struct Slice {
    Range range;
    std::uint64_t line_ends;
  };

  bool read_lines(io::Input& input, std::size_t wanted);
  std::size_t read_some(io::Input& input, std::size_t size);

  Threads& threads_;
  Rules rules_;
  ByteBuffer bytes_;
  std::size_t whole_ = 0;
  std::uint64_t offset_ = 0;
  std::uint64_t binary_from_ = UINT64_MAX;
  std::exception_ptr fault_;
  std::deque<Slice> slices_;  // Those whose lines the threads have counted.
  std::uint64_t counted_ = 0;
  std::uint64_t lines_ = 0;  // Before counted_.
};

/// The line in which `at` lies, without its end.
Range line_around(std::string_view lines, std::size_t at, char line_end);

}  // namespace warpcomb::cli
