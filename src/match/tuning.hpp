// The costs and thresholds by which match chooses a filter or a device, and sizes its tasks. They
// change only the time that a search takes. `./dev bench match` shows their effect, and
// `./dev bench choice` checks the choice of device.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace warpcomb::match {

/// A whole search, on one CPU thread and on a GPU.
struct Speed {
  double cpu_seconds_per_byte;
  double gpu_seconds_per_byte;
};
inline constexpr Speed kFilteredSpeed{.cpu_seconds_per_byte = 1.5e-10,
                                      .gpu_seconds_per_byte = 2e-12};
inline constexpr Speed kDenseSpeed{.cpu_seconds_per_byte = 1.2e-9, .gpu_seconds_per_byte = 2e-12};
inline constexpr Speed kCompactSpeed{.cpu_seconds_per_byte = 5e-9, .gpu_seconds_per_byte = 2e-11};

// The CPU's filters and automaton, measured on one Zen 1 core.
inline constexpr double kNibbleNanoseconds = 0.3;    ///< For each byte.
inline constexpr double kQuadNanoseconds = 0.75;     ///< For each quad looked up,
inline constexpr double kQuadMarkNanoseconds = 0.2;  ///< and for each byte.
inline constexpr double kGramNanoseconds = 2;        ///< For each gram looked up.
inline constexpr double kLookupNanoseconds = 8;      ///< In the hashed trie.
/// A step slows down as the tables, for so many megabytes of patterns, outgrow each cache.
inline double dense_step_nanoseconds(double megabytes, unsigned distinct_bytes) {
  return 1.1 + 0.22 * megabytes * distinct_bytes;
}
inline double compact_step_nanoseconds(double megabytes) { return 3 + 4 * std::sqrt(megabytes); }

/// A filter is kept as a rival unless its scan alone costs so many times the best one's whole
/// search.
inline constexpr double kRivalCostRatio = 2.5;
/// Once each rival has had a trial, one search of a task's text in so many begins with another.
inline constexpr std::uint32_t kTasksPerTrial = 32;
inline constexpr double kWinningShare = 0.9;  ///< Of the leader's time, that a rival must beat.

/// More words crowd Teddy's eight buckets; sooner if the text has only four letters.
inline constexpr unsigned kMaxNibbleWords = 48;
inline constexpr unsigned kMaxNibbleWordsOfDna = 10;
inline constexpr std::size_t kMaxPatternsByLowNibble = 14;  ///< More need both nibbles tested.
inline constexpr double kMaxWordsAtStrideTwo =
    16'000;                                        ///< Of the quad filter, whose table doubles.
inline constexpr std::size_t kMaxGrams = 1 << 23;  ///< In a Bloom filter; then the stride shrinks.

inline constexpr std::size_t kMaxDenseCells = 1 << 22;  ///< Transitions in a dense automaton.
inline constexpr std::size_t kMaxDensePatternBytes = 100'000;  ///< Predicts that, before building.
/// Building the automaton takes as long as so many trie lookups for each byte of the patterns.
inline constexpr std::uint64_t kLookupsPerBuiltByte = 8;
inline constexpr std::uint64_t kWalkSetUpBytes = 1024;  ///< Starting a walk costs so many steps.
/// So many failures of the filter in a row each double the stretch that the automaton takes.
inline constexpr unsigned kMaxDoublings = 4;
/// With fewer bytes between starts, a branch for each costs more than storing every state.
inline constexpr std::size_t kSparseBytes = 64;

inline constexpr std::uint64_t kTaskBytes = 1 << 18;       ///< Of text, for one thread at a time.
inline constexpr std::uint64_t kMaxBytesAtOnce = 1 << 23;  ///< Bounds memory: each may be a Start.
inline constexpr std::size_t kMaxListed = 1 << 16;         ///< Matches, by one task.
inline constexpr std::size_t kListedAtOnce = 512;          ///< Matches, by the caller's thread.
/// A case-folded window should still be in the cache when the CPU searches it.
inline constexpr std::uint64_t kWindowBytesPerThread = 512 << 10;
inline constexpr std::uint64_t kGpuWindowBytes = 64 << 20;
/// Bytes that a GPU searches at once. Each needs four of scratch; fewer pause the upload too often.
inline constexpr std::uint64_t kHostPiece = 256 << 20;
/// For a text that is already there. Scratch that the context does not keep must be allocated anew
/// in each call, which takes 1 to 2.5 ms; smaller pieces that avoid that cost 1.1 ms a gigabyte.
inline std::uint64_t device_piece(std::uint64_t text_bytes, std::uint64_t kept_bytes) {
  constexpr std::uint64_t kLargest = 512 << 20;
  if (text_bytes > 3 * kLargest) return kLargest;
  return std::clamp<std::uint64_t>(kept_bytes / 16 * 3, 64 << 20, kLargest);
}
/// The room to make on a GPU once a `share` of the text has had so many matches.
inline std::uint64_t room_for_matches(std::uint64_t found, double share) {
  const auto likely = static_cast<std::uint64_t>(static_cast<double>(found) * (1.2 / share - 0.2));
  return std::clamp(likely, found, std::max<std::uint64_t>(4 * found, 1 << 26));
}
inline constexpr std::uint64_t kMatchesFetchedAtOnce = 1 << 21;
inline constexpr std::uint64_t kMatchesMarkedAtOnce = 1 << 23;  ///< For `contains`, on the GPU.

}  // namespace warpcomb::match
