// `warpcomb match`: its options, and the choice between rows and lines.
#include "cli/match/match.hpp"

namespace warpcomb::cli {
namespace {

void check_combinations(const MatchArguments& a, bool wants_table) {
  if (a.grep.lines && (wants_table || a.replacement))
    throw Error(
        "--lines and grep's options go with none of --counts, --sequences, --json, --jsonl, "
        "--line-numbers, --replace and --kind; here -o and -n are grep's, unlike --output and "
        "--line-numbers");
  if (a.replacement && (a.counts || a.sequences || a.common.json || a.jsonl || a.line_numbers))
    throw Error("--replace writes the text itself, and goes with no option of a table");
  if (a.line_numbers && (a.counts || a.sequences))
    throw Error("--line-numbers goes with neither --counts nor --sequences");
  if (a.jsonl && a.common.json) throw Error("choose one of --json and --jsonl");
  if ((!a.strand.empty() || !a.alphabet.empty()) && !a.sequences)
    throw Error("--strand and --alphabet need --sequences");
  if (!a.feed.pattern.empty() && std::ranges::none_of(a.patterns, &PatternSource::is_file))
    throw Error("--column needs a table of patterns, given with -f");
}

void settle(MatchArguments& a) {
  const bool wants_table =
      a.counts || a.sequences || a.common.json || a.jsonl || a.line_numbers || !a.kind.empty();
  check_combinations(a, wants_table);
  if (!a.feed.pattern.empty()) a.feed.label = std::exchange(a.files.label, {}).value_or("");
  if (a.replacement && a.feed.label.empty() && io::contains(*a.replacement, "{label}"))
    throw Error("{label} needs a table of patterns, with --column and --label");
  const bool looks_like_grep = a.files.are_greps || a.files.label || !a.grep.colour.empty();
  a.grep.lines |= !wants_table && !a.replacement && looks_like_grep;
  a.take_pattern();
  a.files.reading.is_text = !a.hex || !a.files.reading.encoding.empty();
  if (a.hex) a.grep.binary = GrepOptions::Binary::text;
  a.options.kind = a.kind.empty() ? match::Kind::overlapping : match::parse_kind(a.kind);
  a.options.method = match::parse_method(a.common.method);
  a.options.ascii |= a.hex;
  if (!a.grep.lines) return;
  a.options.kind = match::Kind::leftmost_longest;
  a.options.whole_words &= !a.grep.line_regexp;
}

/// Then grep reads no file.
bool selects_nothing(const MatchArguments& a, const PatternList& patterns) {
  const GrepOptions& grep = a.grep;
  const bool is_anchored = grep.line_regexp || a.options.whole_words;
  const bool matches_none = patterns.bytes.empty() && !patterns.has_empty &&
                            !(patterns.has_empty_line && grep.line_regexp);
  const bool matches_all = patterns.bytes.empty() && patterns.has_empty && !is_anchored;
  return grep.lines && (grep.quiet || grep.listing != GrepOptions::Listing::without_match) &&
         (grep.max_count == 0 || (grep.invert_match ? matches_all : matches_none));
}

std::unique_ptr<FileMatcher> make_matcher(Context& context, io::Output& output, const MatchJob& job,
                                          bool is_helper) {
  const MatchArguments& a = job.arguments;
  if (a.grep.lines)
    return make_line_matcher(context, output, a.grep, make_exact_finder(context, job));
  if (a.replacement) return make_replacing_matcher(context, output, job);
  return (a.line_numbers ? make_numbering_matcher : make_table_matcher)(context, output, job,
                                                                        is_helper);
}

/// Whether what is written for a file does not depend on the files before it.
bool may_share_files(const MatchJob& job) {
  const MatchArguments& a = job.arguments;
  if (a.grep.lines) return !a.grep.quiet && !a.grep.after && !a.grep.before && !a.grep.context;
  return !a.sequences && !a.common.json && !suggests_sequences(job);
}

int run(MatchArguments& a) {
  settle(a);
  FileWalk walk(a, a.hex);
  const PatternList patterns = gather_patterns(a);
  Context context = a.common.make_context();
  io::Output output(a.common.output, walk.inputs());
  if (selects_nothing(a, patterns)) {
    output.commit();
    return kNothingFound;
  }
  if (a.replacement && patterns.bytes.empty())
    throw Error("there are no patterns, so --replace would leave every secret in place");
  MatchJob job{a, patterns, nullptr};
  if (!patterns.bytes.empty() && !a.sequences)
    job.dictionary = std::make_unique<match::Dictionary>(patterns.bytes, a.options);
  if (may_share_files(job))
    walk.share(context, [&job](Context& own, io::Output& held) {
      return make_matcher(own, held, job, true);
    });
  return walk.search(*make_matcher(context, output, job, false), output);
}

}  // namespace

void add_match(Parser& app) {
  Parser& parser = app.add_subcommand(
      "match", "Find many exact patterns at once",
      "Positions are 0-based and half-open. Rows are ordered by file, start, end, pattern.\n"
      "The exit status is 0 if something matched, 1 if nothing did, and 2 after an error.\n\n"
      "Examples:\n"
      "  warpcomb match -f words.txt book.txt\n"
      "  warpcomb match -Fnr -f addresses.txt logs\n"
      "  warpcomb match -f names.txt -iw --replace '[NAME]' chat.txt");
  MatchArguments& a = parser.runs<MatchArguments>(run);
  parser.keep_only_long_help();
  a.add_patterns(parser, "-e,--pattern", "Patterns, one a line; may be repeated");
  parser.add_option("--column", "NAME", a.feed.pattern,
                    "The files of patterns are tables: take this column, by header or\nfrom 1. "
                    "--label then names the column of their labels");
  parser.add_option("--kind", "NAME", a.kind,
                    "overlapping (default), leftmost-first or leftmost-longest");
  add_case_options(parser, a.options.ignore_case, a.options.ascii);
  parser.add_flag("-w,--word-regexp", a.options.whole_words, "Match whole words only");
  parser.add_flag("--hex", a.hex, "Patterns are hexadecimal, as in 4d5a90 or '4D 5A 90'");
  parser.add_flag("--counts", a.counts, "Give a count for each pattern");
  parser.add_option("--replace", "TEXT", a.replacement,
                    "Write the input with each match replaced; overlapping ones as one");
  parser.add_flag("--line-numbers", a.line_numbers,
                  "Add each match's line and its number to the table");
  parser.add_flag("--jsonl", a.jsonl, "Write a JSON object on each line, in place of TSV");
  parser.add_flag(
      "--sequences", a.sequences,
      "Search FASTA, FASTQ, GenBank or EMBL by record, on both strands, in either case");
  parser.add_option("--strand", "NAME", a.strand, "With --sequences: both (default) or forward");
  parser.add_option("--alphabet", "NAME", a.alphabet,
                    "With --sequences: auto (default), dna, protein, or literal,\nin which IUPAC "
                    "codes match only themselves");
  a.common.add_to(parser, "automaton or reference", ShortNames::taken);
  add_feed_options(parser, a.feed.layout);
  a.grep.add_to(parser, ShortNames::free);
  a.files.add_to(parser,
                 "Without -e or -f, the pattern. Then any files, also compressed ones\nand "
                 "archives; - or none is standard input");
}

}  // namespace warpcomb::cli
