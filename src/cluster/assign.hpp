// Labels and memberships of rows under a model, on an engine that has been chosen.
#pragma once

#include "cluster/engine.hpp"

namespace warpcomb::cluster {

/// Throws unless the outputs suit the points, and a model of so many groups and prototypes.
template <class T>
void check_outputs(const Points<T>& points, const Assignment<T>& out, std::size_t groups,
                   std::size_t prototypes);

/// Takes a bounded piece of the points at a time, and returns their totals in true units.
template <class T>
Totals assign_in_pieces(Threads& threads, Engine<T>& engine, const Model& model,
                        const Points<T>& points, const Assignment<T>& out, bool are_checked);

}  // namespace warpcomb::cluster
