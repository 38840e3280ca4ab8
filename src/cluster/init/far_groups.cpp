// Lengths here are those of the kernel's exponent: a squared one is gamma |x - y|^2.
#include "cluster/init/far_groups.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "cluster/init/default_gamma.hpp"
#include "cluster/init/kernel_distances.hpp"

namespace warpcomb::cluster {
namespace {

struct Group {
  std::vector<double> centre;
  double weight = 0;
  double variance = 0;  ///< The mean squared length from a row to the centre.
  bool is_far = false;
};

double squared_length(const Model& model, const double* a, const double* b) {
  const double root = std::sqrt(model.gamma);
  double sum = 0;
  for (std::size_t j = 0; j < model.scale.size(); ++j)
    sum += std::pow((a[j] - b[j]) / model.scale[j] * root, 2);
  return sum;
}

bool is_within_reach(double squared) { return -std::expm1(-squared) <= kLevelledOff; }

/// What their union would add to k-means' objective.
double ward_cost(const Model& model, const Group& a, const Group& b) {
  if (a.weight == 0 || b.weight == 0) return 0;
  return squared_length(model, a.centre.data(), b.centre.data()) / (1 / a.weight + 1 / b.weight);
}

/// Finds groups among the rows that no centre covers.
class GroupFinder {
 public:
  /// `variance` is that of the covered rows about their centres.
  GroupFinder(Context::State& context, const Model& model, Sample uncovered, double variance)
      : model_(model),
        rows_(std::move(uncovered)),
        pairwise_(context, with_linear_kernel(model), rows_),
        tight_(kTightVariances * variance) {}

  std::vector<Group> find(Threads& threads, const std::vector<double>& centres) {
    // A group that is worth a centre is no small share of the uncovered rows, so one of these
    // tries falls in it.
    constexpr std::size_t kMaxTries = 128;
    measure_from(threads, centres);
    std::vector<std::uint64_t> order(rows_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, split_mix);
    std::vector<Group> groups;
    std::size_t failures = 0;
    for (auto next = order.begin(); next != order.end() && failures < kMaxTries;) {
      // Long rows cost their reading, so several tries share one. The first may well be the last.
      std::vector<std::uint64_t> tries;
      for (; next != order.end() && tries.size() < (failures == 0 ? 1 : kTargetsAtOnce); ++next) {
        if (!is_taken_[*next]) tries.push_back(*next);
      }
      if (tries.empty()) break;
      threads.poll();
      const std::vector<double> distances = pairwise_.from(tries, &threads);
      for (std::size_t k = 0; k < tries.size() && failures < kMaxTries; ++k) {
        if (is_taken_[tries[k]]) continue;
        const std::vector<std::uint64_t> members =
            around(tries[k], std::span(distances).subspan(k * rows_.size(), rows_.size()));
        if (members.empty()) {
          ++failures;
        } else {
          groups.push_back(take(members));
        }
      }
    }
    return groups;
  }

 private:
  /// Two rows of a cluster are 2 variances apart, and seldom more than this.
  static constexpr double kTightVariances = 6;

  static Model with_linear_kernel(Model model) {
    model.kernel = Kernel::linear;
    return model;
  }

  void measure_from(Threads& threads, const std::vector<double>& centres) {
    const std::size_t columns = model_.scale.size();
    for (std::size_t at = 0; at < centres.size(); at += kTargetsAtOnce * columns) {
      const std::vector<double> distances = pairwise_.from_points(
          &centres[at], std::min(kTargetsAtOnce, (centres.size() - at) / columns), &threads);
      for (std::size_t first = 0; first < distances.size(); first += away_.size()) {
        for (std::size_t i = 0; i < away_.size(); ++i)
          away_[i] = std::min(away_[i], distances[first + i] * unit_);
      }
    }
  }

  /// Whether a row and its k nearest, which lie within `span`, stand out from scattered rows by the
  /// gap up to the `next`. On a line, k lie within 1/g of the next with the chance g^-k.
  [[nodiscard]] bool is_isolated(std::size_t k, double span, double next, double rivals) const {
    // Three or four rows must also be nearly as close as those of a cluster, ...
    if (k < 2 || (k < 4 && span > 4 * tight_) || next < 2 * span) return false;
    // ... and scattered rows must pass in few tables. The best of k middles is tried, so ask more.
    const double odds = span > 4 * tight_ ? 1000 : 100;
    return std::pow(next / span, static_cast<double>(k) / 2) >= odds * rivals;
  }

  /// The group about a row, if there is one.
  [[nodiscard]] std::vector<std::uint64_t> around(std::uint64_t row,
                                                  std::span<const double> distances) const {
    // Scattered outliers do not fall as close together as a cluster's rows five at a time.
    constexpr double kMinTightRows = 5;
    // A looser group spans at most a quarter of its way to the nearest centre.
    const double widest = away_[row] / 16;

    std::vector<std::pair<double, std::uint64_t>> near;
    double beyond = away_[row];
    double rivals = 0;  // The rows that are about as far out, or farther.
    for (std::uint64_t i = 0; i < distances.size(); ++i) {
      if (is_taken_[i]) continue;
      if (away_[i] >= widest) ++rivals;
      const double squared = distances[i] * unit_;
      if (squared <= std::max(tight_, widest)) {
        near.emplace_back(squared, i);
      } else {
        beyond = std::min(beyond, squared);
      }
    }
    std::ranges::sort(near);
    std::size_t count = 0;
    double weight = 0;
    for (std::size_t k = 0; k < near.size(); ++k) {
      const double span = near[k].first;
      const double next = k + 1 < near.size() ? near[k + 1].first : beyond;
      weight += rows_.weights[near[k].second];
      const bool is_tight = span <= tight_ && weight > (kMinTightRows - 0.5) * rows_.row_weight;
      const bool is_closed = is_isolated(k, span, next, rivals);
      if (is_tight || is_closed) count = k + 1;
      // What lies beyond a gap is another group. Ward's method joins them again if it must.
      if (next > tight_ && (is_closed || (is_tight && next > 4 * tight_))) break;
    }
    std::vector<std::uint64_t> members(count);
    for (std::size_t k = 0; k < count; ++k) members[k] = near[k].second;
    return members;
  }

  Group take(const std::vector<std::uint64_t>& members) {
    const std::size_t columns = model_.scale.size();
    Group group{rows_.values_of({members[0]}), 0, 0, true};
    for (const std::uint64_t i : members) {
      is_taken_[i] = true;
      group.weight += rows_.weights[i];
      for (std::size_t j = 0; j < columns; ++j) {
        group.centre[j] +=
            (rows_.values[i * columns + j] - group.centre[j]) * (rows_.weights[i] / group.weight);
      }
    }
    for (const std::uint64_t i : members) {
      group.variance += rows_.weights[i] / group.weight *
                        squared_length(model_, &rows_.values[i * columns], group.centre.data());
    }
    return group;
  }

  const Model& model_;
  Sample rows_;
  KernelDistances pairwise_;
  double tight_;
  // From each row to its nearest centre.
  std::vector<double> away_ = std::vector<double>(rows_.size(), HUGE_VAL);
  double unit_ = pairwise_.factor() * model_.gamma;
  std::vector<bool> is_taken_ = std::vector<bool>(rows_.size());
};

/// Ward's method, until `count` groups are left. A union stays where its heavier part was, since
/// the mean of the two might cover neither.
void merge_cheapest(Threads& threads, const Model& model, std::vector<Group>& groups,
                    std::size_t count) {
  struct Partner {
    double cost = HUGE_VAL;
    std::size_t other = 0;
  };
  std::vector<bool> is_gone(groups.size());
  std::vector<Partner> partners(groups.size());
  const auto find_partner = [&](std::size_t a) {
    partners[a] = {HUGE_VAL, a};
    for (std::size_t b = 0; b < groups.size() && !is_gone[a]; ++b) {
      if (b == a || is_gone[b]) continue;
      const double cost = std::min(ward_cost(model, groups[a], groups[b]), DBL_MAX);
      if (cost < partners[a].cost) partners[a] = {cost, b};
    }
  };
  threads.parallel_for(groups.size(), find_partner);
  for (std::size_t left = groups.size(); left > count; --left) {
    threads.poll();
    auto kept = static_cast<std::size_t>(std::ranges::min_element(partners, {}, &Partner::cost) -
                                         partners.begin());
    std::size_t gone = partners[kept].other;
    if (groups[gone].weight > groups[kept].weight) std::swap(kept, gone);
    groups[kept].weight += groups[gone].weight;
    is_gone[gone] = true;
    for (std::size_t a = 0; a < groups.size(); ++a) {
      if (a == gone || a == kept || partners[a].other == gone || partners[a].other == kept)
        find_partner(a);
    }
  }
  std::vector<Group> left;
  for (std::size_t a = 0; a < groups.size(); ++a) {
    if (!is_gone[a]) left.push_back(std::move(groups[a]));
  }
  groups = std::move(left);
}

}  // namespace

bool FarCentres::has_held(const Model& model, const std::vector<double>& before,
                          const std::vector<double>& after) const {
  const std::size_t columns = model.scale.size();
  return std::ranges::any_of(moved, [&](std::size_t k) {
    for (std::size_t at = 0; at < before.size(); at += columns) {
      if (is_within_reach(squared_length(model, &after[k * columns], &before[at]))) return false;
    }
    return true;
  });
}

std::vector<std::uint64_t> uncovered_rows(const std::vector<Leaders>& nearest, std::size_t columns,
                                          bool is_sparse) {
  std::vector<std::uint64_t> rows;
  for (std::uint64_t i = 0; i < nearest.size(); ++i) {
    if (nearest[i].distance > kLevelledOff) rows.push_back(i);
  }
  if (rows.size() == nearest.size()) return {};
  // They will be dense, however sparse they are now.
  const std::size_t fitting = ceil_div<std::size_t>(1 << 24, columns);
  const std::size_t most =
      is_sparse ? std::min(fitting, std::max<std::size_t>(fitting / 8, 64)) : fitting;
  if (rows.size() > most) {
    std::ranges::stable_sort(rows, std::greater{}, [&](auto i) { return nearest[i].distance; });
    rows.resize(most);
  }
  return rows;
}

FarCentres move_to_far_groups(Context::State& context, const Model& model, const Sample& sample,
                              const std::vector<Leaders>& nearest, Sample uncovered) {
  const std::vector<double>& centres = model.centres;
  const auto columns = std::ssize(model.scale);
  std::vector<Group> groups;
  for (auto centre = centres.begin(); centre != centres.end(); centre += columns)
    groups.push_back({{centre, centre + columns}});
  const std::size_t clusters = groups.size();

  double weight = 0;
  double squares = 0;
  for (std::uint64_t i = 0; i < nearest.size(); ++i) {
    if (nearest[i].distance > kLevelledOff) continue;
    groups[nearest[i].cluster].weight += sample.weights[i];
    weight += sample.weights[i];
    squares -= sample.weights[i] * std::log1p(-nearest[i].distance);
  }
  const std::vector<Group> far = GroupFinder(context, model, std::move(uncovered), squares / weight)
                                     .find(context.threads, centres);
  if (far.empty()) return {};
  groups.insert(groups.end(), far.begin(), far.end());
  merge_cheapest(context.threads, model, groups, clusters);

  // The default gamma gives the whole table 0.5. At twice that, memberships still reach 0.9.
  constexpr double kMaxVariance = 1;
  FarCentres start;
  for (std::size_t k = 0; k < clusters; ++k) {
    start.centres.insert(start.centres.end(), groups[k].centre.begin(), groups[k].centre.end());
    if (!groups[k].is_far) continue;
    start.moved.push_back(k);
    start.widening =
        std::max(start.widening, groups[k].variance > kMaxVariance ? 2 * groups[k].variance : 1);
  }
  return start.moved.empty() ? FarCentres{} : start;
}

}  // namespace warpcomb::cluster
