// Decides whether a candidate is a site, and aligns it, on the host and the GPU. Each kind of edit
// has its own limit, so the table has a layer for each number of insertions and deletions, and its
// cells count mismatches.
#pragma once

#include <algorithm>
#include <span>

#include "approx/common/cigar.hpp"
#include "approx/sites/probes.hpp"

namespace warpcomb::approx {

/// A site before it is spelled. Its start counts from the record's.
struct Placement {
  Edits edits{};
  std::uint64_t start = 0;
  std::uint32_t length = 0;  ///< 0 if there is no site.
  std::uint32_t flank = 0;   ///< Its length.
};

class SiteAligner {
 public:
  using Record = std::span<const std::uint8_t>;

  /// `table` has room for Probes::table_cells.
  WARPCOMB_HOST_DEVICE SiteAligner(const ProbeTables& probes, std::uint32_t probe, Record record,
                                   std::uint16_t* table)
      : probes_(probes),
        probe_(probes.entries[probe]),
        reverse_(probe % 2 != 0),
        body_(probes.sets + probe_.body.first, probe_.body.size),
        record_(record),
        table_(table) {}

  [[nodiscard]] WARPCOMB_HOST_DEVICE Placement place(std::uint64_t anchor) {
    const Fit own = fit(anchor);
    if (!own.exists) return {};
    if (probes_.drop_shifted && own.edits.gaps() != 0) {
      if (is_shifted(anchor, own.edits)) return {};
      fit(anchor);  // For its table.
    }
    const std::uint32_t body = probe_.body.size + own.edits.deletions - own.edits.insertions;
    return {own.edits, anchor - (probe_.leftwards ? body : own.flank), body + own.flank, own.flank};
  }

  /// For the latest place(). `operations` has room for the site's letters and insertions.
  WARPCOMB_HOST_DEVICE unsigned write_cigar(const Placement& site, char* operations, char* to) {
    const std::uint64_t anchor =
        site.start + (probe_.leftwards ? site.length - site.flank : site.flank);
    const unsigned count = trace(ray(anchor, probe_.leftwards), site.edits, operations);
    const bool flank_first = probe_.leftwards == reverse_;
    CigarWriter write(to);
    if (flank_first) write('=', site.flank);
    for (unsigned i = 0; i < count; ++i) write(operations[flank_first ? count - 1 - i : i], 1);
    if (!flank_first) write('=', site.flank);
    return write.finish();
  }

  WARPCOMB_HOST_DEVICE void write_text(const Placement& site, char* to) const {
    const Ray letters = ray(site.start + (reverse_ ? site.length : 0), reverse_);
    const char* spelled = probes_.spellings + (reverse_ ? 256 : 0);
    for (unsigned i = 0; i < site.length; ++i) to[i] = spelled[letters[i]];
  }

 private:
  static constexpr std::uint16_t kUnreached = 0x4000;

  /// The record's letters from a position on, in either direction.
  struct Ray {
    WARPCOMB_HOST_DEVICE std::uint8_t operator[](std::size_t i) const {
      return origin[static_cast<std::ptrdiff_t>(i) ^ flip];  // ~i is -1 - i.
    }

    const std::uint8_t* origin;
    std::ptrdiff_t flip;
    std::size_t size;
  };

  struct Fit {
    bool exists = false;
    Edits edits{};
    std::uint32_t flank = 0;
  };

  /// Fewer edits are better, and then fewer gaps.
  static constexpr std::uint32_t rank_of(const Edits& edits) {
    return edits.total() << 8 | edits.gaps();
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE Ray ray(std::uint64_t position, bool leftwards) const {
    return {record_.data() + position, leftwards ? -1 : 0,
            leftwards ? position : record_.size() - position};
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE unsigned differs(std::uint8_t set, std::uint8_t letter) const {
    return (probes_.base_sets[letter] & ~set) != 0 ? 1 : 0;
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE unsigned count_mismatches(ProbeTables::Slice sets,
                                                               const Ray& text) const {
    if (text.size < sets.size) return kUnreached;
    unsigned mismatches = 0;
    for (unsigned i = 0; i < sets.size; ++i)
      mismatches += differs(probes_.sets[sets.first + i], text[i]);
    return mismatches;
  }

  WARPCOMB_HOST_DEVICE Fit fit(std::uint64_t anchor) {
    for (unsigned i = 0; i < probe_.flanks.size; ++i) {
      const ProbeTables::Slice flank = probes_.flanks[probe_.flanks.first + i];
      if (count_mismatches(flank, ray(anchor, !probe_.leftwards)) != 0) continue;
      const Ray text = ray(anchor, probe_.leftwards);
      const Edits edits = probes_.limits.gaps() == 0 ? Edits{count_mismatches(probe_.body, text)}
                                                     : fill_table(text);
      return {edits.mismatches <= probes_.limits.mismatches, edits, flank.size};
    }
    return {};
  }

  /// The fewest mismatches between `row` letters of the body and row - i + d of the text.
  WARPCOMB_HOST_DEVICE std::uint16_t& cell(unsigned row, unsigned i, unsigned d) {
    return table_[(row * (probes_.limits.insertions + 1) + i) * (probes_.limits.deletions + 1) + d];
  }

  /// Returns the best alignment's edits, or too many mismatches.
  WARPCOMB_HOST_DEVICE Edits fill_table(const Ray& text) {
    const Edits limits = probes_.limits;
    Edits best{kUnreached};
    for (unsigned row = 0; row <= probe_.body.size; ++row) {
      for (unsigned i = 0; i <= std::min(row, limits.insertions); ++i) {
        for (unsigned d = 0; d <= limits.deletions && row - i + d <= text.size; ++d) {
          unsigned least = row + d == 0 ? 0U : unsigned{kUnreached};
          if (row > i) least = cell(row - 1, i, d) + differs(body_[row - 1], text[row - i + d - 1]);
          if (i != 0) least = std::min<unsigned>(least, cell(row - 1, i - 1, d));
          if (d != 0) least = std::min<unsigned>(least, cell(row, i, d - 1));
          cell(row, i, d) = static_cast<std::uint16_t>(least);
          const Edits edits{least, i, d};
          if (row == probe_.body.size && least <= limits.mismatches &&
              edits.total() <= probes_.max_distance && rank_of(edits) < rank_of(best))
            best = edits;
        }
      }
    }
    return best;
  }

  // Of equals, the one whose anchor is nearest to the body's far end stays.
  WARPCOMB_HOST_DEVICE bool is_shifted(std::uint64_t anchor, const Edits& own) {
    const std::uint64_t most = std::min(probes_.max_distance, probes_.limits.gaps());
    const std::uint64_t last = std::min(anchor + most, record_.size());
    for (std::uint64_t other = minus_or_zero(anchor, most); other <= last; ++other) {
      const Fit rival = other == anchor ? Fit{} : fit(other);
      const unsigned handicap = (other < anchor) == probe_.leftwards ? 0 : 1;
      if (rival.exists && rank_of(rival.edits) + handicap <= rank_of(own)) return true;
    }
    return false;
  }

  // From the body's far end to the anchor. So of equal places, a gap takes that nearest the anchor.
  WARPCOMB_HOST_DEVICE unsigned trace(const Ray& text, const Edits& edits, char* operations) {
    unsigned count = 0;
    for (unsigned row = probe_.body.size, i = edits.insertions, d = edits.deletions;
         row + d != 0;) {
      const unsigned cost = row > i ? differs(body_[row - 1], text[row - i + d - 1]) : 1;
      if (i + d == 0 || (row > i && cell(row, i, d) == cell(row - 1, i, d) + cost)) {
        operations[count++] = cost == 0 ? '=' : 'X';
        --row;
      } else if (i != 0 && cell(row, i, d) == cell(row - 1, i - 1, d)) {
        operations[count++] = 'I';
        --row;
        --i;
      } else {
        operations[count++] = 'D';
        --d;
      }
    }
    return count;
  }

  const ProbeTables& probes_;
  ProbeTables::Entry probe_;
  bool reverse_;
  std::span<const std::uint8_t> body_;
  Record record_;
  std::uint16_t* table_;
};

}  // namespace warpcomb::approx
