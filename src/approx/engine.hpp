// What a device supplies to the search: the filter, and the letters that its windows need. The
// rest runs on the host for every engine, which is why they agree bit for bit.
#pragma once

#include <memory>
#include <vector>

#include "approx/hits/excerpts.hpp"
#include "approx/plan/plan.hpp"
#include "core/memory/workspace.hpp"

namespace warpcomb::approx {

class Engine : public Workspace {
 public:
  [[nodiscard]] Processor processor() const {
    return device() == Bytes::kHost ? Processor::cpu : Processor::gpu;
  }

  /// Fills the empty `windows` with what the plan's filters leave of `ends`. False if there are too
  /// many.
  virtual bool filter(const Queries& queries, const Bounds& bounds, const Plan& plan,
                      const Batch& batch, Range ends, std::vector<Window>& windows) = 0;
};

class CudaEngine : public Engine {
 public:
  /// Copies the stretches of a text in the GPU's memory to the host, until the next such call.
  virtual const std::uint8_t* gather(Bytes letters,
                                     std::span<const Excerpts::Stretch> stretches) = 0;
};

std::unique_ptr<Engine> cpu_engine(Context::State& context, Threads& threads);
std::unique_ptr<CudaEngine> cuda_engine(Context::State& context, int device);

/// The stripes that the CPU's bit-sliced filter searches at once; 0 on a processor without vectors.
std::size_t sliced_lanes();

}  // namespace warpcomb::approx
