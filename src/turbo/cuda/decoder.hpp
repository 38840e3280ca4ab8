// Takes a request through the GPU in pieces, which bounds the working memory and lets transfers
// overlap the kernels.
#pragma once

#include <map>
#include <vector>

#include "core/cuda/downloads.hpp"
#include "core/cuda/gpu.hpp"
#include "turbo/cuda/tiles.hpp"

namespace warpcomb::turbo::cuda {

/// Its methods expect a DeviceScope.
class Decoder {
 public:
  Decoder(Gpu& gpu, Threads& threads)
      : gpu_(gpu), threads_(threads), downloads_(gpu.scratch<Downloads>(gpu, threads)) {}

  /// Returns false if a frame holds a NaN.
  bool decode(const Request& request);
  /// Only queues the kernels, for one piece with no NaN and no soft output. Its arrays and `status`
  /// are in the GPU's memory.
  void queue(const Request& request, Status* status);

 private:
  struct Piece {
    Range blocks;
    Range bits;
  };

  struct Tables {
    DeviceBuffer addresses;
    DeviceBuffer crc_shifts;
  };

  /// For one piece, in the GPU's memory, as in Launch.
  struct Outputs {
    std::uint8_t* bits;
    Status* status;
    float* soft;
  };

  void cut(const Request& request);
  Tiling tile(const Group& group);
  void launch_piece(const Request& request, Range blocks, std::uint64_t origin, const void* values,
                    const Outputs& outputs);
  void launch_tilings(Launch& launch, const SoftBits& soft, Storage storage);

  Gpu& gpu_;
  Threads& threads_;
  Downloads& downloads_;
  std::map<std::array<std::uint32_t, 3>, Tables> tables_;
  std::vector<Piece> pieces_;
  std::vector<Range> byte_ranges_;
  Groups sorted_;
  std::vector<Tiling> tilings_;
  DeviceBuffer& places_ = gpu_.add_buffer();
  DeviceBuffer& streams_ = gpu_.add_buffer();
  DeviceBuffer& heads_ = gpu_.add_buffer();
  DeviceBuffer& traits_ = gpu_.add_buffer();
  DeviceBuffer& units_ = gpu_.add_buffer();
  DeviceBuffer& retries_ = gpu_.add_buffer();
  DeviceBuffer queue_;
  DeviceBuffer& whole_blocks_ = gpu_.add_buffer();
  DeviceBuffer& posteriors_ = gpu_.add_buffer();
  PinnedBuffer has_nan_;
};

}  // namespace warpcomb::turbo::cuda
