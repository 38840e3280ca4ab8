// `warpcomb pcr`.
#include <fmt/format.h>

#include "cli/dna/genomes.hpp"
#include "core/messages.hpp"
#include "warpcomb/io/oligos.hpp"

namespace warpcomb::cli {
namespace {

struct PcrArguments : GenomeArguments {
  approx::PcrOptions options;
  approx::PrimerPair primers;
  std::vector<std::string> lists;
  std::string format = "tsv";
};

io::PrimerPairs gather_pairs(const PcrArguments& a) {
  const auto& [forward, reverse] = a.primers;
  if (forward.empty() != reverse.empty() || (forward.empty() && a.lists.empty()))
    throw Error("give both --forward and --reverse, or a file of pairs with -f");
  io::PrimerPairs all;
  if (!forward.empty()) all = {{forward + "-" + reverse}, {a.primers}};
  for (const std::string& path : a.lists) {
    io::PrimerPairs more = io::read_primer_pairs(path);
    std::ranges::move(more.names, std::back_inserter(all.names));
    std::ranges::move(more.primers, std::back_inserter(all.primers));
  }
  return all;
}

void append_bed(std::string& text, const approx::Amplicon& found, std::string_view pair,
                std::string_view record) {
  io::append_cell(text, record);
  text += fmt::format("\t{}\t{}\t", found.start, found.end);
  io::append_cell(text, pair);
  text += fmt::format("\t{}\t{}\n", found.forward_distance + found.reverse_distance,
                      found.reverse ? '-' : '+');
}

void append_fasta(std::string& text, const approx::Amplicon& found, std::string_view pair,
                  std::string_view record) {
  io::append_cell(text += '>', record);
  text += fmt::format(":{}-{}({}) ", found.start, found.end, found.reverse ? '-' : '+');
  io::append_cell(text, pair);
  ((text += '\n') += found.text) += '\n';
}

int run_pcr(PcrArguments& a) {
  using Append = decltype(&append_bed);
  const auto append = parse_choice<Append>(
      "format", a.format, {{"tsv", nullptr}, {"bed", append_bed}, {"fasta", append_fasta}});
  if (append != nullptr && a.common.json) throw Error("choose one of --format and --json");
  a.options.keep_text = append == append_fasta;
  a.options.method = approx::parse_method(a.common.method);
  const io::PrimerPairs pairs = gather_pairs(a);
  Genomes genomes(a, a.lists);
  const auto search = [&](const approx::AmpliconSink& sink) {
    genomes.search(*approx::stream_amplicons(genomes.context, pairs.primers, a.options, sink));
  };
  if (append != nullptr) {
    search([&](const approx::Amplicon& found, std::string_view record) {
      append(genomes.output.buffer(), found, pairs.names[found.pair], record);
      genomes.output.flush_if_full();
    });
  } else {
    io::Table table = genomes.make_table({"pair", "record", "strand", "start", "end", "length",
                                          "forward_distance", "reverse_distance"});
    search([&](const approx::Amplicon& found, std::string_view record) {
      table.text(pairs.names[found.pair]).text(record).text(found.reverse ? "-" : "+");
      table.number(found.start).number(found.end).number(found.end - found.start);
      table.number(found.forward_distance).number(found.reverse_distance);
      genomes.end_row(table, found.record);
    });
    table.finish();
  }
  genomes.commit();
  return 0;
}

}  // namespace

void add_pcr(Parser& app) {
  Parser& parser = app.add_subcommand(
      "pcr", "Find the amplicons of pairs of primers",
      "Positions are 0-based and half-open, on the forward strand, and cover the primers.\n\n"
      "Examples:\n"
      "  warpcomb pcr --forward GTGYCAGCMGCCGCGGTAA --reverse GGACTACNVGGGTWTCTAAT genome.fa\n"
      "  warpcomb pcr -f scheme.primer.bed --format fasta samples.fa.gz");
  PcrArguments& a = parser.runs<PcrArguments>(run_pcr);
  parser.add_option("--forward", "PRIMER", a.primers.forward, "From 5' to 3', in IUPAC codes");
  parser.add_option("--reverse", "PRIMER", a.primers.reverse, "Likewise, as it would be ordered");
  parser.add_in_order("-f,--file", "FILE", "Pairs: a sheet, FASTA, or ARTIC's BED; may be repeated",
                      [&a](const std::string& path) { a.lists.push_back(path); });
  parser.add_count("-k,--max-distance", a.options.max_distance,
                   "The most mismatches in each primer (default 2)");
  parser.add_flag("--indels", a.options.indels, "Let -k count insertions and deletions too");
  parser.add_count("--exact-3prime", a.options.exact_3prime,
                   "So many of a primer's last bases must match (default 3)");
  parser.add_count("--max-length", a.options.max_length, "The longest amplicon (default 3000)");
  parser.add_flag("--circular", a.options.circular,
                  "Let amplicons cross from a record's end to its start");
  parser.add_option("--format", "NAME", a.format, "tsv (default), bed or fasta");
  a.add_to(parser);
}

}  // namespace warpcomb::cli
