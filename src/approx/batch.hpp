#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "approx/windows.hpp"
#include "warpcomb/context.hpp"

namespace warpcomb::approx {

class SlicedText;

/// Records that are in memory together: a whole text, or a stream's buffer.
struct Batch {
  Bytes letters;
  std::span<const std::uint64_t> offsets;  ///< One more than there are records.
  Range ends;                              ///< The ends to report.
  std::uint64_t first_record = 0;          ///< The number of record 0 in the whole text.
  std::uint64_t skipped = 0;               ///< Letters of record 0 that came before the batch.
  std::string_view labels{};
  std::span<const std::size_t> label_offsets{};  ///< Empty: the records have no labels.
  SlicedText* sliced = nullptr;                  ///< Where a resident text keeps its bit planes.

  [[nodiscard]] std::size_t records() const { return offsets.size() - 1; }

  /// The first record that has an end at `position` or later.
  [[nodiscard]] std::size_t record_at(std::uint64_t position) const {
    const auto stops = offsets.subspan(1);
    return static_cast<std::size_t>(std::ranges::lower_bound(stops, position) - stops.begin());
  }

  [[nodiscard]] std::uint64_t within_record(std::size_t record, std::uint64_t position) const {
    return position - offsets[record] + (record == 0 ? skipped : 0);
  }

  /// Some of the records, at the same positions.
  [[nodiscard]] Batch part(std::size_t first, std::size_t count) const {
    Batch some = *this;
    some.offsets = offsets.subspan(first, count + 1);
    some.first_record += first;
    if (first != 0) some.skipped = 0;
    if (!label_offsets.empty()) some.label_offsets = label_offsets.subspan(first, count + 1);
    return some;
  }

  [[nodiscard]] std::string_view label(std::size_t record) const {
    if (label_offsets.empty()) return {};
    return labels.substr(label_offsets[record], label_offsets[record + 1] - label_offsets[record]);
  }
};

/// The letters of a batch that the host can read: all of them, or stretches fetched from the GPU.
struct Excerpts {
  struct Stretch {
    std::uint64_t begin = 0;
    std::uint64_t size = 0;
    std::uint64_t copy = 0;  ///< Its offset from `letters`.
  };

  const std::uint8_t* letters = nullptr;
  std::vector<Stretch> stretches;  ///< Ascending and disjoint.

  /// The fewest stretches that hold `needs`, which are ranges of letters with query 0.
  static std::vector<Stretch> covering(std::vector<Window> needs, std::uint64_t text_size) {
    normalize(needs, {0, text_size});
    std::vector<Stretch> stretches;
    std::uint64_t copied = 0;
    for (const Window& need : needs) {
      stretches.push_back({need.begin, need.end - need.begin, copied});
      copied += need.end - need.begin;
    }
    if (stretches.empty()) stretches.emplace_back();
    return stretches;
  }

  /// `range` must be empty, or lie within one stretch.
  [[nodiscard]] std::span<const std::uint8_t> operator[](Range range) const {
    if (range.size() == 0) return {};
    const Stretch& stretch =
        *(std::ranges::upper_bound(stretches, range.begin, {}, &Stretch::begin) - 1);
    return {letters + stretch.copy + (range.begin - stretch.begin), range.size()};
  }
};

}  // namespace warpcomb::approx
