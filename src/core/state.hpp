// What the modules see of a Context: its threads, its GPUs, its scratch memory and its dispatcher.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "core/dispatch.hpp"
#include "core/memory/scratch.hpp"
#include "core/threads.hpp"

namespace warpcomb {

class Gpu;
class RayDevice;

/// The bytes of a GPU's memory that a context keeps for its next call. The default is room for a
/// full batch of any module's small problems, beside which taking memory afresh would be slow.
std::size_t gpu_memory_to_keep();

class Context::State final : Gpus {
 public:
  explicit State(ContextOptions options);

  [[nodiscard]] Device device() const { return device_; }

  /// The GPU that host data goes to.
  [[nodiscard]] int gpu_index() const;
  /// GPU `device`, or that one, started on first use.
  Gpu& gpu(int device = Bytes::kHost);
  /// Copies to or from the memory of GPU `device`, after the work queued there, and waits.
  void transfer(int device, const void* from, std::size_t bytes, void* to);
  /// A copy in host memory of bytes that are on a GPU.
  std::string download(Bytes bytes);

  /// Only for a context whose device is vulkan.
  [[nodiscard]] std::shared_ptr<RayDevice> ray_device() const;

  void release_memory();

  /// The CPU's instruction set and thread count, for RunInfo.
  const std::string& describe_cpu();

  Threads threads;
  Dispatcher dispatcher;
  Scratch scratch;

 private:
  friend class CallScope;

  int start(int device) override;
  [[nodiscard]] bool may_start_later() const override;

  Device device_;
  void* cuda_stream_;
  std::function<void(const std::string&)> on_unusable_gpu_;
  std::map<int, std::shared_ptr<Gpu>> gpus_;
  std::string_view described_set_;  // The instruction set in cpu_description_.
  std::string cpu_description_;
  std::recursive_mutex in_call_;
  unsigned depth_ = 0;
};

}  // namespace warpcomb
