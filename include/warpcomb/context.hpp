// Devices, and the Context that every computing call takes first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "warpcomb/error.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb {

[[nodiscard]] std::string_view version();

/// Where a call computes.
struct Device {
  enum class Kind {
    automatic,  ///< Whichever finishes first, counting CUDA's start-up and the transfer.
    cpu,
    cuda,
    vulkan,  ///< Ray casting, for graphs alone.
  };
  /// The GPU that holds the data, or else the calling thread's current one. For Vulkan, the first.
  static constexpr int kCurrent = -1;

  Kind kind = Kind::automatic;
  int index = kCurrent;  ///< As list_devices() numbers them.

  /// Reads "auto", "cpu", "cuda", "cuda:N", "vulkan" or "vulkan:N".
  [[nodiscard]] static Device parse(std::string_view name);
};

struct DeviceInfo {
  std::string name;  ///< As Device::parse reads it.
  bool usable = false;
  std::string description;  ///< The model; or why it cannot be used, and the remedy.
};

/// The CPU, each CUDA GPU, and each Vulkan device. Where a kind has none, one entry says why.
[[nodiscard]] std::vector<DeviceInfo> list_devices();

/// If the machine has an NVIDIA GPU, and none can be used: why, and the remedy. Otherwise empty, as
/// it is if CUDA_VISIBLE_DEVICES hides them all.
[[nodiscard]] std::string explain_unusable_gpu();

/// Borrowed bytes, in host memory or in the memory of one GPU.
struct Bytes {
  static constexpr int kHost = -1;

  const std::uint8_t* data = nullptr;
  std::size_t size = 0;
  int device = kHost;  ///< kHost, or a CUDA ordinal.

  [[nodiscard]] static Bytes of(std::string_view text) {
    return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
  }
  [[nodiscard]] bool on_host() const { return device == kHost; }
};

struct ContextOptions {
  Device device{};
  /// 0 takes OMP_NUM_THREADS, or else every core that the process may use.
  unsigned threads = 0;
  /// A cudaStream_t on which all kernels are queued; null makes a private stream.
  void* cuda_stream = nullptr;
  /// Asked about twenty times a second, on the calling thread. True stops the call with an Error.
  std::function<bool()> interrupted{};
  /// Told why, if `auto` would have taken a GPU that the machine has but that cannot be used.
  std::function<void(const std::string&)> on_unusable_gpu{};
};

/// What the latest call ran on, and how long it computed.
struct RunInfo {
  std::string engine;
  std::uint64_t bytes = 0;
  double seconds = 0;
};

/// Owns the threads, the GPU, its streams and scratch memory. Keep one and reuse it: the first
/// call on a GPU pays for CUDA's start-up. It serves one call at a time, and a call returns only
/// when its work is complete.
class Context {
 public:
  /// Throws if `options.device` names a GPU that cannot be used.
  explicit Context(ContextOptions options = {});
  ~Context();
  Context(Context&&) noexcept;
  Context& operator=(Context&&) noexcept;

  [[nodiscard]] unsigned threads() const;
  [[nodiscard]] const RunInfo& last_run() const;
  /// The cudaStream_t on which data in the memory of GPU `device` will be read. Starts CUDA.
  [[nodiscard]] void* cuda_stream(int device);

  /// Gives back the memory that is kept between calls, on the host and on GPUs. Any thread may call
  /// it. It does nothing while a call is under way.
  void release_memory();

  class State;
  /// For warpcomb's own modules.
  [[nodiscard]] State& state() { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

}  // namespace warpcomb
WARPCOMB_END_EXPORTS
