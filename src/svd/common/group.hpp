// The threads that share one small job, in code for both devices. A group gives its size, the
// caller's rank in it, a barrier, and a sum over its members.
#pragma once

#include <cstdint>

#include "core/host_device.hpp"

namespace warpcomb::svd {

struct Alone {
  static constexpr std::uint32_t kSize = 1;
  WARPCOMB_HOST_DEVICE static std::uint32_t thread_rank() { return 0; }
  WARPCOMB_HOST_DEVICE static void wait() {}
  WARPCOMB_HOST_DEVICE static double sum(double value) { return value; }
};

}  // namespace warpcomb::svd
