// Reads a file as records of letters.
#pragma once

#include <cstdint>
#include <string_view>

#include "io/input.hpp"

namespace warpcomb::io {

enum class Layout {
  fasta,
  fastq,
  bytes,  ///< The whole file, unchanged, is one record named after it.
  lines,  ///< Each line is a record, and its own name.
};

[[nodiscard]] inline bool holds_sequences(Layout layout) {
  return layout == Layout::fasta || layout == Layout::fastq;
}

/// By the first byte that is not blank or in a FASTA comment: fasta, fastq or bytes.
Layout recognise_layout(Input& input);

/// Reads "fasta", "fastq" or "bytes"; for "auto", looks at the start of `input`.
Layout choose_layout(std::string_view name, Input& input);

class RecordSink {
 public:
  virtual ~RecordSink() = default;
  /// `line` is where the record begins, from 1.
  virtual void begin_record(std::string_view name, std::uint64_t line) = 0;
  virtual void append(std::string_view letters) = 0;
};

/// With `nucleotides`, a FASTA or FASTQ letter must be an IUPAC code, or one of X - . * (which
/// stand for masked or missing bases). With `continues`, FASTA or bytes begin amid the letters of a
/// record.
void read_records(Input& input, Layout layout, bool nucleotides, RecordSink& sink,
                  bool continues = false);

}  // namespace warpcomb::io
