#include <cmath>

#include "dag/cases.hpp"

namespace warpcomb::test {
namespace {

using dag::Along;
using dag::Combine;

/// Straight from the definition, by recursion.
template <class T>
std::vector<T> by_definition(const Weighted<T>& graph, std::vector<T> rows,
                             const dag::Propagation<T>& rule) {
  const std::size_t columns = rows.size() / graph.nodes;
  const std::vector<Node>& from = rule.reverse ? graph.targets : graph.sources;
  std::vector<std::vector<std::size_t>> entering(graph.nodes);
  for (std::size_t e = 0; e < from.size(); ++e)
    entering[(rule.reverse ? graph.sources : graph.targets)[e]].push_back(e);
  const std::function<void(Node)> finish = [&](Node v) {
    for (const std::size_t e : std::exchange(entering[v], {})) {
      finish(from[e]);
      for (std::size_t c = 0; c < columns; ++c) {
        T value = rows[from[e] * columns + c];
        if (!graph.edge_weights.empty())
          value = rule.along == Along::plus ? value + graph.edge_weights[e]
                                            : value * graph.edge_weights[e];
        T& own = rows[v * columns + c];
        if (rule.combine == Combine::sum) own += value;
        if (rule.combine == Combine::max) own = std::max(own, value);
        if (rule.combine == Combine::min) own = std::min(own, value);
        if constexpr (std::is_integral_v<T>) own |= rule.combine == Combine::bit_or ? value : 0;
      }
    }
  };
  for (Node v = 0; v < graph.nodes; ++v) finish(v);
  return rows;
}

class DagSweep : public DagTest {
 protected:
  template <class T>
  std::vector<T> sweep(const Weighted<T>& host, const std::vector<T>& values,
                       dag::Propagation<T> rule = {}) {
    const PlacedGraph<T> placed = place(host);
    const PlacedArray<T> own(context(), GetParam().route, values);
    rule.edge_weights = placed.weights.edges;
    return result<T>(values.size(), [&](Span<T> out) {
      dag::propagate<T>(context(), placed.graph, own.span(), rule, out, method());
    });
  }

  /// Small whole numbers, so that floats are exact in any order.
  template <class T>
  void compare(Random& random, const Weighted<Integer>& shape, std::size_t columns) {
    Weighted<T> graph{shape.nodes, shape.sources, shape.targets};
    for (std::size_t e = 0; e < shape.sources.size(); ++e)
      graph.edge_weights.push_back(static_cast<T>(random.pick({-1, 0, 1, 1, 2})));
    std::vector<T> values(graph.nodes * columns);
    for (T& value : values) value = static_cast<T>(random.below(7)) - 3;
    for (const Combine combine : {Combine::sum, Combine::max, Combine::min, Combine::bit_or}) {
      if (combine == Combine::bit_or && !std::is_integral_v<T>) continue;
      for (const Along along : {Along::plus, Along::times}) {
        const dag::Propagation<T> rule{combine, along, random.below(2) == 0};
        EXPECT_TRUE(same_lists(sweep(graph, values, rule), by_definition(graph, values, rule)));
      }
    }
    graph.edge_weights.clear();
    EXPECT_TRUE(same_lists(sweep(graph, values), by_definition(graph, values, {})));
  }
};

TEST_P(DagSweep, FollowsTheDefinition) {
  Random random(1);
  for (const std::size_t columns : {1, 3, 8, 37, 64}) {
    const auto shape = random_graph<Integer>(random, 400, 700, 200, 0);
    compare<Integer>(random, shape, columns);
    compare<double>(random, shape, columns);
    compare<float>(random, shape, columns);
  }
}

TEST_P(DagSweep, TakesHubsWideLevelsAndChains) {
  Random random(2);
  auto hubs = random_graph<Integer>(random, 30000, 20000, 30000, 0);
  hubs.nodes += 2;
  for (Node v = 0; v < 30000; ++v) {
    hubs.add(30000, v, 0);
    hubs.add(v, 30001, 0);
  }
  compare<Integer>(random, hubs, 1);
  compare<double>(random, hubs, 5);
  Weighted<Integer> chain{700};
  for (Node v = 1; v < chain.nodes; ++v) chain.add(v, v - 1, 1);
  const std::vector<Integer> ones(2 * chain.nodes, 1);
  EXPECT_TRUE(same_lists(sweep(chain, ones), by_definition(chain, ones, {})));
}

TEST_P(DagSweep, SolvesATriangularSystemAndRepeats) {
  Random random(3);
  const auto graph = random_graph<double>(random, 5000, 15000, 1500, -9);
  const std::vector<double> x = sweep(graph, graph.node_weights);
  // x - A'x = b, where A has the edges' weights.
  std::vector<double> residuals = x;
  for (std::size_t e = 0; e < graph.sources.size(); ++e)
    residuals[graph.targets[e]] -= graph.edge_weights[e] * x[graph.sources[e]];
  for (Node v = 0; v < graph.nodes; ++v) ASSERT_NEAR(residuals[v], graph.node_weights[v], 1e-11);
  EXPECT_TRUE(same_lists(sweep(graph, graph.node_weights), x));
}

TEST_P(DagSweep, TakesWeightsInAPlansOrder) {
  Random random(4);
  const auto host = random_graph<Integer>(random, 300, 600, 100, -2);
  const PlacedGraph<Integer> placed = place(host);
  const dag::Plan plan(context(), placed.graph);
  std::vector<Integer> ordered;
  for (const std::uint32_t e : plan.edge_order()) ordered.push_back(host.edge_weights[e]);
  const PlacedArray weights(context(), GetParam().route, ordered);
  for (const bool reverse : {false, true}) {
    const dag::Propagation<Integer> rule{Combine::max, Along::plus, reverse, weights.span(), true};
    const auto got = result<Integer>(host.nodes, [&](Span<Integer> out) {
      dag::propagate(context(), plan, placed.weights.nodes, rule, out, method());
    });
    EXPECT_TRUE(same_lists(got, by_definition(host, host.node_weights, rule)));
  }
}

TEST_P(DagSweep, IsExactOrAnError) {
  const auto error = [&]<class T>(T weight, const std::vector<T>& values,
                                  dag::Propagation<T> rule) {
    return error_of([&] { sweep<T>({2, {0}, {1}, {}, {weight}}, values, rule); });
  };
  constexpr Integer kLarge = Integer{1} << 62;
  constexpr auto kOverflow = "overflow: a result is beyond the range of 64-bit integers";
  EXPECT_EQ(sweep<Integer>({2, {0}, {1}, {}, {-2}}, {kLarge, 1})[1], INT64_MIN + 1);
  EXPECT_EQ(error(Integer{2}, {kLarge, 0}, {}), kOverflow);
  EXPECT_EQ(error(Integer{1}, {kLarge, kLarge}, {}), kOverflow);
  EXPECT_EQ(error(kLarge, {kLarge, 0}, {Combine::min}), kOverflow);
  EXPECT_EQ(error(1e30F, {1e30F, 0}, {}), "overflow: a result is beyond the range of float32");
  EXPECT_EQ(error(1.0, {0, NAN}, {Combine::max}), "a value of node 1 is NaN");
  EXPECT_EQ(error(HUGE_VAL, {0, 0}, {}), "the weight of edge 0 is not finite");
  EXPECT_EQ(error(1.0, {0, 0}, {Combine::bit_or}), "'or' combines integers, not floats");
  EXPECT_EQ(error(1.0, {0, 0, 0}, {}), "there are 3 values, but each of the 2 nodes needs a row");
  EXPECT_EQ(sweep<double>({3, {0}, {1}, {}, {2}}, {0, HUGE_VAL, HUGE_VAL}, {Combine::min}),
            (std::vector<double>{0, 2, HUGE_VAL}));
  EXPECT_THROW(sweep<double>({2, {0, 1}, {1, 0}}, {0, 0}), dag::Cycle);
}

INSTANTIATE_TEST_SUITE_P(, DagSweep, testing::ValuesIn(dag_engines()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::test
