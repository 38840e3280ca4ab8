// The CPU's work on sparse rows, in time that follows their entries and not their columns.
#pragma once

#include "cluster/engine.hpp"

namespace warpcomb::cluster {

/// As Engine::tally, into empty tallies. Returns false, with nothing done, unless the step would
/// read sparse rows as dense ones.
template <class T>
bool take_sparse_step(Threads& threads, std::uint64_t rows, const Step<T>& step,
                      std::vector<Tally>& tallies);

/// As Engine::run, in input space. Distances are |x|^2 - 2 x.v + |v|^2, in float64.
void run_sparse_pass(Threads& threads, const Pass<float>& pass, double* sums);
void run_sparse_pass(Threads& threads, const Pass<double>& pass, double* sums);

}  // namespace warpcomb::cluster
