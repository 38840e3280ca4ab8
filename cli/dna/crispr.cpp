// `warpcomb crispr`.
#include "warpcomb/approx/crispr.hpp"

#include <numeric>

#include "cli/dna/genomes.hpp"
#include "core/messages.hpp"
#include "warpcomb/io/oligos.hpp"

namespace warpcomb::cli {
namespace {

struct CrisprArguments : GenomeArguments {
  approx::CrisprOptions options;
  std::vector<std::pair<bool, std::string>> sources;  // Whether it is a file, and the argument.
  std::vector<std::string> pams;
  bool summary = false;
};

struct Guides {
  std::vector<std::string> names, letters, files;
};

Guides gather_guides(const CrisprArguments& a) {
  Guides guides;
  for (const auto& [is_file, value] : a.sources) {
    if (is_file) guides.files.push_back(value);
    for (io::Oligo& guide :
         is_file ? io::read_guides(value) : std::vector{io::Oligo{value, value}}) {
      guides.names.push_back(std::move(guide.name));
      guides.letters.push_back(std::move(guide.letters));
    }
  }
  if (guides.names.empty()) throw Error("give a guide with -p, or a file of them with -f");
  return guides;
}

void list_sites(Genomes& genomes, const Guides& guides, const approx::CrisprOptions& options) {
  io::Table table = genomes.make_table({"guide", "record", "strand", "start", "end", "mismatches",
                                        "dna_bulges", "rna_bulges", "site", "cigar"});
  const auto write = [&](const approx::Site& site, std::string_view record) {
    table.text(guides.names[site.pattern]).text(record).text(site.reverse ? "-" : "+");
    table.number(site.start).number(site.end).number(site.edits.mismatches);
    table.number(site.edits.deletions)
        .number(site.edits.insertions)
        .text(site.text)
        .text(site.cigar);
    genomes.end_row(table, site.record);
  };
  genomes.search(*approx::stream_off_targets(genomes.context, guides.letters, options, write));
  table.finish();
}

void count_sites(Genomes& genomes, const Guides& guides, const CrisprArguments& a) {
  const approx::OffTargetCounts counts = approx::count_off_targets(
      genomes.context, guides.letters, a.options, std::bind_front(&Genomes::search, &genomes));
  std::vector<std::string> columns{"guide", "sites"};
  for (std::size_t edits = 0; edits < counts[0].size(); ++edits)
    columns.push_back("edits_" + std::to_string(edits));
  io::Table table(genomes.output, {columns.begin(), columns.end()}, a.common.json);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    table.text(guides.names[i]).number(std::reduce(counts[i].begin(), counts[i].end()));
    for (const std::uint64_t count : counts[i]) table.number(count);
  }
  table.finish();
}

int run_crispr(CrisprArguments& a) {
  a.options.method = approx::parse_method(a.common.method);
  if (!a.pams.empty()) a.options.pams = a.pams;
  const Guides guides = gather_guides(a);
  Genomes genomes(a, guides.files);
  a.summary ? count_sites(genomes, guides, a) : list_sites(genomes, guides, a.options);
  genomes.commit();
  return 0;
}

}  // namespace

void add_crispr(Parser& app) {
  Parser& parser = app.add_subcommand(
      "crispr", "Find the off-target sites of CRISPR guides",
      "Positions are 0-based and half-open, on the forward strand, and cover the PAM.\n\n"
      "Examples:\n"
      "  warpcomb crispr -p GACGCATAAAGATGAGACGC genome.fa.gz\n"
      "  warpcomb crispr -f guides.csv --pam TTTV --pam-side 5 --summary genome.fa");
  CrisprArguments& a = parser.runs<CrisprArguments>(run_crispr);
  using Text = Parser::Text;
  parser.add_in_order("-p,--guide", "GUIDE",
                      "A guide from 5' to 3', without its PAM; may be repeated",
                      [&a](Text guide) { a.sources.emplace_back(false, guide); });
  parser.add_in_order("-f,--file", "FILE", "Guides: one a line, FASTA, or a sheet; may be repeated",
                      [&a](Text path) { a.sources.emplace_back(true, path); });
  parser.add_in_order("--pam", "PAM", "In IUPAC codes (default NGG); several as NGG,NAG",
                      [&a](Text list) {
                        for (const std::string_view pam : split(list, ','))
                          a.pams.emplace_back(pam);
                      });
  parser.add_parsed("--pam-side", "3|5",
                    "The guide's side on which the PAM lies (default 3; Cas12's is 5)",
                    [&a](Text side) { a.options.pam_side = approx::parse_side(side); });
  parser.add_count("--mismatches,-k", a.options.mismatches, "The most mismatches (default 4)");
  parser.add_count("--dna-bulges", a.options.dna_bulges,
                   "The most bases that only the genome has (default 0)");
  parser.add_count("--rna-bulges", a.options.rna_bulges,
                   "The most bases that only the guide has (default 0)");
  parser.add_parsed("--guides-have-pam", "yes|no", "Whether the guides are written with their PAMs",
                    [&a](Text answer) {
                      a.options.guides_have_pam =
                          parse_choice<bool>("answer", answer, {{"yes", true}, {"no", false}});
                    });
  parser.add_flag("--summary", a.summary, "Count each guide's sites by their edits");
  a.add_to(parser);
}

}  // namespace warpcomb::cli
