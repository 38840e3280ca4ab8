// Tables on the CPU. Work is cut into pieces by its size alone, whose sums are added in order, so
// the number of threads changes no result.
#include <algorithm>
#include <atomic>

#include "core/range.hpp"
#include "svd/cpu/large/kernels.hpp"
#include "svd/cpu/piece_sums.hpp"
#include "svd/pca/tables.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "svd/cpu/tables.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpcomb::svd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Moments::add for a vector of entries, each with sums of its own.
class SideBySide {
 public:
  using D = hn::ScalableTag<double>;
  static constexpr std::size_t kLanes = hn::MaxLanes(D());
  static constexpr std::size_t kRun = 8;

  /// Adds kRun vectors that are `stride` apart.
  template <class T>
  HWY_INLINE void add(const T* x, std::int64_t stride, hn::Vec<D> scale, hn::Vec<D> shift) {
    const D d;
    auto largest = hn::LoadU(d, largest_);
    auto sum = hn::LoadU(d, sum_);
    auto squares = hn::LoadU(d, squares_);
    for (std::size_t i = 0; i < kRun; ++i, x += stride) {
      const auto entry = load(x);
      const auto term = hn::MulSub(entry, scale, shift);
      largest = hn::Max(hn::Abs(entry), largest);
      sum = sum + term;
      squares = hn::MulAdd(term, term, squares);
    }
    hn::StoreU(largest, d, largest_);
    hn::StoreU(sum, d, sum_);
    hn::StoreU(squares, d, squares_);
  }

  Moments operator[](std::size_t lane) const {
    return {largest_[lane], sum_[lane], squares_[lane]};
  }

 private:
  static HWY_INLINE hn::Vec<D> load(const double* x) { return hn::LoadU(D(), x); }
  static HWY_INLINE hn::Vec<D> load(const float* x) {
    return hn::PromoteTo(D(), hn::LoadU(hn::Rebind<float, D>(), x));
  }

  double largest_[kLanes]{};
  double sum_[kLanes]{};
  double squares_[kLanes]{};
};

/// Returns the rows that it has measured. The last vector of a row overlaps the one before.
template <class T>
std::uint64_t measure_along_rows(const Strided<const T> m, const double* scale, const double* shift,
                                 Moments* to) {
  using S = SideBySide;
  const S::D d;
  std::vector<S> sums(ceil_div(m.columns, S::kLanes));
  const auto first_of = [&](std::size_t k) {
    return std::min(k * S::kLanes, m.columns - S::kLanes);
  };
  const std::uint64_t end = m.rows - m.rows % S::kRun;
  const std::uint64_t ahead = tuning::rows_ahead(m.columns * sizeof(T));
  for (std::uint64_t i = 0; i < end; i += S::kRun) {
    const std::uint64_t coming = std::min(i + ahead, end - S::kRun);
    for (std::size_t k = 0; k < sums.size(); ++k) {
      const std::size_t j = first_of(k);
      for (std::size_t r = 0; r < S::kRun && k * S::kLanes * sizeof(T) % 64 == 0; ++r)
        __builtin_prefetch(m.address(coming + r, j));
      sums[k].add(m.address(i, j), m.row_stride, hn::LoadU(d, scale + j), hn::LoadU(d, shift + j));
    }
  }
  for (std::size_t j = 0; j < m.columns; ++j)
    to[j] = sums[j / S::kLanes][j - first_of(j / S::kLanes)];
  return end;
}

/// The same down the columns. Two sets of sums hide the adder's delay.
template <class T>
std::uint64_t measure_down_columns(const Strided<const T> m, const double* scale,
                                   const double* shift, Moments* to) {
  using S = SideBySide;
  const S::D d;
  constexpr std::size_t kStep = S::kRun * S::kLanes;
  const std::uint64_t end = m.rows - m.rows % (2 * kStep);
  for (std::uint64_t j = 0; j < m.columns && end != 0; ++j) {
    S sums[2];
    for (std::uint64_t i = 0; i < end; i += kStep)
      sums[i / kStep % 2].add(m.address(i, j), S::kLanes, hn::Set(d, scale[j]),
                              hn::Set(d, shift[j]));
    for (std::size_t k = 0; k < 2 * S::kLanes; ++k) to[j].include(sums[k % 2][k / 2]);
  }
  return end;
}

/// `to` starts out empty.
template <class T>
void moments_typed(const Strided<const T> m, const double* scale, const double* shift,
                   Moments* to) {
  const std::uint64_t done = m.column_stride == 1 && m.columns >= SideBySide::kLanes
                                 ? measure_along_rows(m, scale, shift, to)
                             : m.row_stride == 1 ? measure_down_columns(m, scale, shift, to)
                                                 : 0;
  for (std::uint64_t j = 0; j < m.columns; ++j) {
    Moments all = to[j];
    for (std::uint64_t i = done; i < m.rows; ++i) all.add(*m.address(i, j), scale[j], shift[j]);
    to[j] = all;
  }
}

void dense_moments(const Dense<double>::In& table, const double* scale, const double* shift,
                   Moments* to) {
  if (const auto* wide = std::get_if<0>(&table)) return moments_typed(*wide, scale, shift, to);
  moments_typed(std::get<1>(table), scale, shift, to);
}

/// sum += factor * row, over kStripWidth values.
HWY_INLINE void add_multiple(double factor, const double* __restrict row, double* __restrict sum) {
  const hn::CappedTag<double, kStripWidth> d;
  for (std::size_t k = 0; k < kStripWidth; k += hn::Lanes(d))
    hn::StoreU(hn::MulAdd(hn::Set(d, factor), hn::LoadU(d, row + k), hn::LoadU(d, sum + k)), d,
               sum + k);
}

/// Each line gives a row of `to`; or if it `scatters`, takes a row of `v` and adds to `to`.
template <class T>
void multiply_typed(const Lines<T> m, Range lines, bool scatters, const double* v, double* to) {
  constexpr std::int64_t kWays = 4;  // They hide the adder's delay.
  for (std::uint64_t line = lines.begin; line < lines.end; ++line) {
    std::int64_t at = m.offsets[line];
    const std::int64_t end = m.offsets[line + 1];
    if (scatters) {
      double own[kStripWidth];
      std::copy_n(v + line * kStripWidth, kStripWidth, own);
      for (; at < end; ++at) add_multiple(m.values[at], own, to + m.indices[at] * kStripWidth);
      continue;
    }
    double sums[kWays][kStripWidth] = {};
    for (; at + kWays <= end; at += kWays) {
#pragma GCC unroll 4
      for (std::int64_t k = 0; k < kWays; ++k)
        add_multiple(m.values[at + k], v + m.indices[at + k] * kStripWidth, sums[k]);
    }
    for (; at < end; ++at) add_multiple(m.values[at], v + m.indices[at] * kStripWidth, sums[0]);
    for (std::size_t k = 0; k < kStripWidth; ++k)
      to[line * kStripWidth + k] = (sums[0][k] + sums[1][k]) + (sums[2][k] + sums[3][k]);
  }
}

void multiply_lines(const std::variant<Lines<float>, Lines<double>>& m, Range lines, bool scatters,
                    const double* v, double* to) {
  if (const auto* narrow = std::get_if<0>(&m))
    return multiply_typed(*narrow, lines, scatters, v, to);
  multiply_typed(std::get<1>(m), lines, scatters, v, to);
}

}  // namespace warpcomb::svd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::svd {

HWY_EXPORT(dense_moments);
HWY_EXPORT(multiply_lines);

namespace {

/// `parts` has the moments of all the columns for one piece of the rows after another.
std::vector<Moments> total_of(std::vector<Moments> parts, std::size_t columns) {
  for (std::size_t at = columns; at < parts.size(); ++at) parts[at % columns].include(parts[at]);
  parts.resize(columns);
  return parts;
}

template <class T>
class CpuSparse final : public Sparse {
 public:
  CpuSparse(Threads& threads, const SparseMatrix<T>& matrix)
      : threads_(threads), lines_(matrix), by_columns_(matrix.by_columns) {
    std::atomic<bool> is_valid = true;
    share_pieces(&threads, lines_.count, tuning::kMinCopiedLines,
                 [&](std::uint64_t first, std::uint64_t count) {
                   for (std::uint64_t line = first; line < first + count; ++line) {
                     if (!lines_.is_valid(line)) is_valid = false;
                   }
                 });
    if (!is_valid) throw malformed_sparse();
    // A piece that scatters has sums of its own, so it needs many more entries than those.
    pieces_ = std::clamp<std::uint64_t>(
        matrix.entries / (16 * lines_.length + tuning::kColumnTaskEntries), 1, 16);
  }

  std::vector<Moments> moments(const Standardisation& how) override {
    const std::size_t columns = how.scale.size();
    std::vector<Moments> parts(by_columns_ ? columns : pieces_ * columns);
    std::vector<std::uint32_t> counts(parts.size());
    threads_.parallel_for(pieces_, [&](std::size_t piece) {
      const Range range = piece_of(piece, pieces_);
      const std::size_t base = by_columns_ ? 0 : piece * columns;
      for (std::uint64_t line = range.begin; line < range.end; ++line) {
        for (std::int64_t at = lines_.offsets[line]; at < lines_.offsets[line + 1]; ++at) {
          const std::size_t j = by_columns_ ? line : static_cast<std::size_t>(lines_.indices[at]);
          parts[base + j].add(lines_.values[at], how.scale[j], how.shift[j]);
          ++counts[base + j];
        }
      }
    });
    for (std::size_t at = columns; at < counts.size(); ++at) counts[at % columns] += counts[at];
    for (std::size_t j = 0; j < columns; ++j)
      parts[j].add_zeros((by_columns_ ? lines_.length : lines_.count) - counts[j], how.shift[j]);
    return total_of(std::move(parts), columns);
  }

  void expand(std::uint64_t row, std::uint64_t column, const Strided<double>& to) override {
    const Strided<double> by_lines = by_columns_ ? to.adjoint() : to;
    if (by_columns_) std::swap(row, column);
    share_pieces(&threads_, by_lines.rows, tuning::kMinCopiedLines,
                 [&](std::uint64_t first, std::uint64_t count) {
                   for (std::uint64_t i = first; i < first + count; ++i) {
                     lines_.expand(row + i, static_cast<std::int64_t>(column),
                                   static_cast<std::int64_t>(by_lines.columns),
                                   by_lines.address(i, 0), by_lines.column_stride);
                   }
                 });
  }

  void multiply(bool transposes, const double* v, double* to) override {
    const auto multiply_piece = HWY_DYNAMIC_DISPATCH(multiply_lines);
    if (transposes == by_columns_) {
      const std::uint64_t pieces = std::min<std::uint64_t>(
          tuning::kMaxCopyTasks, 1 + (static_cast<std::uint64_t>(lines_.entries) + lines_.count) /
                                         tuning::kColumnTaskEntries);
      return threads_.parallel_for(pieces, [&](std::size_t piece) {
        multiply_piece(lines_, piece_of(piece, pieces), false, v, to);
      });
    }
    sum_pieces(threads_, pieces_, lines_.length * kStripWidth, to,
               [&](std::size_t piece, double* sums) {
                 multiply_piece(lines_, piece_of(piece, pieces_), true, v, sums);
               });
  }

 private:
  /// Lines with about an equal share of the entries.
  [[nodiscard]] Range piece_of(std::uint64_t piece, std::uint64_t pieces) const {
    const auto edge = [&](std::uint64_t i) -> std::uint64_t {
      if (i == pieces) return lines_.count;
      const auto entry =
          static_cast<std::int64_t>(static_cast<std::uint64_t>(lines_.entries) * i / pieces);
      return static_cast<std::uint64_t>(
          std::lower_bound(lines_.offsets, lines_.offsets + lines_.count, entry) - lines_.offsets);
    };
    return {edge(piece), edge(piece + 1)};
  }

  Threads& threads_;
  Lines<T> lines_;
  bool by_columns_;
  std::uint64_t pieces_ = 1;
};

class CpuTables final : public Tables {
 public:
  explicit CpuTables(Threads& threads) : threads_(threads) {}

  std::vector<Moments> moments(const Dense<double>::In& table,
                               const Standardisation& how) override {
    constexpr std::uint64_t kHeight = 4096;
    constexpr std::uint64_t kWidth = 512;  // So many columns' sums stay in the first cache.
    const std::uint64_t rows = std::visit([](const auto& m) { return m.rows; }, table);
    const std::uint64_t columns = how.scale.size();
    const std::uint64_t across = ceil_div(columns, kWidth);
    std::vector<Moments> parts(ceil_div(rows, kHeight) * columns);
    threads_.parallel_for(ceil_div(rows, kHeight) * across, [&](std::size_t task) {
      const std::uint64_t i = task / across * kHeight;
      const std::uint64_t j = task % across * kWidth;
      const auto block = [&](const auto& m) -> Dense<double>::In {
        return m.block(i, j, std::min(kHeight, rows - i), std::min(kWidth, columns - j));
      };
      HWY_DYNAMIC_DISPATCH(dense_moments)(std::visit(block, table), &how.scale[j], &how.shift[j],
                                          &parts[task / across * columns + j]);
    });
    return total_of(std::move(parts), columns);
  }

  std::unique_ptr<Sparse> prepare(
      const std::variant<SparseMatrix<float>, SparseMatrix<double>>& matrix) override {
    return std::visit(
        [&]<class T>(const SparseMatrix<T>& typed) -> std::unique_ptr<Sparse> {
          return std::make_unique<CpuSparse<T>>(threads_, typed);
        },
        matrix);
  }

  [[nodiscard]] bool has_products(bool /*in_single*/) const override { return true; }
  void gram(const Dense<double>::In& table, const FeatureFrame& how, bool in_single,
            const Strided<double>& to) override {
    gram_on_cpu(threads_, table, how, in_single, to);
  }
  void map_rows(const Dense<double>::In& table, const RowMap& map, void* to) override {
    map_rows_on_cpu(threads_, table, map, to);
  }

 private:
  Threads& threads_;
};

}  // namespace

std::unique_ptr<Tables> cpu_tables(Context::State& context) {
  return std::make_unique<CpuTables>(context.threads);
}

}  // namespace warpcomb::svd
#endif
