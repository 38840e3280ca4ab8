// A line for each node, and then its neighbours: its successors, as networkx writes them, or its
// parents, as git rev-list --parents does.
#include <algorithm>
#include <set>

#include "io/graphs/builder.hpp"

namespace warpcomb::io {

bool looks_like_commits(const std::deque<Row>& rows, bool may_be_linear) {
  constexpr std::size_t kShortestHash = 4;
  const std::size_t size = rows[0].cells[0].size();
  const auto is_hash = [&](const std::string& cell) {
    return size >= kShortestHash && cell.size() == size && consists_of(cell, kHexadecimal);
  };
  if (!std::ranges::all_of(rows,
                           [&](const Row& row) { return std::ranges::all_of(row.cells, is_hash); }))
    return false;
  const auto is_no_edge = [](const Row& row) { return row.cells.size() == 1 || is_text(row[2]); };
  if (rows.size() > 1 && std::ranges::any_of(rows, is_no_edge)) return true;
  // Without a merge, each commit has one line, and most parents have theirs nearby.
  std::set<std::string_view> commits;
  for (const Row& row : rows) commits.insert(row[0]);
  const auto parents =
      std::ranges::count_if(rows, [&](const Row& row) { return commits.contains(row[1]); });
  const bool is_gits = size == 40 || size == 64 || (size >= 7 && size <= 12);
  return may_be_linear && is_gits && rows[0].cells.size() > 1 && commits.size() == rows.size() &&
         2 * (parents + 1) > std::ssize(rows) &&
         !std::ranges::all_of(commits,
                              [](std::string_view name) { return consists_of(name, kDigits); });
}

void read_adjacency(GraphBuilder& builder, GraphTable& table, bool lists_parents) {
  builder.refuse_names();
  for (Row row; table.read(row);) {
    builder.line = row.line;
    std::erase(row.cells, "");
    const dag::Node own = builder.file.names.number(row.cells[0]);
    for (const std::string& name : std::span(row.cells).subspan(1)) {
      const dag::Node other = builder.file.names.number(name);
      lists_parents ? builder.add_edge(other, own) : builder.add_edge(own, other);
    }
    ++builder.file.layout.data_rows;
  }
}

}  // namespace warpcomb::io
