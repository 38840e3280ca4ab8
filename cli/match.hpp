// What the parts of `warpcomb match` share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "command.hpp"
#include "io/input.hpp"
#include "io/output.hpp"
#include "warpcomb/match.hpp"

namespace warpcomb::cli {

/// The patterns that are searched. Blank lines have a number, but no entry.
struct PatternList {
  std::vector<std::string> bytes;
  std::vector<std::uint64_t> numbers;
  bool has_empty = false;  ///< From -e '', which only --lines takes.
};

struct PatternSyntax {
  bool hex = false;
  bool lines = false;
  bool sequences = false;
};

PatternList gather_patterns(const std::vector<PatternSource>& sources, PatternSyntax syntax);

/// Two lower-case digits for each byte.
std::string to_hex(std::string_view bytes);

/// Searches files one after another, and writes what it finds.
class FileMatcher {
 public:
  virtual ~FileMatcher() = default;
  /// `path` must outlive the matcher. An Error from reading `input` leaves the matcher
  /// ready for the next file.
  virtual void search(const std::string& path, io::Input& input) = 0;
  virtual void finish() {}

  bool found = false;
  RunInfo run;

 protected:
  /// An Error from the device or the output ends the whole run, so it leaves as another type.
  template <class Work>
  static void beyond_recovery(const Work& work) {
    try {
      work();
    } catch (const Error& error) {
      throw std::runtime_error(error.what());
    }
  }
};

struct TableOptions {
  bool counts = false;
  bool sequences = false;
  bool both_strands = false;
  bool hex = false;
  bool json = false;
};

std::unique_ptr<FileMatcher> make_table_matcher(Context& context, io::Output& output,
                                                const PatternList& patterns,
                                                const match::Options& options, TableOptions table);

/// grep's options, by their long names.
struct GrepOptions {
  bool count = false;
  bool line_number = false;
  bool byte_offset = false;
  bool invert_match = false;
  bool files_with_matches = false;
  bool line_regexp = false;
  bool only_matching = false;
  bool quiet = false;
  bool with_filename = false;
  bool no_filename = false;
  bool text = false;

  bool operator==(const GrepOptions&) const = default;
};

std::unique_ptr<FileMatcher> make_line_matcher(Context& context, io::Output& output,
                                               const PatternList& patterns, match::Options options,
                                               GrepOptions grep);

}  // namespace warpcomb::cli
