#include "dag/queries/geometry.hpp"

#include <algorithm>

#include "dag/structure.hpp"

namespace warpcomb::dag {

Columns::Columns(const Adjacency& graph) {
  for (Node u = 0; u < graph.nodes; ++u) {
    of_node.push_back(static_cast<std::uint32_t>(owners.size()));
    std::uint32_t slot = graph.offsets[u];
    do {
      owners.push_back(u);
      slots.push_back(slot);
    } while ((slot += kColumnEdges) < graph.offsets[u + 1]);
  }
  of_node.push_back(static_cast<std::uint32_t>(owners.size()));
  slots.push_back(graph.edges);
}

void Columns::write_triangles(std::uint32_t first, std::span<float> to) const {
  auto column =
      static_cast<std::uint32_t>(std::ranges::upper_bound(slots, first) - slots.begin() - 1);
  for (std::uint32_t slot = first; !to.empty(); ++slot, to = to.subspan(kFloatsOfEdge)) {
    while (slot >= slots[column + 1]) ++column;
    const auto x = static_cast<float>(8 * (column & 0x3FFF));
    const auto y = static_cast<float>(8 * (column >> 14));
    const auto z = static_cast<float>(slot - slots[column] + 1);
    std::ranges::copy(std::initializer_list<float>{x, y, z, x + 4, y, z, x, y + 4, z}, to.begin());
  }
}

std::vector<float> scene(Context& context, const Graph& graph) {
  if (graph.nodes == 0 && graph.targets.size == 0) return {};
  const std::unique_ptr<Engine> engine = cpu_engine(context.state());
  Structure structure(*engine, graph, false);
  check_fits(static_cast<double>(structure.edges() * kFloatsOfEdge * sizeof(float)), Bytes::kHost,
             "the scene");
  std::vector<float> triangles(structure.edges() * kFloatsOfEdge);
  Columns(structure.csr(*engine, Direction::forward).graph).write_triangles(0, triangles);
  return triangles;
}

}  // namespace warpcomb::dag
