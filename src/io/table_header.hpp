// Tells a table's title from its header, and its header from its data.
#pragma once

#include <optional>

#include "io/cells.hpp"

namespace warpcomb::io {

struct TableHead {
  std::size_t width = 0;
  std::vector<std::string> names;  ///< None if there is no header.
  std::vector<std::string> titles;
  std::vector<Row> rows;  ///< The data that was read to decide.
};

/// Throws if there is no data, or if it is ambiguous and `has_header` does not say.
TableHead read_head(Cells& cells, const std::string& file, std::optional<bool> has_header);

}  // namespace warpcomb::io
