#include <algorithm>
#include <utility>
#include <variant>

#include "svd/cpu/large/reflection.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "svd/cpu/large/reflection.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "svd/cpu/batched/rotation-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::svd::HWY_NAMESPACE {

template <class W>
HWY_INLINE Numbers<W> spread(W x) {
  return {Numbers<W>::all(real_part(x)), Numbers<W>::all(imaginary_part(x))};
}

template <class W>
HWY_INLINE W total(Numbers<W> lanes) {
  const typename Numbers<W>::D d;
  if constexpr (kIsComplex<W>)
    return {hn::GetLane(hn::SumOfLanes(d, lanes.re)), hn::GetLane(hn::SumOfLanes(d, lanes.im))};
  else
    return hn::GetLane(hn::SumOfLanes(d, lanes.re));
}

/// Adds up `count` entries, in whole vectors: add(first entry, sum) gives a sum with one more.
/// Short runs are summed plainly, and their sums by Kahan's method.
template <class W, class AddOne>
HWY_INLINE W sum_vectors(std::size_t count, const AddOne& add) {
  using N = Numbers<W>;
  constexpr std::size_t kWays = 4;
  constexpr std::size_t kStep = kWays * N::kLanes;
  const auto plus = [](N a, N b) HWY_ATTR { return N{Add(a.re, b.re), Add(a.im, b.im)}; };
  const auto minus = [](N a, N b) HWY_ATTR { return N{hn::Sub(a.re, b.re), hn::Sub(a.im, b.im)}; };
  N sum = spread(W{0});
  N lost = sum;
  for (std::size_t i = 0; i != count;) {
    N ways[kWays]{lost, spread(W{0}), spread(W{0}), spread(W{0})};
    const std::size_t end = std::min(count, i + 8 * kStep);
    for (; i + kStep <= end; i += kStep) {
#pragma GCC unroll 4
      for (std::size_t k = 0; k < kWays; ++k) ways[k] = add(i + k * N::kLanes, ways[k]);
    }
    for (; i != end; i += N::kLanes) ways[0] = add(i, ways[0]);
    const N run = plus(plus(ways[0], ways[1]), plus(ways[2], ways[3]));
    const N before = std::exchange(sum, plus(sum, run));
    lost = minus(run, minus(sum, before));
  }
  return total(sum);
}

template <class R>
R squares_typed(const R* x, std::size_t count) {
  using N = Numbers<R>;
  const std::size_t whole = count / N::kLanes * N::kLanes;
  R rest = 0;
  for (std::size_t i = whole; i < count; ++i) rest += square(x[i]);
  return rest + sum_vectors<R>(whole, [=](std::size_t i, N sum) HWY_ATTR {
           return N::load(x + i).times_plus(N::load(x + i), sum);
         });
}

float float_squares(const float* x, std::size_t count) { return squares_typed(x, count); }
double double_squares(const double* x, std::size_t count) { return squares_typed(x, count); }

/// Numbers as they lie in memory, so that complex ones need not be parted: `re` has their parts in
/// turn, and `im` those of i times them. `at` counts parts.
template <class T>
HWY_INLINE Numbers<T> load_parts(const T* numbers, std::size_t at) {
  using N = Numbers<T>;
  const typename N::D d;
  const Real<T>* parts = reinterpret_cast<const Real<T>*>(numbers);
  const auto own = hn::LoadU(d, parts + at);
  if constexpr (!kIsComplex<T>) return N::real(own);
#if HWY_TARGET == HWY_SCALAR
  return {own, N::all(at % 2 == 0 ? -parts[at + 1] : parts[at - 1])};
#else
  return {own, hn::Reverse2(d, hn::Xor(own, hn::OddEven(N::all(-0.0), N::all(0))))};
#endif
}

/// These take `x` from load_parts, and plain parts. They give sum + x factor, and sums whose lanes
/// add up to those of sum + conj(x) other.
template <class T, class V>
HWY_INLINE V add_multiple(Numbers<T> x, Numbers<T> factor, V sum) {
  return MulAdd(x.re, factor.re, kIsComplex<T> ? MulAdd(x.im, factor.im, sum) : sum);
}

template <class T, class V>
HWY_INLINE Numbers<T> add_dot(Numbers<T> x, V other, Numbers<T> sum) {
  return {MulAdd(x.re, other, sum.re), kIsComplex<T> ? MulAdd(x.im, other, sum.im) : sum.im};
}

template <class T>
inline constexpr std::size_t kParts = kIsComplex<T> ? 2 : 1;

template <class W>
void reflect_typed(const W* v, W tau, const Strided<W> columns, Real<W>* squares) {
  using N = Numbers<W>;
  const typename N::D d;
  const std::size_t whole = (columns.rows - 1) / N::kLanes * N::kLanes;
  const std::size_t rest = columns.rows - whole;
  for (std::size_t j = 0; j < columns.columns; ++j) {
    W* x = columns.address(0, j);
    W along = x[0];
    for (std::size_t i = 1; i < rest; ++i) along = along + conjugate(v[i]) * x[i];
    auto* parts = reinterpret_cast<Real<W>*>(x + rest);
    along = along + sum_vectors<W>(whole * kParts<W>, [=](std::size_t i, N sum) HWY_ATTR {
              return add_dot(load_parts(v + rest, i), hn::LoadU(d, parts + i), sum);
            });
    along = along * tau * Real<W>{-1};
    x[0] = x[0] + along;
    Real<W> sum = 0;
    for (std::size_t i = 1; i < rest; ++i) sum += square(x[i] = x[i] + v[i] * along);
    const auto update = [=, factor = spread(along)](std::size_t i) HWY_ATTR {
      const auto entry = add_multiple(load_parts(v + rest, i), factor, hn::LoadU(d, parts + i));
      hn::StoreU(entry, d, parts + i);
      return entry;
    };
    if (squares == nullptr) {
      for (std::size_t i = 0; i != whole * kParts<W>; i += N::kLanes) update(i);
      continue;
    }
    using Part = Numbers<Real<W>>;
    squares[j] =
        sum + sum_vectors<Real<W>>(whole * kParts<W>, [=](std::size_t i, Part part) HWY_ATTR {
          const auto entry = update(i);
          return Part::real(MulAdd(entry, entry, part.re));
        });
  }
}

/// Highway dispatches no templates.
template <template <class> class Of>
using OfAnyNumber = std::variant<Of<float>, Of<double>, Of<Complex<float>>, Of<Complex<double>>>;

void reflect_any(const void* v, const void* tau, OfAnyNumber<Strided> columns, void* squares) {
  std::visit(
      [&]<class T>(const Strided<T>& typed) {
        reflect_typed(static_cast<const T*>(v), *static_cast<const T*>(tau), typed,
                      static_cast<Real<T>*>(squares));
      },
      columns);
}

/// kCount columns share their loads of the vectors, and are still in the cache for the second loop.
template <std::size_t kCount, class T>
HWY_INLINE void pass_twice(const BidiagonalPass<T> p, std::size_t first) {
  using N = Numbers<T>;
  const typename N::D d;
  const std::size_t top = p.row * kParts<T> / N::kLanes * N::kLanes;
  const std::size_t end = p.matrix.rows * kParts<T>;
  T* const columns = p.matrix.address(0, first);
  N minus_y[kCount];
  N factors[kCount];
  N sums[kCount];
  for (std::size_t k = 0; k < kCount; ++k) {
    minus_y[k] = spread(p.y[first + k] * Real<T>{-1});
    factors[k] = spread(conjugate(p.v[first + k]) * Real<T>{-1});
    sums[k] = spread(T{0});
  }
  const auto parts_of = [&](std::size_t k) {
    return reinterpret_cast<Real<T>*>(columns + k * p.matrix.column_stride);
  };
  for (std::size_t i = top; i != end; i += N::kLanes) {
    const N u_before = load_parts(p.u_before, i);
    const N x_before = load_parts(p.x_before, i);
    const N u = load_parts(p.u, i);
#pragma GCC unroll 4
    for (std::size_t k = 0; k < kCount; ++k) {
      const auto entry = add_multiple(
          x_before, factors[k], add_multiple(u_before, minus_y[k], hn::LoadU(d, parts_of(k) + i)));
      hn::StoreU(entry, d, parts_of(k) + i);
      sums[k] = add_dot(u, entry, sums[k]);
    }
  }
  for (std::size_t k = 0; k < kCount; ++k) {
    const std::size_t j = first + k;
    p.y[j] = conjugate(p.tau) * total(sums[k]);
    p.v[j] = conjugate(*p.matrix.address(p.row, j) - p.y[j]);
    factors[k] = spread(p.v[j]);
  }
  auto* x = reinterpret_cast<Real<T>*>(p.x);
  for (std::size_t i = top; i != end; i += N::kLanes) {
    auto sum = hn::LoadU(d, x + i);
#pragma GCC unroll 4
    for (std::size_t k = 0; k < kCount; ++k)
      sum = add_multiple(load_parts(columns + k * p.matrix.column_stride, i), factors[k], sum);
    hn::StoreU(sum, d, x + i);
  }
}

template <class T>
void bidiagonal_typed(const BidiagonalPass<T>& pass, std::size_t first, std::size_t last,
                      bool in_reverse) {
  // AVX-512 has twice the registers.
  constexpr std::size_t kTogether = kIsComplex<T> && Numbers<T>::kLanes < kVectorEntries<T> ? 2 : 4;
  std::size_t done = 0;
  for (; done + kTogether <= last - first; done += kTogether)
    pass_twice<kTogether>(pass, in_reverse ? last - done - kTogether : first + done);
  for (; done < last - first; ++done)
    pass_twice<1>(pass, in_reverse ? last - done - 1 : first + done);
}

void bidiagonal_any(const OfAnyNumber<BidiagonalPass>& pass, std::uint64_t first,
                    std::uint64_t last, bool in_reverse) {
  std::visit([&](const auto& typed) { bidiagonal_typed(typed, first, last, in_reverse); }, pass);
}

/// Passes kCount columns from `first` on, which share their loads of the four vectors. Their square
/// on the diagonal begins at row `top`.
template <std::size_t kCount, class W>
HWY_INLINE void pass_together(const Reflection<W> r, std::size_t top, std::size_t first) {
  using N = Numbers<W>;
  N minus_v[kCount];
  N minus_w[kCount];
  N own_u[kCount];
  N sums[kCount];
  for (std::size_t k = 0; k < kCount; ++k) {
    minus_v[k] = spread(conjugate(r.v[first + k]) * -1.0);
    minus_w[k] = spread(conjugate(r.w[first + k]) * -1.0);
    own_u[k] = spread(r.u[first + k]);
    sums[k] = spread(W{0});
  }
  W* const columns = r.matrix.address(0, first);
  const auto pass_rows = [&](std::size_t begin, std::size_t end, auto is_below) HWY_ATTR {
    for (std::size_t i = begin; i != end; i += N::kLanes) {
      const N v = N::load(r.v + i);
      const N w = N::load(r.w + i);
      const N u = N::load(r.u + i);
      N product = N::load(r.product + i);
#pragma GCC unroll 4
      for (std::size_t k = 0; k < kCount; ++k) {
        W* entry = columns + k * r.matrix.column_stride + i;
        const N x = w.times_plus(minus_v[k], v.times_plus(minus_w[k], N::load(entry)));
        x.store(entry);
        sums[k] = x.conjugate().times_plus(u, sums[k]);
        product = x.times_plus(own_u[k], product);
      }
      if (is_below) product.store(r.product + i);
    }
  };
  pass_rows(top, top + kColumnStep, std::false_type{});
  pass_rows(top + kColumnStep, r.matrix.rows, std::true_type{});
  for (std::size_t k = 0; k < kCount; ++k)
    r.product[first + k] = r.product[first + k] + total(sums[k]);
}

template <class W>
void pass_typed(const Reflection<W>& r, std::uint64_t first, std::uint64_t step) {
  constexpr std::size_t kTogether = kIsComplex<W> ? 2 : 4;
  for (std::size_t top = first; top < r.matrix.columns; top += step) {
    for (std::size_t j = top; j < top + kColumnStep; j += kTogether)
      pass_together<kTogether>(r, top, j);
  }
}

void pass_any(std::variant<const Reflection<double>*, const Reflection<Complex<double>>*> r,
              std::uint64_t first, std::uint64_t step) {
  std::visit([&](const auto* typed) { pass_typed(*typed, first, step); }, r);
}

}  // namespace warpcomb::svd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::svd {

HWY_EXPORT(reflect_any);
HWY_EXPORT(bidiagonal_any);
HWY_EXPORT(pass_any);
HWY_EXPORT(float_squares);
HWY_EXPORT(double_squares);

float sum_real_squares(const float* x, std::uint64_t count) {
  return HWY_DYNAMIC_DISPATCH(float_squares)(x, count);
}

double sum_real_squares(const double* x, std::uint64_t count) {
  return HWY_DYNAMIC_DISPATCH(double_squares)(x, count);
}

template <class T>
void reflect_columns(const T* v, T tau, const Strided<T>& columns, Real<T>* squares) {
  HWY_DYNAMIC_DISPATCH(reflect_any)(v, &tau, columns, squares);
}

template <class T>
void pass_bidiagonal(const BidiagonalPass<T>& pass, std::uint64_t first, std::uint64_t last,
                     bool in_reverse) {
  HWY_DYNAMIC_DISPATCH(bidiagonal_any)(pass, first, last, in_reverse);
}

template <class W>
void pass_reflection(const Reflection<W>& reflection, std::uint64_t first, std::uint64_t step) {
  HWY_DYNAMIC_DISPATCH(pass_any)(&reflection, first, step);
}

#define WARPCOMB_DEFINE(T)                                                                 \
  template void reflect_columns(const Strided<T>::Value*, T, const Strided<T>&, Real<T>*); \
  template void pass_bidiagonal(const BidiagonalPass<T>&, std::uint64_t, std::uint64_t, bool);
WARPCOMB_FOR_EACH_NUMBER(WARPCOMB_DEFINE)
template void pass_reflection(const Reflection<double>&, std::uint64_t, std::uint64_t);
template void pass_reflection(const Reflection<Complex<double>>&, std::uint64_t, std::uint64_t);

}  // namespace warpcomb::svd
#endif
