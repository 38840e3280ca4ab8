#include "io/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "io/numbers.hpp"
#include "io/svg.hpp"
#include "warpcomb/error.hpp"

namespace warpcomb::io {
namespace {

using svg::Axis, svg::kWidth, svg::line, svg::text;

constexpr double kHeight = 480;
constexpr double kLeft = 72;
constexpr double kRight = kWidth - 24;
constexpr double kTop = 44;
constexpr double kBottom = kHeight - 56;
// Okabe and Ito's, which colour-blind readers can tell apart.
constexpr std::array kColours{"#0072b2", "#d55e00", "#56b4e9", "#e69f00", "#009e73", "#cc79a7"};

/// After those, hues a golden angle apart.
std::string colour_of(std::size_t curve) {
  if (curve < kColours.size()) return kColours[curve];
  std::string colour = "#";
  for (const double third : {0.0, 2.094, 4.189}) {
    const double wave = std::cos(2.4 * static_cast<double>(curve) + third);
    colour += fmt::format("{:02x}", std::lround((curve % 2 == 0 ? 90 : 140) + 85 * wave));
  }
  return colour;
}

struct Plane {
  [[nodiscard]] double across(double value) const { return x.place(value, kLeft, kRight); }
  [[nodiscard]] double up(double value) const {
    return y.place(is_logarithmic ? std::log10(value) : value, kBottom, kTop);
  }

  Axis x;
  Axis y;
  bool is_logarithmic;
};

Plane fit(const Chart& chart) {
  const bool logarithmic = chart.y_is_logarithmic;
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Curve& curve : chart.curves) {
    for (const ChartPoint& point : curve.points) {
      xs.push_back(point.x);
      for (const double y : {point.y, point.high}) {
        if (y > 0 || !logarithmic) ys.push_back(logarithmic ? std::log10(y) : y);
      }
    }
  }
  if (ys.empty()) return {{0, 1, 0}, {0, 1, 1}, logarithmic};
  const auto [left, right] = std::ranges::minmax(xs);
  const auto [low, high] = std::ranges::minmax(ys);
  return {{left, right, chart.x_is_whole ? 1.0 : 0.0},
          {low, high, logarithmic ? 1.0 : 0.0},
          logarithmic};
}

std::string draw_grid(const Plane& plane) {
  std::string svg;
  for (long tick = plane.x.first; tick <= plane.x.last; ++tick) {
    const double value = static_cast<double>(tick) * plane.x.step;
    const double x = plane.across(value);
    svg += line(x, kTop, x, kBottom, "#ddd") +
           text(x, kBottom + 18, "middle", fmt::format("{:g}", value));
  }
  for (long tick = plane.y.first; tick <= plane.y.last; ++tick) {
    const double value = static_cast<double>(tick) * plane.y.step;
    const double y = plane.y.place(value, kBottom, kTop);
    const std::string power = tick == 0 ? "1" : fmt::format("1e{}", std::lround(value));
    svg += line(kLeft, y, kRight, y, "#ddd") +
           text(kLeft - 8, y + 4, "end", plane.is_logarithmic ? power : fmt::format("{:g}", value));
  }
  return svg;
}

std::string draw_curve(const Plane& plane, const Curve& curve, std::string_view colour) {
  std::vector<ChartPoint> points = curve.points;
  std::ranges::sort(points, {}, &ChartPoint::x);
  std::string svg;
  std::string corners;
  for (const ChartPoint& point : points) {
    const double x = plane.across(point.x);
    if (!curve.is_joined) {
      svg += fmt::format(
          "<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"2.5\" fill=\"{}\" opacity=\"{:.2f}\"/>\n", x,
          plane.up(point.y), colour, point.opacity);
    } else if (point.y > 0 || !plane.is_logarithmic) {
      corners += fmt::format("{:.1f},{:.1f} ", x, plane.up(point.y));
      svg += line(x, plane.up(point.low), x, plane.up(point.high), colour);
      svg += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"3\" fill=\"{}\"/>\n", x,
                         plane.up(point.y), colour);
    } else if (point.high > 0) {
      svg += fmt::format("<path d=\"M{:.1f} {:.1f}h8l-4 7z\" fill=\"none\" stroke=\"{}\"/>\n",
                         x - 4, plane.up(point.high), colour);
    }
  }
  return svg +
         fmt::format("<polyline points=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"1.5\"/>\n",
                     corners, colour);
}

std::string draw_chart(const Chart& chart) {
  const Plane plane = fit(chart);
  std::string svg;
  svg += text(kWidth / 2, 26, "middle", chart.title, " font-size=\"15\"");
  svg += text((kLeft + kRight) / 2, kHeight - 14, "middle", chart.x_label);
  svg += text(-(kTop + kBottom) / 2, 20, "middle", chart.y_label, " transform=\"rotate(-90)\"");
  svg += draw_grid(plane);
  for (std::size_t i = 0; i < chart.curves.size(); ++i) {
    const std::string colour = colour_of(i);
    const double y = kBottom - 18 * static_cast<double>(chart.curves.size() - i);
    svg += draw_curve(plane, chart.curves[i], colour);
    if (chart.curves[i].name.empty()) continue;
    svg += line(kLeft + 12, y, kLeft + 36, y, colour) +
           text(kLeft + 42, y + 4, "start", chart.curves[i].name);
  }
  return svg;
}

}  // namespace

void check_chart_name(const std::string& path) {
  for (const std::string_view other : {"png", "jpg", "jpeg", "gif", "pdf", "eps"}) {
    if (extension_of(path) == other)
      throw Error("cannot write " + path + ": a plot is SVG, so name it .svg");
  }
}

std::string draw_charts(const std::vector<Chart>& charts) {
  std::string body;
  double height = 0;
  for (const Chart& chart : charts) {
    body += fmt::format("<g transform=\"translate(0 {})\">\n{}</g>\n", height, draw_chart(chart));
    height += kHeight;
  }
  return svg::page(height, body);
}

}  // namespace warpcomb::io
