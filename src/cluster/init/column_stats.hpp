// The checks and column statistics that come before a fit, and the defaults that follow from them.
#pragma once

#include "cluster/engine.hpp"

namespace warpcomb::cluster {

/// Throws if a value is NaN, infinite or nearly so. `first` is the number of the first row.
template <class T>
void check_values(Engine<T>& engine, const Rows<T>& rows, std::uint64_t first = 0);

/// Checks the weights, sets their scale, and returns their sum at that scale.
template <class T>
double weigh(Engine<T>& engine, Rows<T>& rows);

/// The tallies of AddMoments.
template <class T>
std::vector<Tally> moments(Engine<T>& engine, const Rows<T>& rows, const std::vector<double>& shift,
                           const std::vector<double>& scale) {
  return engine.tally(rows.count, rows.columns,
                      AddMoments<T>{rows, engine.template place<double>(shift).get(),
                                    engine.template place<double>(scale).get()});
}

struct ColumnStats {
  double weight = 0;
  std::vector<double> mean;
  std::vector<double> deviation;
  std::vector<double> reach;  ///< From the mean.
  /// Columns that vary by rounding alone, if they are to be standardized. Their deviation is 0.
  std::vector<std::size_t> rounded{};
};

template <class T>
ColumnStats column_stats(Engine<T>& engine, const Rows<T>& rows, double weight, bool standardize);

/// The root of the total variance, once each column is divided by its scale.
double radius(const ColumnStats& stats, const std::vector<double>& scale);

/// All of a model but its prototypes, with the defaults filled in.
Model settle_kernel(const Options& options, const ColumnStats& stats);

struct Extent {
  double low;
  double median;
  double high;
};

std::vector<Extent> find_extents(Threads& threads, const std::vector<double>& values,
                                 std::size_t columns);

}  // namespace warpcomb::cluster
