// CRISPR off-targets: the sites of a guide, next to an exact PAM.
#pragma once

#include "warpcomb/approx/sites.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::approx {

struct CrisprOptions {
  std::vector<std::string> pams{"NGG"};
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

/// Reads "3" or "5".
[[nodiscard]] Side parse_side(std::string_view name);

/// Site::pattern numbers the guides.
[[nodiscard]] std::unique_ptr<RecordStream> stream_off_targets(Context& context,
                                                               std::span<const std::string> guides,
                                                               const CrisprOptions& options,
                                                               SiteSink sink);

/// For each guide, its sites by their number of edits.
using OffTargetCounts = std::vector<std::vector<std::uint64_t>>;

/// `feed` adds the records to the stream, and finishes it.
[[nodiscard]] OffTargetCounts count_off_targets(Context& context,
                                                std::span<const std::string> guides,
                                                const CrisprOptions& options,
                                                const std::function<void(RecordStream&)>& feed);

}  // namespace warpcomb::approx
WARPCOMB_END_EXPORTS
