// `warpcomb approx`: its options, and the choice between rows and lines.
#include "cli/approx/approx.hpp"

#include "approx/common/alphabet.hpp"
#include "core/messages.hpp"

namespace warpcomb::cli {
namespace {

struct Arguments : ApproxArguments {
  std::string report = "auto";
  bool has_h = false;  // These mean one thing for lines, and another for rows.
  bool has_v = false;
};

void settle(Arguments& a) {
  a.grep.lines |= a.whole_words;
  (a.grep.lines ? a.grep.invert_match : a.common.verbose) |= a.has_v;
  if (a.grep.colour.empty()) a.grep.colour = "auto";
  a.take_pattern();
  a.search.options.report = approx::parse_report(a.report);
  a.search.options.method = approx::parse_method(a.common.method);
  if (!a.alphabet.empty()) a.search.alphabet = approx::parse_alphabet(a.alphabet);
  if (!a.strand.empty()) a.search.both_strands = parse_strand(a.strand);
  a.search.options.keep_text = a.shows_text || a.format == "sam";
  a.search.options.whole |= a.search.options.top.has_value();
  const bool has_format =
      parse_choice<bool>("format", a.format, {{"tsv", false}, {"bed", true}, {"sam", true}});
  if (int{has_format} + int{a.grep.lines} + int{a.common.json} > 1)
    throw Error("choose one of --format, --json and --lines, which grep's options imply");
  const bool is_overall = approx::resolve_report(a.search.options) == approx::Report::best_overall;
  if ((a.whole_words || a.grep.line_regexp) &&
      (is_overall || !approx::is_bounded(a.search.options)))
    throw Error("-w and -x need -k, and do not go with --report best-overall");
  if (a.shows_text && (has_format || a.grep.lines))
    throw Error("--show-text adds a column to a table, and does not go with --format or --lines");
  if (a.search.options.whole && a.grep.lines)
    throw Error("--whole and --top write a table; under --lines, -x compares whole lines");
  if (a.grep.lines && a.input_format != "auto" && a.input_format != "bytes")
    throw Error("--lines reads plain lines, not --input-format " + a.input_format);
  if (!a.grep.lines && a.files.files.empty() && !a.files.recurses())
    throw Error("name a FILE to search, or - for standard input");
}

int run(Arguments& a) {
  settle(a);
  FileWalk walk(a);
  if (!a.grep.lines && !a.files.no_messages)
    std::ranges::for_each(a.files.files, io::Input::check_readable);
  ApproxPatterns patterns(a);
  Context context = a.common.make_context(a.files.files);
  io::Output output(a.common.output, walk.inputs());
  const std::shared_ptr finder = a.grep.lines ? make_approx_finder(context, a, patterns) : nullptr;
  if (finder && approx::resolve_report(a.search.options) == approx::Report::best_overall) {
    GrepOptions silent = a.grep;
    silent.quiet = true;
    silent.invert_match = false;
    walk.rehearse(*make_line_matcher(context, output, silent, finder));
    finder->settle();
  }
  const auto matcher = finder ? make_line_matcher(context, output, a.grep, finder)
                              : make_hit_matcher(context, output, a, patterns);
  const int status = walk.search(*matcher, output);
  return status == kNothingFound && !a.grep.lines ? 0 : status;
}

void add_search_options(Parser& parser, Arguments& a) {
  a.add_patterns(parser, "-p,-e,--pattern",
                 "Patterns: one a line, FASTA, or a sheet of primers; may be repeated");
  parser.add_count("-k,--max-distance", a.search.options.max_distance,
                   "The most edits allowed (default: any number)");
  parser.add_real("--error-rate", a.search.options.error_rate,
                  "Allow each pattern this share of its length in edits, such as 0.1");
  parser.add_option(
      "--report", "NAME", a.report,
      "sites: every exact hit, and one for each other local minimum (default with -k)\n"
      "minima: the last end of each local minimum\n"
      "all: every end within -k (default with -k and --hamming)\n"
      "best: the best of each pattern, record and strand\n"
      "best-overall: each pattern's best anywhere (default without -k)");
  parser.add_flag("--hamming", a.search.options.hamming, "Allow substitutions only");
  parser.add_flag("--whole", a.search.options.whole,
                  "Compare each pattern with whole records, or with the whole lines of a text");
  parser.add_count("--top", a.search.options.top, "Only each pattern's N nearest; implies --whole");
  parser.add_option("--alphabet", "NAME", a.alphabet,
                    "dna: a pattern's IUPAC codes match the bases they stand for\n"
                    "iupac: codes match whenever they share a base\n"
                    "protein: equal letters match, but for X\n"
                    "text: equal UTF-8 characters match\n"
                    "bytes: equal bytes match\n"
                    "(default: dna or protein for sequences, otherwise text)");
  add_case_options(parser, a.search.options.ignore_case, a.search.options.ascii);
  parser.add_option("--strand", "NAME", a.strand, "both (default for DNA files) or forward");
  parser.add_option("--input-format", "NAME", a.input_format,
                    "auto (default), fasta, fastq, genbank, embl or bytes");
  parser.add_option("--format", "NAME", a.format, "tsv (default), bed or sam");
  parser.add_flag("--show-text", a.shows_text,
                  "Add the column text, with the letters that matched");
}

}  // namespace

void add_approx(Parser& app) {
  Parser& parser = app.add_subcommand(
      "approx", "Find patterns in text or sequences, allowing edits",
      "Positions are 0-based and half-open. Rows are ordered by file, record, end, pattern, "
      "strand.\n\n"
      "Examples:\n"
      "  warpcomb approx -p GTGYCAGCMGCCGCGGTAA -k 2 genome.fasta.gz\n"
      "  warpcomb approx --lines -k 2 necessary notes.txt");
  Arguments& a = parser.runs<Arguments>([&parser](Arguments& given) {
    if (!given.has_h || given.grep.lines || given.whole_words) return run(given);
    io::Output("", {}).write(parser.help("warpcomb"));
    return 0;
  });
  parser.keep_only_long_help();
  add_search_options(parser, a);
  a.common.add_to(parser, "reference, or wscan (GPU only)", ShortNames::taken);
  parser.add_in_order("-o", "FILE", "The same as --output",
                      [&a](const std::string& path) { a.common.output = path; });
  parser.add_flag("-v", a.has_v, "Under --lines, --invert-match; otherwise --verbose");
  parser.add_flag_in_order("-h", "Under --lines, --no-filename; otherwise --help",
                           [&a] { a.has_h = true, a.grep.with_filename = false; });
  a.grep.add_to(parser, ShortNames::taken);
  parser.begin_group(kGrepGroup);
  parser.add_flag("-w,--word-regexp", a.whole_words, "Match whole words only");
  a.files.add_to(parser,
                 "Without -p or -f, the pattern. Then sequences or any other files, "
                 "also\ncompressed ones and archives; - is standard input");
}

}  // namespace warpcomb::cli
