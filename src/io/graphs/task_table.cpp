#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/messages.hpp"
#include "io/graphs/task_links.hpp"
#include "io/summary_rows.hpp"

namespace warpcomb::io {
namespace {

using Column = std::optional<std::size_t>;

/// Without any number at its end.
std::string stem_of(const std::string& cell) {
  const std::string name = simplify(cell);
  return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

class TaskReader {
 public:
  TaskReader(GraphBuilder& builder, GraphTable& table)
      : builder_(builder),
        header_(table.header.value_or(Row{0, {"1", "duration", "predecessors"}})) {
    while (header_.cells.back().empty()) header_.cells.pop_back();
    for (Row row; table.read(row); rows_.push_back(row))
      check_growth(builder.input.name(), rows_.size(),
                   (row.cells.size() + 1) * sizeof(std::string));
    builder.line = header_.line;
    if (!options_.edge_weight.empty()) builder.fail("a task table has lags, and no --edge-weight");
    find_predecessors();
    find_id();
    if (id_ == predecessors_[0])
      builder.fail("the predecessors come first: --id must name the column of ids");
    refuse_what_is_not_applied();
    if (builder.wants_weights()) find_weights();
    if (duration_) units_.take_from(header_.cells[*duration_]);
    if (table.cells.comments() != 0)
      builder.file.notes.push_back(
          fmt::format("lines skipped as comments: {}", table.cells.comments()));
  }

  void read() {
    drop_total();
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

  /// Of "Predecessors" and "Unique ID Predecessors", the shorter; and any that are numbered like
  /// it.
  void find_predecessors() {
    std::string stem;
    for (const std::string& cell : header_.cells) {
      if (names_predecessors(cell) && (stem.empty() || stem_of(cell).size() < stem.size()))
        stem = stem_of(cell);
    }
    for (std::size_t j = 0; j < header_.cells.size(); ++j) {
      if (stem_of(header_.cells[j]) == stem) predecessors_.push_back(j);
    }
  }

  /// pandas and R leave the first column unnamed, whether it has ids or the rows' numbers.
  void find_id() {
    if (!options_.id.empty()) return void(id_ = named(options_.id));
    if (header_.cells[0].empty() && predecessors_[0] != 1 && usual_duration() != 1U) id_ = 1;
    if (const Column other = recognise({"id"})) {
      builder_.file.notes.push_back(fmt::format("the ids are in {}; --id {} takes the other column",
                                                quote(header_.cells[id_]), header_.cells[*other]));
    }
  }

  void refuse_what_is_not_applied() {
    const Column lag = recognise({"lag*", "lead", "leadlag"});
    const Column type =
        recognise({"linktype", "dependencytype", "predecessortype", "relation*", "type"});
    const Column outline = recognise({"outlinelevel"});
    const auto cell = [&](std::size_t i, Column j) {
      return j && i < rows_.size() && *j < rows_[i].cells.size() ? rows_[i].cells[*j] : "";
    };
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      builder_.line = rows_[i].line;
      const std::string kind = simplify(cell(i, type));
      if (cell(i, lag).find_first_of("123456789") != std::string::npos || kind == "ss" ||
          kind == "ff" || kind == "sf")
        builder_.fail("a link's type and lag must be written with its predecessor, as in A SS+3");
      if (outline &&
          CellValue::of(cell(i + 1, outline)).number > CellValue::of(cell(i, outline)).number) {
        builder_.fail(
            "this is a summary task: give its links to its own tasks, and remove such rows and the "
            "outline levels");
      }
    }
    builder_.line = header_.line;
  }

  [[nodiscard]] Column usual_duration() const {
    return recognise({"duration", "duration*", "dur", "taskduration", "runtime*", "time",
                      "timedays", "timeweeks", "timehours", "days", "weeks", "hours", "weight"});
  }

  void find_weights() {
    duration_ = options_.node_weight.empty() ? usual_duration() : named(options_.node_weight);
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
        return kind_at(row, j) == CellValue::Kind::number;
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

  /// A spreadsheet's last row may hold the sum of the durations, which would be the longest task.
  void drop_total() {
    const Column durations = duration_ ? duration_ : usual_duration();
    if (rows_.size() < 2 || !durations || rows_.back().cells.size() <= id_) return;
    const auto duration = [j = *durations](const Row& row) {
      const CellValue value =
          j < row.cells.size() ? CellValue::of(number_in(row.cells[j])) : CellValue{};
      return value.kind == CellValue::Kind::number ? value.number : 0;
    };
    double sum = 0;
    for (std::size_t i = 0; i + 1 < rows_.size(); ++i) sum += duration(rows_[i]);
    const std::vector<std::string>& cells = rows_.back().cells;
    const bool has_links = predecessors_[0] < cells.size() && !cells[predecessors_[0]].empty();
    if (has_links || summary_named(cells[id_]) != Summary::sum ||
        !is_about(duration(rows_.back()), sum))
      return;
    builder_.file.notes.push_back("left out as a sum: " + quote(cells[id_]));
    rows_.pop_back();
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
    if (duration_)
      builder_.weigh_node(task, units_.strip_duration(builder_, row.cells[*duration_]));
  }

  /// A missing end is the likely value, and a missing one of those the duration.
  void add_estimates(const Row& row) {
    const auto parse = [&](Column column, double otherwise) {
      const std::size_t j = column.value_or(0);
      const auto what = [&] {
        return fmt::format("{} of {}", quote(header_.cells[j]), quote(row.cells[id_]));
      };
      return builder_.parse(units_.strip(builder_, row.cells[j]), what)
          .value_or(Number{otherwise})
          .real;
    };
    const double likely = parse(points_[1], parse(duration_, 0));
    const std::array values{parse(points_[0], likely), likely, parse(points_[2], likely)};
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

bool names_predecessors(const std::string& cell) {
  constexpr std::array<std::string_view, 6> kShort{"pred",    "preds",     "deps",
                                                   "depends", "dependson", "after"};
  const std::string name = simplify(cell);
  if (name.ends_with("type")) return false;
  return name.find("predecessor") != std::string::npos || name.starts_with("prerequisite") ||
         (name.starts_with("dependenc") && name.size() <= 14) ||
         std::ranges::count(kShort, name) != 0;
}

bool is_task_header(const Row& row) {
  return row.cells.size() > 1 && std::ranges::any_of(row.cells, names_predecessors);
}

void read_tasks(GraphBuilder& builder, GraphTable& table) {
  if (!table.header && builder.options.has_header == true)
    builder.fail("no column is named predecessors or dependencies");
  TaskReader(builder, table).read();
}

}  // namespace warpcomb::io
