// Hits and sites as a GPU hands them to the host: aligned, in order, and ready to copy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "core/host_device.hpp"

namespace warpcomb::approx {

/// In memory it is followed by its CIGAR, and then by its text if that is wanted.
struct Aligned {
  std::uint64_t start;   ///< In the batch.
  std::uint64_t record;  ///< Likewise.
  std::uint32_t query : 24;
  std::uint32_t length : 8;
  std::uint8_t cigar_size;
  std::uint8_t distance;
  std::uint8_t insertions;  ///< These two are counted for sites only.
  std::uint8_t deletions;

  [[nodiscard]] WARPCOMB_HOST_DEVICE char* characters() {
    return reinterpret_cast<char*>(this + 1);
  }
  [[nodiscard]] std::string_view cigar() const {
    return {reinterpret_cast<const char*>(this + 1), cigar_size};
  }
  [[nodiscard]] std::string_view text() const { return {cigar().end(), length}; }
};

/// Records of one size, end to end.
struct AlignedRun {
  /// The size of a record that has room for so many characters.
  static constexpr std::size_t stride_for(std::size_t characters) {
    return round_up(sizeof(Aligned) + characters, alignof(Aligned));
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE Aligned& operator[](std::size_t i) const {
    return *reinterpret_cast<Aligned*>(bytes + i * stride);
  }

  std::byte* bytes;
  std::size_t stride;
  std::size_t count;
};

/// A run lasts until the call returns.
using AlignedSink = std::function<void(const AlignedRun&)>;

}  // namespace warpcomb::approx
