// From a sparse matrix's entries in any order to compressed lines.
#pragma once

#include "warpcomb/io/tables.hpp"

namespace warpcomb::io {

struct SparseEntry {
  std::int32_t row;
  std::int32_t column;
  double value;
};

/// Repeated entries add up, in the order in which they come.
SparseLines compress(std::vector<SparseEntry> entries, std::size_t rows, std::size_t columns);

/// The same matrix of so many `rows`, with a line for each.
SparseLines by_rows(SparseLines lines, std::size_t rows);

}  // namespace warpcomb::io
