#include "cluster/init/kmeans_pp.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

#include "cluster/checks.hpp"
#include "cluster/init/weighted_sampler.hpp"

namespace warpcomb::cluster {
namespace {

/// One run of k-means++, a centre at a time.
class KMeansPP {
 public:
  KMeansPP(const KernelDistances& pairwise, std::uint64_t seed, std::uint64_t restart)
      : pairwise_(pairwise), sampler_(pairwise.sample().weights, seed, restart) {
    result.nearest.resize(least_.size());
  }

  void draw(std::span<std::uint64_t> candidates) {
    std::ranges::generate(candidates, [&] { return sampler_.draw(); });
  }

  /// `distances` has all the rows', for each candidate in turn.
  void add_best_of(std::span<const std::uint64_t> candidates, const double* distances) {
    std::size_t best = 0;
    double lowest = HUGE_VAL;
    for (std::size_t k = 0; k < candidates.size(); ++k) {
      const double potential = potential_with(distances + k * least_.size());
      if (potential >= lowest * (1 - 1e-10)) continue;  // Rounding breaks no tie.
      best = k;
      lowest = potential;
    }
    for (std::size_t i = 0; i < least_.size(); ++i) {
      if (distances[best * least_.size() + i] >= least_[i] * (1 - 1e-10)) continue;
      least_[i] = distances[best * least_.size() + i];
      result.nearest[i] = static_cast<std::int32_t>(result.rows.size());
    }
    result.rows.push_back(candidates[best]);
    result.potential = sampler_.set(least_);
  }

  Initialisation result;

 private:
  [[nodiscard]] double potential_with(const double* distances) const {
    const std::vector<double>& weights = pairwise_.sample().weights;
    const auto term = [&](std::size_t i) { return weights[i] * std::min(least_[i], distances[i]); };
    std::array<double, 4> sums{};
    std::size_t i = 0;
    for (; i + sums.size() <= least_.size(); i += sums.size()) {
      for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += term(i + k);
    }
    for (; i < least_.size(); ++i) sums[0] += term(i);
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  }

  const KernelDistances& pairwise_;
  WeightedSampler sampler_;
  std::vector<double> least_ = std::vector<double>(pairwise_.sample().size(), HUGE_VAL);
};

/// Gives each another centre. One pass over the sample measures all their candidates, into
/// `distances`.
void extend(Threads& threads, const KernelDistances& pairwise, std::span<KMeansPP> runs,
            std::size_t draws, std::vector<double>& distances) {
  std::vector<std::uint64_t> candidates(runs.size() * draws);
  const auto own = [&](std::size_t i) { return std::span(candidates).subspan(i * draws, draws); };
  for (std::size_t i = 0; i < runs.size(); ++i) runs[i].draw(own(i));
  pairwise.from(candidates, &threads, distances);
  threads.parallel_for(runs.size(), [&](std::size_t i) {
    runs[i].add_best_of(own(i), &distances[i * draws * pairwise.sample().size()]);
  });
}

/// Four columns of the factor at a time, which spares most loads and stores of `to`.
void subtract_products(const std::vector<std::vector<double>>& factor,
                       const std::vector<double>& shares, Range rows, double* __restrict to) {
  std::size_t k = 0;
  for (; k + 4 <= shares.size(); k += 4) {
    for (std::uint64_t i = rows.begin; i < rows.end; ++i) {
      for (std::size_t j = k; j < k + 4; ++j) to[i] -= shares[j] * factor[j][i];
    }
  }
  for (; k < shares.size(); ++k) {
    for (std::uint64_t i = rows.begin; i < rows.end; ++i) to[i] -= shares[k] * factor[k][i];
  }
}

}  // namespace

std::vector<Initialisation> kmeans_pp(Threads& threads, const KernelDistances& pairwise,
                                      std::uint32_t clusters, const Options& options) {
  constexpr std::size_t kAtOnce = 10;
  std::vector<KMeansPP> runs;
  const std::uint32_t restarts = options.restarts.value_or(kMaxDefaultRestarts);
  runs.reserve(restarts);
  for (std::uint32_t restart = 0; restart < restarts; ++restart)
    runs.emplace_back(pairwise, options.seed, restart);
  const auto draws = static_cast<std::size_t>(2 + std::log(clusters));
  std::vector<double> distances;
  for (std::uint32_t k = 0; k < clusters; ++k) {
    threads.poll();
    const auto has_rows_left = [](const KMeansPP& run) { return run.result.potential > 0; };
    if (k != 0 && !std::ranges::all_of(runs, has_rows_left)) {
      throw Error(fmt::format("{} clusters need as many distinct rows, but the kernel finds {}",
                              clusters, k));
    }
    for (std::size_t first = 0; first < runs.size(); first += kAtOnce) {
      extend(threads, pairwise, {&runs[first], std::min(kAtOnce, runs.size() - first)},
             k == 0 ? 1 : draws, distances);
    }
  }
  std::vector<Initialisation> results;
  results.reserve(runs.size());
  for (KMeansPP& run : runs) results.push_back(std::move(run.result));
  return results;
}

Landmarks::Landmarks(Threads& threads, const KernelDistances& pairwise, std::size_t most,
                     std::uint64_t seed) {
  // A row nearer to the span than this, against its own length, would only magnify rounding.
  constexpr double kMinPivot = 1e-4;
  WeightedSampler sampler(pairwise.sample().weights, seed, ~std::uint64_t{0});
  rows_.push_back(sampler.draw());
  const std::vector<double> lengths = pairwise.from(rows_);
  std::vector<double> residual = lengths;
  std::vector<std::vector<double>> factor;
  while (rows_.size() < most && sampler.set(residual) > 0) {
    threads.poll();
    const std::uint64_t pivot = rows_.emplace_back(sampler.draw());
    const double root = std::sqrt(residual[pivot]);
    std::vector<double>& line = cholesky_.emplace_back();
    for (const std::vector<double>& former : factor) line.push_back(former[pivot]);
    std::vector<double> column = pairwise.from({pivot});
    threads.parallel_for(ceil_div(column.size(), tuning::kTaskRows), [&](std::size_t part) {
      const std::size_t begin = part * tuning::kTaskRows;
      const std::size_t end = std::min(begin + tuning::kTaskRows, column.size());
      for (std::size_t i = begin; i < end; ++i)
        column[i] = (lengths[i] + lengths[pivot] - column[i]) / 2;
      subtract_products(factor, line, {begin, end}, column.data());
      for (std::size_t i = begin; i < end; ++i) {
        column[i] /= root;
        residual[i] -= column[i] * column[i];
        if (residual[i] <= kMinPivot * lengths[i]) residual[i] = 0;
      }
    });
    line.push_back(root);
    from_first_.push_back(lengths[pivot]);
    factor.push_back(std::move(column));
  }
}

std::vector<double> Landmarks::project(const std::vector<double>& distances) const {
  std::vector<double> x(cholesky_.size());
  for (std::size_t a = 0; a < x.size(); ++a) {
    const double product = (from_first_[a] + distances[0] - distances[a + 1]) / 2;
    const std::vector<double>& line = cholesky_[a];
    x[a] = (product - std::inner_product(line.begin(), line.end() - 1, x.begin(), 0.0)) / line[a];
  }
  for (std::size_t a = x.size(); a-- > 0;) {
    const double solved = x[a] /= cholesky_[a][a];
    for (std::size_t b = 0; b < a; ++b) x[b] -= cholesky_[a][b] * solved;
  }
  x.insert(x.begin(), 1 - std::accumulate(x.begin(), x.end(), 0.0));
  return x;
}

}  // namespace warpcomb::cluster
