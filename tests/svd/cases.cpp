#include "svd/cases.hpp"

namespace warpcomb::test {
namespace {

using Exact = std::complex<long double>;

/// The largest entry of X* X - I, where entry(i, j) is that of X.
template <class Entry>
long double departure(std::size_t rows, std::size_t columns, const Entry& entry) {
  long double worst = 0;
  for (std::size_t p = 0; p < columns; ++p) {
    for (std::size_t q = 0; q <= p; ++q) {
      Exact sum = p == q ? -1 : 0;
      for (std::size_t i = 0; i < rows; ++i)
        sum += std::conj(Exact(entry(i, p))) * Exact(entry(i, q));
      if (!(std::abs(sum) <= worst)) worst = std::isnan(worst) ? worst : std::abs(sum);
    }
  }
  return worst;
}

}  // namespace

std::vector<Engine> svd_engines() {
  std::vector<Engine> engines = with_reference(array_engines());
  for (const std::string method : {"jacobi", "block"}) {
    engines.push_back({.name = "cpu_" + method, .method = method});
    engines.push_back({.name = "cuda_" + method,
                       .device = Device::Kind::cuda,
                       .method = method,
                       .route = Route::resident});
  }
  return engines;
}

template <class T>
Decomposed<T> SvdTest::decompose(const Stack<T>& a, svd::Options options, bool by_columns) {
  options.method = svd::parse_method(GetParam().method);
  std::vector<T> stored = a.values;
  const std::size_t each = a.rows * a.columns;
  for (std::size_t at = 0; at < stored.size() && by_columns; ++at)
    stored[at] = a.values[at - at % each + at % a.rows * a.columns + at % each / a.rows];
  const PlacedArray<T> input(context(), GetParam().route, stored);
  svd::Matrices<T> matrices{input.span().data, a.rows, a.columns, a.batch()};
  matrices.device = input.span().device;
  if (by_columns) std::tie(matrices.row_stride, matrices.column_stride) = std::pair(1, a.rows);
  const svd::Sizes sizes = svd::size_results(matrices, options);
  const PlacedArray u(context(), GetParam().route,
                      std::vector<T>(a.batch() * a.rows * sizes.u_columns, NAN));
  const PlacedArray s(context(), GetParam().route,
                      std::vector<svd::RealOf<T>>(a.batch() * sizes.values, NAN));
  const PlacedArray vh(context(), GetParam().route,
                       std::vector<T>(a.batch() * sizes.vh_rows * a.columns, NAN));
  svd::decompose<T>(context(), matrices, {u.span(), s.span(), vh.span()}, options);
  return {sizes, u.values(), s.values(), vh.values()};
}

template <class T>
testing::AssertionResult is_decomposition(const Stack<T>& a, const Decomposed<T>& d,
                                          double roundings) {
  const long double epsilon = std::numeric_limits<svd::RealOf<T>>::epsilon();
  const auto [u_columns, count, vh_rows] = d.sizes;
  for (std::size_t item = 0; item < a.batch(); ++item) {
    const auto u = [&](std::size_t i, std::size_t j) {
      return d.u[(item * a.rows + i) * d.sizes.u_columns + j];
    };
    const auto v = [&](std::size_t i, std::size_t j) {
      return d.vh[(item * d.sizes.vh_rows + j) * a.columns + i];
    };
    const auto s = std::span(d.s).subspan(item * count, count);
    long double norm = 0;
    long double residual = 0;
    for (std::size_t at = 0; at < a.rows * a.columns; ++at) {
      Exact entry = Exact(a.values[item * a.rows * a.columns + at]);
      norm += std::norm(entry);
      for (std::size_t k = 0; k < count; ++k)
        entry -= Exact(u(at / a.columns, k)) * Exact(v(at % a.columns, k)) *
                 static_cast<long double>(s[k]);
      residual += std::norm(entry);
    }
    const std::array errors{residual == 0 ? 0 : std::sqrt(residual / norm),
                            departure(a.rows, u_columns, u), departure(a.columns, vh_rows, v)};
    if (!std::ranges::all_of(errors,
                             [&](long double error) { return error <= roundings * epsilon; }) ||
        !std::ranges::is_sorted(s, std::greater{})) {
      return testing::AssertionFailure()
             << "item " << item << ": residual, U and V are off by " << errors[0] / epsilon << ", "
             << errors[1] / epsilon << " and " << errors[2] / epsilon << ", or s is not sorted";
    }
    for (std::size_t j = 0; j < vh_rows; ++j) {
      const auto row = std::span(d.vh).subspan((item * vh_rows + j) * a.columns, a.columns);
      const auto largest = std::abs(std::ranges::max(row, {}, [](T x) { return std::abs(x); }));
      const auto is_peak = [&](T x) {
        return std::imag(x) == 0 &&
               std::real(x) >= largest * (std::is_floating_point_v<T> ? 1 : 1 - 2 * epsilon);
      };
      if (std::ranges::none_of(row, is_peak))
        return testing::AssertionFailure() << "item " << item << ": the sign of vector " << j;
    }
  }
  return testing::AssertionSuccess();
}

#define WARPCOMB_DEFINE(T)                                                        \
  template Decomposed<T> SvdTest::decompose(const Stack<T>&, svd::Options, bool); \
  template testing::AssertionResult is_decomposition(const Stack<T>&, const Decomposed<T>&, double);
WARPCOMB_DEFINE(float)
WARPCOMB_DEFINE(double)
WARPCOMB_DEFINE(std::complex<float>)
WARPCOMB_DEFINE(std::complex<double>)

}  // namespace warpcomb::test
