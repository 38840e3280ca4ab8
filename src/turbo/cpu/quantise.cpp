// Between a frame's soft bits and the decoder's levels, on the CPU: see common/soft.hpp.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "turbo/cpu/decoder.hpp"
#include "turbo/cpu/harq.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "turbo/cpu/quantise.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

#include "turbo/cpu/soft-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::turbo::HWY_NAMESPACE {

struct Band {
  std::uint8_t low;
  std::uint8_t high;
};

/// For each band, the sum of the part of each byte's magnitude that lies in it. One pass for two
/// costs little more than for one.
HWY_INLINE std::array<std::uint32_t, 2> sum_between(const std::int8_t* bytes, std::size_t size,
                                                    std::array<Band, 2> bands) {
  std::array<std::uint32_t, 2> sums{};
  for (std::size_t at = sum_byte_vectors(bytes, size, bands, sums); at < size; ++at) {
    for (std::size_t i = 0; i < 2; ++i)
      sums[i] += std::clamp<int>(std::abs(bytes[at]), bands[i].low, bands[i].high) - bands[i].low;
  }
  return sums;
}

/// A magnitude has 1 in it if it is at least `level`.
constexpr Band from(std::uint32_t level) {
  return {static_cast<std::uint8_t>(level - 1), static_cast<std::uint8_t>(level)};
}

HWY_INLINE float add_columns(std::array<float, kSumColumns>& sums) {
#pragma GCC unroll 7
  for (std::size_t half = kSumColumns / 2; half != 0; half /= 2) {
    for (std::size_t i = 0; i < half; ++i) sums[i] += sums[i + half];
  }
  return sums[0];
}

/// For a frame that may hold infinities or NaN.
template <class T>
FrameStats frame_stats_with_infinities(const T* values, std::size_t size) {
  FrameStats stats;
  std::array<float, kSumColumns> sums{};
  std::uint32_t largest = 0;
  for (std::size_t row = 0; row < size; row += kSumColumns) {
    const std::size_t width = std::min<std::size_t>(kSumColumns, size - row);
    for (std::size_t i = 0; i < width; ++i) {
      const std::uint32_t magnitude = magnitude_bits(static_cast<float>(values[row + i]));
      const std::uint32_t mask = is_ordinary(magnitude) ? ~0U : 0;
      sums[i] += same_bits<float>(magnitude & mask);
      stats.ordinary -= mask;
      stats.infinite += magnitude == kInfinityBits ? 1 : 0;
      largest = std::max(largest, magnitude);
    }
  }
  stats.sum = add_columns(sums);
  stats.has_nan = largest > kInfinityBits;
  return stats;
}

template <class T>
FrameStats frame_stats(const T* values, std::size_t size) {
  if constexpr (sizeof(T) == 1) {  // These sums are exact in any order.
    const auto [sum, count] = sum_between(values, size, {Band{0, UINT8_MAX}, from(1)});
    return {static_cast<float>(sum), count};
  }
  std::array<float, kSumColumns> sums;
  std::uint32_t zeros = 0;
  for (std::size_t row = sum_vectors(values, size, sums.data(), zeros); row < size;
       row += kSumColumns) {
    for (std::size_t i = 0, width = std::min<std::size_t>(kSumColumns, size - row); i < width;
         ++i) {
      const std::uint32_t magnitude = magnitude_bits(static_cast<float>(values[row + i]));
      sums[i] += same_bits<float>(magnitude);
      zeros += magnitude == 0 ? 1 : 0;
    }
  }
  const float sum = add_columns(sums);
  return std::isfinite(sum) ? FrameStats{sum, static_cast<std::uint32_t>(size) - zeros}
                            : frame_stats_with_infinities(values, size);
}

/// `may_overflow` says that a product can be beyond 2^31.
template <class T>
void scale_values(const T* values, std::size_t size, float scale, bool may_overflow,
                  std::int8_t* levels) {
  for (std::size_t i = may_overflow ? scale_vectors<true>(values, size, scale, levels)
                                    : scale_vectors<false>(values, size, scale, levels);
       i < size; ++i) {
    levels[i] = static_cast<std::int8_t>(to_level(static_cast<float>(values[i]) * scale));
  }
}

/// fit_scale(), where write(scale) makes the `levels`, of which only the first `size` can be other
/// than zero.
template <class Real, class Write>
HWY_INLINE Scaling fit_levels(std::uint32_t k, std::uint32_t received, Real scale,
                              const std::int8_t* levels, std::size_t size, const Write& write) {
  const auto count_from = [&](std::uint32_t level, Part part) HWY_ATTR {
    return sum_between(levels, part == Part::all ? size : k, {from(level), Band{}})[0];
  };
  const auto fill = [&](Real factor) HWY_ATTR {
    write(factor);
    const auto [from_two, from_pivot] = sum_between(levels, size, {from(2), from(kMinPivot)});
    return Spread{from_two, from_pivot};
  };
  return fit_scale(k, received, scale, fill, count_from);
}

template <class T>
Scaling quantise_in_doubles(const T* values, std::uint32_t k, double sign, std::int8_t* levels) {
  std::uint32_t received = 0;
  double largest = 0;
  for (const double value : std::span(values, frame_size(k))) {
    received += value != 0 ? 1 : 0;
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return fit_levels(
      k, received, sign * scale_by_largest(largest), levels, frame_size(k), [&](double scale) {
        for (std::size_t i = 0; i < frame_size(k); ++i)
          levels[i] = static_cast<std::int8_t>(to_level(static_cast<float>(values[i] * scale)));
      });
}

template <class T>
Scaling quantise_values(const T* values, const Frame& frame, std::int8_t* levels, double* spare) {
  const std::size_t size = std::min(frame.extent, frame_size(frame.k));
  std::fill(levels + size, levels + frame_size(frame.k), 0);
  if (frame.storage == Storage::triplets) {
    T* HWY_RESTRICT streams = reinterpret_cast<T*>(spare);
    for (std::size_t i = 0; i < size / 3; ++i) {
      for (std::size_t stream = 0; stream < 3; ++stream) {
        streams[stream * (size / 3) + i] = values[3 * i + stream];
      }
    }
    values = streams;
  }
  const FrameStats stats = frame_stats(values, size);
  if (stats.has_nan) return {.has_nan = true};
  const float sign = frame.soft.positive_is_one ? -1 : 1;
  const float first = sign * scale_by_mean(frame.k, stats);
  if (first == 0) return quantise_in_doubles(values, frame.k, sign, levels);
  // No finite value exceeds the frame's sum, so at first only an infinity can overflow.
  return fit_levels(
      frame.k, stats.ordinary + stats.infinite, first, levels, size, [&](float scale) HWY_ATTR {
        scale_values(values, size, scale, stats.infinite != 0 || scale != first, levels);
      });
}

void write_soft(const Frame& frame, const std::int8_t* HWY_RESTRICT posterior, float unit,
                float* HWY_RESTRICT to) {
  with_frames(frame.soft, frame.storage, [=](const auto* values) HWY_ATTR {
    const auto write = [=, own = values + frame.offset](auto place) HWY_ATTR {
      for (std::size_t i = 0, k = frame.k; i < k; ++i)
        to[i] = soft_output(posterior[i], unit, static_cast<float>(own[place(i)]));
    };
    if (frame.storage == Storage::streams) return write(std::identity{});
    const Locator locate(frame.k, frame.storage);
    write([locate](std::size_t i) { return locate(0, static_cast<std::uint32_t>(i)); });
  });
}

Scaling quantise_frame(const Frame& frame, std::int8_t* levels, double* spare) {
  return with_frames(frame.soft, frame.storage, [&](const auto* values) {
    return quantise_values(values + frame.offset, frame, levels, spare);
  });
}

}  // namespace warpcomb::turbo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::turbo {

HWY_EXPORT(quantise_frame);
HWY_EXPORT(write_soft);

Scaling quantise(const Frame& frame, std::int8_t* levels, std::vector<double>& spare) {
  spare.resize(std::max(spare.size(), frame_size(frame.k) + kCircularMargin));
  if (frame.storage != Storage::circular)
    return HWY_DYNAMIC_DISPATCH(quantise_frame)(frame, levels, spare.data());
  // The scale does not depend on the order, and bytes are the cheapest to transpose.
  auto* circular = reinterpret_cast<std::int8_t*>(spare.data()) + kCircularMargin;
  const Scaling scaling = HWY_DYNAMIC_DISPATCH(quantise_frame)(frame, circular, nullptr);
  deinterleave(circular, frame.k, levels);
  return scaling;
}

void write_soft_output(const Frame& frame, const std::int8_t* posterior, const Scaling& scaling,
                       float* to) {
  HWY_DYNAMIC_DISPATCH(write_soft)(frame, posterior, static_cast<float>(scaling.unit), to);
}

}  // namespace warpcomb::turbo
#endif
