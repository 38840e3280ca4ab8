#include "core/cuda/gpu.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/gpu_access.hpp"
#include "core/host_device.hpp"
#include "core/memory/pinned_copy.hpp"

namespace warpcomb {
namespace {

constexpr std::size_t kStageBytes = std::size_t{16} << 20;

/// A short copy has smaller stages, so that it too overlaps its transfer.
std::size_t stage_size(std::size_t bytes) {
  return std::clamp(std::bit_ceil(bytes / 8), kStageBytes / 8, kStageBytes);
}

/// Why CUDA cannot run here, with the remedy; empty if it can.
std::string count_gpus(int& count) {
  // Without a driver the runtime blames an old one, so ask for the version first.
  int version = 0;
  cudaDriverGetVersion(&version);
  if (version == 0) return "no NVIDIA driver is loaded: on a machine with a GPU, install one";
  const cudaError_t status = cudaGetDeviceCount(&count);
  cudaGetLastError();
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format(
        "the driver is too old: it serves CUDA {}.{} and warpcomb was built with CUDA {}; update "
        "the driver, or build with an older toolkit",
        version / 1000, version % 1000 / 10, CUDART_VERSION / 1000);
  }
  if (status == cudaSuccess) return "";
  return fmt::format("{}: check nvidia-smi and CUDA_VISIBLE_DEVICES", cudaGetErrorString(status));
}

DeviceInfo inspect(int index) {
  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, index), "to describe the GPU");
  const int architecture = gpu.major * 10 + gpu.minor;
  DeviceInfo info{
      fmt::format("cuda:{}", index), architecture >= WARPCOMB_OLDEST_ARCHITECTURE,
      fmt::format("{}, sm_{}, {} MiB", gpu.name, architecture, gpu.totalGlobalMem >> 20)};
  if (!info.usable) {
    info.description += fmt::format(
        "; this build needs sm_{} or later: build warpcomb on this machine (sm_75 at least)",
        WARPCOMB_OLDEST_ARCHITECTURE);
  }
  return info;
}

/// The driver API, for what the runtime could do only by making a context on the default GPU.
struct Driver {
  template <class... Arguments>
  using Function = int (*)(Arguments...);

  template <class... Arguments>
  Function<Arguments...> find(const char* name) const {
    return library == nullptr ? nullptr
                              : reinterpret_cast<Function<Arguments...>>(dlsym(library, name));
  }

  void* library = dlopen("libcuda.so.1", RTLD_LAZY);
  Function<void**> get_context = find<void**>("cuCtxGetCurrent");
  Function<void*> set_context = find<void*>("cuCtxSetCurrent");
  Function<int*> get_device = find<int*>("cuCtxGetDevice");
  Function<void*, int, std::uintptr_t> describe_address =
      find<void*, int, std::uintptr_t>("cuPointerGetAttribute");
};

/// Why GPU `index` cannot be used, with the remedy; empty if it can.
std::string find_obstacle(int index) {
  int count = 0;
  if (std::string reason = count_gpus(count); !reason.empty()) return reason;
  if (index >= count) return fmt::format("the last GPU is cuda:{}", count - 1);
  const DeviceInfo info = inspect(index);
  return info.usable ? "" : info.description;
}

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

}  // namespace

DeviceScope::DeviceScope(int index) {
  driver().get_context(&former_);
  check(cudaSetDevice(index), "to select the GPU");
}

DeviceScope::~DeviceScope() { driver().set_context(former_); }

std::vector<DeviceInfo> list_gpus() {
  int count = 0;
  if (std::string reason = count_gpus(count); !reason.empty()) return {{"cuda", false, reason}};
  std::vector<DeviceInfo> gpus(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) gpus[static_cast<std::size_t>(i)] = inspect(i);
  return gpus;
}

bool is_usable_gpu(int index) {
  try {
    return find_obstacle(index).empty();
  } catch (const Error&) {
    return false;
  }
}

int current_gpu() {
  void* context = nullptr;
  if (driver().get_context != nullptr) driver().get_context(&context);
  int index = 0;
  return context != nullptr && driver().get_device(&index) == 0 ? index : 0;
}

int gpu_holding(std::uintptr_t address) {
  constexpr int kDeviceOrdinal = 9;  // CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL.
  int index = 0;
  const auto describe = driver().describe_address;
  return describe != nullptr && describe(&index, kDeviceOrdinal, address) == 0 ? index
                                                                               : current_gpu();
}

std::shared_ptr<Gpu> start_gpu(int index, void* stream) {
  if (const std::string reason = find_obstacle(index); !reason.empty()) {
    throw Error(fmt::format("cannot use cuda:{}: {}", index, reason), Error::Kind::device);
  }
  const DeviceScope scope(index);
  return std::make_shared<Gpu>(index, static_cast<cudaStream_t>(stream));
}

std::size_t gpu_memory(int index) {
  const DeviceScope scope(index);
  std::size_t unused = 0;
  std::size_t all = 0;
  check(cudaMemGetInfo(&unused, &all), "to describe the GPU");
  return all;
}

std::size_t most_shared_memory() {
  constexpr int kForStaticArrays = 2048;
  int most = 0;
  check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, current_device()),
        "to describe the GPU");
  return static_cast<std::size_t>(most - kForStaticArrays);
}

void allow_shared_memory(const void* kernel, std::size_t bytes) {
  constexpr std::size_t kAlwaysAllowed = 46 << 10;
  if (bytes <= kAlwaysAllowed) return;
  // The most, not what is needed now: another thread may be about to launch with more.
  const std::size_t most = most_shared_memory();
  if (bytes > most)
    throw Error("this GPU's shared memory is too small for these settings", Error::Kind::device);
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(most)),
        "to allow shared memory");
}

unsigned resident_blocks(const void* kernel, unsigned threads, std::size_t shared_bytes) {
  allow_shared_memory(kernel, shared_bytes);
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, static_cast<int>(threads),
                                                      shared_bytes),
        "to size a kernel (was warpcomb built for this GPU?)");
  return static_cast<unsigned>(blocks);
}

void trim_memory(Gpu& gpu, std::size_t bytes) noexcept {
  try {
    const DeviceScope scope(gpu.index());
    gpu.memory()->trim(bytes, gpu.stream());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next use of the GPU reports it.
  }
}

void release_all(Gpu& gpu) {
  const DeviceScope scope(gpu.index());
  gpu.release();
}

void* stream_of(Gpu& gpu) { return gpu.stream(); }
int index_of(const Gpu& gpu) { return gpu.index(); }

double seconds_per_double(const Gpu& gpu) {
  constexpr double kEachMultiprocessor = 8e9;  // Two multiply-adds in a cycle, at about 2 GHz.
  return gpu.has_slow_doubles() ? 1 / (kEachMultiprocessor * gpu.multiprocessors()) : 0;
}

DeviceCopy copy_to_gpu(Gpu& gpu, Threads& threads, Bytes bytes) {
  const DeviceScope scope(gpu.index());
  auto memory = std::make_shared<DeviceBuffer>();
  auto* copy = memory->reserve<std::uint8_t>(bytes.size);
  if (bytes.data == nullptr && bytes.size != 0) {
    check(cudaMemsetAsync(copy, 0, bytes.size, gpu.stream()), "to clear memory");
  } else if (bytes.on_host()) {
    gpu.upload(threads, {bytes.data, bytes.size}, copy);
  } else {
    check(cudaMemcpyAsync(copy, bytes.data, bytes.size, cudaMemcpyDeviceToDevice, gpu.stream()),
          "to copy");
  }
  gpu.synchronize();
  return {{copy, bytes.size, gpu.index()}, memory};
}

void copy_from_gpu(Bytes bytes, void* to) {
  if (bytes.size == 0) return;
  const DeviceScope scope(bytes.device);
  check(cudaMemcpy(to, bytes.data, bytes.size, cudaMemcpyDeviceToHost), "to copy from the GPU");
}

void copy_in_stream(Gpu& gpu, const void* from, std::size_t bytes, void* to) {
  const DeviceScope scope(gpu.index());
  gpu.transfer(from, bytes, to);
}

bool is_pinned(const void* host, std::size_t size) {
  const auto holds = [](const void* address) {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, address), "to look up an address");
    return attributes.type == cudaMemoryTypeHost;
  };
  return size != 0 && holds(host) && holds(static_cast<const char*>(host) + size - 1);
}

Gpu::Gpu(int index, cudaStream_t stream, std::shared_ptr<GpuMemory> memory)
    : index_(index),
      own_stream_(stream == nullptr ? make_stream() : nullptr),
      stream_(stream == nullptr ? own_stream_.get() : stream),
      memory_(std::move(memory)) {
  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, index), "to describe the GPU");
  name_ = fmt::format("cuda:{} ({})", index, gpu.name);
  multiprocessors_ = static_cast<unsigned>(gpu.multiProcessorCount);
  int ratio = 0;
  check(cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, index),
        "to describe the GPU");
  has_slow_doubles_ = ratio >= 16 || std::getenv("WARPCOMB_SLOW_FLOAT64") != nullptr;
}

void Gpu::release() {
  scratch_ = {};
  for (Stage& stage : stages_) stage.buffer = {};
  for (PieceBuffer& piece : pieces_) piece.buffer = nullptr;
  memory_->trim(0, stream_);
  memory_->forget_buffers();
}

// The driver stages pageable memory on one thread, at a sixth of the link's speed. Here every
// thread fills a pinned stage while the stages before it travel.
void Gpu::send(Threads& threads, std::span<const std::uint8_t> from, std::uint8_t* to,
               const Event& arrived) {
  const bool direct = is_pinned(from.data(), from.size());
  if (direct) {
    check(cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyHostToDevice, copy_stream_.get()),
          "to copy to the GPU");
  }
  const std::size_t step = stage_size(from.size());
  for (std::size_t done = 0; done < from.size() && !direct; done += step) {
    const std::size_t size = std::min(step, from.size() - done);
    auto& stage = stages_[stages_used_++ % stages_.size()];
    check(cudaEventSynchronize(stage.released.get()), "while copying to the GPU");
    auto* pinned = stage.buffer.reserve<std::uint8_t>(kStageBytes);
    copy_in_parallel(threads, &from[done], size, pinned);
    check(cudaMemcpyAsync(to + done, pinned, size, cudaMemcpyHostToDevice, copy_stream_.get()),
          "to copy to the GPU");
    check(cudaEventRecord(stage.released.get(), copy_stream_.get()), "to record an event");
  }
  check(cudaEventRecord(arrived.get(), copy_stream_.get()), "to record an event");
}

void Gpu::upload(Threads& threads, std::span<const std::uint8_t> from, std::uint8_t* to) {
  // A full GPU can refuse a stage while the one before it travels, and `to` is then freed.
  const WaitOnFailure copying(copy_stream_.get());
  send(threads, from, to, arrived_[0]);
  check(cudaStreamWaitEvent(stream_, arrived_[0].get()), "to order its streams");
}

void Gpu::download(Threads& threads, std::span<const std::uint8_t> from, std::uint8_t* to) {
  if (is_pinned(to, from.size())) return transfer(from.data(), from.size(), to);
  const std::size_t step = stage_size(from.size());
  const std::size_t count = ceil_div(from.size(), step);
  const auto size_of = [&](std::size_t i) { return std::min(step, from.size() - i * step); };
  for (std::size_t i = 0, queued = 0; i < count; ++i) {
    for (; queued < std::min(count, i + 2); ++queued) {
      auto& stage = stages_[queued % stages_.size()];
      check(cudaStreamWaitEvent(stream_, stage.released.get()), "to order its streams");
      check(cudaMemcpyAsync(stage.buffer.reserve<std::uint8_t>(kStageBytes),
                            from.data() + queued * step, size_of(queued), cudaMemcpyDeviceToHost,
                            stream_),
            "to copy from the GPU");
      check(cudaEventRecord(stage.released.get(), stream_), "to record an event");
    }
    const auto& stage = stages_[i % stages_.size()];
    check(cudaEventSynchronize(stage.released.get()), "while computing");
    copy_in_parallel(threads, stage.buffer.as<void>(), size_of(i), to + i * step);
  }
}

void Gpu::for_each_piece(Threads& threads, Bytes text, std::span<const Range> pieces,
                         const std::function<void(std::size_t, const std::uint8_t*)>& launch) {
  const auto send_piece = [&](std::size_t i) {
    if (i == pieces.size()) return;
    auto& slot = pieces_[i % pieces_.size()];
    if (slot.buffer == nullptr) slot.buffer = &add_buffer();
    check(cudaStreamWaitEvent(copy_stream_.get(), slot.released.get()), "to order its streams");
    send(threads, {text.data + pieces[i].begin, pieces[i].size()},
         slot.buffer->reserve<std::uint8_t>(round_up(pieces[i].size(), kStageBytes)),
         arrived_[i % pieces_.size()]);
  };
  const WaitOnFailure copying(copy_stream_.get());  // It may read the caller's pinned memory.
  if (text.on_host()) send_piece(0);
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    threads.poll();
    if (!text.on_host()) {
      launch(i, text.data + pieces[i].begin);
      continue;
    }
    send_piece(i + 1);
    check(cudaStreamWaitEvent(stream_, arrived_[i % pieces_.size()].get()), "to order its streams");
    launch(i, pieces_[i % pieces_.size()].buffer->as<std::uint8_t>());
    check(cudaEventRecord(pieces_[i % pieces_.size()].released.get(), stream_),
          "to record an event");
  }
}

}  // namespace warpcomb
