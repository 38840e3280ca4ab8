#include "svd/pca/components.hpp"

#include <algorithm>
#include <numeric>

#include "svd/common/signs.hpp"
#include "svd/large/lanczos.hpp"
#include "svd/large/precondition.hpp"
#include "svd/large/solve.hpp"
#include "svd/tuning.hpp"

namespace warpcomb::svd {
namespace {

/// An eigenvalue of the Gram matrix errs by a rounding of the largest. One that is at least this
/// share of it keeps ten digits; or for samples in single precision, as many as they have.
constexpr double kMinGramShare = 1e-5, kMinSingleGramShare = 1e-8;
/// The same for a value from products with the samples themselves.
constexpr double kMinLanczosShare = 1e-12;

Axes axes_of(Dense<double>& dense, std::vector<double> values, const Strided<double>& vectors,
             double noise) {
  dense.fix_signs(vectors, {}, kTie<double>);
  values.resize(vectors.columns);
  std::ranges::replace_if(values, [&](double value) { return value <= noise; }, 0);
  return {values, dense.fetch(vectors)};
}

/// A rounding in a vector's entry for a huge feature would swamp the scores of a small component.
/// Plain rotations of the scores remove it. `m` has a column for each feature.
void refine_small_axes(Dense<double>& dense, const Strided<double>& m,
                       const Decomposition<double>& found, Strided<double> vectors,
                       const Goal& goal) {
  constexpr int kHarmlessBits = 20;
  const std::vector<double>& values = found.values;
  while (vectors.columns != 0 && values[vectors.columns - 1] <= found.noise) --vectors.columns;
  if (vectors.columns == 0 || values[vectors.columns - 1] > std::ldexp(values[0], -kHarmlessBits) ||
      Scaled<double>(dense, m.read_only()).column_spread() <= kHarmlessBits)
    return;
  const auto agree = [&](const std::vector<double>& others, double share) {
    return std::equal(others.begin(), others.end(), values.begin(),
                      [&](double a, double b) { return std::abs(a - b) <= share * b; });
  };
  const Matrix<double> scores = dense.product(m, vectors);
  std::vector<double> lengths = dense.squared_norms(scores);
  for (double& length : lengths) length = std::sqrt(length);
  if (agree(lengths, std::ldexp(1e-11, goal.spare_bits / 2))) return;
  const std::optional<Decomposition<double>> turned =
      decompose_tall<double>(dense, scores.read_only(), {Method::jacobi, false, false, true});
  if (turned && agree(turned->values, 1e-3))
    dense.copy(dense.product(vectors, turned->right).read_only(), vectors, {});
}

/// The first `count` left or right vectors of a tall matrix. What the quick routes leave goes to
/// the general ones.
Axes by_decomposition(Context& context, Dense<double>& dense, const Matrix<double>& a, Side side,
                      std::uint64_t count, Goal goal) {
  const Method method = goal.method;
  (side == Side::left ? goal.wants_left : goal.wants_right) = true;
  const Strided<double> m = side == Side::left ? a.adjoint() : a.view();
  if (method == Method::automatic) {
    if (const auto found = decompose_tall<double>(dense, a.read_only(), goal)) {
      const auto vectors = (goal.wants_left ? found->left : found->right).first_columns(count);
      refine_small_axes(dense, m, *found, vectors, goal);
      return axes_of(dense, found->values, vectors, found->noise);
    }
  }
  const int device = dense.memory.device();
  const Matrix<double> values = dense.make(count, 1);
  const Matrix<double> vectors = dense.make(m.columns, count);
  decompose<double>(context,
                    {m.data, m.rows, m.columns, 1, m.row_stride, m.column_stride, 0, device},
                    {{}, {values.data, count, device}, {vectors.data, count * m.columns, device}},
                    {Vectors::right, count, method});
  return {dense.fetch(values), dense.fetch(vectors)};
}

/// From eigenpairs of the Gram matrix on the short side. `dense` holds them.
Axes from_eigenpairs(Context& context, Dense<double>& dense, Centred& x, Eigenpairs<double> pairs) {
  const std::uint64_t count = pairs.values.size();
  const Strided<double> vectors = pairs.vectors.first_columns(count);
  if (!x.is_transposed) {
    for (double& value : pairs.values) value = std::sqrt(value);
    return axes_of(dense, pairs.values, vectors, 0);
  }
  Dense<double>& own = x.samples().dense();
  Axes axes = by_decomposition(context, own, x.times(own.place(dense.fetch(vectors), vectors.rows)),
                               Side::left, count, {Method::automatic, false, false, false});
  for (std::uint64_t j = 0; j < count; ++j)
    axes.values[j] = pairs.values[j] == 0 ? 0 : axes.values[j];
  return axes;
}

/// `budget` counts products with one vector.
std::optional<Axes> by_lanczos(Context& context, Centred& x, std::uint64_t count, double budget,
                               bool gives_up_early) {
  const Samples& samples = x.samples();
  Dense<double>& dense = samples.dense();
  const bool on_gpu = dense.memory.device() != Bytes::kHost;
  std::vector<double> magnitudes = x.magnitudes();
  const double total = std::accumulate(magnitudes.begin(), magnitudes.end(), 0.0);
  if (count == 0 || total == 0) return std::nullopt;
  // On the samples' side every entry of a product has the rounding errors of the largest feature.
  const bool hides_features = x.is_transposed && std::ranges::any_of(magnitudes, [&](double each) {
                                return each != 0 && each < kMinLanczosShare * total;
                              });
  // The method squares these numbers once more.
  const double unit = std::ldexp(1.0, -std::ilogb(total));
  if (x.is_transposed) magnitudes.assign(x.columns, total / static_cast<double>(x.columns));
  for (double& each : magnitudes) each *= unit;
  const LanczosJob<double> job{
      .size = x.columns,
      .apply =
          [&](const Strided<double>& v) {
            const Matrix<double> image = x.gram_times(v);
            dense.copy(image.read_only(), image, {.factor = unit});
            return image;
          },
      .magnitudes = magnitudes,
      .count = count,
      .block = on_gpu && !samples.is_sparse ? tuning::lanczos_block(count, true) : kStripWidth,
      .tolerance = samples.is_single ? 1e-8 : 1e-11,
      .budget = budget,
      .gives_up_early = gives_up_early};
  if (!suits_lanczos(job)) return std::nullopt;
  Eigenpairs<double> pairs = svd::by_lanczos(dense, job);
  if (pairs.values.empty()) return std::nullopt;
  for (double& value : pairs.values) value /= unit;
  if (hides_features && pairs.values.back() < kMinLanczosShare * total) {
    Centred by_features(x.samples(), x.features(), false);
    by_features.set_weights(x.weights());
    return by_lanczos(context, by_features, count, budget, gives_up_early);
  }
  return from_eigenpairs(context, dense, x, pairs);
}

/// `gram` has the weights, and is in the memory of `dense`. There is no result unless it resolves
/// all the values that are kept.
std::optional<Axes> by_eigenvectors(Context& context, Dense<double>& dense, Centred& x,
                                    const Strided<double>& gram, const PcaOptions& options) {
  Eigenpairs<double> pairs =
      dense.largest_eigenpairs(gram, options.components == 0 ? x.columns : options.components);
  if (pairs.values.empty()) return std::nullopt;
  if (options.fraction != 0) {
    // With a margin, since the model counts again.
    double rest =
        (options.fraction + 1e-9) * std::accumulate(pairs.values.begin(), pairs.values.end(), 0.0);
    const auto last =
        std::ranges::find_if(pairs.values, [&](double value) { return (rest -= value) < 0; });
    if (last != pairs.values.end()) pairs.values.erase(last + 1, pairs.values.end());
  }
  const double least = x.samples().is_single ? kMinSingleGramShare : kMinGramShare;
  if (!(pairs.values.back() > least * pairs.values.front())) return std::nullopt;
  return from_eigenpairs(context, dense, x, pairs);
}

/// A square matrix in host memory, with each column times its weight, in the memory of `dense`.
Matrix<double> weighted(Dense<double>& dense, const std::vector<double>& values,
                        const std::vector<double>& weights) {
  const Matrix<double> matrix = dense.place(values, weights.size());
  dense.copy(matrix.read_only(), matrix, {.scale = weights});
  return matrix;
}

/// The same for a Gram matrix, on both sides.
Matrix<double> weighted_gram(Dense<double>& dense, const std::vector<double>& gram,
                             const std::vector<double>& weights) {
  const Matrix<double> both = weighted(dense, gram, weights);
  dense.copy(both.adjoint().read_only(), both.adjoint(), {.scale = weights});
  return both;
}

/// Products in single precision take half the time. Each errs by a rounding of its two features'
/// sizes, or by many where rows repeat or a few are huge; the diagonal shows how many. There is no
/// result if that could reach the sixth digit of a variance, or the fifth of what they all leave.
std::optional<Axes> in_single_precision(Context& context, Dense<double>& dense, Centred& x,
                                        const std::vector<double>& weights,
                                        const PcaOptions& options) {
  constexpr double kLeastError = 2e-8, kMaxError = 1e-6, kMaxErrorOfRest = 2e-5;
  x.set_weights(std::vector<double>(x.columns, 1));
  const std::vector<double> gram = x.samples().dense().fetch(x.gram(true));
  x.set_weights(weights);
  std::vector<double> errors = x.magnitudes();
  double left = std::accumulate(errors.begin(), errors.end(), 0.0);
  for (std::uint64_t j = 0; j < x.columns; ++j) {
    const double diagonal = gram[j * x.columns + j] * square(weights[j]);
    errors[j] = std::max(std::abs(diagonal - errors[j]), kLeastError * errors[j]);
  }
  std::optional<Axes> found =
      by_eigenvectors(context, dense, x, weighted_gram(dense, gram, weights), options);
  if (!found) return found;
  for (const double* entry = found->vectors.data(); const double value : found->values) {
    double error = 0;
    for (const double each : errors) error += square(*entry++) * each;
    if (error > kMaxError * square(value)) return std::nullopt;
    left -= square(value);
  }
  const double error = std::accumulate(errors.begin(), errors.end(), 0.0);
  return error > kMaxErrorOfRest * left ? std::nullopt : found;
}

}  // namespace

Axes find_axes(Context& context, Centred& x, const std::vector<double>& weights,
               const PcaOptions& options) {
  Dense<double>& dense = x.samples().dense();
  const std::uint64_t n = x.columns;
  const std::uint64_t count = options.components == 0 ? n : options.components;
  Goal goal{options.method, false, false, false};
  // That leaves rows in single precision the digits that they have, and speeds a large problem.
  if (x.samples().is_single && n > tuning::kMaxFactoredColumns) goal.spare_bits = 24;
  const auto of_whole = [&] {
    return by_decomposition(context, dense, x.whole(), x.is_transposed ? Side::left : Side::right,
                            count, goal);
  };
  const auto try_lanczos = [&](double budget, bool gives_up_early) {
    x.set_weights(weights);
    return by_lanczos(context, x, options.components, budget, gives_up_early);
  };
  const Samples& samples = x.samples();
  x.set_weights(weights);
  if (options.method != Method::automatic) return of_whole();
  const bool is_fused = !samples.is_sparse && dense.memory.device() == Bytes::kHost;
  const double first_budget =
      is_fused ? tuning::fused_lanczos_budget(x.rows, n, x.suits_single())
               : tuning::pca_lanczos_budget(x.rows, n, samples.is_sparse ? samples.entries : 0);
  std::optional<Axes> found =
      try_lanczos(first_budget, is_fused && first_budget < tuning::flat_lanczos_products(count));
  if (found) return *std::move(found);

  const auto cpu = cpu_engine<double>(context.state());
  const auto host = cpu->dense();
  Dense<double>& for_squares = n <= tuning::kMaxHostSquareColumns ? *host : dense;
  const bool are_few = options.fraction != 0 || 2 * count <= n;
  if (are_few && x.suits_single())
    found = in_single_precision(context, for_squares, x, weights, options);
  if (found) return *std::move(found);
  std::vector<double> gram;
  if (x.is_transposed && are_few) {
    found = by_eigenvectors(context, for_squares, x, for_squares.place(dense.fetch(x.gram()), n),
                            options);
  } else if (!x.is_transposed) {
    x.set_weights(std::vector<double>(n, 1));
    gram = dense.fetch(x.gram());
    // Trying for all of them risks little beside the second pass that it may spare.
    const bool tries_all = samples.is_single && x.rows >= 100 * n && std::ranges::min(weights) != 0;
    if ((are_few || tries_all) && n > tuning::kMaxFactoredColumns) {
      found = by_eigenvectors(context, for_squares, x, weighted_gram(for_squares, gram, weights),
                              options);
    }
  }
  // A whole SVD is next, so the Lanczos method may now spend more. Values so far apart converge
  // soon.
  if (const double budget = tuning::lanczos_budget(x.rows, n) - static_cast<double>(n) / 4;
      !found && (is_fused || budget > first_budget))
    found = try_lanczos(budget, false);
  if (found) return *std::move(found);
  if (x.is_transposed) return of_whole();

  x.set_weights(std::vector<double>(n, 1));
  const ScatterFactor factor = factor_scatter(context.state(), x, gram);
  goal.ignores_row_scales = factor.is_plain || n > tuning::kMaxFactoredColumns;
  Axes axes = by_decomposition(context, for_squares, weighted(for_squares, factor.values, weights),
                               Side::right, count, goal);
  for (std::uint64_t j = factor.rank; j < count; ++j) axes.values[j] = 0;
  return axes;
}

Estimate estimate_fit(const Outline& samples, std::uint64_t components) {
  using namespace tuning;
  const auto entries = static_cast<double>(samples.entries);
  const auto n = static_cast<double>(std::min(samples.rows, samples.columns));
  // As many columns as a Gram matrix would have, if it cost as much as the Lanczos method.
  const double lanczos =
      components == 0 ? INFINITY : kLanczosColumns * static_cast<double>(components + 30);
  const double width =
      samples.is_sparse && components != 0 ? kSparseEntryCost * lanczos : std::min(n, lanczos);
  const double solved = std::min(n, lanczos);
  return {static_cast<double>(samples.bytes), kPcaShared.of(entries, width),
          kLargeGpuSeconds + kLargeGpuSecondsPerColumn * solved + kPcaOnGpu.of(entries, width),
          kPcaSerial.of(0, solved), samples.is_single || samples.is_sparse ? 0 : entries * width};
}

}  // namespace warpcomb::svd
