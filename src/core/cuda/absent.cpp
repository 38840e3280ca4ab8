// Stands in for this folder in a build without CUDA.
#include "core/gpu_access.hpp"

namespace warpcomb {
namespace {
constexpr const char* kReason =
    "warpcomb was built without nvcc: install the CUDA toolkit (12 or later) and build again";

[[noreturn]] void refuse(int index) {
  throw Error("cannot use cuda:" + std::to_string(index) + ": " + kReason, Error::Kind::device);
}
}  // namespace

std::vector<DeviceInfo> list_gpus() { return {{"cuda", false, kReason}}; }

bool is_usable_gpu(int /*index*/) { return false; }
int current_gpu() { return 0; }
int gpu_holding(std::uintptr_t /*address*/) { return 0; }

std::shared_ptr<Gpu> start_gpu(int index, void* /*stream*/) { refuse(index); }

std::size_t gpu_memory(int index) { refuse(index); }

void trim_memory(Gpu&, std::size_t) noexcept {}
void release_all(Gpu&) {}
void* stream_of(Gpu&) { built_without_cuda(); }
int index_of(const Gpu&) { built_without_cuda(); }
double seconds_per_double(const Gpu&) { built_without_cuda(); }
DeviceCopy copy_to_gpu(Gpu&, Threads&, Bytes) { built_without_cuda(); }
void copy_from_gpu(Bytes, void*) { built_without_cuda(); }
void copy_in_stream(Gpu&, const void*, std::size_t, void*) { built_without_cuda(); }

}  // namespace warpcomb
