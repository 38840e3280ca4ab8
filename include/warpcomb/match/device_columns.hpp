// A dictionary's searches of a column of strings in a GPU's memory. The answers stay there, and
// mean what those in columns.hpp do.
#pragma once

#include "warpcomb/device_array.hpp"
#include "warpcomb/match.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::match {

/// Row i is bytes [offsets[i], offsets[i + 1]). Both arrays are on one GPU.
struct DeviceColumn {
  Bytes bytes;
  Span<const std::int64_t> offsets;
};

struct DeviceStrings {
  DeviceArray<std::uint8_t> bytes;
  DeviceArray<std::int64_t> offsets;
};

/// Row i has the strings [firsts[i], firsts[i + 1]).
struct DeviceStringLists {
  DeviceArray<std::int64_t> firsts;
  DeviceStrings strings;
};

void search(Context& context, const Dictionary& dictionary, const DeviceColumn& column,
            DeviceMatches& matches);
/// Brings the matches to the host, a bounded number at a time.
void search(Context& context, const Dictionary& dictionary, const DeviceColumn& column,
            const MatchSink& sink);
/// `found` is on the same GPU, and has an element for each row.
void contains(Context& context, const Dictionary& dictionary, const DeviceColumn& column,
              Span<std::uint8_t> found);
[[nodiscard]] DeviceStringLists extract(Context& context, const Dictionary& dictionary,
                                        const DeviceColumn& column);
[[nodiscard]] DeviceStrings replace(Context& context, const Dictionary& dictionary,
                                    const DeviceColumn& column,
                                    std::span<const std::string> replacements);

}  // namespace warpcomb::match
WARPCOMB_END_EXPORTS
