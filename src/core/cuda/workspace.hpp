// The memory of an engine on a GPU.
#pragma once

#include "core/cuda/gpu.hpp"
#include "core/memory/workspace.hpp"

namespace warpcomb {

/// Gives an engine, which derives from Workspace, a GPU's memory. Work is queued on its stream.
template <class Engine>
class OnGpu : public Engine {
 public:
  OnGpu(Gpu& gpu, Threads& threads) : gpu_(gpu), threads_(threads) {}

  [[nodiscard]] int device() const override { return gpu_.index(); }
  [[nodiscard]] std::string_view name() const override { return gpu_.name(); }

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    if (!this->is_lasting) return gpu_.allocate(bytes);
    const auto buffer = std::make_shared<DeviceBuffer>();
    return {buffer, buffer->reserve<std::byte>(bytes)};
  }

  void send(const void* from, std::size_t bytes, void* to) override {
    if (bytes < kMinStagedBytes) return receive(from, bytes, to);
    const DeviceScope scope(gpu_.index());
    gpu_.synchronize();  // The upload has a stream of its own.
    gpu_.upload(threads_, {static_cast<const std::uint8_t*>(from), bytes},
                static_cast<std::uint8_t*>(to));
    gpu_.synchronize();
  }

  void receive(const void* from, std::size_t bytes, void* to) override {
    const DeviceScope scope(gpu_.index());
    if (bytes >= kMinStagedBytes) {
      gpu_.download(threads_, {static_cast<const std::uint8_t*>(from), bytes},
                    static_cast<std::uint8_t*>(to));
    } else if (bytes != 0) {
      gpu_.transfer(from, bytes, to);
    }
  }

  void transfer(int other, const void* from, std::size_t bytes, void* to) override {
    common_device({device(), other});
    copy(from, bytes, to);
  }

  void copy(const void* from, std::size_t bytes, void* to) override {
    if (bytes == 0) return;
    const DeviceScope scope(gpu_.index());
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, gpu_.stream()), "to copy");
  }

  void fill(void* to, std::size_t bytes, int byte) override {
    if (bytes == 0) return;
    const DeviceScope scope(gpu_.index());
    check(cudaMemsetAsync(to, byte, bytes, gpu_.stream()), "to clear memory");
  }

 protected:
  Gpu& gpu_;
  Threads& threads_;
  /// A smaller copy is over before threads could fill a pinned stage for it.
  static constexpr std::size_t kMinStagedBytes = 4 << 20;
};

/// The same for an engine that lives for one call, during which its GPU stays current.
template <class Engine>
class OnCurrentGpu : public OnGpu<Engine> {
 public:
  using OnGpu<Engine>::OnGpu;
  // After an error, no kernel may go on reading the caller's memory.
  ~OnCurrentGpu() override { cudaStreamSynchronize(this->gpu_.stream()); }
  OnCurrentGpu(const OnCurrentGpu&) = delete;
  OnCurrentGpu& operator=(const OnCurrentGpu&) = delete;

 private:
  DeviceScope scope_{this->gpu_.index()};
};

}  // namespace warpcomb
