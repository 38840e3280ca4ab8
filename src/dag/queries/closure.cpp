// Reachability for many pairs, and the transitive reduction.
//
// Both ask whether a path leads from one node to another. A search backwards need not pass the
// source in the plan's order, so it is mostly short. Those that prove long are left to the general
// sweep, in which hundreds of nodes flow at once, each as one bit. Only the CPU searches.
#include <fmt/format.h>

#include <algorithm>

#include "dag/dag.hpp"
#include "dag/queries/search.hpp"
#include "warpcomb/dag_reach.hpp"

namespace warpcomb::dag {
namespace {

constexpr std::size_t kSearchesInTask = 256;

std::uint64_t steps_allowed(const Adjacency& graph) {
  return kMinSearchSteps + (std::uint64_t{graph.nodes} + graph.edges) / kSeedsPerSearchStep;
}

/// Marks the positions that reach one on the stack, down to the position `floor`. It stops early
/// once it marks `goal`. Returns false if it runs out of steps.
bool search_back(const Levelled& plan, Searcher& searcher, std::uint32_t floor,
                 std::uint32_t goal = kNone) {
  const std::uint64_t allowed = steps_allowed(plan.in);
  for (std::uint64_t steps = 0; !searcher.stack.empty();) {
    const std::span<const Node> sources = edges_of(plan.in, searcher.stack.back());
    searcher.stack.pop_back();
    steps += sources.size() + 1;
    if (steps > allowed) return false;
    for (const std::uint32_t at : sources) {
      if (at < floor || !searcher.mark(at)) continue;
      if (at == goal) return true;
      searcher.stack.push_back(at);
    }
  }
  return true;
}

/// Lets the nodes at these positions flow, a batch at a time, and calls use(what each has reached).
template <class Use>
void flow(Engine& engine, Plan::Parts& plan, Direction direction,
          std::vector<std::uint32_t> positions, const Use& use) {
  if (positions.empty()) return;
  const Csr& edges = plan.pulls(engine, direction);
  const std::uint32_t nodes = edges.graph.nodes;
  const auto count = static_cast<std::uint32_t>(positions.size());
  const Array<Node> seeds =
      pick(engine, plan.levelled.node_order, engine.place<Node>(positions).get(), count);
  const Array<std::uint32_t> ranks = engine.make<std::uint32_t>(nodes);
  engine.fill(ranks.get(), nodes * sizeof(std::uint32_t), 0xFF);
  engine.for_each(count, Invert{seeds.get(), ranks.get()});
  const std::uint32_t wanted = engine.searches() ? kCpuReachWords : kGpuReachWords / nodes;
  const std::uint32_t words =
      std::clamp(std::min(wanted, INT32_MAX / nodes), 1U, ceil_div(count, Reach::kBits));
  const Array<std::int64_t> rows = engine.make<std::int64_t>(std::size_t{nodes} * words);
  const Array<std::uint32_t> oddities = engine.place<std::uint32_t>(std::vector{0U});
  for (std::uint32_t first = 0; first < count; first += words * Reach::kBits) {
    const std::uint32_t size = std::min(words * Reach::kBits, count - first);
    const Reach reach{rows.get(), words, ranks.get(), first};
    engine.fill(rows.get(), std::size_t{nodes} * words * sizeof(std::int64_t), 0);
    engine.for_each(size, Sow{reach, seeds.get() + first});
    // Nothing flows to the levels behind the batch.
    const Bounds& all = plan.bounds;
    const Bounds bounds =
        direction == Direction::forward
            ? Bounds(std::ranges::upper_bound(all, positions[first]) - 1, all.end())
            : Bounds(all.begin(), std::ranges::upper_bound(all, positions[first + size - 1]) + 1);
    engine.propagate(
        Pull<std::int64_t>{plan.levelled.node_order, edges.graph, nullptr, rows.get(), rows.get(),
                           words, Combine::bit_or, Along::plus, oddities.get()},
        edges, bounds, direction);
    use(reach);
  }
}

std::vector<std::uint32_t> sorted_set(std::vector<std::uint32_t> values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

/// Pairs that are still to be answered, and their places among all.
struct Pairs {
  std::vector<Node> sources;
  std::vector<Node> targets;
  std::vector<std::uint32_t> places;
};

/// The end with fewer different nodes flows.
void sweep_pairs(Engine& engine, Plan::Parts& plan, const Pairs& pairs, std::uint8_t* out) {
  const auto count = static_cast<std::uint32_t>(pairs.places.size());
  const std::array ends{engine.place<Node>(pairs.sources), engine.place<Node>(pairs.targets)};
  const auto positions_of = [&](const Array<Node>& nodes) {
    return sorted_set(
        engine.fetch(pick(engine, plan.levelled.positions, nodes.get(), count).get(), count));
  };
  const std::array seeds{positions_of(ends[0]), positions_of(ends[1])};
  const std::size_t side = seeds[0].size() <= seeds[1].size() ? 0 : 1;
  const Array<std::uint32_t> places = engine.place<std::uint32_t>(pairs.places);
  flow(engine, plan, side == 0 ? Direction::forward : Direction::backward, seeds[side],
       [&](const Reach& reach) {
         engine.for_each(
             count, ReadPairs{reach, ends[side].get(), ends[1 - side].get(), places.get(), out});
       });
}

/// Whether so many pairs share a node that one sweep is quicker than even short searches.
bool are_dense(Context& context, const Adjacency& graph, std::span<const Node> ends) {
  constexpr std::uint64_t kStepsOfShortSearch = 16;
  Searcher& searcher = Searchers::of(context)[0];
  searcher.begin(graph.nodes);
  for (const Node v : ends) searcher.mark(v);
  const std::uint64_t seeds = round_up<std::uint64_t>(searcher.marked.size(), kSeedsPerSearchStep);
  return ends.size() * kStepsOfShortSearch > seeds * (steps_allowed(graph) - kMinSearchSteps + 1);
}

}  // namespace

void reachable(Context& context, GraphOrPlan graph, std::span<const Node> sources,
               std::span<const Node> targets, Span<std::uint8_t> out, Method method) {
  check_size("the targets", targets.size(), sources.size());
  if (sources.size() > INT32_MAX)
    throw Error(fmt::format("there may be at most {} pairs", INT32_MAX));
  for (const std::span<const Node> ends : {sources, targets}) check_nodes(ends, nodes_of(graph));
  if (is_empty(graph)) return;
  with_plan(context, graph, method, {out.device}, [&](Engine& engine, Plan::Parts& parts) {
    constexpr std::uint8_t kOpen = 2;
    const Levelled& plan = parts.levelled;
    const StagedOutput output(engine, "the answers", out, sources.size());
    const bool searches = engine.searches() && !are_dense(context, plan.in, sources) &&
                          !are_dense(context, plan.in, targets);
    search_each(context, searches ? sources.size() : 0, kSearchesInTask,
                [&](Searcher& searcher, std::size_t i) {
                  const std::uint32_t from = plan.positions[sources[i]];
                  const std::uint32_t to = plan.positions[targets[i]];
                  searcher.begin(plan.in.nodes);
                  searcher.mark(to);
                  searcher.stack.assign(plan.levels[from] < plan.levels[to] ? 1 : 0, to);
                  output.get()[i] =
                      search_back(plan, searcher, from, from) ? searcher.marks(from) : kOpen;
                });
    Pairs open;
    for (std::uint32_t i = 0; i < sources.size(); ++i) {
      if (searches && output.get()[i] != kOpen) continue;
      open.sources.push_back(sources[i]);
      open.targets.push_back(targets[i]);
      open.places.push_back(i);
    }
    if (!open.places.empty()) sweep_pairs(engine, parts, open, output.get());
    output.deliver();
  });
}

void transitive_reduction(Context& context, GraphOrPlan graph, Span<std::uint8_t> remains,
                          Method method) {
  if (is_empty(graph)) return;
  with_plan(context, graph, method, {remains.device}, [&](Engine& engine, Plan::Parts& parts) {
    const Levelled& plan = parts.levelled;
    const std::uint32_t nodes = plan.in.nodes;
    const StagedOutput output(engine, "the marks", remains, plan.in.edges);
    const Array<std::uint8_t> flags = engine.make<std::uint8_t>(nodes);
    engine.for_each(nodes,
                    DropParallel{plan.in, plan.edge_order, plan.levels, output.get(), flags.get()});
    std::vector<std::uint8_t> doubtful = engine.fetch(flags.get(), nodes);
    search_each(context, engine.searches() ? nodes : 0, kSearchesInTask,
                [&](Searcher& searcher, std::size_t at) {
                  if (doubtful[at] == 0) return;
                  const std::span<const Node> sources = edges_of(plan.in, static_cast<Node>(at));
                  searcher.begin(nodes);
                  searcher.stack.assign(sources.begin(), sources.end());
                  if (!search_back(plan, searcher, std::ranges::min(sources))) return;
                  doubtful[at] = 0;
                  for (const Node& source : sources) {
                    if (searcher.marks(source) != 0)
                      output.get()[plan.edge_order[&source - plan.in.ends]] = 0;
                  }
                });
    std::vector<std::uint32_t> seeds;
    for (std::uint32_t at = 0; at < nodes; ++at) {
      if (doubtful[at] != 0) seeds.push_back(at);
    }
    flow(engine, parts, Direction::backward, std::move(seeds), [&](const Reach& reach) {
      const Csr& out = parts.pulls(engine, Direction::backward);
      engine.for_each(nodes * reach.words,
                      DropShortcuts{reach, out.graph, out.edge_numbers, output.get()});
    });
    output.deliver();
  });
}

}  // namespace warpcomb::dag
