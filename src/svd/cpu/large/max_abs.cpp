// The largest magnitudes in lines of real numbers, in the CPU's vectors. NaN is the largest of all.
// Without their signs, floating-point numbers are in the order of their bits.
#include <algorithm>
#include <bit>
#include <utility>

#include "svd/cpu/large/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "svd/cpu/large/max_abs.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpcomb::svd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
HWY_INLINE auto magnitude(D d, const hn::TFromD<D>* from) {
  return hn::BitCast(hn::RebindToSigned<D>(), hn::Abs(hn::LoadU(d, from)));
}

/// A line is at least one vector long. Its last vector may overlap the one before.
template <class D, class R>
void down_columns(D d, const Strided<const R> m, R* to) {
  const std::size_t lanes = hn::Lanes(d);
  for (std::uint64_t j = 0; j < m.columns; ++j) {
    const R* column = m.address(0, j);
    auto even = magnitude(d, column);
    auto odd = magnitude(d, column + m.rows - lanes);
    std::uint64_t i = 0;
    for (; i + 2 * lanes <= m.rows; i += 2 * lanes) {
      even = hn::Max(even, magnitude(d, column + i));
      odd = hn::Max(odd, magnitude(d, column + i + lanes));
    }
    if (i + lanes <= m.rows) even = hn::Max(even, magnitude(d, column + i));
    to[j] =
        std::bit_cast<R>(hn::GetLane(hn::MaxOfLanes(hn::RebindToSigned<D>(), hn::Max(even, odd))));
  }
}

template <class D, class R>
void along_rows(D d, const Strided<const R> m, R* to) {
  constexpr std::uint64_t kRows = 4;
  const std::size_t lanes = hn::Lanes(d);
  std::fill_n(to, m.columns, R{0});
  for (std::uint64_t i = 0; i < m.rows; i += kRows) {
    const R* rows[kRows];
    for (std::uint64_t k = 0; k < kRows; ++k) rows[k] = m.address(std::min(i + k, m.rows - 1), 0);
    for (std::uint64_t next = 0; next < m.columns; next += lanes) {
      const std::uint64_t j = std::min(next, m.columns - lanes);
      const auto upper = hn::Max(magnitude(d, rows[0] + j), magnitude(d, rows[1] + j));
      const auto lower = hn::Max(magnitude(d, rows[2] + j), magnitude(d, rows[3] + j));
      hn::StoreU(hn::BitCast(d, hn::Max(hn::Max(upper, lower), magnitude(d, to + j))), d, to + j);
    }
  }
}

template <class R>
void largest_typed(const Strided<const R>& m, R* to) {
  const hn::ScalableTag<R> whole;
  const hn::CappedTag<R, 1> single;
  if (m.row_stride == 1)
    return m.rows >= hn::Lanes(whole) ? down_columns(whole, m, to) : down_columns(single, m, to);
  const std::size_t lanes = hn::Lanes(whole);
  if (m.columns >= lanes) return along_rows(whole, m, to);
  if (std::cmp_not_equal(m.row_stride, m.columns) || m.rows < 16 * lanes)
    return along_rows(single, m, to);
  // Short rows without gaps are read several at a time, as one. The last few are read twice.
  const std::uint64_t width = lanes * m.columns;
  std::vector<R> found(2 * width);
  along_rows(whole,
             Strided<const R>{m.data, m.rows / lanes, width,
                              m.row_stride * static_cast<std::int64_t>(lanes), 1},
             found.data());
  std::copy_n(m.address(m.rows - lanes, 0), width, &found[width]);
  along_rows(single, Strided<const R>{found.data(), 2 * lanes, m.columns, m.row_stride, 1}, to);
}

void largest_floats(const Strided<const float>& m, float* to) { largest_typed(m, to); }
void largest_doubles(const Strided<const double>& m, double* to) { largest_typed(m, to); }

}  // namespace warpcomb::svd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::svd {

HWY_EXPORT(largest_floats);
HWY_EXPORT(largest_doubles);

void find_largest_entries(const Strided<const float>& matrix, float* to) {
  HWY_DYNAMIC_DISPATCH(largest_floats)(matrix, to);
}

void find_largest_entries(const Strided<const double>& matrix, double* to) {
  HWY_DYNAMIC_DISPATCH(largest_doubles)(matrix, to);
}

}  // namespace warpcomb::svd
#endif
