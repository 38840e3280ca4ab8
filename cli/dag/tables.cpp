// `warpcomb dag levels` and `count-paths`.
#include <fmt/format.h>

#include <cmath>

#include "cli/dag/dag.hpp"

namespace warpcomb::cli {
namespace {

constexpr auto kNeed = io::GraphOptions::Need::structure;

int write_levels(GraphRun& run) {
  std::vector<std::uint32_t> levels(run.graph.nodes);
  dag::levels(run.context, run.graph, levels, run.method);
  run.write_table({"node", "level"}, [&](io::Table& table) {
    for (dag::Node v = 0; v < levels.size(); ++v) table.name(run.file.names[v]).number(levels[v]);
  });
  return 0;
}

int write_count(GraphRun& run) {
  const dag::PathCount count = dag::count_paths(run.context, run.graph, run.route(), run.method);
  if (run.output() == nullptr) return 0;
  const bool json = run.arguments.common.json;
  const std::string none = json ? "null" : "NA";
  const std::string exact = count.exact ? std::to_string(*count.exact) : none;
  const std::string log10 = std::isinf(count.log10) ? none : fmt::format("{}", count.log10);
  run.output()->buffer() =
      json ? fmt::format("{{\"paths\": {}, \"log10\": {}, \"approximate\": {}}}\n", exact, log10,
                         !count.exact)
           : fmt::format("paths\tlog10\tapproximate\n{}\t{}\t{}\n", exact, log10,
                         count.exact ? "no" : "yes");
  return 0;
}

template <int (*kWork)(GraphRun&)>
int run_on_graph(const GraphArguments& a) {
  GraphRun run(a);
  return run.complete([&] { return kWork(run); });
}

}  // namespace

void add_dag_tables(Parser& parent) {
  Parser& levels = add_dag_subcommand(parent, "levels", "The most edges on a path to each node",
                                      "circuit.edges");
  levels.runs<GraphArguments>(run_on_graph<write_levels>).add_to(levels, kNeed);

  Parser& count =
      add_dag_subcommand(parent, "count-paths", "How many paths lead from the sources to the sinks",
                         "circuit.edges --from 1");
  GraphArguments& a = count.runs<GraphArguments>(run_on_graph<write_count>);
  a.add_to(count, kNeed);
  a.add_route(count);
}

}  // namespace warpcomb::cli
