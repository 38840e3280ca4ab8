// Walks over rows in host memory.
#pragma once

#include <algorithm>

#include "cluster/engine.hpp"

namespace warpcomb::cluster {

/// Calls use(column, value) for the entries of sparse row i.
template <class T, class Use>
void for_entries(const Rows<T>& rows, std::uint64_t i, const Use& use) {
  for (std::int64_t at = rows.offsets[i]; at < rows.offsets[i + 1]; ++at)
    use(static_cast<std::size_t>(rows.indices[at]), rows.data[at]);
}

/// Calls use(range) for parts of `count` items, on any thread.
template <class Use>
void in_parts(Threads& threads, std::uint64_t count, std::uint64_t size, const Use& use) {
  threads.parallel_for(ceil_div(count, size), [&](std::size_t part) {
    use(Range{part * size, std::min((part + 1) * size, count)});
  });
}

}  // namespace warpcomb::cluster
