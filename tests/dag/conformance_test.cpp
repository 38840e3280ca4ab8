// Published lengths, and those of networkx.
#include <algorithm>

#include "dag/cases.hpp"
#include "io/graphs/graph_file.hpp"

namespace warpcomb::test {
namespace {

class DagAnswers : public DagTest {
 protected:
  void SetUp() override {
    need_data();
    if (!IsSkipped() && !HasFatalFailure()) DagTest::SetUp();
  }

  template <class T>
  void check(const io::GraphFile& file, const io::GraphWeights<T>& weights, const Row& row) {
    const PlacedGraph<T> placed =
        place<T>({file.names.size(), file.sources, file.targets, weights.nodes, weights.edges});
    const auto longest = [&] {
      return best_paths(context(), placed.graph, placed.weights, {}, 1, method());
    };
    if (row.at("critical_path_length") == "cycle") {
      EXPECT_THROW(longest(), dag::Cycle);
      return;
    }
    const double length = std::stod(row.at("critical_path_length"));
    EXPECT_NEAR(longest().at(0).length, length, 1e-9 * length);
    const auto levels = result<std::uint32_t>(file.names.size(), [&](Span<std::uint32_t> out) {
      dag::levels(context(), placed.graph, out, method());
    });
    EXPECT_EQ(std::to_string(std::ranges::max(levels)), row.at("longest_path_edges"));
  }
};

TEST_P(DagAnswers, HasEveryLength) {
  const std::vector<Row> rows = read_tsv(data_folder() / "dag" / "expected.tsv");
  ASSERT_EQ(rows.size(), 24);
  for (const Row& row : rows) {
    SCOPED_TRACE(row.at("file"));
    io::GraphOptions options;
    if (row.at("weights") == "node size") options.node_weight = "size";
    if (row.at("weights") == "node Most Likely column") options.node_weight = "Most Likely";
    const io::GraphFile file = io::read_graph(data_folder() / "dag" / row.at("file"), options);
    EXPECT_EQ(std::to_string(file.names.size()), row.at("nodes"));
    EXPECT_EQ(std::to_string(file.sources.size()), row.at("edges"));
    std::visit([&](const auto& weights) { check(file, weights, row); }, file.weights);
  }
}

INSTANTIATE_TEST_SUITE_P(, DagAnswers, testing::ValuesIn(dag_engines()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::test
