// A pass's two matrix products for few centres, on tensor cores and straight from rows of floats.
//
// The arithmetic is that of factors.cuh, but rows are framed and split in registers, each time that
// they are read. Copies for cuBLAS take nearly three times the memory traffic, which only more
// centres repay.
#pragma once

#include "cluster/common/pass.hpp"
#include "core/cuda/gpu.hpp"

namespace warpcomb::cluster::cuda {

/// Partial sums: for each batch of rows, and each centre up to a pitch, `parts` runs of `depth`
/// values. A centre's mass follows its columns.
template <class T>
struct Batches {
  const T* sums;
  unsigned count;
  unsigned depth;
  unsigned parts;
};

/// Products and weights are laid out as in ShareProducts.
class DirectProducts {
 public:
  static constexpr unsigned kMaxCentres = 64;
  /// Whether the code for this GPU has bfloat16.
  static bool is_available();

  DirectProducts(Gpu& gpu, const Pass<float>& pass, unsigned pitch, float* centre_norms);
  void multiply(const Rows<float>& rows, float* products, float* row_norms);
  /// The result is valid until the next call.
  Batches<float> add_up(const Rows<float>& rows, const void* weights);

 private:
  Gpu& gpu_;
  const Pass<float>& pass_;
  unsigned pitch_;
  std::shared_ptr<void> centres_;
  std::shared_ptr<void> sums_;
};

}  // namespace warpcomb::cluster::cuda
