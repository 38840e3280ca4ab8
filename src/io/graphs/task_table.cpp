#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/messages.hpp"
#include "io/graphs/task_links.hpp"

namespace warpcomb::io {
namespace {

using Column = std::optional<std::size_t>;

bool names_predecessors(const std::string& cell) {
  constexpr std::array<std::string_view, 6> kShort{"pred",    "preds",     "deps",
                                                   "depends", "dependson", "after"};
  const std::string name = simplify(cell);
  return name.find("predecessor") != std::string::npos || name.starts_with("prerequisite") ||
         (name.starts_with("dependenc") && name.size() <= 14) ||
         std::ranges::count(kShort, name) != 0;
}

class TaskReader {
 public:
  TaskReader(GraphBuilder& builder, GraphTable& table)
      : builder_(builder),
        header_(table.header.value_or(Row{0, {"1", "duration", "predecessors"}})) {
    while (header_.cells.back().empty()) header_.cells.pop_back();
    for (Row row; table.read(row);) rows_.push_back(row);
    builder.line = header_.line;
    if (!options_.edge_weight.empty()) builder.fail("a task table has lags, and no --edge-weight");
    for (std::size_t j = 0; j < header_.cells.size(); ++j) {
      if (names_predecessors(header_.cells[j])) predecessors_.push_back(j);
    }
    // pandas and R put the row's number first, without a name.
    id_ = options_.id.empty() ? (header_.cells[0].empty() ? 1 : 0) : named(options_.id);
    if (id_ == predecessors_[0])
      builder.fail("the predecessors come first: --id must name the column of ids");
    if (builder.wants_weights()) find_weights();
  }

  void read() {
    for (Row& row : rows_) add_task(row);
    for (dag::Node task = 0; task < rows_.size(); ++task) {
      const std::vector<std::string>& cells = rows_[task].cells;
      builder_.line = rows_[task].line;
      for (const std::size_t j : predecessors_) add_links(builder_, units_, task, cells[j]);
      for (std::size_t j = header_.cells.size(); j < cells.size(); ++j)
        add_links(builder_, units_, task, cells[j]);
    }
  }

 private:
  [[nodiscard]] std::size_t named(const std::string& name) const {
    const auto& cells = header_.cells;
    auto at = std::ranges::find(cells, name);
    if (at == cells.end() && !simplify(name).empty())
      at = std::ranges::find(cells, simplify(name), simplify);
    if (at != cells.end()) return static_cast<std::size_t>(at - cells.begin());
    std::vector<std::string> all(cells.size());
    std::ranges::transform(cells, all.begin(), quote);
    builder_.fail(
        fmt::format("there is no column {}, but there are {}", quote(name), fmt::join(all, ", ")));
  }

  /// The one column that the first of `names` to fit any fits. A * stands for any ending.
  [[nodiscard]] Column recognise(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      std::vector<std::size_t> found;
      for (std::size_t j = 0; j < header_.cells.size(); ++j) {
        const std::string simple = simplify(header_.cells[j]);
        const bool fits = name.ends_with('*') ? simple.starts_with(name.substr(0, name.size() - 1))
                                              : simple == name;
        if (fits && j != id_) found.push_back(j);
      }
      if (!found.empty()) return found.size() == 1 ? Column(found[0]) : std::nullopt;
    }
    return std::nullopt;
  }

  void find_weights() {
    duration_ =
        options_.node_weight.empty()
            ? recognise({"duration", "duration*", "dur", "taskduration", "runtime*", "time",
                         "timedays", "timeweeks", "timehours", "days", "weeks", "hours", "weight"})
            : named(options_.node_weight);
    if (options_.need == GraphOptions::Need::estimates) {
      const Column likely =
          recognise({"mostlikely*", "likely*", "mostprobable*", "mode", "tm", "m"});
      points_ = {recognise({"optimistic*", "best*", "min", "minimum*", "low", "to", "o", "a"}),
                 likely && options_.node_weight.empty() ? likely : duration_,
                 recognise({"pessimistic*", "worst*", "max", "maximum*", "high", "tp", "p", "b"})};
      if (!points_[0] || !points_[1] || !points_[2]) points_ = {};
      if (!duration_) duration_ = points_[1];
    }
    if (duration_) return;
    std::vector<std::string> numeric;
    for (std::size_t j = 0; j < header_.cells.size(); ++j) {
      const auto holds_number = [j](const Row& row) {
        return j < row.cells.size() && CellValue::of(row.cells[j]).kind == CellValue::Kind::number;
      };
      const auto numbers = static_cast<std::size_t>(std::ranges::count_if(rows_, holds_number));
      if (j != id_ && !names_predecessors(header_.cells[j]) && 2 * numbers > rows_.size())
        numeric.push_back(quote(header_.cells[j]));
    }
    builder_.fail(numeric.empty()
                      ? "no column is named duration, and none holds numbers"
                      : fmt::format("no one column is named duration: give --node-weight one of {}",
                                    fmt::join(numeric, ", ")));
  }

  void add_task(Row& row) {
    builder_.line = row.line;
    const std::size_t width = header_.cells.size();
    while (row.cells.size() > width && row.cells.back().empty()) row.cells.pop_back();
    if (row.cells.size() > width && predecessors_.back() + 1 != width) {
      builder_.fail(fmt::format(
          "expected {} cells, but there are {}: put quotes around a list of predecessors", width,
          row.cells.size()));
    }
    row.cells.resize(std::max(width, row.cells.size()));
    const dag::Node task = builder_.declare(row.cells[id_]);
    if (points_[0]) add_estimates(row);
    if (duration_) builder_.weigh_node(task, units_.strip(builder_, row.cells[*duration_]));
  }

  /// A missing end is the likely value.
  void add_estimates(const Row& row) {
    const auto parse = [&](std::size_t k, double otherwise) {
      const std::size_t j = points_[k].value_or(0);
      const auto what = [&] {
        return fmt::format("{} of {}", quote(header_.cells[j]), quote(row.cells[id_]));
      };
      return builder_.parse(units_.strip(builder_, row.cells[j]), what)
          .value_or(Number{otherwise})
          .real;
    };
    const double likely = parse(1, 0);
    const std::array values{parse(0, likely), likely, parse(2, likely)};
    if (!std::ranges::is_sorted(values)) {
      builder_.fail(fmt::format("the estimates of {} must rise, but are {}", quote(row.cells[id_]),
                                fmt::join(values, ", ")));
    }
    for (std::size_t k = 0; k < values.size(); ++k) builder_.file.estimates[k].push_back(values[k]);
  }

  GraphBuilder& builder_;
  const GraphOptions& options_ = builder_.options;
  Row header_;
  std::deque<Row> rows_;
  std::size_t id_ = 0;
  std::vector<std::size_t> predecessors_;
  Column duration_;
  std::array<Column, 3> points_;
  Units units_;
};

}  // namespace

bool is_task_header(const Row& row) {
  return row.cells.size() > 1 && std::ranges::any_of(row.cells, names_predecessors);
}

void read_tasks(GraphBuilder& builder, GraphTable& table) {
  if (!table.header && builder.options.has_header == true)
    builder.fail("no column is named predecessors or dependencies");
  TaskReader(builder, table).read();
}

}  // namespace warpcomb::io
