// d-separation, by Shachter's Bayes ball (1998). A ball leaves x, and is passed on or bounced back
// by each node as its observation demands. The sets are separated unless it reaches y.
#include <fmt/format.h>

#include "dag/dag.hpp"
#include "dag/queries/search.hpp"
#include "warpcomb/dag_reach.hpp"

namespace warpcomb::dag {
namespace {

enum Marks : std::uint8_t { kInX = 1, kInY = 2, kGiven = 4, kWentUp = 8, kWentDown = 16 };

struct Diagram {
  const Adjacency& parents;
  const Adjacency& children;
  const Adjacency* spouses;  ///< Those that share a hidden cause. It may be null.
};

void mark_sets(Searcher& searcher, const Separation& question) {
  for (const auto& [set, mark] :
       {std::pair(question.x, kInX), {question.y, kInY}, {question.given, kGiven}}) {
    for (const Node v : set) {
      searcher.mark(v, mark);
      if (searcher.marks(v) != mark)
        throw Error(fmt::format("node {} is in two of x, y and the given nodes", v));
    }
  }
}

bool is_separated(const Diagram& diagram, Searcher& searcher, const Separation& question) {
  searcher.begin(diagram.parents.nodes);
  mark_sets(searcher, question);
  // The stack has the ways that the ball has yet to go: twice the node, and 1 if it goes up.
  std::vector<Node>& stack = searcher.stack;
  stack.clear();
  bool has_arrived = false;
  const auto arrive = [&](Node v, bool is_from_child) {
    const bool is_given = (searcher.marks(v) & kGiven) != 0;
    has_arrived |= (searcher.marks(v) & kInY) != 0;
    if (is_given != is_from_child && searcher.mark(v, kWentUp)) stack.push_back(2 * v + 1);
    if (!is_given && searcher.mark(v, kWentDown)) stack.push_back(2 * v);
  };
  for (const Node v : question.x) arrive(v, true);
  for (std::size_t i = 0; i < stack.size() && !has_arrived; ++i) {
    const Node u = stack[i] / 2;
    const bool goes_up = stack[i] % 2 != 0;
    for (const Node v : edges_of(goes_up ? diagram.parents : diagram.children, u))
      arrive(v, goes_up);
    if (!goes_up || diagram.spouses == nullptr) continue;
    for (const Node v : edges_of(*diagram.spouses, u)) arrive(v, false);
  }
  return !has_arrived;
}

}  // namespace

void d_separated(Context& context, GraphOrPlan graph, std::span<const Separation> questions,
                 std::span<std::uint8_t> out, std::span<const Node> confounded, Method method) {
  check_size("the answers", out.size(), questions.size());
  if (confounded.size() % 2 != 0) throw Error("the confounded nodes must be pairs");
  const std::size_t nodes = nodes_of(graph);
  check_nodes(confounded, nodes);
  for (const Separation& question : questions) {
    for (const std::span<const Node> set : {question.x, question.y, question.given})
      check_nodes(set, nodes);
  }
  if (is_empty(graph)) return void(std::ranges::fill(out, 1));
  with_plan(context, graph, method, {Bytes::kHost}, [&](Engine& engine, Plan::Parts& plan) {
    const std::unique_ptr<Engine> host = cpu_engine(context.state());
    std::vector<Node> others(confounded.size());
    for (std::size_t i = 0; i < others.size(); ++i) others[i] = confounded[i ^ 1];
    std::optional<Structure> spouses;
    if (!others.empty()) spouses.emplace(*host, Graph{nodes, confounded, others}, false);
    const Diagram diagram{plan.on_host(engine, Direction::backward),
                          plan.on_host(engine, Direction::forward),
                          spouses ? &spouses->csr(*host, Direction::forward).graph : nullptr};
    search_each(context, questions.size(), 1 + kStepTaskItems / nodes,
                [&](Searcher& searcher, std::size_t i) {
                  out[i] = is_separated(diagram, searcher, questions[i]) ? 1 : 0;
                });
  });
}

}  // namespace warpcomb::dag
