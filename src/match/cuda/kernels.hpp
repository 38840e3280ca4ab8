// A piece of text goes through four kernels: walk, count, a prefix sum, and write. Matches land in
// order, and their number is known before any is written. A leftmost kind thins the starts before
// they are counted.
#pragma once

#include <cstdint>

#include "core/cuda/gpu.hpp"
#include "core/range.hpp"
#include "match/common/tables.hpp"
#include "match/common/words.hpp"

namespace warpcomb::match::cuda {

/// Positions that share one list of starts.
inline constexpr unsigned kSegment = 256;
static_assert(kMaxPatterns * kSegment <= UINT32_MAX, "a word and an offset share 32 bits");
/// Segments whose matches are counted together, by one warp.
inline constexpr unsigned kGroup = kWarp;

struct Piece {
  [[nodiscard]] WARPCOMB_HOST_DEVICE unsigned groups() const { return ceil_div(segments, kGroup); }

  const std::uint8_t* text = nullptr;
  std::int64_t size = 0;
  std::int64_t first = 0;  ///< Of segment 0: at or before `begin`, at an address divisible by 32.
  std::int64_t begin = 0;  ///< The starts wanted are [begin, end).
  std::int64_t end = 0;
  unsigned segments = 0;
  unsigned lead = 0;  ///< The longest pattern's length, less one.

  /// kSegment slots for each segment, last first: label * kSegment + offset.
  std::uint32_t* starts = nullptr;
  /// Null if the labels are words.
  const std::uint32_t* word_of_label = nullptr;
  std::uint16_t* start_counts = nullptr;
  /// For each group and one more, the number of matches before it.
  std::uint64_t* matches_before = nullptr;
};

/// The records that a piece touches, as in Batch.
struct Records {
  Range extent;
  const std::uint64_t* cuts = nullptr;  ///< The offsets inside the extent.
  std::uint64_t cut_count = 0;
  std::uint64_t first_record = 0;
  std::uint64_t skipped = 0;
  std::uint64_t origin = 0;  ///< The position of the piece's text in the batch.
};

enum FoldingFlag { kChanges, kShrinks, kFoldingFlags };

struct Folding {
  const std::uint8_t* text = nullptr;
  std::uint8_t* copy = nullptr;     ///< Of the text, to be changed. May be null.
  const char32_t* table = nullptr;  ///< As in CaseFolds.
  std::uint32_t table_size = 0;
  std::uint32_t* flags = nullptr;  ///< Zeros, which become 1 for what is found.
};

/// The text is all of the records' extent, from 0.
void fold(cudaStream_t stream, const Folding& folding, const Records& records);

/// Fills the starts, their counts and word_of_label.
void walk(cudaStream_t stream, unsigned multiprocessors, const DenseMachine& machine, Piece& piece);
void walk(cudaStream_t stream, unsigned multiprocessors, const CompactMachine& machine,
          Piece& piece);

/// Keeps the starts of the leftmost matches, given where those before the piece end. Returns the
/// same for the next piece. Both count in this one.
std::int64_t keep_leftmost(Gpu& gpu, const WordTables& words, const Piece& piece,
                           const Records& records, std::int64_t covered);

/// Fills matches_before.
void count(cudaStream_t stream, const WordTables& words, const Piece& piece, const Records& records,
           DeviceBuffer& scratch);

/// Writes the piece's matches that have the numbers `wanted`, the first of them at `to`.
void write(cudaStream_t stream, const WordTables& words, const Piece& piece, const Records& records,
           Range wanted, Match* to);

}  // namespace warpcomb::match::cuda
