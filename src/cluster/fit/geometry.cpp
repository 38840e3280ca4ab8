#include "cluster/fit/geometry.hpp"

#include <algorithm>

namespace warpcomb::cluster {

template <class T>
Geometry<T>::Geometry(Engine<T>& engine, const Model& model, const std::vector<double>& typical,
                      const std::vector<Extent>& extents)
    : engine_(engine), metric_{.kernel = model.kernel, .degree = model.degree} {
  if (model.kernel == Kernel::precomputed) return;
  // The rows' plain distances choose their neighbours. Those between features need no factor.
  if (model.kernel == Kernel::neighbours) metric_.kernel = Kernel::linear;
  const double unit = unit_ = choose_unit(model, extents);
  for (const double scale : model.scale) scale_.push_back(static_cast<T>(unit / scale));
  const std::size_t padded = round_up<std::size_t>(shift_.size(), 4);
  std::vector<T> all(4 * padded);
  std::ranges::copy(shift_, &all[0]);
  std::ranges::copy(scale_, &all[padded]);
  std::fill_n(&all[3 * padded], shift_.size(), 1);
  metric_.shift = (placed_ = engine.template place<T>(all)).get();
  metric_.scale = metric_.shift + padded;
  if (model.kernel == Kernel::linear) {
    factor_ = 1 / unit / unit;
  } else if (model.kernel == Kernel::gaussian) {
    // Below the least, the kernel is linear to within rounding.
    constexpr double kLeast = sizeof(T) == 4 ? 0x1p-80 : 0x1p-120;
    const double gamma = model.gamma / unit / unit;
    metric_.gamma = static_cast<T>(std::clamp<double>(gamma, kLeast, Metric<T>::kFarthest));
    factor_ = 2 * std::min(gamma / kLeast, 1.0);
  } else if (model.kernel == Kernel::polynomial) {
    settle_polynomial(model, typical, unit);
  }
}

template <class T>
double Geometry<T>::choose_unit(const Model& model, const std::vector<Extent>& extents) {
  constexpr double kLargest = std::numeric_limits<T>::max() / 2;
  double reach = model.reach;
  double most = DBL_MAX;
  for (std::size_t j = 0; j < extents.size(); ++j) {
    const auto [low, median, high] = extents[j];
    if (std::max(-low, high) > kLargest)
      throw Error("a prototype is beyond the range of the rows' type");
    shift_.push_back(static_cast<T>(median));
    reach = std::max(reach, std::max(high - shift_[j], shift_[j] - low) / model.scale[j]);
    most = std::min(most, kLargest * model.scale[j]);
  }
  return std::ldexp(
      1.0, std::min(reach == 0 ? 0 : 20 - std::ilogb(std::min(reach, DBL_MAX)), std::ilogb(most)));
}

/// Divides the kernel's root by its largest typical value, so that its powers stay in range.
template <class T>
void Geometry<T>::settle_polynomial(const Model& model, const std::vector<double>& typical,
                                    double unit) {
  mean_ = model.mean;
  for (const double scale : model.scale) root_.push_back(std::sqrt(model.gamma) / scale);
  const auto columns = static_cast<std::uint32_t>(root_.size());
  const Rows<double> rows{typical.data(), typical.size() / columns, columns};
  double largest = model.gamma * model.reach * model.reach;
  for (std::uint64_t i = 0; i < rows.count; ++i)
    largest = std::max(largest, squared_length(rows, i, mean_.data(), root_.data()));
  largest = largest + model.constant == 0 ? 1 : largest + model.constant;
  for (double& root : root_) root /= std::sqrt(largest);
  constant_ = model.constant / largest;
  metric_.gamma = static_cast<T>(model.gamma / largest / unit / unit);
  factor_ = std::pow(largest, model.degree);
  if (!std::isnormal(factor_) || !std::isnormal(metric_.gamma))
    throw Error(
        "the polynomial kernel is out of range: standardize, or change its gamma or degree");
}

template <class T>
Metric<T> Geometry<T>::metric_within() const {
  Metric<T> within = metric_;
  const std::ptrdiff_t padded = metric_.scale - metric_.shift;
  within.shift += 2 * padded;
  within.scale += 2 * padded;
  return within;
}

template <class T>
std::vector<T> Geometry<T>::frame(const Rows<T>& rows,
                                  const std::vector<std::uint64_t>& chosen) const {
  constexpr T kFarthest = Metric<T>::kFarthest;
  std::vector<T> values =
      engine_.fetch(engine_.gather(rows, chosen).get(), chosen.size() * rows.columns);
  for (T* row = values.data(); row != values.data() + values.size(); row += rows.columns) {
    for (std::size_t j = 0; j < rows.columns; ++j) {
      row[j] = std::clamp((row[j] - static_cast<T>(shift_[j])) * static_cast<T>(scale_[j]),
                          -kFarthest, kFarthest);
    }
  }
  return values;
}

template <class T>
Array<T> Geometry<T>::place_centres(const std::vector<double>& centres) const {
  std::vector<T> framed(centres.size());
  for (std::size_t at = 0; at < centres.size(); at += shift_.size()) {
    for (std::size_t j = 0; j < shift_.size(); ++j)
      framed[at + j] = static_cast<T>((centres[at + j] - shift_[j]) * scale_[j]);
  }
  return engine_.template place<T>(framed);
}

template <class T>
std::vector<double> Geometry<T>::fetch_centres(const T* centres, std::size_t count) const {
  const std::vector<T> framed = engine_.fetch(centres, count * shift_.size());
  std::vector<double> values(framed.size());
  for (std::size_t at = 0; at < values.size(); at += shift_.size()) {
    for (std::size_t j = 0; j < shift_.size(); ++j)
      values[at + j] = shift_[j] + framed[at + j] / scale_[j];
  }
  return values;
}

template <class T>
std::vector<double> Geometry<T>::means(const Rows<T>& rows, const Rows<T>& coefficients) const {
  std::vector<double> values;
  const Array<double> shift = engine_.template place<double>(shift_);
  for (const Tally& tally : engine_.tally(rows.count, coefficients.columns * shift_.size(),
                                          AddMeans<T>{rows, coefficients, shift.get()})) {
    values.push_back(shift_[values.size() % shift_.size()] +
                     (tally.sums[1] == 0 ? 0 : tally.sums[0] / tally.sums[1]));
  }
  return values;
}

template <class T>
void Geometry<T>::add_selves(Held<T>& rows) const {
  rows.selves = nullptr;
  if (metric_.kernel == Kernel::precomputed) {
    const Rows<T> diagonal{rows.data, 1, rows.columns, 0, rows.row_stride + rows.column_stride};
    rows.selves = rows.keep(engine_.gather(diagonal, {0}));
  } else if (metric_.kernel == Kernel::polynomial) {
    const Array<T> selves = engine_.template make<T>(rows.count);
    engine_.apply(
        rows.count, 1,
        FindSelves<T>{rows, engine_.template place<double>(mean_).get(),
                      engine_.template place<double>(root_).get(), constant_, selves.get()});
    rows.selves = rows.keep(selves);
  }
}

template <class T>
Held<T> Geometry<T>::hold(const std::vector<double>& values, std::size_t count) const {
  Held<T> rows{{nullptr, count, static_cast<std::uint32_t>(values.size() / count)}};
  rows.data = rows.keep(engine_.template place<T>(values));
  add_selves(rows);
  return rows;
}

template <class T>
void Geometry<T>::multiply(Rows<T> anchors, const Rows<T>& coefficients, const Rows<T>& targets,
                           double* products, bool takes_roots) const {
  if (metric_.kernel == Kernel::precomputed) anchors.columns = 0;
  engine_.run({.job = Job::multiply,
               .metric = metric_,
               .rows = anchors,
               .targets = targets,
               .payload = coefficients,
               .takes_roots = takes_roots},
              products);
}

template class Geometry<float>;
template class Geometry<double>;

}  // namespace warpcomb::cluster
