// The ray-tracing pipelines, and their shader binding tables.
#include "dag/rays/scene.hpp"

#include <algorithm>

#include "core/host_device.hpp"

namespace warpcomb::dag {
namespace {

using Stage = vk::ShaderStageFlagBits;

constexpr std::array kStages{Stage::eRaygenKHR, Stage::eMissKHR, Stage::eAnyHitKHR};
constexpr auto kAllStages = Stage::eRaygenKHR | Stage::eMissKHR | Stage::eAnyHitKHR;

/// The stages without float64, and then with.
using Shaders = std::array<std::vector<std::uint32_t>, 2 * kStages.size()>;

Shaders shaders(const Arguments& /*kind*/) {
  return {{
#include "traverse.inc"
  }};
}

Shaders shaders(const PullArguments& /*kind*/) {
  return {{
#include "propagate.inc"
  }};
}

}  // namespace

template <class Given>
const Pipeline<Given>& Pipeline<Given>::of(RayDevice& device, bool has_doubles) {
  if (has_doubles && !device.has_doubles())
    throw Error("this Vulkan device has no float64: give whole weights, or choose another device",
                Error::Kind::device);
  using Both = std::array<std::optional<Pipeline>, 2>;
  std::optional<Pipeline>& kept = device.scratch.get<Both>()[has_doubles ? 1 : 0];
  return kept ? *kept : kept.emplace(device, has_doubles);
}

template <class Given>
Pipeline<Given>::Pipeline(RayDevice& device, bool has_doubles) {
  const vk::PushConstantRange constants(kAllStages, 0, sizeof(Given));
  layout_ = device.handle().createPipelineLayout({{}, {}, constants});
  std::vector<vk::raii::ShaderModule> modules;
  std::vector<vk::PipelineShaderStageCreateInfo> stages;
  std::vector<vk::RayTracingShaderGroupCreateInfoKHR> groups;
  const Shaders all = shaders(Given{});
  for (const std::vector<std::uint32_t>& code :
       std::span(all).subspan(has_doubles ? kStages.size() : 0, kStages.size())) {
    using Group = vk::RayTracingShaderGroupTypeKHR;
    const auto index = static_cast<std::uint32_t>(stages.size());
    const bool is_hit = kStages[index] == Stage::eAnyHitKHR;
    modules.push_back(device.handle().createShaderModule({{}, code}));
    stages.push_back({{}, kStages[index], *modules.back(), "main"});
    groups.emplace_back(is_hit ? Group::eTrianglesHitGroup : Group::eGeneral,
                        is_hit ? VK_SHADER_UNUSED_KHR : index, VK_SHADER_UNUSED_KHR,
                        is_hit ? index : VK_SHADER_UNUSED_KHR, VK_SHADER_UNUSED_KHR);
  }
  pipeline_ = device.handle().createRayTracingPipelineKHR(
      nullptr, nullptr, {{}, stages, groups, 1, nullptr, nullptr, nullptr, *layout_});

  const auto& limits = device.pipeline_limits();
  const std::size_t size = limits.shaderGroupHandleSize;
  const std::size_t pitch = round_up<std::size_t>(size, limits.shaderGroupBaseAlignment);
  const auto handles = pipeline_.getRayTracingShaderGroupHandlesKHR<std::uint8_t>(
      0, kStages.size(), kStages.size() * size);
  std::vector<std::uint8_t> table(kStages.size() * pitch);
  for (std::size_t i = 0; i < kStages.size(); ++i)
    std::copy_n(&handles[i * size], size, &table[i * pitch]);
  table_ = device.place(table.data(), table.size());
  for (std::size_t i = 0; i < kStages.size(); ++i)
    regions_[i] = vk::StridedDeviceAddressRegionKHR(table_.address + i * pitch, pitch, pitch);
}

template <class Given>
void Pipeline<Given>::bind(const vk::raii::CommandBuffer& commands) const {
  commands.bindPipeline(vk::PipelineBindPoint::eRayTracingKHR, *pipeline_);
}

template <class Given>
void Pipeline<Given>::cast(const vk::raii::CommandBuffer& commands, const Given& arguments,
                           std::uint32_t size) const {
  commands.pushConstants<Given>(*layout_, kAllStages, 0, arguments);
  commands.traceRaysKHR(regions_[0], regions_[1], regions_[2], {}, size, 1, 1);
}

template <class Given>
void Pipeline<Given>::cast_indirectly(const vk::raii::CommandBuffer& commands,
                                      const Given& arguments, vk::DeviceAddress size) const {
  commands.pushConstants<Given>(*layout_, kAllStages, 0, arguments);
  commands.traceRaysIndirectKHR(regions_[0], regions_[1], regions_[2], {}, size);
}

template class Pipeline<Arguments>;
template class Pipeline<PullArguments>;

}  // namespace warpcomb::dag
