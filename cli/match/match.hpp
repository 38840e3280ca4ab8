// What the parts of `warpcomb match` share.
#pragma once

#include "cli/search/line_search.hpp"
#include "io/table/feed.hpp"
#include "io/table/writer.hpp"
#include "warpcomb/io/texts.hpp"

namespace warpcomb::cli {

struct MatchArguments : SearchArguments {
  match::Options options;
  std::string kind;
  bool hex = false;
  bool counts = false;
  bool sequences = false;
  bool jsonl = false;
  bool line_numbers = false;
  std::optional<std::string> replacement;
  io::FeedColumns feed;
};

/// The patterns that are searched. Blank lines have a number, but no entry.
struct PatternList {
  std::vector<std::string> bytes;
  std::vector<std::uint64_t> numbers;
  std::vector<std::string> labels;  ///< Empty unless a feed has them.
  bool has_empty = false;           ///< From -e '', which only --lines takes.
  bool has_file = false;            ///< Its lines have lost their CR, and a byte-order mark.
  bool has_empty_line = false;      ///< In a file.
};

PatternList gather_patterns(const MatchArguments& arguments);

/// Two lower-case digits for each byte.
std::string to_hex(std::string_view bytes);

/// What the matchers of all threads share. It must outlive them.
struct MatchJob {
  /// With the columns that the options ask for. A helper's has no header.
  [[nodiscard]] io::Table make_table(io::Output& output, bool is_helper) const;
  /// The cell `text`, and if there is one, `label`.
  void write_text(io::Table& table, std::size_t pattern, std::string_view bytes) const;

  const MatchArguments& arguments;
  const PatternList& patterns;
  /// Null if there is no pattern, or each kind of sequence needs its own.
  std::unique_ptr<const match::Dictionary> dictionary;
};

std::unique_ptr<FileMatcher> make_table_matcher(Context& context, io::Output& output,
                                                const MatchJob& job, bool is_helper);
std::unique_ptr<FileMatcher> make_numbering_matcher(Context& context, io::Output& output,
                                                    const MatchJob& job, bool is_helper);
std::unique_ptr<FileMatcher> make_replacing_matcher(Context& context, io::Output& output,
                                                    const MatchJob& job);
std::unique_ptr<LineFinder> make_exact_finder(Context& context, const MatchJob& job);

/// Whether a note should say that a file of sequences is searched as bytes.
bool suggests_sequences(const MatchJob& job);

}  // namespace warpcomb::cli
