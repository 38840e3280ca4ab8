// The ray-tracing pipelines, and their shader binding tables.
#include "dag/rays/scene.hpp"

#include <algorithm>

#include "core/host_device.hpp"

namespace warpcomb::dag {
namespace {

using Stage = vk::ShaderStageFlagBits;

constexpr std::array kStages{Stage::eRaygenKHR, Stage::eMissKHR, Stage::eAnyHitKHR};
constexpr auto kAllStages = Stage::eRaygenKHR | Stage::eMissKHR | Stage::eAnyHitKHR;

using Shaders = std::array<std::vector<std::uint32_t>, 3>;

Shaders shaders(const Arguments& /*kind*/) {
  return {{{
#include "traverse.rgen.inc"
           },
           {
#include "traverse.rmiss.inc"
           },
           {
#include "traverse.rahit.inc"
           }}};
}

Shaders shaders(const PullArguments& /*kind*/) {
  return {{{
#include "propagate.rgen.inc"
           },
           {
#include "propagate.rmiss.inc"
           },
           {
#include "propagate.rahit.inc"
           }}};
}

}  // namespace

template <class Given>
Pipeline<Given>::Pipeline(RayDevice& device) {
  const vk::PushConstantRange constants(kAllStages, 0, sizeof(Given));
  layout_ = device.handle().createPipelineLayout({{}, {}, constants});
  std::vector<vk::raii::ShaderModule> modules;
  std::vector<vk::PipelineShaderStageCreateInfo> stages;
  std::vector<vk::RayTracingShaderGroupCreateInfoKHR> groups;
  for (const std::vector<std::uint32_t>& code : shaders(Given{})) {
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
