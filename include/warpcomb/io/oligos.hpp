// Guides, barcodes and primers, from FASTA, a list, or the sheets that labs keep them in.
#pragma once

#include <string>
#include <vector>

#include "warpcomb/approx/pcr.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::io {

/// A named sequence. One that has no name of its own is named by its letters.
struct Oligo {
  std::string name;
  std::string letters;
};

/// Reads guides, barcodes or adapters. A row of a sheet must have one sequence; of several columns,
/// one may be headed as the guide's or the barcode's.
/// @param path The file, or "-" for standard input.
/// @return The sequences, in the file's order.
/// @throws Error If the file cannot be read or holds no sequences; if one is empty, or is neither
///   IUPAC codes nor in cutadapt's notation; or if a row has several, and no heading chooses.
[[nodiscard]] std::vector<Oligo> read_oligos(const std::string& path);

/// Reads guides, as read_oligos() does.
/// @param path The file, or "-" for standard input.
/// @return The guides. Those that share a name, as those of one gene may, become NAME:LETTERS.
/// @throws Error As read_oligos() does.
[[nodiscard]] std::vector<Oligo> read_guides(const std::string& path);

/// Pairs of primers, and a name for each.
struct PrimerPairs {
  std::vector<std::string> names;
  std::vector<approx::PrimerPair> primers;
};

/// Reads pairs of primers. A pair is two sequences in a row, or two whose names differ as in X_LEFT
/// and X_RIGHT, or X-F and X-R. A primer with alternatives, such as X_LEFT_alt1, gives a pair for
/// each.
/// @param path The file, or "-" for standard input.
/// @return The pairs and their names.
/// @throws Error If the file cannot be read or holds no pair, a sequence is not IUPAC codes, or a
///   primer's direction or partner cannot be told.
[[nodiscard]] PrimerPairs read_primer_pairs(const std::string& path);

}  // namespace warpcomb::io
WARPCOMB_END_EXPORTS
