#pragma once

#include <memory>
#include <string>

#include "core/threads.hpp"
#include "warpcomb/context.hpp"

namespace warpcomb {

class Gpu;

/// What the modules see of a Context.
class Context::State {
 public:
  explicit State(ContextOptions options);

  [[nodiscard]] Device device() const { return device_; }

  /// The context's GPU, started on first use. Data in the memory of GPU `holder` needs that one.
  Gpu& gpu(int holder = Bytes::kHost);

  /// Whether to move work to the GPU that would finish `saving` seconds sooner there. CUDA is
  /// started once the savings passed up would have paid for its start-up, so a stream of unknown
  /// length loses at most that much against the right choice made in advance.
  bool gpu_pays(double saving);

  /// The CPU's instruction set and thread count, for RunInfo.
  [[nodiscard]] std::string describe_cpu() const;

  Threads threads;
  RunInfo last_run;

 private:
  Device device_;
  void* cuda_stream_;
  std::shared_ptr<Gpu> gpu_;
  double savings_passed_up_ = 0;
  bool gpu_missing_ = false;
};

}  // namespace warpcomb
