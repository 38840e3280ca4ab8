#include "io/graphs/builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/memory/large_pages.hpp"

namespace warpcomb::io {

Number Number::of(double value, bool from_integers) {
  const double whole = std::round(value);
  if (!from_integers || std::abs(whole) >= 0x1p53 ||
      std::abs(value - whole) > 1e-14 * std::abs(value))
    return {value, std::nullopt};
  return {whole, static_cast<std::int64_t>(whole)};
}

bool GraphBuilder::groups_thousands(Mark mark) const {
  return (mark == Mark::comma_or_thousands && options.layout.thousands == ',') ||
         (mark == Mark::point_or_thousands && options.layout.thousands == '.');
}

std::string GraphBuilder::where(std::uint64_t at) const {
  return at == 0 ? input.name() + ": " : place(input.name(), at);
}

bool GraphBuilder::is_absent(std::string_view text) const {
  return text.empty() || std::ranges::count(options.layout.missing, text) != 0;
}

void GraphBuilder::refuse_names(bool allows_edge_weight) const {
  static constexpr std::string_view kCause = "this format has nothing for {} to name";
  if (!options.node_weight.empty()) fail(kCause, "--node-weight");
  if (!options.edge_weight.empty() && !allows_edge_weight) fail(kCause, "--edge-weight");
  if (!options.id.empty()) fail(kCause, "--id");
}

void GraphBuilder::begin_build() {
  refuse_names();
  if (options.unit && options.unit != TimeUnit::second) fail("a build's times are in seconds");
  file.is_build = true;
  file.unit = "seconds";
}

dag::Node GraphBuilder::declare(std::string_view name) {
  if (name.empty()) fail("a task has no id");
  const dag::Node node = file.names.number(name);
  if (node < lines_.size())
    fail("the id {} is repeated{}", quote(name),
         line == 0 ? "" : fmt::format(" from line {}", lines_[node]));
  lines_.push_back(line);
  return node;
}

dag::Node GraphBuilder::find(std::string_view name, std::string_view role, dag::Node user) const {
  if (const std::optional<dag::Node> node = file.names.find(name)) return *node;
  fail("{} has the unknown {} {}", quote(file.names[user]), role, quote(name));
}

void GraphBuilder::add_edge(dag::Node source, dag::Node target, dag::Link link) {
  if (file.sources.size() == INT32_MAX)
    fail("there are more edges than the limit of {}", INT32_MAX);
  check_growth(input.name(), file.sources.size(), 16);
  file.sources.push_back(source);
  file.targets.push_back(target);
  if (link == dag::Link::finish_start) return;
  file.links.resize(file.sources.size());
  file.links.back() = link;
}

std::optional<Number> GraphBuilder::parse(std::string_view text,
                                          const std::function<std::string()>& what) {
  if (is_absent(text)) return std::nullopt;
  const auto describe = [&] { return fmt::format("{} is {}, which ", what(), quote(text)); };
  std::int64_t integer = 0;
  const bool has_plus = text.starts_with('+') && !text.starts_with("+-");
  const auto [end, status] =
      std::from_chars(text.begin() + (has_plus ? 1 : 0), text.end(), integer);
  if (end == text.end() && status != std::errc::invalid_argument) {
    if (status != std::errc{} || integer == INT64_MIN)
      fail("{}overflows 64-bit integers", describe());
    return Number{static_cast<double>(integer), integer};
  }
  const CellValue value = CellValue::of(text);
  if (value.kind == CellValue::Kind::text || simplify(text).starts_with("nan"))
    fail("{}is not a number", describe());
  if (value.kind == CellValue::Kind::missing) return std::nullopt;
  if (std::isinf(value.number)) fail("{}is not finite", describe());
  if (std::string& first = marks_[static_cast<std::size_t>(value.mark)]; first.empty())
    first = where(line) + describe();
  if (groups_thousands(value.mark)) return Number::of(1000 * value.number, true);
  const char fraction = value.mark == Mark::grouped_point ? '.' : ',';
  return Number::of(value.number, value.mark >= Mark::grouped_point && !contains(text, fraction));
}

Number GraphBuilder::parse_weight(std::string_view text, const std::function<std::string()>& what) {
  if (const std::optional<Number> number = parse(text, what)) return *number;
  fail("{} is {}, which is not a number: write 0 if that is meant", what(), quote(text));
}

void GraphBuilder::Column::set(std::size_t at, const Number& number) {
  ++count;
  const auto put = [at](auto& values, auto value) {
    if (at == values.size()) return values.push_back(value);
    if (at > values.size()) values.resize(at + 1);
    values[at] = value;
  };
  if (number.integer && reals.empty()) return put(integers, *number.integer);
  if (reals.empty()) {
    reals.assign(integers.begin(), integers.end());
    integers = std::vector<std::int64_t>();
  }
  put(reals, number.real);
}

void GraphBuilder::weigh_node(dag::Node node, std::string_view text) {
  if (!wants_weights() || is_absent(text)) return;
  node_weights_.set(node,
                    parse_weight(text, [&] { return "the weight of " + quote(file.names[node]); }));
}

void GraphBuilder::weigh_last_edge(std::string_view text) {
  if (!wants_weights() || is_absent(text)) return;
  weigh_last_edge(parse_weight(text, [this] {
    return fmt::format("the weight of the edge {} -> {}", quote(file.names[file.sources.back()]),
                       quote(file.names[file.targets.back()]));
  }));
}

void GraphBuilder::expect_edges(std::size_t count) {
  reserve_large(file.sources, count);
  reserve_large(file.targets, count);
  if (!edge_weights_.integers.empty()) reserve_large(edge_weights_.integers, count);
  if (!edge_weights_.reals.empty()) reserve_large(edge_weights_.reals, count);
}

void GraphBuilder::tell_of_missing_weights(std::string_view advice) {
  const auto tell = [this](const Column& column, std::size_t all, std::string_view what,
                           std::string_view more) {
    if (column.count == 0 || column.count >= all) return;
    remark(fmt::format("{} of {} {} have no weight, and count as 0{}", all - column.count, all,
                       what, more));
  };
  tell(edge_weights_, file.sources.size(), "edges", advice);
  tell(node_weights_, file.names.size(), "nodes", "");
}

template <class T>
void GraphBuilder::take_weights() {
  const auto take = [](Column& column, std::size_t size) {
    std::vector<T> values;
    if constexpr (std::is_integral_v<T>) {
      values.swap(column.integers);
    } else {
      values.swap(column.reals);
      values.insert(values.end(), column.integers.begin(), column.integers.end());
    }
    if (!values.empty()) values.resize(size);
    column = {};
    return values;
  };
  GraphWeights<T> weights{take(node_weights_, file.names.size()),
                          take(edge_weights_, file.sources.size())};
  const bool is_for_risk = options.need == GraphOptions::Need::estimates;
  if (is_for_risk || !file.links.empty())
    file.lags.assign(weights.edges.begin(), weights.edges.end());
  if (!is_for_risk && wants_weights() && weights.nodes.empty() && weights.edges.empty() &&
      file.names.size() != 0) {
    weights.edges.assign(file.sources.size(), 1);
    file.has_weights = false;
    if (options.edge_weight != "none") explain(kEachEdgeWeighsOne);
  }
  for (std::size_t e = 0; e < file.links.size() && !weights.nodes.empty(); ++e) {
    weights.edges.resize(file.links.size());
    weights.edges[e] =
        dag::weight_of(file.links[e], weights.edges[e], weights.nodes[file.sources[e]],
                       weights.nodes[file.targets[e]]);
  }
  file.weights = std::move(weights);
}

/// Time then runs backwards, so starts and finishes change places. Lags keep their values.
void GraphBuilder::reverse() {
  file.sources.swap(file.targets);
  file.lag_shares.clear();
  for (dag::Link& link : file.links) {
    if (link != dag::Link::start_start && link != dag::Link::finish_finish) continue;
    link = link == dag::Link::start_start ? dag::Link::finish_finish : dag::Link::start_start;
  }
}

GraphFile GraphBuilder::finish() {
  line = 0;
  if (file.names.size() == 0) remark("the graph has no nodes");
  Forms::Bits seen = 0;
  for (std::size_t k = 0; k < marks_.size(); ++k)
    seen |= marks_[k].empty() ? 0 : Forms::of(static_cast<Mark>(k));
  const DecimalMark decimal = choose_decimal_mark(seen, separator, options.layout.thousands);
  if (decimal.unclear != Mark::none)
    throw Error(marks_[static_cast<std::size_t>(decimal.unclear)] + std::string(decimal.cause));
  // Those have been read as fractions.
  if (!options.layout.thousands && (seen & Forms::of(decimal.to_multiply())) != 0)
    throw Error(marks_[static_cast<std::size_t>(decimal.to_multiply())] +
                "seems to group thousands: give its mark to --thousands");
  file.layout.decimal_mark = decimal.mark;
  if (!file.lag_shares.empty()) file.lag_shares.resize(file.sources.size());
  if (!file.links.empty() || !file.lag_shares.empty()) file.links.resize(file.sources.size());
  if (options.is_reversed) reverse();
  node_weights_.reals.empty() && edge_weights_.reals.empty() ? take_weights<std::int64_t>()
                                                             : take_weights<double>();
  return std::move(file);
}

bool GraphTable::read(Row& row) {
  if (early.empty()) return cells.read(row);
  row = std::move(early.front());
  early.pop_front();
  return true;
}

}  // namespace warpcomb::io
