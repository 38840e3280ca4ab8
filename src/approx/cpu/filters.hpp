// The CPU's filters. Each turns a range of ends into windows that hold all its hits.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "approx/engine.hpp"

namespace warpcomb::approx {

/// The number of ends that suits one call of sweep_sliced with this warm-up.
std::uint64_t sliced_tile_size(std::uint32_t warm_up);

/// Appends windows that hold each of `ends` at which a suffix is within its bound. They may
/// overhang `ends`. Each bound must be less than its suffix's rows.
void sweep_sliced(const Queries& queries, std::span<const Suffix> suffixes,
                  std::span<const std::uint8_t> text, Range ends, std::vector<Window>& windows);

/// The same for mismatches alone. It stops once `windows` outgrows kStepCapacity.
void sweep_hamming(const Queries& queries, std::span<const Suffix> suffixes,
                   std::span<const std::uint8_t> text, Range ends, std::vector<Window>& windows);

/// Appends a window for each of `ends` at which a query of the index may end. It stops likewise.
void find_packed(const PackedSeeds& seeds, std::span<const std::uint8_t> text, Range ends,
                 std::vector<Window>& windows);

/// Appends the windows of the pieces whose sampled gram starts in `positions`. Repeats in both the
/// patterns and the text can make that slower than a sweep. So it gives up, and returns false, once
/// it has taken longer than `ns_per_letter` allows, or `windows` outgrows kStepCapacity.
bool find_seeds(const SeedTables& index, std::span<const std::uint8_t> text, Range positions,
                double ns_per_letter, std::vector<Window>& windows);
bool find_seeds(const NeighbourhoodIndex& index, std::span<const std::uint8_t> text,
                Range positions, double ns_per_letter, std::vector<Window>& windows);

/// Drops windows, from the one at `first` on, that hold no hit. A filter's thread does this while
/// the text is in its cache, so that the windows which one thread must sort are few. It leaves
/// alone what is not worth verifying twice.
void prefilter(const Queries& queries, const Bounds& bounds, std::span<const std::uint8_t> text,
               std::size_t first, std::vector<Window>& windows);

/// Whether all the letters are A, C, G, T or U, in either case.
bool holds_only_bases(std::span<const std::uint8_t> letters);

}  // namespace warpcomb::approx
