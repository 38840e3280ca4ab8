#include <cmath>
#include <numeric>

#include "cluster/cases.hpp"

namespace warpcomb::test {
namespace {

using cluster::Kernel;
using cluster::Space;

constexpr std::pair<Kernel, Space> kKernelsAndSpaces[] = {{Kernel::gaussian, Space::input},
                                                          {Kernel::gaussian, Space::feature},
                                                          {Kernel::neighbours, Space::feature}};

std::vector<std::size_t> first(std::size_t count) {
  std::vector<std::size_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

class ClusterRules : public ClusterTest {
 protected:
  /// Two steps from a start near the first rows.
  void compare(Labelled data, cluster::Options options) {
    SCOPED_TRACE(testing::Message() << data.rows() << " x " << data.columns << ", c="
                                    << options.clusters << " " << name_of(options.kernel));
    options.start_centres = data.rows_at(first(options.clusters));
    for (double& value : options.start_centres) value += 0.5;
    options.max_iterations = 2;
    for (std::size_t i = 0; i < data.rows() && data.columns % 2 != 0; ++i)
      data.weights.push_back(static_cast<double>((i + 1) % 7));
    data.by_columns = options.clusters % 2 != 0;
    // The reference is slow, and the same for every engine.
    static std::map<std::string, Clustered> answers;
    const auto [at, is_new] = answers.try_emplace(testing::PrintToString(
        std::tuple(data.rows(), data.columns, options.kernel, options.fuzziness)));
    if (is_new) {
      Context cpu(ContextOptions{{Device::Kind::cpu}});
      options.method = cluster::Method::reference;
      at->second = run_cluster<double>(cpu, Route::host, data, options);
    }
    const Clustered& wanted = at->second;
    for (const auto& [got, bound] :
         {std::pair(fit<double>(data, options), 1e-11), {fit<float>(data, options), 1e-4}}) {
      EXPECT_TRUE(all_near(got.model.centres, wanted.model.centres, bound * wanted.model.reach));
      EXPECT_TRUE(all_near(got.memberships, wanted.memberships, bound));
      EXPECT_NEAR(got.quality.objective / wanted.quality.objective, 1, bound);
      EXPECT_NEAR(got.quality.partition_coefficient, wanted.quality.partition_coefficient, bound);
      EXPECT_GE(adjusted_rand_index(got.labels, wanted.labels), 0.999);
    }
  }
};

TEST_P(ClusterRules, MatchesTheReferenceInEveryShape) {
  using Shape = std::tuple<std::size_t, std::size_t, std::uint32_t>;
  for (const auto& [rows, columns, clusters] :
       {Shape{9, 1, 2}, {3001, 3, 5},    {1500, 16, 16}, {300, 21, 43},    {400, 12, 30},
        {300, 7, 50},   {300, 3, 100},   {300, 40, 8},   {250, 36, 20},    {200, 48, 70},
        {200, 128, 64}, {90, 790, 10},   {133, 203, 7},  {240, 260, 230},  {150, 1000, 26},
        {301, 520, 50}, {170, 1001, 41}, {20, 9001, 3},  {4500, 200, 130}, {1100, 6, 1030}}) {
    const Labelled data = make_blobs(rows, columns, clusters, 2);
    compare(data, {.clusters = clusters, .fuzziness = 1.37});
    if (clusters < 100)
      compare(data, {.clusters = clusters, .fuzziness = 2, .kernel = Kernel::linear});
  }
}

// On a GPU, a row's distances to so many centres outgrow shared memory.
TEST_P(ClusterRules, AssignsAmongThousandsOfCentres) {
  const Labelled data = make_blobs(4000, 16, 4000, 3);
  const cluster::Options options{
      .clusters = 4000, .fuzziness = 1.2, .max_iterations = 1, .start_centres = data.values};
  if (GetParam().instruction_set != 0) GTEST_SKIP() << "the CPU has no such limit";
  const Clustered got = fit<float>(data, options);
  EXPECT_EQ(got.labels, data.labels);
  EXPECT_TRUE(all_near(got.model.centres, data.values, 1e-3));
}

TEST_P(ClusterRules, MatchesTheReferenceAtEveryKindOfPower) {
  for (const double fuzziness : {1.1, 1.2, 1.5, 2.0, 3.0})
    compare(make_blobs(700, 10, 6, 2), {.clusters = 6, .fuzziness = fuzziness});
}

// Centres crowd in two tight heaps, far from the mean: |x|^2 - 2 x.v + |v|^2 would be all rounding.
TEST_P(ClusterRules, MatchesTheReferenceBetweenCloseCentres) {
  for (const std::size_t columns : {8, 40, 2100}) {
    Labelled data = make_blobs(600, columns, 12, 2);
    for (std::size_t at = 0; at < data.values.size(); ++at)
      data.values[at] = std::round(data.values[at]) + (at / columns % 2 == 0 ? 100 : -100);
    compare(data, {.clusters = 12, .fuzziness = 1.6, .kernel = Kernel::linear});
  }
}

TEST_P(ClusterRules, MatchesTheReferenceInFeatureSpace) {
  using Shape = std::tuple<std::size_t, std::size_t, std::uint32_t>;
  for (const auto& [rows, columns, clusters] :
       {Shape{7, 2, 2}, {530, 16, 16}, {150, 5, 75}, {40, 3001, 3}}) {
    for (const Kernel kernel : {Kernel::gaussian, Kernel::polynomial}) {
      compare(make_blobs(rows, columns, clusters, 2),
              {.clusters = clusters, .fuzziness = 1.25, .kernel = kernel, .space = Space::feature});
    }
  }
}

TEST_P(ClusterRules, KernelsThatAreEqualGiveEqualFits) {
  Labelled data = make_blobs(200, 3, 3, 2);
  data.weights.assign(200, 2);
  data.weights[5] = 0;
  Labelled gram{200, {}, {}, data.weights};
  for (std::size_t at = 0; at < gram.columns * gram.columns; ++at) {
    const double* x = &data.values[at / 200 * 3];
    gram.values.push_back(std::inner_product(x, x + 3, &data.values[at % 200 * 3], 0.0));
  }
  cluster::Options options{.clusters = 3,
                           .fuzziness = 1.5,
                           .kernel = Kernel::linear,
                           .gamma = 1,
                           .degree = 1,
                           .tolerance = 1e-12};
  const Clustered searched = fit(data, options);
  options.start_labels = searched.labels;
  for (const auto& [kernel, landmarks] : {std::pair(Kernel::linear, 0U),
                                          {Kernel::polynomial, 0},
                                          {Kernel::polynomial, 50},
                                          {Kernel::precomputed, 0}}) {
    options.kernel = kernel;
    options.landmarks = landmarks;
    const Clustered got = fit(kernel == Kernel::precomputed ? gram : data, options);
    EXPECT_TRUE(all_near(got.memberships, searched.memberships, 1e-9));
    EXPECT_NEAR(got.quality.objective / searched.quality.objective, 1, 1e-9);
    EXPECT_NEAR(got.quality.xie_beni / searched.quality.xie_beni, 1, 1e-9);
  }
  options.start_labels.clear();
  EXPECT_EQ(adjusted_rand_index(fit<float>(gram, options).labels, searched.labels), 1);
}

TEST_P(ClusterRules, IgnoresScaleOffsetAndConstantColumns) {
  Labelled data = make_blobs(120, 3, 3, 3);
  for (std::size_t at = 0; at < data.values.size(); ++at)
    data.values[at] = at % 3 == 1 ? 7 : std::round(data.values[at] * 16);
  for (const auto& [kernel, space] : kKernelsAndSpaces) {
    for (const bool standardize : {false, true}) {
      const cluster::Options options{
          .clusters = 3, .kernel = kernel, .space = space, .standardize = standardize};
      const Clustered wanted = fit<float>(data, options);
      for (const auto& [shift, scale] : {std::pair(1e7, 1.0), {0, 0x1p-100}, {0, 0x1p100}}) {
        Labelled moved = data;
        for (double& value : moved.values) value = value * scale + shift;
        EXPECT_TRUE(all_near(fit<float>(moved, options).memberships, wanted.memberships, 1e-4));
      }
    }
  }
}

TEST_P(ClusterRules, WeightsAreCopies) {
  Labelled weighed = make_blobs(90, 4, 3, 1);
  Labelled copied{4};
  for (std::size_t i = 90; i-- > 0;) {
    weighed.weights.insert(weighed.weights.begin(), static_cast<double>(i % 4) * 1e-30);
    const std::vector<double> copies = weighed.rows_at(std::vector(i % 4, i));
    copied.values.insert(copied.values.end(), copies.begin(), copies.end());
  }
  weighed.values[0] = 1e200;
  for (const auto& [kernel, space] : kKernelsAndSpaces) {
    const Clustered a = fit(weighed, {.clusters = 3, .kernel = kernel, .space = space});
    const Clustered b = fit(copied, {.clusters = 3, .kernel = kernel, .space = space});
    EXPECT_TRUE(all_near(a.model.centres, b.model.centres, 1e-9));
    EXPECT_NEAR(a.assigned_objective / b.quality.objective * 1e30, 1, 1e-9);
  }
}

TEST_P(ClusterRules, FindsEachOfManyClustersAndASmallFarOne) {
  Labelled data = make_blobs(30000, 10, 50, 6);
  for (std::size_t i = 700; i < 720; ++i) {
    data.values[i * 10] = 300;
    std::fill_n(&data.values[i * 10 + 1], 9, 0);
    data.labels[i] = 50;
  }
  cluster::Options options{.clusters = 51, .kernel = Kernel::linear, .restarts = 2};
  const Clustered got = fit<float>(data, options);
  EXPECT_GE(adjusted_rand_index(got.labels, data.labels), 0.9995);
  EXPECT_EQ(fit<float>(data, options).memberships, got.memberships);
  // Some starts lack the far row, whose own centre then has an empty one as its nearest.
  for (options.seed = 1; options.seed < 12; ++options.seed)
    EXPECT_GE(adjusted_rand_index(fit<float>(data, options).labels, data.labels), 0.9995);
}

// Rows are nearer to other blobs' rows than to most of their own, so no draw of centres is right.
TEST_P(ClusterRules, FindsEachOfManyNoisyClustersInManyColumns) {
  if (GetParam().name.find("SCALAR") != std::string::npos) GTEST_SKIP() << "it would take long";
  const Labelled data = make_blobs(8000, 256, 100, 0.6);
  const Clustered got = fit<float>(data, {.clusters = 100});
  EXPECT_GE(adjusted_rand_index(got.labels, data.labels), 0.999);
}

// In float32 a far row would round the others' distances away in their span. Near copies lower its
// rank.
TEST_P(ClusterRules, FewRowsOfManyColumnsEndAtAFixedPoint) {
  for (const double far : {0.0, 30.0, 1e4}) {
    Labelled data = make_blobs(60, 3000, 5, 0.5);
    for (std::size_t j = 0; j < data.columns; ++j) {
      data.values[j] += far;
      data.values[data.columns + j] = data.values[2 * data.columns + j] + (j == 0 ? 1e-4 : 0);
    }
    data.labels[1] = data.labels[2];
    if (far != 0) data.labels[0] = 5;
    const cluster::Options options{.clusters = far == 0 ? 5U : 6U};
    for (const Clustered& got : {fit<float>(data, options), fit<double>(data, options)}) {
      EXPECT_EQ(adjusted_rand_index(got.labels, data.labels), 1) << far;
      const Clustered again = fit(data, {.clusters = options.clusters,
                                         .fuzziness = got.model.fuzziness,
                                         .gamma = got.model.gamma,
                                         .start_centres = got.model.centres});
      EXPECT_TRUE(all_near(got.model.centres, again.model.centres, 1e-2)) << far;
    }
  }
}

TEST_P(ClusterRules, AccelerationReachesThePlainIterationsCentresSooner) {
  const Labelled data = make_blobs(3000, 2, 1, 0);
  cluster::Options options{.clusters = 12, .tolerance = 1e-9};
  const Clustered quick = fit(data, options);
  options.start_centres = quick.model.centres;
  options.tolerance = 0;
  const Clustered plain = fit(data, options);
  EXPECT_TRUE(quick.quality.converged);
  EXPECT_LT(quick.quality.iterations, 150);
  EXPECT_TRUE(all_near(quick.model.centres, plain.model.centres, 1e-6));
}

TEST_P(ClusterRules, SumsManyRowsWithoutDrift) {
  Labelled data{1};
  for (std::size_t i = 0; i < 3'000'000; ++i)
    data.values.push_back(i % 3 == 0 ? 0.125 : i % 3 == 1 ? 9.25 : 9.75);
  const Clustered got = fit<float>(data, {.fuzziness = 1.01, .kernel = Kernel::linear});
  EXPECT_TRUE(all_near(got.model.centres, {0.125, 9.5}, 1e-5));
  EXPECT_NEAR(got.quality.objective, 125000, 1);
}

TEST_P(ClusterRules, LowersADefaultFuzzinessThatCollapses) {
  const Labelled data = make_blobs(200, 300, 4, 0.4);
  const Clustered got = fit(data, {.clusters = 4, .restarts = 3});
  EXPECT_TRUE(got.quality.lowered && !got.quality.collapsed);
  EXPECT_GE(adjusted_rand_index(got.labels, data.labels), 0.95);
  EXPECT_TRUE(fit(data, {.clusters = 4, .fuzziness = 1.2, .restarts = 3}).quality.collapsed);
}

TEST_P(ClusterRules, PartsRingsThroughLandmarks) {
  const Labelled data = make_rings(1200);
  cluster::Options options{.kernel = Kernel::gaussian, .space = Space::feature};
  const Clustered exact = fit<float>(data, options);
  options.landmarks = 200;
  const Clustered near = fit<float>(data, options);
  EXPECT_EQ(adjusted_rand_index(exact.labels, data.labels), 1);
  EXPECT_TRUE(near.quality.converged);
  EXPECT_LE(near.model.anchors.size(), 400);
  EXPECT_TRUE(all_near(near.memberships, exact.memberships, 1e-2));
}

// Half the rows are no landmarks, and so are interpolated. In 40 columns their search is cut short.
TEST_P(ClusterRules, MatchesTheReferenceAmongNeighbours) {
  for (const auto& [columns, spread] : {std::pair(2U, 4.0), {40, 0.8}}) {
    Labelled data = make_blobs(3000, columns, 3, spread);
    for (double& value : data.values) value = std::round(value * 16) / 16;  // Some distances tie.
    data.by_columns = columns == 2;
    cluster::Options options{
        .clusters = 3, .fuzziness = 2, .kernel = Kernel::neighbours, .landmarks = 1500};
    const std::pair got{fit<double>(data, options), fit<float>(data, options)};
    Context cpu(ContextOptions{{Device::Kind::cpu}});
    options.method = cluster::Method::reference;
    const Clustered wanted = run_cluster<double>(cpu, Route::host, data, options);
    EXPECT_EQ(got.first.labels, wanted.labels);
    EXPECT_TRUE(all_near(got.first.memberships, wanted.memberships, 1e-6));
    EXPECT_TRUE(all_near(got.second.memberships, wanted.memberships, 1e-4));
    EXPECT_GE(adjusted_rand_index(wanted.labels, data.labels), 0.9);
  }
}

TEST_P(ClusterRules, PartsRingsAmongNeighbours) {
  for (const std::size_t rows : {200, 30000}) {
    const Labelled data = make_rings(rows);
    EXPECT_EQ(adjusted_rand_index(fit<float>(data, {.space = Space::feature}).labels, data.labels),
              1);
  }
}

TEST_P(ClusterRules, GivesAFarGroupItsClusterAndOutliersNone) {
  Labelled data = make_blobs(20000, 3, 2, 8);
  for (std::size_t i = 0; i < 12; ++i) {
    data.values[i * 3] = 400 + static_cast<double>(i % 3);
    data.values[i * 3 + 1] = data.values[i * 3 + 2] = static_cast<double>(i % 2);
    data.labels[i] = 2;
  }
  data.values.insert(data.values.end(), {0, 900, 0, -2000, 0, 0, 0, 700, -700});
  Clustered got = fit<float>(data, {.clusters = 3});
  got.labels.resize(data.labels.size());
  EXPECT_GE(adjusted_rand_index(got.labels, data.labels), 0.9995);  // The blobs may touch.
  EXPECT_EQ(std::ranges::count(got.labels, 2), 12);
  EXPECT_NEAR(got.model.centres[6], 401, 0.2);
}

TEST_P(ClusterRules, StandardizesNoRounding) {
  Labelled data = make_blobs(120, 2, 3, 20);
  for (std::size_t i = 0; i < 120; ++i) {
    data.values[2 * i] = static_cast<double>(10 * (i % 3)) + std::sin(static_cast<double>(i));
    data.values[2 * i + 1] = i % 2 == 0 ? 0.3F : std::nextafter(0.3F, 1.0F);
  }
  const cluster::Options options{.clusters = 3, .standardize = true};
  EXPECT_EQ(fit<float>(data, options).labels, data.labels);
  for (std::size_t i = 0; i < 120; ++i) data.values[2 * i + 1] = i % 2 == 0 ? 0.3 : 0.1 + 0.2;
  EXPECT_EQ(fit<double>(data, options).labels, data.labels);
}

TEST_P(ClusterRules, ChoosesTheCountAndClassifies) {
  Labelled data = make_blobs(400, 6, 4, 5);
  const Clustered got = fit(data, {.clusters = 1, .most_clusters = 6, .restarts = 2});
  EXPECT_EQ(got.quality.clusters, 4);
  EXPECT_EQ(got.compared.size(), 6);
  for (std::int32_t& label : data.labels) label = label % 2 * 2;
  const Clustered classes = fit<float>(data, {.restarts = 2}, true);
  EXPECT_EQ(classes.labels, data.labels);
  EXPECT_EQ(classes.model.owners, (std::vector<std::int32_t>{0, 0, 2, 2}));
  EXPECT_TRUE(all_near({classes.memberships.begin(), classes.memberships.begin() + 6},
                       {1, 0, 0, 0, 0, 1}, 1e-3));
}

TEST_P(ClusterRules, NamesWhatIsWrong) {
  const auto error = [&](const Labelled& data, const cluster::Options& options) {
    return error_of([&] { fit(data, options); });
  };
  Labelled rare{1, std::vector<double>(20000)};
  rare.values[777] = 1e-9;
  rare.values[9000] = 1;
  EXPECT_TRUE(all_near(fit(rare, {.clusters = 3}).model.centres, {0, 1e-9, 1}, 1e-15));
  EXPECT_EQ(error(rare, {.clusters = 4}), "4 clusters need as many distinct rows, but there are 3");
  EXPECT_EQ(error({2, {0, 1, 2, NAN}}, {}), "the entry at row 1, column 1 is NaN");
  EXPECT_EQ(error({1, {0, 1}, {}, {1, -1}}, {}), "a weight must be 0 or more, not -1");
  EXPECT_EQ(error({2, {0, 1, 1, 0}}, {.kernel = Kernel::precomputed}),
            "the precomputed matrix is no kernel: at rows 0 and 1 it gives a negative distance");
}

TEST_P(ClusterRules, TheReferenceIsTheSameInAnyMemoryAndWithAnyStrides) {
  if (GetParam().route == Route::host && GetParam().threads != 1) GTEST_SKIP();
  constexpr std::size_t kRows = 60;
  const Labelled data = make_blobs(kRows, 3, 3, 10);
  const auto solve = [&](Route route, Space space, std::ptrdiff_t down, std::ptrdiff_t across) {
    constexpr std::ptrdiff_t kFirst = 500;  // Room for negative strides.
    std::vector<double> stored(2 * kFirst, NAN);
    for (std::ptrdiff_t at = 0; at < std::ssize(data.values); ++at)
      stored[kFirst + at / 3 * down + at % 3 * across] = data.values[at];
    const PlacedArray values(context(), route, stored);
    const PlacedArray weights(context(), route, std::vector<double>(kRows, 2));
    const PlacedArray labels(context(), route, std::vector<std::int32_t>(kRows));
    const PlacedArray memberships(context(), route, std::vector<double>(kRows * 3));
    const cluster::Points<double> points{
        values.span().data + kFirst, kRows, 3, down, across, values.span().device,
        weights.span().data};
    const cluster::Options options{
        .clusters = 3, .space = space, .method = cluster::Method::reference};
    const cluster::Model model = cluster::fit(context(), points, options).model;
    cluster::assign<double>(context(), model, points, {labels.span(), memberships.span()},
                            options.method);
    EXPECT_EQ(context().last_run().engine, "reference");
    return std::tuple(model.centres, labels.values(), memberships.values());
  };
  for (const Space space : {Space::input, Space::feature}) {
    const auto wanted = solve(Route::host, space, 3, 1);
    for (const auto& [down, across] : {std::pair(3, 1), {1, 60}, {7, 2}, {-4, 1}, {1, -70}})
      EXPECT_EQ(solve(GetParam().route, space, down, across), wanted) << down << ", " << across;
  }
}

INSTANTIATE_TEST_SUITE_P(, ClusterRules, testing::ValuesIn(array_engines()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::test
