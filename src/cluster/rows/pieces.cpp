#include "cluster/rows/pieces.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cluster/rows/bring.hpp"
#include "core/memory/staging.hpp"

namespace warpcomb::cluster {
namespace {

template <class T>
bool is_absent(const Rows<T>& rows) {
  return rows.data == nullptr && rows.columns != 0;
}

/// Gives another engine each step that reads the absent rows, a piece at a time.
template <class T>
class PieceEngine final : public Engine<T> {
 public:
  PieceEngine(Engine<T>& inner, const Points<T>& points) : inner_(inner), points_(points) {}

  [[nodiscard]] int device() const override { return inner_.device(); }
  [[nodiscard]] std::string_view name() const override { return inner_.name(); }
  std::shared_ptr<void> allocate(std::size_t bytes) override { return inner_.allocate(bytes); }
  void send(const void* from, std::size_t bytes, void* to) override {
    inner_.send(from, bytes, to);
  }
  void receive(const void* from, std::size_t bytes, void* to) override {
    inner_.receive(from, bytes, to);
  }
  void transfer(int other, const void* from, std::size_t bytes, void* to) override {
    inner_.transfer(other, from, bytes, to);
  }
  void copy(const void* from, std::size_t bytes, void* to) override {
    inner_.copy(from, bytes, to);
  }
  void fill(void* to, std::size_t bytes, int byte) override { inner_.fill(to, bytes, byte); }

  std::vector<Tally> tally(std::uint64_t rows, std::uint64_t columns,
                           const Step<T>& step) override {
    if (const auto* find = std::get_if<FindUnusable<T>>(&step); find && is_absent(find->rows))
      return merge(*find, columns, true);
    if (const auto* add = std::get_if<AddMoments<T>>(&step); add && is_absent(add->rows))
      return merge(*add, columns, false);
    if (const auto* draw = std::get_if<DrawRow<T>>(&step); draw && is_absent(draw->rows)) {
      draw_rows(*draw);
    } else if (const auto* copy = std::get_if<Gather<T>>(&step); copy && is_absent(copy->from)) {
      gather_rows(*copy, rows);
    } else {
      return inner_.tally(rows, columns, step);
    }
    return {columns, Tally::empty()};
  }

  void run(const Pass<T>& pass, double* sums) override {
    if (!is_absent(pass.rows)) return inner_.run(pass, sums);
    const Array<double> part = this->template make<double>(pass.sum_count());
    for_each_piece(pass.rows, [&](const Rows<T>& piece, std::uint64_t first) {
      inner_.run(pass.over(piece, first), first == 0 ? sums : part.get());
      if (first != 0) inner_.apply(pass.sum_count(), 1, AddSums{part.get(), sums});
    });
  }

  Progress iterate(const Pass<T>& pass, T* centres, Stop stop, double* sums) override {
    return is_absent(pass.rows) ? Engine<T>::iterate(pass, centres, stop, sums)
                                : inner_.iterate(pass, centres, stop, sums);
  }

 private:
  [[nodiscard]] Range piece_at(std::uint64_t row) const {
    const std::uint64_t first = row - row % step_;
    return {first, std::min(first + step_, points_.rows)};
  }

  /// Calls use(piece, its first row). The weights are those of `all`.
  template <class Use>
  void for_each_piece(const Rows<T>& all, const Use& use) {
    for (std::uint64_t first = 0; first < points_.rows; first += step_) {
      Held<T> piece = bring(inner_, points_, piece_at(first), false);
      piece.weights = all.weights == nullptr ? nullptr : all.weights + first;
      piece.weight_scale = all.weight_scale;
      use(piece, first);
    }
  }

  template <class Typed>
  std::vector<Tally> merge(const Typed& step, std::uint64_t columns, bool sees_rows) {
    std::vector<Tally> total(columns, Tally::empty());
    for_each_piece(step.rows, [&](const Rows<T>& piece, std::uint64_t first) {
      Typed part = step;
      part.rows = piece;
      for (std::size_t j = 0; Tally each : inner_.tally(piece.count, columns, part)) {
        each.low += sees_rows ? static_cast<double>(first) : 0;
        total[j++].merge(each);
      }
    });
    return total;
  }

  /// Each piece goes on from the chances of those before it, and may replace their draws.
  void draw_rows(const DrawRow<T>& step) {
    std::vector<Drawn> drawn(step.size);
    std::vector<double> totals(step.size);
    for_each_piece(step.rows, [&](const Rows<T>& piece, std::uint64_t first) {
      const Array<double> before = this->template place<double>(totals);
      DrawRow<T> part = step;
      part.rows = piece;
      part.first = first;
      part.before = before.get();
      inner_.apply(step.size, 1, part);
      for (std::size_t k = 0; const Drawn& each : this->fetch(step.drawn, step.size)) {
        if (each.weight != 0) drawn[k] = each;
        totals[k++] = each.total;
      }
    });
    for (std::size_t k = 0; k < drawn.size(); ++k) {
      if (drawn[k].weight != 0) drawn[k].weight *= totals[k] / drawn[k].total;
    }
    send(drawn.data(), drawn.size() * sizeof(Drawn), step.drawn);
  }

  /// Gathers in the order of the rows, and then puts them in the order that was asked for.
  void gather_rows(const Gather<T>& step, std::uint64_t count) {
    const std::vector<std::uint64_t> wanted = this->fetch(step.rows, count);
    std::vector<std::uint64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::uint64_t at) { return wanted[at]; });
    const Array<T> sorted = this->template make<T>(count * step.width);
    std::vector<std::uint64_t> places(count);
    for (std::uint64_t at = 0; at < count;) {
      const Range range = piece_at(wanted[order[at]]);
      T* to = sorted.get() + at * step.width;
      std::vector<std::uint64_t> own;
      for (; at < count && wanted[order[at]] < range.end; ++at) {
        own.push_back(wanted[order[at]] - range.begin);
        places[order[at]] = at;
      }
      inner_.apply(
          own.size(), step.width,
          Gather<T>{bring(inner_, points_, range, false),
                    this->template place<std::uint64_t>(own).get(), step.columns, step.width, to});
    }
    inner_.apply(count, step.width,
                 Gather<T>{{sorted.get(), count, static_cast<std::uint32_t>(step.width)},
                           this->template place<std::uint64_t>(places).get(),
                           nullptr,
                           step.width,
                           step.to});
  }

  Engine<T>& inner_;
  Points<T> points_;  // Without weights.
  std::uint64_t step_ =
      ceil_div(inner_.device() == Bytes::kHost ? tuning::kCpuPieceValues : tuning::kGpuPieceValues,
               points_.columns);
};

template <class T>
bool comes_in_pieces(const Engine<T>& engine, const Points<T>& points) {
  const std::uint64_t values = points.rows * points.columns;
  if (points.halves != nullptr) return values > tuning::kCpuPieceValues;
  const bool is_borrowed =
      points.offsets != nullptr ? engine.reads_sparse_rows() : points.device == engine.device();
  return !is_borrowed && !engine.has_room_for(values * sizeof(T));
}

}  // namespace

template <class T>
Residence<T>::Residence(Engine<T>& engine, const Points<T>& points, bool as_given)
    : engine_(engine), points_(points) {
  if (!as_given || !comes_in_pieces(engine, points)) {
    rows_ = bring(engine, points, {0, points.rows}, as_given);
    return;
  }
  rows_ = bring_weights(engine, points);
  rows_.columns = static_cast<std::uint32_t>(points.columns);
  Points<T> values = points;
  values.weights = values.diagonal = nullptr;
  // Halves that a GPU has room for are sent once.
  const std::uint64_t count = points.rows * points.columns;
  const bool is_packed =
      points.column_stride == 1 && std::cmp_equal(points.row_stride, points.columns);
  if (points.halves != nullptr && points.device != engine.device() && is_packed &&
      engine.has_room_for(2 * count)) {
    values.halves = rows_.keep(warpcomb::bring(engine, Span(points.halves, count, points.device)));
    values.device = engine.device();
    points_ = values;
    points_.weights = rows_.weights;
  }
  in_pieces_ = std::make_unique<PieceEngine<T>>(engine, values);
}

template <class T>
Points<T> Residence<T>::points() const {
  return in_pieces_ || points_.offsets != nullptr ? points_ : points_of(engine_, rows_);
}

template class Residence<float>;
template class Residence<double>;

}  // namespace warpcomb::cluster
