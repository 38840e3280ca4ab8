// The costs that choose where a decoding runs, and the sizes of its tasks; none changes a result.
// `./dev bench turbo` times the decoders, and `./dev bench choice` the estimate, on the machines of
// docs/performance.md. The thresholds that error rates depend on are in common/.
#pragma once

#include <cstdint>

namespace warpcomb::turbo::tuning {

/// Seconds for each bit and iteration, on one CPU thread and on a GPU.
inline constexpr double kCpuSeconds = 1e-9, kGpuSeconds = 7e-12;
/// A GPU's wait for its slowest block, in each iteration.
inline constexpr double kGpuIterationSeconds = 3e-5;
/// Fewer bits are not worth waking a thread for.
inline constexpr std::uint64_t kTaskBits = 16384;
/// A GPU decodes a batch in pieces of so many waves, which are the tiles that run at once. Those
/// from the host are short, since nothing overlaps the first one's transfer.
inline constexpr std::uint64_t kResidentWaves = 8, kHostWaves = 1;
/// Up to so many blocks, a GPU gives each more threads than would pay in a large batch.
inline constexpr std::uint64_t kFewBlocks = 128;
/// From this K on, several warps quantise each frame.
inline constexpr std::uint32_t kLongFrame = 1536;
/// Coded values in a batch that is encoded or simulated: a CPU thread's stay in its cache, and a
/// GPU's fill it many times.
inline constexpr std::uint64_t kThreadValues = 1 << 18, kGpuValues = 1 << 27;
/// A GPU takes more of a link's at once, since each batch ends by waiting for a few second tries.
inline constexpr std::uint64_t kGpuLinkValues = 1 << 28;
/// Up to so many second tries take a GPU about as long as one.
inline constexpr std::uint64_t kRetriesAtOnce = 1024;
/// The receiver's blocks stop at their CRC: it is expected to run so many iterations.
inline constexpr double kReceiverIterations = 3;
/// Its GPU takes a subframe in pieces of about so many bits, whose scratch, ten bytes for each,
/// fits the memory that is kept between calls.
inline constexpr std::uint64_t kSubframePieceBits = 40'000'000;

}  // namespace warpcomb::turbo::tuning
