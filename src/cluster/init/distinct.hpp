// The set of distinct rows of a sample, whose values stay in the engine.
#pragma once

#include <bit>

#include "cluster/init/column_stats.hpp"

namespace warpcomb::cluster {

/// Gathers distinct rows, which it tells apart by their fingerprints.
template <class T>
class Distinct {
 public:
  struct Entry {
    Fingerprint print;
    std::uint64_t row;
    double weight;
  };

  /// It will hold no more than `most`.
  Distinct(Engine<T>& engine, const Model& model, const ColumnStats& stats, std::size_t most)
      : engine_(engine), slots_(std::bit_ceil(2 * most), kFree) {
    entries.reserve(most);
    std::vector<double> directions;
    std::vector<std::uint64_t> multipliers;
    for (const double scale : model.scale) {
      const std::uint64_t random = multipliers.emplace_back(split_mix(multipliers.size()) | 1);
      directions.push_back((static_cast<double>(random) * 0x1p-64 - 0.5) / scale);
    }
    for (const std::size_t j : stats.rounded) directions[j] = multipliers[j] = 0;
    directions_ = engine.template place<double>(directions);
    multipliers_ = engine.template place<std::uint64_t>(multipliers);
  }

  [[nodiscard]] std::vector<Fingerprint> fingerprints(const Rows<T>& rows) const {
    const Array<Fingerprint> prints = engine_.template make<Fingerprint>(rows.count);
    engine_.apply(rows.count, 1,
                  TakeFingerprint<T>{rows, directions_.get(), multipliers_.get(), prints.get()});
    return engine_.fetch(prints.get(), rows.count);
  }

  /// Returns the entry with that fingerprint. A new one is for this `row`, and has no weight yet.
  Entry& find(Fingerprint print, std::uint64_t row) {
    if (!std::isfinite(print.projection)) print.projection = 0;
    for (std::uint64_t probe = split_mix(print.hash);; ++probe) {
      std::size_t& slot = slots_[probe & (slots_.size() - 1)];
      if (slot == kFree) {
        slot = entries.size();
        return entries.emplace_back(Entry{print, row, 0});
      }
      const Fingerprint& other = entries[slot].print;
      if (other.hash == print.hash && other.projection == print.projection) return entries[slot];
    }
  }

  std::vector<Entry> entries;

 private:
  static constexpr std::size_t kFree = SIZE_MAX;

  Engine<T>& engine_;
  std::vector<std::size_t> slots_;
  Array<double> directions_;
  Array<std::uint64_t> multipliers_;
};

}  // namespace warpcomb::cluster
