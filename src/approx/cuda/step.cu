#include <array>
#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "approx/cuda/step.hpp"
#include "approx/tuning.hpp"

namespace warpcomb::approx::cuda {
namespace {

struct Stages {
  std::array<PinnedBuffer, 2> buffers;
  std::array<Event, 2> arrived{make_event(), make_event()};
};

}  // namespace

GpuStep::GpuStep(Gpu& gpu, Workspace& memory, const Batch& batch, Range letters)
    : gpu_(gpu), memory_(memory) {
  const std::size_t last = batch.records() - 1;
  take(batch, letters,
       {std::min(last, batch.record_at(letters.begin)),
        std::min(last, batch.record_at(letters.end + 1)) + 1});
}

GpuStep::GpuStep(Gpu& gpu, Workspace& memory, const Batch& batch, Records some)
    : gpu_(gpu), memory_(memory) {
  take(batch, {batch.offsets[some.begin], batch.offsets[some.end]}, some);
}

void GpuStep::take(const Batch& batch, Range letters, Range some) {
  const std::span own(batch.letters.data + letters.begin, letters.size());
  records_ = {batch.letters.on_host() ? place(own) : own.data(), letters.begin,
              place(batch.offsets.subspan(some.begin, some.size() + 1)), some.begin, some.size()};
}

unsigned GpuStep::read(const unsigned* counter) { return memory_.fetch(counter, 1)[0]; }

KeyList GpuStep::make_keys(std::size_t capacity) {
  return {make<std::uint64_t>(capacity), make_counter(), static_cast<unsigned>(capacity)};
}

const std::uint64_t* GpuStep::sort(std::uint64_t* keys, unsigned count) {
  if (count < 2) return keys;
  cub::DoubleBuffer<std::uint64_t> both(keys, make<std::uint64_t>(count));
  std::size_t bytes = 0;
  const auto run = [&](void* room) {
    check(cub::DeviceRadixSort::SortKeys(room, bytes, both, count, 0, 64, stream()), "to sort");
  };
  run(nullptr);
  run(make<std::byte>(bytes));
  return both.Current();
}

void GpuStep::deliver(std::size_t count, std::size_t characters, const Fill& fill,
                      const AlignedSink& sink) {
  if (count == 0) return;
  auto& stages = gpu_.scratch<Stages>();
  const std::size_t stride = AlignedRun::stride_for(characters);
  const std::size_t at_once = std::min(count, kAlignedRunBytes / stride);
  // The room that a record leaves is copied too.
  auto* on_device = make_zeros<std::byte>(at_once * stride);
  const auto run = [&](std::size_t i) {
    return AlignedRun{stages.buffers[i % 2].reserve<std::byte>(std::bit_ceil(at_once * stride)),
                      stride, std::min(at_once, count - i * at_once)};
  };
  const auto queue = [&](std::size_t i) {
    const AlignedRun on_host = run(i);
    fill(i * at_once, {on_device, stride, on_host.count});
    check(cudaMemcpyAsync(on_host.bytes, on_device, on_host.count * stride, cudaMemcpyDeviceToHost,
                          stream()),
          "to copy the hits");
    check(cudaEventRecord(stages.arrived[i % 2].get(), stream()), "to record an event");
  };
  queue(0);
  for (std::size_t i = 0, runs = ceil_div(count, at_once); i < runs; ++i) {
    if (i + 1 < runs) queue(i + 1);
    check(cudaEventSynchronize(stages.arrived[i % 2].get()), "while aligning");
    sink(run(i));
  }
}

}  // namespace warpcomb::approx::cuda
