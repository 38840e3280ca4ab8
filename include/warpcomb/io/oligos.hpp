// Guides, barcodes and primers, from FASTA, a list, or the sheets that labs keep them in.
#pragma once

#include <string>
#include <vector>

#include "warpcomb/approx/pcr.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::io {

/// One that has no name of its own is named by its letters.
struct Oligo {
  std::string name;
  std::string letters;
};

/// For guides, barcodes or adapters. A row of a sheet must have one sequence; of several columns,
/// one may be headed as the guide's or the barcode's.
[[nodiscard]] std::vector<Oligo> read_oligos(const std::string& path);

/// The same, but guides that share a name, as those of one gene may, become NAME:LETTERS.
[[nodiscard]] std::vector<Oligo> read_guides(const std::string& path);

struct PrimerPairs {
  std::vector<std::string> names;
  std::vector<approx::PrimerPair> primers;
};

/// A pair is two sequences in a row, or two whose names differ as in X_LEFT and X_RIGHT, or X-F and
/// X-R. A primer with alternatives, such as X_LEFT_alt1, gives a pair for each.
[[nodiscard]] PrimerPairs read_primer_pairs(const std::string& path);

}  // namespace warpcomb::io
WARPCOMB_END_EXPORTS
