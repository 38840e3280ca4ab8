#include "cluster/fit/descent.hpp"

#include <algorithm>
#include <ranges>

namespace warpcomb::cluster {

template <class T>
Descent<T>::Descent(Engine<T>& engine, const Pass<T>& pass) : engine_(engine), pass_(pass) {
  T* points = points_.get();
  float* vectors = vectors_.get();
  float* rest = vectors + 2 * kHistory * size_;
  variables_ = {.centres = points,
                .base = points + size_,
                .means = points + 2 * size_,
                .gradient = rest,
                .inverse_masses = rest + size_,
                .direction = rest + 2 * size_,
                .steps = {vectors, size_},
                .changes = {vectors + kHistory * size_, size_}};
  engine.fill(vectors, (2 * kHistory + 1) * size_ * sizeof(float), 0);
  engine.copy(pass.targets.data, size_ * sizeof(T), variables_.centres);
  engine.copy(pass.targets.data, size_ * sizeof(T), variables_.base);
  pass_.targets.data = points;
}

template <class T>
Progress Descent<T>::run(const Goal& goal, std::uint32_t max_iterations) {
  progress_.converged = false;
  while (!progress_.converged && progress_.iterations < max_iterations) step(goal);
  return progress_;
}

template <class T>
void Descent<T>::step(const Goal& goal) {
  constexpr double kRounding = 16 * kEpsilon<T>;
  if (!is_plain_) aim();
  engine_.run(pass_, sums_.get());
  const double objective = engine_.objective_of(pass_, sums_.get());
  ++progress_.iterations;
  if (!is_plain_ && !(objective <= progress_.objective * (1 + kRounding))) {
    length_ /= 4;
    // After two failures, the history misleads.
    if (length_ > 0.1) return;
    slots_.clear();
    length_ = stretch_ = 1;
    is_plain_ = true;
    return engine_.copy(variables_.means, size_ * sizeof(T), variables_.centres);
  }
  progress_.objective = objective;
  const double gain = accept();
  objectives_.push_back(objective);
  idle_passes_ = gain < least_gain_ ? 0 : idle_passes_ + 1;
  least_gain_ = std::min(least_gain_, gain);
  // Steps this small that no longer shrink are the rounding of the passes.
  const bool is_noise =
      idle_passes_ >= 10 && is_settled(objective, gain, pass_.metric, 1000 * kEpsilon<T>);
  progress_.converged =
      is_settled(objective, gain, pass_.metric, goal.tolerance) || is_noise || has_levelled(goal);
  is_plain_ = false;
  length_ = 1;
}

template <class T>
bool Descent<T>::has_levelled(const Goal& goal) const {
  constexpr std::size_t kPasses = 3;
  if (goal.plateau == 0 || objectives_.size() <= kPasses) return false;
  // An early lull is often a saddle, and a late one the end.
  const double share = goal.plateau * (1 + progress_.iterations / 4.0);
  return objectives_.end()[-1 - kPasses] - objectives_.back() <
         kPasses * share * objectives_.back();
}

template <class T>
double Descent<T>::accept() {
  const bool is_first = objectives_.empty();
  // No row's weights u^m add up to less than clusters^(1 - m).
  const double unit = std::pow(static_cast<double>(pass_.targets.count), pass_.fuzzifier.m - 1) /
                      static_cast<double>(pass_.rows.count);
  if (slots_.size() == kHistory) slots_.pop_front();
  std::uint32_t slot = 0;
  while (std::ranges::count(slots_, slot) != 0) ++slot;
  const std::uint32_t columns = pass_.rows.columns;
  const Tally total =
      engine_.tally(size_, 1, TakeGradient<T>{variables_, sums_.get(), columns, unit, slot})[0];
  if (is_first) return total.sums[0];

  // A step's product with the gradient's change is the change of its product with the gradient.
  const std::array<double, kHistory> former = slopes_;
  slopes_ = dots(variables_.steps, variables_.gradient);
  for (const std::uint32_t older : slots_)
    curvatures_[older][slot] = slopes_[older] - former[older];
  const double curvature = curvatures_[slot][slot] = total.sums[2];
  if (curvature > 0 && total.sums[1] > 0 && std::isfinite(curvature / total.sums[1])) {
    slots_.push_back(slot);
    stretch_ = std::clamp(curvature / total.sums[1], 1.0, 16.0);
  } else {  // Downhill from a saddle, where steps may grow.
    slots_.clear();
    stretch_ = std::min(2 * stretch_, 16.0);
  }
  return total.sums[0];
}

// The two-loop recursion, on the products of the vectors.
template <class T>
void Descent<T>::aim() {
  Blend of_changes{};
  for (const std::uint32_t a : slots_ | std::views::reverse) {
    double product = slopes_[a];
    for (const std::uint32_t b : slots_) product -= of_changes.factors[b] * curvatures_[a][b];
    of_changes.factors[a] = static_cast<float>(product / curvatures_[a][a]);
  }
  const Variables<T>& all = variables_;
  engine_.apply(size_, 1,
                Precondition{all.gradient, all.changes, all.inverse_masses, of_changes,
                             static_cast<float>(stretch_), all.direction});
  Blend of_steps{};
  if (!slots_.empty()) {
    const std::array<double, kHistory> products = dots(all.changes, all.direction);
    for (const std::uint32_t a : slots_) {
      double product = products[a];
      for (const std::uint32_t b : slots_) product += of_steps.factors[b] * curvatures_[b][a];
      of_steps.factors[a] = static_cast<float>(of_changes.factors[a] - product / curvatures_[a][a]);
    }
  }
  engine_.apply(size_, 1, Extrapolate<T>{all, of_steps, static_cast<float>(length_)});
}

template <class T>
std::array<double, kHistory> Descent<T>::dots(History history, const float* vector) {
  std::array<double, kHistory> products{};
  std::ranges::transform(engine_.tally(size_, kHistory, DotHistory{history, vector}),
                         products.begin(), [](const Tally& tally) { return tally.sums[0]; });
  return products;
}

template class Descent<float>;
template class Descent<double>;

}  // namespace warpcomb::cluster
