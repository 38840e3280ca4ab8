// The GPU's engine, which queues the kernels.
#include "cluster/engine.hpp"

#include <algorithm>

#include "cluster/cuda/kernels.hpp"
#include "core/cuda/workspace.hpp"

namespace warpcomb::cluster {
namespace {

/// Host memory that a kernel writes, which spares a copy.
struct MappedTallies : PinnedBuffer {};

template <class T>
class GpuEngine final : public OnCurrentGpu<Engine<T>> {
 public:
  using OnCurrentGpu<Engine<T>>::OnCurrentGpu;

  std::vector<Tally> tally(std::uint64_t rows, std::uint64_t columns,
                           const Step<T>& step) override {
    threads_.poll();
    if (rows == 0 || columns == 0) return {columns, Tally::empty()};
    if (!parts_) {
      finished_ =
          this->template place<unsigned>(std::vector<unsigned>(cuda::Tallies::blocks(gpu_)));
      parts_ = this->template make<Tally>(cuda::Tallies::most_parts(gpu_));
    }
    if (columns > tuning::kMaxGpuMappedTallies) {
      const Array<Tally> totals = this->template make<Tally>(columns);
      cuda::queue_tally(gpu_, rows, columns, step, {totals.get(), parts_.get(), finished_.get()});
      return this->fetch(totals.get(), columns);
    }
    auto* totals = gpu_.template scratch<MappedTallies>().template reserve<Tally>(
        tuning::kMaxGpuMappedTallies);
    cuda::queue_tally(gpu_, rows, columns, step, {totals, parts_.get(), finished_.get()});
    gpu_.synchronize();
    return {totals, totals + columns};
  }

  void apply(std::uint64_t rows, std::uint64_t columns, const Step<T>& step) override {
    threads_.poll();
    if (rows != 0 && columns != 0) cuda::queue_tally(gpu_, rows, columns, step, {});
  }

  // CUDA has staged pageable memory when the call returns. Only the caller's can be pinned, and
  // that outlives the engine.
  void send(const void* from, std::size_t bytes, void* to) override {
    if (bytes == 0 || bytes >= this->kMinStagedBytes)
      return OnCurrentGpu<Engine<T>>::send(from, bytes, to);
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu_.stream()), "to copy");
  }

  [[nodiscard]] bool has_room_for(std::uint64_t bytes) const override {
    if (bytes <= tuning::kGpuPieceValues) return true;  // Pieces would need as much.
    std::size_t free = 0;
    std::size_t all = 0;
    check(cudaMemGetInfo(&free, &all), "to measure its memory");
    return bytes + tuning::kGpuWorkingBytes <= free;
  }

  void run(const Pass<T>& pass, double* sums) override {
    if (cuda::suits_products(pass)) return cuda::queue_products(gpu_, pass, sums);
    if (pass.job != Job::multiply) return cuda::queue_pass(gpu_, pass, sums, nullptr);
    const std::uint64_t each = pass.rows.count * (pass.rows.columns + pass.width() + 8);
    const std::uint64_t step = round_up<std::uint64_t>(tuning::kGpuProductsAtOnce / each + 1, 1024);
    for (std::uint64_t first = 0; first < pass.targets.count; first += step) {
      if (first != 0) gpu_.synchronize();
      threads_.poll();
      Pass<T> part = pass;
      part.targets = pass.targets.slice(first, std::min(step, pass.targets.count - first));
      cuda::queue_pass(gpu_, part, sums + first * pass.width(), nullptr);
    }
  }

  // The GPU tests for convergence. The host only looks in now and then, to stop queueing.
  Progress iterate(const Pass<T>& pass, T* centres, Stop stop, double* sums) override {
    if (cuda::suits_products(pass)) return Engine<T>::iterate(pass, centres, stop, sums);
    const Array<Progress> placed = this->template place<Progress>(std::vector<Progress>(1));
    Progress progress;
    while (!progress.converged && progress.iterations < stop.max_iterations) {
      threads_.poll();
      for (auto left =
               std::min(tuning::kGpuIterationsAtOnce, stop.max_iterations - progress.iterations);
           left != 0; --left) {
        cuda::queue_pass(gpu_, pass, sums, placed.get());
        cuda::queue_move(gpu_, pass, sums, centres, stop.tolerance, placed.get());
      }
      this->receive(placed.get(), sizeof progress, &progress);
    }
    return progress;
  }

 private:
  using OnCurrentGpu<Engine<T>>::gpu_, OnCurrentGpu<Engine<T>>::threads_;
  Array<Tally> parts_;  // These two are for cuda::Tallies.
  Array<unsigned> finished_;
};

}  // namespace

template <class T>
std::unique_ptr<Engine<T>> cuda_engine(Context::State& context, int device) {
  return std::make_unique<GpuEngine<T>>(context.gpu(device), context.threads);
}

template std::unique_ptr<Engine<float>> cuda_engine(Context::State&, int);
template std::unique_ptr<Engine<double>> cuda_engine(Context::State&, int);

}  // namespace warpcomb::cluster
