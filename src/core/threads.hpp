// A context's worker threads, which are oneTBB's, and its way to be interrupted.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>

namespace warpcomb {

class Threads {
 public:
  /// `count` 0 takes OMP_NUM_THREADS, or else every core. A cap on memory may allow fewer.
  Threads(unsigned count, std::function<bool()> interrupted);
  /// The calling thread and no other, for work that is already one task of many.
  struct Alone {};
  explicit Threads(Alone /*tag*/);
  ~Threads();

  [[nodiscard]] unsigned count() const { return count_; }

  /// Runs task(0) to task(tasks - 1) in any order. An exception in one cancels the rest.
  void parallel_for(std::size_t tasks, const std::function<void(std::size_t)>& task);

  /// The same, telling each task which thread runs it: a number below count().
  void parallel_for_with_worker(std::size_t tasks,
                                const std::function<void(std::size_t, unsigned)>& task);

  /// Throws if the caller has asked for a stop. For the calling thread only.
  void poll();

 private:
  struct Arena;
  unsigned count_;
  std::unique_ptr<Arena> arena_;
  std::function<bool()> interrupted_;
  std::chrono::steady_clock::time_point last_poll_ = std::chrono::steady_clock::now();
};

}  // namespace warpcomb
