#include "warpcomb/approx.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "approx_writers.hpp"
#include "command.hpp"
#include "core/clock.hpp"
#include "core/messages.hpp"
#include "io/lines.hpp"
#include "io/records.hpp"
#include "record_files.hpp"

namespace warpcomb::cli {
namespace {

struct Arguments {
  CommonOptions common;
  std::vector<PatternSource> patterns;
  std::vector<std::string> files;
  std::optional<std::uint32_t> max_distance;
  std::string report = "auto";
  std::string alphabet;
  std::string strand;
  std::string format = "tsv";
  std::string input_format = "auto";
  std::string colour = "auto";
  bool hamming = false;
  bool ignore_case = false;
  bool lines = false;

  [[nodiscard]] approx::Options options_for(io::Layout layout) const {
    const bool sequences = io::holds_sequences(layout);
    const char* usual_alphabet = sequences ? "dna" : "bytes";
    return {max_distance,
            approx::parse_report(report),
            hamming,
            approx::parse_alphabet(alphabet.empty() ? usual_alphabet : alphabet),
            ignore_case,
            strand.empty() ? sequences : parse_strand(strand),
            approx::parse_method(common.method)};
  }
};

std::vector<io::NamedPattern> gather_patterns(const Arguments& arguments) {
  if (arguments.patterns.empty()) throw Error("give a pattern with -p, or a file of them with -f");
  std::vector<io::NamedPattern> patterns;
  for (const auto& [is_file, value] : arguments.patterns) {
    if (is_file) {
      io::Input input(value);
      std::ranges::move(io::read_patterns(input, approx::kMaxPatternLength),
                        std::back_inserter(patterns));
    } else {
      patterns.push_back({"", value, ""});
    }
  }
  return patterns;
}

std::unique_ptr<HitWriter> make_writer(const Arguments& arguments, const WriterSetup& setup) {
  const char* no_colour = std::getenv("NO_COLOR");
  const bool usual_colour =
      setup.output.is_terminal() && (no_colour == nullptr || *no_colour == '\0');
  const bool colour = parse_choice<bool>(
      "colour", arguments.colour, {{"auto", usual_colour}, {"always", true}, {"never", false}});
  using Maker = std::unique_ptr<HitWriter> (*)(const WriterSetup&);
  const auto make =
      parse_choice<Maker>("format", arguments.format,
                          {{"tsv", nullptr}, {"bed", make_bed_writer}, {"sam", make_sam_writer}});
  if (int{make != nullptr} + int{arguments.lines} + int{arguments.common.json} > 1) {
    throw Error("choose one of --format, --json and --lines");
  }
  if (arguments.lines) return make_line_writer(setup, colour);
  return make != nullptr ? make(setup) : make_table_writer(setup, arguments.common.json);
}

/// Searches consecutive files with the same options as one text.
class FileSearch final : public io::RecordSink {
 public:
  FileSearch(Context& context, const approx::Searcher& searcher, const approx::Options& options,
             HitWriter& writer)
      : options_(options),
        writer_(writer),
        stream_(context, searcher, [this](const approx::Hit& hit, std::string_view name) {
          writer_.write(hit, files_.path_of(hit.record), name);
        }) {}

  [[nodiscard]] const approx::Options& options() const { return options_; }

  /// `path` must outlive the writer.
  void read(std::string_view path, io::Input& input, io::Layout layout) {
    files_.begin_file(path);
    io::read_records(input, layout, options_.alphabet != approx::Alphabet::bytes, *this);
  }

  void finish() {
    end_record();
    stream_.finish();
  }

 private:
  void begin_record(std::string_view name, std::uint64_t /*line*/) override {
    end_record();
    stream_.begin_record(name);
    name_ = name;
    length_ = 0;
    files_.begin_record();
  }

  void append(std::string_view letters) override {
    stream_.append(letters);
    length_ += letters.size();
  }

  void end_record() {
    if (files_.records() != 0) writer_.note_record(name_, length_);
  }

  approx::Options options_;
  HitWriter& writer_;
  RecordFiles files_;
  std::string name_;
  std::uint64_t length_ = 0;
  approx::Stream stream_;
};

io::Layout layout_of(const Arguments& arguments, io::Input& input) {
  const io::Layout layout = io::choose_layout(arguments.input_format, input);
  if (arguments.lines) return io::Layout::lines;
  if (layout == io::Layout::bytes && arguments.input_format == "auto" &&
      arguments.options_for(layout).alphabet != approx::Alphabet::bytes &&
      input.peek().find('\n') < input.peek().find_last_not_of("\r\n")) {
    print_note(input.name() + " has no FASTA header, so its line breaks count as letters");
  }
  return layout;
}

/// Drops the padding around bases, which among bytes is part of the pattern.
approx::Searcher compile(std::span<io::NamedPattern> patterns, const approx::Options& options,
                         std::string_view advice) {
  std::vector<std::string> letters;
  for (io::NamedPattern& pattern : patterns) {
    const bool bases = options.alphabet != approx::Alphabet::bytes;
    if (bases) pattern.letters = std::string(io::trim(pattern.letters));
    try {
      approx::check_pattern(pattern.letters, options.alphabet);
    } catch (const Error& error) {
      throw Error(pattern.place + error.what() + std::string(bases ? advice : ""));
    }
    letters.push_back(pattern.letters);
  }
  return {letters, options};
}

int run(const Arguments& arguments) {
  const auto started = Clock::now();
  const std::vector<std::string> inputs = all_inputs(arguments.files, arguments.patterns);
  for (const std::string& path : inputs) io::Input::check_readable(path);
  if (arguments.lines && arguments.input_format.starts_with("fast")) {
    throw Error("--lines reads plain lines, not --input-format " + arguments.input_format);
  }
  const approx::Report report = approx::resolve_report(arguments.options_for(io::Layout::bytes));
  std::vector<io::NamedPattern> patterns = gather_patterns(arguments);
  if (std::ranges::any_of(patterns, &std::string::empty, &io::NamedPattern::letters)) {
    compile(patterns, {}, "");  // Refuses it even if every file is empty.
  }
  Context context = arguments.common.make_context();
  io::Output output(arguments.common.output, inputs);
  const auto writer = make_writer(arguments, {output, patterns, arguments.files.size() > 1});

  std::optional<FileSearch> search;
  RunInfo total;
  const auto finish_search = [&] {
    search->finish();
    const RunInfo& last = context.last_run();
    total = {last.engine, total.bytes + last.bytes, total.seconds + last.seconds};
  };
  for (const std::string& path : arguments.files) {
    io::Input input(path);
    if (input.peek().empty()) continue;  // It has no records, and no kind to set defaults by.
    const io::Layout layout = layout_of(arguments, input);
    const approx::Options options = arguments.options_for(layout);
    if (!search || search->options() != options) {
      if (search && report == approx::Report::best_overall) {
        throw Error(input.name() +
                    ": the best match over both sequence files and other files needs "
                    "--alphabet and --strand, because their defaults differ");
      }
      if (search) finish_search();
      const std::string advice =
          arguments.alphabet.empty()
              ? ", or --input-format bytes if " + input.name() + " holds no sequences"
              : "";
      search.emplace(context, compile(patterns, options, advice), options, *writer);
    }
    search->read(path, input, layout);
  }
  if (search) finish_search();
  writer->finish();
  output.commit();
  if (arguments.common.verbose) {
    print_run(total, seconds_since(started));
  }
  return 0;
}

}  // namespace

Command add_approx(CLI::App& app) {
  auto arguments = std::make_shared<Arguments>();
  Arguments& a = *arguments;
  CLI::App& parser =
      *app.add_subcommand("approx", "Find patterns in text or sequences, allowing edits");
  const auto add_choice = [&](const char* name, std::string& value, const char* help) {
    parser.add_option(name, value, help)->type_name("NAME");
  };
  add_patterns(parser, "-p,--pattern", a.patterns,
               "Patterns, one a line or FASTA; may be repeated");
  add_count(
      parser, "-k,--max-distance", [&a](std::uint32_t k) { a.max_distance = k; },
      "The most edits allowed (default: any number)");
  add_choice("--report", a.report,
             "minima: one hit for each local minimum (default with -k)\n"
             "all: every end within -k (default with -k and --hamming)\n"
             "best: the best of each pattern, record and strand\n"
             "best-overall: each pattern's best anywhere (default without -k)");
  parser.add_flag("--hamming", a.hamming, "Allow substitutions only");
  add_choice("--alphabet", a.alphabet,
             "dna: a pattern's IUPAC codes match the bases they stand for\n"
             "iupac: codes match whenever they share a base\n"
             "bytes: equal bytes match\n"
             "(default: dna for FASTA and FASTQ, otherwise bytes)");
  parser.add_flag("-i,--ignore-case", a.ignore_case, "Fold ASCII case in the alphabet 'bytes'");
  add_choice("--strand", a.strand, "both (default for FASTA and FASTQ) or forward");
  add_choice("--input-format", a.input_format, "auto (default), fasta, fastq or bytes");
  add_choice("--format", a.format, "tsv (default), bed or sam");
  parser.add_flag("--lines", a.lines, "Search line by line, and print the lines that match");
  add_choice("--color", a.colour, "Highlight under --lines: auto (default), always or never");
  a.common.add_to(parser, "reference, or wscan (GPU only)");
  add_files(parser, a.files,
            "FASTA, FASTQ or any other file, plain or gzipped; - is standard input")
      ->required();
  parser.footer(
      "Positions are 0-based and half-open. Rows are ordered by file, record, end, pattern, "
      "strand.\n\n"
      "Examples:\n"
      "  warpcomb approx -p GTGYCAGCMGCCGCGGTAA -k 2 genome.fasta.gz\n"
      "  warpcomb approx -p necessary -k 2 --lines notes.txt");
  return {&parser, [arguments] { return run(*arguments); }};
}

}  // namespace warpcomb::cli
