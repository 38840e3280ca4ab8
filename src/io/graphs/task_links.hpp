// The predecessors of a task, as planners write them: "3", "3FS+2", "B SS-1 day".
#pragma once

#include "io/graphs/builder.hpp"

namespace warpcomb::io {

/// Durations and lags may carry a unit, if all that do have the same: no calendar relates them.
class Units {
 public:
  /// Returns the number alone.
  std::string_view strip(const GraphBuilder& builder, std::string_view text);

 private:
  std::string unit_;
  std::string example_;
};

/// Adds an edge to `task` for each link in `cell`. All tasks are declared by now.
void add_links(GraphBuilder& builder, Units& units, dag::Node task, std::string_view cell);

}  // namespace warpcomb::io
