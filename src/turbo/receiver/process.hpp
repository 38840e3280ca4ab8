// A HARQ process's record and memory.
#pragma once

#include <memory>
#include <vector>

#include "turbo/turbo.hpp"
#include "warpcomb/turbo_receiver.hpp"

namespace warpcomb::turbo {

struct HarqProcess::State {
  /// The bytes that a transport block needs: its message, and then the frames of its code blocks.
  static std::size_t size_for(std::uint32_t payload_bits, bool keeps_soft_bits);

  /// Whether a further transmission would be added to what it holds. Once every code block has
  /// passed, their soft bits are gone, even if the transport block's CRC shows one to be wrong.
  [[nodiscard]] bool is_open() const;
  void reset();
  /// Makes room for a transport block in the engine's memory, and brings along what it holds.
  void prepare(const Call& call, std::uint32_t bits);

  [[nodiscard]] std::uint8_t* message() const { return static_cast<std::uint8_t*>(memory.get()); }
  /// Null unless it keeps them.
  [[nodiscard]] Bfloat16* frames() const;

  std::uint32_t payload_bits = 0;
  std::uint32_t transmissions = 0;
  Status status;
  std::vector<Status> code_blocks;

  std::shared_ptr<void> memory;
  std::size_t capacity = 0;
  int device = Bytes::kHost;
  bool keeps_soft_bits = true;
  bool is_listed = false;  ///< In the subframe that is being checked.
};

}  // namespace warpcomb::turbo
