// From a graph to a scene. A node's edges are cut into columns, which stand apart on a grid; a
// column's k'th edge is a triangle at z = k + 1; and rays run up each column. All corners are
// small integers, so every hit is exact.
#pragma once

#include <span>

#include "dag/common/operators.hpp"

namespace warpcomb::dag {

inline constexpr std::uint32_t kColumnEdges = 32;
inline constexpr std::size_t kFloatsOfEdge = 9;

struct Columns {
  explicit Columns(const Adjacency& graph);

  /// Writes the triangles of the slots from `first` on, for as many as `to` has room.
  void write_triangles(std::uint32_t first, std::span<float> to) const;

  std::vector<std::uint32_t> of_node;  ///< Each node's first, and then the end. Each has one.
  std::vector<Node> owners;
  std::vector<std::uint32_t> slots;  ///< Each column's first, and then the end.
};

}  // namespace warpcomb::dag
