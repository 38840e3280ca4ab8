// Patterns and their labels in the columns of a table, as threat feeds and glossaries have them.
#pragma once

#include <functional>
#include <string>

#include "io/stream/input.hpp"
#include "warpcomb/io/tables.hpp"

namespace warpcomb::io {

/// Each is a header, in any case, or a number from 1. An empty `label` is none.
struct FeedColumns {
  std::string pattern;
  std::string label;
  LayoutOptions layout{};
};

/// Calls take(pattern, label) for each row. The header may be the comment above the first, and
/// there need be none if the columns are numbers. An Error from `take` gets the row's place.
void read_feed(Input& input, const FeedColumns& columns,
               const std::function<void(std::string_view, std::string_view)>& take);

}  // namespace warpcomb::io
