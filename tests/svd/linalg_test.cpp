// The uses of an SVD, on cases whose answers are known. Python's tests compare them with NumPy's.
#include "warpcomb/linalg.hpp"

#include "svd/cases.hpp"
#include "svd/tuning.hpp"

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

/// Sets of whole numbers, and their images under a rotation of their own and a move by 7. Every
/// fifth set lies on a line, which leaves its rotation open.
template <class T>
struct Motions {
  static constexpr std::size_t kSets = 77;

  Motions(std::size_t points, bool is_by_axis) : points(points), is_by_axis(is_by_axis) {
    Random random(points);
    const auto draw = [&] { return static_cast<double>(random.below(19)) - 9; };
    for (std::size_t set = 0; set < kSets; ++set) {
      const double w = static_cast<double>(set % 4);  // With 0 it is a half turn.
      const std::array<double, 3> v{draw() + 0.5, draw(), draw()};
      for (std::size_t i = 0; i < points; ++i) {
        const double along = draw();
        const std::array x =
            set % 5 == 3 ? std::array{along, 2 * along, -along} : std::array{along, draw(), draw()};
        for (std::size_t j = 0; j < 3; ++j) {
          a[at(set, i, j)] = static_cast<T>(x[j]);
          b[at(set, i, j)] = static_cast<T>(turned(w, v, x, j) + 7);
        }
        weights.push_back(static_cast<T>(i < set % 3 && points > 5 ? 0 : 1 + random.below(3)));
      }
    }
  }

  /// Coordinate j of `x`, after the rotation whose quaternion is a multiple of (w, v).
  static double turned(double w, std::array<double, 3> v, std::array<double, 3> x, std::size_t j) {
    const double square = v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
    const double dot = v[0] * x[0] + v[1] * x[1] + v[2] * x[2];
    const double cross = v[(j + 1) % 3] * x[(j + 2) % 3] - v[(j + 2) % 3] * x[(j + 1) % 3];
    return ((w * w - square) * x[j] + 2 * dot * v[j] + 2 * w * cross) / (w * w + square);
  }

  [[nodiscard]] std::size_t at(std::size_t set, std::size_t i, std::size_t j) const {
    return 3 * points * set + (is_by_axis ? j * points + i : 3 * i + j);
  }

  [[nodiscard]] svd::Matrices<T> view(const PlacedArray<T>& values, std::size_t columns) const {
    svd::Matrices<T> matrices{values.span().data, points, columns, kSets};
    matrices.row_stride = static_cast<std::int64_t>(is_by_axis ? 1 : columns);
    matrices.column_stride = static_cast<std::int64_t>(is_by_axis ? points : 1);
    matrices.device = values.span().device;
    return matrices;
  }

  /// The farthest that the results leave a point from its image.
  [[nodiscard]] double gap(const std::vector<T>& rotations, const std::vector<T>& moves) const {
    double worst = 0;
    for (std::size_t row = 0; row < 3 * kSets; ++row) {
      for (std::size_t i = 0; i < points; ++i) {
        double gap = moves[row] - b[at(row / 3, i, row % 3)];
        for (std::size_t k = 0; k < 3; ++k) gap += rotations[3 * row + k] * a[at(row / 3, i, k)];
        if (std::isnan(gap)) return gap;
        worst = std::max(worst, std::abs(gap));
      }
    }
    return worst;
  }

  std::size_t points;
  bool is_by_axis;
  std::vector<T> a = std::vector<T>(3 * points * kSets);
  std::vector<T> b = a;
  std::vector<T> weights;
};

TEST_P(Linalg, KabschRecoversManyMotions) {
  const auto check = [&]<class T>(const Motions<T>& sets) {
    const auto rotation = place(std::vector<T>(9 * sets.kSets));
    const auto translation = place(std::vector<T>(3 * sets.kSets));
    const auto rmsd = place(std::vector<T>(sets.kSets, 1));
    linalg::kabsch<T>(context(), sets.view(place(sets.a), 3), sets.view(place(sets.b), 3),
                      sets.view(place(sets.weights), 1),
                      {rotation.span(), translation.span(), rmsd.span()});
    const double bound = 2000 * std::numeric_limits<T>::epsilon();
    EXPECT_LT(sets.gap(rotation.values(), translation.values()), bound) << sets.points;
    for (const T each : rmsd.values()) ASSERT_LT(each, bound) << sets.points;
  };
  constexpr std::size_t kMost = svd::tuning::kMaxLanePoints;
  for (const std::size_t points : std::array<std::size_t, 6>{2, 3, 10, 11, kMost, kMost + 1}) {
    for (const bool is_by_axis : {false, true}) {
      check(Motions<float>(points, is_by_axis));
      check(Motions<double>(points, is_by_axis));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Linalg, testing::ValuesIn(array_engines()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::test
