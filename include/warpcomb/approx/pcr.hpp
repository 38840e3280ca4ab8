// In-silico PCR: the stretches between the sites of two primers that face each other.
#pragma once

#include "warpcomb/approx/sites.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::approx {

inline constexpr std::uint32_t kMaxAmpliconLength = 10'000'000;

/// Two primers, each from 5' to 3', in IUPAC codes.
struct PrimerPair {
  std::string forward;
  std::string reverse;
};

/// The settings of a search for amplicons.
struct PcrOptions {
  std::uint32_t max_distance = 2;   ///< For each primer.
  bool indels = false;              ///< Otherwise only mismatches count.
  std::uint32_t exact_3prime = 3;   ///< So many of a primer's last bases must match.
  std::uint32_t max_length = 3000;  ///< Of an amplicon.
  bool circular = false;            ///< An amplicon may pass from a record's end to its start.
  bool keep_text = false;           ///< Fills Amplicon::text.
  Method method = Method::automatic;
};

/// The product of a pair of primers. Amplicons come ordered by record, start, end, pair, and
/// forward before reverse. On a circle, with indels, those that start within a few bases of the
/// origin come last.
struct Amplicon {
  std::uint64_t record = 0;
  std::uint64_t start = 0;  ///< On the forward text, primers included.
  std::uint64_t end = 0;    ///< Past the record's length if it crosses the origin of a circle.
  std::uint32_t pair = 0;
  bool reverse = false;  ///< The forward primer lies on the reverse strand.
  std::uint32_t forward_distance = 0;
  std::uint32_t reverse_distance = 0;
  std::string text{};  ///< From the forward primer on.

  bool operator==(const Amplicon&) const = default;
};

/// Receives each amplicon, in order, with the label of its record.
using AmpliconSink = std::function<void(const Amplicon& amplicon, std::string_view label)>;

/// Opens a search for amplicons.
/// @param context The threads and the device to compute with. It must outlive the stream.
/// @param pairs They are copied. Amplicon::pair numbers them from 0.
/// @param options The edits that a primer may have, and the longest amplicon.
/// @param sink Receives the amplicons.
/// @param buffer_size How many letters are gathered and searched at a time; 0 suits it to the
///   device.
/// @return The stream to add the records to.
/// @throws Error If there are no pairs; if a primer is not in IUPAC codes, is no longer than
///   `max_distance`, or is longer than kMaxSitePatternLength; if `max_length` is not from 1 to
///   kMaxAmpliconLength; or with indels, if `max_distance` is above kMaxSiteGaps.
[[nodiscard]] std::unique_ptr<RecordStream> stream_amplicons(Context& context,
                                                             std::span<const PrimerPair> pairs,
                                                             const PcrOptions& options,
                                                             AmpliconSink sink,
                                                             std::size_t buffer_size = 0);

}  // namespace warpcomb::approx
WARPCOMB_END_EXPORTS
