// The predecessors of a task, as planners write them: "3", "3FS+2", "B SS-1 day".
#pragma once

#include "io/graphs/builder.hpp"

namespace warpcomb::io {

/// Durations and lags may carry a unit, if all that do have the same: no calendar relates them.
class Units {
 public:
  /// From a name such as "Duration (hours)".
  void take_from(const std::string& header);
  /// These return the number alone.
  std::string_view strip(const GraphBuilder& builder, std::string_view text);
  std::string_view strip_duration(const GraphBuilder& builder, std::string_view text);

 private:
  std::string unit_;
  std::string example_;
  bool is_in_header_ = false;
  std::string bare_example_;
};

/// Without its unit.
std::string_view number_in(std::string_view duration);

/// Adds an edge to `task` for each link in `cell`. All tasks are declared by now.
void add_links(GraphBuilder& builder, Units& units, dag::Node task, std::string_view cell);

}  // namespace warpcomb::io
