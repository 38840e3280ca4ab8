#include "turbo/cpu/harq.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "turbo/common/bits.hpp"
#include "turbo/engine.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "turbo/cpu/harq.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

#if HWY_TARGET != HWY_SCALAR && !HWY_HAVE_SCALABLE
#include "turbo/cpu/rows-inl.hpp"
#endif

HWY_BEFORE_NAMESPACE();
namespace warpcomb::turbo::HWY_NAMESPACE {

// The sums are plain loops, which the compiler turns into the vectors of each instruction set.

template <class T>
HWY_INLINE void add_run(const T* HWY_RESTRICT from, std::size_t size, float sign, bool is_held,
                        Bfloat16* HWY_RESTRICT to) {
  if (is_held) {
    for (std::size_t i = 0; i < size; ++i)
      to[i].bits = Bfloat16::round(add_soft(to[i], sign * static_cast<float>(from[i]))).bits;
    return;
  }
  const auto put = [=](std::size_t first, std::size_t count) HWY_ATTR {
    for (std::size_t i = 0; i < count; ++i)
      to[first + i].bits = Bfloat16::round(sign * static_cast<float>(from[first + i])).bits;
  };
  constexpr std::size_t kStep = 64;
  if (size < kStep) return put(0, size);
  put(0, size - size % kStep);
  put(size - kStep, kStep);  // Writing some twice is quicker than ending one by one.
}

/// Adds at most one turn of the ring.
template <class T>
HWY_INLINE void add_turn(const Recovery& block, const T* values, std::size_t size,
                         Bfloat16* frame) {
  const Transfer& t = block.transfer;
  const float sign = block.positive_is_one ? -1 : 1;
  if (t.filler != 0) {
    const Circular order(t.k);
    for (std::uint32_t i = 0; i < size; ++i)
      add_run(values + i, 1, sign, true, frame + block.place(order, (t.start + i) % t.ring_size));
    for (std::uint32_t i = 0; i < t.filler; ++i)
      frame[order.place(0, i)] = frame[order.place(1, i)] = Bfloat16::round(INFINITY);
    return;
  }
  const std::size_t before_end = std::min<std::size_t>(size, t.ring_size - t.start);
  add_run(values, before_end, sign, block.is_held, frame + t.start);
  add_run(values + before_end, size - before_end, sign, block.is_held, frame);
}

template <class T>
void add_values(const Recovery& block, const T* HWY_RESTRICT values, Bfloat16* frame,
                float* HWY_RESTRICT sums) {
  const std::size_t count = block.transfer.coded_bits;
  const std::size_t ring = block.transfer.ring_size;
  if (count <= ring) return add_turn(block, values, count, frame);
  for (std::size_t i = 0; i < ring; ++i) sums[i] = static_cast<float>(values[i]);
  for (std::size_t turn = ring; turn < count; turn += ring) {
    for (std::size_t i = 0, size = std::min(ring, count - turn); i < size; ++i)
      sums[i] = add_soft(sums[i], static_cast<float>(values[turn + i]));
  }
  add_turn(block, sums, ring, frame);
}

void add_received(const Recovery& block, Bfloat16* frame, float* sums) {
  with_values(block.received, block.type, [&](const auto* values) HWY_ATTR {
    add_values(block, values + block.transfer.coded, frame, sums);
  });
}

#if HWY_TARGET == HWY_SCALAR || HWY_HAVE_SCALABLE

void transpose_frame(const std::int8_t* circular, std::uint32_t k, std::int8_t* streams) {
  const Locator locate(k, Storage::circular);
  for (std::uint32_t i = 0; i < frame_size(k); ++i) streams[i] = circular[locate(i)];
}

void pack(const std::uint8_t* bits, std::size_t count, std::uint8_t* bytes) {
  pack_bytes({bits, 8 * count}, bytes);
}

#else

/// The rows of the largest block, and what whole vectors add to them.
constexpr std::size_t kRoom = kLargestBlock + kColumns * (1 + kLanes);

/// Turns 16 columns, which begin at `starts`, into rows. The columns interlace kStreams streams.
template <std::size_t kStreams>
HWY_INLINE void transpose_columns(const std::int8_t* frame, const int* starts, std::size_t rows,
                                  std::int8_t* to) {
  std::array<std::uint32_t, kChunks> chunks;
  for (std::uint32_t i = 0; i < kChunks; ++i) chunks[i] = i * kChunkLanes / kStreams * kColumns;
  for (std::size_t row = 0; row < rows; row += kLanes / kStreams) {
    V v[kChunkLanes];
    HWY_UNROLL(16)
    for (std::size_t i = 0; i < kChunkLanes; ++i)
      v[i] = hn::LoadU(D{}, frame + starts[i] + row * kStreams);
    transpose(v);
    HWY_UNROLL(16)
    for (std::size_t i = 0; i < kChunkLanes; ++i) {
      store_chunks<1>(v[i], to + i % kStreams * kRoom + (row + i / kStreams) * kColumns,
                      chunks.data());
    }
  }
}

void transpose_frame(const std::int8_t* circular, std::uint32_t k, std::int8_t* streams) {
  const Circular order(k);
  std::array<int, kColumns> systematic;
  std::array<int, kColumns> parity;
  HWY_UNROLL(32)
  for (std::uint32_t column = 0; column < kColumns; ++column) {
    systematic[column] = order.systematic(column);
    parity[column] = order.parity(column);
  }
  HWY_ALIGN std::int8_t rows[2 * kRoom];
  const auto keep = [&](std::uint32_t stream, const std::int8_t* from) {
    std::copy_n(from + order.cell(stream, 0), order.size, streams + stream * order.size);
  };
  for (const std::size_t half : {0U, kChunkLanes})
    transpose_columns<1>(circular, &systematic[half], order.rows, rows + half);
  keep(0, rows);
  for (const std::size_t half : {0U, kChunkLanes})
    transpose_columns<2>(circular, &parity[half], order.rows, rows + half);
  keep(1, rows);
  keep(2, rows + kRoom);
}

/// The last vector may overlap the one before.
void pack(const std::uint8_t* bits, std::size_t count, std::uint8_t* bytes) {
  constexpr std::size_t kBytes = kLanes / 8;
  if (count < kBytes) return pack_bytes({bits, 8 * count}, bytes);
  HWY_ALIGN static constexpr std::uint8_t kHighestFirst[]{7,  6,  5,  4,  3,  2,  1, 0,
                                                          15, 14, 13, 12, 11, 10, 9, 8};
  const Unsigned d;
  for (std::size_t next = 0; next < count; next += kBytes) {
    const std::size_t at = std::min(next, count - kBytes);
    const auto turned =
        hn::TableLookupBytes(hn::LoadU(d, bits + 8 * at), hn::LoadDup128(d, kHighestFirst));
    std::uint8_t mask[8];
    hn::StoreMaskBits(d, hn::Eq(turned, hn::Set(d, 1)), mask);
    std::memcpy(bytes + at, mask, kBytes);
  }
}

#endif

}  // namespace warpcomb::turbo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::turbo {

HWY_EXPORT(add_received);
HWY_EXPORT(transpose_frame);
HWY_EXPORT(pack);

std::size_t recover_on_host(const Recovery& block, Bfloat16* frame, std::vector<float>& sums) {
  const Transfer& t = block.transfer;
  const std::size_t size = frame_size(t.k);
  block.is_held ? std::memcpy(frame, block.buffer, size * sizeof *frame)
                : std::memset(frame, 0, size * sizeof *frame);
  if (t.coded_bits > t.ring_size) sums.resize(std::max(sums.size(), size));
  HWY_DYNAMIC_DISPATCH(add_received)(block, frame, sums.data());
  if (block.is_held || t.filler != 0) return size;
  const std::size_t end = std::min<std::size_t>(t.start + t.coded_bits, t.ring_size);
  return std::min(round_up<std::size_t>(end, kSumColumns), size);  // Whole vectors are quicker.
}

void deinterleave(const std::int8_t* circular, std::uint32_t k, std::int8_t* streams) {
  HWY_DYNAMIC_DISPATCH(transpose_frame)(circular, k, streams);
}

void pack_whole_bytes(const std::uint8_t* bits, std::size_t count, std::uint8_t* bytes) {
  HWY_DYNAMIC_DISPATCH(pack)(bits, count, bytes);
}

}  // namespace warpcomb::turbo
#endif
