#include "io/svg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "io/table.hpp"

namespace warpcomb::io::svg {
namespace {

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

}  // namespace

std::string page(double height, const std::string& body) {
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {0} {1}\" width=\"{0}\" "
      "height=\"{1}\" font-family=\"sans-serif\" font-size=\"13\">\n"
      "<rect width=\"{0}\" height=\"{1}\" fill=\"white\"/>\n{2}</svg>\n",
      kWidth, height, body);
}

std::string text(double x, double y, std::string_view anchor, std::string_view words,
                 std::string_view more) {
  // By way of JSON, bytes that are not UTF-8 become U+FFFD.
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\"{}>{}</text>\n", x, y,
                     anchor, more,
                     escape(nlohmann::json::parse(json_string(words)).get<std::string>()));
}

std::string line(double x1, double y1, double x2, double y2, std::string_view colour) {
  return fmt::format("<path d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\" stroke=\"{}\"/>\n", x1, y1, x2, y2,
                     colour);
}

Axis::Axis(double low, double high, double least_step) {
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

double Axis::place(double value, double from, double to) const {
  return from + (to - from) * std::clamp((value / step - static_cast<double>(first)) /
                                             static_cast<double>(last - first),
                                         0.0, 1.0);
}

}  // namespace warpcomb::io::svg
