// Runs the steps of linalg/steps.hpp, with a thread, a warp or a thread block for each index.
#include "core/cuda/gpu.hpp"
#include "svd/cuda/reduce.cuh"
#include "svd/linalg/batch.hpp"

namespace warpcomb::svd {
namespace {

template <class Step, class Group>
__global__ void __launch_bounds__(cuda::OneBlock::kSize)
    run_step(const __grid_constant__ Step step, std::uint64_t count) {
  const std::uint64_t index = (std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x) / Group::kSize;
  if (index < count) step.template run<Group>(index);
}

template <class Group, class Step>
void launch_step(const Step& step, std::uint64_t count, cudaStream_t stream) {
  constexpr unsigned kThreads = cuda::OneBlock::kSize;
  const auto blocks =
      static_cast<unsigned>(ceil_div<std::uint64_t>(count * Group::kSize, kThreads));
  run_step<Step, Group><<<blocks, kThreads, 0, stream>>>(step, count);
  check_launch();
}

}  // namespace

template <class Step>
void run_on_gpu(Context::State& context, int device, const Step& step, std::uint64_t count,
                std::uint64_t length) {
  cudaStream_t stream = context.gpu(device).stream();
  if (length <= tuning::kMaxLengthForThread) return launch_step<Alone>(step, count, stream);
  if (length <= tuning::kMaxLengthForWarp) return launch_step<cuda::OneWarp>(step, count, stream);
  launch_step<cuda::OneBlock>(step, count, stream);
}

#define WARPCOMB_DEFINE(Step) \
  template void run_on_gpu(Context::State&, int, const Step&, std::uint64_t, std::uint64_t);
WARPCOMB_FOR_EACH_STEP(WARPCOMB_DEFINE)

}  // namespace warpcomb::svd
