#include <cmath>
#include <numeric>
#include <thread>

#include "dag/cases.hpp"

namespace warpcomb::test {
namespace {

/// Every path of a tiny graph, one by one.
struct AllPaths {
  struct Walk {
    std::vector<Node> nodes;
    Integer length;
  };

  explicit AllPaths(const Weighted<Integer>& g) : graph(g) {
    for (Node v = 0; v < g.nodes; ++v) walks.push_back({{v}, g.node_weights[v]});
    for (std::size_t i = 0; i < walks.size(); ++i) {
      for (std::size_t e = 0; e < g.sources.size(); ++e) {
        if (g.sources[e] != walks[i].nodes.back()) continue;
        Walk longer = walks[i];
        longer.nodes.push_back(g.targets[e]);
        longer.length += g.edge_weights[e] + g.node_weights[g.targets[e]];
        walks.push_back(longer);
      }
    }
  }

  /// The lengths of those that `keeps` takes, the longest first.
  [[nodiscard]] std::vector<Integer> lengths(
      const std::function<bool(const std::vector<Node>&)>& keeps) const {
    std::vector<Integer> found;
    for (const Walk& walk : walks) {
      if (keeps(walk.nodes)) found.push_back(walk.length);
    }
    std::ranges::sort(found, std::greater{});
    return found;
  }

  [[nodiscard]] std::vector<Integer> between(std::optional<Node> from,
                                             std::optional<Node> to) const {
    return lengths([&](const std::vector<Node>& nodes) {
      return (from ? nodes.front() == *from
                   : std::ranges::count(graph.targets, nodes.front()) == 0) &&
             (to ? nodes.back() == *to : std::ranges::count(graph.sources, nodes.back()) == 0);
    });
  }

  const Weighted<Integer>& graph;
  std::vector<Walk> walks;
};

class DagRules : public DagTest {
 protected:
  std::vector<Integer> ranked(const PlacedGraph<Integer>& placed, const dag::Route& route,
                              std::size_t count) {
    std::vector<Integer> lengths;
    for (const auto& path :
         best_paths(context(), placed.graph, placed.weights, route, count, method()))
      lengths.push_back(path.length);
    return lengths;
  }

  /// Every operator, against the reference.
  template <class T>
  void compare(const Weighted<T>& host) {
    constexpr auto kReference = dag::Method::reference;
    Context cpu(ContextOptions{{Device::Kind::cpu}});
    const PlacedGraph<T> own(cpu, Route::host, host);
    const PlacedGraph<T> placed = place(host);
    const dag::Plan plan(context(), placed.graph);
    const Node middle = host.sources[host.sources.size() / 2];
    for (const dag::Route& route : {dag::Route{}, {middle}, {{}, middle}, {{}, {}, true}}) {
      const auto wanted =
          best_paths(cpu, own.graph, own.weights, route, 1, kReference).at(0).visits;
      EXPECT_EQ(best_paths(context(), plan, placed.weights, route, 1, method()).at(0).visits,
                wanted);
      std::vector<T> distances(host.nodes);
      dag::distances<T>(cpu, own.graph, own.weights, route, distances, kReference);
      EXPECT_TRUE(same_lists(result<T>(host.nodes,
                                       [&](Span<T> out) {
                                         dag::distances(context(), plan, placed.weights, route, out,
                                                        method());
                                       }),
                             distances));
      if (route.from || route.to) continue;
      EXPECT_EQ(
          best_paths(context(), placed.graph, placed.weights, route, 3, method()).at(0).length,
          wanted.back().finish);
    }
    std::vector<T> times(6 * host.nodes);
    const auto part = [&](std::size_t i) { return Span<T>(&times[i * host.nodes], host.nodes); };
    dag::schedule<T>(cpu, own.graph, own.weights,
                     {part(0), part(1), part(2), part(3), part(4), part(5)}, kReference);
    EXPECT_TRUE(same_lists(schedule(plan, host.nodes, placed.weights), times));
    for (const auto relatives : {dag::ancestors, dag::descendants}) {
      std::vector<std::uint8_t> marks(host.nodes);
      relatives(cpu, own.graph, middle, marks, kReference);
      EXPECT_TRUE(same_lists(result<std::uint8_t>(host.nodes,
                                                  [&](Span<std::uint8_t> out) {
                                                    relatives(context(), plan, middle, out,
                                                              method());
                                                  }),
                             marks));
    }
    std::vector<std::uint32_t> levels(host.nodes);
    dag::levels(cpu, own.graph, levels, kReference);
    EXPECT_TRUE(same_lists(result<std::uint32_t>(host.nodes,
                                                 [&](Span<std::uint32_t> out) {
                                                   dag::levels(context(), plan, out, method());
                                                 }),
                           levels));
    const dag::PathCount count = count_paths(cpu, own.graph, {}, kReference);
    const dag::PathCount got = count_paths(context(), plan, {}, method());
    EXPECT_EQ(std::pair(got.exact, got.log10), std::pair(count.exact, count.log10));
  }
};

TEST_P(DagRules, RanksAndCountsThePathsOfTinyGraphs) {
  Random random(1);
  for (int round = 0; round < 40; ++round) {
    const bool is_signed = round % 2 != 0;
    const auto graph =
        random_graph<Integer>(random, 1 + random.below(8), random.below(16), 8, is_signed ? -9 : 0);
    const AllPaths all(graph);
    const PlacedGraph<Integer> placed = place(graph);
    const auto from = static_cast<Node>(random.below(graph.nodes));
    const auto to = static_cast<Node>(random.below(graph.nodes));
    EXPECT_EQ(ranked(placed, {}, 1).at(0), all.lengths([](const auto&) { return true; })[0]);
    EXPECT_EQ(ranked(placed, {from, to}, 1000), all.between(from, to));
    EXPECT_EQ(count_paths(context(), placed.graph, {from, to}, method()).exact,
              all.between(from, to).size());
    std::vector<Integer> whole = all.between({}, {});
    EXPECT_EQ(count_paths(context(), placed.graph, {}, method()).exact, whole.size());
    if (!is_signed) {
      EXPECT_EQ(ranked(placed, {}, 1000), whole);
    }
    std::ranges::reverse(whole);
    whole.resize(std::min<std::size_t>(whole.size(), 3));
    EXPECT_EQ(ranked(placed, {{}, {}, true}, 3), whole);
  }
}

TEST_P(DagRules, SlackIsWhatANodeCanLose) {
  Random random(2);
  for (int round = 0; round < 20; ++round) {
    const auto graph = random_graph<Integer>(random, 7, 10, 7, round % 2 == 0 ? 0 : -5);
    const AllPaths all(graph);
    const PlacedGraph<Integer> placed = place(graph);
    const std::vector<Integer> times = schedule(placed.graph, 7, placed.weights);
    const Integer length = all.lengths([](const auto&) { return true; })[0];
    for (Node v = 0; v < 7; ++v) {
      const Integer finish = all.lengths([&](const auto& nodes) { return nodes.back() == v; })[0];
      const Integer slack = length - all.lengths([&](const auto& nodes) {
        return std::ranges::count(nodes, v) != 0;
      })[0];
      Integer free = length - finish;
      for (std::size_t e = 0; e < graph.sources.size(); ++e) {
        if (graph.sources[e] == v)
          free = std::min(free, times[graph.targets[e]] - finish - graph.edge_weights[e]);
      }
      const Integer start = finish - graph.node_weights[v];
      EXPECT_EQ((std::array{times[v], times[7 + v], times[14 + v], times[21 + v], times[28 + v],
                            times[35 + v]}),
                (std::array{start, finish, start + slack, finish + slack, slack, free}));
    }
  }
}

TEST_P(DagRules, MatchesTheReferenceInEveryShape) {
  Random random(3);
  compare(random_graph<Integer>(random, 20000, 100000, 5000, 0));
  compare(random_graph<double>(random, 20000, 100000, 5000, -9));
  compare(random_graph<double>(random, 600, 2500, 4, 0));
  // Too many levels for one launch, and wide enough to stay on a GPU.
  if (GetParam().device == Device::Kind::cuda)
    compare(random_graph<Integer>(random, 100000, 600000, 5000, -9));
  // A path that a GPU follows by leaps, and levels that its warps take on their own.
  compare(random_graph<Integer>(random, 12000, 60000, 700, 0));
  Weighted<Integer> hubs = random_graph<Integer>(random, 40000, 20000, 40000, -3);
  hubs.nodes += 2;
  hubs.node_weights.clear();
  for (Node v = 0; v < 40000; ++v) {
    hubs.add(40000, v, v % 3);
    hubs.add(v, 40001, v % 5);
  }
  compare(hubs);
  Weighted<Integer> funnel = random_graph<Integer>(random, 3000, 0, 1, 0);
  for (Node v = 0; v < 2048; ++v) {
    funnel.add(v, 2048 + v % 8, v % 7);
    funnel.add(v, 2999, v % 5);
  }
  compare(funnel);
}

TEST(DagThreads, ShareTheLevelsOfALargeGraph) {
  Random random(12);
  Context one(ContextOptions{{Device::Kind::cpu}, 1});
  for (const auto& [span, is_shuffled] : {std::pair(40000U, true), {40000, false}, {6, false}}) {
    auto host = random_graph<Integer>(random, 90000, 400000, span, -3, is_shuffled);
    const dag::Graph graph{host.nodes, host.sources, host.targets};
    const dag::Weights<Integer> weights{host.node_weights, host.edge_weights};
    const auto wanted = best_paths(one, graph, weights, {}, 1, dag::Method::reference)[0].visits;
    const dag::PathCount count = count_paths(one, graph, {}, dag::Method::reference);
    for (const unsigned threads : {1U, 3U, 8U}) {
      Context context(ContextOptions{{Device::Kind::cpu}, threads});
      EXPECT_EQ(best_paths(context, graph, weights)[0].visits, wanted);
      EXPECT_EQ(best_paths(context, dag::Plan(context, graph), weights)[0].visits, wanted);
      EXPECT_EQ(count_paths(context, graph).exact, count.exact);
    }
    host.add(wanted.back().node, wanted.front().node, 0);
    Context many(ContextOptions{{Device::Kind::cpu}, 8});
    EXPECT_THROW(dag::Plan(many, {host.nodes, host.sources, host.targets}), dag::Cycle);
  }
}

TEST_P(DagRules, BreaksTiesAlikeInASortedNumbering) {
  Random random(13);
  for (const std::size_t span : {3, 40, 9000}) {
    auto host = random_graph<Integer>(random, span == 9000 ? 12000 : 200, span == 9000 ? 9000 : 300,
                                      span, 0, false);
    for (Integer& weight : host.edge_weights) weight /= 9;
    host.node_weights.clear();
    compare(host);
    host.sources.swap(host.targets);
    compare(host);
  }
}

// Most nodes have one edge, to the next. The longest history is more than the CPU takes at once.
TEST_P(DagRules, MatchesTheReferenceAlongAHistory) {
  Random random(14);
  const auto check = [&]<class T>(Weighted<T> host) {
    for (Node v = 0; v + 1 < host.nodes; ++v) {
      if (random.below(300) != 0) host.add(v, v + 1, static_cast<T>(random.below(3)));
    }
    compare(host);
    host.sources.swap(host.targets);
    compare(host);
  };
  check(random_graph<Integer>(random, 700, 70, 20, -9, false));
  check(random_graph<double>(random, 700, 70, 4, 0, false));
  if (GetParam().device == Device::Kind::cpu)
    check(random_graph<Integer>(random, 70000, 40, 200, 0, false));
}

TEST_P(DagRules, FollowsALongChain) {
  constexpr Node kNodes = 20000;
  std::vector<std::uint32_t> offsets(kNodes + 1, kNodes - 1);
  std::iota(offsets.begin(), offsets.end() - 1, 0);
  const std::vector<Node> targets(offsets.begin() + 1, offsets.end() - 1);
  const std::vector<double> weights(kNodes, 0.1);
  const dag::Graph chain{kNodes, {}, targets, offsets};
  EXPECT_EQ(
      dag::best_paths<double>(context(), chain, {weights}, {}, 1, method()).at(0).visits.size(),
      kNodes);
  const std::vector<double> times = schedule<double>(chain, kNodes, {weights});
  EXPECT_EQ(std::count(times.end() - 2 * std::ptrdiff_t{kNodes}, times.end(), 0), 2 * kNodes);
}

TEST_P(DagRules, APlanTakesScenariosInEitherOrder) {
  Random random(4);
  for (const auto& [nodes, scenarios] :
       {std::pair<std::size_t, std::size_t>(3000, 5), {12, 70}, {600, 37}}) {
    Weighted<Integer> host = random_graph<Integer>(random, nodes, 4 * nodes, nodes / 4, -2);
    if (nodes == 600) add_hubs(random, host);
    const dag::Plan plan(context(), place(host).graph);
    Weighted<Integer> given = {};
    Weighted<Integer> ordered = {};
    std::vector<Integer> wanted;
    for (std::size_t i = 0; i < scenarios; ++i) {
      for (Integer& weight : host.edge_weights)
        weight = static_cast<Integer>(random.below(100)) << (i == 3 ? 48 : 0);
      wanted.push_back(ranked(place(host), {}, 1).at(0));
      given.edge_weights.insert(given.edge_weights.end(), host.edge_weights.begin(),
                                host.edge_weights.end());
      for (const Node e : plan.edge_order()) ordered.edge_weights.push_back(host.edge_weights[e]);
    }
    given.node_weights = host.node_weights;
    for (const Node v : plan.node_order()) ordered.node_weights.push_back(host.node_weights[v]);
    for (const Weighted<Integer>* weights : {&given, &ordered}) {
      PlacedGraph<Integer> placed = place(*weights);
      placed.weights.in_plan_order = weights == &ordered;
      EXPECT_EQ(result<Integer>(
                    scenarios,
                    [&](Span<Integer> out) { dag::lengths(context(), plan, placed.weights, out); }),
                wanted);
      placed.weights.edges.size = host.sources.size();
      EXPECT_EQ(best_paths(context(), plan, placed.weights, {}, 2, method()).at(0).length,
                wanted[0]);
    }
  }
}

TEST_P(DagRules, APlanTakesAHubAndWeightsOfOneKind) {
  Random random(5);
  Weighted<Integer> both = random_graph<Integer>(random, 3000, 6000, 700, -2);
  both.node_weights.push_back(1);
  for (Node v = 0; v < 3000; ++v) both.add(v, 3000, v % 11);
  ++both.nodes;
  const dag::Plan plan(context(), place(both).graph);
  for (const int kind : {0, 1, 2}) {
    Weighted<Integer> host = both;
    if (kind != 0) (kind == 1 ? host.node_weights : host.edge_weights).clear();
    EXPECT_EQ(best_paths(context(), plan, place(host).weights, {}, 1, method()).at(0).length,
              ranked(place(host), {}, 1).at(0));
  }
}

TEST_P(DagRules, ThreadsShareAPlan) {
  Random random(5);
  const auto host = random_graph<Integer>(random, 500, 2000, 100, 0);
  const PlacedGraph<Integer> placed = place(host);
  const dag::Plan plan(context(), placed.graph);
  std::array<Integer, 3> lengths{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(lengths.size());
    for (Integer& length : lengths) {
      threads.emplace_back([&, options = ContextOptions{{GetParam().device}}] {
        Context own(options);
        length = best_paths(own, plan, placed.weights, {}, 2).at(0).length;
      });
    }
  }
  EXPECT_EQ(std::ranges::count(lengths, ranked(placed, {}, 1).at(0)), 3);
}

TEST_P(DagRules, CountsPast64Bits) {
  const auto count = [&](Node doublings, std::optional<Node> to) {
    Weighted<Integer> graph{doublings + 1};
    for (Node e = 0; e < 2 * doublings; ++e) graph.add(e / 2, e / 2 + 1, 0);
    return count_paths(context(), place(graph).graph, {{}, to}, method());
  };
  EXPECT_EQ(count(63, {}).exact, std::uint64_t{1} << 63);
  EXPECT_EQ(count(64, {}).exact, std::nullopt);
  EXPECT_EQ(count(70, 10).exact, 1024);
  EXPECT_NEAR(count(2100, {}).log10, 2100 * std::log10(2), 1e-10);
}

TEST_P(DagRules, IntegersAreExactOrAnError) {
  constexpr Integer kHalf = Integer{1} << 62;
  Weighted<Integer> graph{3, {0, 1}, {1, 2}, {}, {kHalf, kHalf - 1}};
  const dag::Plan plan(context(), place(graph).graph);
  const auto on_plan = [&] {
    const PlacedGraph<Integer> placed = place(graph);
    return dag::best_paths<Integer>(context(), plan, {{}, placed.weights.edges, true}, {}, 1,
                                    method())
        .at(0)
        .length;
  };
  EXPECT_EQ(ranked(place(graph), {}, 1).at(0), INT64_MAX);
  EXPECT_EQ(on_plan(), INT64_MAX);
  graph.edge_weights[1] = kHalf;
  const std::string overflow = "overflow: a path's length is beyond the range of 64-bit integers";
  EXPECT_EQ(error_of(on_plan), overflow);
  for (const bool shortest : {false, true})
    EXPECT_EQ(error_of([&] { ranked(place(graph), {{}, {}, shortest}, 1); }), overflow);
}

TEST_P(DagRules, NamesWhatIsWrong) {
  const auto error = [&](const Weighted<double>& graph, const dag::Route& route = {}) {
    const PlacedGraph<double> placed = place(graph);
    const std::string plain = error_of([&] {
      std::ignore = best_paths(context(), placed.graph, placed.weights, route, 1, method());
    });
    const std::string planned = error_of([&] {
      std::ignore = best_paths(context(), dag::Plan(context(), placed.graph), placed.weights, route,
                               1, method());
    });
    return plain == planned ? plain : plain + ", but on a plan " + planned;
  };
  EXPECT_EQ(error({4, {0, 1, 2, 2}, {1, 2, 1, 3}}), "the graph has a cycle: 1 -> 2 -> 1");
  EXPECT_EQ(error({2, {1}, {1}}), "the graph has a cycle: 1 -> 1");
  EXPECT_EQ(error({3, {1, 0, 0}, {2, 1, 2}, {}, {5, NAN, 1}}), "the weight of edge 1 is NaN");
  EXPECT_EQ(error({3, {0}, {1}, {0, 0, -HUGE_VAL}}, {0}), "the weight of node 2 is infinite");
  EXPECT_EQ(error({2, {0}, {1}, {1e308, 1e308}}),
            "overflow: a path's length is beyond the range of float64");
  EXPECT_EQ(error({2, {0, 1}, {1, 2}}), "the target of edge 1 is 2, but there are 2 nodes");
  EXPECT_EQ(error({2, {0}, {1}, {1}}), "the nodes' weights must have 2 values, not 1");
}

INSTANTIATE_TEST_SUITE_P(, DagRules, testing::ValuesIn(dag_engines()),
                         testing::PrintToStringParamName());

TEST(DagReference, TakesArraysOnTheGpu) {
  need_gpu();
  if (IsSkipped() || HasFatalFailure()) return;
  constexpr auto kReference = dag::Method::reference;
  Context context(ContextOptions{{Device::Kind::cuda}});
  Random random(9);
  const auto host = random_graph<Integer>(random, 300, 900, 20, -3);
  const auto answer = [&](Route route) {
    const PlacedGraph<Integer> placed(context, route, host);
    const PlacedArray out(context, route, std::vector<Integer>(7 * host.nodes));
    const auto column = [&](std::size_t i) {
      return Span<Integer>(out.span().data + i * host.nodes, host.nodes, out.span().device);
    };
    dag::schedule<Integer>(context, placed.graph, placed.weights,
                           {column(0), column(1), column(2), column(3), column(4), column(5)},
                           kReference);
    dag::distances(context, placed.graph, placed.weights, {}, column(6), kReference);
    std::vector<Integer> all = out.values();
    for (const auto& path :
         dag::best_paths(context, placed.graph, placed.weights, {}, 3, kReference)) {
      for (const auto& visit : path.visits) all.insert(all.end(), {visit.node, visit.finish});
    }
    EXPECT_EQ(context.last_run().engine, "reference");
    return all;
  };
  EXPECT_TRUE(same_lists(answer(Route::resident), answer(Route::host)));
}

}  // namespace
}  // namespace warpcomb::test
