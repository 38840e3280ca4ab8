// A piece of text goes through four kernels: walk, count, a prefix sum, and write. Matches land in
// order, and their number is known before any is written.
#pragma once

#include <cstdint>

#include "core/cuda_handles.hpp"
#include "core/range.hpp"
#include "match/machines.hpp"
#include "match/words.hpp"

namespace warpcomb::match::cuda {

/// Positions that share one list of starts.
inline constexpr unsigned kSegment = 256;
static_assert(kMaxPatterns * kSegment <= UINT32_MAX, "a word and an offset share 32 bits");

struct Piece {
  const std::uint8_t* text = nullptr;
  std::int64_t size = 0;
  std::int64_t first = 0;  ///< Of segment 0: at or before `begin`, at an address divisible by 32.
  std::int64_t begin = 0;  ///< The starts wanted are [begin, end).
  std::int64_t end = 0;
  unsigned segments = 0;
  unsigned lead = 0;  ///< The longest pattern's length, less one.

  std::uint32_t* starts =
      nullptr;  ///< kSegment slots a segment: word * kSegment + offset, last first.
  std::uint16_t* start_counts = nullptr;
  /// For each segment and one more, the number of matches before it.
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

void walk(cudaStream_t stream, unsigned multiprocessors, const DenseMachine& machine,
          const Piece& piece);
void walk(cudaStream_t stream, unsigned multiprocessors, const CompactMachine& machine,
          const Piece& piece);

/// Fills matches_before.
void count(cudaStream_t stream, const WordTables& words, const Piece& piece, const Records& records,
           DeviceBuffer& scratch);

/// Writes the piece's matches that have the numbers `wanted`, the first of them at `to`.
void write(cudaStream_t stream, const WordTables& words, const Piece& piece, const Records& records,
           Range wanted, Match* to);

}  // namespace warpcomb::match::cuda
