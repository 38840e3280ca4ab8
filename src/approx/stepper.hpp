// Cuts a search into steps whose windows and ends fit in memory.
#pragma once

#include <memory>

#include "approx/hits/find_ends.hpp"
#include "approx/hits/selection.hpp"

namespace warpcomb::approx {

struct Step {
  Range range;
  const Plans* plans;
};

/// Decides how far each step goes, and within which bounds. Searching for the best, a short first
/// step sets a bound, and each longer step lowers it.
class Stepper {
 public:
  /// `leaders` is null unless only the best are reported.
  Stepper(const Plans& given, const Leaders* leaders) : given_(given), leaders_(leaders) {}

  /// `origin` is the batch's position in the whole text. The plans last until the next call.
  Step next(const Batch& batch, std::uint64_t begin, std::uint64_t origin);

  void note_overflow(const Step& step);
  /// `load` is the share of a step's capacity that it needed.
  void note_success(const Step& step, double load);

 private:
  Step within_best(Range range, std::uint64_t record, std::uint64_t searched);

  const Plans& given_;
  const Leaders* leaders_;
  std::unique_ptr<Plans> lowered_;
  std::uint64_t longest_ = UINT64_MAX / 2;
};

}  // namespace warpcomb::approx
