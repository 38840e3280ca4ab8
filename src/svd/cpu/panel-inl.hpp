// A panel: some centred rows of a table, in the cache, and the products of patches of it.
#if defined(WARPCOMB_SVD_PANEL) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPCOMB_SVD_PANEL
#undef WARPCOMB_SVD_PANEL
#else
#define WARPCOMB_SVD_PANEL
#endif

#include <utility>

#include "core/memory/large_pages.hpp"
#include "core/range.hpp"
#include "core/transpose-inl.hpp"
#include "svd/pca/tables.hpp"
#include "svd/tuning.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::svd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Its values are of type R. Those beyond a row's last column, or the last row, mean nothing.
template <class R>
class Panel {
 public:
  using D = hn::ScalableTag<R>;
  using V = hn::Vec<D>;
  static constexpr std::size_t kLanes = hn::MaxLanes(D());
  /// The sums of a patch take three quarters of the registers.
  static constexpr std::size_t kHeight = 6, kVectors = kLanes * sizeof(R) == 64 ? 4 : 2;
  static constexpr std::size_t kWidth = kVectors * kLanes;

  /// An odd number of cache lines spreads the rows over the cache's sets.
  static std::size_t pitch_for(std::size_t columns) {
    constexpr std::size_t kLine = 64 / sizeof(R);
    return (ceil_div(columns, kLine) | 1) * kLine;
  }

  Panel(std::size_t columns, const FeatureFrame& how, std::size_t rows)
      : pitch_(pitch_for(columns)), frame_(4 * pitch_), values_((rows + 1) * pitch_) {
    for (std::size_t j = 0; j < columns; ++j) {
      const auto mean = static_cast<R>(how.mean[j]);
      frame_[j] = static_cast<R>(how.scale[j]);
      frame_[pitch_ + j] = mean;
      frame_[2 * pitch_ + j] = static_cast<R>(how.weight[j]);
      frame_[3 * pitch_ + j] =
          static_cast<R>((how.mean[j] - mean) * how.weight[j] + how.residue[j]);
    }
  }

  [[nodiscard]] std::size_t pitch() const { return pitch_; }
  [[nodiscard]] const R* row(std::size_t i) const { return &values_[i * pitch_]; }

  template <class T>
  HWY_NOINLINE void read(const Strided<const T> table, Range rows) {
    using Source = hn::Rebind<T, D>;
    using Across = warpcomb::HWY_NAMESPACE::Transpose<Source>;
    const std::size_t n = table.columns;
    const std::size_t pitch = pitch_;
    const std::size_t count = rows.size();
    R* HWY_RESTRICT to = values_.data();
    // The last vector of a row overlaps the one before; or that of a short row, the next rows.
    const bool may_overrun = std::cmp_equal(table.row_stride, n) && rows.end + kLanes <= table.rows;
    const std::size_t last = minus_or_zero(n, kLanes);
    if (table.column_stride == 1 && (n >= kLanes || may_overrun)) {
      const std::size_t ahead = tuning::rows_ahead(n * sizeof(T));
      for (std::size_t i = 0; i < count; ++i, to += pitch) {
        const T* from = table.address(rows.begin + i, 0);
        const T* coming = table.address(std::min(rows.begin + i + ahead, table.rows - 1), 0);
        for (std::size_t next = 0; next < n; next += kLanes) {
          const std::size_t j = std::min(next, last);
          __builtin_prefetch(coming + j, 0, 2);
          hn::StoreU(centred(hn::LoadU(Source(), from + j), frame_at(j)), D(), to + j);
        }
      }
    } else if (table.row_stride == 1 && n >= kLanes && count >= Across::kBlock) {
      for (std::size_t next = 0; next < n; next += kLanes) {
        const std::size_t j = std::min(next, last);
        const Frame frame = frame_at(j);
        Across::load(table.address(rows.begin, j), table.column_stride, count,
                     [&](std::size_t i, hn::Vec<Source> x)
                         HWY_ATTR { hn::StoreU(centred(x, frame), D(), to + i * pitch + j); });
      }
    } else {
      for (std::size_t j = 0; j < n; ++j) {
        for (std::size_t i = 0; i < count; ++i) to[i * pitch + j] = table.get(rows.begin + i, j);
      }
      for (std::size_t j = 0; j < n; j += kLanes) {
        const Frame frame = frame_at(j);
        const auto is_real = hn::FirstN(D(), n - j);
        for (R* at = to + j; at < to + count * pitch; at += pitch)
          hn::Store(hn::IfThenElseZero(is_real, centred(hn::Load(D(), at), frame)), D(), at);
      }
    }
  }

  struct Factors {
    const R* a;
    const R* b;
    std::size_t a_pitch;
    std::size_t b_pitch;
  };

  /// Calls put(row, column, vector) for kHeight rows of a b, or of a^T b, and for the vectors that
  /// hold its first `width` columns, up to kWidth.
  template <bool kTransposes, std::size_t kCount = kVectors, class Put>
  static HWY_INLINE void multiply(const Factors& factors, std::size_t depth, std::size_t width,
                                  const Put& put) {
    if constexpr (kCount > 1) {
      if (width <= (kCount - 1) * kLanes)
        return multiply<kTransposes, kCount - 1>(factors, depth, width, put);
    }
    multiply_patch<kTransposes, kCount>(factors, depth, put);
  }

  static HWY_INLINE void add_to(V sum, double* to) {
    const hn::ScalableTag<double> wide;
    const auto add = [&](hn::Vec<decltype(wide)> part, double* at)
                         HWY_ATTR { hn::StoreU(hn::LoadU(wide, at) + part, wide, at); };
    if constexpr (std::is_same_v<R, double>) {
      add(sum, to);
    } else {
#if HWY_TARGET == HWY_SCALAR
      add(hn::PromoteTo(wide, sum), to);
#else
      add(hn::PromoteTo(wide, hn::LowerHalf(hn::Half<D>(), sum)), to);
      add(hn::PromoteTo(wide, hn::UpperHalf(hn::Half<D>(), sum)), to + kLanes / 2);
#endif
    }
  }

 private:
  struct Frame {
    V scale, mean, weight, residue;
  };

  [[nodiscard]] HWY_INLINE Frame frame_at(std::size_t j) const {
    const auto part = [&](std::size_t k)
                          HWY_ATTR { return hn::LoadU(D(), &frame_[k * pitch_ + j]); };
    return {part(0), part(1), part(2), part(3)};
  }

  template <class Given>
  static HWY_INLINE V centred(Given x, const Frame& frame) {
    if constexpr (std::is_same_v<Given, V>)
      return hn::MulSub(hn::MulSub(x, frame.scale, frame.mean), frame.weight, frame.residue);
    else
      return centred(hn::PromoteTo(D(), x), frame);
  }

  template <bool kTransposes, std::size_t kCount, class Put>
  static HWY_NOINLINE void multiply_patch(const Factors factors, std::size_t depth, const Put put) {
    V sums[kHeight * kCount];
    for (V& sum : sums) sum = hn::Zero(D());
    const R* a = factors.a;
    const R* b = factors.b;
    for (; depth != 0; --depth, a += kTransposes ? factors.a_pitch : 1, b += factors.b_pitch) {
#pragma GCC unroll 24
      for (std::size_t at = 0; at < kHeight * kCount; ++at) {
        sums[at] = hn::MulAdd(hn::Load(D(), b + at % kCount * kLanes),
                              hn::Set(D(), a[at / kCount * (kTransposes ? 1 : factors.a_pitch)]),
                              sums[at]);
      }
    }
#pragma GCC unroll 24
    for (std::size_t at = 0; at < kHeight * kCount; ++at)
      put(at / kCount, at % kCount * kLanes, sums[at]);
  }

  std::size_t pitch_;
  LargeTable<R> frame_;  // The four parts of a FeatureFrame.
  LargeTable<R> values_;
};

}  // namespace warpcomb::svd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
