#pragma once

#include "core/vulkan/device.hpp"

namespace warpcomb::dag {

/// As in traverse.glsl.
struct Arguments {
  vk::DeviceAddress scene = 0;
  vk::DeviceAddress columns_of_node = 0;
  vk::DeviceAddress owners = 0;
  vk::DeviceAddress slots = 0;
  vk::DeviceAddress ends = 0;
  vk::DeviceAddress node_weights = 0;
  vk::DeviceAddress edge_weights = 0;
  vk::DeviceAddress keys = 0;
  vk::DeviceAddress waiting = 0;
  vk::DeviceAddress levels = 0;
  vk::DeviceAddress queue = 0;
  vk::DeviceAddress progress = 0;
  std::uint32_t kind = 0;
  std::uint32_t step = 0;
  std::uint32_t finds_via = 0;
};

class Pipeline {
 public:
  explicit Pipeline(RayDevice& device);

  /// Records one level, whose number of rays is at `size` in the device's memory.
  void cast(const vk::raii::CommandBuffer& commands, const Arguments& arguments,
            vk::DeviceAddress size) const;

 private:
  vk::raii::PipelineLayout layout_{nullptr};
  vk::raii::Pipeline pipeline_{nullptr};
  RayBuffer table_;
  std::array<vk::StridedDeviceAddressRegionKHR, 3> regions_;
};

}  // namespace warpcomb::dag
