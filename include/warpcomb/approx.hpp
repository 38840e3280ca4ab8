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

/// In bytes.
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

/// Which implementation runs.
enum class Method {
  automatic,  ///< Lossless filters, chosen for each pattern.
  reference,  ///< The plain table, on the CPU.
  wscan,      ///< The whole table swept by warps, on a GPU.
};

/// The settings of a Searcher.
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

/// Finds the report that a search will use.
/// @param options The search's settings.
/// @return `options.report`, or what Report::automatic stands for.
[[nodiscard]] Report resolve_report(const Options& options);

/// Reads an alphabet's name, as the command and the Python package write it.
/// @param name "dna", "iupac", "protein", "text" or "bytes".
/// @return The alphabet.
/// @throws Error If the name is none of these.
[[nodiscard]] Alphabet parse_alphabet(std::string_view name);

/// Reads a report's name, as the command and the Python package write it.
/// @param name "auto", "sites", "minima", "all", "best" or "best-overall".
/// @return The report.
/// @throws Error If the name is none of these.
[[nodiscard]] Report parse_report(std::string_view name);

/// Reads a method's name, as the command and the Python package write it.
/// @param name "auto", "reference" or "wscan".
/// @return The method.
/// @throws Error If the name is none of these.
[[nodiscard]] Method parse_method(std::string_view name);

/// Checks that a pattern can be searched.
/// @param pattern Its letters.
/// @param alphabet Alphabet::bytes and Alphabet::text take any letter.
/// @throws Error If it is empty, is longer than kMaxPatternLength, or has a letter that the
///   alphabet lacks.
void check_pattern(std::string_view pattern, Alphabet alphabet);

/// An approximate match. Hits come ordered by record, end, pattern, and forward before reverse.
struct Hit {
  std::uint64_t record = 0;
  std::uint64_t start = 0;    ///< The smallest that has this distance, unless the hit is gapless.
  std::uint64_t end = 0;      ///< One past the last letter; both count from the record's start.
  std::uint32_t pattern = 0;  ///< Its place in the list, from 0.
  std::uint32_t distance = 0;
  bool reverse = false;  ///< The pattern's reverse complement matched the forward text.
  /// Along the forward text: = match, X mismatch, I only in the pattern, D only in the text.
  std::string cigar;
  std::string text{};  ///< The bytes that matched, under Options::keep_text.

  bool operator==(const Hit&) const = default;
};

/// Reduces the hits from the parts of a text to those of one search of the whole.
/// @param[in,out] hits Those of all the parts, each searched apart, with the records numbered
///   through the whole. Those that remain keep their order.
/// @param report The parts' report, Report::best or best_overall. Others need no such step, and
///   leave the hits as they are.
void keep_best(std::vector<Hit>& hits, Report report);

/// Receives each hit, in order, with the label of its record.
using HitSink = std::function<void(const Hit& hit, std::string_view label)>;

/// Receives the hits in order, some at a time. They last until it returns.
using HitRunSink = std::function<void(std::span<const Hit> hits)>;

/// Patterns prepared for searching. Threads may share one, each with its own Context.
class Searcher {
 public:
  /// Prepares patterns.
  /// @param patterns They are copied. Hit::pattern numbers them from 0.
  /// @param options The alphabet, the bound on the edits, and which hits to report.
  /// @throws Error If there are no patterns, check_pattern() refuses one, or the error rate is not
  ///   at least 0 and below 1; if `top` is 0 or lacks `whole`; or if `whole` comes with a report or
  ///   with Method::wscan.
  Searcher(std::span<const std::string> patterns, const Options& options);

  /// Finds the hits in a text.
  /// @param context The threads and the device to compute with.
  /// @param text Its letters may be in host memory or in a GPU's.
  /// @return The hits, in order.
  /// @throws Error If the offsets do not ascend from 0 to the text's length; or under
  ///   Options::whole, if a record is too long to compare, or more than 10,000,000 are among the
  ///   nearest.
  [[nodiscard]] std::vector<Hit> search(Context& context, const Text& text) const;

  /// Finds the hits in a text that stays on a GPU.
  /// @param context The threads and the device to compute with.
  /// @param text It keeps what the search derives from it, for the next one.
  /// @return The hits, in order.
  /// @throws Error Under Options::whole, as the search of a Text does.
  [[nodiscard]] std::vector<Hit> search(Context& context, const ResidentText& text) const;

  /// Delivers the hits in a text in bounded memory, however many there are.
  /// @param context The threads and the device to compute with.
  /// @param text Its letters may be in host memory or in a GPU's.
  /// @param sink Receives each hit, with an empty label.
  /// @throws Error As the search that returns the hits does.
  void search(Context& context, const Text& text, const HitSink& sink) const;

  /// Delivers the hits in a text that stays on a GPU, in bounded memory.
  /// @param context The threads and the device to compute with.
  /// @param text It keeps what the search derives from it, for the next one.
  /// @param sink Receives each hit, with an empty label.
  /// @throws Error As the search that returns the hits does.
  void search(Context& context, const ResidentText& text, const HitSink& sink) const;

  /// Delivers the hits in runs. Those that many threads or a GPU find come in long ones, which the
  /// sink may share among threads.
  /// @param context The threads and the device to compute with.
  /// @param text Its letters may be in host memory or in a GPU's.
  /// @param sink Receives each run.
  /// @throws Error As the search that returns the hits does.
  void search_in_runs(Context& context, const Text& text, const HitRunSink& sink) const;

  /// Delivers the hits in a text that stays on a GPU, in runs.
  /// @param context The threads and the device to compute with.
  /// @param text It keeps what the search derives from it, for the next one.
  /// @param sink Receives each run.
  /// @throws Error As the search that returns the hits does.
  void search_in_runs(Context& context, const ResidentText& text, const HitRunSink& sink) const;

  struct State;

 private:
  friend class Stream;
  std::shared_ptr<const State> state_;
};

/// Searches a text that arrives in pieces, in bounded memory. The hits are those of one search
/// of the whole, however it is cut.
class Stream {
 public:
  /// Opens a stream.
  /// @param context The threads and the device to compute with. It must outlive the stream.
  /// @param searcher The stream shares its patterns, and may outlive it.
  /// @param sink Receives the hits, during any of the stream's calls.
  /// @param buffer_size How many letters are gathered and searched at a time; 0 suits it to the
  ///   device.
  Stream(Context& context, const Searcher& searcher, HitSink sink, std::size_t buffer_size = 0);

  ~Stream();

  /// Ends any record, and begins the next.
  /// @param label It is copied, and the sink gets it with the record's hits.
  /// @throws Error If the stream has finished or failed.
  void begin_record(std::string_view label);

  /// Adds letters to the record begun last.
  /// @param letters They are copied.
  /// @throws Error If no record has begun, or the stream has finished or failed.
  void append(std::string_view letters);

  /// Adds several pieces to the record begun last.
  /// @param pieces In order. The context's threads copy them.
  /// @throws Error As append() does.
  void append_all(std::span<const std::string_view> pieces);

  /// Searches what has arrived, and delivers the hits that no later letter can change.
  /// @throws Error If the stream has finished or failed.
  void flush();

  /// Delivers the remaining hits. After this, or any error, the stream takes no more calls.
  /// @throws Error If the stream has finished or failed.
  void finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace warpcomb::approx
WARPCOMB_END_EXPORTS
