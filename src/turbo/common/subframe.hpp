// The receiver's work, as the engines take it: code blocks to recover and decode, and transport
// blocks to put together. Pointers are into the engine's memory, unless they say otherwise.
#pragma once

#include <span>

#include "turbo/common/circular.hpp"
#include "turbo/common/fixed_point.hpp"
#include "turbo/common/transfer.hpp"

namespace warpcomb::turbo {

/// One code block's share of a transmission.
///
/// Its frame starts as the HARQ buffer, or as zeros. The repeats of a bit are summed in floats, in
/// the order of their arrival, and then added to the frame. The buffer is written only if the block
/// then fails, so most are never touched.
struct Recovery {
  /// Where the frame keeps the value at `index` in the circular buffer.
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint32_t place(const Circular& order,
                                                         std::uint32_t index) const {
    if (transfer.filler == 0) return index;
    const std::uint32_t in_streams = transfer.ring[index];
    return order.place(in_streams / order.size, in_streams % order.size);
  }

  /// The bytes that it gives its transport block: all but those of a CRC of its own.
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint32_t message_bytes() const {
    return transfer.k / 8 - (crc == Crc::crc24b ? 3 : 0);
  }

  Transfer transfer;  ///< `coded` counts in `received`, and `frame` is the engine's to set.
  const void* received;
  Bfloat16* buffer;  ///< Null if no transmission will follow, and there was none before.
  std::uint8_t* message;
  SoftBits::Type type;  ///< Not hard decisions.
  bool positive_is_one;
  bool is_held;  ///< The buffer has earlier transmissions.
  Crc crc;
};

/// A transport block's message is its filler, its payload and its CRC, which make whole bytes.
struct Assembly {
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint32_t message_bytes() const {
    return (filler + payload_bits) / 8 + 3;
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint32_t payload_bytes() const {
    return ceil_div(payload_bits, 8U);
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint8_t payload_byte(std::uint32_t i) const {
    const std::uint8_t* at = message + filler / 8 + i;
    const std::uint32_t spare = minus_or_zero(8 * i + 8, payload_bits);
    return static_cast<std::uint8_t>((at[0] << 8 | at[1]) >> (8 - filler % 8 + spare) << spare);
  }

  const std::uint8_t* message;
  std::uint8_t* payload;
  std::uint32_t filler;
  std::uint32_t payload_bits;
};

struct Subframe {
  std::span<const Recovery> blocks;
  std::span<const Assembly> assemblies;
  bool has_host_payloads;  ///< The assemblies' payloads are in host memory, whatever the engine.
  DecoderOptions options;
  Schedule schedule;
  /// The results, in host memory: one for each block, and for each assembly whether its CRC holds.
  std::span<Status> status;
  std::span<std::uint8_t> holds;
  /// Unless this is empty, it has the end of each assembly's blocks, and those after one that
  /// fails need not be decoded. Only the CPU heeds it.
  std::span<const std::size_t> ends{};
};

}  // namespace warpcomb::turbo
