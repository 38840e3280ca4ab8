// Sums that threads add to at once, with the same bits for any number of them.
#pragma once

#include <algorithm>

#include "svd/cpu/large/kernels.hpp"

namespace warpcomb::svd {

/// Calls add(piece, sums) on any thread, each with `size` zeros of its own. Then `to` gets their
/// total, added in order.
template <class Add>
void sum_pieces(Threads& threads, std::size_t pieces, std::size_t size, double* to,
                const Add& add) {
  const auto others = std::static_pointer_cast<double>(
      allocate_on_host((pieces - 1) * size * sizeof(double), "the work"));
  const auto sums = [&](std::size_t piece) {
    return piece == 0 ? to : others.get() + (piece - 1) * size;
  };
  threads.parallel_for(pieces, [&](std::size_t piece) {
    std::fill_n(sums(piece), size, 0.0);
    add(piece, sums(piece));
  });
  share_pieces(&threads, size, tuning::kReflectionTaskEntries,
               [&](std::uint64_t first, std::uint64_t count) {
                 for (std::size_t piece = 1; piece < pieces; ++piece)
                   std::transform(to + first, to + first + count, sums(piece) + first, to + first,
                                  std::plus{});
               });
}

}  // namespace warpcomb::svd
