// Checks a call, picks its engine, and gives the reference what that engine leaves.
#include <fmt/format.h>

#include <algorithm>

#include "svd/checks.hpp"
#include "svd/large/solve.hpp"
#include "svd/tuning.hpp"

namespace warpcomb::svd {
namespace {

template <class T>
Problem<Own<T>> orient(const Matrices<T>& m, const Factors<T>& out, const Sizes& sizes) {
  using N = Own<T>;
  const auto in_c_order = [](Span<T> span, std::size_t rows, std::size_t columns) -> Stack<N> {
    if (span.size == 0) return {};
    return {{reinterpret_cast<N*>(span.data), rows, columns, static_cast<std::int64_t>(columns), 1},
            static_cast<std::int64_t>(rows * columns)};
  };
  const Stack<N> u = in_c_order(out.u, m.rows, sizes.u_columns);
  Stack<N> v = in_c_order(out.vh, sizes.vh_rows, m.columns);
  v.first = v.first.adjoint();
  if (m.rows >= m.columns)
    return {{first_of(m), m.batch_stride}, u, v, out.s.data, sizes.values, m.batch};
  return {{first_of(m).adjoint(), m.batch_stride}, v, u, out.s.data, sizes.values, m.batch};
}

/// Takes one item to the host, through the reference, and back.
template <class T>
std::uint32_t solve_on_host(Dense<Wide<T>>& dense, const Problem<T>& placed, Threads& threads) {
  const std::uint64_t size = placed.rows() * placed.columns();
  const auto rows = static_cast<std::int64_t>(placed.rows());
  const std::shared_ptr<void> packed = dense.memory.allocate(size * sizeof(T));
  const Strided<T> layout{
      static_cast<T*>(packed.get()), placed.rows(), placed.columns(), 1, rows, placed.is_wide()};
  dense.copy(placed.a[0], layout, {});
  const std::vector<T> a = dense.memory.fetch(layout.data, size);
  std::vector<T> left(static_cast<std::size_t>(placed.left.stride));
  std::vector<T> right(static_cast<std::size_t>(placed.right.stride));
  std::vector<Real<T>> values(placed.kept);
  Problem<T> local = placed;
  local.a.first = layout.read_only();
  local.a.first.data = a.data();
  local.left.first.data = left.empty() ? nullptr : left.data();
  local.right.first.data = right.empty() ? nullptr : right.data();
  local.values = values.data();
  const std::uint32_t sweeps = solve_by_reference(local, threads);
  dense.memory.send(left.data(), left.size() * sizeof(T), placed.left.first.data);
  dense.memory.send(right.data(), right.size() * sizeof(T), placed.right.first.data);
  dense.memory.send(values.data(), values.size() * sizeof values[0], placed.values);
  return sweeps;
}

/// Fills all the results of one item with NaN.
template <class T>
void give_up(Dense<Wide<T>>& dense, const Problem<T>& problem, std::uint64_t item) {
  const auto poison = [&](auto* data, std::int64_t count) {
    dense.memory.fill(data, static_cast<std::size_t>(count) * sizeof *data, 0xFF);
  };
  poison(problem.left[item].data, problem.left.stride);
  poison(problem.right[item].data, problem.right.stride);
  poison(problem.values + item * problem.kept, static_cast<std::int64_t>(problem.kept));
}

/// Deals with each item that the engine left: one that is not finite by `options.errors`, and any
/// other by another route.
template <class T>
void fall_back(Context::State& context, int device, const Problem<T>& problem,
               const Options& options, Outcome& outcome) {
  if (outcome.needs_fallback.empty()) return;
  const Method method = options.method;
  const auto engine = engine_for<T>(context, device);
  const auto dense = engine->dense();
  std::ranges::sort(outcome.needs_fallback);
  std::erase_if(outcome.needs_fallback, [&](std::uint64_t item) {
    const Strided<const T> a = problem.is_wide() ? problem.a[item].adjoint() : problem.a[item];
    if (std::ranges::max(dense->exponents(a)) != kNotFinite) return false;
    if (options.errors == Errors::raise)
      check_finite<T>(*dense, a, problem.batch == 1 ? "" : fmt::format("in matrix {}, ", item));
    give_up(*dense, problem, item);
    return true;
  });
  for (const std::uint64_t item : outcome.needs_fallback) {
    const Problem<T> one = problem.slice(item, 1);
    // The route for large matrices has the range for any.
    const Outcome again =
        method == Method::reference ? Outcome{0, {0}} : solve_large(*dense, one, method);
    const std::uint32_t sweeps =
        again.needs_fallback.empty() ? again.sweeps : solve_on_host(*dense, one, context.threads);
    outcome.sweeps = std::max(outcome.sweeps, sweeps);
  }
}

/// A matrix without rows or columns has only full vectors, and any will do.
template <class T>
void solve_empty(Context::State& context, int device, const Problem<T>& problem) {
  if (problem.left.first.data == nullptr) return;
  const auto engine = engine_for<T>(context, device);
  const auto dense = engine->dense();
  const auto identity = dense->make(problem.rows(), problem.rows());
  dense->fill(identity, 1, 0);
  for (std::uint64_t item = 0; item < problem.batch; ++item)
    dense->copy(identity.read_only(), problem.left[item], {});
}

}  // namespace

template <class T>
Report decompose(Context& context, const Matrices<T>& m, const Factors<T>& out,
                 const Options& options) {
  const Sizes sizes = size_results(m, options);
  check_result("U", out.u.size, out.u.device, m.batch * m.rows * sizes.u_columns, m.device);
  check_result("s", out.s.size, out.s.device, m.batch * sizes.values, m.device);
  check_result("Vh", out.vh.size, out.vh.device, m.batch * sizes.vh_rows * m.columns, m.device);
  Context::State& state = context.state();
  Run run(state, m.batch * m.rows * m.columns * sizeof(T));
  run.set_engine("reference");
  const Problem<Own<T>> problem = orient(m, out, sizes);
  Outcome outcome;
  if (out.s.size == 0) {
    solve_empty(state, m.device, problem);
  } else if (options.method == Method::reference) {
    for (std::uint64_t item = 0; item < m.batch; ++item) outcome.needs_fallback.push_back(item);
  } else {
    const Job job{m.device, Runs::anywhere, [&] { return estimate(problem, options.method); }};
    outcome = run.dispatch(job, [&](int device) {
      const auto engine = engine_for<Own<T>>(state, device);
      run.set_engine(engine->name());
      return engine->solve(problem, m.device, options.method);
    });
  }
  fall_back(state, m.device, problem, options, outcome);
  return {outcome.sweeps};
}

template Report decompose(Context&, const Matrices<float>&, const Factors<float>&, const Options&);
template Report decompose(Context&, const Matrices<double>&, const Factors<double>&,
                          const Options&);
template Report decompose(Context&, const Matrices<std::complex<float>>&,
                          const Factors<std::complex<float>>&, const Options&);
template Report decompose(Context&, const Matrices<std::complex<double>>&,
                          const Factors<std::complex<double>>&, const Options&);

}  // namespace warpcomb::svd
