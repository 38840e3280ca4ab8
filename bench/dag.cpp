// Critical paths beside Boost.Graph and plain loops.
#include "warpcomb/dag.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "dag_peers.hpp"
#include "timing.hpp"
#include "warpcomb/device_array.hpp"

namespace warpcomb::dag {
namespace {

struct Peer {
  std::string_view name;
  std::function<void()> run;
  double share = 1;  ///< Of a run, that a row's figure stands for.
};

/// The peers for each question about a graph. Each run checks its answer.
class Peers {
 public:
  Peers(const Sample& g, bool has_plan) : length(by_kahn(g)()) {
    unsorted = {checked("Boost", by_boost(g)), checked("Kahn's loop", by_kahn(g))};
    if (!has_plan) return;
    sorted = {checked("sorted loop", by_sorted_loop(g))};
    drawing = {{"sorted loop", [this, draw = draw_by_sorted_loop(g)] { mean_length = draw(); },
                1.0 / kScenariosAtOnce}};
  }
  Peers(const Peers&) = delete;
  Peers& operator=(const Peers&) = delete;

  void check(Weight found) const {
    if (found != length) throw Error(fmt::format("wrong answer: {} for {}", found, length));
  }

  Weight length;
  double mean_length = 0;  ///< Of the latest scenarios.
  std::vector<Peer> unsorted;
  std::vector<Peer> sorted;
  std::vector<Peer> drawing;

 private:
  Peer checked(std::string_view name, Solve solve) {
    return {name, [this, solve = std::move(solve)] { check(solve()); }};
  }
};

/// A graph on one device.
class Case {
 public:
  Case(std::string name, const Sample& g, const Peers& peers, const ContextOptions& options,
       bool resides, int runs)
      : name_(std::move(name)),
        device_(options.device.kind == Device::Kind::cpu ? "cpu" : "gpu"),
        host_(g),
        uses_all_cores_(options.device.kind == Device::Kind::cpu && options.threads == 0),
        peers_(peers),
        context_(options),
        resides_(resides),
        runs_(runs) {}

  void once(std::string_view what = "") { time_path(what, graph_, weights_, peers_.unsorted); }
  void once_alone() { time_path("", graph_, weights_, {}); }

  void planned(bool in_both_orders) {
    const Plan plan = build();
    time_path("on a plan", plan, weights_, peers_.sorted);
    if (!in_both_orders) return;
    const auto ordered = [](const std::vector<Weight>& weights, const std::vector<Node>& order) {
      std::vector<Weight> values(order.size());
      std::ranges::transform(order, values.begin(), [&](Node i) { return weights[i]; });
      return values;
    };
    const std::vector<Weight> nodes = ordered(host_.node_weights, plan.node_order());
    const std::vector<Weight> edges = ordered(host_.edge_weights, plan.edge_order());
    time_path("on a plan, in its order", plan, {place(nodes), place(edges), true}, peers_.sorted);
  }

  void draw(std::size_t samples) {
    const Plan plan(context_, graph_);
    const Estimates estimates{place(host_.estimates[0]), place(host_.estimates[1]),
                              place(host_.estimates[2])};
    std::vector<double> lengths(samples);
    std::vector<double> shares(graph_.nodes);
    const auto run = [&] { risk(context_, plan, estimates, 1, lengths, shares); };
    compare("Monte Carlo", {"ours", run, 1 / static_cast<double>(samples)}, peers_.drawing);
    // The peer draws other scenarios, whose lengths differ by about 1%.
    const double mean = std::reduce(lengths.begin(), lengths.end()) / static_cast<double>(samples);
    if (!uses_all_cores_ && !(std::abs(peers_.mean_length / mean - 1) < 0.05))
      throw Error("wrong answer: the mean length");
    std::array<double, 1> wanted{};
    Context cpu(ContextOptions{{Device::Kind::cpu}});
    risk(cpu, Graph{graph_.nodes, {}, host_.targets, host_.offsets},
         {host_.estimates[0], host_.estimates[1], host_.estimates[2]}, 1, wanted, shares,
         Method::reference);
    if (lengths[0] != wanted[0]) throw Error("wrong answer: a scenario's length");
  }

 private:
  template <class T>
  Span<const T> place(const std::vector<T>& values) {
    if (!resides_) return values;
    const auto array = std::make_shared<DeviceArray<T>>(context_, values);
    resident_.push_back(array);
    return array->span();
  }

  Plan build() {
    const Clock::time_point start = Clock::now();
    Plan plan(context_, graph_);
    fmt::print("{} {:<44} {:>10.4g} ms\n", device_, name_ + ", building a plan",
               1e3 * seconds_since(start));
    return plan;
  }

  void time_path(std::string_view what, GraphOrPlan graph, const Weights<Weight>& weights,
                 const std::vector<Peer>& peers) {
    const auto run = [&] { peers_.check(best_paths(context_, graph, weights)[0].length); };
    compare(what, {"ours", run}, peers);
  }

  /// One thread takes turns with its peers. All cores and the GPU are timed by the clock.
  void compare(std::string_view what, const Peer& ours, const std::vector<Peer>& peers) const {
    const std::string row = what.empty() ? name_ : fmt::format("{}, {}", name_, what);
    if (uses_all_cores_) {
      const double own = 1e3 * ours.share * median_seconds(runs_, ours.run);
      for (const char* device : {"cpu", "gpu"}) score(device, row, "all cores", own);
      return fmt::print("all {:<44} {:>10.4g} ms\n", row, own);
    }
    std::vector<std::function<void()>> calls;
    calls.reserve(peers.size() + 1);
    for (const Peer& peer : peers) calls.emplace_back(std::cref(peer.run));
    if (device_ == "cpu") calls.push_back(ours.run);
    const std::vector<double> seconds = cpu_seconds_in_turns(runs_, calls);
    const double own =
        1e3 * ours.share * (device_ == "cpu" ? seconds.back() : median_seconds(runs_, ours.run));
    score(device_, row, "ours", own);
    fmt::print("{} {:<44} {:>10.4g} ms", device_, row, own);
    for (std::size_t i = 0; i < peers.size(); ++i) {
      const double theirs = 1e3 * peers[i].share * seconds[i];
      score(device_, row, peers[i].name, theirs);
      fmt::print("   {} {:.4g} ms, ratio {:.3g}", peers[i].name, theirs, theirs / own);
    }
    fmt::print("\n");
  }

  std::string name_;
  std::string device_;
  const Sample& host_;
  bool uses_all_cores_;
  const Peers& peers_;
  Context context_;
  bool resides_;
  int runs_;
  std::vector<std::shared_ptr<void>> resident_;
  Graph graph_{host_.node_weights.size(), {}, place(host_.targets), place(host_.offsets)};
  Weights<Weight> weights_{place(host_.node_weights), place(host_.edge_weights)};
};

bool has(std::string_view kind) {
  return std::ranges::any_of(list_devices(), [&](const DeviceInfo& device) {
    return device.usable && device.name.starts_with(kind) &&
           !device.description.starts_with("llvmpipe");
  });
}

/// Graphs that are numbered as their files would have them.
void bench_shapes(std::size_t million, int runs) {
  for (const auto& [name, graph] : {std::pair("citations", Sample::citations(million)),
                                    {"a git history", Sample::history(million)},
                                    {"a circuit", Sample::circuit(million / 20)}}) {
    const Peers peers(graph, false);
    for (const unsigned threads : {1U, 0U})
      Case(name, graph, peers, {{Device::Kind::cpu}, threads}, false, runs).once();
  }
}

void bench(bool quick, bool on_cpu, bool on_gpu) {
  const std::size_t million = quick ? 10'000 : 1'000'000;
  const int runs = quick ? 1 : 5;
  const ContextOptions one_thread{{Device::Kind::cpu}, 1};
  const ContextOptions cuda{{Device::Kind::cuda}};
  if (on_cpu) bench_shapes(million, runs);
  if (on_gpu && has("cuda")) {
    const Sample graph = Sample::layered(million, 10 * million, million / 2500);
    Case("2,500 levels", graph, Peers(graph, false), cuda, true, runs).once_alone();
  }
  const Sample wide = Sample::layered(million, 10 * million, million / 100);
  Peers peers(wide, true);
  if (on_cpu) {
    Case cpu("wide", wide, peers, one_thread, false, runs);
    cpu.once();
    cpu.planned(true);
    cpu.draw(64);
  }
  Case all("wide", wide, peers, {{Device::Kind::cpu}}, false, runs);
  all.once();
  if (on_cpu) all.planned(true);
  all.draw(256);
  if (on_gpu && has("cuda")) {
    Case gpu("wide", wide, peers, cuda, true, runs);
    gpu.once();
    gpu.planned(true);
    gpu.draw(quick ? 64 : 2048);
    Case("wide from the host", wide, peers, cuda, false, runs).once();
  }
  if (on_gpu && has("vulkan")) {
    Case rays("wide by rays", wide, peers, {{Device::Kind::vulkan}}, false, runs);
    rays.once("with the scene's building");
    rays.planned(false);
  }
  for (const auto& [name, nodes, edges, width] :
       {std::tuple("deep", million, 3 * million, std::size_t{4}),
        {"chain", 10 * million, 10 * million - 1, 1},
        {"huge", 10 * million, 100 * million, million / 10}}) {
    const bool uses_gpu = on_gpu && width != 1 && has("cuda");
    if (!on_cpu && !uses_gpu) continue;
    const Sample graph = Sample::layered(nodes, edges, width);
    const int own_runs = nodes == million ? runs : 0;
    const Peers theirs(graph, false);
    if (on_cpu) Case(name, graph, theirs, one_thread, false, own_runs).once();
    // The peers take ten seconds for the largest, so a GPU's run goes without them.
    if (uses_gpu) Case(name, graph, theirs, cuda, true, 1).once_alone();
  }
}

}  // namespace
}  // namespace warpcomb::dag

int main(int argc, char** argv) {
  using warpcomb::has_flag;
  return warpcomb::run_benchmark(argc, argv, [&](bool quick) {
    warpcomb::dag::bench(quick, !has_flag(argc, argv, "--only-gpu"),
                         !has_flag(argc, argv, "--only-cpu"));
  });
}
