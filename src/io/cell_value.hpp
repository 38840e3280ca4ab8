#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace warpcomb::io {

/// What one cell of a table holds.
struct CellValue {
  enum class Kind { missing, number, text };
  /// How a number marks its fraction. If three digits follow the mark, it may group thousands.
  enum class Mark { none, point, comma, point_or_thousands, comma_or_thousands };

  /// Infinity, and what overflows, is a number.
  static CellValue of(std::string_view cell);

  Kind kind = Kind::text;
  Mark mark = Mark::none;
  double number = 0;
};

/// Lower case letters and digits alone, by which columns are recognised.
std::string simplify(std::string_view name);

struct UnclearMark {
  CellValue::Mark mark;
  std::string_view cause;  ///< To follow a number that has it.
};

/// One file has one decimal mark, and "1,234" alone does not say which.
std::optional<UnclearMark> find_unclear_mark(const std::function<bool(CellValue::Mark)>& seen,
                                             char separator);

}  // namespace warpcomb::io
