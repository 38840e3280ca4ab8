// Frames as HARQ keeps them: in the order of the circular buffer (TS 36.212, 5.1.4.1), and in
// bfloat16.
//
// In that order a transmission is one or two runs, so combining is a plain sum of vectors. The
// sub-block interleaver is a transposition, which is undone later, on the decoder's bytes. The
// NULLs that pad a stream to whole rows are left out, so a frame still has 3K + 12 values.
//
// bfloat16 is a float's upper half. Its eight bits of precision are more than the decoder uses, and
// its range holds transmissions of any scale, however far apart, with no state to rescale.
#pragma once

#include <bit>

#include "turbo/common/soft.hpp"
#include "turbo/common/trellis.hpp"

namespace warpcomb::turbo {

struct Bfloat16 {
  /// To the nearest, ties away from zero. It must not be NaN.
  WARPCOMB_HOST_DEVICE static Bfloat16 round(float value) {
    return {static_cast<std::uint16_t>((same_bits<std::uint32_t>(value) + 0x8000) >> 16)};
  }
  WARPCOMB_HOST_DEVICE operator float() const {
    return same_bits<float>(std::uint32_t{bits} << 16);
  }

  std::uint16_t bits;
};

/// The sub-block interleaver writes a stream by rows of 32, and reads it by columns.
inline constexpr std::uint32_t kColumns = 32;

/// It takes them in bit-reversed order.
WARPCOMB_HOST_DEVICE constexpr std::uint32_t reverse_column(std::uint32_t c) {
  return (c & 1) << 4 | (c & 2) << 2 | (c & 4) | (c >> 2 & 2) | (c >> 4 & 1);
}

/// A bit for each column, in the order of reading, that is among the first `count` of a row.
constexpr std::uint32_t columns_before(std::uint32_t count) {
  std::uint32_t mask = 0;
  for (std::uint32_t c = 0; c < count; ++c) mask |= 1U << reverse_column(c);
  return mask;
}

/// Where a frame in this order keeps each value.
class Circular {
 public:
  WARPCOMB_HOST_DEVICE explicit Circular(std::uint32_t k)
      : size(k + 4), rows(ceil_div(size, kColumns)), padding(rows * kColumns - size) {
    // K is a multiple of 8.
    padding == 4 ? pad<4>() : padding == 12 ? pad<12>() : padding == 20 ? pad<20>() : pad<28>();
  }

  /// The place of row 0 in a column of d0. If that is a NULL, it belongs to another value.
  [[nodiscard]] WARPCOMB_HOST_DEVICE int systematic(std::uint32_t column) const {
    const std::uint32_t turn = reverse_column(column);
    return static_cast<int>(turn * rows) - nulls_through(nulls_, turn);
  }
  /// The same for d1. Its rows alternate with those of d2.
  [[nodiscard]] WARPCOMB_HOST_DEVICE int parity(std::uint32_t column) const {
    const std::uint32_t turn = reverse_column(column);
    return static_cast<int>(size + 2 * turn * rows) - nulls_through(nulls_, turn) -
           nulls_through(nulls_of_d2_, turn);
  }

  /// Where a stream's value lies in its rows, read as one line. d2 is shifted by one.
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint32_t cell(std::uint32_t stream,
                                                        std::uint32_t i) const {
    return i + padding - stream / 2;
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint32_t place(std::uint32_t stream,
                                                         std::uint32_t i) const {
    const std::uint32_t column = cell(stream, i) % kColumns;
    const std::uint32_t row = cell(stream, i) / kColumns;
    return stream == 0 ? systematic(column) + row : parity(column) + 2 * row + stream / 2;
  }

  std::uint32_t size;  ///< Of a stream.
  std::uint32_t rows;
  std::uint32_t padding;  ///< The NULLs before a stream.

 private:
  template <std::uint32_t kCount>
  static constexpr std::uint32_t kFirstColumns = columns_before(kCount);

  template <std::uint32_t kPadding>
  WARPCOMB_HOST_DEVICE void pad() {
    nulls_ = kFirstColumns<kPadding>;
    nulls_of_d2_ = kFirstColumns<kPadding - 1>;
  }

  WARPCOMB_HOST_DEVICE static int nulls_through(std::uint32_t nulls, std::uint32_t turn) {
#ifdef __CUDA_ARCH__
    return __popc(nulls << (kColumns - 1 - turn));
#else
    return std::popcount(nulls << (kColumns - 1 - turn));
#endif
  }

  std::uint32_t nulls_ = 0;
  std::uint32_t nulls_of_d2_ = 0;
};

/// How the decoder's frames are stored: in an Order, or as HARQ keeps them.
enum class Storage { streams, triplets, circular };

inline Storage storage_of(Order order) {
  return order == Order::streams ? Storage::streams : Storage::triplets;
}

/// Finds a frame's values by stream and position.
class Locator {
 public:
  WARPCOMB_HOST_DEVICE Locator(std::uint32_t k, Storage storage)
      : circular_(k), storage_(storage) {}

  WARPCOMB_HOST_DEVICE std::uint32_t operator()(std::uint32_t stream, std::uint32_t i) const {
    if (storage_ == Storage::circular) return circular_.place(stream, i);
    return storage_ == Storage::streams ? stream * circular_.size + i : 3 * i + stream;
  }
  /// By their index in Order::streams.
  WARPCOMB_HOST_DEVICE std::uint32_t operator()(std::uint32_t index) const {
    return (*this)(index / circular_.size, index % circular_.size);
  }

 private:
  Circular circular_;
  Storage storage_;
};

/// Frames in Storage::circular, as a Request takes them. Their type gives only their width.
inline SoftBits circular_frames(const Bfloat16* values, std::size_t size, int device) {
  return {values, size, SoftBits::Type::int16, device};
}

/// with_values(), for the decoder's frames.
template <class Use>
auto with_frames(const SoftBits& soft, Storage storage, const Use& use) {
  if (storage == Storage::circular) return use(static_cast<const Bfloat16*>(soft.data));
  return with_values(soft, use);
}

}  // namespace warpcomb::turbo
