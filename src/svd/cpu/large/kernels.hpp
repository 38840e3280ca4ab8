// The work behind the CPU's Dense. It is cut among `threads` by its size alone, so their number
// changes no result; without any it stays on the calling thread. `dense` must be the CPU's.
#pragma once

#include "svd/large/dense.hpp"
#include "svd/tuning.hpp"

namespace warpcomb::svd {

/// Runs the tasks on `threads`, or without any on this one.
void share(Threads* threads, std::size_t tasks, const std::function<void(std::size_t)>& task);

/// The same with task(first, count), for pieces of `size` that are `step` long, but for the last.
template <class Task>
void share_pieces(Threads* threads, std::uint64_t size, std::uint64_t step, const Task& task) {
  share(threads, ceil_div(size, step),
        [&](std::size_t i) { task(i * step, std::min(step, size - i * step)); });
}

/// As the steps of Dense.
template <class W>
struct CpuProducts {
  static void multiply(Threads* threads, const Strided<W>& a, const Strided<W>& b,
                       const Strided<W>& c, double keep);
  static void multiply_into(Threads* threads, const Strided<W>& a, const Strided<W>& b,
                            const typename Dense<W>::Out& c);
  static void gram(Dense<W>& dense, Threads* threads, const Strided<W>& a, const Strided<W>& to,
                   double keep);
  static void divide(Threads* threads, Side side, const Strided<W>& triangle, const Strided<W>& b);
};

template <class W>
struct CpuCopy {
  /// Fills rows `begin` to `end` of `to`.
  static void rows(const typename Dense<W>::In& from, const typename Dense<W>::Out& to,
                   const MappingView& view, std::uint64_t begin, std::uint64_t end);
  /// Writes the exponent of each column's largest entry.
  static void exponents(const typename Dense<W>::In& matrix, int* to);
};

/// Writes each column's largest magnitude, or NaN, given some rows and a stride of 1 either way.
void find_largest_entries(const Strided<const float>& matrix, float* to);
void find_largest_entries(const Strided<const double>& matrix, double* to);

/// As the steps of Dense.
template <class W>
struct CpuHouseholder {
  static std::vector<std::uint32_t> factor(Dense<W>& dense, Threads* threads, const Strided<W>& a,
                                           W* tau);
  static void expand(Dense<W>& dense, Threads* threads, const Strided<W>& a, std::uint64_t count,
                     const W* tau);
};

/// As Dense::rough_eigenpairs and largest_eigenpairs.
template <class W>
struct CpuEigen {
  static Eigenpairs<W> rough(Dense<W>& dense, Threads* threads, const Strided<W>& a);
  static Eigenpairs<W> largest(Dense<W>& dense, Threads* threads, const Strided<W>& gram,
                               std::uint64_t count);
};

/// As Dense::decompose_even.
template <class W>
std::optional<Decomposition<W>> decompose_by_bidiagonal(Dense<W>& dense, Threads* threads,
                                                        const EvenMatrix<W>& a, const Goal& goal);

inline constexpr std::uint32_t kCpuBlock = 16;  ///< Columns that a sweep keeps together.

template <class W>
struct CpuSweeps {
  static Progress<double> pairs(Dense<W>& dense, Rotated<W>& x, Threads* threads);
  static Progress<double> blocks(Dense<W>& dense, Rotated<W>& x, Threads* threads);
};

}  // namespace warpcomb::svd
