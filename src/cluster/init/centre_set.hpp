// Centres on the host, in the frame, and the ways to make them more or fewer.
#pragma once

#include "cluster/fit/problem.hpp"
#include "cluster/init/weighted_sampler.hpp"

namespace warpcomb::cluster {

/// Its passes are over a sample, on the problem's engine, and are crisp.
template <class T>
class CentreSet {
 public:
  CentreSet(const Problem<T>& problem, const PlacedSample<T>& sample, std::vector<T> framed = {})
      : values(std::move(framed)),
        problem_(&problem),
        sample_(&sample),
        columns_(problem.sampled.columns) {}

  [[nodiscard]] std::size_t size() const { return values.size() / columns_; }
  /// For each row of the sample.
  [[nodiscard]] std::vector<Leaders> find_leaders() const;
  /// For each centre: the runner-up is the nearest other one.
  [[nodiscard]] std::vector<Leaders> find_neighbours() const;

  /// Adds rows up to `count` centres, by D² sampling in rounds of at most `at_once`: k-means||
  /// (Bahmani and others, 2012). `least` has each row's distance to the centres so far, if there
  /// are any. It adds fewer if no row is left apart from them.
  void add_rows(WeightedSampler& sampler, std::size_t count, std::size_t at_once,
                std::vector<double> least = {});
  /// Splits the `count` centres that leave the most error, each toward a row that it draws.
  /// One that leaves several times the mean error is split so many times.
  void split(WeightedSampler& sampler, const std::vector<Leaders>& leaders, std::size_t count);
  /// Lloyd's iteration. It sets the masses, and the objective.
  void iterate(Stop stop);
  /// Merges neighbours by Ward's criterion, under the kernel, until `count` are left. The first
  /// `count` keep their numbers, if they last. It returns, for each former centre, the number of
  /// the one that took it in.
  std::vector<std::size_t> merge(std::size_t count);

  std::vector<T> values;
  std::vector<double> masses;
  double objective = HUGE_VAL;  ///< Before the last step.

 private:
  /// Returns the centres' new numbers.
  std::vector<std::size_t> merge_cheapest(std::size_t pairs);
  void join(std::size_t kept, std::size_t gone, double distance);
  /// Fills the places of those that are not their own owners from the end. Returns the same.
  std::vector<std::size_t> close_gaps(std::vector<std::size_t> owners);

  const Problem<T>* problem_;
  const PlacedSample<T>* sample_;
  std::size_t columns_;
};

}  // namespace warpcomb::cluster
