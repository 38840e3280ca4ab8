#include "io/summary_rows.hpp"

#include <cmath>

#include "io/cell_value.hpp"

namespace warpcomb::io {
namespace {

struct Run {
  void add(double value) {
    sum += value;
    ++count;
  }
  [[nodiscard]] bool gives(double value, Summary kind) const {
    return count > 1 && is_about(value, kind == Summary::sum ? sum : sum / count);
  }

  double sum = 0;
  double count = 0;
};

}  // namespace

std::optional<Summary> summary_named(std::string_view cell) {
  constexpr std::size_t kLongest = 60;
  if (cell.size() > kLongest) return std::nullopt;
  const std::size_t space = cell.rfind(' ');
  for (const std::string& word :
       {simplify(cell.substr(0, cell.find(' '))), simplify(cell.substr(space + 1))}) {
    if (word == "total" || word == "totals" || word == "subtotal" || word == "sum" || word == "all")
      return Summary::sum;
    if (word == "mean" || word == "average") return Summary::mean;
  }
  return std::nullopt;
}

bool is_about(double value, double wanted) {
  return std::abs(value - wanted) <= 0.01 * std::abs(wanted);
}

std::vector<LabelledRow> find_summaries(const std::vector<LabelledRow>& rows,
                                        const std::vector<std::span<const double>>& columns) {
  if (rows.empty()) return {};
  std::vector<std::ptrdiff_t> votes(rows.size());
  for (const std::span<const double> column : columns) {
    Run all;
    std::vector<Run> above(rows.size() + 1);
    for (std::size_t i = 0, next = 0; i < column.size(); ++i) {
      if (next < rows.size() && rows[next].row == i) {
        ++next;
      } else if (!std::isnan(column[i])) {
        all.add(column[i]);
        above[next].add(column[i]);
      }
    }
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const double value = column[rows[k].row];
      if (std::isnan(value) || value == 0) continue;
      const bool is_subtotal = rows[k].kind == Summary::sum && above[k].gives(value, Summary::sum);
      votes[k] += is_subtotal || all.gives(value, rows[k].kind) ? 1 : -1;
    }
  }
  std::vector<LabelledRow> found;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    if (votes[k] > 0) found.push_back(rows[k]);
  }
  return found;
}

}  // namespace warpcomb::io
