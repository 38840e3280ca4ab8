#include "warpcomb/segment.hpp"

#include <cmath>

#include "cluster/cases.hpp"

namespace warpcomb::test {
namespace {

struct Phantom {
  std::size_t depth;
  std::size_t height;
  std::size_t width;
  std::size_t channels = 1;
  std::vector<float> values{};
  std::vector<std::int32_t> classes{};
  std::vector<std::uint8_t> mask{};
};

/// Three classes with the values 2, 3 and 4: two halves, crossed by sheets one voxel thick.
Phantom make_phantom(Phantom image, float deviation, double impulses = 0, double drift = 0) {
  std::mt19937_64 random(1);
  std::normal_distribution<float> normal;
  std::bernoulli_distribution is_hit(impulses);
  for (std::size_t at = 0; at < image.depth * image.height * image.width; ++at) {
    const std::size_t x = at % image.width;
    const std::size_t y = at / image.width % image.height;
    const std::int32_t own = image.classes.emplace_back(x % 12 == 5            ? 2
                                                        : 2 * y < image.height ? 0
                                                                               : 1);
    const double field = std::exp(drift * std::sin(3.0 * x / image.width - 1.5));
    for (std::size_t j = 0; j < image.channels; ++j) {
      const double value = (own + 2) * field + deviation * normal(random);
      image.values.push_back(static_cast<float>(is_hit(random) ? random() % 2 * 6 : value));
    }
  }
  return image;
}

struct Segmented : cluster::Segmentation {
  std::vector<std::int32_t> labels;
  std::vector<double> memberships;
  std::vector<float> bias;
};

Segmented run_segment(Context& context, Route route, const Phantom& image,
                      const cluster::SegmentOptions& options) {
  const std::size_t count = image.classes.size();
  const PlacedArray values(context, route, image.values);
  const PlacedArray mask(context, route, image.mask);
  const PlacedArray labels(context, route, std::vector<std::int32_t>(count, -7));
  const PlacedArray memberships(context, route, std::vector<float>(count * options.clusters, NAN));
  const PlacedArray bias(context, route, std::vector<float>(options.bias_field ? count : 0));
  cluster::Image<float> view{values.span().data, image.depth, image.height, image.width,
                             image.channels};
  view.device = values.span().device;
  if (!image.mask.empty()) view.mask = mask.span().data;
  const cluster::Segmentation found =
      cluster::segment(context, view, options, {labels.span(), memberships.span(), bias.span()});
  const std::vector<float> shares = memberships.values();
  return {found, labels.values(), {shares.begin(), shares.end()}, bias.values()};
}

class ClusterImages : public ClusterTest {
 protected:
  Segmented segment(const Phantom& image,
                    const cluster::SegmentOptions& options = {.clusters = 3}) {
    return run_segment(context(), GetParam().route, image, options);
  }

  double wrong_share(const Phantom& image,
                     const cluster::SegmentOptions& options = {.clusters = 3}) {
    const std::vector<std::int32_t> labels = segment(image, options).labels;
    double wrong = 0;
    for (std::size_t i = 0; i < labels.size(); ++i) wrong += labels[i] != image.classes[i] ? 1 : 0;
    return wrong / static_cast<double>(labels.size());
  }
};

TEST_P(ClusterImages, MatchesTheReference) {
  Context cpu(ContextOptions{{Device::Kind::cpu}});
  for (const Phantom& shape : {Phantom{1, 70, 53},
                               {1, 30, 64, 3},
                               {13, 17, 31},
                               {2, 20, 20, 2},
                               {1, 1, 300},
                               {40, 9, 1}}) {
    for (const double impulses : {0.0, 0.05}) {
      Phantom image = make_phantom(shape, 0.3F, impulses);
      for (std::size_t i = 0; i < image.classes.size() && impulses != 0; ++i)
        image.mask.push_back(i % 97 < 90);
      const Segmented got = segment(image);
      const Segmented wanted = run_segment(cpu, Route::host, image,
                                           {.clusters = 3, .method = cluster::Method::reference});
      EXPECT_TRUE(all_near(got.centres, wanted.centres, 1e-4));
      EXPECT_TRUE(all_near(got.memberships, wanted.memberships, 1e-3));
      EXPECT_EQ(got.labels, wanted.labels);
    }
  }
}

// One thread votes in place. The larger shapes take it through several bands, and round its ring.
TEST_P(ClusterImages, OneThreadFindsTheSameAsTwo) {
  Context alone({.device = {Device::Kind::cpu}, .threads = 1});
  Context shared({.device = {Device::Kind::cpu}, .threads = 2});
  for (const Phantom& shape : {Phantom{50, 60, 77}, {1, 400, 381}, {2, 20, 20, 2}, {40, 9, 1}}) {
    const Phantom image = make_phantom(shape, 0.3F);
    const Segmented got = run_segment(alone, Route::host, image, {.clusters = 3});
    const Segmented wanted = run_segment(shared, Route::host, image, {.clusters = 3});
    EXPECT_TRUE(got.memberships == wanted.memberships);
  }
}

// A median filter loses the sheets, which are a twelfth of the voxels.
TEST_P(ClusterImages, KeepsThinStructuresUnderNoise) {
  for (const Phantom& shape : {Phantom{1, 200, 200}, {30, 40, 48}}) {
    EXPECT_EQ(wrong_share(make_phantom(shape, 0)), 0);
    EXPECT_LT(wrong_share(make_phantom(shape, 0.3F)), 0.02);
    EXPECT_GT(wrong_share(make_phantom(shape, 0.3F), {.clusters = 3, .spatial = 0}), 0.06);
    EXPECT_LT(wrong_share(make_phantom(shape, 0.1F, 0.1)), 0.02);
    EXPECT_NEAR(segment(make_phantom(shape, 0.3F)).noise, 0.3, 0.04);
  }
}

TEST_P(ClusterImages, FindsABiasField) {
  const Phantom image = make_phantom({20, 40, 60}, 0.1F, 0, 0.25);
  EXPECT_GT(wrong_share(image), 0.2);
  const cluster::SegmentOptions options{.clusters = 3, .bias_field = true};
  EXPECT_LT(wrong_share(image, options), 0.001);
  const std::vector<float> bias = segment(image, options).bias;
  for (const std::size_t x : {3, 20, 50})
    EXPECT_NEAR(std::log(bias[x] / bias[30]), 0.25 * std::sin(3.0 * x / 60 - 1.5), 0.02);
}

TEST_P(ClusterImages, WhatIsMaskedCountsForNothing) {
  Phantom image = make_phantom({6, 40, 36}, 0.3F);
  for (std::size_t i = 0; i < image.classes.size(); ++i)
    image.mask.push_back(i % 36 > 3 && i % 501 != 0);
  const Segmented wanted = segment(image);
  for (std::size_t i = 0; i < image.mask.size(); ++i) {
    if (image.mask[i] != 0) continue;
    image.values[i] = i % 2 == 0 ? NAN : 1e30F;
    EXPECT_EQ(wanted.labels[i], -1);
    EXPECT_EQ(wanted.memberships[3 * i] + wanted.memberships[3 * i + 2], 0);
  }
  EXPECT_EQ(segment(image).memberships, wanted.memberships);
  image.mask[40 * 36 + 2] = 1;
  EXPECT_EQ(error_of([&] { segment(image); }),
            "the value at (1, 0, 2) is NaN or infinite: leave it out with a mask");
  std::ranges::fill(image.mask, 0);
  EXPECT_EQ(error_of([&] { segment(image); }), "the mask leaves out the whole image");
}

TEST_P(ClusterImages, FindsAClassThatTheSampleMisses) {
  Phantom image{
      1, 1000, 1000, 1, std::vector<float>(1'000'000), std::vector<std::int32_t>(1'000'000)};
  for (const std::size_t at : {500'500, 500'501, 501'500}) image.values[at] = image.classes[at] = 1;
  EXPECT_EQ(segment(image, {.clusters = 2}).labels, image.classes);
  EXPECT_EQ(error_of([&] { segment(image); }), "the image has fewer than 3 distinct values");
}

INSTANTIATE_TEST_SUITE_P(, ClusterImages, testing::ValuesIn(array_engines()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::test
