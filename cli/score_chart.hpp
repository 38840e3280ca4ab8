#pragma once

#include <functional>

#include "io/chart.hpp"
#include "warpcomb/svd.hpp"

namespace warpcomb::cli {

/// A chart of rows on their first two principal components. `add` is given the chart and, for up to
/// 10,000 rows, each one's number and point.
io::Chart chart_scores(std::string_view title, const svd::Pca& pca,
                       const std::vector<double>& scores,
                       const std::function<void(io::Chart&, std::size_t, io::ChartPoint)>& add);

}  // namespace warpcomb::cli
