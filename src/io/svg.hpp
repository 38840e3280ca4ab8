// What the charts are made of.
#pragma once

#include <string>
#include <string_view>

namespace warpcomb::io::svg {

inline constexpr double kWidth = 720;

/// A whole picture around `body`.
std::string page(double height, const std::string& body);
std::string text(double x, double y, std::string_view anchor, std::string_view words,
                 std::string_view more = "");
std::string line(double x1, double y1, double x2, double y2, std::string_view colour);

/// Ticks at first * step, and so on up to last * step.
struct Axis {
  Axis(double low, double high, double least_step);

  [[nodiscard]] double place(double value, double from, double to) const;

  double step = 1;
  long first;
  long last;
};

}  // namespace warpcomb::io::svg
