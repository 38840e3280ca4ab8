// The two products of a PCA of long tables: the Gram matrix, and the scores. Each centres a panel
// of rows into the cache and multiplies it there, where BLAS would copy it twice more.
#include <algorithm>

#include "core/range.hpp"
#include "svd/cpu/piece_sums.hpp"
#include "svd/pca/tables.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "svd/cpu/panel_products.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "svd/cpu/panel-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::svd::HWY_NAMESPACE {

/// Adds to the lower triangle of `sums`, and to a patch's worth beyond it.
template <class R, class T>
void add_gram(const Strided<const T>& table, Range rows, const FeatureFrame& how,
              const Strided<double>& sums) {
  using P = Panel<R>;
  const std::size_t n = table.columns;
  const auto pitch = static_cast<std::size_t>(sums.row_stride);
  // The rounding of a sum in single precision grows with its length.
  constexpr std::size_t kGramPanelRows = 128;
  P panel(n, how, kGramPanelRows);
  for (std::uint64_t first = rows.begin; first < rows.end; first += kGramPanelRows) {
    const std::size_t count = std::min<std::uint64_t>(kGramPanelRows, rows.end - first);
    panel.read(table, {first, first + count});
    for (std::size_t j = 0; j < n; j += P::kWidth) {
      for (std::size_t i = j; i < n; i += P::kHeight) {
        double* patch = sums.address(i, j);
        P::template multiply<true>(
            {panel.row(0) + i, panel.row(0) + j, panel.pitch(), panel.pitch()}, count,
            std::min(i + P::kHeight, n) - j,
            [=](std::size_t r, std::size_t k, typename P::V sum)
                HWY_ATTR { P::add_to(sum, patch + r * pitch + k); });
      }
    }
  }
}

template <class R, class T>
void map_rows(const Strided<const T>& table, Range rows, const RowMap& map, T* to) {
  using P = Panel<R>;
  constexpr std::size_t kRows = 16 * P::kHeight;
  const std::size_t n = table.columns;
  const std::size_t width = map.weights.size() / n;
  const std::size_t pitch = P::pitch_for(width);
  const std::vector<double> ones(n, 1);
  const std::vector<double> zeros(n);
  P panel(n, {ones.data(), map.before.data(), ones.data(), zeros.data()}, kRows);
  LargeTable<R> weights(n * pitch);
  for (std::size_t at = 0; at < map.weights.size(); ++at)
    weights[at % n * pitch + at / n] = static_cast<R>(map.weights[at]);
  LargeTable<R> products(kRows * pitch);
  for (std::uint64_t first = rows.begin; first < rows.end; first += kRows) {
    const std::size_t count = std::min<std::uint64_t>(kRows, rows.end - first);
    panel.read(table, {first, first + count});
    for (std::size_t j = 0; j < width; j += P::kWidth) {
      for (std::size_t i = 0; i < count; i += P::kHeight) {
        R* patch = &products[i * pitch + j];
        P::template multiply<false>({panel.row(i), &weights[j], panel.pitch(), pitch}, n, width - j,
                                    [=](std::size_t r, std::size_t k, typename P::V sum) HWY_ATTR {
                                      hn::Store(sum, typename P::D(), patch + r * pitch + k);
                                    });
      }
    }
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; j < width; ++j)
        to[(first + i) * width + j] = static_cast<T>(products[i * pitch + j]);
    }
  }
}

// Highway dispatches no templates.

void add_any_gram(const Dense<double>::In& table, Range rows, const FeatureFrame& how,
                  bool in_single, const Strided<double>& sums) {
  if (const auto* wide = std::get_if<0>(&table)) return add_gram<double>(*wide, rows, how, sums);
  in_single ? add_gram<float>(std::get<1>(table), rows, how, sums)
            : add_gram<double>(std::get<1>(table), rows, how, sums);
}

void map_any_rows(const Dense<double>::In& table, Range rows, const RowMap& map, void* to) {
  if (const auto* wide = std::get_if<0>(&table))
    return map_rows<double>(*wide, rows, map, static_cast<double*>(to));
  map.in_single ? map_rows<float>(std::get<1>(table), rows, map, static_cast<float*>(to))
                : map_rows<double>(std::get<1>(table), rows, map, static_cast<float*>(to));
}

}  // namespace warpcomb::svd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::svd {

HWY_EXPORT(add_any_gram);
HWY_EXPORT(map_any_rows);

// The pieces depend on the size alone.
void gram_on_cpu(Threads& threads, const Dense<double>::In& table, const FeatureFrame& how,
                 bool in_single, const Strided<double>& to) {
  const std::uint64_t rows = std::visit([](const auto& m) { return m.rows; }, table);
  const std::uint64_t step = tuning::panel_piece_rows(rows);
  const std::size_t n = to.columns;
  constexpr std::size_t kSpare = 16;  // For the last patches.
  const std::size_t pitch = round_up(n, kSpare) + kSpare / 2;
  LargeTable<double> all((n + kSpare) * pitch);
  sum_pieces(threads, ceil_div(rows, step), all.size(), all.data(),
             [&](std::size_t piece, double* sums) {
               HWY_DYNAMIC_DISPATCH(add_any_gram)(
                   table, {piece * step, std::min((piece + 1) * step, rows)}, how, in_single,
                   {sums, n, n, static_cast<std::int64_t>(pitch), 1});
             });
  for (std::size_t j = 0; j < n; ++j) std::copy_n(&all[j * pitch], j + 1, to.address(0, j));
}

void map_rows_on_cpu(Threads& threads, const Dense<double>::In& table, const RowMap& map,
                     void* to) {
  const std::uint64_t rows = std::visit([](const auto& m) { return m.rows; }, table);
  share_pieces(&threads, rows, tuning::panel_piece_rows(rows),
               [&](std::uint64_t first, std::uint64_t count) {
                 HWY_DYNAMIC_DISPATCH(map_any_rows)(table, {first, first + count}, map, to);
               });
}

}  // namespace warpcomb::svd
#endif
