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

using Node = std::uint32_t;

/// Borrowed edges, in host memory or in that of one GPU. There may be 2^31 - 1 nodes and edges.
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
  explicit Cycle(std::vector<Node> nodes);

  /// Each has an edge to the next, and the last to the first, which is the lowest.
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  /// The message, with the caller's names for the nodes.
  [[nodiscard]] std::string describe(const std::function<std::string(Node)>& name) const;

 private:
  std::vector<Node> nodes_;
};

enum class Method {
  automatic,
  reference,  ///< A depth-first topological sort, on the CPU.
};
/// Reads "auto" or "reference".
[[nodiscard]] Method parse_method(std::string_view name);

/// A copy of a graph, sorted by level, for many calls. It stays on the device that built it, and
/// serves any number of threads and contexts at once.
class Plan {
 public:
  /// Throws Cycle.
  Plan(Context& context, const Graph& graph);

  [[nodiscard]] std::size_t nodes() const;
  [[nodiscard]] std::size_t edges() const;
  [[nodiscard]] std::size_t levels() const;
  /// The caller's number of each node and edge, in the order that the plan reads them. The nodes
  /// are in a topological order.
  [[nodiscard]] std::vector<Node> node_order() const;
  [[nodiscard]] std::vector<std::uint32_t> edge_order() const;

  struct Parts;
  /// For warpcomb itself.
  [[nodiscard]] Parts& parts() const { return *parts_; }

 private:
  std::shared_ptr<Parts> parts_;  // Null for a graph without nodes.
};

/// Either, for the calls below.
struct GraphOrPlan {
  GraphOrPlan(const Graph& borrowed) : graph(&borrowed) {}
  GraphOrPlan(const Plan& borrowed) : plan(&borrowed) {}

  const Graph* graph = nullptr;
  const Plan* plan = nullptr;
};

/// Either may be empty, which is all zeros. They must be finite.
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

template <class T>
struct Visit {
  bool operator==(const Visit&) const = default;

  Node node = 0;
  T start = 0;  ///< The length up to the node, and then with it.
  T finish = 0;
};

template <class T>
struct Path {
  T length = 0;
  std::vector<Visit<T>> visits;
};

/// Up to `count` paths, the best first; none if there is no such path, and an empty one in a graph
/// without nodes. Of equal ones the first ends
/// at the highest level, then at the lowest node, and goes back through the lowest nodes. A path
/// that could grow at either end without loss is not counted. Parallel edges make distinct paths.
template <class T>
[[nodiscard]] WARPCOMB_EXPORT std::vector<Path<T>> best_paths(Context& context, GraphOrPlan graph,
                                                              const Weights<T>& weights,
                                                              const Route& route = {},
                                                              std::size_t count = 1,
                                                              Method method = {});

/// The best length up to and with each node. Without a path that is the worst value of T: its
/// least or greatest integer, or an infinity. `route.to` plays no part.
template <class T>
WARPCOMB_EXPORT void distances(Context& context, GraphOrPlan graph, const Weights<T>& weights,
                               const Route& route, Span<T> out, Method method = {});

/// The longest path's length in each of out.size scenarios. Each of the weights has one row for
/// all of them, or a row for each.
template <class T>
WARPCOMB_EXPORT void lengths(Context& context, const Plan& plan, const Weights<T>& weights,
                             Span<T> out);

/// Each has a value for each node. No node starts before 0, or finishes after the project.
template <class T>
struct Schedule {
  Span<T> earliest_start;
  Span<T> earliest_finish;
  Span<T> latest_start;
  Span<T> latest_finish;
  Span<T> total_slack;  ///< The delay that leaves the project's end as it is.
  Span<T> free_slack;   ///< The delay that leaves every other node as it is.
};

/// Returns the project's length. In doubles, slack up to 2^-50 times that and the number of levels
/// is rounding, and becomes 0.
template <class T>
WARPCOMB_EXPORT T schedule(Context& context, GraphOrPlan graph, const Weights<T>& weights,
                           const Schedule<T>& out, Method method = {});

/// How a node joins what arrives to what it has. `bit_or` is for integers.
enum class Combine { sum, max, min, bit_or };
/// How a value takes in an edge's weight.
enum class Along { plus, times };
/// These read "sum", "max", "min" or "or"; and "plus" or "times".
[[nodiscard]] Combine parse_combine(std::string_view name);
[[nodiscard]] Along parse_along(std::string_view name);
/// The one that makes a semiring with it: plus for max and min, and otherwise times.
[[nodiscard]] Along usual_along(Combine combine);

/// Here T may be float too.
template <class T>
struct Propagation {
  Combine combine = Combine::sum;
  Along along = usual_along(combine);
  bool reverse = false;  ///< Values flow from targets to sources.
  /// They must be finite. Without them, values pass along edges unchanged.
  Span<const T> edge_weights{};
  bool in_plan_order = false;  ///< For those weights.
};

/// The general sweep. A node's result combines its own value with, for each edge that enters it,
/// the source's result taken along that edge. `values` and `out` have a row for each node, of any
/// number of columns, and must not overlap. Values may be infinite; NaN is an error.
template <class T>
WARPCOMB_EXPORT void propagate(Context& context, GraphOrPlan graph, Span<const T> values,
                               const Propagation<T>& rule, Span<T> out, Method method = {});

/// For each node, the most edges on a path to it.
void levels(Context& context, GraphOrPlan graph, Span<std::uint32_t> out, Method method = {});

/// These mark the nodes that `node` reaches, or that reach it, with 1. It is itself 0. A cycle is
/// an error only among those.
void descendants(Context& context, GraphOrPlan graph, Node node, Span<std::uint8_t> out,
                 Method method = {});
void ancestors(Context& context, GraphOrPlan graph, Node node, Span<std::uint8_t> out,
               Method method = {});

struct PathCount {
  std::optional<std::uint64_t> exact;  ///< If it fits.
  double log10 = 0;                    ///< Approximate; minus infinity if there is no path.
};

/// A node without edges is one path. `route.shortest` plays no part.
[[nodiscard]] PathCount count_paths(Context& context, GraphOrPlan graph, const Route& route = {},
                                    Method method = {});

/// Which ends of its two tasks an edge ties together; its weight is the lag between those.
enum class Link : std::uint8_t { finish_start, start_start, finish_finish, start_finish };

/// The weight that gives an ordinary edge the effect of a link, between tasks of these durations.
template <class T>
[[nodiscard]] WARPCOMB_EXPORT T weight_of(Link link, T lag, T source_duration, T target_duration);

/// A task takes from `low` to `high` times its likely duration: from 0 to 1, and 1 or more.
struct Spread {
  /// Throws unless they are so.
  void check() const;

  double low = 1;
  double high = 1;
};

enum class Distribution : std::uint8_t {
  triangular,
  pert,       ///< The beta distribution over the same range, whose mean is (a + 4 m + b) / 6.
  lognormal,  ///< With that mean, and a standard deviation of (b - a) / 6.
  uniform,    ///< From the optimistic to the pessimistic.
};
[[nodiscard]] Distribution parse_distribution(std::string_view name);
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

/// Draws lengths.size scenarios, of which the first ones do not depend on how many follow. A node's
/// criticality is the share of them in which it has no slack. A run that begins with scenario
/// `first` goes on from one that had so many.
void risk(Context& context, GraphOrPlan graph, const Estimates& estimates, std::uint64_t seed,
          Span<double> lengths, Span<double> criticality, Method method = {},
          std::uint32_t first = 0);

/// Given what risk() took and gave, writes Pearson's correlation between each node's duration and
/// the project's length. That is 0 for a node that was never critical, or never varied.
void sensitivity(Context& context, const Estimates& estimates, std::uint64_t seed,
                 Span<const double> lengths, Span<const double> criticality, Span<double> out,
                 std::uint32_t first = 0);

/// What the ray-casting engine builds: a triangle for each edge, as three corners of x, y and z.
[[nodiscard]] std::vector<float> scene(Context& context, const Graph& graph);

}  // namespace warpcomb::dag
WARPCOMB_END_EXPORTS
