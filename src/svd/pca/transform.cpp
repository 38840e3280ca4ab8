// From samples to their scores on a model's components, and back: one product with the weights.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "svd/checks.hpp"
#include "svd/pca/samples.hpp"
#include "svd/tuning.hpp"

namespace warpcomb::svd {
namespace {

/// What the scores are divided by.
std::vector<double> spreads(const Pca& model) {
  const std::size_t count = model.explained_variance.size();
  if (model.mean.empty() || model.scale.size() != model.mean.size() ||
      model.components.size() != count * model.mean.size()) {
    throw Error("the sizes within the model do not agree");
  }
  std::vector<double> roots(count, 1);
  if (model.whiten)
    std::ranges::transform(model.explained_variance, roots.begin(),
                           [](double variance) { return std::sqrt(variance); });
  return roots;
}

/// out = (in - before) weights - minus_after, with `weights` given column by column.
template <class T>
void map_rows(Context& context, const AnySamples& given, std::size_t in_width,
              std::size_t out_width, std::span<const double> before,
              const std::vector<double>& weights, std::span<const double> minus_after, Span<T> out,
              bool suits_single = false) {
  const Outline outline(given);
  if (outline.columns != in_width)
    throw Error(
        fmt::format("the model takes one matrix of {} columns, not {}", in_width, outline.columns));
  check_result("the result", out.size, out.device, outline.rows * out_width, outline.device);
  if (out.size == 0) return;
  const CallScope scope(context.state());
  Samples in(context.state(), given, outline.device);
  Dense<double>& dense = in.dense();
  const Strided<T> to{out.data, in.rows, out_width, static_cast<std::int64_t>(out_width), 1};
  if (in_width == 0) {
    const Matrix<double> zero = dense.place(std::array{0.0}, 1);
    return dense.copy(Strided<const double>{zero.data, in.rows, out_width}, to,
                      {.shift = minus_after});
  }
  const Matrix<double> placed = dense.place(weights, in_width);
  if (in.is_sparse) {
    const std::vector<double> centre = dense.fetch(dense.product(dense.place(before, 1), placed));
    for (std::size_t first = 0; first < out_width; first += kStripWidth) {
      const std::size_t count = std::min(kStripWidth, out_width - first);
      dense.copy(in.multiply_sparse(false, placed.block(0, first, in_width, count)).read_only(),
                 to.block(0, first, in.rows, count),
                 {.shift = std::span(centre).subspan(first, count)});
    }
  } else if (in.suits_panels(suits_single) && !before.empty() &&
             weights.size() <= tuning::kMaxPanelWeights) {
    in.map_rows({before, weights, suits_single}, out.data);
  } else {
    const std::size_t step = std::min(in.rows, in.tile_lines(std::max(in_width, out_width)));
    const Matrix<double> room = in.make_tile(step, in_width);
    for (std::size_t first = 0; first < in.rows; first += step) {
      const Strided<double> tile = room.block(0, 0, std::min(step, in.rows - first), in_width);
      const Strided<T> part = to.block(first, 0, tile.rows, out_width);
      in.read(first, 0, tile, {.shift = before});
      if (minus_after.empty())
        dense.multiply_into(tile, placed, part);
      else
        dense.copy(dense.product(tile, placed).read_only(), part, {.shift = minus_after});
    }
  }
  // What is not finite spoils its whole row, even with a weight of 0.
  if (dense.exponents(to.first_columns(1).read_only())[0] == kNotFinite) in.check_finite();
}

/// In single precision a score errs by a few roundings of its row, which must not swamp it.
bool suits_single(const Pca& model) {
  const auto is_in_range = [](double value) { return value > 1e-15 && value < 1e15; };
  const auto features = static_cast<double>(model.mean.size());
  return std::ranges::all_of(model.scale, is_in_range) &&
         std::ranges::all_of(model.mean, [](double mean) { return std::abs(mean) < 1e15; }) &&
         std::ranges::all_of(model.explained_variance, [&](double variance) {
           return is_in_range(variance) && variance * features > 0.01 * model.total_variance;
         });
}

template <class T>
void score_any(Context& context, const Pca& model, const AnySamples& samples, Span<T> scores) {
  const std::vector<double> spread = spreads(model);
  const std::size_t features = model.mean.size();
  std::vector<double> weights = model.components;
  for (std::size_t i = 0; i < spread.size(); ++i) {
    for (std::size_t j = 0; j < features; ++j) {
      double& weight = weights[i * features + j];
      weight = spread[i] == 0 ? 0 : weight / model.scale[j] / spread[i];
    }
  }
  map_rows(context, samples, features, spread.size(), model.mean, weights, {}, scores,
           suits_single(model));
}

}  // namespace

template <class T>
void transform(Context& context, const Pca& model, const Matrices<T>& samples, Span<T> scores) {
  score_any(context, model, samples, scores);
}

template <class T>
void transform_sparse(Context& context, const Pca& model, const SparseMatrix<T>& samples,
                      Span<T> scores) {
  score_any(context, model, samples, scores);
}

template <class T>
void inverse_transform(Context& context, const Pca& model, const Matrices<T>& scores,
                       Span<T> samples) {
  const std::vector<double> spread = spreads(model);
  std::vector<double> weights;
  std::vector<double> minus_mean;
  for (std::size_t j = 0; j < model.mean.size(); ++j) {
    minus_mean.push_back(-model.mean[j]);
    for (std::size_t i = 0; i < spread.size(); ++i)
      weights.push_back(model.components[i * model.mean.size() + j] * spread[i] * model.scale[j]);
  }
  map_rows(context, scores, spread.size(), model.mean.size(), {}, weights, minus_mean, samples);
}

template void transform(Context&, const Pca&, const Matrices<float>&, Span<float>);
template void transform(Context&, const Pca&, const Matrices<double>&, Span<double>);
template void transform_sparse(Context&, const Pca&, const SparseMatrix<float>&, Span<float>);
template void transform_sparse(Context&, const Pca&, const SparseMatrix<double>&, Span<double>);
template void inverse_transform(Context&, const Pca&, const Matrices<float>&, Span<float>);
template void inverse_transform(Context&, const Pca&, const Matrices<double>&, Span<double>);

}  // namespace warpcomb::svd
