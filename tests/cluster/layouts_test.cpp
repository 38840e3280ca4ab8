// Rows in other forms than a dense array of T, and outputs beside the labels and memberships.
#include <bit>
#include <cmath>
#include <numeric>

#include "cluster/cases.hpp"

namespace warpcomb::test {
namespace {

using cluster::Kernel;

class ClusterLayouts : public ClusterTest {
 protected:
  template <class U>
  PlacedArray<U> place(const std::vector<U>& values) {
    return {context(), GetParam().route, values};
  }
};

/// Sixteenths below 16, which both formats of 16 bits hold exactly.
Labelled make_coarse_blobs(std::size_t rows, std::size_t columns, std::size_t clusters) {
  Labelled data = make_blobs(rows, columns, clusters, 2);
  for (double& value : data.values) value = std::clamp(std::round(value * 16) / 16, -15.0, 15.0);
  return data;
}

std::uint16_t bits_of(float value, cluster::Half half) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  if (half == cluster::Half::bfloat16 || value == 0) return bits >> 16;
  return (bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - (112 << 10));
}

// The larger table comes in two pieces on the CPU.
TEST_P(ClusterLayouts, HalvesFitAsTheirValuesDo) {
  for (const auto& [rows, half] : {std::pair(300U, cluster::Half::float16),
                                   {300, cluster::Half::bfloat16},
                                   {220'000, cluster::Half::float16}}) {
    Labelled data = make_coarse_blobs(rows, 40, 5);
    for (std::size_t i = 0; i < rows; ++i) data.weights.push_back(static_cast<double>(i % 3));
    const Clustered wanted = fit<float>(data, {.clusters = 5});
    std::vector<std::uint16_t> bits(data.values.size());
    std::ranges::transform(data.values, bits.begin(),
                           [&, half = half](double x) { return bits_of(x, half); });
    const auto halves = place(bits);
    const auto weights = place<float>({data.weights.begin(), data.weights.end()});
    const auto labels = place(std::vector<std::int32_t>(rows));
    const cluster::Points<float> points{.rows = rows,
                                        .columns = 40,
                                        .device = halves.span().device,
                                        .weights = weights.span().data,
                                        .halves = halves.span().data,
                                        .half = half};
    const cluster::Fit got =
        cluster::fit<float>(context(), points, {.clusters = 5}, {labels.span()});
    EXPECT_TRUE(all_near(got.model.centres, wanted.model.centres, 1e-4));
    EXPECT_NEAR(got.quality.objective / wanted.quality.objective, 1, 1e-5);
    EXPECT_EQ(labels.values(), wanted.labels);

    bits[bits.size() - 3] = half == cluster::Half::float16 ? 0x7c00 : 0x7f80;
    const auto flawed = place(bits);
    cluster::Points<float> infinite = points;
    infinite.halves = flawed.span().data;
    EXPECT_EQ(error_of([&] { (void)cluster::fit(context(), infinite); }),
              "the entry at row " + std::to_string(rows - 1) + ", column 37 is infinite");
  }
}

TEST_P(ClusterLayouts, SparseRowsFitAsDenseOnesDo) {
  if (GetParam().route != Route::host) GTEST_SKIP();
  for (const std::size_t rows : {400, 12000}) {
    Labelled data = make_blobs(rows, 50, 4, 3);
    std::vector<double> values;
    std::vector<std::int32_t> indices;
    std::vector<std::int64_t> offsets{0};
    for (std::size_t at = 0; at < data.values.size(); ++at) {
      double& value = data.values[at];
      value = at % 50 == 7 ? value + 2000 : value < 3 ? 0 : value;  // One column is of years.
      if (value != 0) values.push_back(value);
      if (value != 0) indices.push_back(static_cast<std::int32_t>(at % 50));
      if (at % 50 == 49) offsets.push_back(std::ssize(values));
    }
    const cluster::Points<double> points{.data = values.data(),
                                         .rows = rows,
                                         .columns = 50,
                                         .offsets = offsets.data(),
                                         .indices = indices.data()};
    const cluster::Options options{.clusters = 3, .most_clusters = 4, .tolerance = 1e-9};
    const Clustered wanted = fit(data, options);
    std::vector<std::int32_t> labels(rows);
    const cluster::Fit got = cluster::fit<double>(context(), points, options, {labels});
    EXPECT_TRUE(all_near(got.model.centres, wanted.model.centres, 1e-6));
    EXPECT_NEAR(got.quality.inertia / wanted.quality.inertia, 1, 1e-8);
    EXPECT_NEAR(got.quality.silhouette.value_or(0), wanted.quality.silhouette.value_or(1), 1e-5);
    EXPECT_EQ(labels, wanted.labels);

    std::swap(indices[0], indices[1]);
    EXPECT_EQ(error_of([&] { (void)cluster::fit(context(), points); }),
              "the entries of sparse row 0 are not in rising columns from 0 to 49");
  }
}

TEST_P(ClusterLayouts, TopMembershipsAndDistancesFollowTheirDefinitions) {
  using Shape = std::tuple<std::size_t, std::size_t, std::uint32_t>;
  for (const auto& [rows, columns, clusters] : {Shape{500, 3, 7}, {300, 50, 3}, {700, 130, 210}}) {
    const Labelled data = make_blobs(rows, columns, clusters, 1);
    const Clustered whole =
        fit<float>(data, {.clusters = clusters, .fuzziness = 1.1, .max_iterations = 3});
    const auto values = place<float>({data.values.begin(), data.values.end()});
    const auto shares = place(std::vector<float>(rows * 3));
    const auto top = place(std::vector<std::int32_t>(rows * 3));
    const auto placed = place(std::vector<float>(rows * clusters));
    const cluster::Points<float> points{.data = values.span().data,
                                        .rows = rows,
                                        .columns = columns,
                                        .device = values.span().device};
    cluster::assign<float>(
        context(), whole.model, points,
        {.memberships = shares.span(), .top = top.span(), .distances = placed.span()});
    std::vector<double> distances;
    std::vector<std::int32_t> leaders;
    std::vector<float> largest;
    double inertia = 0;
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t k = 0; k < clusters; ++k) {
        double squared = 0;
        for (std::size_t j = 0; j < columns; ++j)
          squared +=
              std::pow(data.values[i * columns + j] - whole.model.centres[k * columns + j], 2);
        distances.push_back(std::sqrt(squared));
      }
      inertia += std::pow(*std::min_element(distances.end() - clusters, distances.end()), 2);
      const double* own = &whole.memberships[i * clusters];
      std::vector<std::int32_t> order(clusters);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, std::greater{}, [&](std::int32_t k) { return own[k]; });
      for (const std::size_t k : {0, 1, 2})
        largest.push_back(static_cast<float>(own[leaders.emplace_back(order[k])]));
    }
    const std::vector<float> got = placed.values();
    EXPECT_TRUE(all_near({got.begin(), got.end()}, distances, 2e-4));
    EXPECT_NEAR(whole.quality.inertia / inertia, 1, 1e-5);
    EXPECT_EQ(top.values(), leaders);
    EXPECT_EQ(shares.values(), largest);
  }
}

// Half of the groups only begin after the first batch.
TEST_P(ClusterLayouts, BatchesFindGroupsThatComeLate) {
  const Labelled data = make_blobs(24000, 30, 6, 3);
  cluster::Fit fit;
  for (std::size_t batch = 0; batch < 12; ++batch) {
    std::vector<std::size_t> chosen;
    for (std::size_t i = batch; i < data.rows(); i += 12) {
      const std::size_t row = i / 12 % 6 + i / 72 * 72 + batch * 6;
      if (row < data.rows() && (batch > 1 || data.labels[row] < 3)) chosen.push_back(row);
    }
    const auto values = place(data.rows_at(chosen));
    const cluster::Points<double> points{.data = values.span().data,
                                         .rows = chosen.size(),
                                         .columns = 30,
                                         .device = values.span().device};
    fit = batch == 0 ? cluster::fit(context(), points, {.clusters = 6, .kernel = Kernel::linear})
                     : cluster::partial_fit(context(), fit, points);
  }
  std::vector<std::int32_t> labels(data.rows());
  const double objective = cluster::assign<double>(context(), fit.model,
                                                   {data.values.data(), data.rows(), 30}, {labels});
  EXPECT_EQ(adjusted_rand_index(labels, data.labels), 1);
  const Clustered whole = this->fit(data, {.clusters = 6, .kernel = Kernel::linear});
  EXPECT_NEAR(objective / whole.quality.objective, 1, 1e-3);
}

INSTANTIATE_TEST_SUITE_P(, ClusterLayouts, testing::ValuesIn(array_engines()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::test
