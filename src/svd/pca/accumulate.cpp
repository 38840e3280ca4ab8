// PCA of rows that come in chunks. Each chunk is reduced to a factor of its scatter matrix, and two
// factors are stacked and reduced again. As in Chan, Golub and LeVeque's update of the variance,
// one more row, the weighted difference of the two means, accounts for the common mean.
#include <fmt/format.h>

#include <algorithm>

#include "svd/pca/components.hpp"

namespace warpcomb::svd {
namespace {

/// A factor with the scatter matrix of the rows, and at most twice as tall as wide. So many rows
/// wait as they are, so that small chunks do not each pay for a whole factorisation.
std::vector<double> reduce(Context::State& context, Samples& rows, const Features& features) {
  Dense<double>& dense = rows.dense();
  Centred x(rows, features);
  std::vector<double> factor;
  if (rows.rows <= 2 * rows.columns) {
    const Matrix<double> whole = x.whole();
    factor = dense.fetch(x.is_transposed ? whole.adjoint() : whole.view());
  } else {
    factor = factor_scatter(context, x, dense.fetch(x.gram())).values;
  }
  const std::size_t height = factor.size() / rows.columns;
  for (std::size_t j = 0; j < rows.columns; ++j) {
    for (std::size_t i = 0; i < height && features.scale[j] != 1; ++i)
      factor[j * height + i] /= features.scale[j];
  }
  return factor;
}

void check_range(std::span<const double> values) {
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
    throw Error("the samples differ by more than the range of float64: rescale the data");
}

PcaAccumulator summarise(Context::State& context, const AnySamples& given) {
  const Outline outline(given);
  if (outline.columns == 0) throw Error("PCA takes one matrix, with at least 1 column");
  if (outline.rows == 0) return {};
  const auto columns = static_cast<double>(outline.columns);
  check_fits(std::min(static_cast<double>(outline.rows), 2 * columns) * columns * sizeof(double),
             Bytes::kHost, "the factor of rows that come in chunks");
  Run run(context, outline.bytes);
  const Job job{outline.device, Runs::anywhere, [&] { return estimate_fit(outline, 0); }};
  return run.dispatch(job, [&](int device) {
    Samples rows(context, given, device);
    run.set_engine(rows.dense().memory.name());
    const Features features = measure_features(rows);
    PcaAccumulator part{rows.rows, rows.is_single, {}, {}, reduce(context, rows, features)};
    check_range(part.factor);
    for (std::size_t j = 0; j < rows.columns; ++j) {
      part.origin.push_back(features.mean[j] / features.scale[j]);
      part.mean.push_back(features.residue[j] / features.scale[j]);
    }
    return part;
  });
}

}  // namespace

PcaAccumulator PcaAccumulator::of(const Pca& model) {
  const std::size_t columns = model.mean.size();
  const std::size_t rows = model.explained_variance.size();
  if (rows != std::min(model.samples, columns))
    throw Error("more rows can join a fitted PCA only if it has kept all its components");
  check_size("the model's scale", model.scale.size(), columns);
  check_size("the model's components", model.components.size(), rows * columns);
  PcaAccumulator sum{model.samples, false, model.mean, std::vector<double>(columns), {}};
  for (std::size_t j = 0; j < columns; ++j) {
    for (std::size_t i = 0; i < rows; ++i) {
      const double value =
          std::sqrt(model.explained_variance[i] * static_cast<double>(model.samples - 1));
      sum.factor.push_back(value * model.components[i * columns + j] * model.scale[j]);
    }
  }
  return sum;
}

template <class T>
void PcaAccumulator::add(Context& context, const Matrices<T>& rows) {
  merge(context, summarise(context.state(), rows));
}

template <class T>
void PcaAccumulator::add_sparse(Context& context, const SparseMatrix<T>& rows) {
  merge(context, summarise(context.state(), rows));
}

void PcaAccumulator::merge(Context& context, const PcaAccumulator& other) {
  if (other.samples == 0) return;
  if (samples == 0) return static_cast<void>(*this = other);
  const std::size_t columns = mean.size();
  if (other.mean.size() != columns)
    throw Error(fmt::format("the earlier rows had {} columns, not {}", columns, other.mean.size()));
  const std::size_t own_rows = factor.size() / columns;
  const std::size_t other_rows = other.factor.size() / columns;
  check_size("an accumulator's origin", std::min(origin.size(), other.origin.size()), columns);
  const std::uint64_t all = samples + other.samples;
  const double share = static_cast<double>(other.samples) / static_cast<double>(all);
  const std::size_t rows = own_rows + other_rows + 1;
  std::vector<double> stack(rows * columns);
  std::vector<double> common_mean(columns);
  for (std::size_t j = 0; j < columns; ++j) {
    const double gap = (other.origin[j] - origin[j]) + (other.mean[j] - mean[j]);
    double* to = std::copy_n(&factor[j * own_rows], own_rows, &stack[j * rows]);
    to = std::copy_n(&other.factor[j * other_rows], other_rows, to);
    *to = gap * std::sqrt(static_cast<double>(samples) * share);
    check_range({to, 1});
    common_mean[j] = mean[j] + gap * share;
  }
  if (rows > 2 * columns) {
    const CallScope scope(context.state());
    Samples stacked(
        context.state(),
        Matrices<double>{stack.data(), rows, columns, 1, 1, static_cast<std::ptrdiff_t>(rows)},
        Bytes::kHost);
    stack = reduce(context.state(), stacked, measure_factor(stacked, {}));
    check_range(stack);
  }
  factor = std::move(stack);
  mean = std::move(common_mean);
  samples = all;
  is_single |= other.is_single;
}

template void PcaAccumulator::add(Context&, const Matrices<float>&);
template void PcaAccumulator::add(Context&, const Matrices<double>&);
template void PcaAccumulator::add_sparse(Context&, const SparseMatrix<float>&);
template void PcaAccumulator::add_sparse(Context&, const SparseMatrix<double>&);

}  // namespace warpcomb::svd
