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

/// @return The library's version, as major.minor.patch.
[[nodiscard]] std::string_view version();

/// Where a call computes.
struct Device {
  /// The kind of processor.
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

  /// Reads a device's name.
  /// @param name "auto", "cpu", "cuda", "cuda:N", "vulkan" or "vulkan:N".
  /// @return The device. Whether it exists is not checked.
  /// @throws Error If the name is none of these.
  [[nodiscard]] static Device parse(std::string_view name);
};

/// An entry of list_devices().
struct DeviceInfo {
  std::string name;  ///< As Device::parse reads it.
  bool usable = false;
  std::string description;  ///< The model; or why it cannot be used, and the remedy.
};

/// Lists the machine's devices.
/// @return The CPU, each CUDA GPU, and each Vulkan device. Where a kind has none, one entry says
///   why.
[[nodiscard]] std::vector<DeviceInfo> list_devices();

/// Says why the machine's GPUs cannot be used.
/// @return If the machine has an NVIDIA GPU, and none can be used: why, and the remedy. Otherwise
///   empty, as it is if CUDA_VISIBLE_DEVICES hides them all.
[[nodiscard]] std::string explain_unusable_gpu();

/// Borrowed bytes, in host memory or in the memory of one GPU.
struct Bytes {
  static constexpr int kHost = -1;

  const std::uint8_t* data = nullptr;
  std::size_t size = 0;
  int device = kHost;  ///< kHost, or a CUDA ordinal.

  /// Borrows a string's bytes.
  /// @param text It must outlive the result.
  /// @return Its bytes, in host memory.
  [[nodiscard]] static Bytes of(std::string_view text) {
    return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
  }

  /// @return Whether the bytes are in host memory.
  [[nodiscard]] bool on_host() const { return device == kHost; }
};

/// The settings of a Context.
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
  /// The size of all the input that its calls will take, or 0 if that is not known. If the first
  /// piece shows that the whole will repay starting CUDA, `auto` starts it at once.
  std::uint64_t expected_bytes = 0;
};

/// What the latest call ran on, and how long it computed.
struct RunInfo {
  std::string engine;       ///< The algorithm or the device, in words.
  std::uint64_t bytes = 0;  ///< The size of the input, where the call measures it.
  double seconds = 0;
};

/// Owns the threads, the GPU, its streams and scratch memory. Keep one and reuse it: the first call
/// on a GPU pays for CUDA's start-up. It serves one call at a time, and a call returns only when
/// its work is complete.
///
/// Beside the errors that it lists, every call that takes a context throws Error if a GPU that it
/// needs is missing, fails or lacks memory; if the problem would not fit in the host's memory; if
/// ContextOptions::interrupted stops it; if arrays that must be in one memory are not; or if the
/// data or the method does not suit the context's device.
class Context {
 public:
  /// Makes a context. A GPU that the options name is started at once.
  /// @param options The device, the threads and the callbacks.
  /// @throws Error If `options.device` names a GPU that cannot be used.
  explicit Context(ContextOptions options = {});

  ~Context();
  Context(Context&&) noexcept;
  Context& operator=(Context&&) noexcept;

  /// @return The number of CPU threads that a call may use.
  [[nodiscard]] unsigned threads() const;
  /// @return What the latest call ran on. The next call overwrites it.
  [[nodiscard]] const RunInfo& last_run() const;

  /// Finds the stream on which data in a GPU's memory will be read. It starts CUDA.
  /// @param device A CUDA ordinal, or Bytes::kHost for the context's own GPU.
  /// @return The cudaStream_t.
  /// @throws Error If that GPU cannot be used, or the context's device rules it out.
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
