// The costs and thresholds by which approx chooses a filter or a device, and sizes its tasks. They
// change only the time that a search takes. `./dev bench approx` shows their effect, and
// `./dev bench choice` checks the choice of device.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/host_device.hpp"

namespace warpcomb::approx {

/// How many CPU threads filter as fast as a GPU.
inline constexpr double kThreadsPerGpu = 150;
/// The time for so many letters tells a CPU's pace.
inline constexpr double kLettersForPace = 6e7;
/// The longest that Ctrl-C should wait for a step on the GPU.
inline constexpr double kMaxGpuStepSeconds = 0.25;

/// The verifier's time for one text letter and one 64-bit word of rows.
inline constexpr double kVerifiedWordNanoseconds = 1.8;

/// About how many words of rows Ukkonen's cut-off leaves the verifier to compute.
inline double words_in_band(std::uint32_t rows, std::uint32_t bound) {
  return std::min(ceil_div(rows, 64U), bound / 32 + 1);
}

/// The planner's cost model, in nanoseconds.
struct Costs {
  double slicing;          ///< For each letter, shared by all bit-sliced queries.
  double sliced_cell;      ///< For each letter and row.
  double bit_vector_cell;  ///< Likewise; that filter runs only on a GPU.
  double sample;           ///< For each gram looked up.
  double gram_hit;         ///< For each gram found.
  double window;           ///< To collect and sort one.
  double verifying_share;  ///< A factor: the GPU's windows are verified by all the host's threads.

  [[nodiscard]] double verified_letter(std::uint32_t rows, std::uint32_t bound) const {
    return words_in_band(rows, bound) * kVerifiedWordNanoseconds * verifying_share;
  }

  /// Verifying a window that holds no hit. The cut-off abandons a long pattern early.
  [[nodiscard]] double false_window(std::uint32_t rows, std::uint32_t bound,
                                    std::uint64_t ends = 16) const {
    const auto letters = static_cast<double>(std::min(rows + bound, 4 * bound + 128) + ends);
    return window + letters * verified_letter(rows, bound);
  }
};
/// Measured on one Zen 3 core.
inline constexpr Costs kCpuCosts{.slicing = 0.06,
                                 .sliced_cell = 0.0035,
                                 .bit_vector_cell = 0,
                                 .sample = 0.7,
                                 .gram_hit = 50,
                                 .window = 40,
                                 .verifying_share = 1};
/// Measured on a whole H100.
inline constexpr Costs kGpuCosts{.slicing = 0.0005,
                                 .sliced_cell = 1.2e-5,
                                 .bit_vector_cell = 4e-5,
                                 .sample = 0.002,
                                 .gram_hit = 0.05,
                                 .window = 150,
                                 .verifying_share = 0.125};
inline constexpr double kTableCellNanoseconds = 6e-4;  ///< Of w-SCAN; bench/wscan.cu times it.
inline constexpr double kCounterRows = 2.5;  ///< What keeping the last row's score costs, in rows.
/// The chance that two letters agree: of four classes (genomes are skewed), and of bytes.
inline constexpr double kClassChance = 0.26;
inline constexpr double kByteChance = 0.15;

/// The share of windows that a second, stricter pass is expected to drop: all may be real hits.
inline constexpr double kFalseShare = 0.5;
inline constexpr double kPassNanoseconds = 1e5;     ///< To launch and await one on the GPU.
inline constexpr double kUploadNanoseconds = 0.03;  ///< For each letter that it sends again.

// On the CPU, a seed index counts its work in each part of a text, and hands the part to its
// fallback filter once it has taken longer than that would.
inline constexpr std::uint64_t kSeedPartLetters = 1 << 17;
inline constexpr double kGramNanoseconds = 20;           ///< To try an entry of a SeedIndex.
inline constexpr double kEntryNanoseconds = 8;           ///< The same for a NeighbourhoodIndex.
inline constexpr double kWindowNanoseconds = 100;        ///< To list a window and prefilter it.
inline constexpr double kSeedGraceNanoseconds = 20'000;  ///< So that a few hits decide nothing.
inline constexpr double kIndexedGramNanoseconds = 15;    ///< To add one to a NeighbourhoodIndex.
inline constexpr std::size_t kMaxGrams = 1 << 20;  ///< In an index; beyond, the stride shrinks.

// Mismatches alone, on one Ice Lake core.
inline constexpr double kHammingCellNanoseconds = 0.0012;  ///< For each letter and row swept.
inline constexpr double kPackNanoseconds = 0.6;            ///< To roll a letter into its word.
inline constexpr double kProbeNanoseconds = 0.9;           ///< To look a word up in one table.
inline constexpr double kBucketNanoseconds = 4;            ///< To visit a bucket that is not empty.
inline constexpr double kCompareNanoseconds = 1.2;         ///< For each pattern in it.
inline constexpr std::uint64_t kHammingPartLetters = 1
                                                     << 15;  ///< Its planes fit the nearest cache.

// Sites whose flank is found first, likewise.
inline constexpr double kFlankWordNanoseconds = 4;         ///< To find a flank and pack its word.
inline constexpr double kSlicedStateNanoseconds = 0.0008;  ///< For each word, row and state.

// A PatternSweep, on a whole H100.
inline constexpr double kSweptAnchorNanoseconds = 0.002;  ///< To test and queue one.
inline constexpr double kSweptRowNanoseconds = 1.4e-4;  ///< For each anchor, group, row and state.
// A HalfIndex, likewise: for each anchor, each pattern that it meets, and each entry that is built.
inline constexpr double kHalfLookupNanoseconds = 0.01, kHalfCompareNanoseconds = 0.018;
inline constexpr double kHalfEntryNanoseconds = 0.06;
/// Its two tables then take 8 MB, which stays in the cache, and its entries up to 512 MB.
inline constexpr unsigned kMaxHalfLetters = 10;
inline constexpr std::size_t kMaxHalfIndexEntries = 1 << 27;
/// With more, an anchor meets too many of the patterns to gain on the sweep.
inline constexpr std::uint32_t kMaxHalfIndexMismatches = 7;
/// With more, the last 32 letters of a longer query let too much pass.
inline constexpr std::uint32_t kMaxMismatchesOfSweptSuffix = 9;

/// The host verifies and aligns fewer windows sooner than the GPU's kernels can be launched.
inline constexpr std::size_t kMinFinishedWindows = 256;
inline constexpr double kHostWindowNanoseconds = 300;  ///< To take one to its hit, on one thread.
/// For each barcode and letter of a read's end, in the CPU's vectors.
inline constexpr double kPanelLetterNanoseconds = 0.15;

/// The prefilter skips longer windows, and bounds within which random text matches 64 rows.
inline constexpr std::uint64_t kMaxPrefilterEnds = 96;
inline constexpr std::uint32_t kMaxPrefilterEdits = 24;
/// With more edits, Hirschberg's method divides an alignment first: diagonals take d^2 memory.
inline constexpr int kMaxDiagonalEdits = 128;

// Without K, seeds first try these error rates, on patterns long enough for so many edits. Then
// steps grow from a short first one, so that most text is searched within a tight bound.
inline constexpr std::array<std::uint32_t, 2> kProbeLettersPerEdit{40, 12};
inline constexpr std::uint32_t kMinProbeEdits = 5;
inline constexpr std::uint64_t kFirstStep = 1 << 12;  ///< Letters.
inline constexpr std::uint64_t kStepGrowth = 16;

/// A text is verified without a filter if that takes so few steps of a word.
inline constexpr std::uint64_t kShortTextWords = 2048;

// Short records are shared among threads whole, so that no stage but the sink is left to one.
inline constexpr std::uint64_t kRecordTaskLetters = 1 << 18;
inline constexpr std::uint64_t kMaxRecordTaskReach = 256;  ///< Longer warm-ups need larger tiles.
inline constexpr std::size_t kMaxEndsOfRecordTask = 1 << 17;

// The size of a thread's task in each stage.
inline constexpr std::uint64_t kSeedTaskLetters = 1 << 20;
inline constexpr std::uint64_t kSlicedTaskLetters = 1 << 20;
inline constexpr std::uint64_t kVerifyTaskEnds = 1 << 15;   ///< A longer window is cut.
inline constexpr std::uint64_t kVerifyTaskWords = 1 << 13;  ///< About 15 microseconds.
inline constexpr std::size_t kWholeTaskPairs = 1 << 13;     ///< Of a pattern and a record.
inline constexpr std::size_t kSiteTaskCandidates = 256;
inline constexpr std::size_t kBarcodeTaskReads = 1 << 12;
inline constexpr std::size_t kAlignTaskLetters = 1 << 12;
/// Rows that share one slicing of the text: enough to hide its cost, few enough to stay in cache.
inline constexpr std::size_t kMaxSharedRows = 2048;
// Bounds on the memory of one step.
inline constexpr std::size_t kWholeStepPairs = 1 << 22;
inline constexpr std::size_t kSiteCapacity = 1 << 18;  ///< Candidates.
inline constexpr std::size_t kLettersAlignedAtOnce = 1 << 22;
inline constexpr std::size_t kMaxHitsAtOnce = 1 << 15;
inline constexpr std::uint64_t kMaxFetchedLetters = 1 << 26;  ///< From a text on the GPU.
// The same where the GPU verifies and aligns. Together they stay within the memory that it keeps.
inline constexpr std::size_t kGpuWindowCapacity = 1 << 22;
inline constexpr std::size_t kGpuEndCapacity = 1 << 24;
inline constexpr std::size_t kGpuStepReads = 1 << 21;
inline constexpr std::size_t kAlignedRunBytes = 4 << 20;
// Small pieces overlap their upload with the kernels; long patterns need more to fill the GPU.
inline constexpr std::uint64_t kMinPieceBytes = 32 << 20;
inline constexpr std::uint64_t kMaxPieceBytes = 512 << 20;
inline constexpr std::uint64_t kPieceLettersPerReach = 1 << 17;

}  // namespace warpcomb::approx
