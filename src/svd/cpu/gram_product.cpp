// The Gram matrix of a centred table, times a few vectors. A panel of lines is centred into the
// cache, multiplied by the vectors, and multiplied back. The vectors lie across the lanes.
#include <algorithm>

#include "core/range.hpp"
#include "svd/cpu/piece_sums.hpp"
#include "svd/pca/tables.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "svd/cpu/gram_product.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpcomb::svd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

class GramProduct {
 public:
  /// `features_are_rows` says which axis of `tall` the centring follows.
  template <class T>
  static void add(const Strided<const T> tall, Range rows, const FeatureFrame how,
                  bool features_are_rows, const double* v, double* to) {
    const std::size_t n = tall.columns;
    const bool by_rows = std::abs(tall.column_stride) <= std::abs(tall.row_stride);
    const std::size_t pitch = (ceil_div<std::size_t>(n, 8) | 1) * 8;  // Spreads over cache sets.
    const std::size_t height = by_rows ? kRows : kColumnHeight;
    const auto room = std::static_pointer_cast<double>(
        allocate_on_host(height * pitch * sizeof(double), "the work"));
    double* panel = room.get();
    for (std::uint64_t first = rows.begin; first < rows.end; first += height) {
      const std::size_t count = std::min<std::uint64_t>(height, rows.end - first);
      if (count < height) std::fill_n(panel, height * pitch, 0);
      if (by_rows) {
        for (std::size_t r = 0; r < count; ++r) {
          centre(tall.address(first + r, 0), tall.column_stride, n, how,
                 features_are_rows ? first + r : 0, !features_are_rows, panel + r * pitch);
        }
        multiply(n, v, to, [=](std::size_t r, std::size_t j) { return panel[r * pitch + j]; });
        continue;
      }
      for (std::size_t j = 0; j < n; ++j) {
        prefetch(tall.address(first, std::min(j + kColumnsAhead, n - 1)), count);
        centre(tall.address(first, j), tall.row_stride, count, how, features_are_rows ? first : j,
               features_are_rows, panel + j * kColumnHeight);
      }
      for (const double* part = panel; part < panel + count; part += kRows) {
        multiply(n, v, to,
                 [=](std::size_t r, std::size_t j) { return part[j * kColumnHeight + r]; });
      }
    }
  }

 private:
  using D = hn::CappedTag<double, kStripWidth>;
  using V = hn::Vec<D>;
  static constexpr std::size_t kLanes = hn::MaxLanes(D());
  static constexpr std::size_t kVectors = kStripWidth / kLanes;
  /// Their products with the vectors fill half of the registers.
  static constexpr std::size_t kRows = kLanes == 8 ? 12 : kLanes;
  /// The rows of a panel that is read down its columns: a few cache lines of each.
  static constexpr std::size_t kColumnHeight = 48, kColumnsAhead = 8;

  template <class T>
  static HWY_INLINE void prefetch(const T* x, std::size_t count) {
    for (std::size_t i = 0; i < count; i += 64 / sizeof(T)) __builtin_prefetch(x + i);
  }

  /// The line's entries are of one `feature`; or if it `crosses` them, of each from that one on.
  template <class T>
  static HWY_INLINE void centre(const T* x, std::int64_t stride, std::size_t count,
                                const FeatureFrame& how, std::size_t feature, bool crosses,
                                double* __restrict to) {
    const auto write = [&](std::int64_t step, std::size_t across) HWY_ATTR {
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t j = feature + across * i;
        to[i] =
            (x[static_cast<std::int64_t>(i) * step] * how.scale[j] - how.mean[j]) * how.weight[j] -
            how.residue[j];
      }
    };
    // Constant arguments make loops that the compiler vectorises.
    stride != 1 ? write(stride, crosses ? 1 : 0) : crosses ? write(1, 1) : write(1, 0);
  }

  /// to += P^T P v, for the panel P of kRows rows whose entries `at` gives.
  template <class At>
  static HWY_NOINLINE void multiply(std::size_t n, const double* v, double* __restrict to,
                                    const At at) {
    const D d;
    V image[kRows * kVectors];
    for (V& sum : image) sum = hn::Zero(d);
    for (std::size_t j = 0; j < n; ++j) {
#pragma GCC unroll 12
      for (std::size_t i = 0; i < kRows * kVectors; ++i) {
        image[i] = hn::MulAdd(hn::Set(d, at(i / kVectors, j)),
                              hn::LoadU(d, v + j * kStripWidth + i % kVectors * kLanes), image[i]);
      }
    }
    for (std::size_t j = 0; j < n; ++j, to += kStripWidth) {
      V sums[kVectors];
      for (std::size_t k = 0; k < kVectors; ++k) sums[k] = hn::LoadU(d, to + k * kLanes);
#pragma GCC unroll 12
      for (std::size_t i = 0; i < kRows * kVectors; ++i)
        sums[i % kVectors] =
            hn::MulAdd(hn::Set(d, at(i / kVectors, j)), image[i], sums[i % kVectors]);
      for (std::size_t k = 0; k < kVectors; ++k) hn::StoreU(sums[k], d, to + k * kLanes);
    }
  }
};

void add_gram_product(const Dense<double>::In& tall, Range rows, const FeatureFrame& how,
                      bool features_are_rows, const double* v, double* to) {
  if (const auto* wide = std::get_if<0>(&tall))
    return GramProduct::add(*wide, rows, how, features_are_rows, v, to);
  GramProduct::add(std::get<1>(tall), rows, how, features_are_rows, v, to);
}

}  // namespace warpcomb::svd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::svd {

HWY_EXPORT(add_gram_product);

// The pieces depend on the size alone.
void multiply_gram_on_cpu(Threads& threads, const Dense<double>::In& table, const FeatureFrame& how,
                          bool transposes, const double* v, double* to) {
  constexpr std::uint64_t kPieceRows = 192, kMaxPieces = 64;
  Dense<double>::In tall = table;
  const auto [rows, columns] = std::visit(
      [&](auto& m) {
        if (transposes) m = m.adjoint();
        return std::pair(m.rows, m.columns);
      },
      tall);
  const std::uint64_t step = round_up(ceil_div(rows, kMaxPieces), kPieceRows);
  const auto add = [&, end = rows](std::size_t piece, double* sums) {
    HWY_DYNAMIC_DISPATCH(add_gram_product)(tall, {piece * step, std::min((piece + 1) * step, end)},
                                           how, transposes, v, sums);
  };
  sum_pieces(threads, ceil_div(rows, step), columns * kStripWidth, to, add);
}

}  // namespace warpcomb::svd
#endif
