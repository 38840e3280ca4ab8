// Texts and sequence files: read whole, or searched in bounded memory as the command does. The
// records of an archive's members follow one another.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "warpcomb/approx/sites.hpp"
#include "warpcomb/match.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::io {

/// How a file of text or sequences is read.
struct TextOptions {
  /// "fasta", "fastq", "genbank", "embl", or "bytes", which is one record named after the file.
  std::string format = "auto";
  std::string encoding{};  ///< Of text without a byte-order mark. By default it is left as it is.
  bool is_raw = false;     ///< The bytes as they are: nothing is decoded, unpacked or refused.
  /// Asked when a signal breaks a read; true stops it with an Error.
  bool (*interrupted)() = nullptr;
};

/// A file's records, end to end, and their names.
struct Records {
  /// @return The records as a search takes them. It borrows these.
  [[nodiscard]] Text text() const { return {Bytes::of(letters), offsets}; }

  std::vector<std::string> names;
  std::string letters;
  std::vector<std::uint64_t> offsets{0};
};

/// Reads all the records of a file into memory.
/// @param path The file, or "-" for standard input.
/// @param reading Its format and encoding.
/// @return The records.
/// @throws Error If the file cannot be read or is malformed, or the format or the encoding is
///   unknown.
[[nodiscard]] Records read_records(const std::string& path, const TextOptions& reading = {});

/// The settings of an approximate search of a file. The alphabet and the strands are by default
/// those that suit each file: dna on both strands, protein, or for a file without sequences, text.
struct ApproxFileOptions {
  approx::Options options{};  ///< Its own alphabet and both_strands play no part.
  std::optional<approx::Alphabet> alphabet{};
  std::optional<bool> both_strands{};
};

/// Searches a file for approximate matches.
/// @param context The threads and the device to compute with.
/// @param patterns As for approx::Searcher.
/// @param path The file, or "-" for standard input.
/// @param options The search's settings.
/// @param sink Receives each hit. Its label is its record's name.
/// @param reading The file's format and encoding.
/// @throws Error As read_records() and approx::Searcher do.
void search_file(Context& context, std::span<const std::string> patterns, const std::string& path,
                 const ApproxFileOptions& options, const approx::HitSink& sink,
                 const TextOptions& reading = {});

/// Adds the DNA of a FASTA, FASTQ, GenBank or EMBL file to a search for sites or amplicons.
/// @param context The threads and the device to compute with.
/// @param[in,out] stream Gets the records, with their names as labels. It is not finished.
/// @param path The file, or "-" for standard input.
/// @param reading The file's format and encoding. `is_raw` plays no part.
/// @return The number of records.
/// @throws Error If the file cannot be read, is malformed or of another format, or holds proteins;
///   or if the stream has finished or failed.
std::uint64_t add_file(Context& context, approx::RecordStream& stream, const std::string& path,
                       const TextOptions& reading = {});

/// Writes the hits of one search to a file.
/// @param path The file, or "-" for standard output.
/// @param format "tsv", "json", "bed" or "sam"; for that the search needs
///   approx::Options::keep_text.
/// @param patterns Those of the search. A pattern is named by its letters.
/// @param records Those that were searched.
/// @param hits What the search found.
/// @throws Error If the format is unknown, the file cannot be written, a hit's record or pattern is
///   not among these, or SAM lacks a hit's text.
void write_hits(const std::string& path, std::string_view format,
                std::span<const std::string> patterns, const Records& records,
                std::span<const approx::Hit> hits);

/// How an exact search reads the letters of sequences. Case never matters there.
enum class Residues {
  by_content,
  dna,      ///< U is T, and a degenerate pattern is refused.
  protein,  ///< One strand, and X matches nothing.
  literal,  ///< As dna, but every code stands only for itself.
};

/// Reads the name of a way to read letters.
/// @param name "auto", "dna", "protein" or "literal".
/// @return The way.
/// @throws Error If the name is none of these.
[[nodiscard]] Residues parse_residues(std::string_view name);

/// The settings of an exact search of a file.
struct MatchFileOptions {
  match::Options options{};
  /// Whether to search records of sequences, rather than the file's bytes. By default, if it holds
  /// them; a pattern that is no sequence is then an error.
  std::optional<bool> sequences{};
  Residues residues = Residues::by_content;
  bool both_strands = true;
};

/// Receives each match, with its record's name. `reverse` says that the pattern's reverse
/// complement matched the forward text.
using StrandSink =
    std::function<void(const match::Match& match, bool reverse, std::string_view record)>;

/// Searches a file for exact matches.
/// @param context The threads and the device to compute with.
/// @param patterns As for match::Dictionary.
/// @param path The file, or "-" for standard input.
/// @param options The search's settings.
/// @param sink Receives each match.
/// @param reading The file's format and encoding.
/// @throws Error As read_records() and match::Dictionary do; if sequences are asked of a file
///   without them; or if a pattern does not suit the file's sequences, as MatchFileOptions and
///   Residues say.
void search_file(Context& context, std::span<const std::string> patterns, const std::string& path,
                 const MatchFileOptions& options, const StrandSink& sink,
                 const TextOptions& reading = {});

}  // namespace warpcomb::io
WARPCOMB_END_EXPORTS
