// Moves values between frames and rows of vectors. Included once for each instruction set.
#if defined(WARPCOMB_TURBO_VECTOR_ROWS) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPCOMB_TURBO_VECTOR_ROWS
#undef WARPCOMB_TURBO_VECTOR_ROWS
#else
#define WARPCOMB_TURBO_VECTOR_ROWS
#endif

#include <algorithm>

#include "turbo/cpu/bytes-inl.hpp"
#include "turbo/cpu/lane_map.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::turbo::HWY_NAMESPACE {

inline constexpr std::size_t kChunks = kLanes / kChunkLanes;

HWY_INLINE V load(const std::int8_t* rows, std::size_t row = 0) {
  return hn::Load(D{}, rows + row * kLanes);
}
HWY_INLINE void store(V values, std::int8_t* rows, std::size_t row = 0) {
  hn::Store(values, D{}, rows + row * kLanes);
}

/// Chunk c comes from base + offsets[c * kStride].
template <std::size_t kStride, class Tag = D>
HWY_INLINE hn::Vec<Tag> load_chunks(const std::int8_t* base, const std::uint32_t* offsets) {
  if constexpr (hn::MaxLanes(Tag{}) == kChunkLanes) {
    return hn::LoadU(Tag{}, base + offsets[0]);
  } else {
    constexpr std::size_t kUpper = hn::MaxLanes(Tag{}) / kChunkLanes / 2 * kStride;
    return hn::Combine(Tag{}, load_chunks<kStride, hn::Half<Tag>>(base, offsets + kUpper),
                       load_chunks<kStride, hn::Half<Tag>>(base, offsets));
  }
}

template <std::size_t kStride, class Tag = D>
HWY_INLINE void store_chunks(hn::Vec<Tag> values, std::int8_t* base, const std::uint32_t* offsets) {
  if constexpr (hn::MaxLanes(Tag{}) == kChunkLanes) {
    hn::StoreU(values, Tag{}, base + offsets[0]);
  } else {
    using Half = hn::Half<Tag>;
    constexpr std::size_t kUpper = hn::MaxLanes(Half{}) / kChunkLanes * kStride;
    store_chunks<kStride, Half>(hn::LowerHalf(Half{}, values), base, offsets);
    store_chunks<kStride, Half>(hn::UpperHalf(Half{}, values), base, offsets + kUpper);
  }
}

/// RowMoves, as the inner loops keep them.
struct Mover {
  static Mover of(const RowMoves& moves) {
    return {moves.shuffles.data(), moves.targets.data(), moves.sources.data()};
  }
  [[nodiscard]] HWY_INLINE Mover from(std::size_t row) const {
    return {shuffles + row * kLanes, targets + row * kChunks, sources + 2 * row * kChunks};
  }

  HWY_INLINE void move(V values, std::size_t row, std::int8_t* to) const {
    const hn::Repartition<std::uint8_t, D> bytes;
    const auto order = hn::BitCast(D{}, hn::LoadU(bytes, shuffles + row * sizeof(V)));
    const V shuffled = hn::TableLookupBytes(values, order);
#if HWY_TARGET <= HWY_AVX3  // One permutation is quicker than four stores, but not than two.
    const __m512i from = _mm512_cvtepu8_epi64(_mm_loadu_si64(sources + 2 * row * kChunks));
    store(V{_mm512_permutexvar_epi64(from, shuffled.raw)}, to, targets[row * kChunks] / kLanes);
#else
    store_chunks<1>(shuffled, to, targets + row * kChunks);
#endif
  }

  const std::uint8_t* shuffles;
  const std::uint32_t* targets;
  const std::uint8_t* sources;
};

/// One of the four rounds that transpose the 16 by 16 values in each chunk of 16 vectors.
template <class Element, std::size_t kDistance>
HWY_INLINE void interleave(V (&v)[kChunkLanes]) {
  const hn::Repartition<Element, D> d;
  V out[kChunkLanes];
  HWY_UNROLL(8)
  for (std::size_t pair = 0; pair < kChunkLanes / 2; ++pair) {
    const std::size_t i = pair / kDistance * 2 * kDistance + pair % kDistance;
    const auto a = hn::BitCast(d, v[i]);
    const auto b = hn::BitCast(d, v[i + kDistance]);
    out[2 * pair] = hn::BitCast(D{}, hn::InterleaveLower(d, a, b));
    out[2 * pair + 1] = hn::BitCast(D{}, hn::InterleaveUpper(d, a, b));
  }
  HWY_UNROLL(16)
  for (std::size_t i = 0; i < kChunkLanes; ++i) v[i] = out[i];
}

HWY_INLINE void transpose(V (&v)[kChunkLanes]) {
  interleave<std::int8_t, 1>(v);
  interleave<std::int16_t, 2>(v);
  interleave<std::int32_t, 4>(v);
  interleave<std::int64_t, 8>(v);
}

/// From one stream of the frames to rows. The last 16 rows may overlap those before.
inline void to_rows(const LaneMap& map, const std::int8_t* stream, std::int8_t* rows) {
  for (std::size_t next = 0; next < map.rows; next += kChunkLanes) {
    const std::size_t row = std::min<std::size_t>(next, map.rows - kChunkLanes);
    V v[kChunkLanes];
    HWY_UNROLL(16)
    for (std::size_t i = 0; i < kChunkLanes; ++i)
      v[i] = load_chunks<kChunkLanes>(stream + row, &map.starts[i]);
    transpose(v);
    HWY_UNROLL(16)
    for (std::size_t i = 0; i < kChunkLanes; ++i) store(v[i], rows, row + i);
  }
}

inline void from_rows(const LaneMap& map, const std::int8_t* rows, std::int8_t* stream) {
  for (std::size_t next = 0; next < map.rows; next += kChunkLanes) {
    const std::size_t row = std::min<std::size_t>(next, map.rows - kChunkLanes);
    V v[kChunkLanes];
    HWY_UNROLL(16)
    for (std::size_t i = 0; i < kChunkLanes; ++i) v[i] = load(rows, row + i);
    transpose(v);
    HWY_UNROLL(16)
    for (std::size_t i = 0; i < kChunkLanes; ++i)
      store_chunks<kChunkLanes>(v[i], stream + row, &map.starts[i]);
  }
}

}  // namespace warpcomb::turbo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
