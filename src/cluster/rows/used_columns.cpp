#include "cluster/rows/used_columns.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace warpcomb::cluster {

template <class T>
UsedColumns<T>::UsedColumns(const Points<T>& points, const Model& model)
    : points_(points), model_(model) {
  if (points.offsets == nullptr || model.in_feature_space()) return;
  const std::int32_t* end = points.indices + points.offsets[points.rows];
  std::vector<std::int32_t> places(points.columns);
  for (std::int64_t at = points.offsets[0]; at < points.offsets[points.rows]; ++at) {
    // The message about a flaw must name its own column.
    if (!(std::abs(points.data[at]) <= std::numeric_limits<T>::max() / 2)) return;
    places[points.indices[at]] = 1;
  }
  for (std::size_t first = 0; first < model.centres.size(); first += points.columns) {
    for (std::size_t j = 0; j < points.columns; ++j)
      places[j] |= model.centres[first + j] != 0 ? 1 : 0;
  }
  if (4 * static_cast<std::size_t>(std::ranges::count(places, 1)) > 3 * points.columns) return;
  for (std::size_t j = 0; j < points.columns; ++j) {
    if (places[j] == 0) continue;
    places[j] = static_cast<std::int32_t>(used_.size());
    used_.push_back(j);
  }
  indices_.resize(end - points.indices);
  for (std::int64_t at = points.offsets[0]; at < std::ssize(indices_); ++at)
    indices_[at] = places[points.indices[at]];
}

template <class T>
Points<T> UsedColumns<T>::points() const {
  Points<T> narrowed = points_;
  narrowed.columns = used_.size();
  narrowed.indices = indices_.data();
  return narrowed;
}

template <class T>
Model UsedColumns<T>::narrow() const {
  const Model& whole = model_;
  const auto pick = [&](const std::vector<double>& values) {
    std::vector<double> picked;
    for (std::size_t first = 0; first < values.size(); first += points_.columns) {
      for (const std::size_t j : used_) picked.push_back(values[first + j]);
    }
    return picked;
  };
  return {whole.kernel,
          whole.fuzziness,
          whole.gamma,
          whole.degree,
          whole.constant,
          pick(whole.mean),
          pick(whole.scale),
          whole.reach,
          pick(whole.centres),
          {},
          {},
          {},
          whole.classes,
          whole.owners};
}

template <class T>
Model UsedColumns<T>::widen(Model narrowed) const {
  const auto spread = [&](std::vector<double>& values, std::vector<double> whole, double absent) {
    whole.resize(values.size() / used_.size() * points_.columns, absent);
    for (std::size_t at = 0, first = 0; at < values.size(); first += points_.columns) {
      for (const std::size_t j : used_) whole[first + j] = values[at++];
    }
    values = std::move(whole);
  };
  spread(narrowed.mean, model_.mean, 0);
  spread(narrowed.scale, model_.scale, 1);
  spread(narrowed.centres, {}, 0);
  return narrowed;
}

template class UsedColumns<float>;
template class UsedColumns<double>;

}  // namespace warpcomb::cluster
