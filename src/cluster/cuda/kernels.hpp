// The kernels' launchers, which queue them on the GPU's stream.
#pragma once

#include "cluster/common/functors.hpp"
#include "core/cuda/gpu.hpp"

namespace warpcomb::cluster::cuda {

/// Where a functor's tallies go. Its rows are cut into bands if the columns alone fill too few
/// thread blocks.
struct Tallies {
  static unsigned blocks(const Gpu& gpu) { return 8 * gpu.multiprocessors(); }
  static std::size_t most_parts(const Gpu& gpu) { return std::size_t{2} * blocks(gpu) * kWarp; }

  Tally* totals = nullptr;       ///< For each column; null if none are wanted.
  Tally* parts = nullptr;        ///< Room for those of the bands.
  unsigned* finished = nullptr;  ///< As many counters as blocks(). They start and end at 0.
};

template <class T>
void queue_tally(Gpu& gpu, std::uint64_t rows, std::uint64_t columns, const Step<T>& step,
                 const Tallies& to);

/// It does nothing once `progress`, unless that is null, has converged.
template <class T>
void queue_pass(Gpu& gpu, const Pass<T>& pass, double* sums, const Progress* progress);

/// The same for a Job::fit. Returns false, with nothing queued, if the GPU or the shape does not
/// suit.
bool queue_on_tensors(Gpu& gpu, const Pass<float>& pass, double* sums, const Progress* progress);
/// Likewise for a Job::multiply.
bool queue_product_on_tensors(Gpu& gpu, const Pass<float>& pass, double* sums);

/// Whether a pass is quicker as matrix products by cuBLAS, and they can be had.
template <class T>
bool suits_products(const Pass<T>& pass);
template <class T>
void queue_products(Gpu& gpu, const Pass<T>& pass, double* sums);

/// Moves the centres by the sums of a Job::fit, and advances `progress`.
template <class T>
void queue_move(Gpu& gpu, const Pass<T>& pass, const double* sums, T* centres, double tolerance,
                Progress* progress);

}  // namespace warpcomb::cluster::cuda
