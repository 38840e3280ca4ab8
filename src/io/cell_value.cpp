#include "io/cell_value.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

namespace warpcomb::io {
namespace {

bool parse(std::string_view text, double& number) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto [end, status] = std::from_chars(text.begin(), text.end(), number);
  if (status == std::errc::result_out_of_range) {
    const bool is_tiny =
        text.find("e-") != std::string_view::npos || text.find("E-") != std::string_view::npos;
    number = is_tiny ? 0 : INFINITY;
  }
  return status != std::errc::invalid_argument && end == text.end();
}

bool may_group_thousands(std::string_view text, std::size_t mark) {
  const std::size_t first = text.find_first_not_of("+-");
  return text.size() == mark + 4 && mark > first && mark <= first + 3 && text[first] != '0' &&
         text.find_first_of("eE") == std::string_view::npos;
}

}  // namespace

CellValue CellValue::of(std::string_view cell) {
  constexpr std::array<std::string_view, 10> kMissing{"",     "NA",   "N/A",  "n/a",  "na",
                                                      "#N/A", "<NA>", "null", "NULL", "None"};
  CellValue value;
  std::size_t mark = cell.find('.');
  if (parse(cell, value.number)) {
    if (mark != std::string_view::npos)
      value.mark = may_group_thousands(cell, mark) ? Mark::point_or_thousands : Mark::point;
    value.kind = std::isnan(value.number) ? Kind::missing : Kind::number;
    return value;
  }
  if (std::ranges::find(kMissing, cell) != kMissing.end()) return {Kind::missing, Mark::none, NAN};
  mark = cell.find(',');
  if (mark == std::string_view::npos ||
      !parse(std::string(cell).replace(mark, 1, "."), value.number))
    return {};
  return {Kind::number, may_group_thousands(cell, mark) ? Mark::comma_or_thousands : Mark::comma,
          value.number};
}

std::string simplify(std::string_view name) {
  std::string simple;
  for (const unsigned char c : name) {
    if (std::isalnum(c) != 0) simple += static_cast<char>(std::tolower(c));
  }
  return simple;
}

std::optional<UnclearMark> find_unclear_mark(const std::function<bool(CellValue::Mark)>& seen,
                                             char separator) {
  using Mark = CellValue::Mark;
  constexpr std::string_view kMixed =
      "differs from other numbers in its decimal mark: save them with one mark, and no separator "
      "of thousands";
  constexpr std::string_view kUnclear =
      "could have a fraction or thousands: save it with decimal points, commas between cells, "
      "and no separator of thousands";
  const auto refuse = [&](Mark mark, std::string_view cause) {
    return seen(mark) ? std::optional(UnclearMark{mark, cause}) : std::nullopt;
  };
  if (seen(Mark::comma))
    return refuse(seen(Mark::point_or_thousands) ? Mark::point_or_thousands : Mark::point, kMixed);
  if (!seen(Mark::point) && !seen(Mark::point_or_thousands))
    return separator == ';' ? std::nullopt : refuse(Mark::comma_or_thousands, kUnclear);
  if (seen(Mark::comma_or_thousands) || seen(Mark::point) || separator != ';')
    return refuse(Mark::comma_or_thousands, kMixed);
  return refuse(Mark::point_or_thousands, kUnclear);
}

}  // namespace warpcomb::io
