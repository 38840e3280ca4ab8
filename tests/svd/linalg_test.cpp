// The uses of an SVD, on cases whose answers are known. Python's tests compare them with NumPy's.
#include "warpcomb/linalg.hpp"

#include "svd/cases.hpp"

namespace warpcomb::test {
namespace {

using Values = std::vector<double>;

class Linalg : public EngineTest {
 protected:
  template <class T = double>
  PlacedArray<T> place(const std::vector<T>& values) {
    return {context(), GetParam().route, values};
  }

  /// One matrix, repeated.
  static svd::Matrices<double> view(const PlacedArray<double>& a, std::size_t rows,
                                    std::size_t batch = 1) {
    svd::Matrices<double> matrices{a.span().data, rows, a.span().size / rows, batch};
    matrices.batch_stride = 0;
    matrices.device = a.span().device;
    return matrices;
  }

  /// `got` has `wanted` again and again.
  static void expect_copies(const PlacedArray<double>& got, const Values& wanted) {
    for (std::size_t at = 0; const double value : got.values()) {
      ASSERT_NEAR(value, wanted[at % wanted.size()], 1e-12) << at;
      ++at;
    }
  }
};

TEST_P(Linalg, ThePolarFactorsOfAStretchedRotation) {
  const auto a = place({0, -3, 2, 0, 0, 0});
  const auto u = place(Values(6 * 70));
  const auto right = place(Values(4 * 70));
  const auto left = place(Values(9 * 70));
  linalg::polar(context(), view(a, 3, 70), u.span(), right.span());
  linalg::polar(context(), view(a, 3, 70), u.span(), left.span(), linalg::Side::left);
  expect_copies(u, {0, -1, 1, 0, 0, 0});
  expect_copies(right, {2, 0, 0, 3});
  expect_copies(left, {3, 0, 0, 0, 2, 0, 0, 0, 0});
}

TEST_P(Linalg, TheLeastNormSolutionWithoutFullRank) {
  const auto a = place({1, 1, 1, 1, 1, 1});
  const auto b = place({1, 2, 6});
  const auto inverse = place(Values(6));
  linalg::pinv(context(), view(a, 3), inverse.span());
  expect_copies(inverse, {1.0 / 6});
  const auto x = place(Values(2 * 9));
  const auto residuals = place(Values(9));
  const auto rank = place(std::vector<std::int32_t>(9));
  const auto s = place(Values(2 * 9));
  linalg::lstsq<double>(context(), view(a, 3, 9), view(b, 3, 9),
                        {x.span(), residuals.span(), rank.span(), s.span()});
  expect_copies(x, {1.5});
  expect_copies(residuals, {14});
  expect_copies(s, {std::sqrt(6.0), 0});
  EXPECT_EQ(rank.values(), std::vector<std::int32_t>(9, 1));
}

/// The points lie on the axes, at the distances 1, 2 and so on. Their image is mirrored along the
/// first, turned by a right angle in the last two, and moved by 7. No rotation can undo the mirror.
TEST_P(Linalg, KabschNeverReflects) {
  for (const std::size_t d : {3, 4, 9}) {
    for (const std::size_t copies : {1, 20, 400}) {
      const std::size_t points = 2 * d * copies;
      Values a(points * d);
      Values b(points * d, 7);
      Values turn(d * d);
      for (std::size_t j = 0; j < d; ++j)
        turn[(j + 2 < d ? j : 2 * d - 3 - j) * d + j] = j + 1 == d ? -1 : 1;
      for (std::size_t i = 0; i < points; ++i) {
        const std::size_t axis = i / 2 % d;
        a[i * d + axis] = (i % 2 == 0 ? 1 : -1) * static_cast<double>(axis + 1);
        for (std::size_t j = 0; j < d; ++j)
          b[i * d + j] += turn[j * d + axis] * a[i * d + axis] * (axis == 0 ? -1 : 1);
      }
      const auto rotation = place(Values(3 * d * d));
      const auto translation = place(Values(3 * d));
      const auto rmsd = place(Values(3));
      linalg::kabsch<double>(context(), view(place(a), points, 3), view(place(b), points, 3),
                             view(place(Values(points, 2)), points, 3),
                             {rotation.span(), translation.span(), rmsd.span()});
      expect_copies(rotation, turn);
      expect_copies(translation, {7});
      expect_copies(rmsd, {std::sqrt(4 / static_cast<double>(d))});
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Linalg, testing::ValuesIn(array_engines()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::test
