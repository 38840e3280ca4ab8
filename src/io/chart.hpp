// Charts, as SVG.
#pragma once

#include <string>
#include <vector>

namespace warpcomb::io {

struct ChartPoint {
  double x = 0;
  double y = 0;
  double low = y;  ///< The ends of its error bar.
  double high = y;
};

struct Curve {
  std::string name;
  std::vector<ChartPoint> points;
};

struct Chart {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Curve> curves;
};

/// Throws if `path` promises another kind of picture.
void check_chart_name(const std::string& path);

/// With a logarithmic y axis. A point at 0 shows as a triangle at the top of its error bar.
std::string draw_log_chart(const Chart& chart);

}  // namespace warpcomb::io
