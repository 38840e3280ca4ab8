// solve_in_lanes for one type of number, WARPCOMB_NUMBER. Each has a source file of its own that
// includes this, since together they take a minute to compile. Highway includes it again for each
// instruction set.

#include <memory>
#include <mutex>

#include "svd/cpu/batched/solve.hpp"
#include "svd/tuning.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "svd/cpu/batched/lane_solver-inl.hpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "svd/cpu/batched/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::svd::HWY_NAMESPACE {
namespace {

/// Loops of a known length take a third fewer instructions. Each size is a solver to compile, so
/// narrow vectors have only the commonest.
template <class T, std::size_t kSize = 8>
Outcome solve_typed(const Problem<T>* problem, bool leaves_hard = false) {
  if constexpr (!kIsComplex<T> && (kSize == 3 || (sizeof(T) == 4 && Numbers<T>::kLanes >= 8))) {
    if (problem->rows() == kSize && problem->kept == kSize && problem->left.first.columns == kSize)
      return LaneSolver<T, kSize>(*problem, false).solve();
  }
  if constexpr (kSize > 2)
    return solve_typed<T, kSize - 1>(problem, leaves_hard);
  else
    return LaneSolver<T, 0>(*problem, leaves_hard).solve();
}

/// The closed form gives vectors, and is twice as quick even if nobody wants them.
template <class T>
Outcome solve_with_spare_vectors(Problem<T> problem) {
  const auto spare = std::make_unique_for_overwrite<T[]>(2 * 9 * problem.batch);
  problem.left = {{spare.get(), 3, 3, 3, 1}, 9};
  if (problem.right.first.data == nullptr)
    problem.right = {Strided<T>{&spare[9 * problem.batch], 3, 3, 3, 1}.adjoint(), 9};
  return solve_typed(&problem);
}

template <class T>
Outcome solve(const Problem<T>& problem, bool leaves_hard) {
  if constexpr (!kIsComplex<T>) {
    if (problem.rows() == 3 && problem.kept == 3 && problem.left.first.data == nullptr)
      return solve_with_spare_vectors(problem);
  }
  return solve_typed(&problem, leaves_hard);
}

// Highway dispatches no templates.
Outcome solve_number(const Problem<WARPCOMB_NUMBER>* problem, bool leaves_hard) {
  return solve(*problem, leaves_hard);
}

}  // namespace
}  // namespace warpcomb::svd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::svd {

HWY_EXPORT(solve_number);

template <class T>
Outcome solve_in_lanes(const Problem<T>& problem, Threads& threads, bool leaves_hard) {
  const std::uint64_t work = (problem.rows() + 10) * problem.columns() * problem.columns();
  const std::uint64_t step = round_up<std::uint64_t>(
      ceil_div(tuning::kLaneTaskWork, work), problem.columns() < 8 ? 64 : 64 / sizeof(Real<T>));
  Outcome outcome;
  std::mutex mutex;
  threads.parallel_for(ceil_div(problem.batch, step), [&](std::size_t task) {
    const Problem<T> slice =
        problem.slice(task * step, std::min(step, problem.batch - task * step));
    const Outcome part = HWY_DYNAMIC_DISPATCH(solve_number)(&slice, leaves_hard);
    const std::scoped_lock lock(mutex);
    outcome.include(part, task * step);
  });
  return outcome;
}

template Outcome solve_in_lanes(const Problem<WARPCOMB_NUMBER>&, Threads&, bool);

}  // namespace warpcomb::svd
#endif
