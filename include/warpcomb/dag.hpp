// Critical paths of directed acyclic graphs, and their relatives.
//
// T is std::int64_t or double. A path's length is the sum of the weights of its nodes and edges,
// added from its first node on. Every engine gives the same bits. Overflow is an error.
//
// dag_reach.hpp has ancestors of sets, the transitive reduction and d-separation, and
// dag_explain.hpp what makes a build or a workflow slow.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "warpcomb/span.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::dag {

/// A node's number, from 0.
using Node = std::uint32_t;

/// Borrowed edges, in host memory or in that of one GPU. There may be 2^31 - 1 nodes and edges.
///
/// Every call that takes one throws Error if it is larger, if an edge ends at no node, if it has
/// both sources and offsets, or if those do not suit the targets.
struct Graph {
  std::size_t nodes = 0;
  Span<const Node> sources{};  ///< Of each edge, unless there are offsets.
  Span<const Node> targets{};
  /// For CSR: node u's edges are those from offsets[u] up to offsets[u + 1].
  Span<const std::uint32_t> offsets{};
};

/// The Error of a graph that has a cycle.
class Cycle : public Error {
 public:
  /// Makes the error.
  /// @param nodes The cycle, as nodes() gives it.
  explicit Cycle(std::vector<Node> nodes);

  /// @return The cycle's nodes. Each has an edge to the next, and the last to the first, which is
  ///   the lowest.
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }

  /// Words the message with the caller's names for the nodes.
  /// @param name Gives a node's name.
  /// @return The message.
  [[nodiscard]] std::string describe(const std::function<std::string(Node)>& name) const;

 private:
  std::vector<Node> nodes_;
};

/// Which implementation runs.
enum class Method {
  automatic,
  reference,  ///< A depth-first topological sort, on the CPU.
};

/// Reads a method's name.
/// @param name "auto" or "reference".
/// @return The method.
/// @throws Error If the name is none of these.
[[nodiscard]] Method parse_method(std::string_view name);

/// A copy of a graph, sorted by level, for many calls. It stays on the device that built it, and
/// serves any number of threads and contexts at once. A call that must compute on another device
/// throws Error.
class Plan {
 public:
  /// Sorts a graph where it lies, unless the context names a GPU.
  /// @param context The threads and the device to compute with.
  /// @param graph It need not outlive the call.
  /// @throws Cycle If the graph has a cycle.
  Plan(Context& context, const Graph& graph);

  /// @return The number of nodes.
  [[nodiscard]] std::size_t nodes() const;
  /// @return The number of edges.
  [[nodiscard]] std::size_t edges() const;
  /// @return The number of levels, which is the most nodes on any path.
  [[nodiscard]] std::size_t levels() const;

  /// @return The caller's number of each node, in the order that the plan reads them. That is a
  ///   topological order.
  [[nodiscard]] std::vector<Node> node_order() const;

  /// @return The caller's number of each edge, in the order that the plan reads them.
  [[nodiscard]] std::vector<std::uint32_t> edge_order() const;

  struct Parts;
  /// For warpcomb itself.
  [[nodiscard]] Parts& parts() const { return *parts_; }

 private:
  std::shared_ptr<Parts> parts_;  // Null for a graph without nodes.
};

/// A borrowed Graph or Plan. Either converts to it, for the calls that take both.
struct GraphOrPlan {
  /// Borrows a graph.
  /// @param borrowed It must outlive this.
  GraphOrPlan(const Graph& borrowed) : graph(&borrowed) {}

  /// Borrows a plan.
  /// @param borrowed It must outlive this.
  GraphOrPlan(const Plan& borrowed) : plan(&borrowed) {}

  const Graph* graph = nullptr;
  const Plan* plan = nullptr;
};

/// A weight for each node and each edge. Either may be empty, which is all zeros. They must be
/// finite.
///
/// Every call that takes them throws Error if they have another size, if one is not finite or is
/// -2^63, if they are in a plan's order without a plan, or if a path's length overflows.
template <class T>
struct Weights {
  Span<const T> nodes{};
  Span<const T> edges{};
  bool in_plan_order = false;  ///< Then they stream through memory, several times as fast.
};

/// Which paths count. Without `from` and `to`, a longest one begins and ends at any node; others
/// begin where no edge enters, and end where none leaves.
struct Route {
  std::optional<Node> from{};
  std::optional<Node> to{};
  bool shortest = false;
  /// For a graph without node weights whose numbers have gaps: a node without edges is no path.
  bool skips_isolated = false;
};

/// A node on a path.
template <class T>
struct Visit {
  bool operator==(const Visit&) const = default;

  Node node = 0;
  T start = 0;  ///< The length up to the node, and then with it.
  T finish = 0;
};

/// A path's nodes from first to last, and its length.
template <class T>
struct Path {
  T length = 0;
  std::vector<Visit<T>> visits;
};

/// Finds the longest paths, or the shortest.
///
/// Of equal ones the first ends at the highest level, then at the lowest node, and goes back
/// through the lowest nodes. A path that could grow at either end without loss is not counted.
/// Parallel edges make distinct paths.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param weights Of the nodes and the edges.
/// @param route Which paths count.
/// @param count How many are wanted, from 1 to 1,000,000.
/// @param method Which implementation runs.
/// @return Up to `count` paths, the best first; none if there is no such path, and an empty one in
///   a graph without nodes.
/// @throws Cycle If the graph has a cycle.
/// @throws Error If `count` is out of range, or the route names no node of the graph.
template <class T>
[[nodiscard]] WARPCOMB_EXPORT std::vector<Path<T>> best_paths(Context& context, GraphOrPlan graph,
                                                              const Weights<T>& weights,
                                                              const Route& route = {},
                                                              std::size_t count = 1,
                                                              Method method = {});

/// Finds the best length up to and with each node.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param weights Of the nodes and the edges.
/// @param route Which paths count. `route.to` plays no part.
/// @param[out] out A length for each node. Without a path that is the worst value of T: its least
///   or greatest integer, or an infinity.
/// @param method Which implementation runs.
/// @throws Cycle If the graph has a cycle.
/// @throws Error If `out` has another size, or `route.from` is no node of the graph.
template <class T>
WARPCOMB_EXPORT void distances(Context& context, GraphOrPlan graph, const Weights<T>& weights,
                               const Route& route, Span<T> out, Method method = {});

/// Finds the longest path's length in each of many scenarios.
/// @param context The threads and the device to compute with.
/// @param plan The graph.
/// @param weights Each of the two has one row for all the scenarios, or a row for each.
/// @param[out] out A length for each scenario. Its size is their number, at most 2^31 - 1.
/// @throws Error If there are more scenarios than that.
template <class T>
WARPCOMB_EXPORT void lengths(Context& context, const Plan& plan, const Weights<T>& weights,
                             Span<T> out);

/// Where schedule() writes. Each has a value for each node. No node starts before 0, or finishes
/// after the project.
template <class T>
struct Schedule {
  Span<T> earliest_start;
  Span<T> earliest_finish;
  Span<T> latest_start;
  Span<T> latest_finish;
  Span<T> total_slack;  ///< The delay that leaves the project's end as it is.
  Span<T> free_slack;   ///< The delay that leaves every other node as it is.
};

/// Finds each node's dates and slack, by the critical path method. In doubles, slack up to 2^-50
/// times the project's length and the number of levels is rounding, and becomes 0.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param weights The nodes' durations and the edges' lags.
/// @param[out] out All six arrays, each with a value for each node.
/// @param method Which implementation runs.
/// @return The project's length.
/// @throws Cycle If the graph has a cycle.
/// @throws Error If an array of `out` has another size.
template <class T>
WARPCOMB_EXPORT T schedule(Context& context, GraphOrPlan graph, const Weights<T>& weights,
                           const Schedule<T>& out, Method method = {});

/// How a node joins what arrives to what it has. `bit_or` is for integers.
enum class Combine { sum, max, min, bit_or };
/// How a value takes in an edge's weight.
enum class Along { plus, times };

/// Reads the name of a way to combine.
/// @param name "sum", "max", "min" or "or".
/// @return The way.
/// @throws Error If the name is none of these.
[[nodiscard]] Combine parse_combine(std::string_view name);

/// Reads the name of a way along edges.
/// @param name "plus" or "times".
/// @return The way.
/// @throws Error If the name is none of these.
[[nodiscard]] Along parse_along(std::string_view name);

/// Gives the way along edges that makes a semiring with a way to combine.
/// @param combine Any of them.
/// @return Along::plus for max and min, and otherwise Along::times.
[[nodiscard]] Along usual_along(Combine combine);

/// The rule of propagate(). Here T may be float too.
template <class T>
struct Propagation {
  Combine combine = Combine::sum;
  Along along = usual_along(combine);
  bool reverse = false;  ///< Values flow from targets to sources.
  /// They must be finite. Without them, values pass along edges unchanged.
  Span<const T> edge_weights{};
  bool in_plan_order = false;  ///< For those weights.
};

/// Runs the general sweep. A node's result combines its own value with, for each edge that enters
/// it, the source's result taken along that edge.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param values A row for each node, of any number of columns. They may be infinite.
/// @param rule How values combine, and pass along edges.
/// @param[out] out The results, in the shape of `values`, which it must not overlap.
/// @param method Which implementation runs.
/// @throws Cycle If the graph has a cycle.
/// @throws Error If an array has a wrong size, or the two overlap; if a value or a result is NaN,
///   or a result overflows; if a weight is not finite, or is in a plan's order without a plan; or
///   for Combine::bit_or of floats.
template <class T>
WARPCOMB_EXPORT void propagate(Context& context, GraphOrPlan graph, Span<const T> values,
                               const Propagation<T>& rule, Span<T> out, Method method = {});

/// Finds each node's level.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param[out] out For each node, the most edges on a path to it.
/// @param method Which implementation runs.
/// @throws Cycle If the graph has a cycle.
/// @throws Error If `out` has another size.
void levels(Context& context, GraphOrPlan graph, Span<std::uint32_t> out, Method method = {});

/// Marks the nodes that one node reaches.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param node Where the paths begin.
/// @param[out] out For each node, 1 if it is reached, or else 0. `node` is itself 0.
/// @param method Which implementation runs.
/// @throws Cycle Only if there is one among those nodes.
/// @throws Error If `node` is not in the graph, or `out` has another size.
void descendants(Context& context, GraphOrPlan graph, Node node, Span<std::uint8_t> out,
                 Method method = {});

/// Marks the nodes that reach one node.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param node Where the paths end.
/// @param[out] out For each node, 1 if it reaches `node`, or else 0. `node` is itself 0.
/// @param method Which implementation runs.
/// @throws Cycle Only if there is one among those nodes.
/// @throws Error If `node` is not in the graph, or `out` has another size.
void ancestors(Context& context, GraphOrPlan graph, Node node, Span<std::uint8_t> out,
               Method method = {});

/// A number of paths, which may be beyond 64 bits.
struct PathCount {
  std::optional<std::uint64_t> exact;  ///< If it fits.
  double log10 = 0;                    ///< Approximate; minus infinity if there is no path.
};

/// Counts the paths. A node without edges is one path.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param route Their ends. By default they begin where no edge enters, and end where none leaves.
///   `route.shortest` plays no part.
/// @param method Which implementation runs.
/// @return Their number.
/// @throws Cycle If the graph has a cycle.
/// @throws Error If the route names no node of the graph.
[[nodiscard]] PathCount count_paths(Context& context, GraphOrPlan graph, const Route& route = {},
                                    Method method = {});

/// Which ends of its two tasks an edge ties together; its weight is the lag between those.
enum class Link : std::uint8_t { finish_start, start_start, finish_finish, start_finish };

/// Turns a link into the weight of an ordinary edge.
/// @param link Which ends it ties together.
/// @param lag The time between those ends.
/// @param source_duration That of the task that the edge leaves.
/// @param target_duration That of the task that it enters.
/// @return The weight that has the link's effect, between tasks of these durations.
/// @throws Error If it overflows T.
template <class T>
[[nodiscard]] WARPCOMB_EXPORT T weight_of(Link link, T lag, T source_duration, T target_duration);

/// A task takes from `low` to `high` times its likely duration: from 0 to 1, and 1 or more.
struct Spread {
  /// Checks the factors.
  /// @throws Error Unless `low` is from 0 to 1, and `high` 1 or more.
  void check() const;

  double low = 1;
  double high = 1;
};

/// That of a duration whose optimistic, likely and pessimistic estimates are a, m and b.
enum class Distribution : std::uint8_t {
  triangular,
  pert,       ///< The beta distribution over the same range, whose mean is (a + 4 m + b) / 6.
  lognormal,  ///< With that mean, and a standard deviation of (b - a) / 6.
  uniform,    ///< From the optimistic to the pessimistic.
};

/// Reads a distribution's name.
/// @param name "triangular", "pert", "lognormal" or "uniform".
/// @return The distribution.
/// @throws Error If the name is none of these.
[[nodiscard]] Distribution parse_distribution(std::string_view name);

/// Names a distribution.
/// @param distribution Any of them.
/// @return The name that parse_distribution() reads.
[[nodiscard]] std::string_view name_of(Distribution distribution);

/// How each node's duration is drawn.
struct Estimates {
  Span<const double> optimistic;
  Span<const double> likely;
  Span<const double> pessimistic;
  Span<const double> lags{};  ///< For each edge. Either may be empty.
  Span<const Link> links{};
  std::optional<Spread> spread{};  ///< In place of the optimistic and pessimistic estimates.
  Distribution distribution = Distribution::triangular;
  Span<const Distribution> distributions{};  ///< Unless empty, each node's own.
  /// Unless empty, the probability that each node occurs at all. If it does not, it takes no time.
  Span<const double> probabilities{};
  /// From 0 to 1: that of any two durations' normal scores, as in a Gaussian copula. Whether a node
  /// occurs is independent of all else.
  double correlation = 0;
};

/// Simulates a project whose durations are uncertain. The first scenarios do not depend on how many
/// follow.
/// @param context The threads and the device to compute with.
/// @param graph A Graph, or a Plan of one.
/// @param estimates Those of each node, which must not fall from optimistic to pessimistic.
/// @param seed The same one gives the same scenarios.
/// @param[out] lengths The project's length in each scenario. Its size is their number, at least 1.
/// @param[out] criticality For each node, the share of the scenarios in which it has no slack.
/// @param method Which implementation runs.
/// @param first The number of the first scenario, so that a run goes on from one that had so many.
/// @throws Cycle If the graph has a cycle.
/// @throws Error If an array has a wrong size; if `first` and the scenarios add up to more than
///   2^31 - 1; if a node's estimates fall, or a lognormal's are negative; if an estimate or a lag
///   is beyond 1e150; if a probability, the correlation or the spread is out of range, or a spread
///   comes with the estimates that it replaces; or on Vulkan.
void risk(Context& context, GraphOrPlan graph, const Estimates& estimates, std::uint64_t seed,
          Span<double> lengths, Span<double> criticality, Method method = {},
          std::uint32_t first = 0);

/// Finds Pearson's correlation between each node's duration and the project's length.
/// @param context The threads and the device to compute with.
/// @param estimates What risk() took.
/// @param seed What risk() took.
/// @param lengths What risk() gave.
/// @param criticality What risk() gave.
/// @param[out] out The correlation for each node. It is 0 for one that was never critical, or never
///   varied.
/// @param first What risk() took.
/// @throws Error If there are no lengths, `out` has another size than `criticality`, or risk()
///   would refuse the estimates of a critical node.
void sensitivity(Context& context, const Estimates& estimates, std::uint64_t seed,
                 Span<const double> lengths, Span<const double> criticality, Span<double> out,
                 std::uint32_t first = 0);

/// Gives what the ray-casting engine builds. It needs no GPU.
/// @param context The threads and the device to compute with.
/// @param graph It is not checked for cycles.
/// @return A triangle for each edge, as three corners of x, y and z.
/// @throws Error If the graph is malformed.
[[nodiscard]] std::vector<float> scene(Context& context, const Graph& graph);

}  // namespace warpcomb::dag
WARPCOMB_END_EXPORTS
