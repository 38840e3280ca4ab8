// Where a module's work runs, and the record of that. Every module follows these rules:
//
// - Data in a GPU's memory is worked on there. Only a reference method takes it to the CPU.
// - A device that the context names does the work, and its failure is the caller's error.
// - Otherwise the quicker device does, by the module's estimate. If that is a GPU and it fails, the
//   CPU does the work again, and the rest of the call.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <string_view>

#include "core/clock.hpp"
#include "warpcomb/context.hpp"

namespace warpcomb {

/// What a job on host data would take. The default keeps it on the CPU.
struct Estimate {
  double bytes = 0;           ///< That would be sent to the GPU.
  double cpu_seconds = 0;     ///< On one thread, of work that threads can share.
  double gpu_seconds = 0;     ///< Without the transfer, which overlaps it.
  double serial_seconds = 0;  ///< On the CPU besides, which threads cannot share.
  /// The least float64 operations on the GPU. Where those are slow, they can outlast gpu_seconds.
  double gpu_doubles = 0;
};

/// Where a method can run.
enum class Runs { anywhere, on_cpu, on_gpu };

struct Job {
  int device = Bytes::kHost;  ///< The memory that holds its data.
  Runs runs = Runs::anywhere;
  /// Asked only if there is a choice. Without one, any GPU is worth starting.
  std::function<Estimate()> estimate{};
  /// Asked after a GPU has failed: whether the CPU can do the job without repeating any output.
  std::function<bool()> can_retry{};
};

/// What the dispatcher asks of the GPUs. Its tests have none.
class Gpus {
 public:
  virtual ~Gpus() = default;
  /// Starts GPU `device`, or for Bytes::kHost the one that host data goes to, and returns its
  /// ordinal. Throws if it cannot be used.
  virtual int start(int device) = 0;
  /// After a failure to start: whether the GPU exists, so that a later try may succeed.
  [[nodiscard]] virtual bool may_start_later() const = 0;
};

/// A context's choice of device. A device is Bytes::kHost for the CPU, or a CUDA ordinal.
class Dispatcher {
 public:
  Dispatcher(Device::Kind wanted, unsigned threads, Gpus& gpus, std::uint64_t expected_bytes = 0);

  /// Returns work(device), which may be called a second time, for the CPU.
  template <class Work>
  auto dispatch(const Job& job, const Work& work) {
    const int device = choose(job);
    if (device != Bytes::kHost) {
      try {
        return work(device);
      } catch (const Error& error) {
        if (!falls_back(job, error)) throw;
      }
    }
    return work(Bytes::kHost);
  }

  /// Whether the job would stay on the CPU, unless its estimate said otherwise.
  [[nodiscard]] bool has_choice(const Job& job) const {
    return job.device == Bytes::kHost && job.runs == Runs::anywhere &&
           wanted_ == Device::Kind::automatic;
  }

  /// CUDA's start-up has been paid for, and has shown the GPU's pace: see seconds_per_double().
  void note_start(double seconds_per_double) {
    debt_ = 0;
    seconds_per_double_ = seconds_per_double;
  }
  /// The next call may try a GPU again. Returns whether one failed in this.
  bool end_call();

  [[nodiscard]] const RunInfo& last_run() const { return last_run_; }

 private:
  friend class Run;

  int choose(const Job& job);
  [[nodiscard]] double saving_of(const Estimate& estimate) const;
  bool pays(const Estimate& estimate);
  bool falls_back(const Job& job, const Error& error);

  Device::Kind wanted_;
  unsigned threads_;
  Gpus& gpus_;
  /// Seconds that a GPU must have saved before it is taken: its start-up, or a failure's cost.
  double debt_;
  double bytes_to_come_;
  double seconds_per_double_ = 0;
  Clock::time_point chosen_at_;
  bool has_failed_ = false;
  bool gave_up_ = false;  // In this call.
  bool lacks_gpu_ = false;
  RunInfo last_run_;
};

/// Every call that may use a GPU, or the context's scratch, lasts for one of these. They may nest.
/// When the outermost ends, the GPUs keep only a little memory.
class CallScope {
 public:
  explicit CallScope(Context::State& context);
  ~CallScope();
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;

 private:
  Context::State& context_;
  std::scoped_lock<std::recursive_mutex> lock_;
};

/// A call's scope, and the only writer of RunInfo. If runs nest, the inner one gives the engine and
/// the bytes, and the outer one the time. It allocates nothing once the engine's name has room.
class Run {
 public:
  /// For a stream's batch, which adds its time to the latest run.
  struct Resumed {};

  Run(Context::State& context, std::uint64_t bytes);
  Run(Context::State& context, Resumed /*tag*/);
  ~Run();
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  template <class Work>
  auto dispatch(const Job& job, const Work& work) {
    return dispatcher_.dispatch(job, work);
  }
  [[nodiscard]] bool has_choice(const Job& job) const { return dispatcher_.has_choice(job); }

  [[nodiscard]] const RunInfo& info() const { return dispatcher_.last_run_; }
  void set_engine(std::string_view name) { dispatcher_.last_run_.engine = name; }
  void set_bytes(std::uint64_t bytes) { dispatcher_.last_run_.bytes = bytes; }

 private:
  CallScope scope_;
  Dispatcher& dispatcher_;
  double earlier_seconds_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace warpcomb
