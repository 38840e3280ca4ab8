// Exact search for many patterns at once, in time linear in the text and the matches. Results are
// the same on every device, method and thread count.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warpcomb/context.hpp"
#include "warpcomb/text.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::match {

inline constexpr std::size_t kMaxPatterns = 16'000'000;
/// Of all the patterns together.
inline constexpr std::size_t kMaxPatternBytes = 500'000'000;

/// Which occurrences are matches.
enum class Kind {
  overlapping,       ///< Every occurrence of every pattern.
  leftmost_first,    ///< The smallest start, then the lowest pattern; then on from its end.
  leftmost_longest,  ///< The smallest start, then the longest, then the lowest pattern; and so on.
};

/// Which implementation runs.
enum class Method {
  automatic,  ///< On the CPU, a filter and a trie where they beat the automaton.
  automaton,  ///< The automaton alone.
  reference,  ///< A plain lookup of every substring, on the CPU.
};

/// The settings of a Dictionary.
struct Options {
  Kind kind = Kind::overlapping;
  bool ignore_case = false;  ///< By Unicode's simple case folding, for text in UTF-8.
  /// Only occurrences with no letter, mark, digit or underscore on either side count.
  bool whole_words = false;
  Method method = Method::automatic;
  bool ascii = false;  ///< Only ASCII has case, and makes words.
};

/// Reads a kind's name, as the command and the Python package write it.
/// @param name "overlapping", "leftmost-first" or "leftmost-longest".
/// @return The kind.
/// @throws Error If the name is none of these.
[[nodiscard]] Kind parse_kind(std::string_view name);

/// Reads a method's name, as the command and the Python package write it.
/// @param name "auto", "automaton" or "reference".
/// @return The method.
/// @throws Error If the name is none of these.
[[nodiscard]] Method parse_method(std::string_view name);

/// An occurrence of a pattern. Matches come ordered by record, start, end and pattern.
struct Match {
  std::uint64_t record = 0;
  std::uint64_t start = 0;  ///< From the record's start.
  std::uint32_t length = 0;
  std::uint32_t pattern = 0;  ///< Its place in the list; repeats are distinct patterns.

  /// @return The position just past the match.
  [[nodiscard]] std::uint64_t end() const { return start + length; }
  bool operator==(const Match&) const = default;
};

/// Receives the matches in order, a bounded number at a time.
using MatchSink = std::function<void(std::span<const Match>)>;

/// Matches in a GPU's memory. Passing one to search after search reuses its memory.
struct DeviceMatches {
  const Match* data = nullptr;
  std::size_t size = 0;
  int device = Bytes::kHost;
  std::shared_ptr<void> memory;  ///< Owns `data`.

  /// @return A copy of the matches in host memory.
  [[nodiscard]] std::vector<Match> download() const;
};

/// Patterns prepared for searching. Threads may share one, each with its own Context.
class Dictionary {
 public:
  /// Prepares patterns.
  /// @param patterns Any bytes. They are copied, and Match::pattern numbers them from 0.
  /// @param options Which occurrences count.
  /// @throws Error If there are no patterns, one is empty, or they pass kMaxPatterns or
  ///   kMaxPatternBytes.
  Dictionary(std::span<const std::string> patterns, const Options& options);

  /// Finds the matches in a text.
  /// @param context The threads and the device to compute with.
  /// @param text Its letters may be in host memory or in a GPU's.
  /// @return The matches, in order.
  /// @throws Error If the offsets do not ascend from 0 to the text's length.
  [[nodiscard]] std::vector<Match> search(Context& context, const Text& text) const;

  /// Delivers the matches in a text in bounded memory, however many there are.
  /// @param context The threads and the device to compute with.
  /// @param text Its letters may be in host memory or in a GPU's.
  /// @param sink Receives the matches, in host memory.
  /// @throws Error If the offsets do not ascend from 0 to the text's length.
  void search(Context& context, const Text& text, const MatchSink& sink) const;

  /// Searches on the GPU, and leaves the matches there.
  /// @param context The threads and the device to compute with.
  /// @param text Its letters may be in host memory or in a GPU's.
  /// @param[in,out] matches Gets the matches, in place of those that it held.
  /// @throws Error If there is no GPU, or the offsets do not ascend from 0 to the text's length.
  void search(Context& context, const Text& text, DeviceMatches& matches) const;

  /// Counts the matches in a text.
  /// @param context The threads and the device to compute with.
  /// @param text Its letters may be in host memory or in a GPU's.
  /// @return The number of matches of each pattern.
  /// @throws Error If the offsets do not ascend from 0 to the text's length.
  [[nodiscard]] std::vector<std::uint64_t> count(Context& context, const Text& text) const;

  /// Finds the matches in one short text. It needs no context, and so costs least.
  /// @param text One record.
  /// @param[in,out] matches The matches are appended to it.
  /// @return False, with nothing done, if the text needs search(): to fold its case beyond ASCII,
  ///   or for the reference method.
  [[nodiscard]] bool search_short(std::string_view text, std::vector<Match>& matches) const;

  /// @return The number of patterns.
  [[nodiscard]] std::size_t size() const;

  /// @return How many bytes from a place decide the matches that start there. It is the length of
  ///   the longest pattern, and a little more where case or words beyond ASCII matter.
  [[nodiscard]] std::size_t reach() const;

  /// @return The bytes that its tables take on the host; 0 for the reference method. It grows once
  ///   a search has needed the automaton, which is built on first use.
  [[nodiscard]] std::size_t memory_bytes() const;

  /// For warpcomb's own modules.
  struct State;
  /// For warpcomb's own modules.
  [[nodiscard]] const State& state() const { return *state_; }

 private:
  friend class Stream;
  std::shared_ptr<const State> state_;
};

/// Turns the starts and lengths of one record's matches from bytes into characters of UTF-8.
/// @param record The record's bytes.
/// @param[in,out] matches Its matches, ordered by start.
void count_in_characters(std::string_view record, std::span<Match> matches);

/// Writes the next bytes to the front of the room, and returns their number.
using ByteReader = std::function<std::size_t(std::span<char> room)>;

/// Searches a text that arrives in pieces, in bounded memory. The matches are those of one search
/// of the whole, however it is cut.
class Stream {
 public:
  /// Receives each match, in order, with its record's label and the text that matched.
  using Sink =
      std::function<void(const Match& match, std::string_view label, std::string_view text)>;

  /// Some matches of one record, in order; at least one.
  struct Run {
    /// Finds the text that matched.
    /// @param match One of `matches`.
    /// @return Its bytes, valid until the sink returns.
    [[nodiscard]] std::string_view text(const Match& match) const {
      return {first_byte + (match.start - matches.front().start), match.length};
    }

    std::span<const Match> matches;
    std::string_view label;
    const char* first_byte;  ///< Of the first match.
  };
  /// Receives the same a run at a time, which is quicker where matches are dense.
  struct RunSink {
    std::function<void(const Run&)> receive;
  };

  /// Opens a stream that delivers a match at a time.
  /// @param context The threads and the device to compute with. It must outlive the stream.
  /// @param dictionary The stream shares its patterns, and may outlive it.
  /// @param sink Receives the matches, during any of the stream's calls.
  /// @param buffer_size How many bytes are gathered and searched at a time; 0 suits it to the
  ///   device.
  Stream(Context& context, const Dictionary& dictionary, Sink sink, std::size_t buffer_size = 0);

  /// Opens a stream that delivers a run of matches at a time.
  /// @param context The threads and the device to compute with. It must outlive the stream.
  /// @param dictionary The stream shares its patterns, and may outlive it.
  /// @param sink Receives the runs, during any of the stream's calls.
  /// @param buffer_size How many bytes are gathered and searched at a time; 0 suits it to the
  ///   device.
  Stream(Context& context, const Dictionary& dictionary, RunSink sink, std::size_t buffer_size = 0);

  ~Stream();

  /// Ends any record, and begins the next.
  /// @param label It is copied, and the sink gets it with the record's matches.
  /// @throws Error If the stream has finished or failed.
  void begin_record(std::string_view label);

  /// Adds bytes to the record begun last.
  /// @param bytes They are copied.
  /// @throws Error If no record has begun, or the stream has finished or failed.
  void append(std::string_view bytes);

  /// Adds bytes to the record begun last, without a copy.
  /// @param read It is called once, with room in the stream's buffer.
  /// @return What `read` returned.
  /// @throws Error As append() does.
  std::size_t append_from(const ByteReader& read);

  /// After an append, delivers every match that starts before the record's last reach() bytes. If
  /// no pattern holds a line break, it also delivers those of every line that has ended.
  /// @throws Error If the stream has finished or failed.
  void flush();

  /// Delivers the remaining matches. After this, or any error, the stream takes no more calls.
  /// @throws Error If the stream has finished or failed.
  void finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Copies a text that arrives in pieces, with each match replaced. Matches that overlap are
/// replaced as one, so under Kind::overlapping no byte of any occurrence is left. There is one
/// replacement, or one for each pattern: then the longest match at the start of such a stretch
/// chooses. Unless the options say `ascii`, a pattern's accents may be composed or decomposed.
class Replacer {
 public:
  /// Receives the result, a piece at a time.
  using Sink = std::function<void(std::string_view)>;

  /// Opens a stream, whose calls are those of a Stream.
  /// @param context The threads and the device to compute with. It must outlive the stream.
  /// @param dictionary The stream shares its patterns, and may outlive it.
  /// @param replacements One, or one for each pattern. They are copied.
  /// @param sink Receives the result, during any of the stream's calls.
  /// @param buffer_size How many bytes are gathered and searched at a time; 0 suits it to the
  ///   device.
  /// @throws Error If there is another number of replacements.
  Replacer(Context& context, const Dictionary& dictionary,
           const std::vector<std::string>& replacements, Sink sink, std::size_t buffer_size = 0);

  ~Replacer();

  /// Ends any record, and begins the next. No match crosses from one record to the next, and
  /// nothing is written between them.
  /// @param label It is ignored.
  /// @throws Error If the stream has finished or failed.
  void begin_record(std::string_view label = {});

  /// @copydoc Stream::append
  void append(std::string_view bytes);
  /// @copydoc Stream::append_from
  std::size_t append_from(const ByteReader& read);

  /// Writes the result as far as the matches are decided, as in Stream::flush().
  /// @throws Error If the stream has finished or failed.
  void flush();

  /// Writes the rest of the result. After this, or any error, the stream takes no more calls.
  /// @throws Error If the stream has finished or failed.
  void finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace warpcomb::match
WARPCOMB_END_EXPORTS
