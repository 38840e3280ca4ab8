// Graphs, from the files that people keep them in.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <span>
#include <variant>

#include "warpcomb/dag.hpp"
#include "warpcomb/io/tables.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::io {

/// The names of a graph's nodes, numbered as they come. They lie end to end, under an open hash
/// table, since a node in std::unordered_map costs more than all the graph's other memory.
class Names {
 public:
  static constexpr dag::Node kUnknown = UINT32_MAX;

  /// Makes a table without names.
  Names();
  ~Names();
  Names(Names&&) noexcept;
  Names& operator=(Names&&) noexcept;

  /// @return The number of names.
  [[nodiscard]] std::size_t size() const { return bounds_.size() - 1; }

  /// Gives a node's name.
  /// @param node Below size(). It is not checked.
  /// @return The name, valid until another is added.
  [[nodiscard]] std::string_view operator[](dag::Node node) const {
    return std::string_view(letters_).substr(bounds_[node], bounds_[node + 1] - bounds_[node]);
  }

  /// Looks a name up.
  /// @param name It must match exactly.
  /// @return Its node, or nothing.
  [[nodiscard]] std::optional<dag::Node> find(std::string_view name) const;

  /// Looks many names up, so that their cache misses overlap.
  /// @param names They must match exactly.
  /// @param[out] nodes Room for as many elements. Gets each one's node, or kUnknown.
  void find_all(std::span<const std::string_view> names, dag::Node* nodes) const;

  /// Starts to load the slot that finding or adding a name will read.
  /// @param name One that will be needed soon.
  void prefetch(std::string_view name) const;

  /// Numbers a name, and adds it if it is new.
  /// @param name It is copied.
  /// @return Its node.
  /// @throws Error If it is new, and there are 2^31 - 1 names already.
  dag::Node number(std::string_view name);

 private:
  struct Slot;
  struct Index;

  /// Its slot, but for the node.
  static Slot key_of(std::string_view name, std::uint64_t head);
  void grow();
  [[nodiscard]] std::size_t seek(std::string_view name, Slot key) const;

  std::string letters_;
  std::vector<std::size_t> bounds_{0};
  std::unique_ptr<Index> index_;
};

/// The unit of a plan's durations.
enum class TimeUnit { millisecond, second, minute, hour, day, week, month, year };

/// What converts a plan's durations between units. The defaults are MS Project's.
struct WorkingTime {
  double hours_per_day = 8;
  double days_per_week = 5;
  double days_per_month = 20;
};

/// The settings of read_graph(). They mean what the options of `warpcomb dag` do.
struct GraphOptions {
  /// What the caller will use: the edges alone, their weights too, or the estimates for dag::risk.
  enum class Need { structure, weights, estimates };

  Need need = Need::weights;
  std::string format{};  ///< By default the extension decides.
  LayoutOptions layout{};
  std::string node_weight{};   ///< A column or an attribute; by default the duration.
  std::string edge_weight{};   ///< Likewise, or "none"; by default the weight.
  std::string id{};            ///< The column of a task table's ids, or in DOT an attribute.
  bool is_as_drawn = false;    ///< In DOT, leave out invisible edges, and turn those with dir=back.
  std::string predecessors{};  ///< A task table's column of them.
  std::string links_by{};      ///< The column that links name tasks by, or "row".
  std::string outline{};       ///< The column that makes summary tasks, or "none".
  std::vector<std::string> estimates{};  ///< The columns of the low, likely and high estimates.
  std::string probability{};           ///< The column of the chance that a task occurs, or "none".
  std::string relations{};             ///< Of an ontology, those that are edges, between commas.
  std::vector<std::string> targets{};  ///< Of a Ninja build, those to count.
  std::string weights{};               ///< The path of a table of them.
  std::string default_weight{};        ///< Of those that this table lacks.
  bool is_reversed = false;            ///< Turn every edge round.
  std::optional<TimeUnit> unit{};      ///< Of the results, and of times that have none.
  WorkingTime working_time{};
  Context* context = nullptr;  ///< Its threads share the parsing.
};

/// The weights of a graph's nodes and edges.
template <class T>
struct GraphWeights {
  /// @return The weights as dag's calls take them. It borrows these.
  [[nodiscard]] dag::Weights<T> view() const { return {nodes, edges}; }

  std::vector<T> nodes;  ///< Either may be empty.
  std::vector<T> edges;  ///< With the effect of any links.
};

/// A row of a plan that groups others. It is no node.
struct SummaryTask {
  static constexpr std::uint32_t kNone = UINT32_MAX;

  std::string name;
  std::string label;
  std::uint32_t parent = kNone;  ///< Another summary task.
  dag::Node next_node = 0;       ///< The first that follows it in the file.
};

/// A graph, and all that its file says of it.
struct GraphFile {
  /// @return The graph as dag's calls take it. It borrows these edges.
  [[nodiscard]] dag::Graph graph() const { return {names.size(), sources, targets}; }

  /// Finds a node by what a user may call it.
  /// @param name Its name or an alias; or else what no other has: a label, the start of a commit's
  ///   hash, or the end of a build's path.
  /// @return The node; or nothing if none fits, or several do.
  [[nodiscard]] std::optional<dag::Node> find(const std::string& name) const;

  Names names;  ///< In the order of their first appearance.
  std::map<std::string, dag::Node> aliases;
  std::vector<std::string> labels;  ///< If the file describes its nodes besides naming them.
  std::vector<dag::Node> sources;
  std::vector<dag::Node> targets;
  /// Integers, if all are written so.
  std::variant<GraphWeights<std::int64_t>, GraphWeights<double>> weights;
  bool has_weights = true;  ///< Or else each edge was given 1.
  std::string unit;         ///< Of the weights, if the file says.
  /// Only for Need::estimates, and only if the file has them.
  std::array<std::vector<double>, 3> estimates;
  /// Likewise. A task's distribution may be left open.
  std::vector<std::optional<dag::Distribution>> distributions;
  std::vector<double> probabilities;
  /// For each edge of a phylogeny, the share of its child's genome that came along it; NaN if the
  /// file does not tell.
  std::vector<double> inheritance;
  /// Of a causal diagram: the two ends of each edge <->, one after the other.
  std::vector<dag::Node> confounded;
  /// Of a build: a node that weighs 0 is no task, but a source, an alias, or was not run.
  bool is_build = false;
  /// For each edge, if any is a link whose weight depends on the durations. A lag may be a share of
  /// its source's duration. For Need::estimates there are lags in any case.
  std::vector<dag::Link> links;
  std::vector<double> lags;
  std::vector<double> lag_shares;
  std::vector<SummaryTask> summaries;
  std::vector<std::uint32_t> summary_of;  ///< For each node, if there are any.
  /// Of a table; but it has the remarks on any format.
  TableLayout layout;
  bool is_table = false;
};

/// Reads a graph. It is not checked for cycles.
/// @param path The file, or "-" for standard input. It may be a folder of Ninja's or dbt's.
/// @param options The format, and which columns or attributes to use.
/// @return The graph, with its names and weights.
/// @throws Error If the file cannot be read, its format cannot be told, or an option does not suit
///   it; and, naming the line and the cause, on anything that could be misread.
[[nodiscard]] GraphFile read_graph(const std::string& path, const GraphOptions& options = {});

}  // namespace warpcomb::io
WARPCOMB_END_EXPORTS
