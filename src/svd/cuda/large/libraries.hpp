// The routines of cuBLAS and cuSOLVER that large matrices need.
#pragma once

#include <memory>

#include "core/cuda/gpu.hpp"
#include "svd/large/dense.hpp"

namespace warpcomb::svd::cuda {

/// The libraries' handles for one GPU, on its stream.
class Libraries {
 public:
  explicit Libraries(Gpu& gpu);
  ~Libraries();
  Libraries(const Libraries&) = delete;
  Libraries& operator=(const Libraries&) = delete;

  /// As in Dense, for `count` products whose matrices are `stride` apart.
  template <class W>
  void multiply(const Stack<W>& a, const Stack<W>& b, const Stack<W>& c, std::uint64_t count,
                double keep);
  template <class W>
  bool cholesky(const Strided<W>& a);
  template <class W>
  void divide(Side side, const Strided<W>& triangle, const Strided<W>& b);
  template <class W>
  void expand_q(const Strided<W>& a, std::uint64_t count, const W* tau);
  /// Of the Hermitian matrix with this lower triangle, which its eigenvectors replace. The values
  /// ascend; there are none if the search fails.
  template <class W>
  std::vector<double> eigenpairs(const Strided<W>& a);
  /// The same without the values, for `count` matrices without gaps. False if that fails, or if the
  /// library is older than CUDA 12.6.2.
  template <class W>
  bool eigenvectors_of_each(const Stack<W>& a, std::uint64_t count);

 private:
  struct Handles;

  Gpu& gpu_;
  int index_;
  cudaStream_t stream_;
  std::unique_ptr<Handles> handles_;
};

}  // namespace warpcomb::svd::cuda
