// The CPU's work on sparse rows, in time that follows their entries and not their columns.
#pragma once

#include <algorithm>

#include "cluster/engine.hpp"

namespace warpcomb::cluster {

/// Calls use(column, value) for the entries of row i.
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

/// As Engine::tally, into empty tallies. Returns false, with nothing done, unless the step would
/// read sparse rows as dense ones.
template <class T>
bool take_sparse_step(Threads& threads, std::uint64_t rows, const Step<T>& step,
                      std::vector<Tally>& tallies);

/// As Engine::run, in input space. Distances are |x|^2 - 2 x.v + |v|^2, in float64.
void run_sparse_pass(Threads& threads, const Pass<float>& pass, double* sums);
void run_sparse_pass(Threads& threads, const Pass<double>& pass, double* sums);

}  // namespace warpcomb::cluster
