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
  double opacity = 0.55;  ///< In a curve that is not joined.
};

struct Curve {
  std::string name;
  std::vector<ChartPoint> points;
  bool is_joined = true;
};

struct Chart {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Curve> curves;
  /// Then a point at 0 shows as a triangle at the top of its error bar.
  bool y_is_logarithmic = false;
  bool x_is_whole = false;
};

/// Throws if `path` promises another kind of picture.
void check_chart_name(const std::string& path);

/// One below another.
std::string draw_charts(const std::vector<Chart>& charts);

struct Bar {
  std::string name;
  double start = 0;
  double finish = 0;
  double latest_finish = 0;
  bool is_marked = false;
};

std::string draw_gantt(const std::string& title, const std::vector<Bar>& bars);

}  // namespace warpcomb::io
