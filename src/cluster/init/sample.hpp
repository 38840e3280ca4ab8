// The sample on which a fit is initialised and judged.
#pragma once

#include "cluster/fit/geometry.hpp"
#include "cluster/init/column_stats.hpp"

namespace warpcomb::cluster {

inline constexpr std::size_t kSampleRows = 5000;

/// Distinct rows, each with the weight of those it stands for. A small table's are in an order that
/// their values give, so its fit depends neither on the order of its rows nor on whether copies are
/// given as weights.
struct Sample {
  [[nodiscard]] std::size_t size() const { return rows.size(); }
  /// The values of some of them.
  [[nodiscard]] std::vector<double> values_of(const std::vector<std::uint64_t>& chosen) const;
  /// Some of them, as a sample of their own. The kernel is not precomputed.
  [[nodiscard]] Sample subset(const std::vector<std::uint64_t>& chosen) const;

  std::vector<std::uint64_t> rows;  ///< Their numbers among all.
  /// Of dense rows in feature space alone; of a precomputed kernel, their square as drawn.
  std::vector<double> values;
  std::vector<double> weights;
  bool is_whole = false;
  std::vector<Extent> extents{};  ///< Of typical rows; none for a precomputed kernel.
  double row_weight = 1;          ///< What counts as one row of the table.
};

template <class T>
struct PlacedSample : Sample {
  Held<T> placed{};  ///< Their values and weights in the engine.
};

/// About `size` of its rows, as a sample of their own that has no values on the host. Half of a
/// row's chance follows its weight.
template <class T>
PlacedSample<T> thin_out(Engine<T>& engine, const PlacedSample<T>& sample, std::size_t size);

struct SampleSize {
  std::size_t rows;    ///< About so many.
  std::size_t fewest;  ///< At least these, if there are so many distinct ones.
  bool keeps_values;
};

template <class T>
PlacedSample<T> draw_sample(Threads& threads, Engine<T>& engine, const Rows<T>& rows,
                            const Model& model, const ColumnStats& stats, SampleSize size,
                            std::uint64_t seed);

}  // namespace warpcomb::cluster
