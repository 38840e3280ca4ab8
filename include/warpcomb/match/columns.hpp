// A dictionary's searches of a column of strings in host memory. Each row is a record, and a null
// has no matches. They run on the CPU's threads, unless the context names a GPU.
#pragma once

#include "warpcomb/match.hpp"
#include "warpcomb/match/arrow.h"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::match {

/// Chunks of strings. It borrows them, and copies nothing.
class Column {
 public:
  /// Makes a column without rows.
  Column();
  ~Column();
  Column(Column&&) noexcept;

  /// Adds the rows of an Arrow array.
  /// @param schema Strings or binaries, with offsets of either size or as views; a dictionary of
  ///   those; or the null type. It need not outlive the call.
  /// @param array It must not be released while the column is in use.
  /// @throws Error If it is of another type.
  void append(const ArrowSchema& schema, const ArrowArray& array);

  /// Adds a row for each string.
  /// @param strings The views and their bytes must outlive the column. A view whose data() is null
  ///   is a null.
  void append(std::span<const std::string_view> strings);

  /// @return The number of rows.
  [[nodiscard]] std::uint64_t size() const;
  /// @return Arrow's bitmap, in which a null's bit is clear; or nothing if there is no null.
  [[nodiscard]] std::vector<std::uint8_t> validity() const;

  /// For warpcomb's own modules.
  class Chunk;
  /// For warpcomb's own modules.
  [[nodiscard]] const std::vector<Chunk>& chunks() const { return chunks_; }

 private:
  std::vector<Chunk> chunks_;
};

/// As Arrow's large strings: string i is bytes [offsets[i], offsets[i + 1]).
struct Strings {
  /// Gives one string.
  /// @param i Below `offsets.size() - 1`. It is not checked.
  /// @return A view of `bytes`.
  [[nodiscard]] std::string_view operator[](std::size_t i) const {
    return {bytes.get() + offsets[i], bytes.get() + offsets[i + 1]};
  }

  std::vector<std::int64_t> offsets;
  std::shared_ptr<char> bytes;
};

/// A list of strings for each row. Row i has the strings [firsts[i], firsts[i + 1]).
struct StringLists {
  std::vector<std::int64_t> firsts;
  Strings strings;
};

/// What a Match's start and length count.
enum class Unit { bytes, characters };

/// Finds the matches in a column.
/// @param context The threads and the device to compute with.
/// @param dictionary The patterns.
/// @param column The rows to search.
/// @param unit What each match's start and length count.
/// @return The matches, in order. Match::record is the row.
/// @throws Error If an index is outside its Arrow dictionary.
[[nodiscard]] std::vector<Match> search(Context& context, const Dictionary& dictionary,
                                        const Column& column, Unit unit = Unit::bytes);

/// Tells which rows have a match.
/// @param context The threads and the device to compute with.
/// @param dictionary The patterns.
/// @param column The rows to search.
/// @return 1 for each row that has a match, and 0 for the others.
/// @throws Error If an index is outside its Arrow dictionary.
[[nodiscard]] std::vector<std::uint8_t> contains(Context& context, const Dictionary& dictionary,
                                                 const Column& column);

/// Copies out the text of each match.
/// @param context The threads and the device to compute with.
/// @param dictionary The patterns.
/// @param column The rows to search.
/// @return For each row, the texts of its matches, in order.
/// @throws Error If an index is outside its Arrow dictionary.
[[nodiscard]] StringLists extract(Context& context, const Dictionary& dictionary,
                                  const Column& column);

/// Replaces the matches in each row, as a Replacer does.
/// @param context The threads and the device to compute with.
/// @param dictionary The patterns.
/// @param column The rows to search.
/// @param replacements One, or one for each pattern.
/// @return A string for each row. A null becomes empty.
/// @throws Error If there is another number of replacements, or an index is outside its Arrow
///   dictionary.
[[nodiscard]] Strings replace(Context& context, const Dictionary& dictionary, const Column& column,
                              std::span<const std::string> replacements);

}  // namespace warpcomb::match
WARPCOMB_END_EXPORTS
