// One chunk of a Column, in any of its layouts.
#pragma once

#include <cstring>
#include <memory>

#include "core/range.hpp"
#include "warpcomb/match/columns.hpp"

namespace warpcomb::match {

class Column::Chunk {
 public:
  Chunk(const ArrowSchema& schema, const ArrowArray& array);
  explicit Chunk(std::span<const std::string_view> strings)
      : size(strings.size()),
        may_have_nulls(true),
        layout_(Layout::pointers),
        entries_(strings.data()) {}

  /// data() is null for a null, and for no other.
  [[nodiscard]] std::string_view operator[](std::size_t row) const;

  /// The row after about so many bytes, from `first` on. It takes at least one.
  [[nodiscard]] std::size_t row_after(std::size_t first, std::size_t bytes) const;

  struct Scratch {
    std::vector<std::uint64_t> offsets;
    std::string letters;
  };
  /// The rows as records. Those that do not lie end to end are gathered, and a null may have bytes.
  [[nodiscard]] Text text(Range rows, Scratch& scratch) const;

  std::size_t size;
  bool may_have_nulls;
  std::uint64_t first_row = 0;  ///< In the column.

 private:
  enum class Layout { offsets, views, indices, pointers, nulls };

  template <class T>
  static T read_as(const void* array, std::size_t i) {
    T value;
    std::memcpy(&value, static_cast<const char*>(array) + i * sizeof value, sizeof value);
    return value;
  }

  /// An offset, or an index into the dictionary.
  [[nodiscard]] std::uint64_t number(std::size_t row) const;
  [[nodiscard]] std::string_view view(std::size_t row) const;

  [[nodiscard]] std::string_view look_up(std::uint64_t index) const;

  Layout layout_ = Layout::offsets;
  unsigned width_ = 0;       // Of a number, in bytes.
  std::size_t skipped_ = 0;  // Rows before a slice.
  const std::uint8_t* validity_ = nullptr;
  const void* entries_ = nullptr;
  const void* const* data_ = nullptr;
  std::shared_ptr<const Chunk> dictionary_;
};

inline std::uint64_t Column::Chunk::number(std::size_t row) const {
  row += skipped_;
  return width_ == 8   ? read_as<std::uint64_t>(entries_, row)
         : width_ == 4 ? read_as<std::uint32_t>(entries_, row)
         : width_ == 2 ? read_as<std::uint16_t>(entries_, row)
                       : read_as<std::uint8_t>(entries_, row);
}

// A view is a length, and then the string itself, or its first bytes, its buffer and its offset.
inline std::string_view Column::Chunk::view(std::size_t row) const {
  constexpr std::uint32_t kLongestInline = 12;
  const char* own = static_cast<const char*>(entries_) + 16 * (skipped_ + row);
  const auto length = read_as<std::uint32_t>(own, 0);
  if (length <= kLongestInline) return {own + 4, length};
  return {static_cast<const char*>(data_[read_as<std::uint32_t>(own, 2)]) +
              read_as<std::uint32_t>(own, 3),
          length};
}

inline std::string_view Column::Chunk::operator[](std::size_t row) const {
  const std::size_t bit = skipped_ + row;
  if (layout_ == Layout::nulls ||
      (validity_ != nullptr && (validity_[bit / 8] >> bit % 8 & 1) == 0))
    return {};
  if (layout_ == Layout::views) return view(row);
  if (layout_ == Layout::pointers) return read_as<std::string_view>(entries_, row);
  const std::uint64_t first = number(row);
  if (layout_ == Layout::indices) return look_up(first);
  const std::uint64_t length = number(row + 1) - first;
  return {length == 0 ? "" : static_cast<const char*>(data_[0]) + first, length};
}

}  // namespace warpcomb::match
