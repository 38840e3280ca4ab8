// The iteration in input space, accelerated.
#pragma once

#include <array>
#include <deque>

#include "cluster/engine.hpp"

namespace warpcomb::cluster {

/// When a descent may end.
struct Goal {
  bool operator==(const Goal&) const = default;

  double tolerance = 0;  ///< See Options::tolerance.
  /// It also ends once its last few steps have each lowered the objective by less than this share.
  double plateau = 0;
};

/// Moving each centre to its weighted mean is a step of gradient descent, preconditioned by the
/// centres' masses. A pass gives that gradient and the objective, which is all that L-BFGS (Liu and
/// Nocedal, 1989) needs to take longer steps. One that raises the objective is taken back.
template <class T>
class Descent {
 public:
  /// The `pass` is a Job::fit, whose targets are the start. They are left as they are.
  Descent(Engine<T>& engine, const Pass<T>& pass);

  /// Goes on until the goal is reached, or there have been so many passes in all.
  Progress run(const Goal& goal, std::uint32_t max_iterations);
  /// In the engine's memory: one plain step beyond the best centres so far.
  [[nodiscard]] const T* centres() const { return variables_.means; }

 private:
  void step(const Goal& goal);
  /// Returns the gain of the plain step.
  double accept();
  void aim();
  [[nodiscard]] bool has_levelled(const Goal& goal) const;
  std::array<double, kHistory> dots(History history, const float* vector);

  Engine<T>& engine_;
  Pass<T> pass_;
  std::uint64_t size_ = pass_.targets.count * pass_.rows.columns;
  Array<double> sums_ = engine_.template make<double>(pass_.sum_count());
  Array<T> points_ = engine_.template make<T>(3 * size_);
  Array<float> vectors_ = engine_.template make<float>((3 + 2 * kHistory) * size_);
  Variables<T> variables_;

  Progress progress_;
  /// After each step that was kept. Those taken back cluster about saddles, and are no plateau.
  std::vector<double> objectives_;
  bool is_plain_ = true;  // The step to the centres that the next pass measures.
  double least_gain_ = HUGE_VAL;
  std::uint32_t idle_passes_ = 0;  // Since the least gain.

  std::deque<std::uint32_t> slots_;  // Of the history, from the oldest on.
  std::array<std::array<double, kHistory>, kHistory> curvatures_{};  // Step a times change b.
  std::array<double, kHistory> slopes_{};  // Each step times the gradient.
  double stretch_ = 1;  // Of the plain step, as the first guess of the inverse Hessian.
  double length_ = 1;
};

}  // namespace warpcomb::cluster
