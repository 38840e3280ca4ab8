// What the subcommands of `dag` share.
#pragma once

#include "cli/results.hpp"
#include "core/clock.hpp"
#include "io/graphs/graph_file.hpp"
#include "io/table/writer.hpp"

namespace warpcomb::cli {

struct GraphArguments {
  /// The options of every subcommand.
  void add_to(Parser& parser, io::GraphOptions::Need need);
  void add_route(Parser& parser);
  /// An option that may be repeated.
  static void add_nodes(Parser& parser, const std::string& option, std::vector<std::string>& names,
                        const std::string& help);

  CommonOptions common;
  std::vector<std::string> files;
  io::GraphOptions options;
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::string scene;
  std::string table;  ///< The path of one that names nodes.
};

/// One run of a subcommand.
class GraphRun {
 public:
  /// Reads the graph. `others` are the paths of results besides the table; one may take its place.
  explicit GraphRun(const GraphArguments& arguments, const std::vector<std::string>& others = {});

  /// Returns work(), which is the exit status, once the results are in place. Errors name the file,
  /// and a cycle its nodes.
  int complete(const std::function<int()>& work);

  /// Writes the table, as TSV or JSON, unless another result has taken its place.
  void write_table(const std::vector<std::string_view>& columns,
                   const std::function<void(io::Table&)>& fill) const;

  /// Null if another result has taken standard output.
  [[nodiscard]] io::Output* output() const { return results_[0]; }
  [[nodiscard]] io::Output* other(std::size_t i) const { return results_[2 + i]; }
  [[nodiscard]] dag::Node find(const std::string& name) const;
  /// One that is no node's name may be a list, with commas.
  [[nodiscard]] std::vector<dag::Node> find_all(const std::vector<std::string>& names) const;
  [[nodiscard]] dag::Route route() const;

  const GraphArguments& arguments;
  dag::Method method = dag::parse_method(arguments.common.method);
  Context context = arguments.common.make_context();
  std::optional<RunInfo> main_run;  ///< For --verbose, if that is not the last.

 private:
  Clock::time_point start_ = Clock::now();
  Results results_;

 public:
  io::GraphFile file;
  dag::Graph graph = file.graph();
};

/// `example` is what follows the name in the help's example.
Parser& add_dag_subcommand(Parser& parent, const std::string& name, const std::string& help,
                           const std::string& example);

void add_dag_paths(Parser& parent);
void add_dag_tables(Parser& parent);
void add_dag_risk(Parser& parent);
void add_dag_explain(Parser& parent);
void add_dag_reach(Parser& parent);
void add_dag_propagate(Parser& parent);

}  // namespace warpcomb::cli
