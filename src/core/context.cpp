// The public Context and Device, and the starting of GPUs.
#include <fmt/format.h>
#include <hwy/targets.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <utility>

#include "core/gpu_access.hpp"
#include "core/memory/block_cache.hpp"
#include "core/messages.hpp"
#include "core/ray_access.hpp"
#include "core/state.hpp"

namespace warpcomb {
namespace {

std::string_view instruction_set() {
  // Asking the processor costs more than a small call, so this asks when Highway's choice changes.
  thread_local std::size_t known_choice = 0;
  thread_local std::string_view name;
  const std::size_t choice = hwy::GetChosenTarget().GetIndex();
  if (choice == 0 || choice != known_choice) {
    // Highway gives better targets lower bits, and calls AVX-512 "AVX3".
    const auto targets = hwy::SupportedTargets() & HWY_TARGETS;
    name = hwy::TargetName(targets & -targets);
    known_choice = choice;
  }
  return name.starts_with("AVX3") ? "AVX-512" : name;
}

std::string describe(unsigned threads) {
  return fmt::format("{}, {} thread{}", instruction_set(), threads, threads == 1 ? "" : "s");
}

}  // namespace

std::size_t gpu_memory_to_keep() {
  static const std::size_t mebibytes = [] {
    const char* setting = std::getenv("WARPCOMB_KEEP_GPU_MIB");
    return setting == nullptr ? 512
                              : std::min<std::size_t>(std::strtoul(setting, nullptr, 10), 1 << 30);
  }();
  return mebibytes << 20;
}

std::string_view version() { return WARPCOMB_VERSION; }

Device Device::parse(std::string_view name) {
  if (name == "auto") return {Kind::automatic};
  if (name == "cpu") return {Kind::cpu};
  for (const auto& [prefix, kind] :
       {std::pair<std::string_view, Kind>("cuda:", Kind::cuda), {"vulkan:", Kind::vulkan}}) {
    if (name == prefix.substr(0, prefix.size() - 1)) return {kind};
    if (!name.starts_with(prefix)) continue;
    int index = 0;
    const auto [end, status] = std::from_chars(name.begin() + prefix.size(), name.end(), index);
    if (status == std::errc{} && end == name.end() && index >= 0) return {kind, index};
  }
  throw Error("unknown device " + quote(name) + ": choose from auto, cpu, cuda, cuda:N, vulkan");
}

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices = list_gpus();
  devices.insert(devices.begin(), {"cpu", true, describe(Threads(0, {}).count())});
  std::ranges::copy(list_ray_devices(), std::back_inserter(devices));
  return devices;
}

std::string explain_unusable_gpu() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && (*visible == '\0' || *visible == '-')) return "";
  // A container sees the host's driver, but has the device only if it was given a GPU. The second
  // is WSL's.
  if (access("/dev/nvidiactl", F_OK) != 0 && access("/usr/lib/wsl/lib/libcuda.so.1", F_OK) != 0)
    return "";
  try {
    const std::vector<DeviceInfo> gpus = list_gpus();
    if (gpus.empty() || std::ranges::any_of(gpus, &DeviceInfo::usable)) return "";
    return "the GPU cannot be used: " + gpus[0].description;
  } catch (const Error& error) {
    return fmt::format("the GPU cannot be used: {}", error.what());
  }
}

Context::State::State(ContextOptions options)
    : threads(options.threads, std::move(options.interrupted)),
      dispatcher(options.device.kind, threads.count(), *this, options.expected_bytes),
      device_(options.device),
      cuda_stream_(options.cuda_stream),
      on_unusable_gpu_(std::move(options.on_unusable_gpu)) {
  if (device_.kind == Device::Kind::cuda) gpu();
  if (device_.kind == Device::Kind::vulkan) static_cast<void>(ray_device());
}

std::shared_ptr<RayDevice> Context::State::ray_device() const {
  return start_ray_device(std::max(device_.index, 0));
}

int Context::State::gpu_index() const {
  if (device_.index != Device::kCurrent) return device_.index;
  // The caller's stream belongs to one GPU.
  return cuda_stream_ != nullptr && !gpus_.empty() ? gpus_.begin()->first : current_gpu();
}

Gpu& Context::State::gpu(int device) {
  if (device_.kind == Device::Kind::vulkan)
    throw Error("only dag runs on vulkan: choose auto, cpu or cuda");
  if (device_.kind == Device::Kind::cpu) {
    throw Error(device == Bytes::kHost
                    ? "this needs a GPU, but the device is cpu"
                    : fmt::format("the data is on cuda:{}, but the device is cpu", device));
  }
  const int index = device == Bytes::kHost ? gpu_index() : device;
  if (device_.kind == Device::Kind::cuda && device_.index != Device::kCurrent &&
      index != device_.index) {
    throw Error(
        fmt::format("the data is on cuda:{}, but the device is cuda:{}", device, device_.index));
  }
  if (const auto started = gpus_.find(index); started != gpus_.end()) return *started->second;
  Gpu& gpu = *gpus_.emplace(index, start_gpu(index, cuda_stream_)).first->second;
  dispatcher.note_start(seconds_per_double(gpu));
  return gpu;
}

int Context::State::start(int device) { return index_of(gpu(device)); }

bool Context::State::may_start_later() const {
  if (is_usable_gpu(gpu_index())) return true;
  if (const std::string why = on_unusable_gpu_ ? explain_unusable_gpu() : ""; !why.empty())
    on_unusable_gpu_(why);
  return false;
}

void Context::State::transfer(int device, const void* from, std::size_t bytes, void* to) {
  if (bytes != 0) copy_in_stream(gpu(device), from, bytes, to);
}

std::string Context::State::download(Bytes bytes) {
  const CallScope scope(*this);
  std::string copy(bytes.size, '\0');
  transfer(bytes.device, bytes.data, bytes.size, copy.data());
  return copy;
}

void Context::State::release_memory() {
  const std::unique_lock lock(in_call_, std::try_to_lock);
  if (!lock || depth_ != 0) return;
  scratch = {};
  for (const auto& [index, gpu] : gpus_) release_all(*gpu);
  release_spare_blocks();
}

CallScope::CallScope(Context::State& context) : context_(context), lock_(context.in_call_) {
  ++context.depth_;
}

CallScope::~CallScope() {
  if (--context_.depth_ != 0) return;
  const std::size_t kept = context_.dispatcher.end_call() ? 0 : gpu_memory_to_keep();
  for (const auto& [index, gpu] : context_.gpus_) trim_memory(*gpu, kept);
}

const std::string& Context::State::describe_cpu() {
  if (std::exchange(described_set_, instruction_set()) != instruction_set())
    cpu_description_ = "cpu (" + describe(threads.count()) + ")";
  return cpu_description_;
}

Context::Context(ContextOptions options) : state_(std::make_unique<State>(std::move(options))) {}
Context::~Context() {
  if (!state_) return;
  state_.reset();
  release_spare_blocks();
}
Context::Context(Context&&) noexcept = default;
Context& Context::operator=(Context&&) noexcept = default;

unsigned Context::threads() const { return state_->threads.count(); }
const RunInfo& Context::last_run() const { return state_->dispatcher.last_run(); }
void Context::release_memory() { state_->release_memory(); }

void* Context::cuda_stream(int device) {
  const CallScope scope(*state_);
  return stream_of(state_->gpu(device));
}

}  // namespace warpcomb
