// Takes each step of a search on the device that suits it.
#pragma once

#include <optional>

#include "approx/stepper.hpp"

namespace warpcomb::approx {

class EndFinder {
 public:
  /// Throws if the method cannot run on the context's device.
  EndFinder(Context::State& context, Method method);

  /// As find_ends. It may shorten the step. Hits that go to the finisher are not among the ends.
  std::optional<FoundEnds> find(Run& run, const Batch& batch, Step& step, const Speller& speller,
                                Finisher* finisher = nullptr);

  /// For a step that the caller takes itself, if it is the CPU's.
  bool stays_on_cpu(Run& run, const Batch& batch, const Step& step);
  void note_cpu_step(Run& run, const Step& step);

  /// Whether the latest step ran on the GPU.
  [[nodiscard]] bool on_gpu() const { return on_gpu_; }

 private:
  Context::State& context_;
  double slowest_step_ = 0;  // RunInfo names its engine.
  bool on_gpu_ = false;
};

}  // namespace warpcomb::approx
