// Vectors pack the bits into words and unpack them again, and the shift registers take a word at a
// time.
#include "turbo/cpu/encoder.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "turbo/common/bits.hpp"
#include "turbo/common/qpp.hpp"
#include "turbo/common/trellis.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "turbo/cpu/encoder.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpcomb::turbo::HWY_NAMESPACE {

#if HWY_TARGET <= HWY_AVX2 && HWY_ARCH_X86

namespace hn = hwy::HWY_NAMESPACE;
using WordOfBytes = hn::FixedTag<std::uint8_t, 32>;

HWY_INLINE std::uint32_t pack_word(const std::uint8_t* bits) {
  const WordOfBytes d;
  std::uint64_t word = 0;
  hn::StoreMaskBits(d, hn::Eq(hn::LoadU(d, bits), hn::Set(d, 1)),
                    reinterpret_cast<std::uint8_t*>(&word));
  return static_cast<std::uint32_t>(word);
}

HWY_INLINE void unpack_word(std::uint64_t word, std::uint8_t* bits) {
  const WordOfBytes d;
  const auto ones = hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&word));
  hn::StoreU(hn::IfThenElseZero(ones, hn::Set(d, 1)), d, bits);
}

#else

HWY_INLINE std::uint32_t pack_word(const std::uint8_t* bits) { return pack_bits(bits, 32); }
HWY_INLINE void unpack_word(std::uint32_t word, std::uint8_t* bits) { unpack_bits(word, 32, bits); }

#endif

/// Each encoder waits for its own last word, so the two run side by side.
void encode_streams(const std::uint8_t* bits, const std::uint16_t* interleaver, std::uint32_t k,
                    std::uint8_t* streams) {
  std::copy_n(bits, k, streams);
  std::uint8_t* first = streams + k + 4;
  std::uint8_t* second = first + k + 4;
  for (std::size_t at = 0; at < k; at += 8) {
    std::uint64_t eight = 0;
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < 8; ++i) eight |= std::uint64_t{bits[interleaver[at + i]]} << 8 * i;
    std::memcpy(second + at, &eight, sizeof eight);
  }
  std::array<WordEncoder, 2> encoders;
  std::uint32_t at = 0;
  for (; at + 32 <= k; at += 32) {
    unpack_word(encoders[0].encode(pack_word(bits + at), 32), first + at);
    unpack_word(encoders[1].encode(pack_word(second + at), 32), second + at);
  }
  if (const std::uint32_t rest = k - at; rest != 0) {
    unpack_bits(encoders[0].encode(pack_bits(bits + at, rest), rest), rest, first + at);
    unpack_bits(encoders[1].encode(pack_bits(second + at, rest), rest), rest, second + at);
  }
  for (const std::uint32_t which : {0U, 1U}) {
    for (std::uint32_t value = 0, tail = encoders[which].tail(); value < 2 * kTailSteps; ++value)
      streams[tail_index(k, which, value)] = tail >> value & 1;
  }
}

}  // namespace warpcomb::turbo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::turbo {

HWY_EXPORT(encode_streams);

void encode_block(const std::uint8_t* bits, std::span<const std::uint16_t> interleaver, Order order,
                  std::uint8_t* frame) {
  const auto k = static_cast<std::uint32_t>(interleaver.size());
  std::array<std::uint8_t, frame_size(kLargestBlock)> spare;
  std::uint8_t* streams = order == Order::streams ? frame : spare.data();
  HWY_DYNAMIC_DISPATCH(encode_streams)(bits, interleaver.data(), k, streams);
  if (order == Order::streams) return;
  for (std::uint32_t i = 0; i < k + 4; ++i) {
    for (std::uint32_t stream = 0; stream < 3; ++stream)
      frame[3 * i + stream] = streams[stream * (k + 4) + i];
  }
}

}  // namespace warpcomb::turbo
#endif
