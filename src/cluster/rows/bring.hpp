// The way of the caller's rows to an engine.
#pragma once

#include "cluster/engine.hpp"

namespace warpcomb::cluster {

/// Throws unless sparse rows are well formed.
template <class T>
void check_layout(const Points<T>& points);

/// Some of the rows, as values of T that the engine can read. They are copied only if they must be.
/// Sparse ones stay so if the engine reads them, and they `may_be_sparse`.
template <class T>
Held<T> bring(Engine<T>& engine, const Points<T>& points, Range some, bool may_be_sparse);

/// Their weights alone, as rows without columns.
template <class T>
Held<T> bring_weights(Engine<T>& engine, const Points<T>& points);

/// The way back, for rows that an engine holds.
template <class T>
Points<T> points_of(const Engine<T>& engine, const Rows<T>& rows) {
  return {.data = rows.data,
          .rows = rows.count,
          .columns = rows.columns,
          .row_stride = rows.row_stride,
          .column_stride = rows.column_stride,
          .device = engine.device(),
          .weights = rows.weights,
          .diagonal = rows.selves,
          .offsets = rows.offsets,
          .indices = rows.indices};
}

/// A copy of those rows of `from`, without weights. It is sparse if they are.
template <class T>
Held<T> take(Engine<T>& engine, const Rows<T>& from, const std::vector<std::uint64_t>& chosen);

}  // namespace warpcomb::cluster
