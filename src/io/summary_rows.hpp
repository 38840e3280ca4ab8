// The rows of totals and means that spreadsheets put among the data.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace warpcomb::io {

enum class Summary { sum, mean };

/// What a row with this cell would be, as for "Grand total" or "Average".
std::optional<Summary> summary_named(std::string_view cell);

/// To within the rounding of a printed table.
bool is_about(double value, double wanted);

struct LabelledRow {
  std::size_t row;
  Summary kind;
  std::string label;
};

/// Those `rows`, which are in order, of whose numbers most sum up the unlabelled rows: all of them,
/// or those since the labelled one before. NaN is no number.
std::vector<LabelledRow> find_summaries(const std::vector<LabelledRow>& rows,
                                        const std::vector<std::span<const double>>& columns);

}  // namespace warpcomb::io
