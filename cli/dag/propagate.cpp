// `warpcomb dag propagate`: the general sweep, on values that some or all of the nodes have.
#include <cmath>

#include "cli/dag/dag.hpp"
#include "io/graphs/node_table.hpp"

namespace warpcomb::cli {
namespace {

using dag::Along;
using dag::Combine;

struct Arguments : GraphArguments {
  Combine combine = Combine::sum;
  std::optional<Along> along;
  std::vector<std::string> origins;
};

/// A row for each node. One that has no value of its own takes part only once a value reaches it.
struct Values {
  std::vector<std::string> columns{"value"};
  std::vector<io::Number> rows{};
  std::vector<std::int64_t> is_there{};
};

template <class T>
io::Number number_of(T value) {
  if constexpr (std::is_integral_v<T>) return {static_cast<double>(value), value};
  return {static_cast<double>(value), std::nullopt};
}

template <class T>
std::vector<T> as_type(const std::vector<io::Number>& numbers) {
  std::vector<T> values(numbers.size());
  std::ranges::transform(numbers, values.begin(), [](const io::Number& number) {
    return std::is_integral_v<T> ? static_cast<T>(number.integer.value_or(0))
                                 : static_cast<T>(number.real);
  });
  return values;
}

Values read_values(GraphRun& run, Combine combine) {
  io::NodeTable table(run.arguments.table, run.file, run.arguments.options.layout);
  table.find_key();
  const std::vector<std::size_t> columns = table.numeric_columns();
  Values values{{},
                std::vector<io::Number>(run.graph.nodes * columns.size()),
                std::vector<std::int64_t>(run.graph.nodes)};
  for (const std::size_t j : columns) {
    values.columns.push_back(table.header ? std::string((*table.header)[j])
                             : columns.size() == 1
                                 ? "value"
                                 : fmt::format("value_{}", values.columns.size() + 1));
  }
  for (std::size_t i = 0; const std::optional<dag::Node> node : table.match(run.file.layout)) {
    const io::Row& row = table.rows[i++];
    for (std::size_t c = 0; node && c < columns.size(); ++c) {
      const std::optional<io::Number> number = table.number(row, columns[c]);
      if (!number &&
          !(row[columns[c]].empty() && (combine == Combine::sum || combine == Combine::bit_or)))
        table.numbers.fail("{} lacks a value: give one, or leave its row out",
                           quote(row[table.key]));
      values.rows[*node * columns.size() + c] = number.value_or(io::Number{});
      values.is_there[*node] = 1;
    }
  }
  table.numbers.finish();
  return values;
}

Values choose_values(GraphRun& run, const Arguments& a, Along along) {
  if (!a.table.empty()) return read_values(run, a.combine);
  Values values{.is_there = std::vector<std::int64_t>(run.graph.nodes, a.origins.empty() ? 1 : 0)};
  const auto take = [&](const auto& weights) {
    for (const auto weight : weights.nodes) values.rows.push_back(number_of(weight));
  };
  if (a.origins.empty()) std::visit(take, run.file.weights);
  if (!values.rows.empty()) return values;
  const std::int64_t unit = along == Along::plus && a.combine != Combine::bit_or ? 0 : 1;
  values.rows.assign(run.graph.nodes, number_of(unit));
  for (const dag::Node v : run.find_all(a.origins)) values.is_there[v] = 1;
  if (!a.origins.empty()) return values;
  for (const dag::Node v : run.file.targets) values.is_there[v] = 0;
  run.file.layout.explanations.push_back(
      fmt::format("without --values or --from, each node that no edge enters has {}", unit));
  return values;
}

/// None, if values pass along edges unchanged.
std::vector<io::Number> choose_weights(io::GraphFile& file, const Arguments& a, Along along) {
  std::vector<io::Number> weights;
  if (along == Along::times && !file.inheritance.empty() && a.options.edge_weight.empty() &&
      a.options.weights.empty()) {
    file.layout.remarks.clear();  // They are about the branches' lengths.
    file.layout.explanations = {"each edge weighs its probability of inheritance"};
    for (const double share : file.inheritance) {
      if (std::isnan(share))
        throw Error(
            fmt::format(io::kNoInheritance,
                        quote(file.names[(a.options.is_reversed ? file.sources
                                                                : file.targets)[weights.size()]])));
      weights.push_back(share == 1 ? number_of(std::int64_t{1}) : number_of(share));
    }
    return weights;
  }
  if (!file.has_weights && a.along != Along::plus) {
    std::erase(file.layout.explanations, io::kEachEdgeWeighsOne);
    return weights;
  }
  std::visit(
      [&](const auto& all) {
        for (const auto weight : all.edges) weights.push_back(number_of(weight));
      },
      file.weights);
  return weights;
}

template <class T>
void sweep(GraphRun& run, const Values& values, const std::vector<io::Number>& all_weights,
           dag::Propagation<T> rule) {
  std::vector<std::int64_t> is_reached = values.is_there;
  if (std::ranges::count(is_reached, 0) != 0)
    dag::propagate<std::int64_t>(run.context, run.graph, values.is_there, {Combine::bit_or},
                                 is_reached, run.method);
  std::vector<dag::Node> sources;
  std::vector<dag::Node> targets;
  std::vector<T> weights = as_type<T>(all_weights);
  for (std::size_t e = 0; e < run.file.sources.size(); ++e) {
    if (is_reached[run.file.sources[e]] == 0) continue;
    if (!weights.empty()) weights[sources.size()] = weights[e];
    sources.push_back(run.file.sources[e]);
    targets.push_back(run.file.targets[e]);
  }
  rule.edge_weights = {weights.data(), std::min(weights.size(), sources.size())};
  const T nothing = rule.combine == Combine::max   ? std::numeric_limits<T>::lowest()
                    : rule.combine == Combine::min ? std::numeric_limits<T>::max()
                                                   : 0;
  const std::size_t width = values.columns.size();
  std::vector<T> own = as_type<T>(values.rows);
  for (std::size_t i = 0; i < own.size(); ++i)
    own[i] = values.is_there[i / width] == 0 ? nothing : own[i];
  std::vector<T> out(own.size());
  dag::propagate<T>(run.context, dag::Graph{run.graph.nodes, sources, targets}, own, rule, out,
                    run.method);
  std::vector<std::string_view> columns{"node"};
  columns.insert(columns.end(), values.columns.begin(), values.columns.end());
  run.write_table(columns, [&](io::Table& table) {
    for (dag::Node v = 0; v < run.graph.nodes; ++v) {
      table.name(run.file.names[v]);
      for (const T value : std::span(out).subspan(v * width, width))
        is_reached[v] == 0 && nothing != 0 ? table.missing() : table.value(value);
    }
  });
}

int run(const Arguments& a) {
  GraphRun run(a);
  return run.complete([&] {
    const Along along = a.along.value_or(dag::usual_along(a.combine));
    const std::vector<io::Number> weights = choose_weights(run.file, a, along);
    const Values values = choose_values(run, a, along);
    const auto is_whole = [](const io::Number& number) { return number.integer.has_value(); };
    std::ranges::all_of(weights, is_whole) && std::ranges::all_of(values.rows, is_whole)
        ? sweep<std::int64_t>(run, values, weights, {a.combine, along})
        : sweep<double>(run, values, weights, {a.combine, along});
    return 0;
  });
}

}  // namespace

void add_dag_propagate(Parser& parent) {
  Parser& parser = add_dag_subcommand(
      parent, "propagate", "Let values flow along the edges, and combine them at each node",
      "parts.csv --edge-weight quantity --from bicycle");
  Arguments& a = parser.runs<Arguments>(run);
  a.add_to(parser, io::GraphOptions::Need::weights);
  parser.add_option("--values", "FILE", a.table,
                    "A table of nodes and any columns of numbers (default: the nodes' weights)");
  Arguments::add_nodes(parser, "--from", a.origins,
                       "One that has 1, or 0 along plus, while others have nothing");
  parser.get_option("--from")->excludes(parser.get_option("--values"));
  parser.add_parsed("--combine", "sum|max|min|or",
                    "What a node does with all that it has (default: sum)",
                    [&a](const std::string& name) { a.combine = dag::parse_combine(name); });
  parser.add_parsed("--along", "plus|times",
                    "How a value takes in an edge's weight (default: plus for max and min)",
                    [&a](const std::string& name) { a.along = dag::parse_along(name); });
}

}  // namespace warpcomb::cli
