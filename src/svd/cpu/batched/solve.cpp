// rotate_columns. Here the lanes of a vector are rows of one matrix, and not separate matrices.

#include "svd/cpu/batched/solve.hpp"

#include <utility>
#include <variant>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "svd/cpu/batched/solve.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "svd/cpu/batched/rotation-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::svd::HWY_NAMESPACE {

template <class W>
void rotate_typed(const Strided<W>& matrix, std::uint64_t measured, std::span<const Pair> pairs,
                  double zero, Progress<double>& progress) {
  using N = Numbers<W>;
  const typename N::D d;
  Sweep<W> sweep{N::all(zero), N::all(progress.cosine), N::all(progress.sine)};
  const auto total = [&](typename N::V lanes) HWY_ATTR { return hn::SumOfLanes(d, lanes); };
  const auto stride = static_cast<std::size_t>(matrix.column_stride);
  const std::size_t count = matrix.rows / N::kLanes;
  for (const Pair pair : pairs) {
    W* a = matrix.address(0, pair.p);
    W* b = matrix.address(0, pair.q);
    if (a != b) {
      FourRotations<W> rotations;
      const auto before = std::exchange(sweep.cosine, N::all(0));
      rotations.begin(a, b, stride, measured / N::kLanes, total, sweep);
      rotations.finish(sweep);
      if (hn::GetLane(sweep.cosine) > square(kEpsilon<W>)) rotations.apply(a, b, stride, count);
      sweep.cosine = Max(sweep.cosine, before);
      continue;
    }
    const auto lanes = Products<W>::of(a, a + stride, measured / N::kLanes);
    Rotations<W>::of({total(lanes.aa), total(lanes.bb), {total(lanes.ab.re), total(lanes.ab.im)}},
                     sweep)
        .apply(a, a + stride, count);
  }
  progress = {hn::GetLane(sweep.cosine), hn::GetLane(sweep.sine)};
}

// Highway dispatches no templates.
void rotate_any(std::variant<Strided<double>, Strided<Complex<double>>> matrix,
                std::uint64_t measured, std::span<const Pair> pairs, double zero,
                Progress<double>& progress) {
  std::visit([&](const auto& typed) { rotate_typed(typed, measured, pairs, zero, progress); },
             matrix);
}

}  // namespace warpcomb::svd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::svd {

HWY_EXPORT(rotate_any);

template <class W>
void rotate_columns(const Strided<W>& matrix, std::uint64_t measured, std::span<const Pair> pairs,
                    double zero, Progress<double>& progress) {
  if (!pairs.empty()) HWY_DYNAMIC_DISPATCH(rotate_any)(matrix, measured, pairs, zero, progress);
}

template void rotate_columns(const Strided<double>&, std::uint64_t, std::span<const Pair>, double,
                             Progress<double>&);
template void rotate_columns(const Strided<Complex<double>>&, std::uint64_t, std::span<const Pair>,
                             double, Progress<double>&);

}  // namespace warpcomb::svd
#endif
