// The distribution of a project's length above a tornado chart, as SVG.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace warpcomb::io {

struct RiskChart {
  struct Item {
    std::string name;
    double value = 0;
  };

  std::string title;
  std::string assumptions;
  std::string unit;  ///< It may be unknown.
  std::span<const double> sorted_lengths;
  std::vector<Item> marks{};          ///< Lengths to point out.
  std::vector<Item> sensitivities{};  ///< Of the tasks. The largest are drawn.
};

std::string draw_risk(RiskChart chart);

}  // namespace warpcomb::io
