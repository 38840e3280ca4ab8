// A delimited text file, as rows of cells.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "io/lines.hpp"

namespace warpcomb::io {

struct Row {
  std::uint64_t line = 0;
  std::vector<std::string> cells;  ///< Without quotes or padding.
};

/// Cells are separated by tabs, semicolons, commas or runs of spaces: the first of those that
/// gives most of the early rows one width. Rows without any content are skipped.
class Cells {
 public:
  explicit Cells(Input& input);
  ~Cells();

  [[nodiscard]] char separator() const { return separator_; }
  /// That of most early rows.
  [[nodiscard]] std::size_t width() const { return width_; }

  /// How many rows of empty cells, unlike empty lines, have been skipped among the others.
  [[nodiscard]] std::uint64_t empty_rows() const { return empty_rows_; }

  /// Returns false at the end.
  bool read(Row& row);

 private:
  class Splitter;

  Input& input_;
  Lines lines_;
  std::deque<std::string> early_;
  std::uint64_t line_ = 0;
  std::uint64_t empty_rows_ = 0;
  bool has_begun_ = false;
  char separator_ = ',';
  std::size_t width_ = 1;
  std::unique_ptr<Splitter> splitter_;
};

}  // namespace warpcomb::io
