// FASTQ and FASTA as whole reads with their headers and qualities, a chunk at a time.
#pragma once

#include <vector>

#include "io/stream/input.hpp"

namespace warpcomb::io {

/// Its reads point into its own bytes.
struct ReadChunk {
  std::vector<char> bytes;
  std::vector<std::string_view> headers;  ///< Without '@' or '>'.
  std::vector<std::string_view> letters;
  std::vector<std::string_view> qualities;  ///< Empty for FASTA.

  [[nodiscard]] std::size_t size() const { return headers.size(); }
};

class ReadChunks {
 public:
  /// Throws unless the input is FASTQ, FASTA or empty.
  explicit ReadChunks(Input& input);

  [[nodiscard]] bool is_fasta() const { return is_fasta_; }
  [[nodiscard]] const std::string& name() const { return input_.name(); }

  /// Takes a few hundred kilobytes of reads, or none at the end.
  void read(ReadChunk& chunk) { read(chunk, 1, kMaxReads); }
  /// Takes `count` reads, unless the end comes first.
  void read_exactly(ReadChunk& chunk, std::size_t count) { read(chunk, count, count); }

 private:
  static constexpr std::size_t kMaxReads = 8192;

  /// The lines of the unparsed bytes.
  class Cursor;

  void read(ReadChunk& chunk, std::size_t least, std::size_t most);
  void read_more(ReadChunk& chunk, std::size_t parsed, std::size_t& filled);
  bool take_fastq(Cursor& cursor, std::string_view header, ReadChunk& chunk) const;
  bool take_fasta(Cursor& cursor, std::string_view header, ReadChunk& chunk) const;
  [[noreturn]] void fail(const Cursor& cursor, std::string_view header,
                         const std::string& cause) const;

  Input& input_;
  bool is_fasta_ = false;
  bool has_ended_ = false;
  std::string rest_;  // What the last chunk left.
  std::uint64_t lines_ = 0;
};

}  // namespace warpcomb::io
