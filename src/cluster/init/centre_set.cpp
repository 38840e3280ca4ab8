#include "cluster/init/centre_set.hpp"

#include <numeric>

namespace warpcomb::cluster {
namespace {

/// The numbers below `count`, by rising key. A slight jitter decides between equal ones, where
/// rounding would otherwise.
template <class Key>
std::vector<std::size_t> in_order_of(std::size_t count, const Key& key) {
  std::vector<std::pair<double, std::size_t>> keyed(count);
  for (std::size_t k = 0; k < count; ++k)
    keyed[k] = {key(k) * (1 + static_cast<double>(split_mix(k)) * 0x1p-74), k};
  std::ranges::sort(keyed);
  std::vector<std::size_t> order(count);
  std::ranges::transform(keyed, order.begin(), [](const auto& each) { return each.second; });
  return order;
}

}  // namespace

template <class T>
std::vector<Leaders> CentreSet<T>::find_leaders() const {
  Engine<T>& engine = problem_->engine;
  return engine.find_leaders(problem_->pass(sample_->placed, engine.template place<T>(values).get(),
                                            size(), Fuzzifier<T>::crisp()));
}

template <class T>
std::vector<Leaders> CentreSet<T>::find_neighbours() const {
  Engine<T>& engine = problem_->engine;
  const Array<T> placed = engine.template place<T>(values);
  const Rows<T> rows{placed.get(), size(), sample_->placed.columns};
  std::vector<Leaders> leaders = engine.find_leaders(
      {Job::assign, problem_->geometry.metric_within(), rows, rows, Fuzzifier<T>::crisp()});
  for (std::int32_t k = 0; Leaders& each : leaders) {
    if (each.cluster != k) each = {k, each.cluster, 1, 0, 0, each.distance};  // They coincide.
    ++k;
  }
  return leaders;
}

template <class T>
void CentreSet<T>::add_rows(WeightedSampler& sampler, std::size_t count, std::size_t at_once,
                            std::vector<double> least) {
  const std::size_t rows = sample_->size();
  if (least.empty()) least.assign(rows, HUGE_VAL);
  while (size() < count && sampler.set(size() == 0 ? std::vector<double>(rows, 1) : least) > 0) {
    std::vector<std::uint64_t> drawn(std::min({3 * size() + 1, at_once, count - size()}));
    std::ranges::generate(drawn, [&] { return sampler.draw(); });
    std::ranges::sort(drawn);
    drawn.erase(std::unique(drawn.begin(), drawn.end()), drawn.end());
    const CentreSet added(*problem_, *sample_, problem_->geometry.frame(sample_->placed, drawn));
    values.insert(values.end(), added.values.begin(), added.values.end());
    if (size() == count) break;
    for (std::size_t i = 0; const Leaders& row : added.find_leaders()) {
      least[i] = std::min(least[i], row.distance);
      ++i;
    }
    for (const std::uint64_t i : drawn) least[i] = 0;
  }
}

template <class T>
void CentreSet<T>::split(WeightedSampler& sampler, const std::vector<Leaders>& leaders,
                         std::size_t count) {
  // The two halves then part at a plane through the centre. With many columns, a centre on the row
  // itself would be the nearest of no other row.
  constexpr T kStep = 0.0625;
  const std::vector<double>& weights = sample_->weights;
  std::vector<double> errors(size());
  for (std::size_t i = 0; i < leaders.size(); ++i)
    errors[leaders[i].cluster] += weights[i] * leaders[i].distance;
  const double mean = std::reduce(errors.begin(), errors.end()) / static_cast<double>(size());
  std::vector<std::size_t> worst = in_order_of(size(), [&](std::size_t k) { return -errors[k]; });
  worst.resize(count);
  std::erase_if(worst, [&](std::size_t k) { return errors[k] == 0; });

  // Each cluster's rows are drawn at equal steps of its error.
  std::vector<double> steps(size(), HUGE_VAL);
  std::vector<double> due(size(), HUGE_VAL);
  for (const std::size_t k : worst) {
    steps[k] = errors[k] / std::max(1.0, std::floor(errors[k] / mean));
    due[k] = steps[k] * sampler.uniform();
  }
  std::vector<std::uint64_t> rows;
  for (std::size_t i = 0; i < leaders.size(); ++i) {
    const std::int32_t k = leaders[i].cluster;
    due[k] -= weights[i] * leaders[i].distance;
    if (due[k] > 0) continue;
    due[k] = std::fmod(due[k], steps[k]) + steps[k];
    rows.push_back(i);
  }
  if (rows.empty()) return;
  std::vector<T> parts = problem_->geometry.frame(sample_->placed, rows);
  std::vector<T> moved = values;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const std::size_t first = leaders[rows[at]].cluster * columns_;
    T* part = &parts[at * columns_];
    for (std::size_t j = 0; j < columns_; ++j) {
      const T step = (part[j] - values[first + j]) * kStep;
      part[j] = values[first + j] + step;
      moved[first + j] = values[first + j] - step;
    }
  }
  values = std::move(moved);
  values.insert(values.end(), parts.begin(), parts.end());
}

template <class T>
void CentreSet<T>::iterate(Stop stop) {
  Engine<T>& engine = problem_->engine;
  const Array<T> placed = engine.template place<T>(values);
  const Pass<T> pass = problem_->pass(sample_->placed, placed.get(), size(), Fuzzifier<T>::crisp());
  const Array<double> sums = engine.template make<double>(pass.sum_count());
  objective = engine.iterate(pass, placed.get(), stop, sums.get()).objective;
  engine.receive(placed.get(), values.size() * sizeof(T), values.data());
  masses = engine.masses_of(pass, sums.get());
}

template <class T>
std::vector<std::size_t> CentreSet<T>::merge(std::size_t count) {
  std::vector<std::size_t> owners(size());
  std::iota(owners.begin(), owners.end(), 0);
  // Nearest neighbours join at least half of the centres that share a cluster. Pairs beyond that
  // might lie in two.
  while (size() > count) {
    const std::vector<std::size_t> numbers =
        merge_cheapest(ceil_div<std::size_t>(size() - count, 2));
    for (std::size_t& owner : owners) owner = numbers[owner];
  }
  return owners;
}

template <class T>
std::vector<std::size_t> CentreSet<T>::merge_cheapest(std::size_t pairs) {
  const std::vector<Leaders> neighbours = find_neighbours();
  const auto partner = [&](std::size_t k) {
    return static_cast<std::size_t>(neighbours[k].runner_up);
  };
  const auto cost = [&](std::size_t k) {
    const double sum = masses[k] + masses[partner(k)];
    return sum == 0 ? 0 : masses[k] * masses[partner(k)] / sum * neighbours[k].next_distance;
  };
  std::vector<std::size_t> owners(size());
  std::iota(owners.begin(), owners.end(), 0);
  std::vector<bool> is_touched(size());
  const std::vector<double> former = masses;
  for (const std::size_t k : in_order_of(size(), cost)) {
    const std::size_t other = partner(k);
    if (is_touched[k] && partner(other) == k) continue;  // The pair has had its turn.
    if (pairs-- == 0) break;
    // In many columns, most centres have the same nearest one. It takes in the light ones at once,
    // unless their cost was low only because it was lighter still.
    const std::size_t kept = owners[other];
    const bool is_light = 4 * masses[k] <= masses[kept] && masses[k] <= former[other];
    if (is_touched[k] || (is_touched[other] && !is_light)) continue;
    const auto [first, second] =
        is_touched[other] ? std::pair(kept, k) : std::pair(std::min(k, other), std::max(k, other));
    join(first, second, neighbours[k].next_distance);
    owners[second] = first;
    is_touched[k] = is_touched[other] = true;
  }
  return close_gaps(owners);
}

// The heavier one sees the lighter through the kernel, as it would see its rows.
template <class T>
void CentreSet<T>::join(std::size_t kept, std::size_t gone, double distance) {
  const auto [light, heavy] =
      masses[gone] <= masses[kept] ? std::pair(gone, kept) : std::pair(kept, gone);
  const double added =
      masses[light] * (problem_->blank.kernel == Kernel::gaussian ? 1 - distance : 1);
  const double mass = masses[heavy] + added;
  const auto share = static_cast<T>(mass == 0 ? 0 : added / mass);
  for (std::size_t j = 0; j < columns_; ++j) {
    const T from = values[heavy * columns_ + j];
    values[kept * columns_ + j] = from + share * (values[light * columns_ + j] - from);
  }
  masses[kept] = mass;
}

template <class T>
std::vector<std::size_t> CentreSet<T>::close_gaps(std::vector<std::size_t> owners) {
  std::vector<std::size_t> places(size());
  std::iota(places.begin(), places.end(), 0);
  std::size_t end = size();
  for (std::size_t k = 0; k < end; ++k) {
    if (owners[k] == k) continue;
    for (--end; end > k && owners[end] != end;) --end;
    if (end == k) break;
    std::copy_n(&values[end * columns_], columns_, &values[k * columns_]);
    masses[k] = masses[end];
    places[end] = k;
  }
  masses.resize(end);
  values.resize(end * columns_);
  for (std::size_t& owner : owners) owner = places[owner];
  return owners;
}

template class CentreSet<float>;
template class CentreSet<double>;

}  // namespace warpcomb::cluster
