// The CPU's passes over a matrix in any layout. Each reads whole cache lines, in either order of
// storage.
#include <algorithm>
#include <array>

#include "svd/cpu/large/kernels.hpp"

namespace warpcomb::svd {
namespace {

constexpr std::uint64_t kLine = 8;

/// For a mapping that picks rows, or only a triangle.
template <class From, class To>
void copy_entries(const Strided<const From> from, const Strided<To> to, const MappingView view,
                  std::uint64_t begin, std::uint64_t end) {
  constexpr std::uint64_t kTile = 32;
  for (std::uint64_t first = begin; first < end; first += kTile) {
    for (std::uint64_t j = 0; j < to.columns; ++j) {
      for (std::uint64_t i = first; i < std::min(end, first + kTile); ++i)
        to.set(i, j, view.entry<To>(from, i, j));
    }
  }
}

/// As MappingView::entry, for kCount columns from `first` on.
template <std::uint64_t kCount, class From, class To>
void copy_columns(const Strided<const From> from, const Strided<To> to, const MappingView view,
                  std::uint64_t first, std::uint64_t begin, std::uint64_t end) {
  using W = Wide<To>;
  std::array<std::uint64_t, kCount> columns{};
  std::array<double, kCount> scale{};
  std::array<double, kCount> shift{};
  for (std::uint64_t k = 0, j = first; k < kCount; ++k, ++j) {
    columns[k] = view.columns == nullptr ? j : view.columns[j];
    scale[k] = view.scale == nullptr ? 1 : view.scale[j];
    shift[k] = view.shift == nullptr ? 0 : view.shift[j];
  }
  for (std::uint64_t i = begin; i < end; ++i) {
    for (std::uint64_t k = 0; k < kCount; ++k) {
      const W scaled = static_cast<W>(from.get(i, columns[k])) * scale[k];
      to.set(i, first + k, static_cast<To>((scaled - W{shift[k]}) * view.factor));
    }
  }
}

/// The same where both matrices are stored by rows, and the columns keep their order.
template <class From, class To>
void copy_along_rows(const Strided<const From> from, const Strided<To> to, const MappingView view,
                     std::uint64_t begin, std::uint64_t end) {
  using W = Wide<To>;
  const std::vector<double> ones(view.scale == nullptr ? to.columns : 0, 1);
  const std::vector<double> zeros(view.shift == nullptr ? to.columns : 0);
  const double* scale = view.scale == nullptr ? ones.data() : view.scale;
  const double* shift = view.shift == nullptr ? zeros.data() : view.shift;
  const bool conjugates = from.conjugated != to.conjugated;
  for (std::uint64_t i = begin; i < end; ++i) {
    const From* source = from.address(i, 0);
    To* target = to.address(i, 0);
    for (std::uint64_t j = 0; j < to.columns; ++j) {
      const W scaled = static_cast<W>(conjugates ? conjugate(source[j]) : source[j]) * scale[j];
      target[j] = static_cast<To>((scaled - W{shift[j]}) * view.factor);
    }
  }
}

/// And where both are stored by columns.
template <class From, class To>
void copy_down_columns(const Strided<const From> from, const Strided<To> to, const MappingView view,
                       std::uint64_t begin, std::uint64_t end) {
  using W = Wide<To>;
  const bool conjugates = from.conjugated != to.conjugated;
  for (std::uint64_t j = 0; j < to.columns; ++j) {
    const From* source = from.address(0, view.columns == nullptr ? j : view.columns[j]);
    To* target = to.address(0, j);
    const double scale = view.scale == nullptr ? 1 : view.scale[j];
    const W shift{view.shift == nullptr ? 0 : view.shift[j]};
    for (std::uint64_t i = begin; i < end; ++i) {
      const W scaled = static_cast<W>(conjugates ? conjugate(source[i]) : source[i]) * scale;
      target[i] = static_cast<To>((scaled - shift) * view.factor);
    }
  }
}

template <class From, class To>
void copy_rows(const Strided<const From>& from, const Strided<To>& to, const MappingView& view,
               std::uint64_t begin, std::uint64_t end) {
  constexpr std::uint64_t kTile = 256;
  if (view.rows != nullptr || view.upper_only) return copy_entries(from, to, view, begin, end);
  if (from.row_stride == 1 && to.row_stride == 1)
    return copy_down_columns(from, to, view, begin, end);
  if (from.column_stride == 1 && to.column_stride == 1 && view.columns == nullptr)
    return copy_along_rows(from, to, view, begin, end);
  for (std::uint64_t last = begin; begin < end; begin = last) {
    last = std::min(end, begin + kTile);
    std::uint64_t j = 0;
    for (; j + kLine <= to.columns; j += kLine) copy_columns<kLine>(from, to, view, j, begin, last);
    for (; j < to.columns; ++j) copy_columns<1>(from, to, view, j, begin, last);
  }
}

/// The two parts of a complex number count as two entries, in the direction without gaps.
template <class T>
void find_exponents(const Strided<const T> m, int* to) {
  using R = Real<T>;
  constexpr std::int64_t kParts = kIsComplex<T> ? 2 : 1;
  const R* data = reinterpret_cast<const R*>(m.data);
  std::vector<R> largest(m.columns * kParts);
  if (m.row_stride == 1 && m.rows != 0) {
    find_largest_entries({data, m.rows * kParts, m.columns, 1, m.column_stride * kParts},
                         largest.data());
  } else if (m.column_stride == 1 && m.rows != 0) {
    find_largest_entries({data, m.rows, m.columns * kParts, m.row_stride * kParts, 1},
                         largest.data());
    for (std::uint64_t j = 0; j < m.columns && kIsComplex<T>; ++j)
      largest[j] = largest_part(Complex<R>{largest[2 * j], largest[2 * j + 1]});
  } else {
    for (std::uint64_t i = 0; i < m.rows; ++i) {
      for (std::uint64_t j = 0; j < m.columns; ++j)
        largest[j] = std::max(largest[j], largest_part(*m.address(i, j)));
    }
  }
  std::transform(largest.data(), largest.data() + m.columns, to, exponent_of<R>);
}

}  // namespace

template <class W>
void CpuCopy<W>::rows(const typename Dense<W>::In& from, const typename Dense<W>::Out& to,
                      const MappingView& view, std::uint64_t begin, std::uint64_t end) {
  std::visit(
      [&](const auto& source, const auto& target) { copy_rows(source, target, view, begin, end); },
      from, to);
}

template <class W>
void CpuCopy<W>::exponents(const typename Dense<W>::In& matrix, int* to) {
  std::visit([to](const auto& m) { find_exponents(m, to); }, matrix);
}

template struct CpuCopy<double>;
template struct CpuCopy<Complex<double>>;

}  // namespace warpcomb::svd
