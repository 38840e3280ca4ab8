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

enum class Kind {
  overlapping,       ///< Every occurrence of every pattern.
  leftmost_first,    ///< The smallest start, then the lowest pattern; then on from its end.
  leftmost_longest,  ///< The smallest start, then the longest, then the lowest pattern; and so on.
};

enum class Method {
  automatic,  ///< On the CPU, a filter and a trie where they beat the automaton.
  automaton,  ///< The automaton alone.
  reference,  ///< A plain lookup of every substring, on the CPU.
};

struct Options {
  Kind kind = Kind::overlapping;
  bool ignore_case = false;  ///< By Unicode's simple case folding, for text in UTF-8.
  /// Only occurrences with no letter, mark, digit or underscore on either side count.
  bool whole_words = false;
  Method method = Method::automatic;
  bool ascii = false;  ///< Only ASCII has case, and makes words.
};

/// Read the names that the command and the Python package use.
[[nodiscard]] Kind parse_kind(std::string_view name);
[[nodiscard]] Method parse_method(std::string_view name);

/// Matches come ordered by record, start, end and pattern.
struct Match {
  std::uint64_t record = 0;
  std::uint64_t start = 0;  ///< From the record's start.
  std::uint32_t length = 0;
  std::uint32_t pattern = 0;  ///< Its place in the list; repeats are distinct patterns.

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
  std::shared_ptr<void> memory;

  [[nodiscard]] std::vector<Match> download() const;
};

/// Patterns prepared for searching. Threads may share one, each with its own Context.
class Dictionary {
 public:
  /// Throws if there are no patterns, or one is empty.
  Dictionary(std::span<const std::string> patterns, const Options& options);

  [[nodiscard]] std::vector<Match> search(Context& context, const Text& text) const;
  /// In bounded memory, however many matches there are.
  void search(Context& context, const Text& text, const MatchSink& sink) const;
  /// Searches on the GPU, and leaves the matches there.
  void search(Context& context, const Text& text, DeviceMatches& matches) const;
  /// The number of matches of each pattern.
  [[nodiscard]] std::vector<std::uint64_t> count(Context& context, const Text& text) const;

  /// Appends the matches in one short text. It needs no context, and so costs least. Returns false,
  /// with nothing done, if the text needs a search of the other kind: to fold its case beyond
  /// ASCII, or for the reference method.
  [[nodiscard]] bool search_short(std::string_view text, std::vector<Match>& matches) const;

  /// The number of patterns.
  [[nodiscard]] std::size_t size() const;

  /// How many bytes from a place decide the matches that start there. It is the length of the
  /// longest pattern, and a little more where case or words beyond ASCII matter.
  [[nodiscard]] std::size_t reach() const;

  /// It grows once a search has needed the automaton, which is built on first use.
  [[nodiscard]] std::size_t memory_bytes() const;

  /// For warpcomb's own modules.
  struct State;
  [[nodiscard]] const State& state() const { return *state_; }

 private:
  friend class Stream;
  std::shared_ptr<const State> state_;
};

/// Turns the starts and lengths of one record's matches from bytes into characters of UTF-8.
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

  /// Bytes are gathered and searched `buffer_size` at a time; 0 suits the size to the device.
  Stream(Context& context, const Dictionary& dictionary, Sink sink, std::size_t buffer_size = 0);
  Stream(Context& context, const Dictionary& dictionary, RunSink sink, std::size_t buffer_size = 0);
  ~Stream();

  void begin_record(std::string_view label);
  /// Adds bytes to the record begun last.
  void append(std::string_view bytes);
  /// The same without a copy. It calls `read` once, and returns what that does.
  std::size_t append_from(const ByteReader& read);
  /// After an append, delivers every match that starts before the record's last reach() bytes. If
  /// no pattern holds a line break, it also delivers those of every line that has ended.
  void flush();
  /// Delivers the remaining matches. After this, or any error, the stream takes no more calls.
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
  /// Receives the result, a piece at a time. The other arguments and the calls are a Stream's.
  using Sink = std::function<void(std::string_view)>;
  Replacer(Context& context, const Dictionary& dictionary,
           const std::vector<std::string>& replacements, Sink sink, std::size_t buffer_size = 0);
  ~Replacer();

  /// No match crosses from one record to the next, and nothing is written between them.
  void begin_record(std::string_view label = {});
  void append(std::string_view bytes);
  std::size_t append_from(const ByteReader& read);
  void flush();
  void finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace warpcomb::match
WARPCOMB_END_EXPORTS
