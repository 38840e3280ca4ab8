// The loops over a frame's soft bits. Each does whole vectors from the start, and returns how many
// values that was. Included once for each instruction set.
#if defined(WARPCOMB_TURBO_VECTOR_SOFT) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPCOMB_TURBO_VECTOR_SOFT
#undef WARPCOMB_TURBO_VECTOR_SOFT
#else
#define WARPCOMB_TURBO_VECTOR_SOFT
#endif

#include <algorithm>

#include <hwy/highway.h>

#include "turbo/common/circular.hpp"

#if HWY_TARGET == HWY_SCALAR || HWY_HAVE_SCALABLE

namespace warpcomb::turbo::HWY_NAMESPACE {
std::size_t sum_vectors(const void* /*values*/, std::size_t /*size*/, float* sums,
                        auto& /*zeros*/) {
  std::fill_n(sums, kSumColumns, 0);
  return 0;
}
std::size_t sum_byte_vectors(const auto&... /*arguments*/) { return 0; }
template <bool kMayOverflow>
std::size_t scale_vectors(const auto&... /*arguments*/) {
  return 0;
}
}  // namespace warpcomb::turbo::HWY_NAMESPACE

#else

#include "turbo/cpu/bytes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::turbo::HWY_NAMESPACE {

using Words = hn::RebindToSigned<Floats>;
inline constexpr std::size_t kWidth = hn::MaxLanes(Floats{});

template <class T>
HWY_INLINE hn::Vec<Floats> load_floats(const T* values) {
  if constexpr (std::is_same_v<T, float>) {
    return hn::LoadU(Floats{}, values);
  } else if constexpr (std::is_same_v<T, Bfloat16>) {
    const auto halves = hn::LoadU(hn::Rebind<std::uint16_t, Floats>{}, &values->bits);
    return hn::BitCast(Floats{}, hn::ShiftLeft<16>(hn::PromoteTo(Words{}, halves)));
  } else if constexpr (std::is_same_v<T, double>) {
    const hn::Repartition<double, Floats> wide;
    const hn::Half<Floats> half;
    return hn::Combine(Floats{}, hn::DemoteTo(half, hn::LoadU(wide, values + kWidth / 2)),
                       hn::DemoteTo(half, hn::LoadU(wide, values)));
  } else {
    return hn::ConvertTo(Floats{},
                         hn::PromoteTo(Words{}, hn::LoadU(hn::Rebind<T, Floats>{}, values)));
  }
}

/// Writes the sum of each column's magnitudes, infinities and NaN like any other.
template <class T>
HWY_INLINE std::size_t sum_vectors(const T* values, std::size_t size, float* sums,
                                   std::uint32_t& zeros) {
  constexpr std::size_t kVectors = kSumColumns / kWidth;
  const std::size_t whole = size - size % kSumColumns;
  hn::Vec<Floats> columns[kVectors];
  HWY_UNROLL(32)
  for (auto& column : columns) column = hn::Zero(Floats{});
  auto others = hn::Zero(Words{});
  for (std::size_t at = 0; at < whole; at += kSumColumns) {
    auto own = hn::Zero(Words{});
    HWY_UNROLL(32)
    for (std::size_t i = 0; i < kVectors; ++i) {
      const auto magnitude = hn::Abs(load_floats(values + at + i * kWidth));
      columns[i] = hn::Add(columns[i], magnitude);
      own = hn::Add(own, hn::Min(hn::BitCast(Words{}, magnitude), hn::Set(Words{}, 1)));
    }
    others = hn::Add(others, own);
  }
  HWY_UNROLL(32)
  for (std::size_t i = 0; i < kVectors; ++i) hn::StoreU(columns[i], Floats{}, sums + i * kWidth);
  zeros = static_cast<std::uint32_t>(whole) -
          static_cast<std::uint32_t>(hn::GetLane(hn::SumOfLanes(Words{}, others)));
  return whole;
}

/// Sums the part of each byte's magnitude that lies between `low` and `high`, for two such bands.
HWY_INLINE std::size_t sum_byte_vectors(const std::int8_t* bytes, std::size_t size,
                                        const auto& bands, auto& sums) {
  const hn::Repartition<std::uint64_t, D> wide;
  const std::size_t whole = size - size % kLanes;
  hn::Vec<decltype(wide)> own[]{hn::Zero(wide), hn::Zero(wide)};
  for (std::size_t at = 0; at < whole; at += kLanes) {
    const Costs magnitudes = hn::BitCast(Unsigned{}, hn::Abs(hn::LoadU(D{}, bytes + at)));
    HWY_UNROLL(2)
    for (std::size_t i = 0; i < 2; ++i) {
      const Costs capped = hn::Min(magnitudes, hn::Set(Unsigned{}, bands[i].high));
      own[i] =
          hn::Add(own[i], hn::SumsOf8(hn::SaturatedSub(capped, hn::Set(Unsigned{}, bands[i].low))));
    }
  }
  for (std::size_t i = 0; i < 2; ++i)
    sums[i] = static_cast<std::uint32_t>(hn::GetLane(hn::SumOfLanes(wide, own[i])));
  return whole;
}

template <bool kMayOverflow, class T>
HWY_INLINE std::size_t scale_vectors(const T* values, std::size_t size, float scale,
                                     std::int8_t* levels) {
  const auto scaled = [&](std::size_t at) HWY_ATTR {
    const auto product = hn::Mul(load_floats(values + at), hn::Set(Floats{}, scale));
    return kMayOverflow ? hn::Clamp(product, hn::Set(Floats{}, -kChannelLimit),
                                    hn::Set(Floats{}, kChannelLimit))
                        : product;
  };
  const std::size_t whole = size - size % kLanes;
  for (std::size_t at = 0; at < whole; at += kLanes) {
    const V rounded = round_to_bytes(scaled(at), scaled(at + kWidth), scaled(at + 2 * kWidth),
                                     scaled(at + 3 * kWidth));
    hn::StoreU(hn::Max(rounded, hn::Set(D{}, -kChannelLimit)), D{}, levels + at);
  }
  return whole;
}

}  // namespace warpcomb::turbo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
