#include "approx/finder.hpp"

#include <algorithm>

#include "approx/tuning.hpp"
#include "core/clock.hpp"

namespace warpcomb::approx {
namespace {

Job job_for(const Batch& batch, const Step& step) {
  const Method method = step.plans->queries().options.method;
  const auto estimate = [&step] {
    const Plan& plan = step.plans->on(Processor::cpu);
    const auto letters = static_cast<double>(step.range.size());
    const double seconds = plan.filters() ? plan.seconds_per_letter * letters : 0;
    return Estimate{letters, seconds, seconds / kThreadsPerGpu};
  };
  return {batch.letters.device,
          method == Method::reference ? Runs::on_cpu
          : method == Method::wscan   ? Runs::on_gpu
                                      : Runs::anywhere,
          estimate};
}

/// A step on the GPU cannot be interrupted, so it is kept short.
void shorten_for_gpu(Step& step) {
  const double seconds = step.plans->on(Processor::gpu).seconds_per_letter;
  if (seconds * static_cast<double>(step.range.size()) <= kMaxGpuStepSeconds) return;
  const std::uint64_t letters = std::max(static_cast<std::uint64_t>(kMaxGpuStepSeconds / seconds),
                                         1024 * step.plans->queries().reach);
  step.range.end = std::min(step.range.end, step.range.begin + letters);
}

/// For RunInfo.
std::string describe(Context::State& context, const Engine& engine, const Step& step) {
  if (step.plans->queries().options.method == Method::reference) return "reference on cpu";
  const Plan& plan = step.plans->on(engine.processor());
  if (engine.processor() == Processor::gpu && plan.filters())
    return plan.describe(true, false) + " on " + std::string(engine.name());
  const Suffix* sweep = plan.first_sweep();
  const bool slices = sweep != nullptr && slicing_pays(*sweep, step.range.size(), sliced_lanes());
  return plan.describe(slices, step.plans->queries().options.hamming) + " on " +
         context.describe_cpu();
}

}  // namespace

EndFinder::EndFinder(Context::State& context, Method method) : context_(context) {
  const Run run(context, 0);
  if (method != Method::wscan) return;
  if (context.device().kind == Device::Kind::cpu)
    throw Error("the method wscan runs on a GPU, but the device is cpu");
  context.gpu();
}

bool EndFinder::stays_on_cpu(Run& run, const Batch& batch, const Step& step) {
  on_gpu_ = run.dispatch(job_for(batch, step), [](int device) { return device != Bytes::kHost; });
  return !on_gpu_;
}

void EndFinder::note_cpu_step(Run& run, const Step& step) {
  run.set_engine(describe(context_, *cpu_engine(context_, context_.threads), step));
}

std::optional<FoundEnds> EndFinder::find(Run& run, const Batch& batch, Step& step,
                                         const Speller& speller, Finisher* finisher) {
  const auto started = Clock::now();
  Job job = job_for(batch, step);
  job.can_retry = [finisher] { return finisher == nullptr || !finisher->has_delivered; };
  return run.dispatch(job, [&](int device) {
    on_gpu_ = device != Bytes::kHost;
    std::unique_ptr<CudaEngine> gpu = on_gpu_ ? cuda_engine(context_, device) : nullptr;
    if (gpu && finisher != nullptr) gpu->finish_with(*finisher);
    const std::unique_ptr<Engine> engine =
        gpu ? std::move(gpu) : cpu_engine(context_, context_.threads);
    if (on_gpu_) shorten_for_gpu(step);
    std::optional<FoundEnds> found =
        find_ends(context_.threads, *engine, *step.plans, batch, step.range, speller);
    if (const double seconds = seconds_since(started); seconds >= slowest_step_) {
      slowest_step_ = seconds;
      run.set_engine(describe(context_, *engine, step));
    }
    return found;
  });
}

}  // namespace warpcomb::approx
