// The files that reads are sorted into: one for each mate and, under {name}, each barcode.
#pragma once

#include <memory>

#include "io/stream/compressors.hpp"
#include "io/stream/output.hpp"
#include "warpcomb/io/reads.hpp"

namespace warpcomb::io {

class ReadOutputs {
 public:
  /// `names` are the barcodes' and "unknown". `is_fasta` says of each mate that it lacks qualities.
  ReadOutputs(const ReadsJob& job, std::span<const ReadCounts> names,
              std::span<const std::uint8_t> is_fasta);

  [[nodiscard]] std::size_t size() const { return files_.size(); }
  [[nodiscard]] std::size_t file_of(std::size_t mate, std::size_t name) const {
    return (is_split_ ? name : 0) * formats_.size() + mate;
  }
  [[nodiscard]] bool writes_fasta(std::size_t mate) const { return formats_[mate].is_fasta; }

  struct Piece {
    std::size_t file;
    std::string bytes;
  };
  // Each chunk's text goes through these three steps. Any number of threads may be compressing.

  /// Empties `texts`, one for each file. Returns the files' pieces that are now large enough to
  /// write.
  std::vector<Piece> gather(std::span<std::string> texts);
  void compress(Piece& piece) const;
  void write(const Piece& piece);

  /// The pieces that are left.
  std::vector<Piece> gather_rest();
  void commit();

 private:
  struct Format {
    Compressor compressor;
    bool is_fasta;
  };
  struct File {
    std::unique_ptr<Output> output;
    std::string waiting{};
    bool has_begun = false;
  };

  void open(const std::string& path, std::span<const std::string> inputs);

  bool is_split_;
  std::vector<Format> formats_;
  std::vector<File> files_;
  std::size_t piece_bytes_;
  bool rests_ = false;
};

}  // namespace warpcomb::io
