// The search for a low normalised cut. It is multilevel, as Dhillon, Guan and Kulis's Graclus is:
// coarsen the graph by matching, split that by its eigenvectors, and refine on all the nodes.
#include <algorithm>
#include <numeric>

#include "cluster/init/spectral.hpp"
#include "cluster/neighbours/neighbour_graph.hpp"

namespace warpcomb::cluster {
namespace {

Labels each_alone(std::size_t count) {
  Labels labels(count);
  std::iota(labels.begin(), labels.end(), 0);
  return labels;
}

/// Pairs nodes along the edges that are heaviest for their ends' degrees. Only the better half of
/// the nodes may pair, so that none is driven across a gap for want of a partner.
Labels match_heavy_edges(const Graph& graph) {
  const auto score = [&](std::size_t node, const Graph::Arc& arc) {
    return arc.to == node ? 0 : arc.weight / graph.degree(node) + arc.weight / graph.degree(arc.to);
  };
  std::vector<double> bests;
  for (std::size_t node = 0; node < graph.size(); ++node) {
    double best = 0;
    for (const Graph::Arc& arc : graph.arcs(node)) best = std::max(best, score(node, arc));
    if (best > 0) bests.push_back(best);
  }
  Labels pairs = each_alone(graph.size());
  if (bests.empty()) return pairs;
  const auto middle = bests.begin() + std::ssize(bests) / 2;
  std::ranges::nth_element(bests, middle);
  std::vector<Edge> heavy;
  for (std::uint32_t node = 0; node < graph.size(); ++node) {
    for (const Graph::Arc& arc : graph.arcs(node)) {
      // The two arcs of an edge may differ by rounding.
      if (arc.to > node && score(node, arc) >= *middle * (1 - 1e-9))
        heavy.push_back({node, arc.to, score(node, arc)});
    }
  }
  std::ranges::stable_sort(heavy, std::greater{}, &Edge::weight);
  std::vector<bool> is_paired(graph.size());
  for (const Edge& edge : heavy) {
    if (is_paired[edge.from] || is_paired[edge.to]) continue;
    is_paired[edge.from] = is_paired[edge.to] = true;
    pairs[edge.to] = pairs[edge.from];
  }
  return renumber(std::move(pairs));
}

struct Coarse {
  Graph graph;
  Labels groups;  ///< For each fine node, its coarse one.
};

/// To at most `size` nodes and at least half as many, unless it runs out of pairs.
Coarse coarsen(Threads& threads, const Graph& graph, std::size_t size) {
  Coarse coarse{graph, each_alone(graph.size())};
  while (coarse.graph.size() > size) {
    threads.poll();
    const Labels pairs = match_heavy_edges(coarse.graph);
    // The leaves of a star pair one at a time.
    if (count_groups(pairs) > coarse.graph.size() - coarse.graph.size() / 50) break;
    coarse = {coarse.graph.contract(pairs), compose(std::move(coarse.groups), pairs)};
  }
  return coarse;
}

/// Merges the two groups whose union lowers the normalised cut most, until `clusters` are left.
Labels merge_groups(const Graph& graph, Labels labels, std::uint32_t clusters) {
  for (labels = renumber(std::move(labels)); count_groups(labels) > clusters;) {
    const Graph groups = graph.contract(labels);
    std::vector<double> inner(groups.size());
    for (std::uint32_t a = 0; a < groups.size(); ++a) {
      for (const Graph::Arc& arc : groups.arcs(a)) inner[a] += arc.to == a ? arc.weight : 0;
    }
    Edge best{0, 1, -HUGE_VAL};
    for (std::uint32_t a = 0; a < groups.size(); ++a) {
      for (const auto& [b, weight] : groups.arcs(a)) {
        const double gain =
            (inner[a] + inner[b] + 2 * weight) / (groups.degree(a) + groups.degree(b)) -
            inner[a] / groups.degree(a) - inner[b] / groups.degree(b);
        if (b > a && gain > best.weight) best = {a, b, gain};
      }
    }
    std::ranges::replace(labels, static_cast<std::int32_t>(best.to),
                         static_cast<std::int32_t>(best.from));
    labels = renumber(std::move(labels));
  }
  return labels;
}

/// Moves each node to the cluster in which a random walk from it most likely ends, unless that
/// would leave a cluster empty.
Labels refine(const Graph& graph, const Labels& labels, std::uint32_t clusters) {
  const std::vector<double> chances = graph.diffuse(labels, clusters);
  Labels moved;
  for (auto row = chances.begin(); row != chances.end(); row += clusters)
    moved.push_back(static_cast<std::int32_t>(std::max_element(row, row + clusters) - row));
  return count_groups(renumber(moved)) < count_groups(labels) ? labels : moved;
}

/// Prim's minimum spanning tree of some rows of each component. Its edges between components are
/// returned, with those as their ends and their squared lengths as weights.
std::vector<Edge> span_components(const GraphRows& rows, const Labels& components) {
  // The tree takes the square of this in distances.
  constexpr std::size_t kSpannedRows = 1500;
  const std::size_t stride = ceil_div(components.size(), kSpannedRows);
  std::vector<std::size_t> seen(count_groups(components));
  std::vector<std::uint64_t> chosen;
  std::vector<std::uint32_t> owners;
  for (std::size_t i = 0; i < components.size(); ++i) {
    const auto owner = static_cast<std::uint32_t>(components[i]);
    if (seen[owner]++ % stride != 0) continue;
    chosen.push_back(i);
    owners.push_back(owner);
  }
  const Sample some{chosen, rows.values_of(chosen), {}, false, rows.sample.extents};
  Model linear = rows.model;
  linear.kernel = Kernel::linear;
  const KernelDistances among(rows.context, linear, some);
  std::vector<Edge> tree;
  std::vector<Neighbour> links(some.size(), Neighbour::none());
  std::vector<std::uint32_t> open(some.size() - 1);
  std::iota(open.begin(), open.end(), 1);
  for (std::uint32_t last = 0; !open.empty();) {
    rows.context.threads.poll();
    const std::vector<double> distances = among.from({last});
    for (const std::uint32_t i : open)
      links[i].key = std::min(links[i].key, Neighbour::at(distances[i], last).key);
    const auto next =
        std::ranges::min_element(open, {}, [&](std::uint32_t i) { return links[i].key; });
    last = *next;
    open.erase(next);
    const Edge edge{owners[links[last].anchor()], owners[last], links[last].squared()};
    if (edge.from != edge.to) tree.push_back(edge);
  }
  return tree;
}

/// Every union of components cuts nothing, so the gaps between them decide. A gap's square counts
/// by the weights on its sides, as in Ward's method: a small clump is not worth a cluster.
Labels join_components(const GraphRows& rows, const Labels& components, std::uint32_t clusters) {
  Labels joined = each_alone(count_groups(components));
  if (joined.size() == clusters) return components;
  std::vector<double> weights(joined.size());
  for (std::size_t i = 0; i < components.size(); ++i)
    weights[static_cast<std::size_t>(components[i])] += rows.sample.weights[i];
  std::vector<Edge> gaps = span_components(rows, components);
  for (std::size_t left = joined.size(); left > clusters; --left) {
    Edge least = gaps.front();
    double lowest = HUGE_VAL;
    for (const Edge& gap : gaps) {
      const double cost = gap.weight / (1 / weights[gap.from] + 1 / weights[gap.to]);
      if (cost < lowest * (1 - 1e-6)) std::tie(least, lowest) = std::pair(gap, cost);  // No tie.
    }
    weights[least.from] += weights[least.to];
    std::ranges::replace(joined, static_cast<std::int32_t>(least.to),
                         static_cast<std::int32_t>(least.from));
    for (Edge& gap : gaps) {
      if (gap.from == least.to) gap.from = least.from;
      if (gap.to == least.to) gap.to = least.from;
    }
    std::erase_if(gaps, [](const Edge& gap) { return gap.from == gap.to; });
  }
  return renumber(compose(components, joined));
}

}  // namespace

Labels partition(const GraphRows& rows, const ScaledGraph& scaled, std::uint32_t clusters,
                 std::uint64_t seed) {
  Threads& threads = rows.context.threads;
  const Graph& graph = scaled.graph;
  if (clusters == 1) return Labels(graph.size());
  if (const Labels components = graph.components(); count_groups(components) >= clusters)
    return join_components(rows, components, clusters);

  // The eigenvectors of a thousand nodes take about as long as the search for 10,000 rows'
  // neighbours. In many dimensions those of all converge soon, and pairs would mix the clusters.
  constexpr std::size_t kCoarseNodes = 1000;
  constexpr std::size_t kNodesForEachCluster = 12;
  constexpr double kManyDimensions = 0.5;
  const Coarse coarse = coarsen(threads, graph,
                                scaled.mutual_share < kManyDimensions
                                    ? graph.size()
                                    : std::max(kCoarseNodes, kNodesForEachCluster * clusters));

  // A long or large cluster has slow modes of its own, which may come before the eigenvector that
  // parts a small one. So the graph is also split into more groups, which are then merged.
  constexpr std::uint32_t kExtraGroups[] = {0, 2, 4, 8};
  // Where clusters overlap, the lowest of several cuts is a matter of noise.
  constexpr double kMinGain = 1.1;
  const auto most = static_cast<std::uint32_t>(
      std::min<std::size_t>(clusters + std::ranges::max(kExtraGroups), coarse.graph.size()));
  // The last vectors only propose groups, and the first converge far sooner than they do.
  constexpr double kTolerance = 0.3;
  Spectrum spectrum(threads, coarse.graph, most, kTolerance, seed);
  Labels best;
  double lowest = HUGE_VAL;
  for (const std::uint32_t extra : kExtraGroups) {
    if (clusters + extra > most) break;
    threads.poll();
    const Labels merged =
        merge_groups(coarse.graph, spectrum.split_from_pivots(clusters + extra), clusters);
    Labels labels = refine(graph, compose(coarse.groups, merged), clusters);
    const double cut = graph.normalised_cut(labels, clusters) * (extra == 0 ? 1 : kMinGain);
    if (cut < lowest) std::tie(best, lowest) = std::pair(std::move(labels), cut);
  }
  return best;
}

}  // namespace warpcomb::cluster
