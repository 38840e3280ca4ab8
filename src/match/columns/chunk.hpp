// One chunk of a Column, in any of its layouts.
#pragma once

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

  /// An offset, or an index into the dictionary.
  [[nodiscard]] std::uint64_t number(std::size_t row) const;
  [[nodiscard]] std::string_view view(std::size_t row) const;

  Layout layout_ = Layout::offsets;
  unsigned width_ = 0;       // Of a number, in bytes.
  std::size_t skipped_ = 0;  // Rows before a slice.
  const std::uint8_t* validity_ = nullptr;
  const void* entries_ = nullptr;
  const void* const* data_ = nullptr;
  std::shared_ptr<const Chunk> dictionary_;
};

}  // namespace warpcomb::match
