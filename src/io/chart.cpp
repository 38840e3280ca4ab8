#include "io/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "io/numbers.hpp"
#include "warpcomb/error.hpp"

namespace warpcomb::io {
namespace {

constexpr double kWidth = 720;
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

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '&' || c == '<' || c == '>') {
      escaped += fmt::format("&#{};", int{c});
    } else {
      escaped += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return escaped;
}

std::string text(double x, double y, std::string_view anchor, std::string_view words,
                 std::string_view more = "") {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\"{}>{}</text>\n", x, y,
                     anchor, more, escape(words));
}

std::string line(double x1, double y1, double x2, double y2, std::string_view colour) {
  return fmt::format("<path d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\" stroke=\"{}\"/>\n", x1, y1, x2, y2,
                     colour);
}

/// Ticks at first * step, and so on up to last * step.
struct Axis {
  Axis(double low, double high, double least_step) {
    constexpr double kMostTicks = 12;
    const double span = high - low > 1e-9 * std::abs(high) && high - low > 1e-290
                            ? high - low
                            : std::max(1.0, std::abs(high));
    const double rough = std::max(least_step, span / kMostTicks);
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    for (const double factor : {10, 5, 2, 1}) {
      if (factor * decade >= rough * 0.999) step = factor * decade;
    }
    first = static_cast<long>(std::floor(low / step + 1e-6));
    last = std::max(first + 1, static_cast<long>(std::ceil(high / step - 1e-6)));
  }

  [[nodiscard]] double place(double value, double from, double to) const {
    return from + (to - from) * std::clamp((value / step - static_cast<double>(first)) /
                                               static_cast<double>(last - first),
                                           0.0, 1.0);
  }

  double step = 1;
  long first;
  long last;
};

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
  const std::size_t height = static_cast<std::size_t>(kHeight) * charts.size();
  std::string svg = fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {0} {1}\" width=\"{0}\" "
      "height=\"{1}\" "
      "font-family=\"sans-serif\" font-size=\"13\">\n<rect width=\"{0}\" height=\"{1}\" "
      "fill=\"white\"/>\n",
      static_cast<int>(kWidth), height);
  for (std::size_t i = 0; i < charts.size(); ++i) {
    svg += fmt::format("<g transform=\"translate(0 {})\">\n{}</g>\n", i * height / charts.size(),
                       draw_chart(charts[i]));
  }
  return svg + "</svg>\n";
}

}  // namespace warpcomb::io
