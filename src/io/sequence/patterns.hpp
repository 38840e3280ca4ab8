// Files of patterns.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/stream/input.hpp"

namespace warpcomb::io {

struct NamedPattern {
  std::string name;  ///< Its FASTA name; empty if it has none.
  std::string letters;
  std::string place;  ///< "FILE, line N: ", to begin a message.
  std::uint64_t line = 0;
  std::string row{};     ///< In a sheet, the name of its row,
  std::string column{};  ///< and the header of its column.
};

/// Reads a file of sequences, or one pattern a line. Blank lines are skipped; a pattern past
/// `longest` is an error.
std::vector<NamedPattern> read_patterns(Input& input, std::size_t longest);

}  // namespace warpcomb::io
