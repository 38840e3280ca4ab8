#include <iostream>
#include <warpcomb/dag.hpp>

int main() {
  const std::vector<warpcomb::dag::Node> sources{0, 0, 1, 2};
  const std::vector<warpcomb::dag::Node> targets{1, 2, 3, 3};
  const std::vector<double> durations{1, 5, 2, 1};

  warpcomb::Context context;
  const warpcomb::dag::Graph graph{.nodes = 4, .sources = sources, .targets = targets};
  const auto path = warpcomb::dag::best_paths<double>(context, graph, {.nodes = durations}).front();

  std::cout << path.length << '\n';
}
