#include "svd/cpu/large/lapack.hpp"

#include <algorithm>

#include "svd/cpu/large/openblas.hpp"

namespace warpcomb::svd {
namespace lapack {
namespace {

// The Fortran interface. Each character has a hidden length at the end.
using Int = const int*;
using Flag = const char*;
using Length = std::size_t;
using Gemm = void(Flag, Flag, Int, Int, Int, const void*, const void*, Int, const void*, Int,
                  const void*, void*, Int, Length, Length);
using Herk = void(Flag, Flag, Int, Int, const void*, const void*, Int, const void*, void*, Int,
                  Length, Length);
using Potrf = void(Flag, Int, void*, Int, int*, Length);
using Pstrf = void(Flag, Int, double*, Int, int*, int*, const double*, double*, int*, Length);
using Trsm = void(Flag, Flag, Flag, Flag, Int, Int, const void*, const void*, Int, void*, Int,
                  Length, Length, Length, Length);
using Bdsdc = void(Flag, Flag, Int, void*, void*, void*, Int, void*, Int, void*, int*, void*, int*,
                   int*, Length, Length);
using Stevd = void(Flag, Int, double*, double*, double*, Int, double*, Int, int*, Int, int*,
                   Length);
using Stevx = void(Flag, Flag, Int, double*, double*, const double*, const double*, Int, Int,
                   const double*, int*, double*, double*, Int, double*, int*, int*, int*, Length,
                   Length);

/// Each type of routine has one name for each type of number. `name` lacks the type's letter.
template <class Function, class T, class... Arguments>
void call(const char* name, const Arguments&... arguments) {
  constexpr char kLetter = "sdcz"[(kIsComplex<T> ? 2 : 0) + (sizeof(Real<T>) == 4 ? 0 : 1)];
  static auto* const routine =
      reinterpret_cast<Function*>(openblas::find((kLetter + std::string(name) + "_").c_str()));
  const openblas::Turn turn;
  routine(arguments...);
}

/// An argument that Fortran takes by address.
struct ByAddress {
  explicit ByAddress(std::uint64_t size) : value(static_cast<int>(size)) {}
  operator const int*() const { return &value; }
  int value;
};

/// The stride of a single line means nothing, but BLAS wants it to be no less than the line.
template <class T>
ByAddress leading(const Strided<T>& m) {
  const auto stride = static_cast<std::uint64_t>(is_by_rows(m) ? m.row_stride : m.column_stride);
  return ByAddress(std::max<std::uint64_t>({stride, is_by_rows(m) ? m.columns : m.rows, 1}));
}

template <class T>
const char* operation(const Strided<T>& m) {
  if (!is_by_rows(m)) return "N";
  return m.conjugated ? "C" : "T";
}

/// OpenBLAS's AVX-512 kernel for small real products copies the last rows of `a` to memory from
/// malloc, and does not check that it got any. So this asks first.
template <class R>
void check_room_for_rows(const Strided<R>& a, const Strided<R>& c) {
  constexpr std::uint64_t kLargestSmallProduct = 1'000'000;
  constexpr std::uint64_t kLanes = 64 / sizeof(R);
  if (c.rows % kLanes != 0 && c.rows * c.columns * a.columns <= kLargestSmallProduct)
    operator delete(operator new(c.rows % kLanes * a.columns * sizeof(R)));
}

}  // namespace

template <class T>
void Routines<T>::multiply(const Strided<T>& a, const Strided<T>& b, const Strided<T>& c,
                           double keep, double factor) {
  const T scale{static_cast<Real<T>>(factor)};
  const T kept{static_cast<Real<T>>(keep)};
  if constexpr (!kIsComplex<T>) check_room_for_rows(a, c);
  call<Gemm, T>("gemm", operation(a), operation(b), ByAddress(c.rows), ByAddress(c.columns),
                ByAddress(a.columns), &scale, a.data, leading(a), b.data, leading(b), &kept, c.data,
                leading(c), 1, 1);
}

template <class T>
void Routines<T>::gram(const Strided<T>& a, const Strided<T>& to, double keep) {
  const Real<T> one = 1;
  const auto kept = static_cast<Real<T>>(keep);
  call<Herk, T>(kIsComplex<T> ? "herk" : "syrk", "U", is_by_rows(a) ? "N" : "C",
                ByAddress(a.columns), ByAddress(a.rows), &one, a.data, leading(a), &kept, to.data,
                leading(to), 1, 1);
}

template <class T>
bool Routines<T>::cholesky(const Strided<T>& a) {
  int failed = 0;
  call<Potrf, T>("potrf", "U", ByAddress(a.columns), a.data, leading(a), &failed, 1);
  return failed == 0;
}

template <class T>
void Routines<T>::divide(Side side, const Strided<T>& triangle, const Strided<T>& b) {
  const T one{1};
  call<Trsm, T>("trsm", side == Side::left ? "L" : "R", "U", operation(triangle), "N",
                ByAddress(b.rows), ByAddress(b.columns), &one, triangle.data, leading(triangle),
                b.data, leading(b), 1, 1, 1, 1);
}

template <class R>
bool decompose_bidiagonal(Workspace& memory, std::vector<R>& diagonal, std::vector<R> above, R* u,
                          R* vt) {
  const std::size_t n = diagonal.size();
  const Array<R> work = memory.make<R>(4 * n + (u == nullptr ? 0 : 3 * n * n));
  std::vector<int> indices(8 * n);
  int failed = 0;
  call<Bdsdc, R>("bdsdc", "U", u == nullptr ? "N" : "I", ByAddress(n), diagonal.data(),
                 above.data(), u, ByAddress(n), vt, ByAddress(n), nullptr, nullptr, work.get(),
                 indices.data(), &failed, 1, 1);
  return failed == 0;
}

/// Bisection and inverse iteration find a few; divide and conquer finds them all.
std::vector<double> decompose_tridiagonal(Workspace& memory, std::vector<double> diagonal,
                                          std::vector<double> below,
                                          const Strided<double>& vectors) {
  constexpr std::size_t kFew = 12;  // One in so many.
  const std::size_t n = diagonal.size();
  const std::size_t count = vectors.columns;
  std::vector<int> indices(6 * n + 3);
  int failed = 0;
  if (count * kFew <= n) {
    std::vector<double> values(n);
    std::vector<double> work(5 * n);
    const double unused = 0;
    int found = 0;
    call<Stevx, double>("stevx", "V", "I", ByAddress(n), diagonal.data(), below.data(), &unused,
                        &unused, ByAddress(n - count + 1), ByAddress(n), &unused, &found,
                        values.data(), vectors.data, leading(vectors), work.data(), indices.data(),
                        &indices[5 * n], &failed, 1, 1);
    values.resize(count);
    if (failed == 0 && found == static_cast<int>(count)) return values;
  }
  const std::size_t room = 1 + 4 * n + n * n;
  if (room > INT_MAX) return {};
  const Array<double> all = memory.make<double>(n * n + room);
  call<Stevd, double>("stevd", "V", ByAddress(n), diagonal.data(), below.data(), all.get(),
                      ByAddress(n), all.get() + n * n, ByAddress(room), indices.data(),
                      ByAddress(indices.size()), &failed, 1);
  if (failed != 0) return {};
  for (std::size_t j = 0; j < count; ++j)
    std::copy_n(all.get() + (n - count + j) * n, n, vectors.address(0, j));
  return {diagonal.end() - static_cast<std::ptrdiff_t>(count), diagonal.end()};
}

#define WARPCOMB_DEFINE(T) template struct Routines<T>;
WARPCOMB_FOR_EACH_NUMBER(WARPCOMB_DEFINE)
template bool decompose_bidiagonal(Workspace&, std::vector<float>&, std::vector<float>, float*,
                                   float*);
template bool decompose_bidiagonal(Workspace&, std::vector<double>&, std::vector<double>, double*,
                                   double*);

}  // namespace lapack

std::uint64_t pivoted_cholesky_on_cpu(const Strided<double>& a, double least,
                                      std::vector<std::uint32_t>& order) {
  using namespace lapack;
  std::vector<int> pivots(a.columns);
  std::vector<double> work(2 * a.columns);
  int rank = 0;
  int status = 0;
  call<Pstrf, double>("pstrf", "U", ByAddress(a.columns), a.data, leading(a), pivots.data(), &rank,
                      &least, work.data(), &status, 1);
  order.resize(a.columns);
  std::ranges::transform(pivots, order.begin(), [](int pivot) { return pivot - 1; });
  return static_cast<std::uint64_t>(rank);
}

}  // namespace warpcomb::svd
