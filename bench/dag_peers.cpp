#include "dag_peers.hpp"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/topological_sort.hpp>
#include <boost/range/iterator_range.hpp>
#include <cmath>
#include <numeric>
#include <random>

#include "core/host_device.hpp"

namespace warpcomb::dag {
namespace {

/// Calls visit(node) in topological order, and relax(node, edge) for each of its edges.
template <class Visit, class Relax>
void kahn(const Sample& g, const Visit& visit, const Relax& relax) {
  std::vector<std::uint32_t> waiting(g.node_weights.size());
  for (const Node v : g.targets) ++waiting[v];
  std::vector<Node> queue;
  queue.reserve(waiting.size());
  for (Node v = 0; v < waiting.size(); ++v) {
    if (waiting[v] == 0) queue.push_back(v);
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const Node u = queue[next];
    visit(u);
    for (std::uint32_t e = g.offsets[u]; e < g.offsets[u + 1]; ++e) {
      relax(u, e);
      if (--waiting[g.targets[e]] == 0) queue.push_back(g.targets[e]);
    }
  }
}

/// The nodes in topological order, each with its incoming edges.
struct Sorted {
  explicit Sorted(const Sample& g)
      : offsets(g.offsets.size()), sources(g.targets.size()), edge_weights(sources.size()) {
    std::vector<Node> place(g.node_weights.size());
    const auto keep = [&](Node u) {
      place[u] = static_cast<Node>(node_weights.size());
      node_weights.push_back(g.node_weights[u]);
      estimates.push_back({g.estimates[0][u], g.estimates[1][u], g.estimates[2][u]});
    };
    kahn(g, keep, [](Node, std::uint32_t) {});
    for (const Node v : g.targets) ++offsets[place[v] + 1];
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    std::vector<std::uint32_t> next = offsets;
    for (Node u = 0; u < place.size(); ++u) {
      for (std::uint32_t e = g.offsets[u]; e < g.offsets[u + 1]; ++e) {
        const std::uint32_t at = next[place[g.targets[e]]]++;
        sources[at] = place[u];
        edge_weights[at] = g.edge_weights[e];
      }
    }
  }

  /// From `v` back along the edges that offer(edge) the most.
  template <class Offer>
  [[nodiscard]] std::vector<Node> trace(Node v, const Offer& offer) const {
    std::vector<Node> path{v};
    while (offsets[v] != offsets[v + 1]) {
      std::uint32_t best = offsets[v];
      for (std::uint32_t e = best; e < offsets[v + 1]; ++e)
        best = offer(e) > offer(best) ? e : best;
      path.push_back(v = sources[best]);
    }
    return path;
  }

  std::vector<std::uint32_t> offsets;
  std::vector<Node> sources;
  std::vector<Weight> edge_weights;
  std::vector<Weight> node_weights;
  std::vector<std::array<double, 3>> estimates;
};

struct alignas(64) Times : std::array<double, kScenariosAtOnce> {};

/// Durations come from the inverse of the triangular distribution. The clones stand for
/// -march=native, and the loops over scenarios become vectors.
[[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]] void sweep(
    const Sorted& g, std::uint64_t seed, std::vector<Times>& finishes) {
  for (std::size_t v = 0; v < finishes.size(); ++v) {
    Times start{};
    for (std::uint32_t e = g.offsets[v]; e < g.offsets[v + 1]; ++e) {
      const Times& before = finishes[g.sources[e]];
#pragma omp simd
      for (std::size_t k = 0; k < kScenariosAtOnce; ++k)
        start[k] = before[k] > start[k] ? before[k] : start[k];
    }
    const double low = g.estimates[v][0];
    const double high = g.estimates[v][2];
    const double rise = (g.estimates[v][1] - low) * (high - low);
    const double whole = (high - low) * (high - low);
    Times chance;
    Times root;
#pragma omp simd
    for (std::size_t k = 0; k < kScenariosAtOnce; ++k) {
      const auto bits = static_cast<std::int32_t>(split_mix(seed + v * kScenariosAtOnce + k) >> 33);
      chance[k] = bits * 0x1p-31;
      root[k] =
          std::sqrt(chance[k] * whole < rise ? chance[k] * rise : (1 - chance[k]) * (whole - rise));
    }
#pragma omp simd
    for (std::size_t k = 0; k < kScenariosAtOnce; ++k)
      start[k] += chance[k] * whole < rise ? low + root[k] : high - root[k];
    finishes[v] = start;
  }
}

}  // namespace

Sample Sample::layered(std::size_t nodes, std::size_t edges, std::size_t width) {
  std::mt19937_64 random(1);
  std::vector<Node> ids(nodes);
  std::iota(ids.begin(), ids.end(), 0);
  std::ranges::shuffle(ids, random);
  // The first edges give every node a predecessor, so that layers are levels.
  return {nodes, edges, [&](std::size_t e) {
            const std::uint64_t bits = split_mix(e);
            const std::size_t to = width + (e < nodes - width ? e : bits % (nodes - width));
            return std::pair(ids[(to / width - 1) * width + (bits >> 40) % width], ids[to]);
          }};
}

Sample Sample::citations(std::size_t nodes) {
  return {nodes, 10 * (nodes - 1), [](std::size_t e) {
            const auto citing = static_cast<Node>(1 + e / 10);
            const double share = static_cast<double>(split_mix(e) >> 11) * 0x1p-53;
            return std::pair(citing, static_cast<Node>(citing * std::cbrt(share)) % citing);
          }};
}

Sample Sample::history(std::size_t nodes) {
  constexpr std::size_t kLongestBranch = 200;
  return {nodes, nodes - 1 + (nodes - kLongestBranch) / 10, [nodes](std::size_t e) {
            const bool merges = e >= nodes - 1;
            const std::size_t child = merges ? 10 * (e - (nodes - 1)) : e;
            return std::pair(
                static_cast<Node>(child + 1 + (merges ? split_mix(e) % kLongestBranch : 0)),
                static_cast<Node>(child));
          }};
}

Sample Sample::circuit(std::size_t nodes) {
  const std::size_t inputs = nodes / 40;
  return {nodes, 2 * (nodes - inputs), [inputs](std::size_t e) {
            const std::size_t gate = inputs + e / 2;
            const std::uint64_t bits = split_mix(e);
            const std::size_t reach = std::min<std::size_t>(gate, std::size_t{2} << bits % 16);
            return std::pair(static_cast<Node>(gate - 1 - (bits >> 8) % reach),
                             static_cast<Node>(gate));
          }};
}

Sample::Sample(std::size_t nodes, std::size_t edges,
               const std::function<std::pair<Node, Node>(std::size_t)>& draw)
    : offsets(nodes + 1) {
  std::mt19937_64 random(1);
  for (std::size_t e = 0; e < edges; ++e) ++offsets[draw(e).first + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<std::uint32_t> next = offsets;
  targets.resize(edges);
  for (std::size_t e = 0; e < edges; ++e) targets[next[draw(e).first]++] = draw(e).second;
  for (std::size_t e = 0; e < edges; ++e)
    edge_weights.push_back(static_cast<Weight>(random() % 100));
  for (std::size_t v = 0; v < nodes; ++v) {
    node_weights.push_back(static_cast<Weight>(1 + random() % 100));
    for (std::size_t k = 0; k < 3; ++k)
      estimates[k].push_back(static_cast<double>(node_weights[v] << k));
  }
}

Solve by_boost(const Sample& g) {
  using Csr =
      boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                         boost::no_property, Node, std::uint32_t>;
  const auto nodes = static_cast<Node>(g.node_weights.size());
  std::vector<std::pair<Node, Node>> pairs;
  for (Node u = 0; u < nodes; ++u) {
    for (std::uint32_t e = g.offsets[u]; e < g.offsets[u + 1]; ++e)
      pairs.emplace_back(u, g.targets[e]);
  }
  return [&g, nodes, graph = Csr(boost::edges_are_sorted, pairs.begin(), pairs.end(), nodes)] {
    std::vector<Node> order;
    order.reserve(nodes);
    boost::topological_sort(graph, std::back_inserter(order));
    std::vector<Weight> starts(nodes);
    std::vector<Node> via(nodes);
    Weight length = 0;
    for (auto u = order.rbegin(); u != order.rend(); ++u) {
      const Weight finish = starts[*u] + g.node_weights[*u];
      length = std::max(length, finish);
      for (const auto edge : boost::make_iterator_range(out_edges(*u, graph))) {
        const Node v = target(edge, graph);
        const Weight offered = finish + g.edge_weights[edge.idx];
        if (offered > starts[v]) std::tie(starts[v], via[v]) = std::pair(offered, *u);
      }
    }
    return length;
  };
}

Solve by_kahn(const Sample& g) {
  return [&g] {
    constexpr Node kFirst = UINT32_MAX;
    // With the node before.
    std::vector<std::pair<Weight, Node>> starts(g.node_weights.size(), {0, kFirst});
    Node last = 0;
    Weight finish = 0;
    Weight length = 0;
    const auto visit = [&](Node u) {
      finish = starts[u].first + g.node_weights[u];
      last = finish > length ? u : last;
      length = std::max(length, finish);
    };
    kahn(g, visit, [&](Node u, std::uint32_t e) {
      const Weight offered = finish + g.edge_weights[e];
      if (auto& start = starts[g.targets[e]]; offered > start.first) start = {offered, u};
    });
    std::vector<Node> path;
    for (Node v = last; v != kFirst; v = starts[v].second) path.push_back(v);
    return starts[path.front()].first + g.node_weights[path.front()];
  };
}

Solve by_sorted_loop(const Sample& graph) {
  return [g = Sorted(graph), finishes = std::vector<Weight>(graph.node_weights.size())]() mutable {
    const auto offer = [&](std::uint32_t e) { return finishes[g.sources[e]] + g.edge_weights[e]; };
    for (std::size_t v = 0; v < finishes.size(); ++v) {
      Weight start = 0;
      for (std::uint32_t e = g.offsets[v]; e < g.offsets[v + 1]; ++e)
        start = std::max(start, offer(e));
      finishes[v] = start + g.node_weights[v];
    }
    const auto last = static_cast<Node>(std::ranges::max_element(finishes) - finishes.begin());
    return finishes[g.trace(last, offer).front()];
  };
}

std::function<double()> draw_by_sorted_loop(const Sample& graph) {
  const std::size_t nodes = graph.node_weights.size();
  return [g = Sorted(graph), finishes = std::vector<Times>(nodes),
          critical = std::vector<std::uint32_t>(nodes), seed = std::uint64_t{0}]() mutable {
    sweep(g, seed += finishes.size() * kScenariosAtOnce, finishes);
    std::array<Node, kScenariosAtOnce> last{};
    Times lengths{};
    for (Node v = 0; v < finishes.size(); ++v) {
      for (std::size_t k = 0; k < kScenariosAtOnce; ++k) {
        if (finishes[v][k] > lengths[k])
          std::tie(lengths[k], last[k]) = std::pair(finishes[v][k], v);
      }
    }
    for (std::size_t k = 0; k < kScenariosAtOnce; ++k) {
      const auto offer = [&](std::uint32_t e) { return finishes[g.sources[e]][k]; };
      for (const Node v : g.trace(last[k], offer)) ++critical[v];
    }
    return std::reduce(lengths.begin(), lengths.end()) / kScenariosAtOnce;
  };
}

}  // namespace warpcomb::dag
