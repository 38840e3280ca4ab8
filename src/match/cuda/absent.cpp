// Stands in for this folder in a build without CUDA.
#include "core/gpu_access.hpp"
#include "match/columns/device_rows.hpp"
#include "match/engine.hpp"

namespace warpcomb::match {

std::unique_ptr<CudaEngine> cuda_engine(Context::State&, int, const Dictionary::State&) {
  built_without_cuda();
}

Range check_rows(Context&, const DeviceColumn&) { built_without_cuda(); }
void mark_rows(Context&, std::span<const Match>, Span<std::uint8_t>) { built_without_cuda(); }
DeviceStringLists extract_matches(Context&, const DeviceColumn&, std::span<const Match>) {
  built_without_cuda();
}
DeviceStrings replace_matches(Context&, const DeviceColumn&, Range, std::span<const Match>,
                              std::span<const std::string>) {
  built_without_cuda();
}

}  // namespace warpcomb::match
