#include "cli/matrix/score_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "io/table/cell_value.hpp"
#include "warpcomb/io/models.hpp"

namespace warpcomb::cli {
namespace {

/// The curve of each point.
using Grouping = std::vector<std::size_t>;

/// In the order of their numbers, or else of their texts. The rarest share a curve, if they are
/// many.
Grouping group_by_text(io::Chart& chart, const std::vector<std::string_view>& cells) {
  using Key = std::pair<double, std::string_view>;
  const auto key_of = [](std::string_view cell) {
    const io::CellValue value = io::CellValue::of(cell);
    return Key{value.is_number() ? value.number : INFINITY, cell.empty() ? "NA" : cell};
  };
  std::map<Key, std::size_t> counts;
  for (const std::string_view cell : cells) ++counts[key_of(cell)];
  std::vector<std::pair<Key, std::size_t>> kept(counts.begin(), counts.end());
  if (kept.size() > io::kMaxNamedCurves) {
    std::ranges::stable_sort(kept, std::greater{}, [](const auto& each) { return each.second; });
    kept.resize(io::kMaxNamedCurves - 1);
    std::ranges::sort(kept);
  }
  std::map<Key, std::size_t> curves;
  for (const auto& [key, count] : kept) {
    curves[key] = chart.curves.size();
    chart.curves.push_back({std::string(key.second), {}, false});
  }
  if (kept.size() < counts.size())
    chart.curves.push_back(
        {fmt::format("{} others", counts.size() - kept.size()), {}, false, "#bbbbbb"});
  Grouping grouping;
  for (const std::string_view cell : cells)
    grouping.push_back(curves.try_emplace(key_of(cell), kept.size()).first->second);
  return grouping;
}

/// A measurement is cut into equally full ranges, in the colours of viridis.
Grouping group_by_column(io::Chart& chart, const std::vector<std::string_view>& cells) {
  constexpr std::array kShades{"#440154", "#3b528b", "#21918c", "#5ec962", "#d8c90f"};
  constexpr std::ptrdiff_t kMaxCodes = 12;
  std::vector<double> sorted;
  for (const std::string_view cell : cells) {
    const io::CellValue value = io::CellValue::of(cell);
    if (value.is_text()) return group_by_text(chart, cells);
    if (value.is_number()) sorted.push_back(value.number);
  }
  std::ranges::sort(sorted);
  std::vector<double> distinct;
  std::ranges::unique_copy(sorted, std::back_inserter(distinct));
  if (std::ssize(distinct) <= kMaxCodes) return group_by_text(chart, cells);
  std::vector<double> lows;
  for (std::size_t k = 0; k < kShades.size(); ++k) {
    const double low = sorted[k * sorted.size() / kShades.size()];
    if (lows.empty() || low > lows.back()) lows.push_back(low);
  }
  for (std::size_t k = 0; k < lows.size(); ++k) {
    const double high =
        k + 1 == lows.size() ? sorted.back() : std::ranges::lower_bound(sorted, lows[k + 1])[-1];
    chart.curves.push_back({fmt::format("{:.5g} to {:.5g}", lows[k], high), {}, false, kShades[k]});
  }
  if (sorted.size() < cells.size()) chart.curves.push_back({"NA", {}, false, "#bbbbbb"});
  Grouping grouping;
  for (const std::string_view cell : cells) {
    const double value = io::CellValue::of(cell).number;
    grouping.push_back(
        std::isnan(value) ? lows.size() : std::ranges::upper_bound(lows, value) - lows.begin() - 1);
  }
  return grouping;
}

/// Of the rows that were not left out.
std::vector<std::string_view> complete_cells(const io::DataTable& table,
                                             const std::vector<std::string>& cells) {
  std::vector<std::string_view> kept;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (table.is_complete[row]) kept.emplace_back(cells[row]);
  }
  return kept;
}

}  // namespace

io::Chart chart_scores(std::string_view title, const svd::Pca& pca,
                       const std::vector<double>& scores, const io::MatrixFile& file,
                       const Clusters* clusters) {
  constexpr std::size_t kMaxPoints = 10'000;
  constexpr std::size_t kMaxNamedPoints = 60;
  const std::vector<double> ratios = io::variance_ratios(pca);
  const auto label = [&](std::size_t i) {
    return fmt::format("PC{} ({:.1f}%)", i + 1, 100 * ratios[i]);
  };
  const std::size_t width = ratios.size();
  const std::size_t rows = scores.size() / width;
  const std::size_t shown = std::min(rows, kMaxPoints);
  io::Chart chart{shown == rows ? std::string(title)
                                : fmt::format("{} of {} of the {} rows", title, shown, rows),
                  label(0),
                  width > 1 ? label(1) : "row",
                  {}};
  std::vector<std::string_view> names;
  std::vector<std::string_view> colours;
  if (file.table && rows <= kMaxNamedPoints)
    names = complete_cells(*file.table, file.table->row_names);
  if (file.table) colours = complete_cells(*file.table, file.table->colours);
  for (std::size_t i = 0; i < shown && !colours.empty(); ++i)
    colours[i] = colours[i * rows / shown];
  colours.resize(std::min(colours.size(), shown));
  const Grouping grouping = colours.empty() ? Grouping() : group_by_column(chart, colours);
  if (file.table) chart.legend_title = file.table->colour_name;
  for (std::size_t k = 0; colours.empty() && k < (clusters != nullptr ? clusters->count : 1); ++k)
    chart.curves.push_back({clusters != nullptr ? fmt::format("cluster {}", k) : "", {}, false});
  // Where the colours are a column's, the shapes are the clusters'.
  const bool has_shapes = clusters != nullptr && !colours.empty() && clusters->count <= io::kShapes;
  for (std::size_t k = 0; has_shapes && k < clusters->count; ++k)
    chart.shape_names.push_back(fmt::format("cluster {}", k));
  for (std::size_t i = 0; i < shown; ++i) {
    const std::size_t row = i * rows / shown;
    io::ChartPoint point{scores[row * width],
                         width > 1 ? scores[row * width + 1] : static_cast<double>(row)};
    const auto cluster = clusters != nullptr ? static_cast<std::size_t>(clusters->labels[row]) : 0;
    if (clusters != nullptr) point.opacity = 0.3 + 0.65 * std::pow(clusters->memberships[row], 2);
    if (has_shapes) point.shape = cluster;
    if (!names.empty()) point.name = names[row];
    chart.curves[colours.empty() ? cluster : grouping[i]].points.push_back(std::move(point));
  }
  return chart;
}

}  // namespace warpcomb::cli
