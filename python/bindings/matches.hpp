// Matches as an array, and a text as a column on a GPU.
#pragma once

#include "bindings.hpp"
#include "warpcomb/match/device_columns.hpp"

namespace warpcomb::python {

using match::Match;

// Python sees a Match as three 64-bit words: record, start, and length + pattern * 2^32.
inline constexpr std::size_t kWords = 3;
static_assert(sizeof(Match) == kWords * sizeof(std::int64_t));

inline bool has_device_offsets(const AnyText& view) { return view.device_offsets.size != 0; }
inline match::DeviceColumn column_of(const AnyText& view) {
  return {view.text.letters, view.device_offsets};
}

inline auto to_numpy(std::vector<Match> matches) {
  matches.reserve(1);  // NumPy wants an address even for nothing.
  Match* data = matches.data();
  const std::size_t size = matches.size();
  return nb::ndarray<nb::numpy, std::int64_t>(data, {size, kWords}, owning(std::move(matches)));
}

}  // namespace warpcomb::python
