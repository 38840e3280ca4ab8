// A graph and a plan as the engines hold them.
#pragma once

#include <array>
#include <span>

#include "dag/engine.hpp"

namespace warpcomb::dag {

/// A checked graph in an engine's memory.
class Structure {
 public:
  /// Unless it `lasts`, it may borrow the graph's arrays, and must not outlive the engine.
  Structure(Engine& engine, const Graph& graph, bool lasts);

  [[nodiscard]] std::uint32_t nodes() const { return forward_.graph.nodes; }
  [[nodiscard]] std::uint32_t edges() const { return forward_.graph.edges; }

  /// The backward one is made at its first use.
  const Csr& csr(Engine& engine, Direction direction);

 private:
  bool lasts_;
  Csr forward_;
  Csr backward_;
  std::mutex mutex_;
};

/// What is allocated while this lives may outlive the context.
class Lasting {
 public:
  Lasting(Engine& engine, bool lasts) : engine_(engine) { engine.is_lasting = lasts; }
  ~Lasting() { engine_.is_lasting = false; }
  Lasting(const Lasting&) = delete;
  Lasting& operator=(const Lasting&) = delete;

 private:
  Engine& engine_;
};

/// from[picks[i]] for each i below `count`.
Array<std::uint32_t> pick(Engine& engine, const std::uint32_t* from, const std::uint32_t* picks,
                          std::uint32_t count);

/// A copy in host memory.
struct HostCsr {
  HostCsr(Engine& engine, const Adjacency& placed)
      : offsets(engine.fetch(placed.offsets, placed.nodes + 1)),
        ends(engine.fetch(placed.ends, placed.edges)),
        graph{placed.nodes, placed.edges, offsets.data(), ends.data()} {}

  std::vector<std::uint32_t> offsets;
  std::vector<Node> ends;
  Adjacency graph;
};

struct Plan::Parts {
  Parts(Engine& engine, const Graph& graph, bool outlives_engine);

  /// For each position, the edges that it pulls along when values flow in that direction. Their
  /// ends are nodes. It is made at its first use.
  const Csr& pulls(Engine& engine, Direction direction);
  /// The edges of each node, in host memory. It is made at its first use.
  const Adjacency& on_host(Engine& engine, Direction direction);

  int device;
  bool lasts;
  Structure structure;
  Levelled levelled{};
  Bounds bounds;
  std::vector<Array<std::uint32_t>> owned;

 private:
  std::mutex mutex_;
  std::array<Csr, 2> pulls_;
  std::array<std::optional<HostCsr>, 2> fetched_;
};

/// The nodes of a graph in host memory, in a topological order. Throws Cycle.
std::vector<Node> sort_depth_first(const Adjacency& graph);

/// The roots and all that they reach. Throws Cycle if one is among them.
std::vector<Node> reach_depth_first(const Adjacency& graph, std::span<const Node> roots);

}  // namespace warpcomb::dag
