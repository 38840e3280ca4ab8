#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/messages.hpp"
#include "io/graphs/builder.hpp"

namespace warpcomb::io {
namespace {

struct Layout {
  std::size_t source = 0;
  std::size_t target = 1;
  std::size_t weight = 2;
  std::size_t width = 3;
};

constexpr std::size_t kNoColumn = SIZE_MAX;

std::size_t column_among(const Row& header, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    for (std::size_t j = 0; j < header.cells.size(); ++j) {
      const std::string simple = simplify(header.cells[j]);
      for (const std::string_view end : {"", "id", "node", "nodeid"}) {
        if (simple == std::string(name).append(end)) return j;
      }
    }
  }
  return kNoColumn;
}

Layout find_ends(const Row& header) {
  return {column_among(header, {"source", "from", "src", "parent", "tail", "predecessor"}),
          column_among(
              header, {"target", "to", "dst", "dest", "destination", "child", "head", "successor"}),
          kNoColumn, header.cells.size()};
}

Layout read_header(GraphBuilder& builder, const Row& header) {
  builder.line = header.line;
  Layout layout =
      is_edge_header(header) ? find_ends(header) : Layout{0, 1, kNoColumn, header.cells.size()};
  std::vector<std::string> others;
  for (std::size_t j = 0; j < layout.width; ++j) {
    if (j == layout.source || j == layout.target || header.cells[j].empty()) continue;
    others.push_back(quote(header.cells[j]));
    layout.weight = j;
  }
  const std::string& name = builder.options.edge_weight;
  if ((name.empty() && others.size() <= 1) || !builder.wants_weights()) return layout;
  const std::string simple = simplify(name);
  layout.weight = name.empty() ? column_among(header, {"weight", "length", "duration", "cost"})
                               : column_among(header, {simple});
  if (layout.weight != kNoColumn) return layout;
  builder.fail(
      fmt::format("{}: --edge-weight may name {}",
                  name.empty() ? "no column is named weight" : "there is no column " + quote(name),
                  others.empty() ? "none" : fmt::format("{}", fmt::join(others, ", "))));
}

/// Words above a column that otherwise has only numbers.
bool starts_with_header(const std::deque<Row>& rows) {
  const auto is = [](CellValue::Kind kind, std::size_t j) {
    return [=](const Row& row) {
      return j < row.cells.size() && CellValue::of(row.cells[j]).kind == kind;
    };
  };
  const auto tops_numbers = [&](std::size_t j) {
    return is(CellValue::Kind::text, j)(rows[0]) &&
           std::all_of(rows.begin() + 1, rows.end(), is(CellValue::Kind::number, j));
  };
  return rows.size() > 1 && is(CellValue::Kind::text, 0)(rows[0]) &&
         is(CellValue::Kind::text, 1)(rows[0]) &&
         (tops_numbers(2) || (rows.size() > 2 && tops_numbers(0) && tops_numbers(1)));
}

/// A typed list may mix tabs and spaces.
void split_at_blanks(Row& row) {
  std::vector<std::string> cells;
  for (const std::string& cell : row.cells) {
    const char other = row.cells.size() == 1 && cell.find('\t') == std::string::npos ? ' ' : '\t';
    for (std::size_t begin = 0; begin < cell.size();) {
      const std::size_t end = std::min(cell.find(other, begin), cell.size());
      if (end != begin) cells.emplace_back(trim(std::string_view(cell).substr(begin, end - begin)));
      begin = end + 1;
    }
  }
  row.cells = std::move(cells);
}

void add_row(GraphBuilder& builder, const Layout& layout, Row& row) {
  builder.line = row.line;
  std::vector<std::string>& cells = row.cells;
  // "#12" is a name.
  if (cells[0].starts_with('#') && cells[0].find_first_of("0123456789") != 1) return;
  const auto has_tab = [](const std::string& cell) { return cell.find('\t') != std::string::npos; };
  if (cells.size() == 1 || (builder.separator != '\t' && std::ranges::any_of(cells, has_tab)))
    split_at_blanks(row);
  cells.erase(std::find(cells.begin(), cells.end(), "#"), cells.end());
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  if (cells.size() <= std::max(layout.source, layout.target) || cells.size() > layout.width ||
      cells[layout.source].empty() || cells[layout.target].empty()) {
    builder.fail(
        fmt::format("expected a source, a target and perhaps a weight, not {}",
                    quote(fmt::format("{}", fmt::join(cells, std::string(1, builder.separator))))));
  }
  const dag::Node source = builder.file.names.number(cells[layout.source]);
  builder.add_edge(source, builder.file.names.number(cells[layout.target]));
  if (layout.weight < cells.size()) builder.weigh_last_edge(cells[layout.weight]);
}

}  // namespace

bool is_edge_header(const Row& row) {
  const Layout layout = find_ends(row);
  return layout.source != kNoColumn && layout.target != kNoColumn &&
         (row.cells.size() < 3 || CellValue::of(row.cells[2]).kind != CellValue::Kind::number);
}

void read_edge_list(GraphBuilder& builder, GraphTable& table) {
  builder.refuse_names(true);
  if (!table.header && !table.early.empty() &&
      builder.options.has_header.value_or(starts_with_header(table.early))) {
    table.header = table.early.front();
    table.early.pop_front();
  }
  if (!table.header && !builder.options.edge_weight.empty())
    builder.fail("there is no header, so --edge-weight has nothing to name");
  const Layout layout = table.header ? read_header(builder, *table.header) : Layout{};
  for (Row row; table.read(row);) add_row(builder, layout, row);
  if (!table.header || builder.options.has_header) return;
  for (const std::size_t j : {layout.source, layout.target}) {
    builder.line = table.header->line;
    if (builder.file.names.find(table.header->cells[j]))
      builder.fail("this line could be a header or an edge: say --header yes or --header no");
  }
}

}  // namespace warpcomb::io
