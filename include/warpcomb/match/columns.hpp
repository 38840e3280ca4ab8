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
  Column();
  ~Column();
  Column(Column&&) noexcept;

  /// Arrow's strings or binaries, with offsets of either size or as views, or a dictionary of
  /// those. Throws if it is of another type. The schema need not outlive the call.
  void append(const ArrowSchema& schema, const ArrowArray& array);
  /// A view whose data() is null is a null.
  void append(std::span<const std::string_view> strings);

  [[nodiscard]] std::uint64_t size() const;
  /// Arrow's bitmap, in which a null's bit is clear; or nothing if there is no null.
  [[nodiscard]] std::vector<std::uint8_t> validity() const;

  /// For warpcomb's own modules.
  class Chunk;
  [[nodiscard]] const std::vector<Chunk>& chunks() const { return chunks_; }

 private:
  std::vector<Chunk> chunks_;
};

/// As Arrow's large strings: string i is bytes [offsets[i], offsets[i + 1]).
struct Strings {
  [[nodiscard]] std::string_view operator[](std::size_t i) const {
    return {bytes.get() + offsets[i], bytes.get() + offsets[i + 1]};
  }

  std::vector<std::int64_t> offsets;
  std::shared_ptr<char> bytes;
};

/// Row i has the strings [firsts[i], firsts[i + 1]).
struct StringLists {
  std::vector<std::int64_t> firsts;
  Strings strings;
};

/// What a Match's start and length count.
enum class Unit { bytes, characters };

[[nodiscard]] std::vector<Match> search(Context& context, const Dictionary& dictionary,
                                        const Column& column, Unit unit = Unit::bytes);
/// 1 for each row that has a match, and 0 for the others.
[[nodiscard]] std::vector<std::uint8_t> contains(Context& context, const Dictionary& dictionary,
                                                 const Column& column);
/// The text of each match.
[[nodiscard]] StringLists extract(Context& context, const Dictionary& dictionary,
                                  const Column& column);
/// As a Replacer does it. A null becomes empty.
[[nodiscard]] Strings replace(Context& context, const Dictionary& dictionary, const Column& column,
                              std::span<const std::string> replacements);

}  // namespace warpcomb::match
WARPCOMB_END_EXPORTS
