#include "io/table/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/messages.hpp"
#include "core/text/unicode.hpp"
#include "io/table/sheet_reader.hpp"

namespace warpcomb::io {
namespace {

std::vector<double> take_columns(Sheet& sheet, const std::vector<std::size_t>& used) {
  const std::size_t count = sheet.rows();
  if (used.size() == sheet.columns.size() &&
      std::ranges::adjacent_find(used, std::greater_equal{}) == used.end())
    return std::move(sheet.values);
  std::vector<double> wider(used.size() > sheet.columns.size() ? count * used.size() : 0);
  std::vector<double>& to = wider.empty() ? sheet.values : wider;
  std::vector<double> row(used.size());
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t k = 0; k < used.size(); ++k) row[k] = sheet.at(i, used[k]);
    std::ranges::copy(row, &to[i * used.size()]);
  }
  to.resize(count * used.size());
  return std::move(to);
}

void fill(DataTable& table, Sheet& sheet, const NamedColumns& named, const TableOptions& options) {
  const std::vector<std::size_t> used =
      choose_features(sheet, named, options.is_matrix, table.layout);
  for (const std::size_t j : used) table.names.push_back(sheet.columns[j].name);
  if (!sheet.has_header && options.columns.empty() && !options.expected.empty() &&
      options.expected != table.names)
    table.layout.remarks.push_back("there is no header, so the columns are taken to be " +
                                   list_names(options.expected));
  const auto is_all_utf8 = [](const auto& column) {
    return std::ranges::all_of(column.second, is_utf8);
  };
  if (!std::ranges::all_of(table.names, is_utf8) || !std::ranges::all_of(sheet.texts, is_all_utf8))
    table.layout.remarks.emplace_back(
        "the names are not UTF-8; --encoding names another, such as windows-1252");
  if (named.colour) {
    table.colours = sheet.texts[*named.colour];
    table.colour_name = sheet.columns[*named.colour].name;
  }
  if (named.id) {
    table.row_names = sheet.texts[*named.id];
    const SheetColumn& column = sheet.columns[*named.id];
    table.id_name = sheet.has_header && !column.is_unnamed ? column.name : "id";
  }
  if (named.label) {
    table.labels = std::move(sheet.texts[*named.label]);
    const CellReader reader(options.layout.missing);
    // "None" is a usual name for a class.
    for (std::string& label : table.labels) {
      if (label != "None" && reader.read(label).kind == CellValue::Kind::missing) label.clear();
    }
  }
  table.layout.data_rows = sheet.rows();
  table.values = take_columns(sheet, used);
  table.drop_incomplete_rows();
  if (table.values.empty())
    throw Error(sheet.file + ": every row lacks a value; " + table.layout.remarks.back());
}

}  // namespace

void DataTable::drop_incomplete_rows() {
  if (!is_complete.empty() || names.empty()) return;
  const auto width = std::ssize(names);
  std::vector<std::size_t> gaps(names.size());
  auto kept = values.begin();
  for (auto row = values.begin(); row != values.end(); row += width) {
    std::string* label = labels.empty() ? nullptr : &labels[is_complete.size()];
    is_complete.push_back(
        (label == nullptr || !label->empty()) &&
        std::none_of(row, row + width, [](double value) { return std::isnan(value); }));
    if (is_complete.back()) {
      kept = kept == row ? kept + width : std::copy_n(row, width, kept);
      continue;
    }
    if (label != nullptr) label->clear();
    for (std::ptrdiff_t j = 0; j < width; ++j) gaps[j] += std::isnan(row[j]) ? 1 : 0;
  }
  values.erase(kept, values.end());
  std::erase(labels, "");
  const std::size_t lost = is_complete.size() - rows();
  if (lost == 0) return;
  std::string& remark = layout.remarks.emplace_back(
      fmt::format("left out for a missing value: {} of {} rows", lost, is_complete.size()));
  if (const auto most = std::ranges::max_element(gaps);
      5 * *most > is_complete.size() && (*most > 1 || values.empty()) && width > 1)
    remark += fmt::format("; {} lacks {}, and --ignore leaves it out",
                          quote(names[most - gaps.begin()]), *most);
}

DataTable read_table(Input& input, const TableOptions& options) {
  DataTable table;
  Cells cells(input, options.layout, table.layout);
  HeadOptions head{options.columns, options.transposes};
  for (const std::string& name : options.ignore) head.known_names.push_back(name);
  head.known_names.insert(head.known_names.end(), {options.label, options.id, options.colour});
  SheetReader reader(cells, head);
  if (options.transposes) {
    auto [turned, named] = read_transposed(reader, cells, options);
    fill(table, turned, named, options);
    return table;
  }
  Sheet& sheet = reader.sheet();
  const NamedColumns named(sheet, options);
  const std::vector<bool>& is_numeric = reader.head().is_numeric;
  std::optional<std::size_t> names;
  if (options.wants_names && !reader.head().is_long && !named.id) {
    const auto first_text = std::ranges::find(is_numeric, false);
    if (first_text != is_numeric.end()) names = first_text - is_numeric.begin();
  }
  for (const std::optional<std::size_t> column : {named.label, named.id, named.colour, names}) {
    if (column) sheet.texts.try_emplace(*column);
  }
  reader.read_body(named, options.context);
  if (names) table.row_names = sheet.texts[*names];
  fill(table, sheet, named, options);
  return table;
}

}  // namespace warpcomb::io
