// `warpcomb dag`: the options of all its subcommands, and the reading of the graph.
#include "cli/dag/dag.hpp"

#include <fmt/format.h>

#include "core/messages.hpp"
#include "io/graphs/drawing.hpp"

namespace warpcomb::cli {
namespace {

std::vector<std::string> inputs_of(const GraphArguments& a) {
  require_one_file(a.files);
  return io::files_of_graph(a.files[0], a.options);
}

std::vector<std::string> paths_of(const GraphArguments& a, std::vector<std::string> others) {
  const bool is_taken = a.scene == "-" || std::ranges::count(others, "-") != 0;
  others.insert(others.begin(),
                {a.common.output.empty() && !is_taken ? "-" : a.common.output, a.scene});
  return others;
}

io::GraphOptions with_threads(io::GraphOptions options, Context& context) {
  options.context = &context;
  return options;
}

}  // namespace

void GraphArguments::add_to(Parser& parser, io::GraphOptions::Need need) {
  options.need = need;
  parser.add_files(files, "A graph, or a build's folder; - is standard input");
  add_graph_options(parser, options);
  add_layout_options(parser, options.layout);
  parser.add_option(
      "--id", "NAME", options.id,
      "The column of a task table's ids (default: the first), or in DOT an attribute");
  parser.add_option("--scene", "FILE", scene, "Write the triangles that rays are cast at, as OBJ");
  common.add_to(parser, "reference");
  parser.get_option("--device")
      ->description("auto (default), cpu, cuda[:N], or vulkan[:N] for rays");
}

void GraphArguments::add_route(Parser& parser) {
  parser.add_option("--from", "NODE", from, "Only paths that begin at this node");
  parser.add_option("--to", "NODE", to, "Only paths that end at this node");
}

void GraphArguments::add_nodes(Parser& parser, const std::string& option,
                               std::vector<std::string>& names, const std::string& help) {
  parser.add_in_order(option, "NODE", help,
                      [&names](const std::string& name) { names.push_back(name); });
}

GraphRun::GraphRun(const GraphArguments& given, const std::vector<std::string>& others)
    : arguments(given),
      results_(inputs_of(given), given.table, paths_of(given, others)),
      file(io::read_graph(given.files[0], with_threads(given.options, context))) {}

int GraphRun::complete(const std::function<int()>& work) {
  int status = 0;
  blame(arguments.files[0], [&] {
    try {
      status = work();
    } catch (const dag::Cycle& cycle) {
      throw Error(cycle.describe([this](dag::Node v) {
        std::string name;
        io::append_cell(name, file.names[v].substr(0, 100));
        return name;
      }));
    }
  });
  std::ranges::for_each(file.layout.explanations, print_note);
  std::ranges::for_each(file.layout.notes(), print_note);
  const RunInfo run = main_run.value_or(context.last_run());
  if (io::Output* scene = results_[1]) io::write_obj(*scene, dag::scene(context, graph));
  if (status == 0) results_.commit();
  if (!arguments.common.verbose) return status;
  fmt::print(stderr,
             "engine: {}\nthroughput: {} nodes and {} edges in {:.4f} s, {:.3g} million edges a "
             "second; with reading and writing {:.4f} s\n",
             run.engine, graph.nodes, graph.targets.size, run.seconds,
             static_cast<double>(graph.targets.size) / run.seconds / 1e6, seconds_since(start_));
  return status;
}

void GraphRun::write_table(const std::vector<std::string_view>& columns,
                           const std::function<void(io::Table&)>& fill) const {
  if (output() == nullptr) return;
  io::Table table(*output(), columns, arguments.common.json);
  fill(table);
  table.finish();
}

dag::Node GraphRun::find(const std::string& name) const {
  if (const std::optional<dag::Node> node = file.find(name)) return *node;
  if (std::ranges::count(file.summaries, name, &io::SummaryTask::name) != 0)
    throw Error(quote(name) + " is a summary task: name one of its tasks");
  std::vector<std::string> ids;
  for (dag::Node v = 0; v < file.labels.size(); ++v) {
    if (file.labels[v] == name) ids.emplace_back(file.names[v]);
  }
  if (!ids.empty())
    throw Error(fmt::format("several nodes are called {}: {}", quote(name), io::list_names(ids)));
  throw Error("there is no node " + quote(name));
}

std::vector<dag::Node> GraphRun::find_all(const std::vector<std::string>& names) const {
  std::vector<dag::Node> nodes;
  for (const std::string& name : names) {
    const std::vector<std::string_view> pieces = split(name, ',');
    const bool is_list = !file.find(name) && file.find(std::string(pieces[0]));
    for (const std::string_view each : is_list ? pieces : std::vector<std::string_view>{name})
      nodes.push_back(find(std::string(each)));
  }
  return nodes;
}

dag::Route GraphRun::route() const {
  dag::Route route;
  if (arguments.from) route.from = find(*arguments.from);
  if (arguments.to) route.to = find(*arguments.to);
  return route;
}

Parser& add_dag_subcommand(Parser& parent, const std::string& name, const std::string& help,
                           const std::string& example) {
  return parent.add_subcommand(name, help, "Example:\n  warpcomb dag " + name + " " + example);
}

void add_dag(Parser& app) {
  Parser& parser = app.add_subcommand(
      "dag", "Critical paths, schedules, risk and reach in a graph without cycles",
      "Example:\n  warpcomb dag critical tasks.csv --plot gantt.svg");
  for (const auto add : {add_dag_paths, add_dag_explain, add_dag_risk, add_dag_propagate,
                         add_dag_reach, add_dag_tables})
    add(parser);
}

}  // namespace warpcomb::cli
