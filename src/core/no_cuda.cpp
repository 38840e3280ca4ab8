#include "core/gpu_access.hpp"

namespace warpcomb {
namespace {
constexpr const char* kReason =
    "warpcomb was built without nvcc: install the CUDA toolkit (12 or later) and build again";
}

std::vector<DeviceInfo> list_gpus() { return {{"cuda", false, kReason}}; }

std::shared_ptr<Gpu> start_gpu(int index, void* /*stream*/) {
  throw Error("cannot use cuda:" + std::to_string(index) + ": " + kReason, Error::Kind::device);
}

void* stream_of(Gpu& /*gpu*/) { return nullptr; }
std::string name_of(const Gpu& /*gpu*/) { return {}; }

}  // namespace warpcomb
