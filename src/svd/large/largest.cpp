// The largest singular values alone. The Lanczos method finds the space of their right vectors, and
// the SVD of the matrix's product with that gives the factors.
#include "svd/large/lanczos.hpp"
#include "svd/large/precondition.hpp"
#include "svd/large/solve.hpp"
#include "svd/tuning.hpp"

namespace warpcomb::svd {

template <class W>
std::optional<Decomposition<W>> find_largest(Dense<W>& dense, const typename Dense<W>::In& input,
                                             std::uint64_t count, const Goal& goal) {
  const auto [rows, columns] =
      std::visit([](const auto& m) { return std::pair(m.rows, m.columns); }, input);
  const bool on_gpu = dense.memory.device() != Bytes::kHost;
  Matrix<W> a;
  LanczosJob<W> job{
      .size = columns,
      .apply = [&](const Strided<W>& v) { return dense.product(a.adjoint(), dense.product(a, v)); },
      .magnitudes = {},
      .count = count,
      .block = tuning::lanczos_block(count, on_gpu),
      .tolerance = goal.is_single ? 1e-5 : 1e-8,
      .budget = tuning::lanczos_budget(rows, columns)};
  if (goal.method == Method::reference || !suits_lanczos(job)) return std::nullopt;
  Scaled<W> scaled(dense, input);
  if (!scaled.is_finite()) return std::nullopt;
  a = dense.make(rows, columns);
  scaled.copy_to(a, {}, 0);
  job.magnitudes = dense.squared_norms(a);
  const double magnitude = std::accumulate(job.magnitudes.begin(), job.magnitudes.end(), 0.0);
  if (magnitude == 0) return std::nullopt;
  const Eigenpairs<W> pairs = by_lanczos(dense, job);
  // The products' roundings must be within the tolerance of the smallest value.
  if (pairs.values.empty() ||
      pairs.values.back() * square(job.tolerance) < square(64 * kEpsilon<W>) * magnitude)
    return std::nullopt;
  std::optional<Decomposition<W>> found =
      decompose_tall<W>(dense, dense.product(a, pairs.vectors).read_only(), goal);
  if (!found) return found;
  if (goal.wants_right) found->right = dense.product(pairs.vectors, found->right);
  for (double& value : found->values) value = std::ldexp(value, scaled.top_exponent());
  found->noise = std::ldexp(found->noise, scaled.top_exponent());
  return found;
}

template std::optional<Decomposition<double>> find_largest(Dense<double>&, const Dense<double>::In&,
                                                           std::uint64_t, const Goal&);
template std::optional<Decomposition<Complex<double>>> find_largest(
    Dense<Complex<double>>&, const Dense<Complex<double>>::In&, std::uint64_t, const Goal&);

}  // namespace warpcomb::svd
