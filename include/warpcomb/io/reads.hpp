// Trims and sorts the reads of FASTQ or FASTA files, in bounded memory.
#pragma once

#include "warpcomb/approx/adapters.hpp"
#include "warpcomb/io/oligos.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::io {

enum class Keep {
  all,
  matched,    ///< The barcode was found, and an adapter in each mate, as far as those were sought.
  unmatched,  ///< None was.
};
[[nodiscard]] Keep parse_keep(std::string_view name);

/// Single reads, or one side of pairs.
struct Mate {
  std::string input;
  /// Its ending chooses FASTA (.fa, .fasta, .fna) and compression (.gz, .zst, .xz, .bz2). {name}
  /// stands for a barcode's name, or "unknown".
  std::string output;
  std::vector<approx::Adapter> adapters{};
};

struct ReadsJob {
  std::vector<Mate> mates{};
  /// They are sought in the first mate, and cut off before its adapters are.
  std::vector<Oligo> barcodes{};
  std::optional<std::uint32_t> within{};  ///< As in approx::BarcodeOptions.
  approx::TrimOptions options{};          ///< The error rate and the method serve barcodes too.
  std::uint32_t min_length = 0;           ///< A pair goes if either mate is shorter.
  Keep keep = Keep::all;
  /// Other files that the job came from, which no output may replace.
  std::vector<std::string> sources{};
  bool (*interrupted)() = nullptr;  ///< As in TextOptions.
};

/// As approx::parse_adapter, but "file:PATH", "^file:PATH" and "file$:PATH" add all of a file's.
void add_adapters(ReadsJob& job, std::size_t mate, std::string_view notation, approx::Side side);

/// A pair counts as one read. reads = written + too_short + discarded.
struct ReadCounts {
  std::string name;  ///< A barcode's, "unknown", or without barcodes "all".
  std::uint64_t reads = 0;
  std::uint64_t written = 0;
  std::uint64_t too_short = 0;
  std::uint64_t discarded = 0;  ///< By ReadsJob::keep.
  std::uint64_t with_adapter = 0;
  std::uint64_t with_adapter2 = 0;
  std::uint64_t bases = 0;
  std::uint64_t bases_written = 0;
};

inline constexpr std::pair<std::string_view, std::uint64_t ReadCounts::*> kReadCountFields[] = {
    {"reads", &ReadCounts::reads},
    {"written", &ReadCounts::written},
    {"too_short", &ReadCounts::too_short},
    {"discarded", &ReadCounts::discarded},
    {"with_adapter", &ReadCounts::with_adapter},
    {"with_adapter2", &ReadCounts::with_adapter2},
    {"bases", &ReadCounts::bases},
    {"bases_written", &ReadCounts::bases_written}};

/// Reads keep their order. No output is replaced unless all the input has been read and written.
std::vector<ReadCounts> process_reads(Context& context, const ReadsJob& job);

}  // namespace warpcomb::io
WARPCOMB_END_EXPORTS
