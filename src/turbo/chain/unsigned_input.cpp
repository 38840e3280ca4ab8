#include "turbo/chain/unsigned_input.hpp"

#include <algorithm>
#include <cmath>

#include "turbo/common/soft.hpp"

namespace warpcomb::turbo {
namespace {

/// Rate matching sends a stream by columns of 32, so a frame's erasures repeat at that distance.
constexpr std::size_t kInterleaverColumns = 32;
/// A column is broken where a transmission begins and ends, in both parity streams.
constexpr std::size_t kSwingsOfErasures = 4;
/// The bits of a QAM symbol differ in strength, and repeat at this distance for up to 1024QAM.
constexpr std::size_t kSymbolPeriod = 120;

constexpr std::string_view kBits = "plain bits, but soft bits have a sign: give 1 - 2 * bits";
constexpr std::string_view kLevels =
    "probabilities or unsigned levels, but soft bits have a sign: give log((1 - p) / p), or "
    "subtract the middle level";
constexpr std::string_view kText =
    "text, but soft bits are binary numbers with a sign: for digits, give 1 - 2 * bits";
constexpr std::string_view kNumerals = "0123456789 \t\r\n,;.+-e[]";

template <class T>
bool is_text(std::span<const T> codes) {
  const auto is_numeral = [&](T code) {
    return code > 0 && code < 127 && static_cast<T>(static_cast<char>(code)) == code &&
           kNumerals.find(static_cast<char>(code)) != std::string_view::npos;
  };
  return std::ranges::all_of(codes, is_numeral) &&
         std::ranges::count(codes, codes[0]) != std::ssize(codes);
}

/// The pairs of values, `lag` apart in a stream, that differ by more than `height`.
template <class T>
std::size_t count_swings(std::span<const T> values, std::size_t streams, std::size_t lag,
                         double height) {
  const std::size_t stream = values.size() / streams;
  std::size_t swings = 0;
  for (std::size_t first = 0; first < values.size(); first += stream) {
    for (std::size_t i = first + lag; i < first + stream; ++i)
      swings += std::abs(static_cast<double>(values[i]) - values[i - lag]) > height ? 1 : 0;
  }
  return swings;
}

/// The same at the lag where soft bits are most alike.
template <class T>
std::size_t count_swings(std::span<const T> values, Arrangement arrangement, double height) {
  if (arrangement == Arrangement::streams)
    return count_swings(values, 3, kInterleaverColumns, height);
  if (arrangement == Arrangement::triplets)
    return count_swings(values, 1, 3 * kInterleaverColumns, height);
  const std::size_t adjacent = count_swings(values, 1, 1, height);
  if (values.size() < 2 * kSymbolPeriod) return adjacent;
  return std::min(adjacent, count_swings(values, 1, kSymbolPeriod, height));
}

/// Whether the values lie around the middle of a range in which that middle means "unknown": 1/2
/// for probabilities, and a power of two for offset binary. As data has as many ones as zeros, so
/// would they.
template <class T>
bool is_centred_in_range(std::span<const T> values, double top) {
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  double variance = 0;
  for (const T value : values) mean += value / count;
  for (const T value : values) variance += (value - mean) * (value - mean) / count;
  const double error = 4 * std::sqrt(variance / count);
  if (top <= 1) return variance > 1e-12 && std::abs(mean - 0.5) <= error;
  const double middle = std::exp2(std::round(std::log2(std::max(mean, 1.))));
  return std::ranges::all_of(values, [](T value) { return std::round(value) == value; }) &&
         top < 2 * middle && std::abs(mean - (middle - 0.25)) <= error + 0.25 &&
         std::sqrt(variance) > middle / 6;
}

template <class T>
std::optional<std::string_view> diagnose(std::span<const T> values, Arrangement arrangement) {
  if (is_text(values) ||
      is_text(std::span(reinterpret_cast<const std::int8_t*>(values.data()), values.size_bytes())))
    return kText;
  const auto extremes = std::ranges::minmax(values);
  const double low = extremes.min;
  const double high = extremes.max;
  const double top = std::max(high, -low);
  const double bottom = std::max(low, -high);

  // Where the range is known, a few swings are proof: a payload of ones has few zeros in its code.
  const std::size_t few = std::max(kSwingsOfErasures, values.size() / 256);
  if (std::ranges::all_of(values, [&](T value) { return value == low || value == high; })) {
    if (count_swings(values, arrangement, (high - low) / 2) <= few) return std::nullopt;
    return bottom > 0 && top < 1 ? kLevels : kBits;
  }
  if (is_centred_in_range(values, top)) return kLevels;
  if (bottom > top / 2) return std::nullopt;
  // Noise alone makes a tenth of the neighbours swing, when it is as strong as one sign allows.
  const std::size_t many = values.size() / 8 + static_cast<std::size_t>(std::sqrt(values.size()));
  if ((top <= 1 && count_swings(values, arrangement, 0.5) > few) ||
      (bottom <= top / 16 && count_swings(values, arrangement, top / 2) > many))
    return kLevels;
  return std::nullopt;
}

}  // namespace

std::optional<std::string_view> diagnose_start(std::string_view bytes) {
  constexpr std::size_t kMinBytes = 32;
#pragma GCC unroll 3  // The comparisons then need no calls.
  for (const std::string_view mark : {"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}) {
    if (bytes.size() >= kMinBytes && bytes.starts_with(mark) &&
        std::ranges::all_of(bytes.substr(mark.size()), [](char byte) {
          return byte == '\0' || kNumerals.find(byte) != std::string_view::npos;
        }))
      return kText;
  }
  return std::nullopt;
}

std::optional<std::string_view> diagnose_unsigned(const SoftBits& soft, std::size_t first,
                                                  std::size_t size, Arrangement arrangement) {
  return with_values(soft, [&](const auto* values) {
    return diagnose(std::span(values + first, size), arrangement);
  });
}

}  // namespace warpcomb::turbo
