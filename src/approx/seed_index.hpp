#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "approx/queries.hpp"
#include "approx/seed_lookup.hpp"

namespace warpcomb::approx {

/// bound + 1 disjoint pieces of a query, all of one length.
struct Cut {
  std::uint32_t query = 0;
  std::uint32_t length = 0;  ///< 0 if the query has no useful pieces.
  std::vector<std::uint32_t> starts;
};

/// The longest pieces that avoid ambiguity codes and short repeats.
Cut cut_into_pieces(const Queries& queries, std::uint32_t query, std::uint32_t bound);

/// The grams of many queries' pieces, found in one pass over the text.
struct SeedIndex {
  /// Every piece must have at least gram + stride - 1 letters.
  SeedIndex(const Queries& queries, std::span<const Cut> cuts, unsigned gram, unsigned stride);

  /// `place` returns the address at which the reader will find a vector's elements.
  template <class Place>
  [[nodiscard]] SeedTables tables(const Letters& letters, Place&& place) const {
    SeedTables view = shape;
    view.flags = place(std::span(flags));
    view.buckets = place(std::span(buckets));
    view.grams = place(std::span(grams));
    view.pieces = place(std::span(pieces));
    view.codes = place(std::span(codes));
    view.text_codes = place(std::span<const std::uint8_t>(letters.codes()));
    return view;
  }

  /// log2 of the number of flags for this many grams.
  static unsigned flag_bits(std::size_t gram_count);

  SeedTables shape;  ///< Without its pointers.
  std::vector<std::uint8_t> flags;
  std::vector<std::uint32_t> buckets;
  std::vector<Gram> grams;
  std::vector<Piece> pieces;
  std::vector<std::uint8_t> codes;
};

/// Appends the windows of the pieces whose sampled gram starts in `positions`. Stops early once
/// `windows` outgrows kStepCapacity.
void find_seeds(const SeedTables& tables, std::span<const std::uint8_t> text, Range positions,
                std::vector<Window>& windows);

}  // namespace warpcomb::approx
