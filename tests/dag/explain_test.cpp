#include "dag/cases.hpp"
#include "warpcomb/dag_explain.hpp"

namespace warpcomb::test {
namespace {

class DagExplain : public testing::Test {
 protected:
  Context context{ContextOptions{{Device::Kind::cpu}}};
};

TEST_F(DagExplain, ASavingIsWhatTheLengthFallsWithoutTheTask) {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    auto host = random_graph<double>(random, 30, 50, random.pick({3, 10, 30}), 0);
    const dag::Graph graph{host.nodes, host.sources, host.targets};
    std::vector<dag::Link> links(round % 3 == 2 ? 50 : 0);
    for (dag::Link& link : links) link = static_cast<dag::Link>(random.below(4));
    if (round % 3 == 0) host.edge_weights.clear();
    const dag::Tasks tasks{host.node_weights, host.edge_weights, links};
    const dag::Explanation found = explain(context, graph, tasks);
    EXPECT_NEAR(found.work, std::reduce(tasks.durations.begin(), tasks.durations.end()), 1e-12);
    for (std::size_t i = 0; const dag::Visit<double>& visit : found.path.visits) {
      const double held = std::exchange(host.node_weights[visit.node], 0);
      ASSERT_NEAR(found.savings[i++],
                  found.path.length - explain(context, graph, tasks).path.length, 1e-12);
      host.node_weights[visit.node] = held;
    }
  }
}

TEST_F(DagExplain, WorkersTakeTheHighestUpwardRankFirst) {
  // The third leads to the long fourth, so it goes first, although it is the shortest.
  const std::vector<Node> sources{2};
  const std::vector<Node> targets{3};
  const std::vector<double> durations{3, 4, 1, 6, 0};
  const dag::Assignment got = dag::list_schedule(context, {5, sources, targets}, {durations}, 2);
  EXPECT_EQ(got.finish, 7);
  EXPECT_EQ(got.starts, (std::vector<double>{4, 0, 0, 1, 0}));
  EXPECT_EQ(got.workers, (std::vector<std::uint32_t>{1, 1, 0, 0, dag::Assignment::kNoWorker}));
}

TEST_F(DagExplain, AScheduleIsFeasibleAndWithinGrahamsBound) {
  Random random(2);
  const auto host = random_graph<double>(random, 400, 900, 100, 0);
  const dag::Graph graph{host.nodes, host.sources, host.targets};
  const dag::Explanation found = explain(context, graph, {host.node_weights});
  for (const std::uint32_t workers : {1U, 3U, 16U, 400U}) {
    const dag::Assignment got = list_schedule(context, graph, {host.node_weights}, workers);
    const auto finish = [&](Node v) { return got.starts[v] + host.node_weights[v]; };
    for (std::size_t e = 0; e < host.sources.size(); ++e)
      ASSERT_LE(finish(host.sources[e]), got.starts[host.targets[e]]);
    for (Node u = 0; u < host.nodes; ++u) {
      if (host.node_weights[u] == 0) continue;
      ASSERT_LT(got.workers[u], workers);
      for (Node v = 0; v < u; ++v)
        ASSERT_TRUE(got.workers[u] != got.workers[v] || finish(u) <= got.starts[v] ||
                    finish(v) <= got.starts[u]);
    }
    EXPECT_GE(got.finish + 1e-9, std::max(found.path.length, found.work / workers));
    EXPECT_LE(got.finish - 1e-9, (found.work - found.path.length) / workers + found.path.length);
  }
}

}  // namespace
}  // namespace warpcomb::test
