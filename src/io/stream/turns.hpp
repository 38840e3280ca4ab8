// Lets threads that hold numbered chunks pass through stages one at a time, in order.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <vector>

namespace warpcomb::io {

class Turns {
 public:
  explicit Turns(std::size_t stages) : next_(stages) {}

  /// The next chunk's number. Its taker must pass every stage with it, or call stop().
  std::uint64_t take_ticket() {
    const std::scoped_lock lock(mutex_);
    return tickets_++;
  }

  /// Waits until the earlier tickets have left the stage. False if this one is stopped.
  bool wait(std::size_t stage, std::uint64_t ticket) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return next_[stage] == ticket || stop_ <= ticket; });
    return ticket < stop_;
  }
  void leave(std::size_t stage) {
    const std::scoped_lock lock(mutex_);
    ++next_[stage];
    changed_.notify_all();
  }
  /// Does `work` between those two.
  template <class Work>
  bool pass(std::size_t stage, std::uint64_t ticket, const Work& work) {
    if (!wait(stage, ticket)) return false;
    work();
    leave(stage);
    return true;
  }

  /// Ends the run before `ticket`. Of several faults the earliest is kept, as one thread would
  /// find.
  void stop(std::uint64_t ticket, std::exception_ptr fault = nullptr) {
    const std::scoped_lock lock(mutex_);
    if (ticket >= stop_) return;
    stop_ = ticket;
    fault_ = std::move(fault);
    changed_.notify_all();
  }

  /// For when the threads are done.
  void rethrow() const {
    if (fault_) std::rethrow_exception(fault_);
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::uint64_t> next_;
  std::uint64_t tickets_ = 0;
  std::uint64_t stop_ = UINT64_MAX;
  std::exception_ptr fault_;
};

}  // namespace warpcomb::io
