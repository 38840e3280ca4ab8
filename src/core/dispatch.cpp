#include "core/dispatch.hpp"

#include <algorithm>
#include <utility>

#include "core/state.hpp"
#include "core/tuning.hpp"

namespace warpcomb {

Dispatcher::Dispatcher(Device::Kind wanted, unsigned threads, Gpus& gpus,
                       std::uint64_t expected_bytes)
    : wanted_(wanted),
      threads_(threads),
      gpus_(gpus),
      debt_(tuning::kCudaStartSeconds),
      bytes_to_come_(static_cast<double>(expected_bytes)) {}

int Dispatcher::choose(const Job& job) {
  if (job.runs == Runs::on_cpu) return Bytes::kHost;
  if (wanted_ == Device::Kind::cpu && job.device == Bytes::kHost && job.runs == Runs::anywhere)
    return Bytes::kHost;
  if (!has_choice(job)) return gpus_.start(job.device);
  if (gave_up_ || lacks_gpu_) return Bytes::kHost;
  const Estimate estimate = job.estimate ? job.estimate() : Estimate{};
  if (job.estimate && !pays(estimate)) return Bytes::kHost;
  chosen_at_ = Clock::now();
  try {
    const int device = gpus_.start(Bytes::kHost);
    // Only its start tells how quick its float64 is.
    return job.estimate && saving_of(estimate) <= 0 ? Bytes::kHost : device;
  } catch (const Error& error) {
    if (!falls_back({}, error)) throw;
    lacks_gpu_ = !gpus_.may_start_later();
    return Bytes::kHost;
  }
}

double Dispatcher::saving_of(const Estimate& estimate) const {
  using namespace tuning;
  const double unshared = std::min(estimate.cpu_seconds, kUnsharedSeconds);
  const double on_cpu =
      estimate.serial_seconds + unshared + (estimate.cpu_seconds - unshared) / threads_;
  const double sending =
      estimate.bytes * std::max(kLinkSecondsPerByte, kCopySecondsPerByte / threads_);
  return on_cpu - kGpuCallSeconds -
         std::max({estimate.gpu_seconds, sending, estimate.gpu_doubles * seconds_per_double_});
}

// The ski-rental rule: CUDA is started once the savings passed up would have paid for its start-up.
// So a stream of unknown length loses at most that much against the right choice made in advance.
// What is known to come is taken to save as much for each byte.
bool Dispatcher::pays(const Estimate& estimate) {
  const double saving = saving_of(estimate);
  bytes_to_come_ = std::max(bytes_to_come_ - estimate.bytes, 0.0);
  if (!(saving > 0)) return false;
  debt_ = std::max(debt_ - saving, 0.0);
  if (estimate.bytes > 0 && !has_failed_ && saving * bytes_to_come_ / estimate.bytes > debt_)
    debt_ = 0;
  return debt_ == 0;
}

// A shortage of memory may pass, so later calls try again; but after a second failure, only once
// they would have saved the time that it cost.
bool Dispatcher::falls_back(const Job& job, const Error& error) {
  if (!has_choice(job) || error.kind() != Error::Kind::device) return false;
  if (job.can_retry && !job.can_retry()) return false;
  gave_up_ = true;
  if (std::exchange(has_failed_, true)) debt_ = seconds_since(chosen_at_);
  return true;
}

bool Dispatcher::end_call() { return std::exchange(gave_up_, false); }

Run::Run(Context::State& context, Resumed /*tag*/)
    : scope_(context), dispatcher_(context.dispatcher), earlier_seconds_(info().seconds) {}

Run::Run(Context::State& context, std::uint64_t bytes) : Run(context, Resumed{}) {
  earlier_seconds_ = 0;
  set_engine("");
  set_bytes(bytes);
}

Run::~Run() { dispatcher_.last_run_.seconds = earlier_seconds_ + seconds_since(start_); }

}  // namespace warpcomb
