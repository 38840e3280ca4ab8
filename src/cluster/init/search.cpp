#include "cluster/init/search.hpp"

#include <fmt/format.h>

#include "cluster/checks.hpp"

namespace warpcomb::cluster {
namespace {

template <class T>
class StartSearch {
 public:
  StartSearch(const Problem<T>& problem, std::uint32_t clusters)
      : problem_(problem), clusters_(clusters) {}

  [[nodiscard]] std::vector<CentreSet<T>> run() const {
    std::vector<CentreSet<T>> best = best_restarts();
    for (CentreSet<T>& each : best) {
      each = {problem_, sample_, std::move(each.values)};
      each.iterate({2, kSettled});
    }
    std::ranges::stable_sort(best, {}, &CentreSet<T>::objective);
    // The default fuzziness ranks starts nearly as the crisp objective does.
    if (!problem_.options.fuzziness && !is_tiny_) best.erase(best.begin() + 1, best.end());
    if (clusters_ > 1) split_and_merge(best.front());
    return best;
  }

 private:
  static constexpr double kSettled = 0.01;  // The tolerance of Lloyd's iteration.

  /// Restarts may cost as much as a few passes over all the rows, and half a millisecond more. Many
  /// clusters gain little from them, since each restart is wrong somewhere.
  [[nodiscard]] std::uint32_t default_restarts(double rows) const {
    const auto all = static_cast<double>(sample_.is_whole ? sample_.size() : problem_.all.count);
    // The work on the centres themselves counts as some dense rows.
    const Rows<T>& placed = sample_.placed;
    const double density =
        placed.offsets == nullptr
            ? 1
            : static_cast<double>(placed.offsets[placed.count]) / placed.count / placed.columns;
    const auto cost = [&](double count) {
      return pass_cost(count * density + 30, placed.columns, clusters_);
    };
    const double affordable = (0.3 * cost(all) + tuning::kCheapPass) / cost(rows);
    return static_cast<std::uint32_t>(
        std::clamp<double>(std::min(affordable, 128.0 / clusters_), 1, kMaxDefaultRestarts));
  }

  /// The best third, on a thinner sample.
  [[nodiscard]] std::vector<CentreSet<T>> best_restarts() const {
    const std::uint32_t restarts =
        clusters_ == 1 ? 1 : problem_.options.restarts.value_or(default_restarts(thin_.size()));
    std::vector<CentreSet<T>> best;
    for (std::uint32_t number = 0; number < restarts; ++number) {
      CentreSet<T> next = restart(number);
      const auto beaten = std::ranges::find_if(
          best, [&](const auto& each) { return next.objective * kClearlyLower <= each.objective; });
      if (beaten != best.end() && !(next.objective < beaten->objective * kClearlyLower)) continue;
      best.insert(beaten, std::move(next));
      if (best.size() > ceil_div(restarts, 3U)) best.pop_back();
    }
    return best;
  }

  [[nodiscard]] CentreSet<T> restart(std::uint64_t number) const {
    WeightedSampler sampler(thin_.weights, problem_.options.seed, number);
    CentreSet<T> centres(problem_, thin_);
    centres.add_rows(sampler, std::min<std::size_t>(2 * clusters_, thin_.size()),
                     ceil_div(clusters_, 2U));
    if (centres.size() < clusters_) {
      throw Error(fmt::format("{} clusters need as many distinct rows, but the kernel finds {}",
                              clusters_, centres.size()));
    }
    return merged(std::move(centres), 2);
  }

  void split_and_merge(CentreSet<T>& best) const {
    constexpr int kMaxRounds = 8;
    // In many columns, most of the objective is noise that no centres remove.
    const double explained = objective_of_one(best) - best.objective;
    const double least_gain = 0.01 * std::clamp(explained, 1e-3 * best.objective, best.objective);
    WeightedSampler sampler(sample_.weights, problem_.options.seed, ~std::uint64_t{0});
    int tries = is_tiny_ ? 3 : 1;
    for (int round = 0; round < kMaxRounds && tries != 0 && best.objective > 0; ++round) {
      const std::vector<Leaders> leaders = best.find_leaders();
      std::vector<double> least(leaders.size());
      std::ranges::transform(leaders, least.begin(), &Leaders::distance);
      CentreSet<T> more = best;
      more.split(sampler, leaders, std::max(ceil_div(clusters_, 3U), std::min(clusters_, 4U)));
      const std::size_t added = ceil_div(clusters_, 8U);
      more.add_rows(sampler, more.size() + added, added, std::move(least));
      more = merged(std::move(more), 3);
      if (!(best.objective - more.objective > least_gain)) --tries;
      if (more.objective < best.objective * kClearlyLower) best = std::move(more);
    }
  }

  [[nodiscard]] CentreSet<T> merged(CentreSet<T> centres, std::uint32_t iterations) const {
    centres.iterate({iterations, kSettled});
    centres.merge(clusters_);
    centres.iterate({3, kSettled});
    return centres;
  }

  [[nodiscard]] double objective_of_one(const CentreSet<T>& centres) const {
    const auto first = centres.values.begin();
    CentreSet<T> one(problem_, sample_, {first, first + problem_.all.columns});
    one.iterate({2, 0});
    return one.objective;
  }

  const Problem<T>& problem_;
  const PlacedSample<T>& sample_ = problem_.sample;
  std::uint32_t clusters_;
  PlacedSample<T> thin_ = thin_out(problem_.engine, sample_, std::max(500U, 32 * clusters_));
  // The whole search then takes about a millisecond.
  bool is_tiny_ =
      pass_cost(sample_.size(), problem_.all.columns, clusters_) < tuning::kCheapPass / 10;
};

}  // namespace

template <class T>
std::vector<CentreSet<T>> search_starts(const Problem<T>& problem, std::uint32_t clusters) {
  return StartSearch<T>(problem, clusters).run();
}

template std::vector<CentreSet<float>> search_starts(const Problem<float>&, std::uint32_t);
template std::vector<CentreSet<double>> search_starts(const Problem<double>&, std::uint32_t);

}  // namespace warpcomb::cluster
