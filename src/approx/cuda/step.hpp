// A stretch of a batch in the GPU's memory, and what the kernels that find, sort and align its
// results have in common.
#pragma once

#include <functional>
#include <vector>

#include "approx/common/aligned.hpp"
#include "core/cuda/gpu.hpp"
#include "core/memory/workspace.hpp"
#include "core/text/batch.hpp"

namespace warpcomb::approx::cuda {

/// Positions and records are numbered as in the batch, though only some are on the GPU.
struct DeviceRecords {
  /// As Batch::record_at; the last if the position lies beyond them.
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint64_t record_at(std::uint64_t position) const {
    std::uint64_t low = 0;
    for (std::uint64_t high = count - 1; low < high;) {
      const std::uint64_t middle = (low + high) / 2;
      if (offsets[middle + 1] < position) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return first_record + low;
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE Range extent(std::uint64_t record) const {
    return {offsets[record - first_record], offsets[record - first_record + 1]};
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE const std::uint8_t* at(std::uint64_t position) const {
    return letters + static_cast<std::int64_t>(position - first_letter);
  }

  const std::uint8_t* letters;
  std::uint64_t first_letter;
  const std::uint64_t* offsets;
  std::uint64_t first_record;
  std::uint64_t count;
};

/// Keys that kernels append in no order. The count may pass the capacity.
struct KeyList {
  std::uint64_t* keys;
  unsigned* count;
  unsigned capacity;
};

class GpuStep {
 public:
  /// Takes `letters`, and the records that have them. `memory` is the same GPU's.
  GpuStep(Gpu& gpu, Workspace& memory, const Batch& batch, Range letters);
  /// Takes whole records.
  struct Records : Range {};
  GpuStep(Gpu& gpu, Workspace& memory, const Batch& batch, Records some);

  [[nodiscard]] const DeviceRecords& records() const { return records_; }
  [[nodiscard]] cudaStream_t stream() const { return gpu_.stream(); }
  [[nodiscard]] unsigned multiprocessors() const { return gpu_.multiprocessors(); }

  /// Memory that lasts as long as the step.
  template <class T>
  T* make(std::size_t count) {
    return static_cast<T*>(held_.emplace_back(memory_.allocate(count * sizeof(T))).get());
  }
  template <class T>
  T* make_zeros(std::size_t count) {
    T* zeros = make<T>(count);
    memory_.fill(zeros, count * sizeof(T), 0);
    return zeros;
  }
  template <class T>
  T* place(std::span<const T> values) {
    T* copy = make<T>(values.size());
    memory_.send(values.data(), values.size_bytes(), copy);
    return copy;
  }
  /// For a `tables` method.
  [[nodiscard]] auto placer() {
    return [this]<class T>(const std::vector<T>& values) -> const T* { return place<T>(values); };
  }
  /// Waits for the kernels.
  template <class T>
  void fetch(const T* from, std::span<T> to) {
    memory_.receive(from, to.size_bytes(), to.data());
  }

  unsigned* make_counter() { return make_zeros<unsigned>(1); }
  unsigned read(const unsigned* counter);
  KeyList make_keys(std::size_t capacity);
  /// Returns where they then are, which may be where they were.
  const std::uint64_t* sort(std::uint64_t* keys, unsigned count);

  /// Queues the kernel that fills a run with the results from number `first` on.
  using Fill = std::function<void(std::size_t first, const AlignedRun& run)>;
  /// The GPU fills each run while the sink takes the one before.
  void deliver(std::size_t count, std::size_t characters, const Fill& fill,
               const AlignedSink& sink);

 private:
  void take(const Batch& batch, Range letters, Range some);

  Gpu& gpu_;
  Workspace& memory_;
  std::vector<std::shared_ptr<void>> held_;
  DeviceRecords records_{};
};

}  // namespace warpcomb::approx::cuda
