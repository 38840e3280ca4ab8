#include "cluster/fit/validity.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cluster/rows/bring.hpp"

namespace warpcomb::cluster {
namespace {

/// For each `chosen` row of the sample and each cluster, the weighted sum of the lengths to the
/// cluster's chosen rows.
template <class T>
std::vector<double> sum_lengths(const Problem<T>& problem, const std::vector<std::uint64_t>& chosen,
                                const std::vector<Leaders>& leaders, std::uint32_t clusters) {
  Engine<T>& engine = problem.engine;
  const std::size_t count = chosen.size();
  Held<T> rows = problem.sampled;
  if (count != rows.count) {
    rows = take(engine, problem.sampled, chosen);
    problem.geometry.add_selves(rows);
  }
  std::vector<double> sums(count * clusters);
  if (rows.offsets == nullptr) {
    std::vector<T> marks(sums.size());
    for (std::size_t i = 0; i < count; ++i)
      marks[i * clusters + leaders[chosen[i]].cluster] = problem.sample.weights[chosen[i]];
    const Array<double> placed = engine.template make<double>(sums.size());
    rows.weights = nullptr;
    problem.geometry.multiply(rows, {engine.template place<T>(marks).get(), count, clusters}, rows,
                              placed.get(), true);
    return engine.fetch(placed.get(), sums.size());
  }
  // Sparse rows, which are on the host, are measured against a few dense ones at a time.
  constexpr std::size_t kAtOnce = 16;
  const Metric<T>& metric = problem.geometry.metric();
  std::vector<T> squares(count * kAtOnce);
  for (std::size_t first = 0; first < count; first += kAtOnce) {
    std::vector<std::uint64_t> some(std::min(kAtOnce, count - first));
    std::iota(some.begin(), some.end(), first);
    const std::vector<T> targets = problem.geometry.frame(rows, some);
    Pass<T> pass = problem.pass(rows, targets.data(), some.size(), Fuzzifier<T>::crisp());
    pass.job = Job::assign;
    pass.squares = squares.data();
    engine.run(pass, std::vector<double>(Totals::kSize).data());
    for (std::size_t at = 0; at < count * some.size(); ++at) {
      const std::uint64_t i = chosen[at / some.size()];
      const double distance =
          metric.kernel == Kernel::linear ? squares[at] : -std::expm1(-metric.gamma * squares[at]);
      sums[some[at % some.size()] * clusters + leaders[i].cluster] +=
          problem.sample.weights[i] * std::sqrt(distance);
    }
  }
  return sums;
}

}  // namespace

std::vector<Leaders> leaders_of(const std::vector<double>& memberships, std::size_t clusters) {
  std::vector<Leaders> leaders;
  for (const double* u = memberships.data(); u != memberships.data() + memberships.size();
       u += clusters) {
    std::int32_t first = 0;
    std::int32_t second = 0;
    for (std::int32_t k = 1; std::cmp_less(k, clusters); ++k) {
      if (u[k] > u[first]) {
        second = std::exchange(first, k);
      } else if (second == first || u[k] > u[second]) {
        second = k;
      }
    }
    leaders.push_back({first, second, static_cast<float>(u[first]),
                       clusters == 1 ? 0 : static_cast<float>(u[second]), 0, 0});
  }
  return leaders;
}

std::vector<std::int32_t> harden(const std::vector<Leaders>& leaders) {
  std::vector<std::int32_t> labels(leaders.size());
  std::ranges::transform(leaders, labels.begin(), &Leaders::cluster);
  return labels;
}

bool has_collapsed(const Sample& sample, const std::vector<Leaders>& leaders,
                   std::size_t clusters) {
  constexpr double kTooClose = 0.9;
  std::vector<double> margins(clusters);
  for (std::size_t i = 0; const Leaders& row : leaders)
    margins[row.cluster] +=
        sample.weights[i++] * (kTooClose * row.membership - row.next_membership);
  return std::ranges::min(margins) <= 0;
}

template <class T>
double fuzzy_silhouette(const Problem<T>& problem, const std::vector<Leaders>& leaders,
                        std::uint32_t clusters) {
  const Sample& sample = problem.sample;
  std::vector<std::uint64_t> chosen;
  std::vector<double> sizes(clusters);
  for (std::size_t i = 0; i < sample.size(); i += ceil_div(sample.size(), kSampleRows))
    sizes[leaders[chosen.emplace_back(i)].cluster] += sample.weights[i];
  const std::vector<double> all_sums = sum_lengths(problem, chosen, leaders, clusters);
  // A row is no neighbour of itself, but its copies are.
  const double single = std::ranges::min(sample.weights);
  double sum = 0;
  double total = 0;
  for (std::size_t at = 0; at < chosen.size(); ++at) {
    const Leaders& row = leaders[chosen[at]];
    const double weight = sample.weights[chosen[at]] * (row.membership - row.next_membership);
    total += weight;
    const double* sums = &all_sums[at * clusters];
    const auto own = static_cast<std::size_t>(row.cluster);
    double outside = HUGE_VAL;
    for (std::size_t k = 0; k < clusters; ++k) {
      if (k != own && sizes[k] != 0) outside = std::min(outside, sums[k] / sizes[k]);
    }
    if (sizes[own] <= single || outside == HUGE_VAL || outside == 0) continue;
    const double inside = sums[own] / (sizes[own] - single);
    sum += weight * (outside - inside) / std::max(outside, inside);
  }
  return total == 0 ? 0 : sum / total;
}

template double fuzzy_silhouette(const Problem<float>&, const std::vector<Leaders>&, std::uint32_t);
template double fuzzy_silhouette(const Problem<double>&, const std::vector<Leaders>&,
                                 std::uint32_t);

}  // namespace warpcomb::cluster
