// What a GPU makes of the matches in a column that it holds. In cuda/rows.cu.
#pragma once

#include "core/range.hpp"
#include "warpcomb/match/device_columns.hpp"

namespace warpcomb::match {

/// The bytes that the rows cover. Throws unless the offsets lie within the bytes, in order.
Range check_rows(Context& context, const DeviceColumn& column);

// The matches are on the column's GPU.
/// Sets each match's row to 1.
void mark_rows(Context& context, std::span<const Match> matches, Span<std::uint8_t> found);
DeviceStringLists extract_matches(Context& context, const DeviceColumn& column,
                                  std::span<const Match> matches);
DeviceStrings replace_matches(Context& context, const DeviceColumn& column, Range covered,
                              std::span<const Match> matches,
                              std::span<const std::string> replacements);

}  // namespace warpcomb::match
