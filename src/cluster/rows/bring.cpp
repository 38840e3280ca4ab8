#include "cluster/rows/bring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/memory/staging.hpp"

namespace warpcomb::cluster {
namespace {

/// Copies rows from the memory of `device`, unless that is the engine's own.
template <class T>
Held<T> copy_in(Workspace& engine, const Rows<T>& rows, int device) {
  Held<T> held{rows};
  if (device == engine.device()) return held;
  const auto send = [&](const T* from, std::size_t count) {
    return held.keep(warpcomb::bring(engine, Span(from, count, device)));
  };
  if (rows.weights != nullptr) held.weights = send(rows.weights, rows.count);
  if (rows.selves != nullptr) held.selves = send(rows.selves, rows.count);
  if (rows.columns == 0) return held;
  if ((rows.column_stride == 1 && rows.row_stride == rows.columns) ||
      (rows.row_stride == 1 && std::cmp_equal(rows.column_stride, rows.count))) {
    held.data = send(rows.data, rows.count * rows.columns);
    return held;
  }
  if (device != Bytes::kHost) {  // For the reference, which takes the gaps between the values too.
    const std::int64_t down = static_cast<std::int64_t>(rows.count - 1) * rows.row_stride;
    const std::int64_t across = (std::int64_t{rows.columns} - 1) * rows.column_stride;
    const std::int64_t lowest = std::min<std::int64_t>(down, 0) + std::min<std::int64_t>(across, 0);
    held.data = send(rows.data + lowest, std::abs(down) + std::abs(across) + 1) - lowest;
    return held;
  }
  const Array<T> packed = engine.make<T>(rows.count * rows.columns);
  const std::uint64_t step = ceil_div<std::uint64_t>(tuning::kPackedValues, rows.columns);
  std::vector<T> piece;
  for (std::uint64_t first = 0; first < rows.count; first += step) {
    piece.clear();
    for (std::uint64_t i = first; i < std::min(first + step, rows.count); ++i) {
      for (std::uint32_t j = 0; j < rows.columns; ++j) piece.push_back(rows.at(i, j));
    }
    engine.send(piece.data(), piece.size() * sizeof(T), packed.get() + first * rows.columns);
  }
  held.data = held.keep(packed);
  held.row_stride = rows.columns;
  held.column_stride = 1;
  return held;
}

/// `data` stands for the points' own.
template <class U, class T>
Rows<U> shaped_as(const Points<T>& points, const U* data) {
  return {data, points.rows, static_cast<std::uint32_t>(points.columns), points.row_stride,
          points.column_stride};
}

template <class T>
Array<T> widen(Engine<T>& engine, const Points<T>& points, Range some) {
  const Held<std::uint16_t> halves = copy_in(
      engine, shaped_as(points, points.halves).slice(some.begin, some.size()), points.device);
  Array<T> values = engine.template make<T>(some.size() * points.columns);
  engine.apply(some.size(), points.columns, Widen<T>{halves, points.half, values.get()});
  return values;
}

template <class T>
Array<T> densify(Engine<T>& engine, const Points<T>& points, Range some) {
  const std::size_t columns = points.columns;
  Array<T> values = engine.template make<T>(some.size() * columns);
  const std::uint64_t step = ceil_div<std::uint64_t>(tuning::kPackedValues, columns);
  std::vector<T> piece;
  for (std::uint64_t first = 0; first < some.size(); first += step) {
    piece.assign(std::min(step, some.size() - first) * columns, 0);
    const std::int64_t* start = points.offsets + some.begin + first;
    for (T* row = piece.data(); row != piece.data() + piece.size(); row += columns, ++start) {
      for (std::int64_t at = start[0]; at < start[1]; ++at)
        row[points.indices[at]] = points.data[at];
    }
    engine.send(piece.data(), piece.size() * sizeof(T), values.get() + first * columns);
  }
  return values;
}

}  // namespace

template <class T>
void check_layout(const Points<T>& points) {
  if (points.offsets == nullptr) return;
  if (points.device != Bytes::kHost || points.halves != nullptr)
    throw Error("sparse rows must be float32 or float64, in host memory");
  for (std::size_t i = 0; i < points.rows; ++i) {
    const std::int64_t* start = points.offsets + i;
    bool is_sound =
        0 <= start[0] && start[0] <= start[1] && start[1] <= points.offsets[points.rows];
    for (std::int64_t at = start[0], last = -1; is_sound && at < start[1];
         last = points.indices[at++])
      is_sound = points.indices[at] > last && std::cmp_less(points.indices[at], points.columns);
    if (!is_sound) {
      throw Error(fmt::format("the entries of sparse row {} are not in rising columns from 0 to {}",
                              i, points.columns - 1));
    }
  }
}

template <class T>
Held<T> bring(Engine<T>& engine, const Points<T>& points, Range some, bool may_be_sparse) {
  const bool is_plain = points.halves == nullptr && points.offsets == nullptr;
  Rows<T> all = is_plain ? shaped_as(points, points.data) : Rows<T>{.count = points.rows};
  all.weights = points.weights;
  all.selves = points.diagonal;
  Held<T> held = copy_in(engine, all.slice(some.begin, some.size()), points.device);
  if (is_plain) return held;
  held.columns = static_cast<std::uint32_t>(points.columns);
  if (points.offsets != nullptr && may_be_sparse && engine.reads_sparse_rows()) {
    held.data = points.data;
    held.offsets = points.offsets + some.begin;
    held.indices = points.indices;
    held.column_stride = 0;
    return held;
  }
  held.row_stride = held.columns;
  held.data = held.keep(points.halves != nullptr ? widen(engine, points, some)
                                                 : densify(engine, points, some));
  return held;
}

template <class T>
Held<T> bring_weights(Engine<T>& engine, const Points<T>& points) {
  return copy_in(engine, Rows<T>{.count = points.rows, .weights = points.weights}, points.device);
}

template <class T>
Held<T> take(Engine<T>& engine, const Rows<T>& from, const std::vector<std::uint64_t>& chosen) {
  Held<T> held{{nullptr, chosen.size(), from.columns}};
  if (from.offsets == nullptr) {
    held.data = held.keep(engine.gather(from, chosen));
    return held;
  }
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> indices;
  std::vector<T> values;
  for (const std::uint64_t i : chosen) {
    indices.insert(indices.end(), from.indices + from.offsets[i],
                   from.indices + from.offsets[i + 1]);
    values.insert(values.end(), from.data + from.offsets[i], from.data + from.offsets[i + 1]);
    offsets.push_back(std::ssize(values));
  }
  held.data = held.keep(engine.template place<T>(values));
  held.offsets = held.keep(engine.template place<std::int64_t>(offsets));
  held.indices = held.keep(engine.template place<std::int32_t>(indices));
  held.row_stride = held.column_stride = 0;
  return held;
}

#define WARPCOMB_DEFINE(T)                                           \
  template void check_layout(const Points<T>&);                      \
  template Held<T> bring(Engine<T>&, const Points<T>&, Range, bool); \
  template Held<T> bring_weights(Engine<T>&, const Points<T>&);      \
  template Held<T> take(Engine<T>&, const Rows<T>&, const std::vector<std::uint64_t>&);
WARPCOMB_DEFINE(float)
WARPCOMB_DEFINE(double)

}  // namespace warpcomb::cluster
