#include "cli/dag/workload.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "core/messages.hpp"
#include "io/chart/gantt.hpp"

namespace warpcomb::cli {

namespace {

/// The end of a long path tells most.
std::string without_first_folders(std::string_view path) {
  constexpr std::size_t kLongest = 44;
  const std::size_t slash =
      path.size() <= kLongest ? io::npos : path.find('/', path.size() - kLongest);
  return slash == io::npos ? std::string(path) : fmt::format("\u2026{}", path.substr(slash));
}

}  // namespace

Workload::Workload(const GraphRun& run)
    : run_(run), sources_(run.file.sources), targets_(run.file.targets) {
  const io::GraphFile& file = run.file;
  std::visit(
      [this](const auto& weights) {
        durations.assign(weights.nodes.begin(), weights.nodes.end());
        lags_.assign(weights.edges.begin(), weights.edges.end());
      },
      file.weights);
  if (!file.links.empty()) lags_ = file.lags;
  if (durations.empty()) {
    first_edge_ = static_cast<dag::Node>(run.graph.nodes);
    durations.resize(run.graph.nodes);
    for (std::size_t e = 0; e < lags_.size(); ++e) {
      sources_.push_back(static_cast<dag::Node>(durations.size()));
      targets_.push_back(std::exchange(targets_[e], sources_.back()));
      durations.push_back(lags_[e]);
    }
    lags_.clear();
  }
  for (dag::Node v = 0; v < durations.size(); ++v) {
    if (durations[v] < 0)
      throw Error(fmt::format("{} takes {}, but no task can take less than 0", quote(name(v)),
                              durations[v]));
    is_task_.push_back(first_edge_ ? v >= *first_edge_ : !file.is_build || durations[v] != 0);
  }
}

std::string Workload::name(dag::Node v) const {
  const io::GraphFile& file = run_.file;
  if (!first_edge_ || v < *first_edge_) return std::string(file.names[v]);
  return fmt::format("{} -> {}", file.names[file.sources[v - *first_edge_]],
                     file.names[file.targets[v - *first_edge_]]);
}

dag::Node Workload::find(const std::string& name) const {
  if (!first_edge_) {
    const dag::Node v = run_.find(name);
    if (is_task(v)) return v;
    std::vector<std::string> inputs;
    for (std::size_t e = 0; e < sources_.size(); ++e) {
      if (targets_[e] == v && is_task(sources_[e])) inputs.push_back(this->name(sources_[e]));
    }
    throw Error(quote(name) + " is an alias or a source, or has not run: name a task" +
                (inputs.empty() ? "" : ", such as " + io::list_names(inputs)));
  }
  const std::size_t arrow = name.find("->");
  if (arrow == io::npos)
    throw Error("here the edges are the tasks: name one as 'A -> B', not " + quote(name));
  const dag::Node source = run_.find(std::string(io::trim(name.substr(0, arrow))));
  const dag::Node target = run_.find(std::string(io::trim(name.substr(arrow + 2))));
  std::vector<dag::Node> found;
  for (dag::Node e = 0; e < run_.file.sources.size(); ++e) {
    if (run_.file.sources[e] == source && run_.file.targets[e] == target)
      found.push_back(*first_edge_ + e);
  }
  if (found.size() != 1)
    throw Error(fmt::format("there are {} edges {}", found.size(), quote(name)));
  return found[0];
}

void Workload::set_duration(dag::Node v, double duration) {
  durations[v] = duration;
  const io::GraphFile& file = run_.file;
  for (std::size_t e = 0; e < file.lag_shares.size(); ++e) {
    if (sources_[e] == v && file.lag_shares[e] != 0) lags_[e] = file.lag_shares[e] * duration;
  }
}

std::string Workload::draw(GraphRun& run, const dag::Path<double>& path) const {
  constexpr std::size_t kMaxPathBars = 150;
  constexpr std::size_t kMaxOtherBars = 30;
  const std::size_t nodes = durations.size();
  std::vector<double> weights = lags_;
  for (std::size_t e = 0; const dag::Link link : run.file.links) {
    weights.resize(sources_.size());
    weights[e] = dag::weight_of(link, weights[e], durations[sources_[e]], durations[targets_[e]]);
    ++e;
  }
  std::array<std::vector<double>, 6> times;
  times.fill(std::vector<double>(nodes));
  auto& [starts, finishes, late_starts, late_finishes, slack, free_slack] = times;
  dag::schedule<double>(run.context, graph(), {durations, weights},
                        {starts, finishes, late_starts, late_finishes, slack, free_slack},
                        run.method);
  std::vector<bool> is_on_path(nodes);
  for (const dag::Visit<double>& visit : path.visits) is_on_path[visit.node] = true;
  std::vector<dag::Node> order(nodes);
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [this](dag::Node v) { return !is_task(v); });
  std::ranges::stable_sort(order, std::greater{}, [this](dag::Node v) { return durations[v]; });
  io::Gantt gantt{"", run.file.has_weights ? run.file.unit : "edges"};
  std::array<std::size_t, 2> room{kMaxOtherBars, kMaxPathBars};
  for (const dag::Node v : order) {
    std::size_t& left = room[is_on_path[v] ? 1 : 0];
    if (left == 0) continue;
    --left;
    gantt.bars.push_back({run.file.is_build ? without_first_folders(name(v)) : name(v),
                          v < run.file.labels.size() ? run.file.labels[v] : "",
                          slack[v] == 0 ? io::Bar::Kind::critical : io::Bar::Kind::has_slack,
                          starts[v], finishes[v], late_finishes[v]});
  }
  std::ranges::stable_sort(gantt.bars, {}, &io::Bar::start);
  gantt.title = fmt::format(
      "The critical path, {:g}{}{}", path.length, gantt.unit.empty() ? "" : " " + gantt.unit,
      gantt.bars.size() == order.size() ? ""
                                        : fmt::format(", and the longest others: {} of {} tasks",
                                                      gantt.bars.size(), order.size()));
  return io::draw_gantt(gantt);
}

void Workload::write_trace(io::Output& output, const dag::Explanation& found,
                           const dag::Assignment& assignment) const {
  std::string& text = output.buffer();
  const auto name_thread = [&](std::uint64_t thread, const std::string& name) {
    text += fmt::format(
        R"({{"name": "thread_name", "ph": "M", "pid": 1, "tid": {}, "args": {{"name": "{}"}}}})",
        thread, name);
  };
  std::vector<std::optional<double>> savings(durations.size());
  for (std::size_t i = 0; i < found.savings.size(); ++i)
    savings[found.path.visits[i].node] = found.savings[i];
  // Workers are counted from 1, as thread 0 is the kernel's to Perfetto.
  text += "{\"traceEvents\": [\n";
  text += R"({"name": "process_name", "ph": "M", "pid": 1, "args": {"name": "schedule"}})";
  std::vector<bool> is_named(durations.size());
  for (dag::Node v = 0; v < durations.size(); ++v) {
    const std::uint32_t worker = assignment.workers[v];
    if (worker == dag::Assignment::kNoWorker) continue;
    if (!is_named[worker])
      text += ",\n", name_thread(worker + 1, fmt::format("worker {}", worker + 1));
    is_named[worker] = true;
    const std::optional<double> saving = savings[v];
    // Both ends are rounded, so that a worker's tasks do not overlap.
    const double start = std::round(1e6 * assignment.starts[v]);
    text += fmt::format(
        R"(,{}{{"name": {}, "cat": "{}", "ph": "X", "pid": 1, "tid": {}, "ts": {:.0f}, "dur": {:.0f}, "args": {{{}}}}})",
        '\n', io::json_string(name(v)), saving ? "critical" : "task", worker + 1, start,
        std::round(1e6 * (assignment.starts[v] + durations[v])) - start,
        saving ? fmt::format(R"("can_save": {:.6g})", *saving) : "");
    output.flush_if_full();
  }
  text += "]}\n";
}

}  // namespace warpcomb::cli
