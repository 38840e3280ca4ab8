#include "cluster/cases.hpp"

#include <cmath>

namespace warpcomb::test {

std::vector<double> Labelled::rows_at(const std::vector<std::size_t>& chosen) const {
  std::vector<double> picked;
  for (const std::size_t i : chosen)
    picked.insert(picked.end(), &values[i * columns], &values[i * columns] + columns);
  return picked;
}

Labelled make_blobs(std::size_t rows, std::size_t columns, std::size_t clusters, double spread) {
  std::mt19937_64 random(rows + columns);
  std::normal_distribution<float> normal;
  std::vector<float> centres(clusters * columns);
  for (float& value : centres) value = normal(random) * static_cast<float>(spread);
  Labelled data{columns};
  for (std::size_t at = 0; at < rows * columns; ++at)
    data.values.push_back(centres[at % centres.size()] + normal(random));
  for (std::size_t i = 0; i < rows; ++i)
    data.labels.push_back(static_cast<std::int32_t>(i % clusters));
  return data;
}

Labelled make_rings(std::size_t rows) {
  Labelled data = make_blobs(rows, 2, 2, 0);
  for (std::size_t at = 0; at < data.values.size(); ++at) {
    const std::size_t row = at / 2;
    const auto angle = static_cast<double>(row);
    data.values[at] = 0.05 * data.values[at] +
                      (row % 2 == 0 ? 1 : 0.4) * (at % 2 == 0 ? std::cos(angle) : std::sin(angle));
  }
  return data;
}

double adjusted_rand_index(const std::vector<std::int32_t>& a, const std::vector<std::int32_t>& b) {
  const auto pairs = [](const std::vector<std::int32_t>& x, const std::vector<std::int32_t>& y) {
    std::map<std::pair<int, int>, double> seen;
    double together = 0;
    for (std::size_t i = 0; i < x.size(); ++i) together += seen[{x[i], y[i]}]++;
    return together;
  };
  const auto size = static_cast<double>(a.size());
  const double by_chance = pairs(a, a) * pairs(b, b) / (size * (size - 1) / 2);
  return (pairs(a, b) - by_chance) / ((pairs(a, a) + pairs(b, b)) / 2 - by_chance);
}

testing::AssertionResult all_near(const std::vector<double>& got, const std::vector<double>& wanted,
                                  double bound) {
  if (got.size() != wanted.size())
    return testing::AssertionFailure() << got.size() << " values for " << wanted.size();
  for (std::size_t at = 0; at < got.size(); ++at) {
    if (!(std::abs(got[at] - wanted[at]) <= bound))
      return testing::AssertionFailure()
             << "value " << at << " is " << got[at] << ", off by " << got[at] - wanted[at];
  }
  return testing::AssertionSuccess();
}

template <class T>
Clustered run_cluster(Context& context, Route route, const Labelled& data,
                      const cluster::Options& options, bool classifies) {
  const std::size_t rows = data.rows();
  std::vector<T> stored(data.values.begin(), data.values.end());
  for (std::size_t at = 0; at < stored.size() && data.by_columns; ++at)
    stored[at] = static_cast<T>(data.values[at % rows * data.columns + at / rows]);
  std::vector<T> selves;
  for (std::size_t i = 0; i < rows && options.kernel == cluster::Kernel::precomputed; ++i)
    selves.push_back(stored[i * (rows + 1)]);
  const PlacedArray<T> values(context, route, stored);
  const PlacedArray<T> weights(context, route, {data.weights.begin(), data.weights.end()});
  const PlacedArray<T> diagonal(context, route, selves);
  cluster::Points<T> points{values.span().data, rows, data.columns};
  if (data.by_columns)
    points = {points.data, rows, data.columns, 1, std::ssize(stored) / points.row_stride};
  points.device = values.span().device;
  if (!data.weights.empty()) points.weights = weights.span().data;
  if (!selves.empty()) points.diagonal = diagonal.span().data;

  const cluster::Fit fit = classifies ? cluster::fit_classes(context, points, data.labels, options)
                                      : cluster::fit(context, points, options);
  const PlacedArray labels(context, route, std::vector<std::int32_t>(rows));
  const PlacedArray memberships(context, route, std::vector<T>(rows * fit.model.groups()));
  const double objective = cluster::assign<T>(context, fit.model, points,
                                              {labels.span(), memberships.span()}, options.method);
  const std::vector<T> shares = memberships.values();
  return {fit, labels.values(), {shares.begin(), shares.end()}, objective};
}

template Clustered run_cluster<float>(Context&, Route, const Labelled&, const cluster::Options&,
                                      bool);
template Clustered run_cluster<double>(Context&, Route, const Labelled&, const cluster::Options&,
                                       bool);

}  // namespace warpcomb::test
