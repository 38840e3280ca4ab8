// A GPU's streams and scratch memory, and copies that overlap its kernels.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "core/cuda/handles.hpp"
#include "core/cuda/memory.hpp"
#include "core/memory/scratch.hpp"
#include "core/range.hpp"
#include "core/threads.hpp"
#include "warpcomb/context.hpp"

namespace warpcomb {

/// Whether the copy engines can reach this host memory directly.
bool is_pinned(const void* host, std::size_t size);

/// One GPU as a context uses it. Its methods expect a DeviceScope for it.
class Gpu {
 public:
  /// A further stream on the same GPU may share the `memory` of another.
  Gpu(int index, cudaStream_t stream,
      std::shared_ptr<GpuMemory> memory = std::make_shared<GpuMemory>());

  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] unsigned multiprocessors() const { return multiprocessors_; }
  /// As on most GPUs but those made for computing. WARPCOMB_SLOW_FLOAT64 makes any count as one.
  [[nodiscard]] bool has_slow_doubles() const { return has_slow_doubles_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  void synchronize() const { check(cudaStreamSynchronize(stream_), "while computing"); }

  /// Memory that is taken and freed in the order of stream(). It must not outlive this.
  std::shared_ptr<void> allocate(std::size_t bytes) { return memory_->allocate(bytes, stream_); }
  template <class T>
  std::shared_ptr<T> make(std::size_t count) {
    return std::static_pointer_cast<T>(allocate(count * sizeof(T)));
  }

  /// For scratch() objects to keep: a buffer that may be emptied between calls.
  DeviceBuffer& add_buffer() { return memory_->add_buffer(); }
  [[nodiscard]] const std::shared_ptr<GpuMemory>& memory() const { return memory_; }
  /// Drops the scratch() objects, and all working memory.
  void release();

  /// Copies host memory to the GPU. Work queued on stream() afterwards sees it. Pinned memory is
  /// read in place, so it must last until then.
  void upload(Threads& threads, std::span<const std::uint8_t> from, std::uint8_t* to);

  /// Copies to host memory, after the work queued so far, and waits. For large arrays.
  void download(Threads& threads, std::span<const std::uint8_t> from, std::uint8_t* to);

  /// Copies either way, after the work queued so far, and waits.
  void transfer(const void* from, std::size_t bytes, void* to) const {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "to copy");
    synchronize();
  }

  /// Queues a copy of a small table into `buffer`. The table may go as soon as this returns.
  template <class T>
  const T* place(std::span<const T> table, DeviceBuffer& buffer) const {
    T* to = buffer.reserve<T>(table.size());
    check(cudaMemcpyAsync(to, table.data(), table.size_bytes(), cudaMemcpyHostToDevice, stream_),
          "to copy to the GPU");
    return to;
  }

  /// Calls launch(i, address) to queue the kernels that read piece i of `text` in the GPU's memory.
  /// Host data goes to three buffers in turn, so the next piece travels while this one is searched.
  void for_each_piece(Threads& threads, Bytes text, std::span<const Range> pieces,
                      const std::function<void(std::size_t, const std::uint8_t*)>& launch);

  /// A module's scratch memory: one T, made from `arguments` the first time.
  template <class T, class... Arguments>
  T& scratch(Arguments&... arguments) {
    return scratch_.get<T>(arguments...);
  }

 private:
  struct Stage {
    PinnedBuffer buffer;
    Event released = make_event();
  };

  struct PieceBuffer {
    DeviceBuffer* buffer = nullptr;
    Event released = make_event();
  };

  /// Records `arrived` on the copying stream.
  void send(Threads& threads, std::span<const std::uint8_t> from, std::uint8_t* to,
            const Event& arrived);

  int index_;
  std::string name_;
  unsigned multiprocessors_ = 0;
  bool has_slow_doubles_ = false;
  OwnedStream own_stream_;
  cudaStream_t stream_;
  OwnedStream copy_stream_ = make_stream();
  std::array<Event, 3> arrived_{make_event(), make_event(), make_event()};
  std::array<Stage, 4> stages_;
  std::array<PieceBuffer, 3> pieces_;
  std::size_t stages_used_ = 0;
  std::shared_ptr<GpuMemory> memory_;
  Scratch scratch_;
};

}  // namespace warpcomb
