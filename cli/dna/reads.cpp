// `warpcomb reads`.
#include "warpcomb/io/reads.hpp"

#include "cli/dna/genomes.hpp"

namespace warpcomb::cli {
namespace {

struct ReadsArguments {
  struct Notation {
    std::size_t mate;
    approx::Side side;
    std::string text;
  };

  CommonOptions common;
  io::ReadsJob job;
  std::vector<Notation> adapters;
  std::string barcodes;
  std::string paired_output;
  std::string keep = "all";
  std::vector<std::string> files;
};

void complete_job(ReadsArguments& a) {
  if (a.files.empty() || a.files.size() > 2)
    throw Error("name one file of reads, or two of mates; - is standard input");
  const bool is_paired = a.files.size() == 2;
  if (is_paired == a.paired_output.empty())
    throw Error(is_paired ? "pairs need two outputs, -o and -p"
                          : "-p needs a second file of reads");
  a.job.mates.push_back({a.files[0], a.common.output_or_standard()});
  if (is_paired) a.job.mates.push_back({a.files[1], a.paired_output});
  for (const auto& [mate, side, text] : a.adapters) io::add_adapters(a.job, mate, text, side);
  if (!a.barcodes.empty()) {
    a.job.barcodes = io::read_oligos(a.barcodes);
    a.job.sources.push_back(a.barcodes);
  }
  a.job.keep = io::parse_keep(a.keep);
  a.job.options.method = approx::parse_method(a.common.method);
}

int run_reads(ReadsArguments& a) {
  complete_job(a);
  const bool takes_standard =
      std::ranges::any_of(a.job.mates, io::is_standard_output, &io::Mate::output);
  io::Output summary(takes_standard ? "/dev/stderr" : "-", a.files);
  Context context = a.common.make_context();
  const std::vector<io::ReadCounts> rows = io::process_reads(context, a.job);
  std::vector<std::string_view> columns{"name"};
  for (const auto& [name, field] : io::kReadCountFields) columns.push_back(name);
  io::Table table(summary, columns, a.common.json);
  for (const io::ReadCounts& row : rows) {
    table.text(row.name);
    for (const auto& [name, field] : io::kReadCountFields) table.number(row.*field);
  }
  table.finish();
  summary.commit();
  report_run(a.common, context);
  return 0;
}

}  // namespace

void add_reads(Parser& app) {
  Parser& parser = app.add_subcommand(
      "reads", "Trim adapters from reads, and sort them by barcode",
      "Adapters are written as for cutadapt: ^ and $ anchor, A...B links, file:PATH reads a list.\n"
      "A summary goes to standard output, or if the reads do, to standard error.\n\n"
      "Examples:\n"
      "  warpcomb reads -a AGATCGGAAGAGC -A AGATCGGAAGAGC -m 20 -o t1.fq.gz -p t2.fq.gz r1.fq.gz "
      "r2.fq.gz\n"
      "  warpcomb reads --barcodes samples.csv -e 1 -o '{name}.fq.gz' pool.fq.gz");
  ReadsArguments& a = parser.runs<ReadsArguments>(run_reads);
  const auto add_adapter = [&](const char* names, std::size_t mate, approx::Side side,
                               const char* help) {
    parser.add_in_order(names, "ADAPTER", help, [&a, mate, side](const std::string& text) {
      a.adapters.push_back({mate, side, text});
    });
  };
  add_adapter("-a,--adapter", 0, approx::Side::three_prime,
              "Cut off with all after it; may be repeated");
  add_adapter("-g,--front", 0, approx::Side::five_prime,
              "Cut off with all before it; may be repeated");
  add_adapter("-A", 1, approx::Side::three_prime, "As -a, in the second mate");
  add_adapter("-G", 1, approx::Side::five_prime, "As -g, in the second mate");
  parser.add_option("--barcodes", "FILE", a.barcodes,
                    "FASTA or a sheet; sought at the start of the first mate");
  parser.add_count("--within", a.job.within,
                   "Seek them within N bases of either end, on both strands");
  parser.add_real("-e,--error-rate", a.job.options.error_rate,
                  "Edits for each base (default 0.1); from 1 on, their number");
  parser.add_count("-O,--overlap", a.job.options.min_overlap,
                   "The fewest bases of an adapter that count (default 3)");
  parser.add_count("-m,--minimum-length", a.job.min_length,
                   "Drop reads that are left shorter, with their mates");
  parser.add_option("--keep", "NAME", a.keep, "all (default), matched or unmatched");
  parser.add_switch("--discard-untrimmed", a.keep, "matched", "cutadapt's name for --keep matched");
  parser.add_switch("--discard-trimmed", a.keep, "unmatched", "And for --keep unmatched");
  parser.add_count("-j,--cores", a.common.threads, "And for --threads");
  parser.add_option("-p,--paired-output", "FILE", a.paired_output, "As -o, for the second mates");
  a.common.add_to(parser, "or reference");
  parser.get_option("--output")
      ->description("The reads; {name} splits them by barcode, and .gz compresses");
  parser.get_option("--json")->description("Write the summary as JSON");
  parser.add_files(a.files, "FASTQ or FASTA, also compressed: one file, or two of mates");
}

}  // namespace warpcomb::cli
