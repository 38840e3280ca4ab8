// Reads a file as records of letters.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/threads.hpp"
#include "io/sequence/layout.hpp"
#include "warpcomb/approx.hpp"

namespace warpcomb::io {

class RecordSink {
 public:
  virtual ~RecordSink() = default;
  /// `line` is where the record begins, from 1.
  virtual void begin_record(std::string_view name, std::uint64_t line) = 0;
  virtual void append(std::string_view letters) = 0;
  /// Lets a sink copy large pieces side by side.
  virtual void append_all(std::span<const std::string_view> pieces) {
    for (const std::string_view piece : pieces) append(piece);
  }
  /// If it has any, a large file that is read to its end is read on these.
  virtual Threads* threads() { return nullptr; }
};

/// What a FASTA or FASTQ sequence may hold.
enum class Letters {
  any,
  residues,  ///< No digits: they are positions, and would shift the real ones.
  bases,     ///< IUPAC codes, and X - . * for masked or missing bases.
};

[[nodiscard]] inline Letters letters_in(approx::Alphabet alphabet) {
  using enum approx::Alphabet;
  return alphabet == dna || alphabet == iupac ? Letters::bases
         : alphabet == protein                ? Letters::residues
                                              : Letters::any;
}

/// With `continues`, FASTA or bytes begin amid the letters of a record.
void read_records(Input& input, Layout layout, Letters letters, RecordSink& sink,
                  bool continues = false);

/// Reads GenBank or EMBL, or their forms for proteins: each entry's name, and its sequence.
void read_flat_file(Input& input, Layout layout, RecordSink& sink);

}  // namespace warpcomb::io
