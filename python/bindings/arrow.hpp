// Columns in and out, by Arrow's PyCapsule interface or as lists.
#pragma once

#include <deque>

#include "bindings.hpp"
#include "warpcomb/match/columns.hpp"

namespace warpcomb::python {

/// A caller's column, which this keeps alive.
class BorrowedColumn {
 public:
  /// Takes anything with __arrow_c_stream__ or __arrow_c_array__; or a tuple of str or of bytes, in
  /// which None, NaN and pandas' NA are nulls.
  explicit BorrowedColumn(nb::handle given);

  /// The strings that are not null, end to end; their offsets; and if there are nulls, their rows.
  [[nodiscard]] nb::tuple lay_out() const;

  match::Column column;
  /// False for binaries; nothing if a tuple has only nulls.
  std::optional<bool> is_text;

 private:
  template <class Arrow>
  struct Owned {
    Owned() = default;
    Owned(const Owned&) = delete;
    ~Owned() {
      if (value.release != nullptr) value.release(&value);
    }
    Arrow value{};
  };

  void read_stream(ArrowArrayStream& stream);
  void read_tuple(nb::handle strings);
  void note_type(const ArrowSchema& schema);

  nb::list kept_;
  std::deque<Owned<ArrowArray>> arrays_;
  std::vector<std::string_view> views_;
};

/// An array of booleans, of large strings or binaries, or of large lists of those.
struct ArrowResult {
  static ArrowResult of(std::span<const std::uint8_t> flags, const BorrowedColumn& source);
  static ArrowResult of(match::Strings strings, const BorrowedColumn& source);
  static ArrowResult of(match::StringLists lists, const BorrowedColumn& source);

  /// The capsules of a schema and an array, which share this one's memory.
  [[nodiscard]] nb::tuple to_capsules() const;
  [[nodiscard]] nb::list to_list() const;
  /// The bitmap of those that are not null, which may be empty; and that of booleans.
  [[nodiscard]] nb::tuple bitmaps() const;

  struct Data;
  std::shared_ptr<const Data> data;
};

}  // namespace warpcomb::python
