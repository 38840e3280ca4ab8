#include "cluster/strays.hpp"

#include <algorithm>
#include <numeric>

namespace warpcomb::cluster {
namespace {

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

double quantile(const std::vector<double>& values, const std::vector<double>& weights,
                double share) {
  std::vector<std::pair<double, double>> sorted;
  sorted.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) sorted.emplace_back(values[i], weights[i]);
  std::ranges::sort(sorted);
  double left = share * sum_of(weights) * (1 - 1e-12);
  for (const auto& [value, weight] : sorted) {
    left -= weight;
    if (left <= 0) return value;
  }
  return sorted.back().first;
}

double variance(const std::vector<double>& values, const std::vector<double>& weights) {
  const double total = sum_of(weights);
  const double mean =
      std::inner_product(values.begin(), values.end(), weights.begin(), 0.0) / total;
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i)
    sum += weights[i] * (values[i] - mean) * (values[i] - mean);
  return sum / total;
}

}  // namespace

// An outlier is five times as far from the median as 99% of the weight.
double share_without_outliers(const Sample& sample, const Model& model) {
  if (model.reach == 0) return 1;
  std::vector<std::vector<double>> columns(model.columns());
  for (std::size_t at = 0; at < sample.values.size(); ++at) {
    const std::size_t j = at % columns.size();
    columns[j].push_back(sample.values[at] / model.scale[j] / model.reach);
  }
  std::vector<double> squares(sample.size());
  for (std::vector<double>& column : columns) {
    const double median = quantile(column, sample.weights, 0.5);
    for (std::size_t i = 0; i < column.size(); ++i) squares[i] += std::pow(column[i] -= median, 2);
  }
  const double farthest = 25 * quantile(squares, sample.weights, 0.99);
  std::vector<double> kept = sample.weights;
  for (std::size_t i = 0; i < kept.size(); ++i) kept[i] = squares[i] > farthest ? 0 : kept[i];
  double with = 0;
  double without = 0;
  for (const std::vector<double>& column : columns) {
    with += variance(column, sample.weights);
    without += variance(column, kept);
  }
  return std::isnormal(model.gamma * with / without) ? without / with : 1;
}

double share_of_strays(const Ruler& ruler, const std::vector<double>& centres) {
  constexpr double kLevelledOff = 0.85;
  const Sample& sample = ruler.sample();
  const std::size_t columns = sample.values.size() / sample.size();
  std::vector<double> strays = sample.weights;
  for (std::size_t at = 0; at < centres.size(); at += columns) {
    for (std::size_t i = 0; const double distance : ruler.from_points(&centres[at], 1))
      strays[i++] *= distance > kLevelledOff ? 1 : 0;
  }
  return sum_of(strays) / sum_of(sample.weights);
}

}  // namespace warpcomb::cluster
