// The fit of some rows: sample them, choose gamma, fit each count of clusters, and keep the best.
#pragma once

#include "cluster/fit/problem.hpp"

namespace warpcomb::cluster {

struct Trial : Fit {
  /// From the totals of all the rows, in true units, to the quality's objective and indices.
  void set_totals(const Totals& totals);

  double weight = 0;      ///< Of all the rows.
  double separation = 0;  ///< As in Outcome, in true units.
  double widening = 1;    ///< See FarCentres.
  double uncovered = 0;   ///< See uncovered_share.
};

/// Checks the rows and their weights, and measures the columns.
template <class T>
ColumnStats check_and_measure(Engine<T>& engine, Held<T>& rows, const Options& options);

template <class T>
PlacedSample<T> sample_for(Threads& threads, Engine<T>& engine, const Rows<T>& rows,
                           const Model& model, const ColumnStats& stats, const Options& options);
std::size_t sample_size(const Options& options, std::size_t rows);

/// A caller that will assign the rows anyway may take the totals from there, and spare a pass.
enum class Totalling { here, by_caller };

template <class T>
Trial fit_count(const Problem<T>& problem, std::uint32_t clusters, Totalling totalling);

/// `options` have a kernel that is not Kernel::automatic.
template <class T>
Trial fit_rows(Context::State& context, Engine<T>& engine, Held<T> rows, const Options& options,
               Totalling totalling);

}  // namespace warpcomb::cluster
