#pragma once

#include <functional>

#include "svd/dense.hpp"

namespace warpcomb::svd {

template <class T>
struct GpuEngine {
  /// Solves a batch in the GPU's memory, a team of threads to each matrix.
  static Outcome solve_in_teams(Gpu& gpu, Threads& threads, const Problem<T>& problem);

  /// Takes a problem in host memory through `solve` in pieces, each placed in the GPU's memory.
  static Outcome solve_from_host(Gpu& gpu, Threads& threads, const Problem<T>& problem,
                                 const std::function<Outcome(const Problem<T>&)>& solve);
};

}  // namespace warpcomb::svd
