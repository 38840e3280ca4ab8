// Products of Householder's reflections on the CPU, and the QR factorisation without pivoting.
#pragma once

#include "svd/large/dense.hpp"

namespace warpcomb::svd {

enum class Applied {
  plainly,
  as_adjoint,
  to_identity,  ///< Plainly, to columns that are zero below the diagonal, which saves a third.
};

/// Q, the product of I - tau v v* over the columns of `v`. Those have ones on the diagonal and
/// zeros above it; where tau is 0 they may hold anything finite.
template <class T>
struct Reflectors {
  /// c = Q c. Without `threads` it stays on the calling thread.
  void apply(Workspace& memory, Threads* threads, const Strided<T>& c,
             Applied how = Applied::plainly) const;

  Strided<T> v;
  const T* tau;
};

/// Below this square, a column of a matrix whose largest entry is about 1 counts as zero.
template <class T>
inline constexpr Real<T> kNegligibleSquare = kEpsilon<T> * kEpsilon<T> / 4096;

/// Makes `column`, of `length` entries, a reflector's v. Returns tau, and leaves in `image` what
/// the reflection makes of the first entry.
template <class T>
T make_reflector(T* column, std::uint64_t length, Real<T>& image);

/// A = Q R, for a tall matrix whose largest entry is about 1. A very tall one goes by TSQR (Demmel
/// and others, 2012): tiles that fit the cache are factored apart, and then their stacked factors.
template <class T>
class TallQr {
 public:
  /// It keeps `a`, and overwrites it.
  TallQr(Workspace& memory, Threads* threads, Matrix<T> a);

  [[nodiscard]] const Strided<T>& r() const { return next_ ? next_->r() : r_; }
  /// to = Q small, where Q has as many columns as A.
  void multiply(const Strided<T>& small, const Strided<T>& to) const;

 private:
  template <class Task>
  void for_each_tile(const Task& task) const;

  Workspace& memory_;
  Threads* threads_;
  Matrix<T> a_;
  std::uint64_t tiles_;
  std::vector<T> tau_;
  Matrix<T> r_;  // Of each tile, one below another.
  std::unique_ptr<TallQr> next_;
};

}  // namespace warpcomb::svd
