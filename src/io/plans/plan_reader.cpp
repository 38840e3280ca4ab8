// Makes a graph of a task table. Its nodes are the active tasks; summary tasks only group them.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/messages.hpp"
#include "io/plans/stages.hpp"
#include "io/table/summary_rows.hpp"

namespace warpcomb::io {
namespace {

using Column = PlanColumns::Column;
using Reason = TableLayout::Reason;

Row header_of(GraphBuilder& builder, const GraphTable& table) {
  Row header = table.header.value_or(Row{0, {"1", "duration", "predecessors"}});
  header.drop_padding();
  builder.line = header.line;
  if (!builder.options.edge_weight.empty())
    builder.fail("a task table has lags, and no --edge-weight");
  return header;
}

/// A lag of "50%" is half of the predecessor's duration.
std::optional<double> share_of(const RowLink& link) {
  const bool has_sign = link.lag.text.ends_with('%');
  if (link.lag.text.empty() || !(has_sign || link.is_in_percent)) return std::nullopt;
  const CellValue value =
      CellValue::of(link.lag.text.substr(0, link.lag.text.find_last_not_of("e% ") + 1));
  if (!value.is_number() || std::isinf(value.number)) return std::nullopt;
  return (link.is_lead ? -value.number : value.number) / 100;
}

class PlanReader {
 public:
  PlanReader(GraphBuilder& builder, GraphTable& table)
      : builder_(builder),
        cells_(table.cells),
        header_(header_of(builder, table)),
        table_(builder, table, header_),
        columns_(builder, header_, table_.rows),
        times_(builder, columns_.duration ? columns_.units[*columns_.duration] : std::nullopt) {}

  void read() {
    check_widths();
    table_.drop_summaries(cells_, columns_, times_);
    count_from_project_row();
    read_ = read_links(builder_, columns_, rows_, table_.numbers);
    for (const Row& row : rows_)
      rough_.push_back(times_.roughly(columns_.time_in(row, columns_.duration)));
    outline_ = find_outline(builder_, columns_, rows_, rough_, links_);
    mark_active();
    const TaskNetwork network = make_network();
    builder_.line = 0;
    const std::vector<TaskEdge> edges = network.list_edges(builder_);
    check_project_row(network, edges);
    if (builder_.wants_weights()) settle_times();
    add_nodes();
    builder_.expect_edges(edges.size());
    for (const TaskEdge& edge : edges) add_edge(edge);
    if (builder_.wants_weights()) columns_.tell_what_is_not_applied();
  }

 private:
  [[nodiscard]] bool is_task(std::uint32_t i) const {
    return is_active_[i] && !outline_.is_summary(i);
  }
  [[nodiscard]] std::string_view id_of(std::uint32_t i) const { return rows_[i][columns_.id]; }

  void check_widths() const {
    const std::size_t width = header_.cells.size();
    if (std::ranges::any_of(columns_.links,
                            [&](const auto& each) { return each.column + 1 == width; }))
      return;
    for (const Row& row : rows_) {
      if (row.cells.size() > width)
        cells_.fail(row,
                    "expected {} cells, but there are {}: put quotes around a list "
                    "of predecessors",
                    width, row.cells.size());
    }
  }

  /// MS Project numbers the project's own row 0.
  void count_from_project_row() {
    const Column level = columns_.recognise({"outlinelevel", "wbs", "outlinenumber"});
    if (rows_.size() < 2 || !level || rows_[0][*level] != "0" ||
        std::ranges::count_if(rows_, [&](const Row& row) { return row[*level] == "0"; }) != 1)
      return;
    has_project_row_ = true;
    for (std::uint64_t& number : table_.numbers) --number;
  }

  void settle_times() {
    for (std::uint32_t i = 0; i < rows_.size(); ++i) {
      builder_.line = rows_[i].line;
      if (!is_task(i)) continue;
      times_.see(columns_.time_in(rows_[i], columns_.duration), true);
      for (const Column column : columns_.estimates) {
        if (column) times_.see(columns_.time_in(rows_[i], column), false);
      }
    }
    for (const RowLink& link : links_) {
      if (link.lag.text.empty() || share_of(link)) continue;
      builder_.line = rows_[link.written_in].line;
      if (is_active_[link.source] && is_active_[link.target]) times_.see(link.lag, false);
    }
    times_.settle();
  }

  /// A task is inactive if it says so, or its summary does. So is one that only spans others.
  void mark_active() {
    is_active_.assign(rows_.size(), true);
    const Column kind = columns_.recognise({"activitytype", "tasktype", "type"});
    const Column flag = columns_.recognise({"summary", "issummary"});
    std::vector<bool> is_off(rows_.size());
    for (std::uint32_t i = 0; i < rows_.size(); ++i) is_off[i] = !columns_.is_active(rows_[i]);
    std::vector<bool> has_links(rows_.size());
    for (const RowLink& link : links_) has_links[link.source] = has_links[link.target] = true;
    for (std::uint32_t i = 0; i < rows_.size(); ++i) {
      for (std::uint32_t row = i; row != Outline::kTop && is_active_[i]; row = outline_.parent(row))
        is_active_[i] = !is_off[row];
      if (!is_active_[i]) cells_.layout().leave_out(Reason::inactive, rows_[i].line, id_of(i));
      if (!is_task(i) || cells_.given().keeps_rows == true) continue;
      if (!kind && !flag && i != 0) continue;
      const std::string type = kind ? simplify(rows_[i][*kind]) : "";
      const bool spans = is_among(type, "levelofeffort loe ttloe wbssummary ttwbs hammock");
      const bool is_flagged =
          (flag && says_yes(rows_[i][*flag])) || is_among(type, "summary summarytask") ||
          (i == 0 && has_project_row_ && outline_.has_summaries() && !has_links[i]);
      if (is_flagged && has_links[i])
        cells_.fail(rows_[i],
                    "this summary task has links, and no column says which tasks it "
                    "holds: add the outline levels, or say --keep-rows to make it a task");
      is_active_[i] = !spans && !is_flagged;
      if (!is_active_[i]) cells_.layout().leave_out(Reason::summary, rows_[i].line, id_of(i));
    }
    std::vector<bool> has_task(rows_.size());
    for (std::uint32_t i = 0; i < rows_.size(); ++i) {
      for (std::uint32_t row = i; is_task(i) && row != Outline::kTop && !has_task[row];
           row = outline_.parent(row))
        has_task[row] = true;
    }
    is_active_ = std::move(has_task);
    is_linked_ = std::move(has_links);
  }

  [[nodiscard]] TaskNetwork make_network() const {
    TaskNetwork network{outline_, links_, is_active_};
    const auto or_zero = [](double time) { return std::isfinite(time) ? time : 0; };
    std::ranges::transform(rough_, std::back_inserter(network.durations), or_zero);
    for (const RowLink& link : links_) {
      const std::optional<double> share = share_of(link);
      network.lags.push_back(share ? *share * network.durations[link.source]
                                   : or_zero(times_.roughly(link.lag)) * (link.is_lead ? -1 : 1));
    }
    return network;
  }

  /// Without an outline, a row that spans others would be a task, and the longest one the whole
  /// path.
  void check_project_row(const TaskNetwork& network, const std::vector<TaskEdge>& edges) {
    constexpr std::size_t kMinEdges = 3;
    if (outline_.has_summaries() || edges.size() < kMinEdges || cells_.given().keeps_rows == true)
      return;
    std::optional<std::uint32_t> longest;
    for (std::uint32_t i = 0; i < rows_.size(); ++i) {
      if (is_task(i) && !is_linked_[i] && rough_[i] > (longest ? rough_[*longest] : 0)) longest = i;
    }
    if (!longest) return;
    const std::uint32_t i = *longest;
    const Row& row = rows_[i];
    const double rest = network.length_without(edges, i);
    if (rough_[i] < rest * (1 - 1e-9)) return;
    const auto shares_cell = [&](Column column) {
      return column && !row[*column].empty() &&
             std::any_of(rows_.begin() + i + 1, rows_.end(),
                         [&](const Row& other) { return other[*column] == row[*column]; });
    };
    const bool has_their_dates =
        shares_cell(columns_.recognise({"start", "startdate", "begindate"})) &&
        shares_cell(columns_.recognise({"finish", "finishdate", "enddate", "end"}));
    const std::string_view name = row[columns_.name.value_or(columns_.id)];
    const bool is_named_so =
        has_word_among(name, "project phase programme program summary overall");
    const bool is_exact =
        i == 0 && rough_[i] <= rest * (1 + 1e-9) && (columns_.name || rows_.size() > 8);
    if (has_their_dates || is_named_so || is_exact) {
      is_active_[i] = !settle_doubt(cells_, row.line, name);
    } else if (i == 0 && rows_.size() > 8) {
      cells_.layout().remarks.push_back(fmt::format(
          "{} has no links, and outlasts the rest; if it is a summary, say --drop-lines {}",
          quote(id_of(i)), row.line));
    }
  }

  void add_nodes() {
    GraphFile& file = builder_.file;
    node_of_.resize(rows_.size());
    // If every row is a task, and the key is its id, the nodes have their names already.
    const bool are_named = read_.key == columns_.id && read_.keys.size() == rows_.size() &&
                           !outline_.has_summaries() &&
                           std::ranges::find(is_active_, false) == is_active_.end();
    if (are_named) file.names = std::move(read_.keys);
    if (columns_.name) file.labels.reserve(rows_.size());
    for (std::uint32_t i = 0; i < rows_.size(); ++i) {
      if (!is_active_[i] || !outline_.is_summary(i)) continue;
      node_of_[i] = static_cast<dag::Node>(file.summaries.size());
      file.summaries.push_back(
          {std::string(id_of(i)), std::string(rows_[i][columns_.name.value_or(SIZE_MAX)])});
    }
    const auto summary_of = [this](std::uint32_t i) {
      return outline_.parent(i) == Outline::kTop ? SummaryTask::kNone
                                                 : node_of_[outline_.parent(i)];
    };
    std::vector<std::string> blank;
    for (std::uint32_t i = 0; i < rows_.size(); ++i) {
      if (is_active_[i] && outline_.is_summary(i)) {
        file.summaries[node_of_[i]].parent = summary_of(i);
        file.summaries[node_of_[i]].next_node = static_cast<dag::Node>(file.names.size());
      }
      if (!is_task(i)) continue;
      builder_.line = rows_[i].line;
      node_of_[i] = are_named ? i : declare(i);
      if (columns_.name) file.labels.emplace_back(rows_[i][*columns_.name]);
      if (outline_.has_summaries()) file.summary_of.push_back(summary_of(i));
      read_risks(builder_, columns_, rows_[i]);
      if (builder_.wants_weights() && columns_.duration && !weigh(i)) blank.emplace_back(id_of(i));
    }
    if (!blank.empty())
      file.layout.remarks.push_back("the duration is blank, and counts as 0, for " +
                                    list_names(blank));
    file.layout.data_rows = file.names.size();
  }

  /// Where links go by another key, tasks may share a name.
  dag::Node declare(std::uint32_t i) {
    if (read_.key == columns_.id || !builder_.file.names.find(id_of(i)))
      return builder_.declare(id_of(i));
    return builder_.declare(fmt::format("{}@{}", id_of(i), table_.numbers[i]));
  }

  [[nodiscard]] std::optional<Number> read_time(std::uint32_t i, Column column) {
    return times_.read(columns_.time_in(rows_[i], column), [&] {
      return fmt::format(
          "{} of {}",
          column == columns_.duration ? "the weight" : quote(header_.cells[column.value_or(0)]),
          quote(id_of(i)));
    });
  }

  /// Returns whether it has a duration. A missing end of the estimates is the likely value, and a
  /// missing one of those the duration.
  bool weigh(std::uint32_t i) {
    const std::optional<Number> duration = read_time(i, columns_.duration);
    builder_.weigh_node(node_of_[i], duration.value_or(Number{}));
    const auto& [low, likely, high] = columns_.estimates;
    if (!low) return duration.has_value();
    const auto estimate = [&](Column column) {
      const bool is_missing =
          CellValue::of(rows_[i][column.value_or(0)]).kind == CellValue::Kind::missing;
      return is_missing ? std::nullopt : read_time(i, column);
    };
    std::optional<Number> own = estimate(likely);
    if (const auto first = estimate(low), last = estimate(high);
        !own && !duration && first && last) {
      if (!columns_.distribution ||
          builder_.file.distributions.back() != dag::Distribution::uniform)
        builder_.fail("{} has no likely time, which only a uniform one can do without",
                      quote(id_of(i)));
      own = Number{(first->real + last->real) / 2, std::nullopt};
    }
    const Number mode = own.value_or(duration.value_or(Number{}));
    const std::array values{estimate(low).value_or(mode).real, mode.real,
                            estimate(high).value_or(mode).real};
    if (!std::ranges::is_sorted(values))
      builder_.fail("the estimates of {} must rise, but are {}", quote(id_of(i)),
                    fmt::join(values, ", "));
    for (std::size_t k = 0; k < values.size(); ++k) builder_.file.estimates[k].push_back(values[k]);
    return own || duration;
  }

  void add_edge(const TaskEdge& edge) {
    const RowLink& link = links_[edge.link];
    builder_.line = rows_[link.written_in].line;
    builder_.add_edge(node_of_[edge.source], node_of_[edge.target], link.type);
    if (!builder_.wants_weights() || link.lag.text.empty()) return;
    if (const std::optional<double> share = share_of(link)) {
      const std::optional<Number> whole = read_time(link.source, columns_.duration);
      if (!whole)
        builder_.fail("the lag is a share of {}, which has no duration", quote(id_of(link.source)));
      builder_.weigh_last_edge(Number::of(*share * whole->real, whole->integer.has_value()));
      if (edge.source != link.source) return;
      builder_.file.lag_shares.resize(builder_.file.sources.size());
      builder_.file.lag_shares.back() = *share;
    } else if (const auto lag = times_.read(
                   link.lag, [&] { return "a lag of " + quote(id_of(link.written_in)); })) {
      builder_.weigh_last_edge(link.is_lead ? -*lag : *lag);
    }
  }

  GraphBuilder& builder_;
  Cells& cells_;
  Row header_;
  PlanRows table_;
  const std::vector<Row>& rows_ = table_.rows;
  PlanColumns columns_;
  Times times_;
  PlanLinks read_;
  const std::vector<RowLink>& links_ = read_.links;
  std::vector<double> rough_;  // Each row's duration.
  Outline outline_;
  bool has_project_row_ = false;
  std::vector<bool> is_active_;
  std::vector<bool> is_linked_;
  std::vector<dag::Node> node_of_;  // Of a summary task, its number among those.
};

}  // namespace

void read_tasks(GraphBuilder& builder, GraphTable& table) {
  const std::string& given = builder.options.predecessors;
  if (!table.header && !given.empty()) builder.fail("there is no column {}", quote(given));
  if (!table.header && builder.options.layout.has_header == true) builder.fail(kNoPredecessors);
  PlanReader(builder, table).read();
}

}  // namespace warpcomb::io
