// The options that `match` and `approx` share: their patterns, and which files they search.
#pragma once

#include "cli/search/grep_options.hpp"
#include "io/stream/input.hpp"

namespace warpcomb::cli {

struct PatternSource {
  bool is_file = false;
  std::string value;
};

struct FileOptions {
  struct Glob {
    std::string pattern;
    bool includes;
  };
  enum class Folders { read, skip, recurse };

  std::vector<std::string> files;
  Folders folders = Folders::read;
  bool follows_links = false;
  bool skips_devices = false;
  std::vector<Glob> globs;
  std::vector<std::string> excluded_folders;
  io::ReadOptions reading{.is_live = true};
  std::string pattern_encoding;
  std::optional<std::string> label;  ///< For standard input.
  bool no_messages = false;
  bool line_buffered = false;
  /// Whether an option was given that only grep has.
  bool are_greps = false;

  void add_to(Parser& parser, const std::string& files_help);
  [[nodiscard]] bool recurses() const { return folders == Folders::recurse; }
  /// Throws if the files are transcoded and the pattern cannot match what that gives.
  void check_encoding(std::string_view pattern) const;
};

struct SearchArguments {
  /// Adds the option `names` for one pattern, and -f for a file of them. They keep their order.
  void add_patterns(Parser& parser, const std::string& names, const std::string& file_help);
  /// Makes the first operand the pattern, if there is none.
  void take_pattern();

  CommonOptions common;
  std::vector<PatternSource> patterns;
  FileOptions files;
  GrepOptions grep;
  std::string strand;
  std::string alphabet;
};

void add_case_options(Parser& parser, bool& ignore_case, bool& ascii);

/// Whether `name` is "both" rather than "forward".
bool parse_strand(std::string_view name);

std::string without_last_slashes(std::string name);

}  // namespace warpcomb::cli
