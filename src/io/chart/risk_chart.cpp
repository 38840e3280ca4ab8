#include "io/chart/risk_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/chart/svg.hpp"

namespace warpcomb::io {
namespace {

constexpr double kRiskWidth = 600;
constexpr double kCurveTop = 120;
constexpr double kCurveBottom = 340;
constexpr double kTornadoTop = 430;
constexpr double kTornadoPitch = 20;

std::string rectangle(double x, double y, double width, double height, std::string_view colour) {
  return fmt::format(
      "<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" fill=\"{}\"/>\n", x, y,
      width, height, colour);
}

/// A histogram, under the share of scenarios that have finished.
std::string draw_distribution(const RiskChart& chart, double left) {
  constexpr std::size_t kBins = 60;
  const std::span<const double> lengths = chart.sorted_lengths;
  // A long tail would squeeze the rest.
  double low = lengths.front();
  double high = lengths[lengths.size() - 1 - lengths.size() / 1000];
  for (const RiskChart::Item& mark : chart.marks) {
    low = std::min(low, mark.value);
    high = std::max(high, mark.value);
  }
  const svg::Axis axis(low, high, (high - low) / 10);
  const auto across = [&](double length) { return axis.place(length, left, left + kRiskWidth); };
  const auto up = [](double share) { return std::lerp(kCurveBottom, kCurveTop, share); };
  std::string body;
  for (int percent = 0; percent <= 100; percent += 25) {
    body += svg::line(left, up(percent / 100.0), left + kRiskWidth, up(percent / 100.0), "#ddd");
    body += svg::text(left - 8, up(percent / 100.0) + 4, "end", fmt::format("{}%", percent));
  }
  for (long tick = axis.first; tick <= axis.last; ++tick) {
    const double value = static_cast<double>(tick) * axis.step;
    body += svg::text(across(value), kCurveBottom + 18, "middle", fmt::format("{:g}", value));
  }
  std::vector<double> counts(kBins);
  for (const double length : lengths) {
    const double place = std::max(0.0, (across(length) - left) / kRiskWidth);
    if (place <= 1) ++counts[std::min(kBins - 1, static_cast<std::size_t>(place * kBins))];
  }
  const double tallest = std::max(1.0, std::ranges::max(counts));
  std::string curve = fmt::format("M{:.1f} {}", left, kCurveBottom);
  double finished = 0;
  for (double x = left; const double count : counts) {
    body += rectangle(x, up(0.9 * count / tallest), kRiskWidth / kBins - 1,
                      kCurveBottom - up(0.9 * count / tallest), "#a6cbe3");
    finished += count / static_cast<double>(lengths.size());
    curve += fmt::format("L{:.1f} {:.1f}", x += kRiskWidth / kBins, up(finished));
  }
  body +=
      fmt::format("<path d=\"{}\" fill=\"none\" stroke=\"#0072b2\" stroke-width=\"2\"/>\n", curve);
  // Each name has a line of its own, and those on the right the lower ones, so no stroke crosses
  // one.
  for (double y = kCurveTop - 16 * static_cast<double>(chart.marks.size()) + 8;
       const auto& [name, value] : chart.marks) {
    body += svg::line(across(value), y - 10, across(value), kCurveBottom, "#d55e00");
    body += svg::text(across(value) + 4, y, "start", name);
    y += 16;
  }
  return body +
         svg::text(left + kRiskWidth / 2, kCurveBottom + 38, "middle",
                   fmt::format("the project's length{}; the curve is the chance to finish by then",
                               chart.unit.empty() ? "" : ", in " + chart.unit));
}

}  // namespace

std::string draw_risk(RiskChart chart) {
  constexpr std::size_t kMaxTasks = 15;
  constexpr std::size_t kLongestName = 36;
  std::vector<RiskChart::Item>& tasks = chart.sensitivities;
  std::erase_if(tasks, [](const RiskChart::Item& task) { return task.value == 0; });
  std::ranges::stable_sort(tasks, std::greater{},
                           [](const RiskChart::Item& task) { return std::abs(task.value); });
  tasks.resize(std::min(tasks.size(), kMaxTasks));
  std::ranges::sort(chart.marks, {}, &RiskChart::Item::value);
  std::vector<std::string> names(tasks.size());
  std::ranges::transform(tasks, names.begin(), &RiskChart::Item::name);
  names = svg::shorten_all(std::move(names), kLongestName);
  double left = 60;
  for (const std::string& name : names) left = std::max(left, svg::width_of(name) + 24);

  std::string body = svg::text(left, 22, "start", chart.title, " font-size=\"15\"") +
                     svg::text(left, 42, "start", chart.assumptions, " fill=\"#555\"") +
                     draw_distribution(chart, left);
  if (!tasks.empty())
    body += svg::text(left, kTornadoTop - 14, "start",
                      "Sensitivity: the correlation of a task's duration with the length",
                      " font-size=\"15\"");
  double low = 0;
  for (const RiskChart::Item& task : tasks) low = std::min(low, task.value);
  const auto across = [&](double value) {
    return left + (kRiskWidth - 50) * (value - low) / (std::abs(tasks[0].value) - low);
  };
  double y = kTornadoTop;
  for (std::size_t i = 0; i < tasks.size(); ++i, y += kTornadoPitch) {
    const double value = tasks[i].value;
    body += svg::text(left - 8, y + 12, "end", names[i]);
    body += rectangle(across(std::min(value, 0.0)), y + 1, std::abs(across(value) - across(0)), 14,
                      value < 0 ? "#d55e00" : "#0072b2");
    body +=
        svg::text(across(std::max(value, 0.0)) + 6, y + 12, "start", fmt::format("{:.2f}", value));
  }
  return svg::page(left + std::max(kRiskWidth + 150, svg::width_of(chart.assumptions)), y + 10,
                   body);
}

}  // namespace warpcomb::io
