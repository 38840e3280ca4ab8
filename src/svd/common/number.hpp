// Real and complex numbers, alike on the host and the GPU.
#pragma once

#include <bit>
#include <climits>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/host_device.hpp"

namespace warpcomb::svd {

/// Laid out as std::complex, whose multiplication checks for NaN and which kernels cannot use.
template <class R>
struct Complex {
  Complex() = default;
  WARPCOMB_HOST_DEVICE constexpr Complex(R real, R imaginary = 0) : re(real), im(imaginary) {}
  template <class Other>
  WARPCOMB_HOST_DEVICE explicit Complex(Complex<Other> z)
      : re(static_cast<R>(z.re)), im(static_cast<R>(z.im)) {}

  friend WARPCOMB_HOST_DEVICE Complex operator+(Complex a, Complex b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend WARPCOMB_HOST_DEVICE Complex operator-(Complex a, Complex b) {
    return {a.re - b.re, a.im - b.im};
  }
  friend WARPCOMB_HOST_DEVICE Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend WARPCOMB_HOST_DEVICE Complex operator*(Complex a, R b) { return {a.re * b, a.im * b}; }

  R re;
  R im;
};

template <class T>
struct Traits {
  using Real = T;
  template <class R>
  using With = R;
};

template <class R>
struct Traits<Complex<R>> {
  using Real = R;
  template <class Other>
  using With = Complex<Other>;
};

template <class T>
using Real = typename Traits<T>::Real;
/// T in double precision.
template <class T>
using Wide = typename Traits<T>::template With<double>;
template <class T>
using Narrow = typename Traits<T>::template With<float>;
template <class T>
inline constexpr bool kIsComplex = !std::is_same_v<T, Real<T>>;
template <class T>
inline constexpr Real<T> kEpsilon = std::numeric_limits<Real<T>>::epsilon();

template <class T>
WARPCOMB_HOST_DEVICE Real<T> real_part(T x) {
  if constexpr (kIsComplex<T>)
    return x.re;
  else
    return x;
}

template <class T>
WARPCOMB_HOST_DEVICE Real<T> imaginary_part([[maybe_unused]] T x) {
  if constexpr (kIsComplex<T>)
    return x.im;
  else
    return 0;
}

template <class T>
WARPCOMB_HOST_DEVICE T conjugate(T x) {
  if constexpr (kIsComplex<T>)
    return {x.re, -x.im};
  else
    return x;
}

/// The square of the magnitude.
template <class T>
WARPCOMB_HOST_DEVICE Real<T> square(T x) {
  if constexpr (kIsComplex<T>)
    return x.re * x.re + x.im * x.im;
  else
    return x * x;
}

/// The larger magnitude of the two parts, which cannot overflow. NaN gives infinity.
template <class T>
WARPCOMB_HOST_DEVICE Real<T> largest_part(T x) {
  const Real<T> re = std::abs(real_part(x));
  const Real<T> im = std::abs(imaginary_part(x));
  if (std::isnan(re) || std::isnan(im)) return INFINITY;
  return re > im ? re : im;
}

// What exponent_of gives for zero, and for what is not finite.
inline constexpr int kZeroExponent = INT_MIN;
inline constexpr int kNotFinite = INT_MAX;

template <class R>
WARPCOMB_HOST_DEVICE int exponent_of(R magnitude) {
  if (magnitude == 0) return kZeroExponent;
#ifndef __CUDA_ARCH__
  if (std::isnormal(magnitude))  // The C library's call would take longer than a short row does.
    return static_cast<int>(std::bit_cast<std::uint64_t>(static_cast<double>(magnitude)) >> 52) -
           1023;
#endif
  return std::isfinite(magnitude) ? std::ilogb(magnitude) : kNotFinite;
}

}  // namespace warpcomb::svd

/// Applies a macro to each type of entry.
#define WARPCOMB_FOR_EACH_NUMBER(apply) \
  apply(float) apply(double) apply(Complex<float>) apply(Complex<double>)
