// The subcommands of `dag` that ask which nodes reach which.
#include "cli/dag/dag.hpp"
#include "io/graphs/node_table.hpp"
#include "warpcomb/dag_reach.hpp"

namespace warpcomb::cli {
namespace {

using Nodes = std::vector<dag::Node>;

enum class Kin { ancestors, descendants, common };

struct Arguments : GraphArguments {
  Kin kin = Kin::ancestors;
  std::vector<std::string> nodes;
  std::vector<std::string> others;
  std::vector<std::string> given;
  bool of_each = false;
  bool are_lowest = false;
  bool shows_labels = false;
};

int write_closure(GraphRun& run, bool of_ancestors) {
  const dag::NodeLists lists = (of_ancestors ? dag::ancestors_of_each : dag::descendants_of_each)(
      run.context, run.graph, run.method);
  run.write_table({"node", of_ancestors ? "ancestor" : "descendant"}, [&](io::Table& table) {
    for (dag::Node v = 0; v < run.graph.nodes; ++v) {
      for (std::uint64_t i = lists.offsets[v]; i < lists.offsets[v + 1]; ++i)
        table.name(run.file.names[v]).name(run.file.names[lists.nodes[i]]);
    }
  });
  return 0;
}

Nodes find_relatives(GraphRun& run, const Arguments& a) {
  const Nodes nodes = run.find_all(a.nodes);
  if (a.kin == Kin::ancestors) return dag::ancestors(run.context, run.graph, nodes, run.method);
  if (a.kin == Kin::descendants) return dag::descendants(run.context, run.graph, nodes, run.method);
  return (a.are_lowest ? dag::lowest_common_ancestors : dag::common_ancestors)(
      run.context, run.graph, nodes, run.method);
}

int write_relatives(Arguments& a) {
  if (a.files.size() > 1) {
    a.nodes.insert(a.nodes.end(), a.files.begin() + 1, a.files.end());
    a.files.resize(1);
  }
  if (a.nodes.empty() != a.of_each)
    throw Error(a.of_each ? "--each takes no node" : "name a node, with --node");
  GraphRun run(a);
  return run.complete([&] {
    if (a.of_each) return write_closure(run, a.kin == Kin::ancestors);
    const Nodes found = find_relatives(run, a);
    std::vector<std::string_view> columns{"node"};
    if (a.shows_labels) columns.emplace_back("label");
    run.write_table(columns, [&](io::Table& table) {
      for (const dag::Node v : found) {
        table.name(run.file.names[v]);
        if (a.shows_labels) table.name(run.file.labels.empty() ? "" : run.file.labels[v]);
      }
    });
    return 0;
  });
}

/// Two nodes, and then any that are given, in cells of their own or as lists.
std::vector<std::array<Nodes, 3>> read_questions(const GraphRun& run, bool only_pairs = false) {
  io::NodeTable table(run.arguments.table, run.file, run.arguments.options.layout);
  std::vector<std::array<Nodes, 3>> questions;
  const auto is_node = [&](const std::string& name) { return table.find(name).has_value(); };
  if (!table.rows.empty() && !std::ranges::all_of(table.rows[0].cells, is_node)) {
    const io::Row header = table.rows[0];
    const bool has_ends = io::is_edge_header(header);
    if (has_ends || (io::simplify(header[0]) == "x" && io::simplify(header[1]) == "y" &&
                     !io::contains_any(header[2], ",;")))
      table.rows.pop_front();
    if (has_ends && only_pairs) {
      const io::EdgeLayout ends = io::find_ends(header);
      for (io::Row& row : table.rows)
        row.cells = {std::string(row[ends.source]), std::string(row[ends.target])};
    }
  }
  for (const io::Row& row : table.rows) {
    std::array<Nodes, 3>& question = questions.emplace_back();
    for (std::size_t j = 0; j < std::max<std::size_t>(row.cells.size(), 2); ++j) {
      if (j >= 2 && row[j].empty()) continue;
      const char separator = io::contains(row[j], ';')   ? ';'
                             : io::contains(row[j], ',') ? ','
                                                         : ' ';
      for (const std::string_view name :
           table.find(row[j]) ? std::vector{row[j]} : split(row[j], separator)) {
        const std::optional<dag::Node> node = table.find(name);
        if (!node) table.numbers.fail_at(row.line, "there is no node {}", quote(name));
        question[std::min<std::size_t>(j, 2)].push_back(*node);
      }
    }
  }
  return questions;
}

int write_reachable(const Arguments& a) {
  if (a.table.empty() ? a.nodes.empty() || a.others.empty() : !a.nodes.empty() || !a.others.empty())
    throw Error("give --from and --to, or else --pairs");
  GraphRun run(a);
  return run.complete([&] {
    Nodes sources;
    Nodes targets;
    for (const auto& [from, to, more] :
         a.table.empty()
             ? std::vector{std::array{run.find_all(a.nodes), run.find_all(a.others), Nodes()}}
             : read_questions(run, true)) {
      if (!more.empty()) throw Error("each row of --pairs has just a source and a target");
      for (const dag::Node source : from) {
        sources.insert(sources.end(), to.size(), source);
        targets.insert(targets.end(), to.begin(), to.end());
      }
    }
    std::vector<std::uint8_t> answers(sources.size());
    dag::reachable(run.context, run.graph, sources, targets, answers, run.method);
    run.write_table({"source", "target", "reachable"}, [&](io::Table& table) {
      for (std::size_t i = 0; i < answers.size(); ++i)
        table.name(run.file.names[sources[i]])
            .name(run.file.names[targets[i]])
            .truth(answers[i] != 0);
    });
    return 0;
  });
}

int write_reduction(const Arguments& a) {
  GraphRun run(a);
  return run.complete([&] {
    std::vector<std::uint8_t> remains(run.file.sources.size());
    dag::transitive_reduction(run.context, run.graph, remains, run.method);
    run.write_table({"source", "target"}, [&](io::Table& table) {
      for (std::size_t e = 0; e < remains.size(); ++e) {
        if (remains[e] != 0)
          table.name(run.file.names[run.file.sources[e]]).name(run.file.names[run.file.targets[e]]);
      }
    });
    if (!run.file.links.empty())
      run.file.layout.remarks.emplace_back(
          "every link was taken for finish-to-start, without a lag");
    return 0;
  });
}

void check_disjoint(const GraphRun& run, const std::array<Nodes, 3>& sets) {
  for (std::size_t i = 0; i < sets.size(); ++i) {
    const auto shared = std::ranges::find_first_of(sets[i], sets[(i + 1) % sets.size()]);
    if (shared != sets[i].end())
      throw Error(quote(run.file.names[*shared]) + " is in two of x, y and the given nodes");
  }
}

int write_separations(const Arguments& a) {
  if (a.table.empty() ? a.nodes.empty() || a.others.empty()
                      : a.nodes.size() + a.others.size() + a.given.size() != 0)
    throw Error("give -x and -y, or else --questions");
  GraphRun run(a);
  return run.complete([&] {
    const std::vector<std::array<Nodes, 3>> all =
        a.table.empty() ? std::vector{std::array{run.find_all(a.nodes), run.find_all(a.others),
                                                 run.find_all(a.given)}}
                        : read_questions(run);
    std::vector<dag::Separation> questions;
    for (const std::array<Nodes, 3>& sets : all) {
      check_disjoint(run, sets);
      questions.push_back({sets[0], sets[1], sets[2]});
    }
    std::vector<std::uint8_t> answers(questions.size());
    dag::d_separated(run.context, run.graph, questions, answers, run.file.confounded, run.method);
    run.write_table({"x", "y", "given", "separated"}, [&](io::Table& table) {
      for (std::size_t i = 0; i < all.size(); ++i) {
        for (const Nodes& set : all[i]) {
          std::string names;
          for (const dag::Node v : set)
            names.append(names.empty() ? "" : ",").append(run.file.names[v]);
          table.name(names);
        }
        table.truth(answers[i] != 0);
      }
    });
    return 0;
  });
}

Arguments& add(Parser& parser, const std::function<int(Arguments&)>& action) {
  Arguments& a = parser.runs<Arguments>(action);
  a.add_to(parser, io::GraphOptions::Need::structure);
  return a;
}

void add_relatives(Parser& parser, Kin kin, const std::string& option) {
  Arguments& a = add(parser, write_relatives);
  a.kin = kin;
  Arguments::add_nodes(parser, option, a.nodes, "One of those; they may also follow FILE");
  const Option* labels =
      parser.add_flag("--labels", a.shows_labels, "Add what the file calls each node");
  if (kin == Kin::common) {
    parser.add_flag("--lowest", a.are_lowest,
                    "Only the lowest, where a node is its own ancestor too");
  } else {
    parser.add_flag("--each", a.of_each, "Those of every node")->excludes(labels);
  }
}

}  // namespace

void add_dag_reach(Parser& parent) {
  const std::string example = "commits.tsv --node 4f2a9c1";
  add_relatives(
      add_dag_subcommand(parent, "ancestors", "The nodes that reach any of some", example),
      Kin::ancestors, "--node,--to");
  add_relatives(
      add_dag_subcommand(parent, "descendants", "The nodes that any of some reach", example),
      Kin::descendants, "--node,--from");
  add_relatives(add_dag_subcommand(parent, "common-ancestors", "The nodes that reach all of some",
                                   "go.obo GO:0006281 GO:0006260 --lowest"),
                Kin::common, "--node");

  Parser& reachable =
      add_dag_subcommand(parent, "reachable", "Whether paths lead from some nodes to others",
                         "commits.tsv --pairs pairs.csv");
  Arguments& pairs = add(reachable, write_reachable);
  Arguments::add_nodes(reachable, "--from", pairs.nodes,
                       "A source; each is paired with each target");
  Arguments::add_nodes(reachable, "--to", pairs.others, "A target");
  reachable.add_option("--pairs", "FILE", pairs.table, "A table of sources and targets");

  add(add_dag_subcommand(parent, "reduce", "The edges that no other path makes needless",
                         "imports.dot"),
      write_reduction);

  Parser& separated = add_dag_subcommand(parent, "d-separated",
                                         "Whether a causal diagram makes variables independent",
                                         "model.dagitty -x smoking -y cancer --given tar");
  Arguments& sets = add(separated, write_separations);
  Arguments::add_nodes(separated, "-x,--x", sets.nodes, "A variable on one side");
  Arguments::add_nodes(separated, "-y,--y", sets.others, "One on the other");
  Arguments::add_nodes(separated, "--given", sets.given, "One that is observed");
  separated.add_option("--questions", "FILE", sets.table, "A table of x, y and the given nodes");
}

}  // namespace warpcomb::cli
