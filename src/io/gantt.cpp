#include <fmt/format.h>

#include <algorithm>

#include "io/chart.hpp"
#include "io/svg.hpp"

namespace warpcomb::io {
namespace {

constexpr double kLeft = 190;
constexpr double kRight = svg::kWidth - 30;
constexpr double kTop = 68;
constexpr double kPitch = 18;
constexpr const char* kMarked = "#d55e00";

std::string shorten(const std::string& name) {
  std::size_t end = 24;
  if (name.size() <= end) return name;
  while (end != 0 && (name[end] & 0xC0) == 0x80) --end;  // Not within a character.
  return name.substr(0, end) + "\u2026";
}

}  // namespace

std::string draw_gantt(const std::string& title, const std::vector<Bar>& bars) {
  std::vector<double> times{0};
  for (const Bar& bar : bars) times.insert(times.end(), {bar.start, bar.finish, bar.latest_finish});
  const auto [low, high] = std::ranges::minmax(times);
  const svg::Axis axis(low, high, (high - low) / 8);
  const double bottom = kTop + kPitch * static_cast<double>(bars.size());
  std::string body = svg::text(svg::kWidth / 2, 26, "middle", title, " font-size=\"15\"") +
                     svg::text(svg::kWidth / 2, bottom + 24, "middle",
                               "The path is orange. A grey line shows how late a task may finish.");
  for (long tick = axis.first; tick <= axis.last; ++tick) {
    const double value = static_cast<double>(tick) * axis.step;
    const double x = axis.place(value, kLeft, kRight);
    body += svg::line(x, kTop, x, bottom, "#ddd") +
            svg::text(x, kTop - 8, "middle", fmt::format("{:g}", value));
  }
  std::string corners;
  for (double y = kTop + kPitch / 2; const Bar& bar : bars) {
    const double left = axis.place(std::min(bar.start, bar.finish), kLeft, kRight);
    const double right = axis.place(std::max(bar.start, bar.finish), kLeft, kRight);
    body += svg::text(kLeft - 8, y + 4, "end", shorten(bar.name)) +
            svg::line(right, y, axis.place(bar.latest_finish, kLeft, kRight), y, "#888") +
            fmt::format(
                "<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"12\" fill=\"{}\"/>\n",
                left - 1, y - 6, right - left + 2, bar.is_marked ? kMarked : "#0072b2");
    if (bar.is_marked) corners += fmt::format("{0:.1f},{2:.1f} {1:.1f},{2:.1f} ", left, right, y);
    y += kPitch;
  }
  body += fmt::format("<polyline points=\"{}\" fill=\"none\" stroke=\"{}\"/>\n", corners, kMarked);
  return svg::page(bottom + 40, body);
}

}  // namespace warpcomb::io
