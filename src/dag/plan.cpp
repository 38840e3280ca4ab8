// Builds a Plan: renumbers the nodes level by level, and groups the edges by target.
#include "core/gpu_access.hpp"
#include "dag/dag.hpp"

namespace warpcomb::dag {
namespace {

std::vector<std::uint32_t> to_host(const std::uint32_t* from, std::size_t count, int device) {
  if (device == Bytes::kHost) return {from, from + count};
  std::vector<std::uint32_t> values(count);
  copy_from_gpu({reinterpret_cast<const std::uint8_t*>(from), count * sizeof *from, device},
                values.data());
  return values;
}

}  // namespace

Plan::Parts::Parts(Engine& engine, const Graph& graph, bool outlives_engine)
    : device(engine.device()), lasts(outlives_engine), structure(engine, graph, lasts) {
  const Csr& out = structure.csr(engine, Direction::forward);
  const std::uint32_t nodes = structure.nodes();
  const std::uint32_t edges = structure.edges();
  const auto levels = engine.make<std::uint32_t>(nodes);
  const auto values = engine.make<std::int64_t>(nodes);
  const std::uint32_t depth =
      traverse_or_throw(engine, out,
                        Operator<std::int64_t>{.values = values.get(), .levels = levels.get()})
          .levels;
  const auto degrees = engine.make<std::uint32_t>(nodes);
  engine.fill(degrees.get(), nodes * sizeof(std::uint32_t), 0);
  engine.for_each(edges, CountEdges{out.graph.ends, degrees.get()});
  engine.for_each(nodes, Cap{degrees.get(), kHubEdges});
  const auto by_degree = engine.group(degrees.get(), nodes, kHubEdges + 1).order;
  const Grouped by_level =
      engine.group(pick(engine, levels.get(), by_degree.get(), nodes).get(), nodes, depth);
  bounds = engine.fetch(by_level.offsets.get(), depth + 1);
  const auto sources = engine.make<Node>(edges);
  engine.for_each_edge(out.graph, ListSources{sources.get()});

  const Lasting lasting(engine, lasts);
  const auto keep = [&](const Array<std::uint32_t>& array) {
    return owned.emplace_back(array).get();
  };
  levelled.node_order = keep(pick(engine, by_degree.get(), by_level.order.get(), nodes));
  levelled.levels = keep(pick(engine, levels.get(), levelled.node_order, nodes));
  std::uint32_t* positions = keep(engine.make<std::uint32_t>(nodes));
  engine.for_each(nodes, Invert{levelled.node_order, positions});
  levelled.positions = positions;
  const Grouped by_target =
      engine.group(pick(engine, positions, out.graph.ends, edges).get(), edges, nodes);
  engine.for_each(edges, Pick{positions, sources.get(), sources.get()});
  levelled.in = {nodes, edges, keep(by_target.offsets),
                 keep(pick(engine, sources.get(), by_target.order.get(), edges))};
  levelled.edge_order = keep(by_target.order);
  if (out.edge_numbers != nullptr)
    engine.for_each(edges, Pick{out.edge_numbers, by_target.order.get(), by_target.order.get()});
}

const Csr& Plan::Parts::pulls(Engine& engine, Direction direction) {
  const std::scoped_lock lock(mutex_);
  Csr& csr = pulls_[static_cast<std::size_t>(direction)];
  if (csr.graph.offsets != nullptr) return csr;
  const Adjacency& in = levelled.in;
  if (direction == Direction::forward) {
    const Lasting lasting(engine, lasts);
    csr.owned = {pick(engine, levelled.node_order, in.ends, in.edges)};
    csr.edge_numbers = levelled.edge_order;
    csr.graph = {in.nodes, in.edges, in.offsets, csr.owned[0].get()};
    return csr;
  }
  const Array<Node> targets = engine.make<Node>(in.edges);
  engine.for_each_edge(in, ListSources{targets.get()});
  engine.for_each(in.edges, Pick{levelled.node_order, targets.get(), targets.get()});
  const Lasting lasting(engine, lasts);
  const auto [offsets, order] = engine.group(in.ends, in.edges, in.nodes);
  csr.owned = {offsets, order, pick(engine, targets.get(), order.get(), in.edges)};
  engine.for_each(in.edges, Pick{levelled.edge_order, order.get(), order.get()});
  csr.edge_numbers = order.get();
  csr.graph = {in.nodes, in.edges, offsets.get(), csr.owned[2].get()};
  return csr;
}

const Adjacency& Plan::Parts::on_host(Engine& engine, Direction direction) {
  const Adjacency& placed = structure.csr(engine, direction).graph;
  if (device == Bytes::kHost) return placed;
  const std::scoped_lock lock(mutex_);
  std::optional<HostCsr>& copy = fetched_[static_cast<std::size_t>(direction)];
  return (copy ? *copy : copy.emplace(engine, placed)).graph;
}

Plan::Plan(Context& context, const Graph& graph) {
  if (is_empty(graph)) return;
  Run run(context.state(), bytes_of(graph));
  Job job = job_for(context.state(), graph, {}, {Bytes::kHost});
  job.estimate = [] { return Estimate{}; };  // A plan stays with its graph, unless a GPU is named.
  run.dispatch(job, [&](int device) {
    const std::unique_ptr<Engine> engine = engine_for(context.state(), device, {});
    run.set_engine(engine->name());
    parts_ = std::make_shared<Parts>(*engine, graph, true);
  });
}

std::size_t Plan::nodes() const { return parts_ ? parts_->structure.nodes() : 0; }
std::size_t Plan::edges() const { return parts_ ? parts_->structure.edges() : 0; }
std::size_t Plan::levels() const { return parts_ ? parts_->bounds.size() - 1 : 0; }

std::vector<Node> Plan::node_order() const {
  if (!parts_) return {};
  return to_host(parts_->levelled.node_order, nodes(), parts_->device);
}

std::vector<std::uint32_t> Plan::edge_order() const {
  if (!parts_) return {};
  return to_host(parts_->levelled.edge_order, edges(), parts_->device);
}

}  // namespace warpcomb::dag
