// A fit in input space that seeks its start in fewer columns than the rows have.
#pragma once

#include "cluster/fit/problem.hpp"

namespace warpcomb::cluster {

/// A subclass makes `narrow_`, and widens what that finds.
template <class T>
class NarrowedFitter : public Fitter {
 public:
  NarrowedFitter(const Problem<T>& problem, std::uint32_t clusters)
      : whole_(in_input_space(problem, clusters)) {}

  bool would_collapse(double fuzziness) final { return narrow_->would_collapse(fuzziness); }
  Outcome refine(const Model& start, Attempt attempt) final {
    return whole_->refine(start, attempt);
  }
  Outcome follow(Attempt attempt) final { return whole_->follow(attempt); }
  void add_totals(Outcome& outcome) final { whole_->add_totals(outcome); }

 protected:
  std::unique_ptr<Fitter> narrow_;

 private:
  std::unique_ptr<Fitter> whole_;
};

}  // namespace warpcomb::cluster
