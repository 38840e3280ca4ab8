#include <iostream>
#include <warpcomb/cluster.hpp>

int main() {
  const std::vector<float> values{0, 0, 9, 9, 0, 1, 9, 8};
  std::vector<std::int32_t> labels(4);

  warpcomb::Context context;
  const warpcomb::cluster::Points<float> points{.data = values.data(), .rows = 4, .columns = 2};
  const warpcomb::cluster::Fit fit = warpcomb::cluster::fit(context, points, {.clusters = 2});
  warpcomb::cluster::assign<float>(context, fit.model, points, {labels, {}});

  for (const std::int32_t label : labels) std::cout << label;
  std::cout << '\n';
}
