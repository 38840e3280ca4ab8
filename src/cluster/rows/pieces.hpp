// Rows that an engine never holds all at once: those of 16 bits, and those too many for a GPU.
#pragma once

#include "cluster/engine.hpp"

namespace warpcomb::cluster {

/// All the rows of a fit, and the engine that reads them.
template <class T>
class Residence {
 public:
  /// Unless the rows may stay `as_given`, they are held, and dense.
  Residence(Engine<T>& engine, const Points<T>& points, bool as_given);

  [[nodiscard]] Engine<T>& engine() const { return in_pieces_ ? *in_pieces_ : engine_; }
  /// If they come in pieces, they have no `data`.
  [[nodiscard]] const Held<T>& rows() const { return rows_; }
  /// The same rows, from where they are quickest to read again.
  [[nodiscard]] Points<T> points() const;

 private:
  Engine<T>& engine_;
  Points<T> points_;
  std::unique_ptr<Engine<T>> in_pieces_;
  Held<T> rows_;
};

}  // namespace warpcomb::cluster
