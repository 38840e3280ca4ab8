// The header of a list of edges, and its columns.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/messages.hpp"
#include "io/graphs/builder.hpp"
#include "io/plans/link_text.hpp"

namespace warpcomb::io {
namespace {

constexpr std::size_t kNoColumn = EdgeLayout::kNoColumn;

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

EdgeLayout read_header(GraphBuilder& builder, const Row& header, const std::deque<Row>& rows) {
  builder.line = header.line;
  const std::string& name = builder.options.edge_weight;
  if (!is_edge_header(header) && header.cells.size() <= 3 && name.empty()) return {};
  EdgeLayout layout =
      is_edge_header(header) ? find_ends(header) : EdgeLayout{0, 1, kNoColumn, header.cells.size()};
  const std::string simple = simplify(name);
  layout.weight = name.empty() ? column_among(header, {"weight", "length", "duration", "cost",
                                                       "distance", "delay", "latency", "lag", "w"})
                               : column_among(header, {simple});
  std::vector<std::string> numeric;
  for (std::size_t j = 0; j < layout.width; ++j) {
    const auto holds_number = [j](const Row& row) { return is_number(row[j]); };
    if (j != layout.source && j != layout.target && !header.cells[j].empty() &&
        std::ranges::any_of(rows, holds_number))
      numeric.push_back(quote(header.cells[j]) + ", ");
  }
  if (!is_edge_header(header))
    builder.explain(fmt::format("the edges run from {} to {}", quote(header[0]), quote(header[1])));
  if (layout.weight != kNoColumn && name.empty() && numeric.size() > 1 && builder.wants_weights())
    builder.explain("the weights are " + quote(header.cells[layout.weight]) +
                    "; --edge-weight takes others");
  if (layout.weight != kNoColumn || !builder.wants_weights() || name == "none" ||
      (name.empty() && numeric.empty()))
    return layout;
  builder.fail("{}: give --edge-weight {}{}none",
               name.empty() ? "no column is named weight" : "there is no column " + quote(name),
               fmt::join(numeric, ""), numeric.empty() ? "" : "or ");
}

/// Words above a column that otherwise has only numbers.
bool starts_with_header(const std::deque<Row>& rows) {
  const auto tops_numbers = [&](std::size_t j) {
    return is_text(rows[0][j]) && std::all_of(rows.begin() + 1, rows.end(),
                                              [j](const Row& row) { return is_number(row[j]); });
  };
  return rows.size() > 1 && is_text(rows[0][0]) && is_text(rows[0][1]) &&
         (tops_numbers(2) || (rows.size() > 2 && tops_numbers(0) && tops_numbers(1)));
}

/// Two names that do not recur, and that name roles as the others do not: they are words for those,
/// or alone share a stem, as "citing" and "cited" do, or alone have no digit.
bool starts_with_roles(const std::deque<Row>& rows) {
  constexpr std::string_view kRoles =
      "node vertex task job step package module file dependency dependent depends dependson "
      "requires import imports cause effect before after upstream downstream input output start "
      "end origin "
      "ancestor descendant prerequisite course commit parent child source target from to paper "
      "reference regulator gene caller callee producer consumer";
  if (rows.size() < 2 || rows[0].cells.size() < 2 || is_number(rows[0][2])) return false;
  const std::array<std::string, 2> top{simplify(rows[0][0]), simplify(rows[0][1])};
  const std::string stem = top[0].substr(0, 3);
  const auto is_role = [&](std::size_t j) {
    const std::vector<std::string> words = words_of(rows[0][j]);
    return !words.empty() && is_among(words[0], kRoles);
  };
  bool shares_stem = stem.size() == 3 && top[1].starts_with(stem) && !has_digit(stem);
  bool lacks_digits =
      !has_digit(top[0]) && !has_digit(top[1]) && top[0].size() > 2 && top[1].size() > 2;
  bool names_roles = is_role(0) && is_role(1);
  for (auto row = rows.begin() + 1; row != rows.end(); ++row) {
    for (const std::string_view name : {(*row)[0], (*row)[1]}) {
      if (name == rows[0][0] || name == rows[0][1]) return false;
      const bool is_alike = simplify(name).starts_with(stem);
      shares_stem = shares_stem && !is_alike;
      names_roles = names_roles && !(is_alike && has_digit(top[0]));
      lacks_digits = lacks_digits && has_digit(name);
    }
  }
  return names_roles || (shares_stem && lacks_digits) ||
         ((shares_stem || lacks_digits) && rows.size() > 5);
}

/// Primavera exports its links apart from its activities.
void refuse_link_types(const GraphBuilder& builder, const Row& header,
                       const std::deque<Row>& rows) {
  if (!builder.wants_weights() || !builder.options.edge_weight.empty() || rows.empty()) return;
  for (std::size_t j = 0; j < header.cells.size(); ++j) {
    const std::string name = simplify(header.cells[j]);
    if ((contains(name, "type") || name.starts_with("rel") || name == "link") &&
        std::ranges::all_of(rows,
                            [j](const Row& row) { return link_type_named(row[j]).has_value(); })) {
      builder.fail(
          "{} has the types of links, but no column has the tasks' durations: "
          "give a table of tasks with their predecessors",
          quote(header.cells[j]));
    }
  }
}

}  // namespace

EdgeLayout find_ends(const Row& header) {
  return {column_among(header, {"source", "from", "src", "parent", "tail", "predecessor",
                                "startnode", "startevent", "fromevent", "tailevent"}),
          column_among(header, {"target", "to", "dst", "dest", "destination", "child", "head",
                                "successor", "endnode", "endevent", "toevent", "headevent"}),
          kNoColumn, header.cells.size()};
}

bool is_edge_header(const Row& row) {
  const EdgeLayout layout = find_ends(row);
  return layout.source != kNoColumn && layout.target != kNoColumn && !is_number(row[2]);
}

EdgeLayout read_edge_header(GraphBuilder& builder, GraphTable& table) {
  const std::optional<bool> given = builder.options.layout.has_header;
  if (!table.header && !table.early.empty() &&
      given.value_or(starts_with_header(table.early) || starts_with_roles(table.early))) {
    table.header = table.early.front();
    table.early.pop_front();
    if (!given) builder.remark("the first line is taken as a header; --header no makes it an edge");
  }
  if (!table.header && !builder.options.edge_weight.empty() &&
      builder.options.edge_weight != "none")
    builder.fail("there is no header, so --edge-weight has nothing to name");
  EdgeLayout layout =
      table.header ? read_header(builder, *table.header, table.early) : EdgeLayout{};
  if (builder.options.edge_weight == "none") layout.weight = kNoColumn;
  if (table.header) refuse_link_types(builder, *table.header, table.early);
  for (std::size_t j = 0; j < (table.header ? table.header->cells.size() : table.cells.width());
       ++j) {
    const char* role = j == layout.source   ? "source"
                       : j == layout.target ? "target"
                       : j == layout.weight ? "weight"
                                            : nullptr;
    builder.file.layout.columns.push_back(
        {table.header ? table.header->cells[j] : std::to_string(j + 1),
         role == nullptr ? "not used" : role, role != nullptr});
  }
  return layout;
}

void check_edge_header(GraphBuilder& builder, const GraphTable& table, const EdgeLayout& layout) {
  const GraphFile& file = builder.file;
  if (builder.options.layout.has_header) return;
  if (table.header) {
    if (file.names.find((*table.header)[layout.source]) ||
        file.names.find((*table.header)[layout.target]))
      builder.fail_at(table.header->line,
                      "this line could be a header or an edge: say --header yes or --header no");
    return;
  }
  const auto is_word = [&](dag::Node v) {
    return file.names[v].size() > 2 && is_text(file.names[v]);
  };
  if (file.sources.size() < 3 || file.names.size() < 4 || !is_word(0) || !is_word(1) ||
      is_number(table.early[0][2]))
    return;
  const auto is_first = [](dag::Node v) { return v < 2; };
  if (std::none_of(file.sources.begin() + 1, file.sources.end(), is_first) &&
      std::none_of(file.targets.begin() + 1, file.targets.end(), is_first)) {
    builder.remark(fmt::format(
        "the first line, {} to {}, meets no other edge; if it is a header, say --header yes",
        quote(file.names[0]), quote(file.names[1])));
  }
}

}  // namespace warpcomb::io
