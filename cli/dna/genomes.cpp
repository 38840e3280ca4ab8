#include "cli/dna/genomes.hpp"

#include <fmt/format.h>

#include "io/stream/input.hpp"
#include "warpcomb/io/texts.hpp"

namespace warpcomb::cli {
namespace {

std::vector<std::string> all_inputs(const std::vector<std::string>& files,
                                    std::vector<std::string> lists) {
  if (files.empty()) throw Error("name a file to search, or - for standard input");
  std::ranges::for_each(files, io::Input::check_readable);
  lists.insert(lists.end(), files.begin(), files.end());
  refuse_second_standard_input(lists);
  return lists;
}

}  // namespace

void GenomeArguments::add_to(Parser& parser) {
  common.add_to(parser, "reference, or wscan (GPU only)");
  parser.add_files(files, "FASTA, FASTQ, GenBank or EMBL, also compressed; - is standard input");
}

Genomes::Genomes(const GenomeArguments& arguments, const std::vector<std::string>& lists)
    : context(arguments.common.make_context(arguments.files)),
      output(arguments.common.output, all_inputs(arguments.files, lists)),
      arguments_(arguments) {}

io::Table Genomes::make_table(std::vector<std::string_view> columns) {
  if (arguments_.files.size() > 1) columns.emplace_back("file");
  return {output, columns, arguments_.common.json};
}

void Genomes::end_row(io::Table& table, std::uint64_t record) const {
  if (arguments_.files.size() > 1)
    table.text(arguments_.files[std::ranges::upper_bound(stops_, record) - stops_.begin()]);
}

void Genomes::search(approx::RecordStream& stream) {
  for (const std::string& file : arguments_.files) {
    const std::uint64_t records = io::add_file(context, stream, file);
    stops_.push_back((stops_.empty() ? 0 : stops_.back()) + records);
  }
  stream.finish();
}

void Genomes::commit() {
  output.commit();
  report_run(arguments_.common, context);
}

void report_run(const CommonOptions& common, const Context& context) {
  const RunInfo& run = context.last_run();
  if (common.verbose)
    print_note(fmt::format("{}: {} bases in {:.3f} s", run.engine, run.bytes, run.seconds));
}

}  // namespace warpcomb::cli
