#include "cluster/neighbours/index.hpp"

#include <algorithm>

namespace warpcomb::cluster {
namespace {

constexpr std::uint32_t kBlock = InvertedFile::kBlock;

/// One from each of as many runs of anchors as a run is long, which evens the work on pivots and on
/// cells. Anchors are in order of their values, so a fixed place in each run could lie on a line.
std::vector<std::uint32_t> choose_pivots(std::uint64_t anchors) {
  const auto count = std::min<std::uint64_t>(
      static_cast<std::uint64_t>(std::sqrt(static_cast<double>(anchors))), InvertedFile::kMaxCells);
  std::vector<std::uint32_t> pivots(count);
  for (std::uint64_t k = 0; k < count; ++k)
    pivots[k] = static_cast<std::uint32_t>(k * anchors / count + split_mix(k) % (anchors / count));
  return pivots;
}

}  // namespace

template <class T>
NeighbourIndex<T>::NeighbourIndex(Engine<T>& engine, const Model& model,
                                  const std::vector<double>& values,
                                  const std::vector<Extent>& extents, const Rows<T>& anchors)
    : engine_(engine) {
  if (anchors.count >= Neighbour::kMaxAnchors)
    throw Error("the neighbours' kernel takes fewer than 2^28 landmarks");
  // The data reach this in the frame, so that one gross outlier leaves the others' squares in
  // range.
  constexpr double kReach = 0x1p300;
  for (std::size_t j = 0; j < extents.size(); ++j) {
    shift_.push_back(extents[j].median);
    scale_.push_back(std::clamp(kReach / model.reach / model.scale[j], DBL_MIN, DBL_MAX));
  }
  // A file of the pivots alone finds the cell of each anchor.
  const std::vector<std::uint32_t> pivots = choose_pivots(anchors.count);
  lay_out(values, {pivots[0]}, {pivots});
  Cells cells(pivots.size());
  for (std::uint32_t anchor = 0; const Neighbour pivot : nearest(anchors, 1, 0)) {
    const auto cell = std::ranges::lower_bound(pivots, pivot.anchor()) - pivots.begin();
    cells[static_cast<std::size_t>(cell)].push_back(anchor++);
  }
  // In order of their values, half of a cell's points would each be the nearest so far.
  for (std::vector<std::uint32_t>& cell : cells) std::ranges::sort(cell, {}, split_mix);
  lay_out(values, pivots, cells);
}

template <class T>
void NeighbourIndex<T>::append_blocks(const std::vector<double>& values,
                                      const std::vector<std::uint32_t>& chosen,
                                      std::vector<double>& blocks) const {
  constexpr double kFarthest = Metric<double>::kFarthest;
  const std::size_t columns = shift_.size();
  const std::size_t begin = blocks.size();
  blocks.resize(begin + round_up<std::size_t>(chosen.size(), kBlock) * columns, HUGE_VAL);
  for (std::size_t at = 0; at < chosen.size(); ++at) {
    double* to = &blocks[begin + (at - at % kBlock) * columns + at % kBlock];
    for (std::size_t j = 0; j < columns; ++j) {
      const double framed = (values[chosen[at] * columns + j] - shift_[j]) * scale_[j];
      to[j * kBlock] = std::clamp(framed, -kFarthest, kFarthest);
    }
  }
}

template <class T>
void NeighbourIndex<T>::lay_out(const std::vector<double>& values,
                                const std::vector<std::uint32_t>& pivots, const Cells& cells) {
  std::vector<double> pivot_blocks;
  append_blocks(values, pivots, pivot_blocks);
  std::vector<std::uint32_t> first_blocks{0};
  std::vector<std::uint32_t> anchors;
  for (const std::vector<std::uint32_t>& cell : cells) {
    anchors.insert(anchors.end(), cell.begin(), cell.end());
    anchors.resize(round_up<std::size_t>(anchors.size(), kBlock), Neighbour::none().anchor());
    first_blocks.push_back(static_cast<std::uint32_t>(anchors.size() / kBlock));
  }
  std::vector<double> points;
  points.reserve(anchors.size() * shift_.size());
  for (const std::vector<std::uint32_t>& cell : cells) append_blocks(values, cell, points);

  memory_.clear();
  const auto place = [&]<class U>(const std::vector<U>& from) {
    return static_cast<const U*>(memory_.emplace_back(engine_.template place<U>(from)).get());
  };
  file_ = {.cells = static_cast<std::uint32_t>(cells.size()),
           .shift = place(shift_),
           .scale = place(scale_),
           .pivots = place(pivot_blocks),
           .points = place(points),
           .first_blocks = place(first_blocks),
           .anchors = place(anchors)};
}

template <class T>
std::vector<Neighbour> NeighbourIndex<T>::nearest(const Rows<T>& rows, std::uint32_t wanted,
                                                  std::uint32_t budget) const {
  const Array<Neighbour> found = engine_.template make<Neighbour>(rows.count * wanted);
  engine_.apply(rows.count, 1, FindNearest<T>{rows, {file_, wanted, budget, false}, found.get()});
  return engine_.fetch(found.get(), rows.count * wanted);
}

template <class T>
void NeighbourIndex<T>::interpolate(const Rows<T>& rows, const Rows<T>& values,
                                    double* results) const {
  const Array<Neighbour> found = engine_.template make<Neighbour>(rows.count * kInterpolated);
  engine_.apply(
      rows.count, 1,
      FindNearest<T>{rows, {file_, kInterpolated, kInterpolationBudget, true}, found.get()});
  engine_.apply(rows.count, values.columns,
                Interpolate<T>{found.get(), kInterpolated, values, results});
}

template class NeighbourIndex<float>;
template class NeighbourIndex<double>;

}  // namespace warpcomb::cluster
