// Each side of the gates between the routes of a large matrix, and of a batch of mid-sized ones.
#include <random>

#include "svd/cases.hpp"

namespace warpcomb::test {
namespace {

using Complex = std::complex<double>;

/// Gaussian entries, each times scale(row, column).
template <class T, class Scale>
Stack<T> scaled(std::size_t rows, std::size_t columns, std::size_t batch, const Scale& scale) {
  std::mt19937_64 random(rows + columns);
  std::normal_distribution<double> normal;
  Stack<T> stack{rows, columns, {}};
  for (std::size_t at = 0; at < batch * rows * columns; ++at) {
    const auto draw = [&] {
      return static_cast<svd::RealOf<T>>(normal(random) * scale(at / columns % rows, at % columns));
    };
    stack.values.push_back(draw());
    if constexpr (!std::is_floating_point_v<T>) stack.values.back().imag(draw());
  }
  return stack;
}

/// Matrices with the singular values value(item, k): a diagonal between orthogonal transforms.
template <class T, class Value>
Stack<T> with_values(std::size_t rows, std::size_t columns, std::size_t batch, const Value& value) {
  Stack<T> stack{rows, columns, {}};
  for (std::size_t item = 0; item < batch; ++item) {
    // A discrete cosine transform on each side spreads every value over all the entries.
    std::vector<Complex> a(rows * columns);
    const auto wave = [](std::size_t i, std::size_t k, std::size_t size) {
      const auto n = static_cast<double>(size);
      return std::sqrt(2 / n) *
             std::cos(M_PI * static_cast<double>((2 * i + 1) * (2 * k + 1) % (8 * size)) / (4 * n));
    };
    std::vector<double> right(columns);
    for (std::size_t k = 0; k < std::min(rows, columns); ++k) {
      for (std::size_t j = 0; j < columns; ++j)
        right[j] = value(item, k) * wave(j, (k + item) % columns, columns);
      for (std::size_t i = 0; i < rows; ++i) {
        const double left = wave(i, k, rows);
        for (std::size_t j = 0; j < columns; ++j) a[i * columns + j] += left * right[j];
      }
    }
    for (std::size_t at = 0; at < a.size(); ++at) {
      [[maybe_unused]] const std::size_t turn = at / columns + at % columns * (at % columns);
      if constexpr (std::is_floating_point_v<T>)
        stack.values.push_back(static_cast<T>(a[at].real()));
      else
        stack.values.emplace_back(a[at] * std::polar(1.0, static_cast<double>(turn)));
    }
  }
  return stack;
}

class SvdRoutes : public SvdTest {
 protected:
  /// Against the reference, relative to each value.
  template <class T>
  void expect_all_digits(const Stack<T>& a, double roundings) {
    using R = svd::RealOf<T>;
    const Decomposed<T> d = decompose(a);
    EXPECT_TRUE(is_decomposition(a, d, 30));
    std::vector<R> wanted(d.sizes.values);
    svd::decompose<T>(context(), {a.values.data(), a.rows, a.columns}, {{}, wanted, {}},
                      {svd::Vectors::none, 0, svd::Method::reference});
    for (const std::vector<R>& got : {d.s, decompose(a, {svd::Vectors::none}).s}) {
      for (std::size_t k = 0; k < wanted.size(); ++k)
        ASSERT_NEAR(got[k] / wanted[k], 1, roundings * std::numeric_limits<R>::epsilon()) << k;
    }
  }

  /// Against the values that it was made with, relative to the largest.
  template <class T, class Value>
  void expect_values(std::size_t rows, std::size_t columns, std::size_t batch, const Value& value) {
    SCOPED_TRACE(testing::Message()
                 << batch << " of " << rows << " by " << columns << ", " << sizeof(T) << " bytes");
    const Stack<T> a = with_values<T>(rows, columns, batch, value);
    const Decomposed<T> d = decompose(a);
    EXPECT_TRUE(is_decomposition(a, d, 100));  // LAPACK neglects up to 49 roundings.
    const std::size_t count = d.sizes.values;
    for (const auto& got : {d.s, decompose(a, {svd::Vectors::none}, true).s}) {
      for (std::size_t at = 0; at < got.size(); ++at)
        ASSERT_NEAR(got[at], value(at / count, at % count),
                    100 * std::numeric_limits<svd::RealOf<T>>::epsilon())
            << at;
    }
  }
};

double power(double base, std::size_t exponent) {
  return std::pow(base, static_cast<double>(exponent));
}

TEST_P(SvdRoutes, EvenMatricesOfAnySpectrum) {
  const auto try_spectrum = [&](const auto& value) {
    expect_values<double>(70, 70, 1, value);
    expect_values<float>(50, 120, 1, value);
    expect_values<Complex>(90, 30, 1, value);
    expect_values<std::complex<float>>(4000, 17, 1, value);
  };
  try_spectrum([](auto, std::size_t k) { return power(0.99, k); });
  try_spectrum([](auto, std::size_t k) { return power(0.5, k); });
  try_spectrum([](auto, std::size_t k) { return k < 5 ? 1.0 : 0.0; });
}

/// A few rows, or a few columns, are smaller by so many bits: on each side of kEvenBits, and for
/// floats of the bits that double has to spare.
TEST_P(SvdRoutes, SmallLinesKeepTheirDigits) {
  for (const int bits : {2, 8, 19, 26, 40}) {
    SCOPED_TRACE(bits);
    const auto of = [&](std::size_t line) { return std::ldexp(1.0, line % 7 == 3 ? -bits : 0); };
    const auto of_column = [&](auto, std::size_t j) { return of(j); };
    expect_all_digits(scaled<double>(60, 24, 1, of_column), 60);
    expect_all_digits(scaled<float>(60, 24, 1, of_column), 30);
    expect_all_digits(scaled<Complex>(20, 50, 1, [&](std::size_t i, auto) { return of(i); }), 60);
    // Only the last rows are large, and too few to span the columns.
    expect_all_digits(
        scaled<double>(300, 12, 1, [&](std::size_t i, auto) { return of(i < 295 ? 3 : 0); }), 200);
  }
}

TEST_P(SvdRoutes, ALongMatrixOfFloatsNearlyOrWhollyWithoutRank) {
  for (const float share : {0.1F, 0.5F}) {  // Only the first product is rounded.
    Stack<float> a =
        scaled<float>(900, 6, 1, [](std::size_t i, auto) { return power(0.5, i % 11); });
    for (std::size_t at = 0; at < a.values.size(); at += 6) a.values[at + 5] = share * a.values[at];
    const Decomposed<float> d = decompose(a);
    EXPECT_TRUE(is_decomposition(a, d, 10));
    EXPECT_LT(d.s[5], 1e-7 * d.s[0]);
  }
}

TEST_P(SvdRoutes, GradedRowsTakeASecondFactorisation) {
  if (GetParam().instruction_set != 0) GTEST_SKIP();
  expect_all_digits(
      scaled<double>(140, 100, 1, [](std::size_t i, auto) { return power(0.5, i * 37 % 140); }),
      2000);
}

TEST_P(SvdRoutes, LinesBeyondTheRangeOfSquaresKeepTheirDigits) {
  const auto of = [](std::size_t line) {
    return std::ldexp(1.0, 990 - 99 * static_cast<int>(line * 7 % 20));
  };
  expect_all_digits(scaled<double>(40, 20, 1, [&](auto, std::size_t j) { return of(j); }), 100);
  expect_all_digits(scaled<Complex>(20, 20, 1, [&](std::size_t i, auto) { return of(i); }), 2000);
  expect_all_digits(
      scaled<double>(20, 20, 9, [&](std::size_t i, std::size_t j) { return i == j ? of(i) : 0; }),
      4);
}

TEST_P(SvdRoutes, KernelMatricesWhoseTailsUnderflow) {
  for (const double last_centre : {0.5, 1.6}) {
    Stack<double> a{120, 60, {}};
    for (std::size_t at = 0; at < a.rows * a.columns; ++at) {
      const auto [i, j] = std::pair(at / a.columns, at % a.columns);
      const double gap = static_cast<double>(i) / 119 - last_centre * static_cast<double>(j) / 59;
      a.values.push_back(std::exp(-gap * gap / (2 * 0.012 * 0.012)));
    }
    EXPECT_TRUE(is_decomposition(a, decompose(a), 30)) << last_centre;
  }
}

TEST_P(SvdRoutes, AnOuterProductHasOneValue) {
  const Stack<double> lines =
      scaled<double>(2, 110, 1, [](auto, std::size_t j) { return power(0.93, j); });
  Stack<double> a{110, 110, {}};
  for (std::size_t at = 0; at < a.rows * a.columns; ++at)
    a.values.push_back(lines.values[at / 110] * lines.values[110 + at % 110]);
  const Decomposed<double> d = decompose(a);
  EXPECT_TRUE(is_decomposition(a, d, 30));
  EXPECT_LT(d.s[1], 1e-15 * d.s[0]);
}

/// Lanes leave the hard ones; on a GPU, the larger go through batched products.
TEST_P(SvdRoutes, BatchesOfEasyAndHardMatrices) {
  const bool on_gpu = GetParam().device == Device::Kind::cuda;
  const auto try_spectrum = [&](const auto& value) {
    expect_values<double>(20, 16, 19, value);
    expect_values<float>(17, 23, 19, value);
    if (!on_gpu) return;
    expect_values<double>(100, 97, 9, value);
    expect_values<float>(161, 200, 8, value);
    expect_values<Complex>(130, 64, 8, value);
    expect_values<std::complex<float>>(33, 700, 8, value);
  };
  try_spectrum([](auto, std::size_t k) { return power(0.99, k); });
  try_spectrum([](std::size_t item, std::size_t k) {
    return item % 3 == 0 ? power(0.2, k) : item % 3 == 1 ? 1.0 : k < 4 ? 1.0 : 0.0;
  });
}

/// Refined eigenvectors; and bands of them, for an R factor and for the matrix itself.
TEST_P(SvdRoutes, OneLargeMatrixOnAGpu) {
  if (GetParam().name != "cuda_resident") GTEST_SKIP();
  expect_values<Complex>(150, 130, 1, [](auto, std::size_t k) { return power(0.95, k); });
  expect_values<double>(700, 130, 1, [](auto, std::size_t k) { return power(0.92, k); });
  expect_values<double>(390, 385, 1, [](auto, std::size_t k) { return power(0.9, k); });
}

TEST_P(SvdRoutes, MidsizeBatchesWithGradedAndBadItems) {
  if (GetParam().device != Device::Kind::cuda) GTEST_SKIP();
  Stack<double> a =
      scaled<double>(200, 70, 9, [](auto, std::size_t j) { return power(0.5, j * 3 % 70); });
  const std::size_t each = a.rows * a.columns;
  expect_all_digits(a, 60);
  std::fill_n(&a.values[each], each, 0);
  for (std::size_t at = 0; at < each; ++at)
    a.values[2 * each + at] = static_cast<double>(at % 70 % 3);
  EXPECT_TRUE(is_decomposition(a, decompose(a), 40));
  a.values[4 * each + 71] = NAN;
  EXPECT_EQ(error_of([&] { decompose(a); }), "in matrix 4, the entry at row 1, column 1 is NaN");
}

TEST_P(SvdRoutes, ABadMatrixMaySpoilOnlyItself) {
  for (const std::size_t size : {3, 30, 140}) {
    Stack<float> a = scaled<float>(size, size + 1, 9, [](auto, auto) { return 1; });
    const Decomposed<float> clean = decompose(a);
    a.values[4 * size * (size + 1) + 2] = INFINITY;
    const Decomposed<float> d = decompose(a, {.errors = svd::Errors::nan});
    for (const auto part : {&Decomposed<float>::u, &Decomposed<float>::s, &Decomposed<float>::vh}) {
      for (std::size_t at = 0; at < (d.*part).size(); ++at) {
        ASSERT_EQ(std::isnan((d.*part)[at]), at / ((d.*part).size() / 9) == 4) << size;
      }
    }
    EXPECT_NEAR(d.s.back(), clean.s.back(), 1e-4);
  }
}

/// More copies of the second value than a block of the Lanczos method has columns.
TEST_P(SvdRoutes, TheLargestValuesWithAllTheirCopies) {
  if (GetParam().instruction_set != 0) GTEST_SKIP();
  const auto value = [](auto, std::size_t k) {
    return k == 0 ? 1 : k <= 18 ? 0.5 : 0.4 * power(0.7, k - 19);
  };
  const Stack<double> a = with_values<double>(520, 500, 1, value);
  const Decomposed<double> d = decompose(a, {svd::Vectors::thin, 21});
  for (std::size_t k = 0; k < 21; ++k) EXPECT_NEAR(d.s[k], value(0, k), 1e-13) << k;
}

INSTANTIATE_TEST_SUITE_P(, SvdRoutes, testing::ValuesIn(array_engines()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::test
