// A dictionary's searches of a column of strings in a GPU's memory. The answers stay there, and
// mean what those in columns.hpp do.
#pragma once

#include "warpcomb/device_array.hpp"
#include "warpcomb/match.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::match {

/// Borrowed strings. Row i is bytes [offsets[i], offsets[i + 1]). Both arrays are on one GPU. The
/// offsets are one more than the rows, and ascend within the bytes.
struct DeviceColumn {
  Bytes bytes;
  Span<const std::int64_t> offsets;
};

/// Strings in a GPU's memory: string i is bytes [offsets[i], offsets[i + 1]).
struct DeviceStrings {
  DeviceArray<std::uint8_t> bytes;
  DeviceArray<std::int64_t> offsets;
};

/// A list of strings for each row. Row i has the strings [firsts[i], firsts[i + 1]).
struct DeviceStringLists {
  DeviceArray<std::int64_t> firsts;
  DeviceStrings strings;
};

/// Finds the matches in a column, and leaves them on its GPU.
/// @param context The threads and the device to compute with.
/// @param dictionary The patterns.
/// @param column The rows to search.
/// @param[in,out] matches Gets the matches, in place of those that it held. Match::record is the
///   row.
/// @throws Error If the column is not as DeviceColumn describes.
void search(Context& context, const Dictionary& dictionary, const DeviceColumn& column,
            DeviceMatches& matches);

/// Brings the matches to the host, a bounded number at a time.
/// @param context The threads and the device to compute with.
/// @param dictionary The patterns.
/// @param column The rows to search.
/// @param sink Receives the matches. Match::record is the row.
/// @throws Error If the column is not as DeviceColumn describes.
void search(Context& context, const Dictionary& dictionary, const DeviceColumn& column,
            const MatchSink& sink);

/// Tells which rows have a match.
/// @param context The threads and the device to compute with.
/// @param dictionary The patterns.
/// @param column The rows to search.
/// @param[out] found An element for each row, on the same GPU: 1 if it has a match, or else 0.
/// @throws Error If the column is not as DeviceColumn describes, or `found` has another size or
///   place.
void contains(Context& context, const Dictionary& dictionary, const DeviceColumn& column,
              Span<std::uint8_t> found);

/// Copies out the text of each match.
/// @param context The threads and the device to compute with.
/// @param dictionary The patterns.
/// @param column The rows to search.
/// @return For each row, the texts of its matches, on the same GPU.
/// @throws Error If the column is not as DeviceColumn describes.
[[nodiscard]] DeviceStringLists extract(Context& context, const Dictionary& dictionary,
                                        const DeviceColumn& column);

/// Replaces the matches in each row, as a Replacer does.
/// @param context The threads and the device to compute with.
/// @param dictionary The patterns.
/// @param column The rows to search.
/// @param replacements One, or one for each pattern.
/// @return A string for each row, on the same GPU.
/// @throws Error If the column is not as DeviceColumn describes, or there is another number of
///   replacements.
[[nodiscard]] DeviceStrings replace(Context& context, const Dictionary& dictionary,
                                    const DeviceColumn& column,
                                    std::span<const std::string> replacements);

}  // namespace warpcomb::match
WARPCOMB_END_EXPORTS
