// A tile: some rows that lie column by column, so that each vector lane is a row.
#if defined(WARPCOMB_CLUSTER_TILE) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPCOMB_CLUSTER_TILE
#undef WARPCOMB_CLUSTER_TILE
#else
#define WARPCOMB_CLUSTER_TILE
#endif

#include <algorithm>
#include <memory>

#include "cluster/cpu/math-inl.hpp"
#include "core/memory/limits.hpp"
#include "core/range.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::cluster::HWY_NAMESPACE {

template <class T>
struct Tile : Math<T> {
  using M = Math<T>;
  using M::all, M::kLanes, M::load, M::store;
  using typename M::D;
  using typename M::V;
  using Buffer = std::shared_ptr<T[]>;

  static constexpr std::size_t kRows = 512 / sizeof(T);  ///< At most.
  static constexpr std::size_t kLine = 64 / sizeof(T);
  static constexpr std::size_t kPitch = kRows + kLine;  ///< Spreads over the cache's sets.

  static Buffer zeros(std::size_t count) {
    Buffer buffer =
        std::static_pointer_cast<T[]>(allocate_on_host((count + 1) * sizeof(T), "the work"));
    std::fill_n(buffer.get(), count, 0);
    return buffer;
  }

  static HWY_INLINE double total(V lanes) { return hn::GetLane(hn::SumOfLanes(D(), lanes)); }

  /// For a vector that several products use. GCC would load it again for each.
  static HWY_INLINE V load_once(const T* from) {
    V value = load(from);
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
    asm("" : "+v"(value.raw));
#endif
    return value;
  }

  static HWY_INLINE V into_frame(V x, V shift, V scale) {
    return hn::Clamp((x - shift) * scale, all(-Metric<T>::kFarthest), all(Metric<T>::kFarthest));
  }

  /// map(j, column j) goes to to[j * kToPitch], as if zeros followed the last row up to `used`.
  template <std::size_t kToPitch = kPitch, class Map>
  static HWY_INLINE void transpose(const Rows<T> from, std::size_t used, T* HWY_RESTRICT to,
                                   const Map& map) {
    const std::size_t count = from.count;
    const bool is_across = from.column_stride == 1 && from.columns >= M::Across::kBlock;
    const std::size_t whole = is_across || from.row_stride == 1 ? count - count % kLanes : 0;
    for (std::size_t i = 0; i < whole && is_across; i += kLanes) {
      M::Across::load(from.row(i), from.row_stride, from.columns,
                      [&](std::size_t j, V column)
                          HWY_ATTR { store(map(j, column), to + j * kToPitch + i); });
    }
    for (std::size_t j = 0; j < from.columns && (whole != used || !is_across);
         ++j, to += kToPitch) {
      const T* column = from.data + static_cast<std::int64_t>(j) * from.column_stride;
      for (std::size_t i = 0; i < whole && !is_across; i += kLanes)
        store(map(j, hn::LoadU(D(), column + i)), to + i);
      for (std::size_t i = whole; i < count; ++i) to[i] = from.at(i, j);
      for (std::size_t i = count; i < used; ++i) to[i] = 0;
      for (std::size_t i = whole; i < used; i += kLanes) store(map(j, load(to + i)), to + i);
    }
  }

  template <std::size_t kToPitch = kPitch>
  static HWY_NOINLINE void transpose(const Rows<T>& from, std::size_t used, T* to) {
    transpose<kToPitch>(from, used, to, [](std::size_t, V values) HWY_ATTR { return values; });
  }

  /// The same into the frame.
  template <std::size_t kToPitch = kPitch>
  static HWY_NOINLINE void transpose(const Rows<T>& from, std::size_t used, T* to,
                                     const Metric<T>& metric) {
    transpose<kToPitch>(from, used, to,
                        [shift = metric.shift, scale = metric.scale](std::size_t j, V x)
                            HWY_ATTR { return into_frame(x, all(shift[j]), all(scale[j])); });
  }

  /// The way back, to `count` rows that are `stride` apart.
  static HWY_NOINLINE void write_rows(const T* from, std::size_t pitch, std::size_t count,
                                      std::size_t columns, T* HWY_RESTRICT to, std::size_t stride) {
    const std::size_t whole = columns < M::Across::kBlock ? 0 : count - count % kLanes;
    for (std::size_t i = 0; i < whole; i += kLanes) {
      M::Across::store(to + i * stride, static_cast<std::int64_t>(stride), columns,
                       [=](std::size_t j) HWY_ATTR { return load(from + j * pitch + i); });
    }
    for (std::size_t i = whole; i < count; ++i) {
      for (std::size_t j = 0; j < columns; ++j) to[i * stride + j] = from[j * pitch + i];
    }
  }
};

}  // namespace warpcomb::cluster::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
