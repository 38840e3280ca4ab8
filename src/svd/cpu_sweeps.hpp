// Sweeps over one matrix on the CPU. Columns go in blocks that stay in the cache, and threads take
// pairs of blocks.
#pragma once

#include "svd/dense.hpp"

namespace warpcomb::svd {

inline constexpr std::uint32_t kCpuBlock = 16;

/// Runs the tasks on `threads`, or without any on this one.
void share(Threads* threads, std::size_t tasks, const std::function<void(std::size_t)>& task);

template <class W>
struct CpuSweeps {
  static Progress<double> pairs(Rotated<W>& x, Threads* threads);
  static Progress<double> blocks(Rotated<W>& x, Threads* threads);
};

}  // namespace warpcomb::svd
