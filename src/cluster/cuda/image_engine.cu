// The GPU's engine for images: a thread for each voxel, whose neighbours come through the caches.
#include "cluster/image_engine.hpp"
#include "core/cuda/workspace.hpp"

namespace warpcomb::cluster {
namespace {

constexpr unsigned kThreads = 256;

__device__ std::int64_t thread_number() {
  return std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
}

template <class Typed>
__global__ void sweep_places(const __grid_constant__ Typed step, std::int64_t count) {
  if (thread_number() < count) step.template take<1>(thread_number());
}

template <class Typed>
__global__ void sweep_rows(const __grid_constant__ Typed step, std::int64_t count,
                           std::int64_t width) {
  const std::int64_t x = thread_number() % width;
  if (thread_number() < count) step(thread_number() / width, Columns{x, x + 1});
}

template <class Typed>
__global__ void sweep_items(const __grid_constant__ Typed step, std::int64_t count,
                            std::int64_t columns) {
  if (thread_number() < count) step(thread_number() / columns, thread_number() % columns);
}

class GpuImageEngine final : public OnCurrentGpu<ImageEngine> {
 public:
  using OnCurrentGpu::OnCurrentGpu;

  void sweep(const Grid& grid, const Stencil& step) override {
    std::visit(
        [&]<class Typed>(const Typed& typed) { launch(sweep_places<Typed>, typed, grid.size()); },
        step);
  }

  void for_rows(const Grid& grid, const RowStep& step) override {
    std::visit(
        [&]<class Typed>(const Typed& typed) {
          launch(sweep_rows<Typed>, typed, grid.rows() * grid.width, grid.width);
        },
        step);
  }

  void for_each(std::int64_t rows, std::int64_t columns, const VoxelStep& step) override {
    std::visit(
        [&]<class Typed>(const Typed& typed) {
          launch(sweep_items<Typed>, typed, rows * columns, columns);
        },
        step);
  }

 private:
  template <class Kernel, class Typed, class... Sizes>
  void launch(Kernel kernel, const Typed& step, std::int64_t count, Sizes... sizes) {
    threads_.poll();
    const auto blocks = static_cast<unsigned>(ceil_div<std::int64_t>(count, kThreads));
    kernel<<<blocks, kThreads, 0, gpu_.stream()>>>(step, count, sizes...);
    check_launch();
  }
};

}  // namespace

std::unique_ptr<ImageEngine> cuda_image_engine(Context::State& context, int device) {
  return std::make_unique<GpuImageEngine>(context.gpu(device), context.threads);
}

}  // namespace warpcomb::cluster
