// The sender's side of transport blocks: CRCs, segmentation and coding (TS 36.212, 5.1.1 to 5.1.3).
#pragma once

#include <vector>

#include "turbo/chain/rate_matching.hpp"

namespace warpcomb::turbo {

/// The frames of transport blocks of one size, from which any transmission can be taken. They last
/// until Slot::frames is used again.
class TransportEncoder {
 public:
  /// The context's, holding `count` payloads that lie end to end.
  static TransportEncoder& encode(const Call& call, const std::uint8_t* payloads, std::size_t count,
                                  std::uint32_t payload_bits);

  /// Writes the G bits of each of the `chosen` blocks, or of all if there are none. `one` lists the
  /// transfers of a single transport block.
  void select(Engine& engine, const Transfers& one, std::span<const std::uint32_t> chosen,
              std::uint8_t* coded);

 private:
  /// All the short code blocks come before all the long ones, so that each size is one batch. This
  /// is where one begins, if each takes size(k).
  template <class Size>
  [[nodiscard]] std::size_t start(std::size_t index, std::uint32_t block, const Size& size) const;
  const std::uint8_t* segment(Engine& engine, const std::uint8_t* payloads,
                              std::uint32_t payload_bits);

  Segmentation cut_{1};
  std::size_t count_ = 0;
  const std::uint8_t* frames_ = nullptr;
  std::vector<Extent> extents_;
  std::vector<Transfer> transfers_;
};

}  // namespace warpcomb::turbo
