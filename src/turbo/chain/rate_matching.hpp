// Which of a frame's values are sent, and in what order (TS 36.212, 5.1.4.1).
#pragma once

#include <map>
#include <vector>

#include "core/gpu_access.hpp"
#include "turbo/turbo.hpp"

namespace warpcomb::turbo {

void check_redundancy_version(std::uint32_t rv);

/// Lists the transfers of one call, for frames and coded bits that lie end to end.
class Transfers {
 public:
  /// The context's list, emptied.
  static Transfers& start(const Call& call);

  /// Adds `count` blocks alike. Throws if `matching` is not legal.
  void add(const RateMatching& matching, std::uint32_t filler, std::size_t count);
  /// Adds the code blocks of a transport block, likewise.
  void add(const Transmission& transmission);
  /// Leaves a gap after the frames so far.
  void skip(std::size_t values) { frames_size_ += values; }

  [[nodiscard]] std::span<const Transfer> list() const { return list_; }
  [[nodiscard]] std::size_t frames_size() const { return frames_size_; }
  [[nodiscard]] std::size_t coded_size() const { return coded_size_; }

 private:
  /// A circular buffer without its NULLs.
  struct CircularBuffer {
    CircularBuffer(std::uint32_t k, std::uint32_t filler);

    std::uint32_t rows;
    std::vector<std::uint16_t> places;  // In the frame.
    std::vector<std::uint16_t> before;  // How many of them precede each position, NULLs counted.
    DeviceCopy on_gpu;
  };

  const std::uint16_t* places_on_device(CircularBuffer& ring) const;

  const Call* call_ = nullptr;
  std::map<std::pair<std::uint32_t, std::uint32_t>, CircularBuffer> rings_;
  std::vector<Transfer> list_;
  std::size_t frames_size_ = 0;
  std::size_t coded_size_ = 0;
};

/// Checks the sizes and the values, and only then adds `received` to `frames`. length(i) is that of
/// the i-th transmission.
void combine_checked(const Call& call, const SoftBits& received, const Transfers& transfers,
                     Span<float> frames, const Call::Lengths& length);

}  // namespace warpcomb::turbo
