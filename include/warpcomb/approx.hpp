// Approximate string search. D(e) is the least edit distance between a pattern and any substring
// of a record that ends at e. Results are the same on every device, method and thread count.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warpcomb/context.hpp"
#include "warpcomb/text.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::approx {

inline constexpr std::size_t kMaxPatternLength = 10'000'000;

/// Which letters match. A text byte that is no letter of the alphabet matches nothing.
enum class Alphabet {
  bytes,  ///< Equal bytes.
  dna,    ///< A pattern's IUPAC code matches each text code that it covers. Case is ignored; U = T.
  iupac,  ///< As dna, but two codes match whenever they share a base.
  /// Equal characters of UTF-8; a byte that is part of none is a letter too. Edits count
  /// characters, and positions bytes.
  text,
  protein,  ///< Equal letters in either case. X matches nothing, and there is one strand.
};

/// Which of the ends with D <= max_distance become hits.
enum class Report {
  automatic,     ///< best_overall without max_distance; else all with hamming, and sites without.
  minima,        ///< The rightmost end of each local minimum of D.
  all,           ///< Every end.
  best,          ///< For each pattern, record and strand, every end that reaches the least D.
  best_overall,  ///< For each pattern, every end that reaches its least D anywhere.
  /// Every exact occurrence, and one hit for each other local minimum of D. That one has no gaps if
  /// some end of the minimum allows it.
  sites,
};

enum class Method {
  automatic,  ///< Lossless filters, chosen for each pattern.
  reference,  ///< The plain table, on the CPU.
  wscan,      ///< The whole table swept by warps, on a GPU.
};

struct Options {
  std::optional<std::uint32_t> max_distance{};  ///< Absent: any distance.
  Report report = Report::automatic;
  bool hamming = false;  ///< Substitutions only.
  Alphabet alphabet = Alphabet::bytes;
  bool ignore_case = false;   ///< Unicode's simple folding in Alphabet::text; ASCII's in bytes.
  bool both_strands = false;  ///< Also searches the reverse complement of each nucleotide pattern.
  Method method = Method::automatic;
  bool ascii = false;      ///< Only ASCII has case, in Alphabet::text too.
  bool keep_text = false;  ///< Fills Hit::text.
  /// Allows each pattern this share of its length in edits, rounded down; and no more than
  /// max_distance, if that is given too.
  std::optional<double> error_rate{};
  /// Compares each pattern with whole records, not with their substrings. Without a bound or `top`,
  /// the hits are each pattern's nearest records. It runs on the CPU, and takes no `report`.
  bool whole = false;
  /// Under `whole`, keeps so many of each pattern's nearest records; of equals, the first. The
  /// nearest come ordered by pattern, distance and record.
  std::optional<std::uint32_t> top{};

  bool operator==(const Options&) const = default;
};

/// options.report, or what Report::automatic stands for.
[[nodiscard]] Report resolve_report(const Options& options);

/// Read the names that the command and the Python package use.
[[nodiscard]] Alphabet parse_alphabet(std::string_view name);
[[nodiscard]] Report parse_report(std::string_view name);
[[nodiscard]] Method parse_method(std::string_view name);

/// Throws unless `pattern` can be searched in `alphabet`.
void check_pattern(std::string_view pattern, Alphabet alphabet);

/// Hits come ordered by record, end, pattern, and forward before reverse.
struct Hit {
  std::uint64_t record = 0;
  std::uint64_t start = 0;  ///< The smallest that has this distance, unless the hit is gapless.
  std::uint64_t end = 0;    ///< One past the last letter; both count from the record's start.
  std::uint32_t pattern = 0;
  std::uint32_t distance = 0;
  bool reverse = false;  ///< The pattern's reverse complement matched the forward text.
  /// Along the forward text: = match, X mismatch, I only in the pattern, D only in the text.
  std::string cigar;
  std::string text{};  ///< The bytes that matched, under Options::keep_text.

  bool operator==(const Hit&) const = default;
};

/// Given the hits from all the parts of a text, each searched apart with Report::best or
/// best_overall, leaves those of one search of the whole. Other reports need no such step.
void keep_best(std::vector<Hit>& hits, Report report);

/// Receives each hit, in order, with the label of its record.
using HitSink = std::function<void(const Hit& hit, std::string_view label)>;

/// Patterns prepared for searching. Threads may share one, each with its own Context.
class Searcher {
 public:
  Searcher(std::span<const std::string> patterns, const Options& options);

  [[nodiscard]] std::vector<Hit> search(Context& context, const Text& text) const;
  [[nodiscard]] std::vector<Hit> search(Context& context, const ResidentText& text) const;
  /// In bounded memory, however many hits there are.
  void search(Context& context, const Text& text, const HitSink& sink) const;
  void search(Context& context, const ResidentText& text, const HitSink& sink) const;

  struct State;

 private:
  friend class Stream;
  std::shared_ptr<const State> state_;
};

/// Searches a text that arrives in pieces, in bounded memory. The hits are those of one search
/// of the whole, however it is cut.
class Stream {
 public:
  /// Letters are gathered and searched `buffer_size` at a time; 0 suits the size to the device.
  Stream(Context& context, const Searcher& searcher, HitSink sink, std::size_t buffer_size = 0);
  ~Stream();

  void begin_record(std::string_view label);
  /// Adds letters to the record begun last.
  void append(std::string_view letters);
  /// The same for each piece. The context's threads copy them.
  void append_all(std::span<const std::string_view> pieces);
  /// Searches what has arrived, and delivers the hits that no later letter can change.
  void flush();
  /// Delivers the remaining hits. After this, or any error, the stream takes no more calls.
  void finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace warpcomb::approx
WARPCOMB_END_EXPORTS
