// The ray-casting engine: a traversal as launches of a Vulkan ray-tracing pipeline.
#pragma once

#include "core/vulkan/device.hpp"
#include "dag/engine.hpp"
#include "dag/queries/geometry.hpp"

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

/// As in propagate.glsl.
struct PullArguments {
  vk::DeviceAddress scene;
  vk::DeviceAddress columns_of_node;
  vk::DeviceAddress slots;
  vk::DeviceAddress ends;
  vk::DeviceAddress order;
  vk::DeviceAddress faults;
  vk::DeviceAddress weights;
  vk::DeviceAddress rows;
  std::uint32_t first;
  std::uint32_t width;
  std::uint32_t type;
  std::uint32_t combine;
  std::uint32_t along;
};

/// The faults that both shaders report.
inline constexpr std::uint32_t kRayOverflow = 1, kWrongHits = 2;

/// That of traverse.glsl or of propagate.glsl, by its arguments.
template <class Given>
class Pipeline {
 public:
  /// The device keeps it. Only float64 weights need one that `has_doubles`.
  static const Pipeline& of(RayDevice& device, bool has_doubles);
  Pipeline(RayDevice& device, bool has_doubles);

  void bind(const vk::raii::CommandBuffer& commands) const;
  /// These record one level. Its number of rays is `size`, or is at `size` in the device's memory.
  void cast(const vk::raii::CommandBuffer& commands, const Given& arguments,
            std::uint32_t size) const;
  void cast_indirectly(const vk::raii::CommandBuffer& commands, const Given& arguments,
                       vk::DeviceAddress size) const;

 private:
  vk::raii::PipelineLayout layout_{nullptr};
  vk::raii::Pipeline pipeline_{nullptr};
  RayBuffer table_;
  std::array<vk::StridedDeviceAddressRegionKHR, 3> regions_;
};

/// A graph's acceleration structure on a Vulkan device, with room for one traversal. Its users hold
/// the device's lock.
class Scene {
 public:
  Scene(std::shared_ptr<RayDevice> device, const Adjacency& graph);

  [[nodiscard]] const RayDevice& device() const { return *device_; }
  Traversed traverse(Threads& threads, const AnyOperator& op);
  /// For a scene of the Pull's edges. It notes only overflow.
  void propagate(Threads& threads, const AnyPull& pull, const Bounds& bounds, Direction direction);

 private:
  struct Tree {
    RayBuffer memory;
    vk::raii::AccelerationStructureKHR handle{nullptr};
    vk::DeviceAddress address = 0;
  };

  Tree build(vk::AccelerationStructureTypeKHR type,
             const vk::AccelerationStructureGeometryKHR& shapes, std::uint32_t count);
  void build_trees(const Columns& columns);
  void check_hits(std::uint32_t faults) const;
  vk::DeviceAddress keep(const std::vector<std::uint32_t>& words);
  vk::DeviceAddress send_weights(Threads& threads, const void* weights, std::size_t count,
                                 RayBuffer& buffer);
  Traversed cast_levels(Threads& threads, std::uint32_t first_size);
  void find_via(Threads& threads, Node* via);

  std::shared_ptr<RayDevice> device_;
  std::uint32_t nodes_;
  std::uint32_t edges_;
  std::uint32_t columns_ = 0;
  std::uint32_t first_frontier_ = 0;
  std::vector<std::uint32_t> degrees_;
  Tree triangles_;
  Tree top_;
  std::vector<RayBuffer> constants_;
  RayBuffer node_weights_;
  RayBuffer edge_weights_;
  RayBuffer keys_;
  RayBuffer placed_degrees_;
  RayBuffer waiting_;
  RayBuffer levels_;
  RayBuffer progress_;
  Arguments arguments_{};
};

}  // namespace warpcomb::dag
