// The integer decoder that every engine computes, bit for bit. reference.cpp spells it out.
//
// Everything fits a byte. A metric is a cost: a branch pays the magnitude of each value whose sign
// it contradicts, and sums stop at 255. The best path contradicts little, so subtracting the least
// metric once in a segment keeps room for all that could still compete with it.
#pragma once

#include <cstdint>

#include "core/host_device.hpp"
#include "warpcomb/turbo.hpp"

namespace warpcomb::turbo {

inline constexpr int kCostLimit = 255;
inline constexpr std::uint32_t kSegment = 16;  ///< Steps between normalisations.
inline constexpr int kScaleShift = 5;          ///< Extrinsic values are scaled by 32nds.
inline constexpr double kFloatScale = 0.75;    ///< The default of the reference and the second try.
inline constexpr std::uint32_t kMaxIterations = 64;
inline constexpr std::uint8_t kDeferred = 2 * kMaxIterations;
inline constexpr std::uint32_t kMaxSubBlocks = 256;

/// Whether the fast engines serve a method.
inline bool is_fast(Method method) {
  return method == Method::automatic || method == Method::log_map;
}

/// What the default sub-blocks are chosen for. Long ones waste the least on warm-ups, but a lone
/// short block fills few lanes with them, and takes as long as the largest.
/// Near rate 1 a short one can hold too little parity ever to converge.
enum class Aim : std::uint8_t { throughput, latency, high_rate };

/// For a block of which so many coded bits have been received.
inline Aim aim_of_receiver(std::uint32_t k, std::uint64_t coded_bits) {
  return 11 * coded_bits < 12 * std::uint64_t{k} ? Aim::high_rate : Aim::latency;
}

/// The settings of a call that do not depend on K. An iteration runs the decoder of the
/// interleaved bits first, so that it ends with decisions in their own order.
struct Schedule {
  explicit Schedule(const DecoderOptions& options, Aim wanted = Aim::throughput);

  std::uint32_t iterations;
  bool early_stop;
  bool second_try;
  bool log_map;  ///< The second try is Log-MAP, and every block that has not passed gets it.
  /// A block that calls for a second try only gets kDeferred in its status's iterations.
  bool defers = false;
  Aim aim;
  std::uint8_t scale[2 * kMaxIterations];  ///< For each half-iteration, in 32nds.
  float second_scale;                      ///< For all of the second try.
  double llr_unit;
};

/// How a block is cut into sub-blocks. The metrics at an edge come from a warm-up (acquisition)
/// through the neighbour. That starts from those that the last iteration had at a mark inside the
/// neighbour, which is known as next-iteration initialisation.
struct Geometry {
  Geometry() = default;
  /// Throws if `options` do not suit `size`.
  Geometry(std::uint32_t size, const DecoderOptions& options, Aim aim = Aim::throughput);

  /// The step at which `segment` begins, or the sub-block's end.
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint32_t begin(std::uint32_t segment) const {
    return segment * kSegment < length ? segment * kSegment : length;
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint32_t steps_in(std::uint32_t segment) const {
    return begin(segment + 1) - segment * kSegment;
  }

  std::uint32_t k = 0;
  std::uint32_t sub_blocks = 0;
  std::uint32_t length = 0;  ///< Of a sub-block.
  std::uint32_t segments = 0;
  /// The marks, in segments: [0] for most frames, and [1], no nearer, for punctured ones.
  std::uint32_t forward_mark[2]{};
  std::uint32_t backward_mark[2]{};
};

}  // namespace warpcomb::turbo
