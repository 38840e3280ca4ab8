// Sites in DNA: approximate matches of a pattern, next to a flank that must match exactly. Both
// strands are searched, and alike: the reverse complement of a text has the mirrored sites.
#pragma once

#include "warpcomb/approx.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::approx {

/// Of a pattern and its flank together.
inline constexpr std::size_t kMaxSitePatternLength = 1000;
inline constexpr std::uint32_t kMaxSiteGaps = 8;  ///< Of each kind.

/// An end of a sequence.
enum class Side { three_prime, five_prime };

/// A pattern and its flanks, in IUPAC codes, from 5' to 3'. They match as in Alphabet::dna.
struct SitePattern {
  std::string letters;
  /// One of these must lie exactly on `side` of the letters; the first that does counts.
  std::vector<std::string> flanks{""};
  Side side = Side::three_prime;
};

/// Edits by kind: those of a site, or the most of each that a site may have.
struct Edits {
  std::uint32_t mismatches = 0;
  std::uint32_t insertions = 0;  ///< Letters only in the pattern.
  std::uint32_t deletions = 0;   ///< Letters only in the text.

  /// @return The insertions and the deletions together.
  [[nodiscard]] constexpr std::uint32_t gaps() const { return insertions + deletions; }
  /// @return The edits of all three kinds.
  [[nodiscard]] constexpr std::uint32_t total() const { return mismatches + gaps(); }
  bool operator==(const Edits&) const = default;
};

/// The settings of a search for sites.
struct SiteOptions {
  Edits limits{};
  std::optional<std::uint32_t> max_distance{};  ///< A limit on their sum.
  /// Gaps can shift a site by a few letters. This drops the shifted copies of a better one.
  bool drop_shifted = false;
  Method method = Method::automatic;
};

/// A match next to a flank. There is one for each pattern, strand and place of the flank: the
/// alignment with the fewest edits, then the fewest gaps, then the fewest insertions. Sites come
/// ordered by record, start, end, pattern, and forward before reverse.
struct Site {
  std::uint64_t record = 0;
  std::uint64_t start = 0;  ///< On the forward text, flank included.
  std::uint64_t end = 0;
  std::uint32_t pattern = 0;
  bool reverse = false;
  Edits edits{};
  std::string text{};   ///< In upper case. It reads as the pattern does, and so does the CIGAR.
  std::string cigar{};  ///< Flank included; the letters are those of Hit::cigar.

  bool operator==(const Site&) const = default;
};

/// Receives each site, in order, with the label of its record.
using SiteSink = std::function<void(const Site& site, std::string_view label)>;

/// A search of records that arrive in pieces, in bounded memory.
class RecordStream {
 public:
  virtual ~RecordStream() = default;

  /// Ends any record, and begins the next.
  /// @param label It is copied, and the sink gets it with the record's results.
  /// @throws Error If the stream has finished or failed.
  virtual void begin_record(std::string_view label) = 0;

  /// Adds letters to the record begun last.
  /// @param letters They are copied.
  /// @throws Error If no record has begun, or the stream has finished or failed.
  virtual void append(std::string_view letters) = 0;

  /// Delivers the remaining results. After this, or any error, the stream takes no more calls.
  /// @throws Error If the stream has finished or failed.
  virtual void finish() = 0;

  /// Adds each record of a text, whole and without a label.
  /// @param text It may be in a GPU's memory, and need not outlive the call.
  /// @throws Error If the offsets do not ascend from 0 to the text's length, or the stream has
  ///   finished or failed.
  virtual void add(const Text& text) = 0;
};

/// Opens a search for sites.
/// @param context The threads and the device to compute with. It must outlive the stream.
/// @param patterns They are copied. Site::pattern numbers them from 0.
/// @param options The edits that a site may have.
/// @param sink Receives the sites.
/// @param buffer_size How many letters are gathered and searched at a time; 0 suits it to the
///   device.
/// @return The stream to add the records to.
/// @throws Error If there are no patterns; if one has no flanks or a letter that is no IUPAC code,
///   or with a flank is empty or longer than kMaxSitePatternLength; or if more than kMaxSiteGaps
///   gaps of a kind are allowed.
[[nodiscard]] std::unique_ptr<RecordStream> stream_sites(Context& context,
                                                         std::span<const SitePattern> patterns,
                                                         const SiteOptions& options, SiteSink sink,
                                                         std::size_t buffer_size = 0);

}  // namespace warpcomb::approx
WARPCOMB_END_EXPORTS
