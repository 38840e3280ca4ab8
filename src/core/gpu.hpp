#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <typeindex>

#include "core/cuda_handles.hpp"
#include "core/threads.hpp"

namespace warpcomb {

/// One GPU as a context uses it. Its methods expect a DeviceScope for it.
class Gpu {
 public:
  Gpu(int index, cudaStream_t stream);

  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] unsigned multiprocessors() const { return multiprocessors_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  void synchronize() const { check(cudaStreamSynchronize(stream_), "while computing"); }

  /// Copies ordinary host memory to the GPU. Work queued on stream() afterwards sees it.
  void upload(Threads& threads, std::span<const std::uint8_t> from, std::uint8_t* to);

  /// Copies `from` to scratch memory and calls `launch` to queue the kernels that read it there.
  /// Two buffers take turns, so one piece travels while the kernels of the one before it run.
  void with_uploaded(Threads& threads, std::span<const std::uint8_t> from,
                     const std::function<void(const std::uint8_t*)>& launch);

  /// A module's scratch memory: one T, kept for as long as the context lives.
  template <class T>
  T& scratch() {
    auto& slot = scratch_[typeid(T)];
    if (!slot) slot = std::make_shared<T>();
    return *static_cast<T*>(slot.get());
  }

 private:
  template <class Buffer>
  struct Slot {
    Buffer buffer;
    Event released = make_event();
  };

  int index_;
  std::string name_;
  unsigned multiprocessors_ = 0;
  OwnedStream own_stream_;
  cudaStream_t stream_;
  OwnedStream copy_stream_ = make_stream();
  Event uploaded_ = make_event();
  std::array<Slot<PinnedBuffer>, 4> stages_;
  std::array<Slot<DeviceBuffer>, 2> pieces_;
  std::size_t stages_used_ = 0;
  std::size_t pieces_used_ = 0;
  std::map<std::type_index, std::shared_ptr<void>> scratch_;
};

}  // namespace warpcomb
