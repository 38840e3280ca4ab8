// CRISPR off-targets: the sites of a guide, next to an exact PAM.
#pragma once

#include "warpcomb/approx/sites.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::approx {

/// The settings of a search for off-targets.
struct CrisprOptions {
  std::vector<std::string> pams{"NGG"};  ///< In IUPAC codes. A site needs any one of them.
  /// By default the 3' side, as for Cas9. A PAM that looks like Cas12's must be given its side.
  std::optional<Side> pam_side{};
  std::uint32_t mismatches = 4;
  std::uint32_t dna_bulges = 0;  ///< Bases only in the genome: a Site's deletions.
  std::uint32_t rna_bulges = 0;  ///< Bases only in the guide: its insertions.
  /// Whether the guides are written with their PAMs, which are then cut off. By default one is if
  /// its PAM is written with N; and guides that may be are refused.
  std::optional<bool> guides_have_pam{};
  Method method = Method::automatic;
};

/// Reads the side of a PAM.
/// @param name "3" or "5", with or without a prime.
/// @return The side.
/// @throws Error If the name is none of these.
[[nodiscard]] Side parse_side(std::string_view name);

/// Opens a search for the sites of guides.
/// @param context The threads and the device to compute with. It must outlive the stream.
/// @param guides Their spacers, from 5' to 3', in IUPAC codes. Site::pattern numbers them.
/// @param options The PAMs, and the most edits of each kind.
/// @param sink Receives the sites.
/// @return The stream to add the genome's records to.
/// @throws Error If there is no guide or no PAM, or one is empty or not in IUPAC codes; if a guide
///   is too short for its edits, or with its PAM is longer than kMaxSitePatternLength; if a guide
///   seems to hold more than its spacer, or lacks a PAM that it is said to have; if a PAM needs its
///   side; or for more than kMaxSiteGaps bulges of a kind.
[[nodiscard]] std::unique_ptr<RecordStream> stream_off_targets(Context& context,
                                                               std::span<const std::string> guides,
                                                               const CrisprOptions& options,
                                                               SiteSink sink);

/// For each guide, its sites by their number of edits.
using OffTargetCounts = std::vector<std::vector<std::uint64_t>>;

/// Counts the sites of guides.
/// @param context The threads and the device to compute with.
/// @param guides As for stream_off_targets().
/// @param options The PAMs, and the most edits of each kind.
/// @param feed Adds the records to the stream, and finishes it.
/// @return For each guide, its counts from 0 edits up to the sum of the three limits.
/// @throws Error As stream_off_targets() does.
[[nodiscard]] OffTargetCounts count_off_targets(Context& context,
                                                std::span<const std::string> guides,
                                                const CrisprOptions& options,
                                                const std::function<void(RecordStream&)>& feed);

}  // namespace warpcomb::approx
WARPCOMB_END_EXPORTS
