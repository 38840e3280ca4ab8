// Causal diagrams in the syntax of dagitty: dag { X [exposure] X -> {M Y} Y <- Z }.
#include <fmt/format.h>

#include <set>

#include "io/graphs/builder.hpp"

namespace warpcomb::io {
namespace {

class DagittyReader : Scanner {
 public:
  explicit DagittyReader(GraphBuilder& builder)
      : Scanner(builder,
                builder.options.edge_weight == "beta" || builder.options.edge_weight == "none") {}

  void read() {
    if (!take("dag"))
      builder_.fail(
          "expected 'dag {{': other kinds of diagram have edges without a direction, and the old "
          "format needs saving again");
    if (!take("{")) fail("'{'");
    read_statements(1);
    if (skip_blanks(), at_ != text_.size()) fail("the end");
    if (builder_.has_edge_weights()) builder_.explain("each edge weighs its beta");
    builder_.tell_of_missing_weights();
    if (!marked_.empty())
      builder_.remark("adjusted or selected, but given only if a question says so: " +
                      list_names(marked_));
    if (!confounded_.empty()) {
      builder_.explain(
          fmt::format("{} of <-> count only for d-separation, as neither end causes the other",
                      confounded_.size()));
    }
  }

 private:
  using Nodes = std::vector<dag::Node>;

  void skip_blanks() { skip_to(text_.find_first_not_of(" \t\r\n;,", at_)); }

  bool take(std::string_view wanted) {
    skip_blanks();
    const bool is_there = std::string_view(text_).substr(at_).starts_with(wanted);
    at_ += is_there ? wanted.size() : 0;
    return is_there;
  }

  std::string read_name() {
    const bool is_quoted = take("\"");
    const std::size_t begin = at_;
    const std::size_t end =
        is_quoted ? text_.find('"', at_) : text_.find_first_of(" \t\r\n;,{}[]<>-=@\"", at_);
    if (end == npos || end == begin) fail("a name");
    skip_to(end + (is_quoted ? 1 : 0));
    return text_.substr(begin, end - begin);
  }

  /// What stands in the brackets, if there are any.
  std::string_view read_attributes() {
    if (!take("[")) return "";
    const std::size_t begin = at_;
    for (bool is_quoted = false; is_quoted || text_[at_] != ']'; skip_to(at_ + 1)) {
      if (at_ == text_.size()) fail("']'");
      is_quoted ^= text_[at_] == '"';
    }
    return std::string_view(text_).substr(begin, at_++ - begin);
  }

  void weigh(std::size_t first_edge, std::string_view attributes) {
    const std::size_t at = attributes.find("beta");
    if (at == npos || !builder_.wants_weights() || builder_.options.edge_weight == "none") return;
    const std::string_view rest = trim_start(attributes.substr(at + 4), " =\"");
    const std::optional<Number> beta =
        builder_.parse(rest.substr(0, rest.find_first_of(" ,;\"")), [] { return "beta"; });
    for (std::size_t e = first_edge; beta && e < builder_.file.sources.size(); ++e)
      builder_.weigh_edge(e, *beta);
  }

  /// A node, or a group of them. A setting such as bb="0,0,1,1" is none.
  Nodes read_nodes(std::size_t depth) {
    if (take("{")) return read_statements(depth + 1);
    const std::string name = read_name();
    if (take("=")) return read_name(), Nodes();
    attributes_ = read_attributes();
    if (has_word_among(attributes_, "adjusted selected")) marked_.push_back(name);
    return {builder_.file.names.number(name)};
  }

  /// Up to the closing brace. Returns the nodes that they mention.
  Nodes read_statements(std::size_t depth) {
    if (depth > kDeepestNesting)
      builder_.fail("groups are nested deeper than the limit of {}", kDeepestNesting);
    std::set<dag::Node> all;
    for (Nodes left; !take("}"); all.insert(left.begin(), left.end())) {
      if (take("--") || take("@")) builder_.fail("this edge has no direction");
      const bool is_bidirected = take("<->");
      const bool is_forward = !is_bidirected && take("->");
      const bool is_backward = !is_bidirected && !is_forward && take("<-");
      Nodes right = read_nodes(depth);
      // An edge's attributes follow its last node.
      const std::string_view attributes = std::exchange(attributes_, "");
      const std::string_view more = read_attributes();
      const std::size_t first_edge = builder_.file.sources.size();
      if (is_forward || is_backward || is_bidirected)
        join(is_backward ? right : left, is_backward ? left : right, is_bidirected);
      weigh(first_edge, more.empty() ? attributes : more);
      left = std::move(right);
    }
    return {all.begin(), all.end()};
  }

  void join(const Nodes& sources, const Nodes& targets, bool is_bidirected) {
    if (sources.empty() || targets.empty()) builder_.fail("an arrow lacks a node");
    implied_ += sources.size() * targets.size() - 1;
    if (implied_ > kMaxImpliedEdges)
      builder_.fail("edges between groups are more than the limit of {}", kMaxImpliedEdges);
    for (const dag::Node source : sources) {
      for (const dag::Node target : targets) {
        if (!is_bidirected && edges_.emplace(source, target).second)
          builder_.add_edge(source, target);
        if (is_bidirected && confounded_.emplace(std::minmax(source, target)).second)
          builder_.file.confounded.insert(builder_.file.confounded.end(), {source, target});
      }
    }
  }

  std::set<std::pair<dag::Node, dag::Node>> edges_;
  std::set<std::pair<dag::Node, dag::Node>> confounded_;
  std::vector<std::string> marked_;
  std::string_view attributes_;  // Of the last node.
  std::size_t implied_ = 0;
};

}  // namespace

void read_dagitty(GraphBuilder& builder) { DagittyReader(builder).read(); }

}  // namespace warpcomb::io
