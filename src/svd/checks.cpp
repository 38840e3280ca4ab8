#include "svd/checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/memory/limits.hpp"
#include "core/messages.hpp"

namespace warpcomb::svd {

Method parse_method(std::string_view name) {
  return parse_choice<Method>("method", name,
                              {{"auto", Method::automatic},
                               {"jacobi", Method::jacobi},
                               {"block", Method::block},
                               {"reference", Method::reference}});
}

void check_result(std::string_view what, std::size_t size, int device, std::size_t wanted,
                  int wanted_device) {
  check_size(what, size, wanted);
  if (size != 0) common_device({wanted_device, device});
}

void check_extent(std::size_t rows, std::size_t columns) {
  if (std::max(rows, columns) > INT_MAX / 2) {
    throw Error(fmt::format("a matrix may have at most {} rows and columns, not {} by {}",
                            INT_MAX / 2, rows, columns));
  }
}

template <class T>
void check_finite(Dense<Wide<T>>& dense, const Strided<const T>& a, std::string_view prefix,
                  std::uint64_t first_column) {
  const auto first_fault = [&](const Strided<const T>& lines) {
    const std::vector<int> exponents = dense.exponents(lines);
    return static_cast<std::uint64_t>(std::ranges::find(exponents, kNotFinite) - exponents.begin());
  };
  const std::uint64_t row = first_fault(a.adjoint());
  if (row == a.rows) return;
  const std::uint64_t column = first_fault(a.block(row, 0, 1, a.columns));
  T value{};
  dense.memory.receive(a.address(row, column), sizeof value, &value);
  const bool is_nan = std::isnan(real_part(value)) || std::isnan(imaginary_part(value));
  throw Error(fmt::format("{}the entry at row {}, column {} is {}", prefix, row,
                          first_column + column, is_nan ? "NaN" : "infinite"));
}

template <class T>
Sizes size_results(const Matrices<T>& m, const Options& options) {
  check_extent(m.rows, m.columns);
  const std::size_t least = std::min(m.rows, m.columns);
  if (options.rank > least)
    throw Error(fmt::format("the rank is {}, but a matrix of {} by {} has {} singular values",
                            options.rank, m.rows, m.columns, least));
  const bool full = options.vectors == Vectors::full;
  if (full && options.rank != 0) throw Error("a rank goes with thin vectors, not with full ones");
  Sizes sizes{0, options.rank == 0 ? least : options.rank, 0};
  if (options.vectors != Vectors::none) sizes.vh_rows = full ? m.columns : sizes.values;
  if (options.vectors >= Vectors::thin) sizes.u_columns = full ? m.rows : sizes.values;
  const auto each =
      static_cast<double>(m.rows * sizes.u_columns + sizes.values + sizes.vh_rows * m.columns);
  // Completing a large factor takes two more copies of it.
  const double working = full && m.rows != m.columns ? 2 * each * sizeof(Wide<Own<T>>) : 0;
  check_fits(each * static_cast<double>(m.batch) * sizeof(T) + working, m.device,
             full ? "the full factors, unlike thin ones," : "the results");
  return sizes;
}

#define WARPCOMB_DEFINE(T)                                                               \
  template void check_finite(Dense<Wide<T>>&, const Strided<const T>&, std::string_view, \
                             std::uint64_t);
WARPCOMB_FOR_EACH_NUMBER(WARPCOMB_DEFINE)
template Sizes size_results(const Matrices<float>&, const Options&);
template Sizes size_results(const Matrices<double>&, const Options&);
template Sizes size_results(const Matrices<std::complex<float>>&, const Options&);
template Sizes size_results(const Matrices<std::complex<double>>&, const Options&);

}  // namespace warpcomb::svd
