// The kernels and powers, in vectors.
#if defined(WARPCOMB_CLUSTER_VECTOR_MATH) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPCOMB_CLUSTER_VECTOR_MATH
#undef WARPCOMB_CLUSTER_VECTOR_MATH
#else
#define WARPCOMB_CLUSTER_VECTOR_MATH
#endif

#include <hwy/highway.h>

#include <array>
#include <limits>
#include <numbers>

#include "cluster/common/pass.hpp"
#include "core/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::cluster::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
struct Math {
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  static constexpr std::size_t kLanes = hn::MaxLanes(D());
  static constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
  static constexpr T kBias = std::numeric_limits<T>::max_exponent - 1;

  static HWY_INLINE V all(T value) { return hn::Set(D(), value); }
  static HWY_INLINE V load(const T* from) { return hn::Load(D(), from); }
  static HWY_INLINE void store(V value, T* to) { hn::Store(value, D(), to); }

  using Across = warpcomb::HWY_NAMESPACE::Transpose<D>;

  /// Two chains, of the even and of the odd terms, halve the wait.
  template <std::size_t kCount>
  static HWY_INLINE V evaluate(const std::array<T, kCount>& terms, V x) {
    static_assert(kCount % 2 == 0);
    const V square = x * x;
    V odd = all(terms[kCount - 1]);
    V even = all(terms[kCount - 2]);
#pragma GCC unroll 6
    for (std::size_t i = kCount - 2; i != 0; i -= 2) {
      odd = hn::MulAdd(odd, square, all(terms[i - 1]));
      even = hn::MulAdd(even, square, all(terms[i - 2]));
    }
    return hn::MulAdd(odd, x, even);
  }

  struct Decay {
    V left;  ///< 2^t
    V lost;  ///< 1 - 2^t, to full precision even where t is tiny.
  };

  /// For t <= 0. With t = n + f, both follow from 2^n and one series for 2^f - 1.
  static HWY_INLINE Decay decay(V t) {
    constexpr T kRounder = static_cast<T>(std::uint64_t{3} << (kFractionBits - 1)) + kBias;
    static constexpr auto kSeries = [] {
      std::array<T, sizeof(T) == 4 ? 6 : 12> terms{};
      long double term = 1;
      for (std::size_t i = 0; i < terms.size(); ++i)
        terms[i] = static_cast<T>(term *= std::numbers::ln2_v<long double> / (i + 1));
      return terms;
    }();
    t = hn::Max(t, all(-kBias));  // Then 2^n is 0.
    const V rounded = t + all(kRounder);
    const V f = t - (rounded - all(kRounder));
    const V whole = hn::BitCast(
        D(), hn::ShiftLeft<kFractionBits>(hn::BitCast(hn::RebindToUnsigned<D>(), rounded)));
    const V series = evaluate(kSeries, f);
    const V slope = whole * f;
    return {hn::MulAdd(slope, series, whole), hn::NegMulAdd(slope, series, all(1) - whole)};
  }

  /// For a normal x = 2^n f, with f within a factor of root 2 from 1: n, and the series of
  /// artanh((f - 1) / (f + 1)).
  static HWY_INLINE V log2(V x) {
    static constexpr auto kSeries = [] {
      std::array<T, sizeof(T) == 4 ? 4 : 10> terms{};
      for (std::size_t i = 0; i < terms.size(); ++i)
        terms[i] = static_cast<T>(2 * std::numbers::log2e_v<long double> / (2 * i + 1));
      return terms;
    }();
    const auto bits = [](V value)
                          HWY_ATTR { return hn::BitCast(hn::RebindToUnsigned<D>(), value); };
    constexpr T kWhole = static_cast<T>(std::uint64_t{1} << kFractionBits);
    const auto biased = hn::ShiftRight<kFractionBits>(
        bits(x) + (bits(all(1)) - bits(all(std::numbers::sqrt2_v<T> / 2))));
    const V f = hn::BitCast(D(), bits(x) + bits(all(1)) - hn::ShiftLeft<kFractionBits>(biased));
    const V n = hn::BitCast(D(), biased | bits(all(kWhole))) - all(kWhole + kBias);
    const V s = (f - all(1)) / (f + all(1));
    return hn::MulAdd(s, evaluate(kSeries, s * s), n);
  }

  /// Of x^exponent, where that is at most 1. Below the normal numbers, x^exponent counts as 0.
  static HWY_INLINE V log2_of_power(V x, V exponent) {
    return hn::IfThenElse(x < all(std::numeric_limits<T>::min()), all(-kBias), log2(x) * exponent);
  }

  static HWY_INLINE V power(V x, T exponent) { return decay(log2_of_power(x, all(exponent))).left; }

  static HWY_INLINE V whole_power(V x, std::uint32_t exponent) {
    for (; exponent % 2 == 0; exponent /= 2) x = x * x;
    V product = x;
    while ((exponent /= 2) != 0) {
      x = x * x;
      if (exponent % 2 != 0) product = product * x;
    }
    return product;
  }

  /// As in arithmetic.hpp.
  static HWY_INLINE V polynomial_distance(V apart, V a, V b, std::uint32_t degree) {
    const V half = all(0.5);
    const V h = (a + b - apart) * half;
    V distance = apart;
    V a_power = a;
    V b_power = b;
    for (std::uint32_t n = 1; n < degree; ++n, a_power = a_power * a, b_power = b_power * b) {
      const V gained = hn::MulAdd(apart, a_power + b_power, (a - b) * (a_power - b_power));
      distance = hn::MulAdd(h, distance, gained * half);
    }
    return distance;
  }
};

/// Weights too small to be normal numbers are common, and cost some CPUs a hundred cycles each.
/// While this lives they are zero.
class FlushToZero {
 public:
#if HWY_ARCH_X86_64
  FlushToZero() { __builtin_ia32_ldmxcsr(former_ | 0x8040); }
  ~FlushToZero() { __builtin_ia32_ldmxcsr(former_); }
  FlushToZero(const FlushToZero&) = delete;
  FlushToZero& operator=(const FlushToZero&) = delete;

 private:
  unsigned former_ = __builtin_ia32_stmxcsr();
#else
  ~FlushToZero() {}  // NOLINT(modernize-use-equals-default): or its objects would count as unused.
#endif
};

}  // namespace warpcomb::cluster::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
