#include "cluster/init/default_gamma.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace warpcomb::cluster {
namespace {

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// The least value up to which the weights make that share of their sum.
double quantile(const std::vector<double>& values, const std::vector<double>& weights,
                double share) {
  struct Weighed {
    double value;
    double weight;
  };
  std::vector<Weighed> all(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) all[i] = {values[i], weights[i]};
  double left = share * sum_of(weights) * (1 - 1e-12);
  std::span<Weighed> open = all;
  while (open.size() > 1) {
    const std::span lower = open.first(open.size() / 2);
    std::ranges::nth_element(open, open.begin() + std::ssize(lower), {}, &Weighed::value);
    double weight = 0;
    for (const Weighed& each : lower) weight += each.weight;
    open = left <= weight ? lower : open.subspan(lower.size());
    if (left > weight) left -= weight;
  }
  return open[0].value;
}

/// The sum over the columns, in units of the model's reach.
template <class T>
double variance(Engine<T>& engine, const PlacedSample<T>& sample, const Model& model,
                const std::vector<double>& weights) {
  std::vector<double> shift;
  std::vector<double> scale;
  for (std::size_t j = 0; j < model.columns(); ++j) {
    shift.push_back(sample.extents[j].median);
    scale.push_back(std::min(1 / model.scale[j] / model.reach, DBL_MAX));
  }
  Held<T> rows = sample.placed;
  rows.weights = rows.keep(engine.template place<T>(weights));
  const double total = sum_of(weights);
  double sum = 0;
  for (const Tally& column : moments(engine, rows, shift, scale))
    sum += column.sums[1] / total - std::pow(column.sums[0] / total, 2);
  return sum;
}

}  // namespace

// An outlier is five times as far from the median as 95% of the weight.
template <class T>
double share_without_outliers(Engine<T>& engine, const PlacedSample<T>& sample, Model model) {
  if (model.reach == 0) return 1;
  model.kernel = Kernel::linear;
  const Geometry<T> geometry(engine, model, {}, sample.extents);
  const Rows<T> median{geometry.metric_within().shift, 1, sample.placed.columns};
  std::vector<double> squares;
  for (const Leaders& row : engine.find_leaders(
           {Job::assign, geometry.metric(), sample.placed, median, Fuzzifier<T>::crisp()}))
    squares.push_back(row.distance);
  const double farthest = 25 * quantile(squares, sample.weights, 0.95);
  std::vector<double> kept = sample.weights;
  for (std::size_t i = 0; i < kept.size(); ++i) kept[i] = squares[i] > farthest ? 0 : kept[i];
  if (kept == sample.weights) return 1;
  const double share =
      variance(engine, sample, model, kept) / variance(engine, sample, model, sample.weights);
  return share > 0 && std::isnormal(model.gamma / share) ? share : 1;
}

template double share_without_outliers(Engine<float>&, const PlacedSample<float>&, Model);
template double share_without_outliers(Engine<double>&, const PlacedSample<double>&, Model);

double uncovered_share(const Sample& sample, const std::vector<Leaders>& leaders) {
  double uncovered = 0;
  for (std::size_t i = 0; i < leaders.size(); ++i)
    uncovered += leaders[i].distance > kLevelledOff ? sample.weights[i] : 0;
  return uncovered / sum_of(sample.weights);
}

}  // namespace warpcomb::cluster
