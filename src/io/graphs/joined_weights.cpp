// --weights: a second file has the weights of a graph's nodes, or of its edges.
#include "io/graphs/node_table.hpp"
#include "io/plans/times.hpp"

namespace warpcomb::io {
namespace {

class Joiner {
 public:
  Joiner(GraphBuilder& builder, const GraphOptions& options)
      : builder_(builder),
        file_(builder.file),
        options_(options),
        table_(options.weights, builder.file, options.layout) {}

  void join() {
    builder_.line = 0;
    if (!file_.estimates[1].empty())
      builder_.fail("the table has its own estimates, so --weights has no use");
    if (!file_.lag_shares.empty())
      builder_.fail("a lag is a share of a duration, which --weights cannot replace");
    const std::deque<Row>& rows = table_.rows;
    const auto is_edge = [this](const Row& row) {
      return row.cells.size() == 3 && table_.find(row[0]) && table_.find(row[1]) &&
             table_.find(row[0]) != table_.find(row[1]);
    };
    const bool has_edges =
        !rows.empty() && (is_edge_header(rows[0]) || std::ranges::all_of(rows, is_edge));
    has_edges ? join_edges() : join_nodes();
    table_.numbers.finish();
  }

 private:
  [[nodiscard]] std::size_t choose_column(const std::vector<std::size_t>& columns,
                                          const std::string& wanted,
                                          std::string_view option) const {
    if (wanted.empty() && columns.size() == 1) return columns[0];
    std::vector<std::string> names;
    std::vector<std::size_t> chosen;
    for (const std::size_t j : columns) {
      const std::string& name =
          names.emplace_back(table_.header ? (*table_.header)[j] : std::to_string(j + 1));
      if (wanted.empty() ? is_among(simplify(name), "weight duration")
                         : simplify(name) == simplify(wanted))
        chosen.push_back(j);
    }
    if (chosen.size() != 1) table_.input.fail("give {} one of {}", option, list_names(names));
    return chosen[0];
  }

  /// Those that the table lacks have the default, or else keep their own.
  void fill(const std::vector<std::optional<Number>>& given, bool have_own,
            const std::function<std::string(std::size_t)>& name,
            const std::function<void(std::size_t, const Number&)>& weigh) {
    const std::optional<Number> otherwise =
        builder_.parse(options_.default_weight, [] { return "--default-weight"; });
    std::vector<std::string> lacking;
    for (std::size_t i = 0; i < given.size(); ++i) {
      const std::optional<Number>& weight = given[i] ? given[i] : otherwise;
      weight ? weigh(i, *weight) : lacking.push_back(name(i));
    }
    if (lacking.empty()) return;
    if (!have_own)
      table_.input.fail("there is no weight for {}; --default-weight gives one",
                        list_names(lacking));
    builder_.explain(fmt::format("{} of {} keep the weights of the graph's own file",
                                 lacking.size(), given.size()));
  }

  /// If the column has units, it is read as a plan's is, in the graph's own unit if it has one.
  void settle_times(std::size_t column) {
    const auto unit = unit_in_header(table_.header ? (*table_.header)[column] : "");
    if (!unit &&
        std::ranges::none_of(table_.rows, [&](const Row& row) { return is_text(row[column]); }))
      return;
    table_.options.unit = file_.unit.empty() ? options_.unit : unit_named(file_.unit);
    table_.options.working_time = options_.working_time;
    times_.emplace(table_.numbers, unit);
    for (const Row& row : table_.rows) {
      table_.numbers.line = row.line;
      times_->see({row[column]}, true);
    }
    times_->settle();
    file_.unit = table_.numbers.file.unit;
    for (const std::string& each : table_.numbers.file.layout.explanations) builder_.explain(each);
  }

  void join_nodes() {
    table_.find_key();
    const std::size_t column =
        choose_column(table_.numeric_columns(true), options_.node_weight, "--node-weight");
    settle_times(column);
    std::vector<std::optional<Number>> given(file_.names.size());
    for (std::size_t i = 0; const std::optional<dag::Node> node : table_.match(file_.layout)) {
      const Row& row = table_.rows[i++];
      if (!node || CellValue::of(row[column]).kind == CellValue::Kind::missing) continue;
      table_.numbers.line = row.line;
      given[*node] = times_
                         ? times_->read({row[column]},
                                        [&] { return "the weight of " + quote(row[table_.key]); })
                         : table_.number(row, column);
    }
    fill(
        given, builder_.has_node_weights(),
        [this](std::size_t v) { return std::string(file_.names[static_cast<dag::Node>(v)]); },
        [this](std::size_t v, const Number& weight) {
          builder_.weigh_node(static_cast<dag::Node>(v), weight);
        });
  }

  void join_edges() {
    EdgeLayout ends;
    if (is_edge_header(table_.rows[0])) {
      ends = find_ends(table_.header.emplace(std::move(table_.rows[0])));
      table_.rows.pop_front();
    }
    table_.key = ends.source;
    std::vector<std::size_t> columns = table_.numeric_columns();
    std::erase(columns, ends.target);
    if (columns.empty()) table_.input.fail("no column beside the edges' ends holds numbers");
    const std::size_t column = choose_column(columns, options_.edge_weight, "--edge-weight");
    using Ends = std::pair<std::optional<dag::Node>, std::optional<dag::Node>>;
    std::multimap<Ends, std::size_t> edges;
    for (std::size_t e = 0; e < file_.sources.size(); ++e)
      edges.emplace(Ends{file_.sources[e], file_.targets[e]}, e);
    std::vector<std::optional<Number>> given(edges.size());
    for (const Row& row : table_.rows) {
      // Parallel edges take their rows in order.
      const Ends wanted{table_.find(row[ends.source]), table_.find(row[ends.target])};
      const auto edge = edges.lower_bound(wanted);
      if (edge == edges.end() || edge->first != wanted)
        table_.numbers.fail_at(row.line, "the graph has no edge {} -> {}, or no other",
                               quote(row[ends.source]), quote(row[ends.target]));
      given[edge->second] = table_.number(row, column);
      edges.erase(edge);
    }
    fill(
        given, builder_.has_edge_weights(),
        [this](std::size_t e) {
          return fmt::format("{} -> {}", file_.names[file_.sources[e]],
                             file_.names[file_.targets[e]]);
        },
        [this](std::size_t e, const Number& weight) { builder_.weigh_edge(e, weight); });
  }

  GraphBuilder& builder_;
  GraphFile& file_;
  const GraphOptions& options_;
  NodeTable table_;
  std::optional<Times> times_;
};

}  // namespace

void join_weights(GraphBuilder& builder, const GraphOptions& options) {
  Joiner(builder, options).join();
}

}  // namespace warpcomb::io
