// Reads a large FASTA file on many threads. Each takes a slice, and joins its lines. They know only
// plain letters and headers, and leave whatever else there is to the one reader that knows it all.
#pragma once

#include "core/range.hpp"
#include "core/threads.hpp"
#include "io/sequence/join_lines.hpp"
#include "io/sequence/records.hpp"

namespace warpcomb::io {

/// The first word of a header that has lost its mark.
std::string_view name_in_header(std::string_view header);

class FastaSlices {
 public:
  FastaSlices(Threads& threads, Input& input, const AsciiSet& letters)
      : threads_(threads), input_(input), letters_(letters) {}

  struct Progress {
    std::uint64_t line_breaks = 0;
    std::uint64_t records = 0;
    bool is_within_line = false;
  };
  /// Reads on from the start of a line within a record, if that is worth trying, and leaves the
  /// input where it stopped. `lines` have been read, and `name` is the latest record's.
  Progress read(std::uint64_t lines, RecordSink& sink, std::string& name);

 private:
  struct Header {
    std::string_view name;
    std::size_t letters;  ///< Of the slice, before it.
    std::uint64_t line;
  };
  struct Slice {
    std::string bytes, letters;
    std::vector<Header> headers;
    Range range;
    Joined joined;
    bool is_plain = false;
    bool ends_line = false;
  };

  void cut(std::uint64_t at, bool is_first, Slice& slice) const;
  void join(std::string_view text, bool begins_line, Slice& slice) const;

  Threads& threads_;
  Input& input_;
  AsciiSet letters_;
  std::vector<Slice> slices_;
  std::uint64_t next_try_ = 0;
};

}  // namespace warpcomb::io
