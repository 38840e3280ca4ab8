// Chooses a read's barcode among those that a scan finds near, and where to cut it, on the host and
// the GPU. A read's last letters are read reverse-complemented, so that both ends are searched from
// the outside in.
#pragma once

#include <algorithm>

#include "approx/common/myers.hpp"
#include "warpcomb/approx/barcodes.hpp"

namespace warpcomb::approx {

/// Barcodes by pointers, valid on one side. A query is one strand of one barcode.
struct BarcodeTables {
  static constexpr unsigned kCodes = 17;  ///< Those of Alphabet::dna.

  struct Entry {
    std::uint32_t size;
    std::uint32_t bound;
    std::uint64_t match_bits[kCodes];
  };

  const Entry* queries;
  const std::uint8_t* codes;  ///< Of each byte, and then of each one's complement.
  std::uint32_t window;       ///< The letters at an end that can hold a barcode.
  bool at_either_end;         ///< Anywhere in those windows, on both strands; else at the start.
};

/// The codes of some letters at one end of a read, from the outside in.
struct ReadEnd {
  WARPCOMB_HOST_DEVICE unsigned operator[](std::uint32_t i) const {
    return codes[origin[static_cast<std::ptrdiff_t>(i) ^ flip]];
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE ReadEnd first(std::uint32_t count) const {
    return {origin, flip, codes, std::min(size, count)};
  }

  const std::uint8_t* origin;
  std::ptrdiff_t flip;  ///< -1 at the read's last letters, and otherwise 0.
  const std::uint8_t* codes;
  std::uint32_t size;
};

struct Closest {
  std::uint32_t distance;
  std::uint32_t end;
};

/// One read's choice.
class BarcodeChoice {
 public:
  WARPCOMB_HOST_DEVICE BarcodeChoice(const BarcodeTables& tables, const std::uint8_t* read,
                                     std::uint32_t size)
      : tables_(tables), read_(read), size_(size) {}

  /// How many ends must be scanned. If one holds the whole read, it has both strands' distances.
  [[nodiscard]] WARPCOMB_HOST_DEVICE unsigned ends() const {
    return tables_.at_either_end && size_ > tables_.window ? 2 : 1;
  }
  /// End 0 is the read's start.
  [[nodiscard]] WARPCOMB_HOST_DEVICE ReadEnd end(unsigned which) const {
    const std::uint32_t size = std::min(size_, tables_.window);
    return which == 0 ? ReadEnd{read_, 0, tables_.codes, size}
                      : ReadEnd{read_ + size_, -1, tables_.codes + 256, size};
  }

  /// The least distance of a query in `text`, and the last end that has it.
  [[nodiscard]] WARPCOMB_HOST_DEVICE Closest measure(std::uint32_t query,
                                                     const ReadEnd& text) const {
    const BarcodeTables::Entry& own = tables_.queries[query];
    const unsigned last_row = own.size - 1;
    const Deltas top{tables_.at_either_end ? 0U : 1U, 0};
    Deltas column{kAllRows, 0};
    std::uint32_t distance = own.size;
    Closest closest{distance, 0};
    for (std::uint32_t i = 0; i < text.size; ++i) {
      distance += advance(column, own.match_bits[text[i]], top).row(last_row).value();
      if (distance <= closest.distance) closest = {distance, i + 1};
    }
    return closest;
  }

  /// Takes a query's least distance at one of the ends. Those beyond its bound may be left out.
  WARPCOMB_HOST_DEVICE void offer(std::uint32_t query, std::uint32_t distance) {
    const BarcodeTables::Entry& own = tables_.queries[query];
    if (distance > own.bound) return;
    const std::uint32_t barcode = tables_.at_either_end ? query / 2 : query;
    const std::uint32_t rank = (kMaxBarcodeLength + distance - own.size) * kDistances + distance;
    if (barcode != barcode_) next_ = std::min(next_, std::max(rank, best_));
    if (rank >= best_) return;
    best_ = rank;
    barcode_ = barcode;
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE Assignment finish() const {
    if (best_ == next_) return {.end = size_};
    const std::uint32_t bound = tables_.queries[barcode_ * (tables_.at_either_end ? 2 : 1)].bound;
    Assignment chosen{barcode_, best_ % kDistances, 0, 0, size_};
    chosen.margin = next_ == kNoRank ? bound + 1 - chosen.distance
                                     : std::max(1U, next_ / kDistances - best_ / kDistances);
    if (!tables_.at_either_end) {
      chosen.start = closest(barcode_, end(0)).end;
      return chosen;
    }
    // The better end is cut first. What is left may then hold the same barcode at its other end.
    Closest cuts[2] = {on_either_strand(end(0)), on_either_strand(end(1))};
    const unsigned worse = is_better(cuts[1], cuts[0]) ? 0 : 1;
    const ReadEnd rest = end(worse).first(size_ - cuts[1 - worse].end);
    if (rest.size != end(worse).size) cuts[worse] = on_either_strand(rest);
    if (cuts[0].distance <= bound) chosen.start = cuts[0].end;
    if (cuts[1].distance <= bound) chosen.end -= cuts[1].end;
    return chosen;
  }

 private:
  // A rank orders by the greatest length less distance, and then by the least distance.
  static constexpr std::uint32_t kDistances = 2 * kMaxBarcodeLength;
  static constexpr std::uint32_t kNoRank = UINT32_MAX;

  /// Of equal ends it takes one without gaps, since a misread base is likelier than a lost one.
  [[nodiscard]] WARPCOMB_HOST_DEVICE Closest closest(std::uint32_t query,
                                                     const ReadEnd& text) const {
    const BarcodeTables::Entry& own = tables_.queries[query];
    const Closest last = measure(query, text);
    for (std::uint32_t end = last.end; end >= own.size && end + last.distance >= last.end; --end) {
      if (!tables_.at_either_end && end != own.size) continue;
      std::uint32_t mismatches = 0;
      for (std::uint32_t i = 0; i < own.size && mismatches <= last.distance; ++i)
        mismatches += ~own.match_bits[text[end - own.size + i]] >> i & 1U;
      if (mismatches <= last.distance) return {last.distance, end};
    }
    return last;
  }

  /// The closer, and of equals that nearer the read's end.
  static constexpr bool is_better(const Closest& a, const Closest& b) {
    return a.distance != b.distance ? a.distance < b.distance : a.end < b.end;
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE Closest on_either_strand(const ReadEnd& text) const {
    const Closest forward = closest(2 * barcode_, text);
    const Closest reverse = closest(2 * barcode_ + 1, text);
    return is_better(reverse, forward) ? reverse : forward;
  }

  const BarcodeTables& tables_;
  const std::uint8_t* read_;
  std::uint32_t size_;
  std::uint32_t barcode_ = Assignment::kNone;
  std::uint32_t best_ = kNoRank;
  std::uint32_t next_ = kNoRank;  // The best rank of any other barcode.
};

}  // namespace warpcomb::approx
