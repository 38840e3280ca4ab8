#include "io/table_header.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/messages.hpp"
#include "io/cell_value.hpp"

namespace warpcomb::io {
namespace {

using Kind = CellValue::Kind;

constexpr std::size_t kRowsToDecide = 100;

std::size_t count(const Row& row, Kind kind) {
  return static_cast<std::size_t>(std::ranges::count_if(
      row.cells, [&](const std::string& cell) { return CellValue::of(cell).kind == kind; }));
}

bool is_all_names(const Row& row) {
  return count(row, Kind::number) == 0 && count(row, Kind::text) != 0;
}

/// NumPy writes its header as a comment.
void uncomment(Row& row) {
  if (!row.cells[0].starts_with('#') || row.cells[0] == "#N/A") return;
  row.cells[0] = trim(std::string_view(row.cells[0]).substr(1));
}

/// A title is words in the first cell alone, or words above a header.
bool is_title(const Row& row, const Row& next, std::size_t width) {
  const bool is_comment = row.cells[0].starts_with("# ") || row.cells[0] == "#";
  if (CellValue::of(row.cells[0]).kind != Kind::text) return false;
  const bool is_alone = std::all_of(row.cells.begin() + 1, row.cells.end(),
                                    [](const std::string& cell) { return cell.empty(); });
  if (is_alone && width > 1) return true;
  if (is_comment && row.cells.size() - (row.cells[0] == "#" ? 1 : 0) != width) return true;
  return is_all_names(next) && (row.cells.size() != width || is_all_names(row) || is_comment);
}

/// The cells of the first row that stand above numbers.
struct AboveNumbers {
  AboveNumbers(const std::vector<Row>& rows, std::size_t width) {
    for (std::size_t j = 0; j < width; ++j) {
      std::size_t balance = rows.size();
      for (const Row& row : std::span(rows).subspan(1)) {
        const CellValue value = j < row.cells.size() ? CellValue::of(row.cells[j]) : CellValue{};
        balance += (value.kind == Kind::number ? 1 : 0) - (value.kind == Kind::text ? 1 : 0);
        has_fractions = has_fractions ||
                        (value.kind == Kind::number && value.number != std::floor(value.number));
      }
      has_text_column = has_text_column || balance < rows.size();
      if (balance <= rows.size()) continue;
      const CellValue value = CellValue::of(rows[0].cells[j]);
      if (value.kind == Kind::number) numbers.push_back(value.number);
      if (value.kind == Kind::text) words.push_back(rows[0].cells[j]);
    }
  }

  /// Whole numbers in even steps, as years and wavelengths are, and the default names of pandas.
  [[nodiscard]] bool rise_evenly() const {
    if (numbers.empty() || numbers[0] != std::floor(numbers[0])) return false;
    const double step = numbers.size() == 1 ? 0 : numbers[1] - numbers[0];
    const bool is_even = std::ranges::adjacent_find(numbers, [&](double a, double b) {
                           return b != a + step;
                         }) == numbers.end();
    return is_even && step == std::floor(step) && (step == 1 || (step > 1 && numbers.size() > 2));
  }

  /// Whether an even rise is more than a small matrix may have by chance.
  [[nodiscard]] bool stand_apart(const std::vector<Row>& rows) const {
    const double step = numbers[1] - numbers[0];
    if (CellValue::of(rows[1].cells[0]).number == numbers.back() + step && !has_fractions)
      return false;
    return has_text_column || (numbers[0] == 0 && step == 1) || numbers[0] >= 100 ||
           (has_fractions && numbers.size() > 3);
  }

  std::vector<double> numbers;
  std::vector<std::string> words;
  bool has_fractions = false;
  bool has_text_column = false;
};

bool decide(const std::vector<Row>& rows, std::size_t width, const std::string& file) {
  const Row& first = rows[0];
  if (is_all_names(first)) return true;
  const AboveNumbers above(rows, width);
  if (first.cells[0].empty() && width > 1 && first.cells[1] == "0" && rows.size() > 1 &&
      count(first, Kind::missing) == 1 && (above.numbers.size() == 1 || above.rise_evenly()))
    return true;
  if (above.rise_evenly() && (!above.words.empty() || first.cells[0].empty())) return true;
  if (!above.words.empty() && above.words.size() > above.numbers.size()) return true;
  const std::string where = place(file, first.line);
  if (!above.words.empty()) {
    throw Error(where + quote(above.words[0]) +
                " stands among numbers: if this line is a header, say --header yes");
  }
  if (above.rise_evenly() && above.stand_apart(rows)) {
    throw Error(
        where +
        "this line rises evenly, so it could be a header or data: say --header yes or --header no");
  }
  return false;
}

}  // namespace

TableHead read_head(Cells& cells, const std::string& file, std::optional<bool> has_header) {
  TableHead head{cells.width(), {}, {}, {}};
  std::vector<Row>& rows = head.rows;
  for (Row row; rows.size() < kRowsToDecide && cells.read(row);) rows.push_back(row);
  std::optional<Row> title;
  while (rows.size() > 1 && is_title(rows[0], rows[1], head.width)) {
    title = rows[0];
    head.titles.push_back(rows[0].cells[0]);
    rows.erase(rows.begin());
  }
  if (rows.empty()) throw Error(file + ": there are no rows");

  Row& first = rows[0];
  if (cells.separator() == ' ' && first.cells[0] == "#" && first.cells.size() > 1)
    first.cells.erase(first.cells.begin());
  // R gives the column of row names no cell in the header.
  if (rows.size() > 1 && is_all_names(first) && first.cells.size() + 1 == rows[1].cells.size() &&
      rows[1].cells.size() == head.width &&
      CellValue::of(rows[1].cells[0]).mark == CellValue::Mark::none &&
      (cells.separator() == ' ' || rows[1].cells[0] == "1" ||
       CellValue::of(rows[1].cells[0]).kind == Kind::text)) {
    first.cells.insert(first.cells.begin(), "");
  }
  head.width = first.cells.size();
  if (has_header ? *has_header : decide(rows, head.width, file)) {
    uncomment(first);
    head.names = first.cells;
    rows.erase(rows.begin());
    if (rows.empty()) throw Error(file + ": there is a header, but no rows of numbers");
  } else if (title && !has_header && cells.separator() == ',' && head.width == 2 &&
             title->cells.size() == 1 && std::ranges::none_of(rows, [](const Row& row) {
               return CellValue::of(row.cells[0] + "," + row.cells.back()).kind == Kind::text;
             })) {
    throw Error(place(file, first.line) +
                "this could be one column with decimal commas, or two: use decimal points, or say "
                "--header no for two");
  }
  return head;
}

}  // namespace warpcomb::io
