#include "cluster/init/sample.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>
#include <numeric>
#include <span>

#include "cluster/init/distinct.hpp"
#include "cluster/rows/bring.hpp"

namespace warpcomb::cluster {
namespace {

/// Some rows, in which each column that varies by rounding alone has one value.
template <class T>
std::vector<double> pick_rows(Engine<T>& engine, const Rows<T>& rows, const ColumnStats& stats,
                              const std::vector<std::uint64_t>& chosen) {
  std::vector<double> values = engine.pick(rows, chosen);
  for (const std::size_t j : stats.rounded) {
    for (std::size_t i = 0; i < chosen.size(); ++i)
      values[i * rows.columns + j] = static_cast<T>(stats.mean[j]);
  }
  return values;
}

/// Weights that are all multiples of the least count copies. Otherwise a row has the `mean` weight.
double weight_of_a_row(const Sample& sample, double mean) {
  const double least = std::ranges::min(sample.weights);
  const auto counts_copies = [&](double weight) {
    constexpr double kRounding = 1e-6;  // That of float32, with room.
    constexpr double kMaxCopies = 1e5;  // Beyond this, any ratio is whole to within that.
    const double copies = weight / least;
    return copies < kMaxCopies && std::abs(copies - std::round(copies)) <= kRounding * copies;
  };
  return sample.is_whole && std::ranges::all_of(sample.weights, counts_copies) ? least : mean;
}

template <class T>
std::vector<Drawn> every_row(Engine<T>& engine, const Rows<T>& rows, Range some) {
  std::vector<std::uint64_t> numbers(some.size());
  std::iota(numbers.begin(), numbers.end(), some.begin);
  const std::vector<double> weights = rows.weights == nullptr
                                          ? std::vector<double>(numbers.size(), 1)
                                          : engine.pick({rows.weights, rows.count, 1}, numbers);
  std::vector<Drawn> drawn(numbers.size());
  for (std::size_t i = 0; i < drawn.size(); ++i)
    drawn[i] = {numbers[i], static_cast<T>(weights[i]) * rows.weight_scale};
  return drawn;
}

template <class T>
std::vector<Drawn> draw_rows(Engine<T>& engine, Rows<T> rows, const Model& model,
                             const ColumnStats& stats, std::size_t size, std::uint64_t seed) {
  const double length = radius(stats, model.scale);
  std::vector<double> scale = model.scale;
  for (double& each : scale) each = std::min(1 / each / length, DBL_MAX);
  rows.columns = static_cast<std::uint32_t>(scale.size());
  const Array<Drawn> placed = engine.template make<Drawn>(size);
  engine.apply(size, 1,
               DrawRow<T>{rows, engine.template place<double>(stats.mean).get(),
                          engine.template place<double>(scale).get(), size, seed, placed.get()});
  return engine.fetch(placed.get(), size);
}

/// Those that have weight.
Sample sample_of(const std::vector<Drawn>& drawn) {
  Sample sample;
  for (const Drawn& each : drawn) {
    if (each.weight == 0) continue;
    sample.rows.push_back(each.row);
    sample.weights.push_back(each.weight);
  }
  return sample;
}

/// Looks through all the rows for some that the draw missed.
template <class T>
void seek_more(Engine<T>& engine, const Rows<T>& rows, std::size_t wanted, Distinct<T>& found) {
  const std::uint64_t step = ceil_div<std::uint64_t>(tuning::kPackedValues, rows.columns);
  for (std::uint64_t first = 0; first < rows.count && found.entries.size() < wanted;
       first += step) {
    const Sample piece =
        sample_of(every_row(engine, rows, {first, std::min(first + step, rows.count)}));
    const std::vector<Fingerprint> prints = found.fingerprints(take(engine, rows, piece.rows));
    for (std::size_t i = 0; i < piece.size() && found.entries.size() < wanted; ++i) {
      auto& entry = found.find(prints[i], piece.rows[i]);
      if (entry.weight == 0) entry.weight = piece.weights[i];
    }
  }
}

/// A few rows, at equal steps of the weight. Their medians are nearly those of all.
std::vector<std::uint64_t> typical_rows(const Sample& sample, std::size_t columns) {
  const std::size_t count = std::clamp<std::size_t>((1 << 15) / columns, 15, 255) | 1;
  const double step = std::reduce(sample.weights.begin(), sample.weights.end()) / count;
  std::vector<std::uint64_t> chosen;
  double sum = 0;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    sum += sample.weights[i];
    // The offset is irrational, so that rounding does not decide between whole weights.
    while (chosen.size() < count && (chosen.size() + std::numbers::inv_sqrt3) * step <= sum)
      chosen.push_back(i);
  }
  return chosen;
}

/// Fetches the values, and sorts the rows by them.
template <class T>
void keep_values(Engine<T>& engine, const ColumnStats& stats, PlacedSample<T>& sample) {
  const std::size_t columns = sample.placed.columns;
  std::vector<std::uint64_t> order(sample.size());
  std::iota(order.begin(), order.end(), 0);
  sample.values = pick_rows(engine, sample.placed, stats, order);
  std::ranges::sort(order, std::ranges::lexicographical_compare, [&](std::uint64_t i) {
    return std::span(sample.values).subspan(i * columns, columns);
  });
  const bool is_whole = sample.is_whole;
  static_cast<Sample&>(sample) = sample.subset(order);
  sample.is_whole = is_whole;
  sample.placed.owned.clear();
  sample.placed.data = sample.placed.keep(engine.template place<T>(sample.values));
}

/// Merges the equal rows of those that were `drawn`.
template <class T>
PlacedSample<T> keep_distinct(Engine<T>& engine, const Rows<T>& rows, const Model& model,
                              const ColumnStats& stats, const Sample& drawn, std::size_t fewest) {
  const Held<T> taken = take(engine, rows, drawn.rows);
  Distinct<T> found(engine, model, stats, std::max(drawn.size(), fewest));
  for (std::size_t i = 0; const Fingerprint& print : found.fingerprints(taken)) {
    found.find(print, i).weight += drawn.weights[i];
    ++i;
  }
  const bool lacks_rows = !drawn.is_whole && found.entries.size() < fewest;
  if (drawn.is_whole && drawn.size() <= kSampleRows) {
    std::ranges::sort(found.entries, {}, [](const auto& entry) {
      return std::pair(entry.print.projection, entry.print.hash);
    });
  }
  std::vector<std::uint64_t> places;
  for (auto& entry : found.entries) entry.row = drawn.rows[places.emplace_back(entry.row)];
  if (lacks_rows) seek_more(engine, rows, fewest, found);
  PlacedSample<T> sample{{{}, {}, {}, drawn.is_whole}};
  for (const auto& entry : found.entries) {
    sample.rows.push_back(entry.row);
    sample.weights.push_back(entry.weight);
  }
  sample.placed = lacks_rows                  ? take(engine, rows, sample.rows)
                  : sample.rows == drawn.rows ? taken
                                              : take(engine, taken, places);
  return sample;
}

/// A matrix of distances, or of anything else, is the usual mistake.
void check_kernel(const Sample& sample) {
  const Rows<double> k{sample.values.data(), sample.size(),
                       static_cast<std::uint32_t>(sample.size())};
  for (std::size_t a = 0; a < k.count; ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      const double slack = 1e-3 * (std::abs(k.at(a, a)) + std::abs(k.at(b, b)));
      const bool is_symmetric = std::abs(k.at(a, b) - k.at(b, a)) <= slack;
      if (is_symmetric && k.at(a, a) + k.at(b, b) - 2 * k.at(a, b) >= -slack) continue;
      throw Error(fmt::format("the precomputed matrix is no kernel: at rows {} and {} it {}",
                              sample.rows[b], sample.rows[a],
                              is_symmetric ? "gives a negative distance" : "is not symmetric"));
    }
  }
}

}  // namespace

std::vector<double> Sample::values_of(const std::vector<std::uint64_t>& chosen) const {
  const std::size_t columns = values.size() / size();
  std::vector<double> picked;
  for (const std::uint64_t i : chosen)
    picked.insert(picked.end(), &values[i * columns], &values[i * columns] + columns);
  return picked;
}

Sample Sample::subset(const std::vector<std::uint64_t>& chosen) const {
  Sample some{{}, values_of(chosen), {}, false, extents, row_weight};
  for (const std::uint64_t i : chosen) {
    some.rows.push_back(rows[i]);
    some.weights.push_back(weights[i]);
  }
  return some;
}

template <class T>
PlacedSample<T> draw_sample(Threads& threads, Engine<T>& engine, const Rows<T>& rows,
                            const Model& model, const ColumnStats& stats, SampleSize size,
                            std::uint64_t seed) {
  const bool is_whole = size.rows >= rows.count;
  PlacedSample<T> sample{sample_of(is_whole
                                       ? every_row(engine, rows, {0, rows.count})
                                       : draw_rows(engine, rows, model, stats, size.rows, seed))};
  sample.is_whole = is_whole;
  if (model.kernel == Kernel::precomputed) {
    sample.values = engine.pick(rows, sample.rows, sample.rows);
    check_kernel(sample);
    sample.placed = {{nullptr, sample.size(), static_cast<std::uint32_t>(sample.size())}};
    sample.placed.data = sample.placed.keep(engine.template place<T>(sample.values));
  } else {
    sample = keep_distinct(engine, rows, model, stats, sample, size.fewest);
    if (size.keeps_values) keep_values(engine, stats, sample);
    sample.extents = find_extents(threads,
                                  size.keeps_values ? sample.values
                                                    : pick_rows(engine, sample.placed, stats,
                                                                typical_rows(sample, rows.columns)),
                                  rows.columns);
    sample.row_weight = weight_of_a_row(sample, stats.weight / static_cast<double>(rows.count));
  }
  sample.placed.weights = sample.placed.keep(engine.template place<T>(sample.weights));
  return sample;
}

template <class T>
PlacedSample<T> thin_out(Engine<T>& engine, const PlacedSample<T>& sample, std::size_t size) {
  if (2 * size > sample.size()) return sample;
  const double weight = std::reduce(sample.weights.begin(), sample.weights.end());
  PlacedSample<T> thin;
  double due = std::numbers::inv_sqrt3;  // Irrational, as in typical_rows.
  for (std::size_t i = 0; i < sample.size(); ++i) {
    const double share = (sample.weights[i] / weight + 1.0 / sample.size()) / 2;
    const double chance = std::min(share * static_cast<double>(size), 1.0);
    due += chance;
    if (due < 1) continue;
    due -= 1;
    thin.rows.push_back(i);
    thin.weights.push_back(sample.weights[i] / chance);
  }
  thin.placed = take(engine, sample.placed, thin.rows);
  thin.placed.weights = thin.placed.keep(engine.template place<T>(thin.weights));
  return thin;
}

#define WARPCOMB_DEFINE(T)                                                                 \
  template PlacedSample<T> thin_out(Engine<T>&, const PlacedSample<T>&, std::size_t);      \
  template PlacedSample<T> draw_sample(Threads&, Engine<T>&, const Rows<T>&, const Model&, \
                                       const ColumnStats&, SampleSize, std::uint64_t);
WARPCOMB_DEFINE(float)
WARPCOMB_DEFINE(double)

}  // namespace warpcomb::cluster
