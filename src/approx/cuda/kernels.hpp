// The kernels' launchers and their arguments. Every pointer is to memory that the GPU can reach.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "approx/common/alphabet.hpp"
#include "approx/common/seed_lookup.hpp"
#include "approx/common/windows.hpp"
#include "approx/hits/excerpts.hpp"
#include "approx/plan/pattern_slices.hpp"
#include "core/cuda/handles.hpp"

namespace warpcomb::approx::cuda {

struct DeviceText {
  const std::uint8_t* letters = nullptr;
  std::uint64_t size = 0;
};

/// Counts the windows that meet `ends`, and stores as many as it has room for.
struct WindowList {
  Window* windows = nullptr;
  unsigned* count = nullptr;
  unsigned capacity = 0;
  Range ends;                ///< In the batch. Kernels sweep whole tiles, which may hold far more.
  std::uint64_t origin = 0;  ///< The DeviceText's position in the batch.
};

/// What all the filters are given.
struct Job {
  cudaStream_t stream = nullptr;
  unsigned multiprocessors = 0;
  DeviceText text;
  Range last_letters;  ///< Letter i stands for the end i + 1. Windows may overhang.
  WindowList out;
};

// The bit planes of a text. A tile is 32 stripes, one for each bit of a word. Its columns begin
// with a halo, the letters before each stripe, so that a sweep can warm up anywhere. A quad is
// four columns: for each of the four classes, four words whose bits mark the letters outside it.
inline constexpr unsigned kStripeQuads = 1U << 14;
inline constexpr unsigned kHaloQuads = 512;
inline constexpr unsigned kTileQuads = kHaloQuads + kStripeQuads;
inline constexpr std::uint64_t kStripeLetters = std::uint64_t{4} * kStripeQuads;
inline constexpr std::uint64_t kTileLetters = 32 * kStripeLetters;

/// `planes` needs 4 * kTileQuads elements for each tile.
void slice_text(cudaStream_t stream, DeviceText text, const ClassTable& table, uint4* planes);

/// `lanes` neighbouring threads share a suffix, each holding `rows` rows.
struct SlicedShape {
  unsigned lanes = 0;
  unsigned rows = 0;

  /// The cheapest shape that has `rows` rows, at most kMaxSlicedRowsOnGpu.
  static SlicedShape holding(unsigned rows);
};

struct SlicedQuery {
  std::uint32_t query = 0;
  std::uint32_t bound = 0;
  std::uint32_t padding = 0;  ///< Rows at the top that match everything and cost nothing.
  /// Bit s is set if a row has the set of classes s, other than a single class. Padding has set 0.
  std::uint32_t mixed_sets = 0;
};

/// Queries of one shape.
struct SlicedGroup {
  SlicedShape shape;
  unsigned count = 0;
  unsigned warm_up = 0;
  unsigned most_mixed_sets = 0;
  const SlicedQuery* queries = nullptr;
  const std::uint8_t* sets = nullptr;  ///< Each row's classes, query by query.
};

void sweep_sliced(const Job& job, const uint4* planes, const SlicedGroup& group);

/// A PatternSweep, as its kernel takes it.
struct DeviceSweep {
  static constexpr unsigned kCountBits = 4;
  static_assert(PatternSweep::kMaxMismatches == (1U << kCountBits) - 1);

  template <class Place>
  DeviceSweep(const PatternSweep& sweep, Place&& place)
      : misses(place(sweep.slices.misses)),
        members(place(sweep.slices.members)),
        codes(place(sweep.codes)),
        count(static_cast<unsigned>(sweep.slices.members.size())),
        rows(sweep.slices.rows),
        strands(static_cast<unsigned>(sweep.codes.size() / 256)),
        limits(sweep.limits),
        leftwards(sweep.leftwards),
        flank_size(static_cast<unsigned>(sweep.flank.size())) {
    std::ranges::copy(sweep.flank, flank);
    for (unsigned b = 0; b < kCountBits; ++b) first_count[b] = (limits.mismatches >> b & 1) - 1;
  }

  const std::uint32_t* misses;
  const std::uint32_t* members;
  const std::uint8_t* codes;
  unsigned count;
  unsigned rows;
  unsigned strands;
  Edits limits;
  bool leftwards;
  unsigned flank_size;
  PatternSweep::FlankLetter flank[PatternSweep::kMaxFlankLetters] = {};
  /// The planes of the count from which one mismatch too many overflows.
  std::uint32_t first_count[kCountBits] = {};
};

/// Appends a window of one position for each of `anchors` and each member that passes there.
void sweep_patterns(const Job& job, Range anchors, const DeviceSweep& sweep);

/// Here job.last_letters holds the letters at which grams start.
void find_seeds(const Job& job, const SeedTables& tables);

/// A suffix as 64-bit words of rows, padded at the top so that its last row is a word's last bit.
struct BitVectorQuery {
  std::uint32_t query = 0;
  std::uint32_t bound = 0;
  std::uint32_t rows = 0;
  std::uint32_t words = 0;
  const std::uint64_t* match_bits = nullptr;  ///< As in Query.
  const std::uint8_t* text_codes = nullptr;
};

/// The words for `rows` rows: beyond one warp, whole warps.
unsigned bit_vector_words(unsigned rows);

struct TableQuery {
  std::uint32_t query = 0;
  std::uint32_t bound = 0;
  std::uint32_t rows = 0;
  const LetterTest* tests = nullptr;
  const std::uint8_t* text_codes = nullptr;
};

// These two sweep a tall table in strips, and keep the row between strips in `scratch`.
void sweep_bit_vectors(const Job& job, const BitVectorQuery& query, DeviceBuffer& scratch);
void sweep_wscan(const Job& job, const TableQuery& query, DeviceBuffer& scratch);

/// The stretches hold `total` letters, and none is empty. `to` has room for a multiple of 16.
void copy_stretches(cudaStream_t stream, const std::uint8_t* letters,
                    const Excerpts::Stretch* stretches, std::size_t count, std::uint64_t total,
                    std::uint8_t* to);

}  // namespace warpcomb::approx::cuda
