// What `crispr` and `pcr` share: the files that they search, and the columns of a place in those.
#pragma once

#include "cli/command.hpp"
#include "io/table/writer.hpp"
#include "warpcomb/approx/sites.hpp"

namespace warpcomb::cli {

struct GenomeArguments {
  void add_to(Parser& parser);

  CommonOptions common;
  std::vector<std::string> files;
};

class Genomes {
 public:
  /// `lists` are the other files that were read. The arguments must outlive it.
  Genomes(const GenomeArguments& arguments, const std::vector<std::string>& lists);

  /// With the column `file` after `columns`, if there are several.
  [[nodiscard]] io::Table make_table(std::vector<std::string_view> columns);
  void end_row(io::Table& table, std::uint64_t record) const;

  void search(approx::RecordStream& stream);
  void commit();

  Context context;
  io::Output output;

 private:
  const GenomeArguments& arguments_;
  std::vector<std::uint64_t> stops_;  // The records up to the end of each file that has been read.
};

/// Under --verbose, names the latest run's engine.
void report_run(const CommonOptions& common, const Context& context);

}  // namespace warpcomb::cli
