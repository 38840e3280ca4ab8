// PCA by each of its routes, dense and sparse, against the SVD of the centred rows.
#include <random>

#include "svd/cases.hpp"

namespace warpcomb::test {
namespace {

/// Column j is noise times spread(j), where `share` of the entries are not zero.
template <class Spread>
Stack<double> noise_table(std::size_t rows, std::size_t columns, const Spread& spread,
                          double share = 1) {
  std::mt19937_64 random(rows);
  std::normal_distribution<double> normal(0.5);
  std::bernoulli_distribution is_stored(share);
  Stack<double> x{rows, columns, {}};
  for (std::size_t at = 0; at < rows * columns; ++at)
    x.values.push_back(
        is_stored(random) ? normal(random) * spread(static_cast<double>(at % columns)) : 0);
  return x;
}

/// Compressed lines, in the memory of a route.
struct PlacedSparse {
  struct Arrays {
    Arrays(const Stack<double>& x, bool by_columns) {
      for (std::size_t line = 0; line < (by_columns ? x.columns : x.rows); ++line) {
        for (std::size_t i = 0; i < (by_columns ? x.rows : x.columns); ++i) {
          const double value = x.values[by_columns ? i * x.columns + line : line * x.columns + i];
          if (value == 0) continue;
          values.push_back(value);
          indices.push_back(static_cast<std::int32_t>(i));
        }
        offsets.push_back(std::ssize(values));
      }
    }

    std::vector<double> values;
    std::vector<std::int32_t> indices;
    std::vector<std::int64_t> offsets{0};
  };

  PlacedSparse(Context& context, Route route, const Stack<double>& x, bool by_columns,
               const Arrays& arrays)
      : values(context, route, arrays.values),
        indices(context, route, arrays.indices),
        offsets(context, route, arrays.offsets),
        matrix{values.span().data,
               indices.span().data,
               offsets.span().data,
               arrays.values.size(),
               x.rows,
               x.columns,
               by_columns,
               offsets.span().device} {}

  PlacedArray<double> values;
  PlacedArray<std::int32_t> indices;
  PlacedArray<std::int64_t> offsets;
  svd::SparseMatrix<double> matrix;
};

class PcaRoutes : public EngineTest {
 protected:
  /// A variance must be within `bound` of itself, as must the variance of its scores.
  void compare(const Stack<double>& x, svd::PcaOptions options, double bound = 1e-10,
               bool is_sparse = false) {
    SCOPED_TRACE(testing::Message() << x.rows << " by " << x.columns << ", " << options.components);
    svd::PcaOptions plain = options;
    plain.method = svd::Method::block;
    Context cpu(ContextOptions{{Device::Kind::cpu}});
    const svd::Pca wanted = svd::fit<double>(cpu, {x.values.data(), x.rows, x.columns}, plain);
    const std::size_t count = wanted.explained_variance.size();
    const PlacedArray scores(context(), GetParam().route, std::vector<double>(x.rows * count));
    const auto check = [&](const svd::Pca& got) {
      ASSERT_EQ(got.explained_variance.size(), count);
      EXPECT_NEAR(got.total_variance / wanted.total_variance, 1, 1e-13);
      const std::vector<double> values = scores.values();
      for (std::size_t k = 0; k < count; ++k) {
        const double variance = wanted.explained_variance[k];
        ASSERT_NEAR(got.explained_variance[k], variance, bound * variance) << k;
        double sum = 0;
        for (std::size_t i = 0; i < x.rows; ++i) sum += std::pow(values[i * count + k], 2);
        ASSERT_NEAR(sum / static_cast<double>(x.rows - 1), variance,
                    bound * variance + 1e-26 * got.total_variance)
            << k;
      }
    };
    if (!is_sparse) {
      const PlacedArray placed(context(), GetParam().route, x.values);
      svd::Matrices<double> samples{placed.span().data, x.rows, x.columns};
      samples.device = placed.span().device;
      const svd::Pca got = svd::fit(context(), samples, options);
      svd::transform(context(), got, samples, scores.span());
      return check(got);
    }
    for (const bool by_columns : {false, true}) {
      const PlacedSparse placed(context(), GetParam().route, x, by_columns, {x, by_columns});
      const svd::Pca got = svd::fit_sparse(context(), placed.matrix, options);
      svd::transform_sparse(context(), got, placed.matrix, scores.span());
      check(got);
    }
  }
};

TEST_P(PcaRoutes, KeptValuesThatAGramMatrixResolvesAndThatItDoesNot) {
  for (const double ratio : {0.9, 0.1}) {
    const auto spread = [&](double j) { return std::pow(ratio, std::min(j, 12.0)); };
    compare(noise_table(400, 70, spread), {.components = 8});
    compare(noise_table(40, 300, spread), {.components = 8});
    compare(noise_table(400, 70, spread), {.fraction = 0.9, .standardize = true});
    compare(noise_table(40, 300, spread), {.fraction = 0.9});
  }
}

TEST_P(PcaRoutes, FewComponentsOfTablesInEveryLayout) {
  const auto falling = [](double j) { return 1e-3 + std::pow(0.7, j); };
  compare(noise_table(470, 450, [](double) { return 1; }), {.components = 2});  // It gives up.
  compare(noise_table(451, 613, [&](double j) { return j == 99 ? 1e8 : falling(j); }),
          {.components = 3});
  for (const auto& [rows, columns] : {std::pair(613U, 451U), {451, 613}}) {
    Stack<double> x = noise_table(rows, columns, falling);
    for (std::size_t at = 0; at < x.values.size(); ++at)
      x.values[at] = static_cast<float>(x.values[at] + x.values[at - at % columns] + at % columns);
    for (const bool standardize : {false, true}) {
      const svd::PcaOptions options{.components = standardize ? 1U : 3U,
                                    .standardize = standardize};
      compare(x, options);
      const std::vector<double> wanted =
          svd::fit<double>(context(), {x.values.data(), rows, columns}, options).components;
      using Strides = std::pair<std::ptrdiff_t, std::ptrdiff_t>;
      for (const auto& [down, across] : {Strides{columns, 1}, {1, rows}, {2 * columns, 2}}) {
        std::vector<float> values(2 * x.values.size());
        for (std::size_t at = 0; at < x.values.size(); ++at)
          values[at / columns * down + at % columns * across] = static_cast<float>(x.values[at]);
        const std::vector<double> got =
            svd::fit<float>(context(), {values.data(), rows, columns, 1, down, across}, options)
                .components;
        ASSERT_EQ(got.size(), wanted.size());
        for (std::size_t i = 0; i < got.size(); ++i) ASSERT_NEAR(got[i], wanted[i], 1e-6) << i;
      }
    }
  }
}

// The steep tables, and the huge ones, are beyond products in single precision.
TEST_P(PcaRoutes, LongTablesInEveryLayoutAndType) {
  constexpr std::size_t kRows = 2311;
  for (const auto& [columns, ratio, unit] : {std::tuple(std::size_t{3}, 0.9, 1.0),
                                             {11, 0.9, 1},
                                             {11, 0.05, 1},
                                             {16, 0.9, 1e25},
                                             {75, 0.97, 1}}) {
    SCOPED_TRACE(testing::Message() << columns << " columns, " << ratio << ", " << unit);
    Stack<double> x = noise_table(kRows, columns, [r = ratio](double j) { return std::pow(r, j); });
    for (std::size_t at = 0; at < x.values.size(); ++at) {
      const double mixed = at % columns == 0 ? 0 : x.values[at - 1] / unit - 100;
      x.values[at] = static_cast<float>(unit * (100 + x.values[at] + mixed / 2));
    }
    const svd::PcaOptions options{.components = static_cast<std::uint32_t>(columns / 2)};
    compare(x, options, 1e-8);
    const svd::Matrices<double> exact{x.values.data(), kRows, columns};
    const svd::Pca wanted = svd::fit(context(), exact, options);
    using Strides = std::pair<std::ptrdiff_t, std::ptrdiff_t>;
    for (const auto& [down, across] :
         {Strides{columns, 1}, {columns + 1, 1}, {1, kRows}, {2 * columns, 2}}) {
      std::vector<float> values((kRows - 1) * down + (columns - 1) * across + 1, NAN);
      for (std::size_t at = 0; at < x.values.size(); ++at)
        values[at / columns * down + at % columns * across] = static_cast<float>(x.values[at]);
      const svd::Matrices<float> samples{values.data(), kRows, columns, 1, down, across};
      const svd::Pca got = svd::fit(context(), samples, options);
      std::vector<float> scores(kRows * options.components);
      std::vector<double> exact_scores(scores.size());
      svd::transform<float>(context(), got, samples, {scores.data(), scores.size()});
      svd::transform<double>(context(), got, exact, {exact_scores.data(), scores.size()});
      for (std::size_t at = 0; at < scores.size(); ++at) {
        const double variance = wanted.explained_variance[at % options.components];
        ASSERT_NEAR(got.explained_variance[at % options.components], variance, 3e-6 * variance);
        ASSERT_NEAR(scores[at], exact_scores[at], 1e-5 * std::sqrt(variance)) << at;
      }
    }
  }
}

TEST_P(PcaRoutes, AWideGramMatrixInBands) {
  if (GetParam().name != "cuda_resident") GTEST_SKIP();
  compare(noise_table(1100, 1030, [](double j) { return 1 + j; }), {.components = 400});
}

TEST_P(PcaRoutes, FeaturesThatOthersExplain) {
  Stack<double> x = noise_table(600, 12, [](double) { return 1; });
  const auto for_rows = [&](const auto& change) {
    for (std::size_t i = 0; i < x.rows; ++i) change(&x.values[i * 12], i);
  };
  for_rows([](double* row, std::size_t i) {
    for (std::size_t j = 0; j < 4; ++j) row[j] = i * i % 7 % 4 == j ? 1 : 0;
  });
  compare(x, {});
  for_rows([](double* row, std::size_t) { row[11] = row[5] - row[6] + 1e-5 * row[11]; });
  compare(x, {}, 1e-9);
  // The two remainders are nearly the same, which takes Householder's QR.
  for_rows([](double* row, std::size_t) {
    row[10] = 1e3 * (row[11] - row[5] + row[6]) + row[7] + 1e-7 * row[10];
  });
  compare(x, {}, 1e-4);
}

TEST_P(PcaRoutes, SparseRowsOrColumns) {
  const auto spread = [](double j) { return 1 / (1 + j / 20); };
  compare(noise_table(60, 9, spread, 0.3), {}, 1e-10, true);
  compare(noise_table(9, 60, spread, 0.3), {.standardize = true}, 1e-10, true);
  if (GetParam().instruction_set != 0) return;
  // Large enough for the Lanczos method; in the last, one run cannot resolve all that it keeps.
  compare(noise_table(700, 500, spread, 0.01), {.components = 5}, 1e-10, true);
  compare(noise_table(500, 700, spread, 0.01), {.components = 3}, 1e-10, true);
  compare(noise_table(
              700, 600, [&](double j) { return j < 2 ? 1e7 : spread(j); }, 0.01),
          {.components = 5}, 1e-9, true);
}

TEST_P(PcaRoutes, ASparseOneHotCodeHasAllItsEqualValues) {
  if (GetParam().instruction_set != 0) GTEST_SKIP();
  Stack<double> x{1200, 600, std::vector<double>(std::size_t{1200} * 600)};
  for (std::size_t i = 0; i < x.rows; ++i) x.values[i * 600 + i % 600] = i % 600 < 12 ? 3 : 1;
  compare(x, {.components = 14}, 1e-10, true);
}

TEST_P(PcaRoutes, BadSparseMatricesAreRefused) {
  const Stack<double> x = noise_table(5, 4, [](double) { return 1; });
  const auto error_with = [&](const auto& spoil) {
    PlacedSparse::Arrays arrays(x, false);
    spoil(arrays);
    const PlacedSparse placed(context(), GetParam().route, x, false, arrays);
    return error_of([&] { static_cast<void>(svd::fit_sparse(context(), placed.matrix)); });
  };
  EXPECT_EQ(error_with([](auto& arrays) { arrays.values[9] = NAN; }),
            "the entry at row 2, column 1 is NaN");
  for (const std::string& message : {error_with([](auto& arrays) { arrays.indices[7] = 4; }),
                                     error_with([](auto& arrays) { arrays.indices[4] = -1; }),
                                     error_with([](auto& arrays) { arrays.indices[1] = 0; }),
                                     error_with([](auto& arrays) { arrays.offsets[2] = 99; })})
    EXPECT_TRUE(message.starts_with("the sparse matrix is malformed")) << message;
}

INSTANTIATE_TEST_SUITE_P(, PcaRoutes, testing::ValuesIn(array_engines()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::test
