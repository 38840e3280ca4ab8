// A fit of rows that come a batch at a time. The centres, with their masses, stand for the rows
// that have gone by, as in single-pass fuzzy c-means (Hore, Hall and Goldgof, 2007).
#pragma once

#include "cluster/fit/fit_rows.hpp"

namespace warpcomb::cluster {

/// Throws unless the `former` fit can go on, with a batch of this shape.
void check_batch(const Fit& former, const Options& options, std::size_t rows, std::size_t columns);

/// The trials have no totals yet. Clusters beyond the first batch's distinct rows are spare copies
/// of a centre, without mass.
template <class T>
Trial begin_batches(Context::State& context, Engine<T>& engine, Held<T> rows, Options options);
template <class T>
Trial add_batch(Context::State& context, Engine<T>& engine, Held<T> rows, const Options& options,
                const Fit& former);

}  // namespace warpcomb::cluster
