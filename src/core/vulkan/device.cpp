#include "core/vulkan/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>

#include "core/host_device.hpp"

namespace warpcomb {
namespace {

using Memory = vk::MemoryPropertyFlagBits;
using Features = vk::StructureChain<vk::PhysicalDeviceFeatures2, vk::PhysicalDeviceVulkan12Features,
                                    vk::PhysicalDeviceAccelerationStructureFeaturesKHR,
                                    vk::PhysicalDeviceRayTracingPipelineFeaturesKHR>;

constexpr std::size_t kStageBytes = std::size_t{32} << 20;
constexpr vk::DeviceSize kAlignment = 256;
constexpr std::array kExtensions{VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME,
                                 VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME,
                                 VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME};

std::array<vk::Bool32*, 6> needed_of(Features& features) {
  auto& core = features.get<vk::PhysicalDeviceFeatures2>().features;
  auto& newer = features.get<vk::PhysicalDeviceVulkan12Features>();
  auto& rays = features.get<vk::PhysicalDeviceRayTracingPipelineFeaturesKHR>();
  return {&core.shaderInt64,
          &newer.shaderBufferInt64Atomics,
          &newer.bufferDeviceAddress,
          &features.get<vk::PhysicalDeviceAccelerationStructureFeaturesKHR>().accelerationStructure,
          &rays.rayTracingPipeline,
          &rays.rayTracingPipelineTraceRaysIndirect};
}

/// What a device lacks for ray casting, or nothing.
std::string find_lack(const vk::raii::PhysicalDevice& physical) {
  if (physical.getProperties().apiVersion < VK_API_VERSION_1_2) return "Vulkan 1.2";
  const std::vector<vk::ExtensionProperties> all = physical.enumerateDeviceExtensionProperties();
  for (const std::string_view name : kExtensions) {
    if (std::ranges::none_of(all,
                             [&](const auto& each) { return name == each.extensionName.data(); }))
      return "ray-tracing pipelines";
  }
  Features features =
      physical.getFeatures2<vk::PhysicalDeviceFeatures2, vk::PhysicalDeviceVulkan12Features,
                            vk::PhysicalDeviceAccelerationStructureFeaturesKHR,
                            vk::PhysicalDeviceRayTracingPipelineFeaturesKHR>();
  const bool has_all =
      std::ranges::all_of(needed_of(features), [](auto* has) { return *has != 0; });
  return has_all ? "" : "64-bit integers, their atomics, or indirect rays";
}

std::uint32_t compute_family(const vk::raii::PhysicalDevice& physical) {
  const std::vector<vk::QueueFamilyProperties> families = physical.getQueueFamilyProperties();
  const auto computes = [](const auto& family) {
    return bool{family.queueFlags & vk::QueueFlagBits::eCompute};
  };
  return static_cast<std::uint32_t>(std::ranges::find_if(families, computes) - families.begin());
}

vk::raii::Device create_device(const vk::raii::PhysicalDevice& physical, std::uint32_t family) {
  Features features;
  for (vk::Bool32* feature : needed_of(features)) *feature = VK_TRUE;
  features.get<vk::PhysicalDeviceFeatures2>().features.shaderFloat64 =
      physical.getFeatures().shaderFloat64;
  const float priority = 1;
  const vk::DeviceQueueCreateInfo queue({}, family, 1, &priority);
  return {physical, vk::DeviceCreateInfo({}, queue, {}, kExtensions, nullptr,
                                         &features.get<vk::PhysicalDeviceFeatures2>())};
}

/// The loader is opened at the first use. It is never closed, since drivers crash in exit handlers.
struct Loader {
  static Loader& get() {
    static auto* const loader = new Loader;
    return *loader;
  }

  Loader() {
    try {
      const vk::ApplicationInfo application("warpcomb", 0, nullptr, 0, VK_API_VERSION_1_2);
      instance = context.emplace().createInstance({{}, &application});
      physicals = instance.enumeratePhysicalDevices();
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): told below.
    }
    std::ranges::stable_sort(physicals, {}, [](const vk::raii::PhysicalDevice& each) {
      return std::pair(!find_lack(each).empty(),
                       each.getProperties().deviceType == vk::PhysicalDeviceType::eCpu);
    });
    for (const vk::raii::PhysicalDevice& each : physicals) {
      const std::string lack = find_lack(each);
      list.push_back(
          {fmt::format("vulkan:{}", list.size()), lack.empty(),
           each.getProperties().deviceName.data() +
               (lack.empty() ? "" : "; it lacks " + lack + ": a newer driver may have them")});
    }
    if (!list.empty()) return;
    list.push_back({"vulkan", false,
                    context
                        ? "no Vulkan driver was found: install your GPU's, or Mesa 26 for the CPU"
                        : "the Vulkan loader is missing: install libvulkan1"});
  }

  std::optional<vk::raii::Context> context;
  vk::raii::Instance instance{nullptr};
  std::vector<vk::raii::PhysicalDevice> physicals;
  std::vector<DeviceInfo> list;
  std::mutex mutex;
  std::map<int, std::shared_ptr<RayDevice>> started;
};

}  // namespace

std::vector<DeviceInfo> list_ray_devices() { return Loader::get().list; }

std::shared_ptr<RayDevice> start_ray_device(int index) {
  Loader& loader = Loader::get();
  const auto at = static_cast<std::size_t>(index);
  if (at >= loader.physicals.size() || !loader.list[at].usable) {
    throw Error(fmt::format("cannot use vulkan:{}: {}", index,
                            at < loader.list.size() ? loader.list[at].description
                                                    : "there is none; warpcomb devices lists them"),
                Error::Kind::device);
  }
  const std::scoped_lock lock(loader.mutex);
  std::shared_ptr<RayDevice>& device = loader.started[index];
  if (device) return device;
  const std::string name = fmt::format("vulkan:{} ({})", index, loader.list[at].description);
  return device =
             guard_vulkan([&] { return std::make_shared<RayDevice>(loader.physicals[at], name); });
}

RayDevice::RayDevice(const vk::raii::PhysicalDevice& physical, std::string name)
    : name_(std::move(name)),
      has_doubles_(physical.getFeatures().shaderFloat64 != 0),
      memories_(physical.getMemoryProperties()),
      family_(compute_family(physical)),
      device_(create_device(physical, family_)),
      queue_(device_, family_, 0),
      pool_(device_, {vk::CommandPoolCreateFlagBits::eResetCommandBuffer, family_}),
      commands_(std::move(
          device_.allocateCommandBuffers({*pool_, vk::CommandBufferLevel::ePrimary, 1})[0])) {
  const auto limits =
      physical
          .getProperties2<vk::PhysicalDeviceProperties2, vk::PhysicalDeviceMaintenance3Properties,
                          decltype(pipeline_limits_), decltype(tree_limits_)>();
  largest_allocation_ =
      limits.get<vk::PhysicalDeviceMaintenance3Properties>().maxMemoryAllocationSize;
  pipeline_limits_ = limits.get<decltype(pipeline_limits_)>();
  tree_limits_ = limits.get<decltype(tree_limits_)>();
  stage_ =
      allocate(kStageBytes, Memory::eHostVisible | Memory::eHostCoherent | Memory::eHostCached);
  staged_ = static_cast<std::byte*>(stage_.memory.mapMemory(0, VK_WHOLE_SIZE));
}

RayBuffer RayDevice::allocate(std::size_t bytes) const {
  return allocate(bytes, Memory::eDeviceLocal);
}

RayBuffer RayDevice::allocate(std::size_t bytes, vk::MemoryPropertyFlags wanted) const {
  using Use = vk::BufferUsageFlagBits;
  if (bytes + kAlignment > largest_allocation_) {
    throw Error(fmt::format("the graph needs a buffer of {} MiB, and {} allows {}", bytes >> 20,
                            name_, largest_allocation_ >> 20),
                Error::Kind::device);
  }
  RayBuffer made;
  made.buffer = device_.createBuffer({{},
                                      bytes + kAlignment,
                                      Use::eTransferSrc | Use::eTransferDst | Use::eStorageBuffer |
                                          Use::eIndirectBuffer | Use::eShaderDeviceAddress |
                                          Use::eShaderBindingTableKHR |
                                          Use::eAccelerationStructureStorageKHR |
                                          Use::eAccelerationStructureBuildInputReadOnlyKHR});
  const vk::MemoryRequirements needs = made.buffer.getMemoryRequirements();
  std::uint32_t type = 0;
  while ((needs.memoryTypeBits >> type & 1) == 0 ||
         (memories_.memoryTypes[type].propertyFlags & wanted) != wanted) {
    if (++type == memories_.memoryTypeCount)
      throw Error(name_ + " has no suitable kind of memory", Error::Kind::device);
  }
  const vk::MemoryAllocateFlagsInfo flags(vk::MemoryAllocateFlagBits::eDeviceAddress);
  made.memory = device_.allocateMemory({needs.size, type, &flags});
  made.buffer.bindMemory(*made.memory, 0);
  const vk::DeviceAddress base = device_.getBufferAddress({*made.buffer});
  made.address = round_up(base, kAlignment);
  made.offset = made.address - base;
  return made;
}

RayBuffer RayDevice::place(const void* from, std::size_t bytes) {
  RayBuffer buffer = allocate(bytes);
  send(buffer, bytes, from);
  return buffer;
}

void RayDevice::send(const RayBuffer& to, std::size_t bytes, std::size_t unit,
                     const std::function<void(std::size_t, std::size_t, void*)>& write) {
  // One part of the stage is written while the other is copied.
  const std::size_t step = kStageBytes / 4 / unit * unit;
  for (std::size_t at = 0; at < bytes; at += step) {
    const vk::BufferCopy piece(at / step % 2 * (kStageBytes / 2), to.offset + at,
                               std::min(step, bytes - at));
    try {
      write(at, piece.size, staged_ + piece.srcOffset);
    } catch (...) {
      queue_.waitIdle();
      throw;
    }
    queue_.waitIdle();
    start([&](const auto& commands) { commands.copyBuffer(*stage_.buffer, *to.buffer, piece); });
  }
  queue_.waitIdle();
}

void RayDevice::send(const RayBuffer& to, std::size_t bytes, const void* from) {
  send(to, bytes, 1, [from](std::size_t at, std::size_t size, void* piece) {
    std::memcpy(piece, static_cast<const std::byte*>(from) + at, size);
  });
}

void RayDevice::receive(const RayBuffer& from, std::size_t bytes,
                        const std::function<void(std::size_t, std::size_t, const void*)>& read) {
  for (std::size_t at = 0; at < bytes; at += kStageBytes) {
    const vk::BufferCopy piece(from.offset + at, 0, std::min(kStageBytes, bytes - at));
    submit([&](const auto& commands) { commands.copyBuffer(*from.buffer, *stage_.buffer, piece); });
    read(at, piece.size, staged_);
  }
}

void RayDevice::receive(const RayBuffer& from, std::size_t bytes, void* to) {
  receive(from, bytes, [to](std::size_t at, std::size_t size, const void* piece) {
    std::memcpy(static_cast<std::byte*>(to) + at, piece, size);
  });
}

void RayDevice::submit(const std::function<void(const vk::raii::CommandBuffer&)>& record) {
  start(record);
  queue_.waitIdle();
}

void RayDevice::start(const std::function<void(const vk::raii::CommandBuffer&)>& record) {
  commands_.reset();
  commands_.begin({vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
  record(commands_);
  order(commands_);
  commands_.end();
  queue_.submit(vk::SubmitInfo({}, {}, *commands_));
}

void RayDevice::order(const vk::raii::CommandBuffer& commands) {
  using Access = vk::AccessFlagBits;
  using Stage = vk::PipelineStageFlagBits;
  const vk::MemoryBarrier barrier(Access::eMemoryWrite,
                                  Access::eMemoryRead | Access::eMemoryWrite | Access::eHostRead);
  commands.pipelineBarrier(Stage::eAllCommands, Stage::eAllCommands | Stage::eHost, {}, barrier, {},
                           {});
}

}  // namespace warpcomb
