#include "score_chart.hpp"

#include <fmt/format.h>

#include "io/pca_model.hpp"

namespace warpcomb::cli {

io::Chart chart_scores(std::string_view title, const svd::Pca& pca,
                       const std::vector<double>& scores,
                       const std::function<void(io::Chart&, std::size_t, io::ChartPoint)>& add) {
  constexpr std::size_t kMostPoints = 10'000;
  const std::vector<double> ratios = io::variance_ratios(pca);
  const auto label = [&](std::size_t i) {
    return fmt::format("PC{} ({:.1f}%)", i + 1, 100 * ratios[i]);
  };
  const std::size_t width = ratios.size();
  const std::size_t rows = scores.size() / width;
  const std::size_t shown = std::min(rows, kMostPoints);
  io::Chart chart{shown == rows ? std::string(title)
                                : fmt::format("{} of {} of the {} rows", title, shown, rows),
                  label(0),
                  width > 1 ? label(1) : "row",
                  {}};
  for (std::size_t i = 0; i < shown; ++i) {
    const std::size_t row = i * rows / shown;
    add(chart, row,
        {scores[row * width], width > 1 ? scores[row * width + 1] : static_cast<double>(row)});
  }
  return chart;
}

}  // namespace warpcomb::cli
