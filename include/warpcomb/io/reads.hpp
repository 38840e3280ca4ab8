// Trims and sorts the reads of FASTQ or FASTA files, in bounded memory.
#pragma once

#include "warpcomb/approx/adapters.hpp"
#include "warpcomb/io/oligos.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::io {

/// Which reads are written.
enum class Keep {
  all,
  matched,    ///< The barcode was found, and an adapter in each mate, as far as those were sought.
  unmatched,  ///< None was.
};

/// Reads the name of a choice of reads.
/// @param name "all", "matched" or "unmatched".
/// @return The choice.
/// @throws Error If the name is none of these.
[[nodiscard]] Keep parse_keep(std::string_view name);

/// Single reads, or one side of pairs.
struct Mate {
  std::string input;
  /// Its ending chooses FASTA (.fa, .fasta, .fna) and compression (.gz, .zst, .xz, .bz2). {name}
  /// stands for a barcode's name, or "unknown".
  std::string output;
  std::vector<approx::Adapter> adapters{};
};

/// What process_reads() does.
struct ReadsJob {
  std::vector<Mate> mates{};  ///< One, or two for pairs.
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

/// Adds adapters to one mate of a job.
/// @param[in,out] job A file of adapters joins its `sources` too.
/// @param mate An index of `job.mates`.
/// @param notation As for approx::parse_adapter(), but "file:PATH", "^file:PATH" and "file$:PATH"
///   add all of a file's.
/// @param side As for approx::parse_adapter().
/// @throws Error If there is no such mate, or as approx::parse_adapter() and read_oligos() do.
void add_adapters(ReadsJob& job, std::size_t mate, std::string_view notation, approx::Side side);

/// What became of the reads of one barcode. A pair counts as one read. reads = written + too_short
/// + discarded.
struct ReadCounts {
  std::string name;  ///< A barcode's, "unknown", or without barcodes "all".
  std::uint64_t reads = 0;
  std::uint64_t written = 0;
  std::uint64_t too_short = 0;
  std::uint64_t discarded = 0;  ///< By ReadsJob::keep.
  std::uint64_t with_adapter = 0;
  std::uint64_t with_adapter2 = 0;  ///< In the second mate.
  std::uint64_t bases = 0;
  std::uint64_t bases_written = 0;
};

/// The name of each count, and its member.
inline constexpr std::pair<std::string_view, std::uint64_t ReadCounts::*> kReadCountFields[] = {
    {"reads", &ReadCounts::reads},
    {"written", &ReadCounts::written},
    {"too_short", &ReadCounts::too_short},
    {"discarded", &ReadCounts::discarded},
    {"with_adapter", &ReadCounts::with_adapter},
    {"with_adapter2", &ReadCounts::with_adapter2},
    {"bases", &ReadCounts::bases},
    {"bases_written", &ReadCounts::bases_written}};

/// Trims and sorts reads, and writes them. Reads keep their order. No output is replaced unless all
/// the input has been read and written.
/// @param context The threads and the device to compute with.
/// @param job The files, the adapters and the barcodes.
/// @return The counts for each barcode and for "unknown"; or without barcodes, for "all".
/// @throws Error If a file cannot be read or written, or is malformed; if there are not one or two
///   mates, or they are out of step; if interleaved pairs would be parted; if the outputs' names do
///   not suit the job; if two barcodes are the same; or as approx::Trimmer and
///   approx::Demultiplexer do.
std::vector<ReadCounts> process_reads(Context& context, const ReadsJob& job);

}  // namespace warpcomb::io
WARPCOMB_END_EXPORTS
