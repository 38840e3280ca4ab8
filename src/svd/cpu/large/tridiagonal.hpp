// The tridiagonal form of a Hermitian matrix, by Householder's reflections.
#pragma once

#include "svd/large/dense.hpp"

namespace warpcomb::svd {

struct Tridiagonal {
  std::vector<double> diagonal;
  std::vector<double> below;  ///< With a zero at the end.
  double noise = 0;           ///< A rounding of the largest entry.
  double unit = 1;            ///< The matrix's largest entry, by which the form is divided.
};

template <class W>
class Reduction {
 public:
  /// Of the Gram matrix whose upper triangle `fill` writes. `dense` is the CPU's.
  Reduction(Dense<W>& dense, Threads* threads, std::uint64_t size,
            const std::function<void(const Strided<W>&)>& fill);

  [[nodiscard]] const Tridiagonal& form() const { return form_; }

  /// Turns eigenvectors of the form into those of the matrix. Call it once.
  void restore(const Strided<W>& vectors);

 private:
  void mirror();
  void reflect(std::uint64_t k);
  void pass_columns(std::uint64_t first);
  [[nodiscard]] W* line(std::uint64_t index) const { return lines_.address(0, index); }

  Dense<W>& dense_;
  Threads* threads_;
  std::uint64_t n_;
  Matrix<W> matrix_;  // Column k ends as a reflector, from row k + 1 on.
  Matrix<W> lines_;
  std::vector<W> tau_;
  Tridiagonal form_;
};

}  // namespace warpcomb::svd
