#include "io/graphs/node_table.hpp"

#include "io/plans/times.hpp"

namespace warpcomb::io {

NodeFinder::NodeFinder(const GraphFile& file) : file_(file) {
  for (dag::Node v = 0; v < file.labels.size(); ++v) {
    if (const auto [place, is_new] = by_label_.emplace(file.labels[v], v); !is_new)
      place->second.reset();
  }
}

std::optional<dag::Node> NodeFinder::operator()(std::string_view name) const {
  if (name.empty()) return std::nullopt;
  if (const std::optional<dag::Node> node = file_.names.find(name)) return node;
  if (const auto alias = file_.aliases.find(std::string(name)); alias != file_.aliases.end())
    return alias->second;
  const auto labelled = by_label_.find(name);
  return labelled == by_label_.end() ? std::nullopt : labelled->second;
}

NodeTable::NodeTable(const std::string& path, const GraphFile& graph, const LayoutOptions& given)
    : input(path, {given.encoding}),
      options{.layout = {.thousands = given.thousands, .missing = given.missing}},
      find(graph) {
  refuse_binary_table(input);
  Cells cells(input, options.layout, numbers.file.layout, {"\t;, |", true});
  numbers.separator = cells.separator();
  for (Row row; cells.read(row);) {
    check_growth(input.name(), rows.size(), 2 * sizeof(Row));
    row.drop_padding();
    rows.push_back(row);
  }
  // Titles have one cell.
  while (rows.size() > 1 && rows[0].cells.size() == 1 && !find(rows[0][0]) &&
         rows.back().cells.size() > 1)
    rows.pop_front();
}

void NodeTable::find_key() {
  if (rows.empty()) input.fail("the table has no rows");
  // pandas leaves the corner empty. Its index is only the key if no other column has names.
  const bool has_index = rows[0][0].empty();
  std::vector<std::size_t> found(rows[0].cells.size());
  for (std::size_t i = 0; i < std::min<std::size_t>(rows.size(), 1000); ++i) {
    for (std::size_t j = 0; j < found.size(); ++j) {
      // A weight may happen to be a node's name too.
      const bool may_be_key = j == 0 || (j == 1 && has_index && found.size() > 2) ||
                              is_text(rows[i][j]) ||
                              is_among(simplify(rows[0][j]), "id node name task");
      found[j] += may_be_key && find(rows[i][j]) ? 1 : 0;
    }
  }
  if (std::ranges::max(found) == 0) input.fail("no row names a node of the graph");
  key = std::ranges::max_element(found) - found.begin();
  for (std::size_t j = 0; j < found.size(); ++j) {
    if (found[j] == found[key] && is_among(simplify(rows[0][j]), "id node name task")) key = j;
  }
  if (key == 0 && has_index && found.size() > 2 && 2 * found[1] >= found[0]) key = 1;
  const auto is_name = [&](std::size_t j) {
    return j != key && is_text(rows[0][j]) && !is_time(rows[0][j]) &&
           (rows.size() == 1 || !is_text(rows[1][j]) || is_time(rows[1][j]));
  };
  bool has_header =
      has_index || (!find(rows[0][key]) && is_among(simplify(rows[0][key]), "id node name task"));
  for (std::size_t j = 0; j < found.size(); ++j) has_header |= is_name(j) && !find(rows[0][key]);
  if (!has_header) return;
  header = std::move(rows.front());
  rows.pop_front();
}

std::vector<std::optional<dag::Node>> NodeTable::match(TableLayout& layout) {
  std::vector<std::optional<dag::Node>> nodes;
  std::vector<std::uint64_t> lines;
  std::vector<std::string> unknown;
  for (const Row& row : rows) {
    if (row.cells.size() > (header ? *header : rows[0]).cells.size() &&
        (header || rows[0].cells.size() > 1))
      numbers.fail_at(row.line,
                      "the row has more cells than the first: put quotes around a cell that holds "
                      "the separator");
    const std::optional<dag::Node> node = nodes.emplace_back(find(row[key]));
    if (!node) {
      unknown.emplace_back(row[key]);
      continue;
    }
    lines.resize(std::max<std::size_t>(lines.size(), *node + 1));
    if (const std::uint64_t first = std::exchange(lines[*node], row.line); first != 0)
      numbers.fail_at(row.line, "{} is repeated from line {}", quote(row[key]), first);
  }
  if (!unknown.empty())
    layout.remarks.push_back(
        fmt::format("{} names what is no node: {}", input.name(), list_names(unknown)));
  return nodes;
}

std::vector<std::size_t> NodeTable::numeric_columns(bool may_be_times) const {
  std::vector<std::size_t> columns;
  for (std::size_t j = 0; j < (header ? *header : rows[0]).cells.size(); ++j) {
    if (j != key && !(header && (*header)[j].empty()) &&
        std::ranges::any_of(rows, [&](const Row& row) {
          return is_number(row[j]) || (may_be_times && is_time(row[j]));
        }))
      columns.push_back(j);
  }
  if (columns.empty()) input.fail("no column beside the names holds numbers");
  return columns;
}

std::optional<Number> NodeTable::number(const Row& row, std::size_t column) {
  numbers.line = row.line;
  return numbers.parse(row[column], [&] { return "the value for " + quote(row[key]); });
}

}  // namespace warpcomb::io
