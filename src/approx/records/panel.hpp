// Many short patterns against one short text: Myers' bit-vectors, with a pattern in each lane.
//
// A pattern takes the top bits of its lane, so that the last row is the same bit in all. The bits
// below stand for the table's top row: they match anything if it is free, and otherwise nothing.
#pragma once

#include <variant>

#include "approx/plan/queries.hpp"

namespace warpcomb::approx {

/// The part of a text that a pattern is compared with.
enum class Extent { substring, prefix, whole };

class Panel {
 public:
  static constexpr std::size_t kMaxRows = 64;
  static constexpr std::size_t kMaxLetters = 1 << 15;  ///< Of a text under Extent::whole.

  /// Takes the queries that `members` numbers. None is near until it has a bound.
  Panel(const Queries& queries, std::span<const std::uint32_t> members, Extent extent);

  struct Near {
    std::uint32_t member;
    std::uint32_t distance;
  };
  /// Appends the members that are within their bounds of `text`, in order. In cpu/panel_scan.cpp.
  void scan(std::span<const std::uint8_t> text, std::vector<Near>& near) const;

  void set_bound(std::size_t member, std::uint32_t bound);

  /// Each row has `stride` lanes, a whole number of the widest vectors.
  template <class Word>
  struct Rows {
    std::size_t stride;
    std::vector<Word> matches;  ///< A row for each code of the text.
    std::vector<Word> own;      ///< The bits of the pattern's rows.
    std::vector<Word> sizes;
    std::vector<Word> limits;  ///< One more than the bound; 0 in a spare lane.
  };

  Extent extent;
  std::array<std::uint8_t, 256> codes;
  std::size_t count;
  std::variant<Rows<std::uint16_t>, Rows<std::uint32_t>, Rows<std::uint64_t>> rows;
};

/// The distance between a query of any length and the whole of `text`.
std::uint32_t whole_distance(const Letters& letters, const Query& query,
                             std::span<const std::uint8_t> text);

}  // namespace warpcomb::approx
