#include "core/threads.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <thread>

#include "core/workers.hpp"
#include "warpcomb/error.hpp"

namespace warpcomb {

namespace {

/// OMP_NUM_THREADS, by which schedulers and Dask give a process its share of a machine. Of a list,
/// the first counts. 0 if it names no count.
unsigned count_in_environment() {
  const char* text = std::getenv("OMP_NUM_THREADS");
  if (text == nullptr) return 0;
  return static_cast<unsigned>(std::clamp<long>(std::strtol(text, nullptr, 10), 0, INT_MAX));
}

}  // namespace

/// Made for the first loop that is shared, so that a small job starts no thread.
struct Threads::Arena {
  explicit Arena(unsigned count) : claim(count - 1), arena(static_cast<int>(claim.workers() + 1)) {}

  WorkerClaim claim;
  tbb::task_arena arena;
};

Threads::Threads(unsigned count, std::function<bool()> interrupted)
    : count_(most_threads()), interrupted_(std::move(interrupted)) {
  if (count == 0) count = count_in_environment();
  if (count != 0) count_ = std::min(count_, count);
  prepare_to_throw();
}

Threads::Threads(Alone /*tag*/) : count_(1) {}

Threads::~Threads() = default;

void Threads::parallel_for(std::size_t tasks, const std::function<void(std::size_t)>& task) {
  parallel_for_with_worker(tasks, [&task](std::size_t i, unsigned) { task(i); });
}

void Threads::parallel_for_with_worker(std::size_t tasks,
                                       const std::function<void(std::size_t, unsigned)>& task) {
  const auto caller = std::this_thread::get_id();
  const auto run = [&](std::size_t i, int worker) {
    if (std::this_thread::get_id() == caller) poll();
    task(i, static_cast<unsigned>(worker));
  };
  const bool is_shared = count_ > 1 && tasks > 1;
  if (is_shared && !arena_) arena_ = std::make_unique<Arena>(count_);
  if (!is_shared || arena_->claim.workers() == 0) {
    for (std::size_t i = 0; i < tasks; ++i) run(i, 0);
    return;
  }
  arena_->arena.execute([&] {
    tbb::parallel_for(std::size_t{0}, tasks, [&](std::size_t i) {
      // oneTBB itself looks only between its runs of tasks, which can be long.
      if (tbb::is_current_task_group_canceling()) return;
      run(i, tbb::this_task_arena::current_thread_index());
    });
  });
}

void Threads::poll() {
  constexpr std::chrono::milliseconds kInterval{50};
  if (!interrupted_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_poll_ < kInterval) return;
  last_poll_ = now;
  if (interrupted_()) throw Error("interrupted", Error::Kind::interrupted);
}

}  // namespace warpcomb
