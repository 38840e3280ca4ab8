// A table whose rows name nodes of a graph: their weights or values, or questions about them.
#pragma once

#include "io/graphs/builder.hpp"

namespace warpcomb::io {

/// GraphFile::find for many names.
class NodeFinder {
 public:
  explicit NodeFinder(const GraphFile& file);
  std::optional<dag::Node> operator()(std::string_view name) const;

 private:
  const GraphFile& file_;
  std::map<std::string_view, std::optional<dag::Node>> by_label_;
};

class NodeTable {
 public:
  NodeTable(const std::string& path, const GraphFile& graph, const LayoutOptions& given);

  /// For rows that each have a node's numbers. It takes the header, if there is one, and finds the
  /// column of names.
  void find_key();
  /// Each row's node, after that. A name that is repeated is an error, and one that is unknown gets
  /// a remark in `layout`.
  [[nodiscard]] std::vector<std::optional<dag::Node>> match(TableLayout& layout);
  /// The columns beside the key that hold numbers.
  [[nodiscard]] std::vector<std::size_t> numeric_columns(bool may_be_times = false) const;
  [[nodiscard]] std::optional<Number> number(const Row& row, std::size_t column);

  Input input;
  GraphOptions options;
  GraphBuilder numbers{input, options};  ///< It parses them; its finish() checks their marks.
  NodeFinder find;
  std::optional<Row> header;
  std::deque<Row> rows;
  std::size_t key = 0;
};

}  // namespace warpcomb::io
