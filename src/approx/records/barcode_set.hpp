// Barcodes, checked and prepared for every device.
#pragma once

#include "approx/plan/pattern_slices.hpp"
#include "approx/records/barcode_rules.hpp"

namespace warpcomb::approx {

struct BarcodeSet {
  /// Throws if a barcode or an option is unfit.
  BarcodeSet(std::span<const std::string> barcodes, const BarcodeOptions& options);

  template <class Place>
  [[nodiscard]] BarcodeTables tables(const Place& place) const {
    return {place(entries), place(codes), window, at_either_end};
  }

  Queries queries;
  bool at_either_end;
  std::uint32_t window;
  std::vector<BarcodeTables::Entry> entries;
  std::vector<std::uint8_t> codes;

  /// The GPU's filter: the last letters of each query, and the largest bound.
  PatternSlices slices;
  std::uint32_t widest_bound = 0;
};

}  // namespace warpcomb::approx
