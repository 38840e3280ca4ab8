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

struct TextOptions {
  /// "fasta", "fastq", "genbank", "embl", or "bytes", which is one record named after the file.
  std::string format = "auto";
  std::string encoding{};  ///< Of text without a byte-order mark. By default it is left as it is.
  bool is_raw = false;     ///< The bytes as they are: nothing is decoded, unpacked or refused.
  /// Asked when a signal breaks a read; true stops it with an Error.
  bool (*interrupted)() = nullptr;
};

struct Records {
  [[nodiscard]] Text text() const { return {Bytes::of(letters), offsets}; }

  std::vector<std::string> names;
  std::string letters;
  std::vector<std::uint64_t> offsets{0};
};

[[nodiscard]] Records read_records(const std::string& path, const TextOptions& reading = {});

/// The alphabet and the strands are by default those that suit each file: dna on both strands,
/// protein, or for a file without sequences, text.
struct ApproxFileOptions {
  approx::Options options{};  ///< Its own alphabet and both_strands play no part.
  std::optional<approx::Alphabet> alphabet{};
  std::optional<bool> both_strands{};
};

/// A hit's label is its record's name.
void search_file(Context& context, std::span<const std::string> patterns, const std::string& path,
                 const ApproxFileOptions& options, const approx::HitSink& sink,
                 const TextOptions& reading = {});

/// Adds the DNA of a FASTA, FASTQ, GenBank or EMBL file to a search for sites or amplicons, with
/// the records' names as labels. Returns the number of records.
std::uint64_t add_file(Context& context, approx::RecordStream& stream, const std::string& path,
                       const TextOptions& reading = {});

/// Writes the hits of one search of `records`, as "tsv", "bed" or "sam"; for that the search needs
/// Options::keep_text. A pattern is named by its letters.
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
/// Reads "auto", or one of the other names.
[[nodiscard]] Residues parse_residues(std::string_view name);

struct MatchFileOptions {
  match::Options options{};
  /// Whether to search records of sequences, rather than the file's bytes. By default, if it holds
  /// them; a pattern that is no sequence is then an error.
  std::optional<bool> sequences{};
  Residues residues = Residues::by_content;
  bool both_strands = true;
};

/// `reverse` says that the pattern's reverse complement matched the forward text.
using StrandSink =
    std::function<void(const match::Match& match, bool reverse, std::string_view record)>;

void search_file(Context& context, std::span<const std::string> patterns, const std::string& path,
                 const MatchFileOptions& options, const StrandSink& sink,
                 const TextOptions& reading = {});

}  // namespace warpcomb::io
WARPCOMB_END_EXPORTS
