#include "match.hpp"

#include <algorithm>
#include <filesystem>

#include "command.hpp"
#include "core/clock.hpp"
#include "core/messages.hpp"
#include "io/folders.hpp"

namespace warpcomb::cli {
namespace {

constexpr int kNothingFound = 1;

struct Arguments {
  CommonOptions common;
  std::vector<PatternSource> patterns;
  std::vector<std::string> files;
  std::string kind;
  std::string strand;
  bool ignore_case = false;
  bool whole_words = false;
  bool hex = false;
  bool counts = false;
  bool sequences = false;
  bool recursive = false;
  bool raw = false;
  bool lines = false;
  GrepOptions grep;
};

void check_combination(const Arguments& a) {
  if (a.lines && (a.counts || a.sequences || a.common.json || !a.kind.empty())) {
    throw Error(
        "--lines and grep's options go with none of --counts, --sequences, --json and --kind");
  }
  if (!a.strand.empty() && !a.sequences) throw Error("--strand needs --sequences");
}

/// The files to search, with folders opened under -r.
std::vector<std::string> list_inputs(Arguments& a,
                                     const std::function<void(const Error&)>& report) {
  std::vector<std::string> files;
  bool several = a.files.size() > 1;
  const auto open_folder = [&](const std::string& folder) {
    std::vector<std::string> found;
    io::list_files(folder, !a.lines, found, report);
    for (const std::string& path : found) {
      std::error_code ignored;
      if (!std::filesystem::equivalent(path, "/dev/stdout", ignored)) {
        files.push_back(path);
      } else if (a.lines) {
        report(Error(path + ": input file is also the output"));
      }
    }
    several = true;
  };
  if (a.files.empty()) a.recursive ? open_folder("") : files.push_back("-");
  for (const std::string& path : a.files) {
    std::error_code ignored;
    const bool folder = a.recursive && path != "-" && std::filesystem::is_directory(path, ignored);
    folder ? open_folder(path) : files.push_back(path);
  }
  a.grep.with_filename = !a.grep.no_filename && (a.grep.with_filename || several);
  return files;
}

std::unique_ptr<FileMatcher> make_matcher(const Arguments& a, Context& context, io::Output& output,
                                          const PatternList& patterns) {
  const match::Options options{
      a.kind.empty() ? match::Kind::overlapping : match::parse_kind(a.kind),
      a.ignore_case || a.sequences, a.whole_words, match::parse_method(a.common.method)};
  if (a.lines) return make_line_matcher(context, output, patterns, options, a.grep);
  const bool both_strands = a.strand.empty() ? a.sequences : parse_strand(a.strand);
  return make_table_matcher(context, output, patterns, options,
                            {a.counts, a.sequences, both_strands, a.hex, a.common.json});
}

int run(Arguments& a) {
  const auto started = Clock::now();
  a.lines |= a.grep != GrepOptions{};
  a.grep.text |= a.hex;
  check_combination(a);
  // As in grep, a file that cannot be read does not stop the others.
  bool failed = false;
  const auto report = [&](const Error& error) {
    print_note(error.what());
    failed = true;
  };
  const std::vector<std::string> files = list_inputs(a, report);
  const std::vector<std::string> inputs = all_inputs(files, a.patterns);
  const PatternList patterns = gather_patterns(a.patterns, {a.hex, a.lines, a.sequences});
  Context context = a.common.make_context();
  io::Output output(a.common.output, inputs);
  const auto matcher = make_matcher(a, context, output, patterns);
  for (const std::string& path : files) {
    try {
      io::Input input(path, nullptr, !a.raw);
      matcher->search(path, input);
    } catch (const Error& error) {
      report(error);
    }
    if (a.grep.quiet && matcher->found) {
      failed = false;
      break;
    }
  }
  matcher->finish();
  if (!failed || !output.replaces_file()) output.commit();
  if (a.common.verbose) print_run(matcher->run, seconds_since(started));
  if (failed) return kFailure;
  return matcher->found ? 0 : kNothingFound;
}

void add_grep_options(CLI::App& parser, Arguments& a) {
  const auto add = [&](const char* names, bool& flag, const char* help) {
    parser.add_flag(names, flag, help)->group("As grep -F (each implies --lines)");
  };
  add("--lines", a.lines, "Print the lines that match");
  add("-F,--fixed-strings", a.lines, "The same");
  add("-c,--count", a.grep.count, "Print only their number, for each file");
  add("-l,--files-with-matches", a.grep.files_with_matches, "Print only the files' names");
  add("-o,--only-matching", a.grep.only_matching, "Print only the matches");
  add("-q,--quiet", a.grep.quiet, "Print nothing, and stop once something has matched");
  add("-v,--invert-match", a.grep.invert_match, "Select the lines that do not match");
  add("-x,--line-regexp", a.grep.line_regexp, "Match whole lines only");
  add("-n,--line-number", a.grep.line_number, "Show line numbers");
  add("-b,--byte-offset", a.grep.byte_offset, "Show byte offsets");
  add("-H,--with-filename", a.grep.with_filename, "Show the file's name, even for one file");
  add("-h,--no-filename", a.grep.no_filename, "Never show it");
  add("-a,--text", a.grep.text, "Print the lines of binary files too");
}

}  // namespace

Command add_match(CLI::App& app) {
  auto arguments = std::make_shared<Arguments>();
  Arguments& a = *arguments;
  CLI::App& parser = *app.add_subcommand("match", "Find many exact patterns at once");
  parser.set_help_flag("--help", "Print this help message and exit");  // -h is grep's.
  add_patterns(parser, "-e,--pattern", a.patterns, "Patterns, one a line; may be repeated");
  parser.add_option("--kind", a.kind, "overlapping (default), leftmost-first or leftmost-longest")
      ->type_name("NAME");
  parser.add_flag("-i,--ignore-case", a.ignore_case, "Fold ASCII case");
  parser.add_flag("-w,--word-regexp", a.whole_words, "Match whole words only");
  parser.add_flag("--hex", a.hex, "Patterns are hexadecimal, as in 4d5a90 or '4D 5A 90'");
  parser.add_flag("--counts", a.counts, "Give a count for each pattern");
  parser.add_flag("--sequences", a.sequences,
                  "Search FASTA or FASTQ by record, on both strands, in either case");
  parser.add_option("--strand", a.strand, "With --sequences: both (default) or forward")
      ->type_name("NAME");
  parser.add_flag("-r,--recursive", a.recursive, "Search the files in folders");
  parser.add_flag("--raw", a.raw, "Do not unzip the searched files");
  a.common.add_to(parser, "automaton or reference", ShortNames::taken);
  add_grep_options(parser, a);
  add_files(parser, a.files, "Any files, plain or gzipped; - or none is standard input");
  parser.footer(
      "Positions are 0-based and half-open. Rows are ordered by file, start, end, pattern.\n"
      "The exit status is 0 if something matched, 1 if nothing did, and 2 after an error.\n\n"
      "Examples:\n"
      "  warpcomb match -f words.txt book.txt\n"
      "  warpcomb match --lines -n -f addresses.txt -r logs");
  return {&parser, [arguments] { return run(*arguments); }};
}

}  // namespace warpcomb::cli
