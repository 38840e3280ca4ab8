// Queues a whole subframe at once. Its lists go to the GPU in one copy and its results return in
// another, with no wait between. A small subframe's stay in pinned memory, which the kernels reach
// sooner than a copy would start.
#pragma once

#include <vector>

#include "turbo/common/subframe.hpp"
#include "turbo/cuda/decoder.hpp"

namespace warpcomb::turbo::cuda {

/// Its methods expect a DeviceScope.
class Receiver {
 public:
  Receiver(Gpu& gpu, Decoder& decoder) : gpu_(gpu), decoder_(decoder) {}

  void decode(const Subframe& subframe);

 private:
  /// Blocks whose frames lie end to end in the scratch memory.
  struct Piece {
    Range blocks;
    std::uint64_t bits;

    [[nodiscard]] std::uint64_t values() const { return 3 * bits + 12 * blocks.size(); }
  };

  void cut(std::span<Recovery> blocks);
  void queue_pieces(const Subframe& subframe, const Recovery* blocks, Status* status);

  Gpu& gpu_;
  Decoder& decoder_;
  std::vector<Piece> pieces_;
  std::vector<Block> kinds_;
  PinnedBuffer host_lists_;
  PinnedBuffer host_results_;
  DeviceBuffer& lists_ = gpu_.add_buffer();
  DeviceBuffer& results_ = gpu_.add_buffer();
  DeviceBuffer& frames_ = gpu_.add_buffer();
  DeviceBuffer& bits_ = gpu_.add_buffer();
};

}  // namespace warpcomb::turbo::cuda
