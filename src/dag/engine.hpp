// What the graph algorithms ask of a device.
#pragma once

#include <mutex>

#include "core/memory/workspace.hpp"
#include "dag/common/steps.hpp"
#include "dag/tuning.hpp"

namespace warpcomb::dag {

/// Indices in the order of their keys. Equal keys keep their order.
struct Grouped {
  Array<std::uint32_t> offsets;  ///< Where each key begins, and then the end.
  Array<std::uint32_t> order;
};

enum class Direction { forward, backward };

class Scene;

/// A graph's edges, grouped by one of their ends.
struct Csr {
  Adjacency graph;
  const std::uint32_t* edge_numbers = nullptr;  ///< Of each slot; null if that is the same.
  std::vector<Array<std::uint32_t>> owned;
  /// The ray-casting engine's, made at its first traversal.
  mutable std::shared_ptr<Scene> scene;
  mutable std::mutex scene_mutex;
};

/// Where each level begins among a plan's positions, and then the end. In host memory.
using Bounds = std::vector<std::uint32_t>;

class Engine : public Workspace {
 public:
  virtual Findings for_each(std::uint32_t count, const Step& step) = 0;
  virtual void for_each_edge(const Adjacency& graph, const EdgeStep& step) = 0;
  /// The keys are below `limit`.
  virtual Grouped group(const std::uint32_t* keys, std::uint32_t count, std::uint32_t limit) = 0;

  /// Relaxes each edge by the operator, after all the edges into its source.
  virtual Traversed traverse(const Csr& csr, const AnyOperator& op) = 0;
  /// Whether it would finish this graph, which it holds, before the CPU. That depends on the
  /// graph's depth, so a GPU begins a traversal to tell.
  virtual bool beats_cpu(const Adjacency& /*graph*/) { return false; }
  /// Whether it answers small questions of reach by searches on the host, before any sweep.
  [[nodiscard]] virtual bool searches() const { return false; }
  /// Whether it finds a plan's longest paths by relax(), rather than by traversals.
  [[nodiscard]] virtual bool sweeps(std::uint32_t /*scenarios*/) const { return true; }

  /// Writes the key of the longest length for each of relax.lanes scenarios, if it `sweeps` so
  /// many. For one, it also writes relax.finishes; for more, it finds room for them itself.
  virtual void relax(const AnyRelax& relax, const Bounds& bounds, std::int64_t* tops) = 0;
  /// The same for drawn scenarios. It adds to each position's count of those where it is critical.
  virtual void simulate(const Draw& draw, const Bounds& bounds, std::uint32_t scenarios,
                        std::int64_t* tops, std::uint32_t* counts) = 0;
  /// Runs the Pull, whose edges these are, over the levels within `bounds`: backwards from the
  /// last.
  virtual void propagate(const AnyPull& pull, const Csr& edges, const Bounds& bounds,
                         Direction direction) = 0;
};

std::unique_ptr<Engine> cpu_engine(Context::State& context);
std::unique_ptr<Engine> reference_engine(Context::State& context);
std::unique_ptr<Engine> cuda_engine(Context::State& context, int device);
/// In host memory, but its traversals are cast as rays.
std::unique_ptr<Engine> ray_engine(Context::State& context);

}  // namespace warpcomb::dag
