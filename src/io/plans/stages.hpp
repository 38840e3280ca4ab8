// The stages of reading a task table, in their order: its rows, the links between them, its
// outline, and the network of its tasks.
#pragma once

#include "io/plans/columns.hpp"

namespace warpcomb::io {

struct PlanRows {
  /// Reads up to the end, or to another table such as GanttProject's resources, without footnotes.
  PlanRows(GraphBuilder& builder, GraphTable& table, const Row& header);

  /// Leaves out totals, and the bands that Primavera puts above its activities. None has links.
  void drop_summaries(const Cells& cells, const PlanColumns& columns, const Times& times);

  std::vector<Row> rows;
  std::vector<std::uint64_t> numbers;  ///< From 1, as planning programs count: blank rows too.
};

struct RowLink {
  bool operator==(const RowLink& other) const {
    return source == other.source && target == other.target;
  }

  std::uint32_t source = 0;
  std::uint32_t target = 0;
  std::uint32_t written_in = 0;  ///< One of those.
  dag::Link type{};
  bool is_lead = false;        ///< Then the lag counts backwards.
  bool is_in_percent = false;  ///< By the name of its column.
  TimeCell lag{};
};

struct PlanLinks {
  PlanColumns::Column key;  ///< What they name tasks by; if nothing, the rows' numbers.
  std::vector<RowLink> links{};
  Names keys{};  ///< The different ones, in order.
};

/// Links name tasks by id, by name, by unique id, by WBS code or by `numbers`, which count the
/// rows. Throws if no key fits them all, or if several do and differ.
PlanLinks read_links(GraphBuilder& builder, const PlanColumns& columns,
                     const std::vector<Row>& rows, const std::vector<std::uint64_t>& numbers);

/// A forest over the rows.
class Outline {
 public:
  static constexpr std::uint32_t kTop = UINT32_MAX;

  Outline() = default;
  /// Check is_sound() before anything else.
  explicit Outline(std::vector<std::uint32_t> parents);

  /// Whether it has no loop, and is within the limit of depth.
  [[nodiscard]] bool is_sound() const { return is_sound_; }
  [[nodiscard]] bool has_summaries() const { return !parents_.empty(); }
  [[nodiscard]] std::uint32_t parent(std::uint32_t row) const {
    return has_summaries() ? parents_[row] : kTop;
  }
  [[nodiscard]] bool is_summary(std::uint32_t row) const {
    return has_summaries() && is_summary_[row];
  }
  /// From 1.
  [[nodiscard]] unsigned depth(std::uint32_t row) const { return row == kTop ? 0 : depths_[row]; }
  /// The deepest row that is or holds both, or kTop.
  [[nodiscard]] std::uint32_t common(std::uint32_t a, std::uint32_t b) const;
  /// Whether the link joins a summary task to one within it.
  [[nodiscard]] bool is_inward(const RowLink& link) const;

 private:
  std::vector<std::uint32_t> parents_;
  std::vector<bool> is_summary_;
  std::vector<std::uint8_t> depths_;
  bool is_sound_ = true;
};

/// From a column of parents, levels or codes such as 1.2, or from the indentation of the names.
/// `durations` are rough ones, or NaN. Throws if it is unclear whether a column is one.
Outline find_outline(GraphBuilder& builder, const PlanColumns& columns,
                     const std::vector<Row>& rows, const std::vector<double>& durations,
                     const std::vector<RowLink>& links);

/// A link between two rows that are tasks.
struct TaskEdge {
  std::uint32_t source = 0;
  std::uint32_t target = 0;
  std::uint32_t link = 0;  ///< The written one that it stems from.
};

/// Its times are approximate, and never NaN.
struct TaskNetwork {
  /// A link to a summary task holds for each task within it, and one from its finish for each one's
  /// finish. One from its start is from the task that starts first. Edges that the links within the
  /// summary imply are not made, or two phases would be joined by the product of their sizes.
  [[nodiscard]] std::vector<TaskEdge> list_edges(GraphBuilder& builder) const;

  /// The length of the project without one task.
  [[nodiscard]] double length_without(const std::vector<TaskEdge>& edges, std::uint32_t row) const;

  const Outline& outline;
  const std::vector<RowLink>& links;
  const std::vector<bool>& is_active;
  std::vector<double> durations{};  ///< For each row.
  std::vector<double> lags{};       ///< For each link.
};

/// Adds a task's distribution and probability to the file, if it has such columns.
void read_risks(GraphBuilder& builder, const PlanColumns& columns, const Row& row);

}  // namespace warpcomb::io
