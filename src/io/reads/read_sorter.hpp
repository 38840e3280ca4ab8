// What a job does to one chunk of reads: it finds, cuts, filters, counts and formats them.
#pragma once

#include "io/reads/read_chunks.hpp"
#include "io/reads/read_outputs.hpp"
#include "warpcomb/approx/barcodes.hpp"

namespace warpcomb::io {

class ReadSorter {
 public:
  /// The job must outlive it.
  explicit ReadSorter(const ReadsJob& job);

  /// A row of zeros for each name.
  [[nodiscard]] const std::vector<ReadCounts>& blank_counts() const { return blank_; }

  /// Takes a chunk for each mate, and spoils them. Adds to a text for each file, and to `counts`.
  void sort(std::span<ReadChunk> chunks, const ReadOutputs& outputs, std::span<std::string> texts,
            std::span<ReadCounts> counts) const;

 private:
  const ReadsJob& job_;
  std::vector<approx::Trimmer> trimmers_;
  std::optional<approx::Demultiplexer> demultiplexer_;
  std::vector<ReadCounts> blank_;
  std::vector<std::size_t> row_of_barcode_;  // Barcodes with one name share a row, and a file.
};

}  // namespace warpcomb::io
