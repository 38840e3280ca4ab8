// A Vulkan device for ray casting: its buffers, copies and submissions.
#pragma once

#include <functional>
#include <mutex>
#include <vulkan/vulkan_raii.hpp>

#include "core/memory/scratch.hpp"
#include "core/ray_access.hpp"
#include "core/threads.hpp"

namespace warpcomb {

/// Shaders reach it by address, since some drivers bind only 128 MiB.
struct RayBuffer {
  vk::raii::DeviceMemory memory{nullptr};
  vk::raii::Buffer buffer{nullptr};
  vk::DeviceSize offset = 0;  ///< Of the content, which is aligned for any use.
  vk::DeviceAddress address = 0;
};

/// A Vulkan device that has ray-tracing pipelines. Hold `mutex` to use it. Each call waits for its
/// work.
class RayDevice {
 public:
  RayDevice(const vk::raii::PhysicalDevice& physical, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const vk::raii::Device& handle() const { return device_; }
  [[nodiscard]] const auto& pipeline_limits() const { return pipeline_limits_; }
  [[nodiscard]] const auto& tree_limits() const { return tree_limits_; }
  [[nodiscard]] bool has_doubles() const { return has_doubles_; }

  [[nodiscard]] RayBuffer allocate(std::size_t bytes) const;
  RayBuffer place(const void* from, std::size_t bytes);
  /// `write` gives the bytes at an offset, in pieces that are multiples of `unit`.
  void send(const RayBuffer& to, std::size_t bytes, std::size_t unit,
            const std::function<void(std::size_t at, std::size_t size, void* piece)>& write);
  void send(const RayBuffer& to, std::size_t bytes, const void* from);
  void receive(
      const RayBuffer& from, std::size_t bytes,
      const std::function<void(std::size_t at, std::size_t size, const void* piece)>& read);
  void receive(const RayBuffer& from, std::size_t bytes, void* to);

  void submit(const std::function<void(const vk::raii::CommandBuffer&)>& record);
  /// Later commands, and the host, see what earlier ones wrote.
  static void order(const vk::raii::CommandBuffer& commands);

 private:
  /// submit(), without the wait.
  void start(const std::function<void(const vk::raii::CommandBuffer&)>& record);
  [[nodiscard]] RayBuffer allocate(std::size_t bytes, vk::MemoryPropertyFlags wanted) const;

  std::string name_;
  bool has_doubles_;
  vk::PhysicalDeviceMemoryProperties memories_;
  vk::PhysicalDeviceRayTracingPipelinePropertiesKHR pipeline_limits_;
  vk::PhysicalDeviceAccelerationStructurePropertiesKHR tree_limits_;
  vk::DeviceSize largest_allocation_ = 0;
  std::uint32_t family_;
  vk::raii::Device device_;
  vk::raii::Queue queue_;
  vk::raii::CommandPool pool_;
  vk::raii::CommandBuffer commands_;
  RayBuffer stage_;
  std::byte* staged_ = nullptr;

 public:
  std::mutex mutex;
  Scratch scratch;  // Last, so that it goes before the device.
};

/// Returns call(), and turns Vulkan's exceptions into Errors.
template <class Call>
auto guard_vulkan(const Call& call) {
  try {
    return call();
  } catch (const vk::SystemError& error) {
    throw Error(std::string("Vulkan failed: ") + error.what(), Error::Kind::device);
  }
}

}  // namespace warpcomb
