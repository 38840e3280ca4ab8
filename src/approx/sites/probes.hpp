// The patterns of a search for sites, as they lie on the forward text.
//
// A site's anchor is the position between its flank and its other letters. Everything is read from
// the anchor outwards, so the two strands differ only in the direction of reading.
#pragma once

#include <array>

#include "core/text/iupac.hpp"
#include "warpcomb/approx/sites.hpp"

namespace warpcomb::approx {

/// Letters as sets of bases, as in kBaseSets.
using BaseSets = std::vector<std::uint8_t>;

inline bool covers(std::uint8_t set, std::uint8_t text_letter) {
  return (kBaseSets[text_letter] & ~set) == 0;
}

/// One strand of one pattern.
struct Probe {
  BaseSets body;
  std::vector<BaseSets> flanks;
  bool leftwards = false;  ///< The body lies before the anchor, and the flank after it.

  /// What all the flanks allow, as far as the shortest goes.
  [[nodiscard]] BaseSets hull() const;
  /// The body and the hull, in the order of the text.
  [[nodiscard]] std::string spelling() const;
};

/// Probes by pointers, valid on one side.
struct ProbeTables {
  struct Slice {
    std::uint32_t first;
    std::uint32_t size;
  };
  struct Entry {
    Slice body;    ///< Of `sets`.
    Slice flanks;  ///< Of `flanks`.
    bool leftwards;
  };

  const Entry* entries;
  const Slice* flanks;  ///< Of `sets`.
  const std::uint8_t* sets;
  const std::uint8_t* base_sets;  ///< kBaseSets.
  const char* spellings;          ///< Each byte as a site shows it, and then each one's complement.
  Edits limits;
  std::uint32_t max_distance;
  bool drop_shifted;
};

struct Probes {
  /// Throws if a pattern or a limit is unfit.
  Probes(std::span<const SitePattern> patterns, const SiteOptions& given);

  /// Whether all the patterns have the same flanks, on the same side.
  [[nodiscard]] bool share_flanks() const;
  /// The size of a SiteAligner's table.
  [[nodiscard]] std::size_t table_cells() const;
  /// The longest CIGAR of a site.
  [[nodiscard]] unsigned longest_cigar() const;

  template <class Place>
  [[nodiscard]] ProbeTables tables(const Place& place) const {
    return {place(entries_),   place(flanks_), place(sets_), place(base_sets_),
            place(spellings_), options.limits, max_distance, options.drop_shifted};
  }

  SiteOptions options;
  std::uint32_t max_distance;  ///< Of the edits together.
  std::vector<Probe> list;     ///< Pattern i has 2 i, and on the reverse strand 2 i + 1.
  std::uint64_t reach = 0;     ///< No site is longer.
  std::uint32_t longest_body = 0;

 private:
  void lay_out(const Probe& probe);

  std::vector<ProbeTables::Entry> entries_;
  std::vector<ProbeTables::Slice> flanks_;
  std::vector<std::uint8_t> sets_;
  std::vector<std::uint8_t> base_sets_{kBaseSets.begin(), kBaseSets.end()};
  std::vector<char> spellings_;
};

/// A place where a probe may have a site.
struct Candidate {
  std::uint64_t anchor;
  std::uint32_t probe;

  auto operator<=>(const Candidate&) const = default;
};

/// Throws unless `letters` are IUPAC codes. `what` names them in the message.
void check_bases(std::string_view what, std::string_view letters);

}  // namespace warpcomb::approx
