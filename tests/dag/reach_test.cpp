#include <set>

#include "dag/cases.hpp"
#include "warpcomb/dag_reach.hpp"

namespace warpcomb::test {
namespace {

using Nodes = std::vector<Node>;

/// A search from every node.
class Closure {
 public:
  explicit Closure(const Weighted<Integer>& graph) : children(graph.nodes), reached_(graph.nodes) {
    for (std::size_t e = 0; e < graph.sources.size(); ++e)
      children[graph.sources[e]].push_back(graph.targets[e]);
    for (Node u = 0; u < graph.nodes; ++u) {
      reached_[u].resize(graph.nodes);
      for (Nodes stack = children[u]; !stack.empty();) {
        const Node v = stack.back();
        stack.pop_back();
        if (!reached_[u][v]) stack.insert(stack.end(), children[v].begin(), children[v].end());
        reached_[u][v] = true;
      }
    }
  }

  /// By one edge or more.
  [[nodiscard]] bool leads(Node u, Node v) const { return reached_[u][v]; }

  [[nodiscard]] Nodes where(const std::function<bool(Node)>& holds) const {
    Nodes found;
    for (Node v = 0; v < children.size(); ++v) {
      if (holds(v)) found.push_back(v);
    }
    return found;
  }

  std::vector<Nodes> children;

 private:
  std::vector<std::vector<bool>> reached_;
};

/// Lauritzen's criterion: whether `given` parts x from y in the moral graph of their ancestors.
bool are_parted(const Weighted<Integer>& graph, Node x, Node y, const Nodes& given) {
  const Closure closure(graph);
  Nodes all = given;
  all.insert(all.end(), {x, y});
  std::set<Node> reached{x};
  for (std::size_t round = 0; round < graph.nodes; ++round) {
    for (Node v = 0; v < graph.nodes; ++v) {
      if (std::ranges::none_of(all, [&](Node w) { return v == w || closure.leads(v, w); }))
        continue;
      const Nodes family = closure.where([&](Node u) {
        return (u == v || std::ranges::count(closure.children[u], v) != 0) &&
               std::ranges::count(given, u) == 0;
      });
      if (std::ranges::any_of(family, [&](Node u) { return reached.contains(u); }))
        reached.insert(family.begin(), family.end());
    }
  }
  return !reached.contains(y);
}

class DagReach : public DagTest {
 protected:
  void check_sets(dag::GraphOrPlan graph, const Closure& closure, const Nodes& set) {
    const auto count = [&](const auto& holds) { return std::ranges::count_if(set, holds); };
    const auto above = [&](Node u) { return count([&](Node v) { return closure.leads(u, v); }); };
    const auto is_base = [&](Node u) {
      return above(u) + std::ranges::count(set, u) == std::ssize(set);
    };
    EXPECT_EQ(ancestors(context(), graph, set, method()), closure.where(above));
    EXPECT_EQ(descendants(context(), graph, set, method()), closure.where([&](Node v) {
      return count([&](Node u) { return closure.leads(u, v); }) != 0;
    }));
    EXPECT_EQ(common_ancestors(context(), graph, set, method()),
              closure.where([&](Node u) { return above(u) == std::ssize(set); }));
    EXPECT_EQ(lowest_common_ancestors(context(), graph, set, method()), closure.where([&](Node u) {
      return is_base(u) && std::ranges::none_of(closure.children[u], is_base);
    }));
  }

  void check_pairs(Random& random, const dag::Plan& plan, const Closure& closure,
                   std::size_t count) {
    Nodes sources;
    Nodes targets;
    std::vector<std::uint8_t> wanted;
    for (std::size_t i = 0; i < count; ++i) {
      const Node u = sources.emplace_back(random.below(plan.nodes()));
      const Node v = targets.emplace_back(i % 50 == 0 ? u : random.below(plan.nodes()));
      wanted.push_back(u == v || closure.leads(u, v) ? 1 : 0);
    }
    const auto ask = [&](Span<std::uint8_t> out) {
      reachable(context(), plan, sources, targets, out, method());
    };
    EXPECT_TRUE(same_lists(result<std::uint8_t>(count, ask), wanted));
  }
};

TEST_P(DagReach, FindsTheRelativesOfSets) {
  Random random(1);
  for (const std::size_t span : {3, 30, 300}) {
    const auto host = random_graph<Integer>(random, 300, 600, span, 0);
    const Closure closure(host);
    const PlacedGraph<Integer> placed = place(host);
    const dag::Plan plan(context(), placed.graph);
    for (const std::size_t size : {1, 2, 2, 2, 3, 70}) {
      Nodes set(size);
      for (Node& v : set) v = static_cast<Node>(random.below(host.nodes));
      check_sets(placed.graph, closure, set);
      check_sets(plan, closure, set);
    }
  }
}

// Nodes have both fewer and more edges than kMaxMergedSets, and the last word may be partly used.
TEST_P(DagReach, ListsTheRelativesOfEach) {
  Random random(4);
  for (const auto& [nodes, edges, span] : {std::tuple(2U, 3U, 1U),
                                           {32, 40, 3},
                                           {33, 200, 30},
                                           {300, 600, 3},
                                           {300, 600, 300},
                                           {1000, 900, 1000},
                                           {1000, 6000, 200}}) {
    const auto host = random_graph<Integer>(random, nodes, edges, span, 0);
    const Closure closure(host);
    const PlacedGraph<Integer> placed = place(host);
    const dag::Plan plan(context(), placed.graph);
    const dag::NodeLists above = ancestors_of_each(context(), plan, method());
    const dag::NodeLists below = descendants_of_each(context(), placed.graph, method());
    for (Node v = 0; v < host.nodes; ++v) {
      const auto list = [&](const dag::NodeLists& lists) {
        return Nodes(lists.nodes.data() + lists.offsets[v],
                     lists.nodes.data() + lists.offsets[v + 1]);
      };
      ASSERT_EQ(list(above), closure.where([&](Node u) { return closure.leads(u, v); }));
      ASSERT_EQ(list(below), closure.where([&](Node w) { return closure.leads(v, w); }));
    }
  }
}

// In the larger graphs the searches run out of steps, and sweeps take over.
TEST_P(DagReach, AnswersPairsAndKeepsTheEdgesThatMatter) {
  Random random(2);
  for (const auto& [nodes, edges, span] :
       {std::tuple(40U, 150U, 10U), {2000, 2500, 400}, {2000, 14000, 2000}}) {
    const auto host = random_graph<Integer>(random, nodes, edges, span, 0);
    const Closure closure(host);
    const PlacedGraph<Integer> placed = place(host);
    const dag::Plan plan(context(), placed.graph);
    for (const std::size_t count : {1, 300, 50000}) check_pairs(random, plan, closure, count);
    std::vector<std::uint8_t> wanted;
    std::set<std::pair<Node, Node>> seen;
    for (std::size_t e = 0; e < edges; ++e) {
      const Node v = host.targets[e];
      const bool has_detour = std::ranges::any_of(closure.children[host.sources[e]],
                                                  [&](Node w) { return closure.leads(w, v); });
      wanted.push_back(!has_detour && seen.emplace(host.sources[e], v).second ? 1 : 0);
    }
    const auto reduce = [&](Span<std::uint8_t> out) {
      transitive_reduction(context(), placed.graph, out, method());
    };
    EXPECT_TRUE(same_lists(result<std::uint8_t>(edges, reduce), wanted));
  }
}

TEST_P(DagReach, SeparatesAsTheMoralGraphDoes) {
  Random random(3);
  std::array<int, 2> answers{};
  for (int round = 0; round < 12; ++round) {
    const auto host = random_graph<Integer>(random, 9, 10, 9, 0);
    const Nodes confounded = round % 2 == 0 ? Nodes{} : Nodes{0, 5, 6, 5};
    Weighted<Integer> whole = host;
    whole.nodes += 2;
    for (Node i = 0; i < confounded.size(); ++i) whole.add(9 + i / 2, confounded[i], 0);
    const Nodes all{0, 1, 2, 3, 4, 5, 6, 7, 8, 0, 1, 2, 3, 4, 5};
    std::vector<dag::Separation> questions;
    std::vector<std::uint8_t> wanted;
    for (std::size_t i = 0; i < 45; ++i) {
      const std::span given(&all[i % 9 + 2], i / 9);
      questions.push_back({{&all[i % 9], 1}, {&all[i % 9 + 1], 1}, given});
      wanted.push_back(
          are_parted(whole, all[i % 9], all[i % 9 + 1], {given.begin(), given.end()}) ? 1 : 0);
      ++answers[wanted.back()];
    }
    std::vector<std::uint8_t> got(wanted.size());
    d_separated(context(), place(host).graph, questions, got, confounded, method());
    EXPECT_EQ(got, wanted);
  }
  EXPECT_GT(std::ranges::min(answers), 100);
}

INSTANTIATE_TEST_SUITE_P(, DagReach, testing::ValuesIn(dag_engines()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::test
