// A run of dbt: manifest.json has the graph, and run_results.json beside it the times.
#include <filesystem>
#include <set>

#include "io/graphs/builder.hpp"
#include "io/stream/json.hpp"

namespace warpcomb::io {
namespace {

using Json = nlohmann::json;
using Nodes = std::vector<dag::Node>;

class DbtReader {
 public:
  explicit DbtReader(GraphBuilder& builder) : builder_(builder), file_(builder.file) {}

  void read_manifest(const Json& manifest) {
    if (!manifest.contains("nodes") || !manifest.at("nodes").is_object())
      builder_.fail("this is not dbt's manifest.json: it has no 'nodes'");
    for (const char* part : {"sources", "nodes", "unit_tests"}) {
      if (!manifest.contains(part)) continue;
      for (const auto& [id, node] : manifest.at(part).items()) {
        const dag::Node own = number(id);
        file_.labels[own] = node.value("name", "");
        link(node.value(Json::json_pointer("/depends_on/nodes"), Json::array()), own);
      }
    }
    if (!manifest.contains("parent_map")) return;
    for (const auto& [id, parents] : manifest.at("parent_map").items()) link(parents, number(id));
  }

  void read_run(const Json& run) {
    std::vector<bool> has_run(file_.names.size());
    std::vector<std::string> unfinished;
    std::array<Nodes, 2> hooks;
    for (const Json& result : run.at("results")) {
      const auto id = result.at("unique_id").get<std::string>();
      const std::optional<dag::Node> node = file_.names.find(id);
      if (!node)
        builder_.fail("{} ran, but is not here: run_results.json is of another run", quote(id));
      const auto seconds = result.at("execution_time").get<double>();
      if (seconds < 0) builder_.fail("{} ran for {} seconds", quote(id), seconds);
      if (builder_.wants_weights()) builder_.weigh_node(*node, Number{seconds, std::nullopt});
      has_run[*node] = true;
      if (is(*node, "operation")) hooks[contains(id, "-on-run-end-") ? 1 : 0].push_back(*node);
      if (is_among(result.value("status", ""), "error skipped")) unfinished.push_back(id);
    }
    const std::string command = run.value(Json::json_pointer("/args/which"), "");
    if (command == "build") wait_for_tests(has_run);
    if (!is_among(command, "generate compile")) wait_for_hooks(hooks[0], hooks[1], has_run);
    if (!builder_.wants_weights()) return;
    std::size_t idle = 0;
    for (dag::Node v = 0; v < has_run.size(); ++v) idle += !has_run[v] && is(v, "model") ? 1 : 0;
    if (idle != 0)
      builder_.explain(fmt::format("{} of the models did not run, and count as 0", idle));
    if (run.at("results").empty()) builder_.fail("run_results.json has no results");
    if (is_among(command, "generate compile show"))
      builder_.remark(fmt::format("the times are of dbt's last command, {}, which builds no model",
                                  quote(command)));
    if (!unfinished.empty())
      builder_.remark("the run was cut short by errors, or skipped: " + list_names(unfinished));
  }

  void add_edges() {
    for (dag::Node v = 0; v < parents_.size(); ++v) {
      for (const dag::Node parent : parents_[v]) builder_.add_edge(parent, v);
    }
  }

 private:
  dag::Node number(const std::string& id) {
    const dag::Node node = file_.names.number(id);
    parents_.resize(file_.names.size());
    file_.labels.resize(file_.names.size());
    return node;
  }

  void link(const Json& parents, dag::Node child) {
    for (const Json& id : parents) {
      const dag::Node parent = number(id.get<std::string>());
      parents_[child].insert(parent);
    }
  }

  [[nodiscard]] bool is(dag::Node v, std::string_view kinds) const {
    return is_among(file_.names[v].substr(0, file_.names[v].find('.')), kinds);
  }

  /// The first nodes that descend from all of `tested`.
  [[nodiscard]] Nodes find_waiting(const std::set<dag::Node>& tested,
                                   const std::vector<Nodes>& children) const {
    if (tested.size() == 1) return children[*tested.begin()];
    std::map<dag::Node, std::size_t> arrivals;
    for (std::size_t round = 1; const dag::Node first : tested) {
      std::set<dag::Node> seen;
      for (Nodes stack = children[first]; !stack.empty();) {
        const dag::Node v = stack.back();
        stack.pop_back();
        if (!seen.insert(v).second) continue;
        ++arrivals[v];
        stack.insert(stack.end(), children[v].begin(), children[v].end());
      }
      std::erase_if(arrivals, [&](const auto& each) { return each.second < round; });
      ++round;
    }
    Nodes waiting;
    for (const auto& [v, count] : arrivals) {
      if (std::ranges::none_of(parents_[v], [&](dag::Node u) { return arrivals.contains(u); }))
        waiting.push_back(v);
    }
    return waiting;
  }

  /// In `dbt build`, a model waits for the data tests of what is upstream. Its own unit tests run
  /// before it, one after another.
  void wait_for_tests(const std::vector<bool>& has_run) {
    std::vector<Nodes> children(parents_.size());
    for (dag::Node v = 0; v < parents_.size(); ++v) {
      if (is(v, "test unit_test")) continue;
      for (const dag::Node parent : parents_[v]) children[parent].push_back(v);
    }
    for (dag::Node test = 0; test < parents_.size(); ++test) {
      if (!has_run[test] || !is(test, "test")) continue;
      for (const dag::Node v : find_waiting(parents_[test], children)) parents_[v].insert(test);
    }
    for (dag::Node test = 0; test < parents_.size(); ++test) {
      if (!has_run[test] || !is(test, "unit_test") || parents_[test].size() != 1) continue;
      const dag::Node model = *parents_[test].begin();
      parents_[test] = parents_[model];
      parents_[model].insert(test);
    }
  }

  /// They run one after another, before or after all else.
  void wait_for_hooks(const Nodes& first, const Nodes& last, const std::vector<bool>& has_run) {
    Nodes all = first;
    all.insert(all.end(), last.begin(), last.end());
    for (std::size_t i = 0; i < all.size(); ++i) {
      parents_[all[i]].clear();
      if (i != 0) parents_[all[i]].insert(all[i - 1]);
    }
    for (dag::Node v = 0; v < has_run.size(); ++v) {
      if (!has_run[v] || is(v, "operation")) continue;
      if (!first.empty()) parents_[v].insert(first.back());
      if (!last.empty()) parents_[last.front()].insert(v);
    }
  }

  GraphBuilder& builder_;
  GraphFile& file_;
  std::vector<std::set<dag::Node>> parents_;
};

}  // namespace

void read_dbt(GraphBuilder& builder) {
  builder.begin_build();
  DbtReader reader(builder);
  const auto parse = [&](Input& input, void (DbtReader::*take)(const Json&)) {
    try {
      (reader.*take)(parse_json(read_all(input, 6), input.name()));
    } catch (const Json::exception& error) {
      input.fail("{}", cause_of(error));
    }
  };
  parse(builder.input, &DbtReader::read_manifest);
  const auto path =
      std::filesystem::path(builder.input.path()).replace_filename("run_results.json");
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) {
    Input run(path);
    parse(run, &DbtReader::read_run);
  } else if (builder.wants_weights() && builder.options.weights.empty()) {
    builder.fail("there is no run_results.json beside it to give the times: run dbt first");
  }
  reader.add_edges();
}

}  // namespace warpcomb::io
