// The thread behind a BackgroundReceiver.
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "warpcomb/turbo_receiver.hpp"

namespace warpcomb::turbo {

class BackgroundReceiver::Worker {
 public:
  Worker(Context& context, const DecoderOptions& options) : context_(context), options_(options) {}

  ~Worker() {
    await(std::unique_lock(mutex_), Phase::closed);
    thread_.join();
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void submit(std::span<const Reception> receptions) {
    const std::scoped_lock lock(mutex_);
    if (phase_ != Phase::idle) throw Error("wait for one subframe before submitting another");
    receptions_.assign(receptions.begin(), receptions.end());
    phase_ = Phase::working;
    changed_.notify_all();
  }

  bool is_done() {
    const std::scoped_lock lock(mutex_);
    return phase_ != Phase::working;
  }

  void wait() {
    if (const std::exception_ptr failure = await(std::unique_lock(mutex_), Phase::idle))
      std::rethrow_exception(failure);
  }

 private:
  enum class Phase { idle, working, done, closed };

  std::exception_ptr await(std::unique_lock<std::mutex> lock, Phase next) {
    changed_.wait(lock, [this] { return phase_ != Phase::working; });
    phase_ = next;
    if (next == Phase::closed) changed_.notify_all();
    return std::exchange(failure_, nullptr);
  }

  void work() {
    for (std::unique_lock lock(mutex_);;) {
      changed_.wait(lock, [this] { return phase_ == Phase::working || phase_ == Phase::closed; });
      if (phase_ == Phase::closed) return;
      lock.unlock();
      try {
        receive(context_, receptions_, options_);
      } catch (...) {
        failure_ = std::current_exception();
      }
      lock.lock();
      phase_ = Phase::done;
      changed_.notify_all();
    }
  }

  Context& context_;
  DecoderOptions options_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Phase phase_ = Phase::idle;
  // While the phase is `working`, these are the thread's.
  std::vector<Reception> receptions_;
  std::exception_ptr failure_;
  std::thread thread_{[this] { work(); }};
};

BackgroundReceiver::BackgroundReceiver(Context& context, const DecoderOptions& options) {
  receive(context, {}, options);  // Bad options are refused here.
  worker_ = std::make_unique<Worker>(context, options);
}

BackgroundReceiver::~BackgroundReceiver() = default;

void BackgroundReceiver::submit(std::span<const Reception> receptions) {
  worker_->submit(receptions);
}
bool BackgroundReceiver::is_done() const { return worker_->is_done(); }
void BackgroundReceiver::wait() { worker_->wait(); }

}  // namespace warpcomb::turbo
