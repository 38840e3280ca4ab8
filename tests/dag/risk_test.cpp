#include <cmath>
#include <numbers>

#include "dag/cases.hpp"

namespace warpcomb::test {
namespace {

constexpr std::size_t kMany = 300'000;

/// Of the first kMany values.
struct Moments {
  explicit Moments(const std::vector<double>& values) {
    for (std::size_t i = 0; i < kMany; ++i) mean += values[i] / kMany;
    for (std::size_t i = 0; i < kMany; ++i) variance += std::pow(values[i] - mean, 2) / kMany;
  }

  double mean = 0;
  double variance = 0;
};

class DagRisk : public DagTest {
 protected:
  struct Project {
    Weighted<double> graph;
    std::array<std::vector<double>, 3> points;
    std::vector<dag::Link> links{};
    std::vector<dag::Distribution> distributions{};
    std::vector<double> probabilities{};
    double correlation = 0;
  };

  /// The lengths, the criticality, and then the sensitivity.
  static std::vector<double> draw(Context& context, Route route, dag::Method method,
                                  const Project& project, std::size_t samples) {
    const PlacedGraph<double> placed(context, route, project.graph);
    const PlacedArray low(context, route, project.points[0]);
    const PlacedArray likely(context, route, project.points[1]);
    const PlacedArray high(context, route, project.points[2]);
    const PlacedArray links(context, route, project.links);
    const PlacedArray distributions(context, route, project.distributions);
    const PlacedArray probabilities(context, route, project.probabilities);
    const std::size_t nodes = project.graph.nodes;
    const PlacedArray out(context, route, std::vector<double>(samples + 2 * nodes));
    const Span<double> all = out.span();
    const Span<double> lengths{all.data, samples, all.device};
    const Span<double> criticality{all.data + samples, nodes, all.device};
    const dag::Estimates estimates{low.span(),
                                   likely.span(),
                                   high.span(),
                                   placed.weights.edges,
                                   links.span(),
                                   {},
                                   {},
                                   distributions.span(),
                                   probabilities.span(),
                                   project.correlation};
    risk(context, placed.graph, estimates, 7, lengths, criticality, method);
    sensitivity(context, estimates, 7, lengths, criticality,
                {all.data + samples + nodes, nodes, all.device});
    return out.values();
  }

  std::vector<double> draw(const Project& project, std::size_t samples) {
    return draw(context(), GetParam().route, method(), project, samples);
  }
};

TEST_P(DagRisk, FollowsTheDistribution) {
  constexpr std::size_t kSamples = 200'000;
  // The first two race. The others are fixed, and always tie with each other.
  const std::vector<double> got =
      draw({{4}, {{{0, 0, 1, 1}, {0, 0, 1, 1}, {2, 2, 1, 1}}}}, kSamples);
  const auto share_below = [&](double length) {
    return static_cast<double>(std::count_if(got.begin(), got.begin() + kSamples,
                                             [&](double x) { return x <= length; })) /
           kSamples;
  };
  EXPECT_NEAR(share_below(1), 0.75 * 0.75, 0.004);
  EXPECT_NEAR(share_below(1.5), 0.9375 * 0.9375, 0.004);
  EXPECT_NEAR(got[kSamples], (1 - 0.75 * 0.75) / 2, 0.004);
  EXPECT_EQ(got[kSamples + 2], share_below(1));
  EXPECT_EQ(got[kSamples + 3], share_below(1));
}

TEST_P(DagRisk, EachDistributionHasItsMoments) {
  using enum dag::Distribution;
  // From 2 to 14, and likely 5. PERT's variance is (mean - a)(b - mean) / 7.
  for (const auto& [distribution, mean, variance] : {std::tuple(triangular, 7.0, 6.5),
                                                     {pert, 6, 32.0 / 7},
                                                     {lognormal, 6, 4},
                                                     {uniform, 8, 12}}) {
    for (const double correlation : {0.0, 0.6}) {
      const Moments got(
          draw({{1}, {{{2}, {5}, {14}}}, {}, {distribution}, {}, correlation}, kMany));
      EXPECT_NEAR(got.mean, mean, 0.02) << name_of(distribution);
      EXPECT_NEAR(got.variance / variance, 1, 0.015) << name_of(distribution);
    }
  }
}

TEST_P(DagRisk, CorrelatedDurationsSpreadTheirSum) {
  using enum dag::Distribution;
  for (const double correlation : {0.0, 0.3, 1.0}) {
    const Moments got(
        draw({{2, {0}, {1}}, {{{0, 0}, {1, 1}, {6, 6}}}, {}, {uniform, uniform}, {}, correlation},
             kMany));
    // A Gaussian copula gives uniform variables this correlation.
    const double pearson = 6 / std::numbers::pi * std::asin(correlation / 2);
    EXPECT_NEAR(got.variance, 6 * (1 + pearson), 0.08);
  }
}

TEST_P(DagRisk, AnEventCountsWhenItOccurs) {
  // A chain of a task that varies by 12, and an event that varies by 100 times 0.25 times 0.75. The
  // last is never critical.
  using enum dag::Distribution;
  const std::vector<double> got = draw({{3, {0}, {1}},
                                        {{{1, 10, 0}, {2, 10, 0}, {13, 10, 1}}},
                                        {},
                                        {uniform, triangular, pert},
                                        {1, 0.25, 1}},
                                       kMany);
  EXPECT_NEAR(Moments(got).mean, 7 + 2.5, 0.04);
  EXPECT_NEAR(got[kMany + 3], std::sqrt(12 / 30.75), 0.005);
  EXPECT_NEAR(got[kMany + 4], std::sqrt(18.75 / 30.75), 0.005);
  EXPECT_EQ(got[kMany + 5], 0);
}

TEST_P(DagRisk, RefusesWhatCannotBeDrawn) {
  const auto error = [&](const Project& project) { return error_of([&] { draw(project, 8); }); };
  const std::array<std::vector<double>, 3> points{{{1}, {2}, {3}}};
  EXPECT_EQ(error({{1}, points, {}, {}, {1.5}}),
            "the probability of node 0 must be from 0 to 1, not 1.5");
  EXPECT_EQ(error({{1}, points, {}, {}, {}, -0.1}),
            "the correlation must be from 0 to 1, not -0.1");
}

TEST_P(DagRisk, LinksFollowTheDrawnDurations) {
  // The second must finish 1 after the first, which takes from 5 to 9, however long it takes
  // itself.
  Project project{{2, {0}, {1}, {}, {1}}, {{{5, 1}, {6, 2}, {9, 4}}}, {dag::Link::finish_finish}};
  const std::vector<double> got = draw(project, 1000);
  project.links[0] = dag::Link::finish_start;
  project.points = {{{5, 0}, {6, 0}, {9, 0}}};
  const std::vector<double> wanted = draw(project, 1000);
  for (std::size_t i = 0; i < 1002; ++i) ASSERT_NEAR(got[i], wanted[i], 1e-14);
}

TEST_P(DagRisk, MatchesTheReferenceToTheBit) {
  Random random(6);
  Context cpu(ContextOptions{{Device::Kind::cpu}});
  for (const auto& [tasks, span, samples] :
       {std::tuple(5000U, 2000U, 300U), {200, 3, 77}, {1, 1, 9}, {900, 700, 70}, {300, 3, 33}}) {
    Project project{random_graph<double>(random, tasks, 4 * tasks, span, -3), {}};
    if (tasks % 300 == 0) add_hubs(random, project.graph);
    const std::size_t nodes = project.graph.nodes;
    for (const double weight : project.graph.node_weights) {
      for (std::size_t k = 0; k < 3; ++k)
        project.points[k].push_back(std::abs(weight) * static_cast<double>(k * k + 1));
    }
    for (std::size_t e = 0; e < project.graph.sources.size() && span == 3; ++e)
      project.links.push_back(static_cast<dag::Link>(random.below(4)));
    if (span != 3) project.graph.edge_weights.clear();
    for (const double correlation : {0.0, 0.4}) {
      project.correlation = correlation;
      for (Node v = 0; v < nodes && correlation != 0; ++v) {
        project.distributions.push_back(static_cast<dag::Distribution>(v % 4));
        project.probabilities.push_back(v % 5 == 3 ? 0.3 : 1);
      }
      std::vector<double> got = draw(project, samples);
      std::vector<double> wanted = draw(cpu, Route::host, dag::Method::reference, project, samples);
      for (std::size_t i = samples + nodes; i < got.size(); ++i)
        ASSERT_NEAR(got[i], wanted[i], 1e-9);
      got.resize(samples + nodes);
      wanted.resize(samples + nodes);
      EXPECT_TRUE(same_lists(got, wanted));
    }
  }
}

TEST_P(DagRisk, ASpreadEqualsItsThreeArrays) {
  constexpr std::size_t kSamples = 50;
  constexpr dag::Spread kSpread{0.8, 1.5};
  Random random(8);
  Project project{random_graph<double>(random, 60, 150, 10, -3), {}};
  for (const double likely : project.graph.node_weights) {
    project.points[0].push_back(std::min(likely * kSpread.low, likely * kSpread.high));
    project.points[1].push_back(likely);
    project.points[2].push_back(std::max(likely * kSpread.low, likely * kSpread.high));
  }
  const PlacedGraph<double> placed = place(project.graph);
  const dag::Estimates estimates{{}, placed.weights.nodes, {}, placed.weights.edges, {}, kSpread};
  const auto got = result<double>(kSamples + project.graph.nodes, [&](Span<double> all) {
    risk(context(), placed.graph, estimates, 7, {all.data, kSamples, all.device},
         {all.data + kSamples, project.graph.nodes, all.device}, method());
  });
  std::vector<double> wanted = draw(project, kSamples);
  wanted.resize(got.size());
  EXPECT_TRUE(same_lists(got, wanted));
}

INSTANTIATE_TEST_SUITE_P(, DagRisk, testing::ValuesIn(with_reference(array_engines())),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::test
