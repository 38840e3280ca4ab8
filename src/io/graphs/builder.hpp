// What the readers of graphs share.
#pragma once

#include "core/messages.hpp"
#include "io/graphs/graph_file.hpp"
#include "io/table/cell_value.hpp"
#include "io/table/cells.hpp"

namespace warpcomb::io {

/// A weight, exact if it was written as an integer.
struct Number {
  /// It is an integer if it is whole, and was worked out `from_integers`.
  static Number of(double value, bool from_integers);
  Number operator-() const { return {-real, integer ? std::optional(-*integer) : std::nullopt}; }

  double real = 0;
  std::optional<std::int64_t> integer = 0;
};

class GraphBuilder {
 public:
  GraphBuilder(Input& source, const GraphOptions& wanted) : input(source), options(wanted) {}

  /// Throws an error that names the file, and the line `at` unless that is 0.
  template <class... Args>
  [[noreturn]] void fail_at(std::uint64_t at, fmt::format_string<Args...> cause,
                            Args&&... args) const {
    throw Error(where(at) + fmt::format(cause, std::forward<Args>(args)...));
  }
  /// Likewise, at `line`.
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> cause, Args&&... args) const {
    fail_at(line, cause, std::forward<Args>(args)...);
  }
  void remark(std::string text) { file.layout.remarks.push_back(std::move(text)); }
  void explain(std::string text) { file.layout.explanations.push_back(std::move(text)); }
  /// For formats whose weights have no names.
  void refuse_names(bool allows_edge_weight = false) const;
  [[nodiscard]] bool wants_weights() const { return options.need != GraphOptions::Need::structure; }

  /// A node that must be new.
  dag::Node declare(std::string_view name);
  /// A node that must be known, and that `user` names as its `role`.
  [[nodiscard]] dag::Node find(std::string_view name, std::string_view role, dag::Node user) const;
  void add_edge(dag::Node source, dag::Node target, dag::Link link = {});

  /// Nothing if the text is empty or says NA. `what` says whose it is.
  std::optional<Number> parse(std::string_view text, const std::function<std::string()>& what);
  /// These take an empty text for no weight, but refuse NA.
  void weigh_node(dag::Node node, std::string_view text);
  void weigh_last_edge(std::string_view text);
  void weigh_node(dag::Node node, const Number& number) { node_weights_.set(node, number); }
  void weigh_last_edge(const Number& number) { edge_weights_.set(file.sources.size() - 1, number); }
  [[nodiscard]] bool has_node_weights() const { return node_weights_.count != 0; }
  [[nodiscard]] bool has_edge_weights() const { return edge_weights_.count != 0; }
  void weigh_edge(std::size_t edge, const Number& number) { edge_weights_.set(edge, number); }
  /// For the record of a build, whose times are in seconds.
  void begin_build();
  /// Makes room for so many in all.
  void expect_edges(std::size_t count);
  /// Whether a number with this mark needs no parse(): the mark is known, and no option applies.
  [[nodiscard]] bool takes_as_read(Mark mark) const {
    return options.layout.missing.empty() &&
           (mark == Mark::none ||
            (!marks_[static_cast<std::size_t>(mark)].empty() && !groups_thousands(mark)));
  }

  /// Remarks if only some edges, or nodes, have weights. `advice` ends the remark on edges.
  void tell_of_missing_weights(std::string_view advice = "");
  GraphFile finish();

  Input& input;
  const GraphOptions& options;
  GraphFile file;
  std::uint64_t line = 0;
  char separator = ',';

 private:
  struct Column {
    void set(std::size_t at, const Number& number);

    std::size_t count = 0;  // Of those that were set.
    std::vector<std::int64_t> integers;
    std::vector<double> reals;  // In their place, after the first that is no integer.
  };

  [[nodiscard]] bool groups_thousands(Mark mark) const;
  /// To begin a message.
  [[nodiscard]] std::string where(std::uint64_t at) const;
  /// Whether it is empty, or given to --na.
  [[nodiscard]] bool is_absent(std::string_view text) const;
  Number parse_weight(std::string_view text, const std::function<std::string()>& what);
  template <class T>
  void take_weights();
  void reverse();

  Column node_weights_;
  Column edge_weights_;
  std::vector<std::uint64_t> lines_;  // Of the declared nodes.
  std::array<std::string, 7> marks_;  // Where each was first seen.
};

/// A place in the whole text of a file. It keeps the builder's line up to date.
class Scanner {
 protected:
  explicit Scanner(GraphBuilder& builder, bool allows_edge_weight = false)
      : builder_(builder), text_(read_all(builder.input, 10)) {
    builder.refuse_names(allows_edge_weight);
    builder.line = 1;
  }
  [[noreturn]] void fail(std::string_view expected) const {
    builder_.fail("expected {}, not {}", expected,
                  at_ == text_.size() ? "the end" : quote(text_.substr(at_, 20)));
  }
  void skip_to(std::size_t end) {
    for (; at_ < std::min(end, text_.size()); ++at_) builder_.line += text_[at_] == '\n' ? 1 : 0;
  }

  GraphBuilder& builder_;
  std::string text_;
  std::size_t at_ = 0;
};

/// A table whose first rows have been read, to look for its header.
struct GraphTable {
  bool read(Row& row);

  Cells& cells;
  std::deque<Row> early;
  std::optional<Row> header;
};

bool is_edge_header(const Row& row);
bool names_predecessors(const std::string& cell);
bool is_task_header(const Row& row, const GraphOptions& options);
/// Whether they are hashes of one length. With two on every line, they must also be git's, and in a
/// chain.
bool looks_like_commits(const std::deque<Row>& rows, bool may_be_linear);

inline constexpr const char* kNoPredecessors =
    "no column is named predecessors or dependencies: give --predecessors its name";

void read_edge_list(GraphBuilder& builder, GraphTable& table);
void read_tasks(GraphBuilder& builder, GraphTable& table);
void read_adjacency(GraphBuilder& builder, GraphTable& table, bool lists_parents);
void read_dagitty(GraphBuilder& builder);
void read_dot(GraphBuilder& builder);
void read_psplib(GraphBuilder& builder);
void read_stg(GraphBuilder& builder);
void read_wfcommons(GraphBuilder& builder);
void read_newick(GraphBuilder& builder);
void read_obo(GraphBuilder& builder);
void read_ninja(GraphBuilder& builder);
void read_dbt(GraphBuilder& builder);

/// Gives the graph the weights of the table that `options` name.
void join_weights(GraphBuilder& builder, const GraphOptions& options);

/// The columns of a list of edges.
struct EdgeLayout {
  static constexpr std::size_t kNoColumn = SIZE_MAX;

  std::size_t source = 0;
  std::size_t target = 1;
  std::size_t weight = 2;
  std::size_t width = 3;
};

/// By their names in a header.
EdgeLayout find_ends(const Row& header);

/// Takes the header out of the table's early rows, if one is there whose names are not known.
EdgeLayout read_edge_header(GraphBuilder& builder, GraphTable& table);

/// Once all the edges are read: throws if the header could be one, and remarks if the first edge
/// could be a header.
void check_edge_header(GraphBuilder& builder, const GraphTable& table, const EdgeLayout& layout);

}  // namespace warpcomb::io
