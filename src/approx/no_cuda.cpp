// Context::State::gpu throws in a build without CUDA, so nothing reaches these.
#include <stdexcept>

#include "approx/gpu_engine.hpp"

namespace warpcomb::approx {
namespace {
[[noreturn]] void unreachable() { throw std::logic_error("warpcomb was built without CUDA"); }
}  // namespace

bool filter_on_gpu(Gpu&, Threads&, const Queries&, const Plan&, const Batch&, Range,
                   std::vector<Window>&) {
  unreachable();
}

const std::uint8_t* fetch_from_gpu(Gpu&, Bytes, std::span<const Excerpts::Stretch>) {
  unreachable();
}

ResidentText::State copy_to_gpu(Gpu&, Threads&, Bytes) { unreachable(); }

std::string copy_from_gpu(Bytes) { unreachable(); }

}  // namespace warpcomb::approx
