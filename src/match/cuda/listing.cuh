// From a start's slot to its matches.
#pragma once

#include "match/cuda/kernels.hpp"

namespace warpcomb::match::cuda {

/// The record that holds a position, counted from the first of `records`.
struct RecordAt {
  RecordAt() = default;
  __device__ RecordAt(const Records& records, std::uint64_t position) : extent(records.extent) {
    for (std::uint64_t high = records.cut_count; number < high;) {
      const std::uint64_t middle = (number + high) / 2;
      const std::uint64_t cut = records.cuts[middle];
      if (cut <= position) {
        number = middle + 1;
        extent.begin = cut;
      } else {
        high = middle;
        extent.end = cut;
      }
    }
  }

  /// `at` counts in the piece, and must be in this record.
  [[nodiscard]] __device__ Site site(const Piece& piece, const Records& records,
                                     std::int64_t at) const {
    const std::uint64_t position = records.origin + at;
    return {piece.text + at, extent.end - position,
            position - extent.begin + (number == 0 ? records.skipped : 0)};
  }

  std::uint64_t number = 0;
  Range extent;
};

__device__ __forceinline__ std::uint32_t word_in(const Piece& piece, std::uint32_t slot) {
  const std::uint32_t label = slot / kSegment;
  return piece.word_of_label == nullptr ? label : piece.word_of_label[label];
}

}  // namespace warpcomb::match::cuda
