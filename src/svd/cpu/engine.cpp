// The CPU's engine: small matrices go side by side in vector lanes, mid-sized ones to a thread
// each, and large ones one at a time to all the threads.
#include "svd/engine.hpp"

#include <mutex>
#include <utility>

#include "svd/cpu/batched/solve.hpp"
#include "svd/large/precondition.hpp"
#include "svd/large/solve.hpp"
#include "svd/tuning.hpp"

namespace warpcomb::svd {
namespace {

template <class T>
class CpuEngine final : public OnHost<Engine<T>> {
 public:
  using OnHost<Engine<T>>::OnHost;

  Outcome solve(const Problem<T>& problem, int /*device*/, Method method) override {
    Threads& threads = this->context_.threads;
    const bool leaves_hard =
        method == Method::automatic && problem.columns() >= tuning::kMinHardLaneColumns;
    if (is_small(problem, method, false) && !(leaves_hard && seems_hard(problem))) {
      Outcome outcome = solve_in_lanes(problem, threads, leaves_hard);
      const std::vector<std::uint64_t> left = std::exchange(outcome.needs_fallback, {});
      if (!left.empty())
        outcome.include(
            solve_singly(problem, method, left.size(), [&](std::size_t i) { return left[i]; }));
      return outcome;
    }
    if (problem.batch < threads.count() || problem.batch == 1 ||
        problem.rows() * problem.columns() > tuning::kMaxEntriesForOneThread) {
      Outcome outcome;
      for (std::uint64_t item = 0; item < problem.batch; ++item)
        outcome.include(solve_large(*dense(), problem.slice(item, 1), method), item);
      return outcome;
    }
    return solve_singly(problem, method, problem.batch, std::identity{});
  }

  std::unique_ptr<Dense<Wide<T>>> dense() override {
    return dense_on_cpu<Wide<T>>(*this, &this->context_.threads);
  }

 private:
  /// Whether a batch's ends and middle would leave their lanes, so that starting there is wasted.
  bool seems_hard(const Problem<T>& problem) {
    const auto dense = dense_on_cpu<Wide<T>>(*this, nullptr);
    const auto is_hard = [&](std::uint64_t item) {
      Scaled<Wide<T>> a(*dense, problem.a[item]);
      if (!a.is_finite() || a.column_spread() > kEvenBits) return false;
      const Matrix<Wide<T>> copy = dense->make(a.rows, a.columns);
      a.copy_to(copy, {}, 0);
      return !is_resolved_by_gram(*dense, copy) &&
             std::ranges::max(dense->squared_norms(copy)) != 0;
    };
    return is_hard(0) && is_hard(problem.batch / 2) && is_hard(problem.batch - 1);
  }

  /// Solves item_of(0) to item_of(count - 1), each on one thread.
  template <class ItemOf>
  Outcome solve_singly(const Problem<T>& problem, Method method, std::size_t count,
                       const ItemOf& item_of) {
    Outcome outcome;
    std::mutex mutex;
    this->context_.threads.parallel_for(count, [&](std::size_t i) {
      const std::uint64_t item = item_of(i);
      const Outcome part =
          solve_large(*dense_on_cpu<Wide<T>>(*this, nullptr), problem.slice(item, 1), method);
      const std::scoped_lock lock(mutex);
      outcome.include(part, item);
    });
    return outcome;
  }
};

}  // namespace

template <class T>
std::unique_ptr<Engine<T>> cpu_engine(Context::State& context) {
  return std::make_unique<CpuEngine<T>>(context);
}

#define WARPCOMB_DEFINE(T) template std::unique_ptr<Engine<T>> cpu_engine(Context::State&);
WARPCOMB_FOR_EACH_NUMBER(WARPCOMB_DEFINE)

}  // namespace warpcomb::svd
