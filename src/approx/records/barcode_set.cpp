#include "approx/records/barcode_set.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "approx/records/overlap.hpp"
#include "approx/sites/probes.hpp"
#include "core/messages.hpp"

namespace warpcomb::approx {
namespace {

std::span<const std::string> checked_barcodes(std::span<const std::string> barcodes,
                                              const BarcodeOptions& options) {
  if (barcodes.empty()) throw Error("there are no barcodes");
  if (options.method == Method::wscan) throw Error("the method wscan does not sort reads");
  for (const std::string& barcode : barcodes) {
    check_bases("barcode", barcode);
    if (barcode.find_first_not_of("Nn") == barcode.npos)
      throw Error("the barcode " + quote(barcode) + " has no base but N");
    if (barcode.size() > kMaxBarcodeLength)
      throw Error(fmt::format("the barcode {} has {} bases, and the limit is {}", quote(barcode),
                              barcode.size(), kMaxBarcodeLength));
    if (options.within && *options.within < barcode.size())
      throw Error(fmt::format("the barcode {} cannot lie within {} bases of an end", quote(barcode),
                              *options.within));
  }
  return barcodes;
}

}  // namespace

BarcodeSet::BarcodeSet(std::span<const std::string> barcodes, const BarcodeOptions& options)
    : queries(checked_barcodes(barcodes, options),
              {.alphabet = Alphabet::dna, .both_strands = options.within.has_value()}),
      at_either_end(options.within.has_value()),
      window(options.within.value_or(0)),
      codes(kBaseSets.begin(), kBaseSets.end()) {
  for (const std::uint8_t set : kBaseSets) codes.push_back(base_set(kComplements[set % kNoBase]));
  const std::uint32_t shortest = std::ranges::min(queries.list, {}, &Query::size).size();
  slices.rows = std::min(shortest, PatternSlices::kMaxRows) / PatternSlices::kRowStep *
                PatternSlices::kRowStep;
  for (const Query& query : queries.list) {
    const std::size_t telling =
        query.size() - std::ranges::count(query.letters, base_set('N'), base_set);
    BarcodeTables::Entry entry{
        query.size(), allowed_edits(options.error_rate, telling, telling), {}};
    std::ranges::copy(query.match_bits, entry.match_bits);
    if (!at_either_end) window = std::max(window, entry.size + entry.bound);
    widest_bound = std::max(widest_bound, entry.bound);
    slices.add(entries.size(), last_code_sets(queries.letters, query, slices.rows));
    entries.push_back(entry);
  }
}

}  // namespace warpcomb::approx
