// From samples, or from any factor with their scatter matrix, to a model: the features' scales, the
// components to keep, and the variances that are only rounding.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/constant_column.hpp"
#include "svd/pca/components.hpp"

namespace warpcomb::svd {
namespace {

struct Weights {
  std::vector<double> each;
  /// The variance that rounding alone can give each feature. It is a small share of the feature's
  /// own, or else that counts as constant, and so it cannot swamp the components that it is in.
  std::vector<double> noise;
};

/// What gives the features the scale that the model asks for. `mean` has their scale. Fills in the
/// model's mean, scale and total variance.
Weights weigh(const Features& features, const std::vector<double>& mean, bool is_single,
              bool standardize, Pca& model) {
  Weights weights;
  const auto count = static_cast<double>(model.samples);
  for (std::size_t j = 0; j < mean.size(); ++j) {
    const double scale = features.scale[j];
    const double deviation = std::sqrt(features.squares[j] / count);
    // A float's last digits may be data, as in a date. Only standardizing would magnify them.
    const bool is_constant =
        (is_single && standardize ? is_constant_column<float>
                                  : is_constant_column<double>)(mean[j], deviation, model.samples);
    model.mean.push_back(mean[j] / scale);
    model.scale.push_back(standardize && !is_constant ? deviation / scale : 1);
    const double weight = is_constant ? 0 : 1 / (standardize ? deviation : scale);
    const double variance = square(deviation * weight) * count / (count - 1);
    model.total_variance += variance;
    weights.each.push_back(weight);
    weights.noise.push_back(variance * square(32 * kEpsilon<double>) +
                            square(mean[j] * weight * kEpsilon<double>));
  }
  if (!std::isfinite(model.total_variance) ||
      (model.total_variance < std::numeric_limits<double>::min() &&
       std::ranges::max(weights.each) != 0)) {
    throw Error("the variance is beyond the range of float64: standardize or rescale the data");
  }
  return weights;
}

void check(std::size_t rows, std::size_t columns, const PcaOptions& options) {
  if (rows < 2 || columns < 1)
    throw Error(
        fmt::format("PCA needs at least 2 rows and 1 column, not {} and {}", rows, columns));
  if (options.components > std::min(rows, columns)) {
    throw Error(fmt::format("{} rows of {} columns have at most {} components, not {}", rows,
                            columns, std::min(rows, columns), options.components));
  }
  if (!(options.fraction >= 0 && options.fraction < 1) ||
      (options.fraction != 0 && options.components != 0)) {
    throw Error(fmt::format("give a number of components, or a fraction between 0 and 1, not {}",
                            options.fraction));
  }
  const auto kept =
      static_cast<double>(options.components == 0 ? std::min(rows, columns) : options.components);
  check_fits(
      2 * kept * static_cast<double>(columns) * sizeof(double), Bytes::kHost,
      options.components == 0 ? "all the components, unlike a number of them," : "the components");
}

/// Turns singular values into variances, and keeps those that were asked for.
void keep_components(const std::vector<double>& noise, const std::vector<double>& values,
                     double fraction, Pca& model) {
  const std::size_t features = model.mean.size();
  double explained = 0;
  for (std::size_t i = 0; i < std::min(values.size(), model.samples); ++i) {
    if (fraction != 0 && i != 0 && (explained > fraction * model.total_variance || explained == 0))
      break;
    // A variance that the rounding of the features behind it could have made is none.
    double behind = 0;
    for (std::size_t j = 0; j < features; ++j)
      behind += square(model.components[i * features + j]) * noise[j];
    const double variance = square(values[i] / std::sqrt(static_cast<double>(model.samples - 1)));
    const bool is_noise = variance <= behind || i + 1 == model.samples;
    model.explained_variance.push_back(is_noise ? 0 : variance);
    explained += variance;
  }
  model.components.resize(model.explained_variance.size() * features);
}

/// The sum of the squares of what the model's components leave of the weighted rows. There is none
/// for a sparse matrix whose dense tiles would take far longer than the fit.
std::optional<double> measure_remainder(Samples& rows, const Features& features,
                                        const std::vector<double>& weights, const Pca& model) {
  constexpr std::uint64_t kAlwaysMeasured = 1 << 28;
  if (rows.rows * rows.columns > std::max(kAlwaysMeasured, 100 * rows.entries)) return std::nullopt;
  Dense<double>& dense = rows.dense();
  Centred x(rows, features, false);
  x.set_weights(weights);
  const Matrix<double> components = dense.place(model.components, rows.columns);
  std::vector<double> squares(rows.columns);
  x.for_each_tile([&](std::uint64_t, const Strided<double>& tile) {
    const Matrix<double> rest = dense.copy_of(tile.read_only(), tile.rows, tile.columns);
    dense.multiply(dense.product(tile, components), components.adjoint(), rest, -1);
    std::ranges::transform(squares, dense.squared_norms(rest), squares.begin(), std::plus{});
  });
  // What is left of a huge feature may be only its rounding, and still outweigh all the others.
  double sum = 0;
  for (std::size_t j = 0; j < rows.columns; ++j) {
    const double noise = features.squares[j] * square(32 * kEpsilon<double> * weights[j]);
    sum += squares[j] > noise ? squares[j] : 0;
  }
  return sum;
}

/// Of `count` samples with this mean, times the features' scale, for which `rows` stand.
Pca model_of(Context& context, Samples& rows, const Features& features, std::uint64_t count,
             const std::vector<double>& mean, bool is_single, const PcaOptions& options) {
  Pca model;
  model.samples = count;
  model.whiten = options.whiten;
  Weights weights = weigh(features, mean, is_single, options.standardize, model);
  // A Gram matrix has squares of what the weights leave, which may be out of range.
  const int exponent = model.total_variance == 0 ? 0 : std::ilogb(model.total_variance) / 2;
  const double unit = std::abs(exponent) <= 200 ? 1 : std::ldexp(1.0, exponent);
  for (double& weight : weights.each) weight /= unit;
  Centred x(rows, features);
  Axes axes = find_axes(context, x, weights.each, options);
  for (double& value : axes.values) value *= unit;
  model.components = std::move(axes.vectors);
  keep_components(weights.noise, axes.values, options.fraction, model);
  const std::vector<double>& kept = model.explained_variance;
  if (kept.size() == std::min(count, rows.columns) || kept.back() == 0) {
    model.remaining_variance = 0;
  } else if (std::accumulate(kept.begin(), kept.end(), 0.0) > (1 - 1e-8) * model.total_variance) {
    if (const std::optional<double> squares =
            measure_remainder(rows, features, weights.each, model))
      model.remaining_variance = *squares / static_cast<double>(count - 1) * unit * unit;
  }
  return model;
}

Pca fit_any(Context& context, const AnySamples& given, const PcaOptions& options) {
  const Outline outline(given);
  check(outline.rows, outline.columns, options);
  Run run(context.state(), outline.bytes);
  const Job job{outline.device, Runs::anywhere,
                [&] { return estimate_fit(outline, options.components); }};
  return run.dispatch(job, [&](int device) {
    Samples samples(context.state(), given, device);
    run.set_engine(samples.dense().memory.name());
    const Features features = measure_features(samples);
    return model_of(context, samples, features, samples.rows, features.mean, samples.is_single,
                    options);
  });
}

}  // namespace

template <class T>
Pca fit(Context& context, const Matrices<T>& samples, const PcaOptions& options) {
  return fit_any(context, samples, options);
}

template <class T>
Pca fit_sparse(Context& context, const SparseMatrix<T>& samples, const PcaOptions& options) {
  return fit_any(context, samples, options);
}

Pca PcaAccumulator::fit(Context& context, const PcaOptions& options) const {
  const std::size_t columns = mean.size();
  check(samples, columns, options);
  check_size("the accumulator's origin", origin.size(), columns);
  const std::size_t rows = factor.size() / columns;
  if (rows < std::min(samples, columns)) throw Error("the accumulator's factor lacks rows");
  Run run(context.state(), 0);
  Samples given(
      context.state(),
      Matrices<double>{factor.data(), rows, columns, 1, 1, static_cast<std::ptrdiff_t>(rows)},
      Bytes::kHost);
  run.set_engine(given.dense().memory.name());
  std::vector<double> centre(columns);
  std::ranges::transform(origin, mean, centre.begin(), std::plus{});
  const Features features = measure_factor(given, centre);
  std::ranges::transform(centre, features.scale, centre.begin(), std::multiplies{});
  return model_of(context, given, features, samples, centre, is_single, options);
}

template Pca fit(Context&, const Matrices<float>&, const PcaOptions&);
template Pca fit(Context&, const Matrices<double>&, const PcaOptions&);
template Pca fit_sparse(Context&, const SparseMatrix<float>&, const PcaOptions&);
template Pca fit_sparse(Context&, const SparseMatrix<double>&, const PcaOptions&);

}  // namespace warpcomb::svd
