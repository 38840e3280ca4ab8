#pragma once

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

}  // namespace warpcomb::io
