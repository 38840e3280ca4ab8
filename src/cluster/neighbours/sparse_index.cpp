#include "cluster/neighbours/sparse_index.hpp"

#include <algorithm>
#include <numeric>

#include "cluster/rows/walk.hpp"

namespace warpcomb::cluster {

template <class T>
bool suits_sparse_anchors(const Points<T>& points) {
  return points.offsets != nullptr && points.columns >= tuning::kMinSparseAnchorColumns &&
         static_cast<std::uint64_t>(points.offsets[points.rows]) * tuning::kValuesPerSparseEntry <=
             points.rows * points.columns;
}

template <class T>
void set_sparse_anchors(Model& model, const Rows<T>& rows) {
  model.anchor_offsets = {0};
  model.anchor_columns.clear();
  model.anchors.clear();
  for (std::uint64_t i = 0; i < rows.count; ++i) {
    for_entries(rows, i, [&](std::size_t j, T value) {
      if (value == 0) return;
      model.anchor_columns.push_back(static_cast<std::int32_t>(j));
      model.anchors.push_back(value);
    });
    model.anchor_offsets.push_back(std::ssize(model.anchors));
  }
}

template <class T>
std::vector<double> means_of_anchors(const Model& model, const Rows<T>& weights) {
  const std::size_t columns = model.columns();
  std::vector<double> means(weights.columns * columns);
  for (std::size_t k = 0; k < weights.columns; ++k) {
    double total = 0;
    for (std::uint64_t i = 0; i < weights.count; ++i) total += weights.at(i, k);
    for (std::uint64_t i = 0; i < weights.count && total != 0; ++i) {
      const double share = weights.at(i, k) / total;
      for (auto at = model.anchor_offsets[i]; at < model.anchor_offsets[i + 1]; ++at)
        means[k * columns + model.anchor_columns[at]] += share * model.anchors[at];
    }
  }
  return means;
}

SparseIndex::SparseIndex(const Model& model)
    : model_(model),
      norms_(model.anchor_offsets.size() - 1),
      starts_(model.columns() + 1),
      postings_(model.anchors.size()) {
  // The data reach this in the frame, so that one gross outlier leaves the others' squares in
  // range.
  constexpr double kReach = 0x1p300;
  for (const double scale : model.scale)
    scale_.push_back(std::clamp(kReach / model.reach / scale, DBL_MIN, DBL_MAX));
  for (const std::int32_t column : model.anchor_columns) ++starts_[column + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<std::size_t> next = starts_;
  for (std::uint32_t anchor = 0; anchor < norms_.size(); ++anchor) {
    for (auto at = model.anchor_offsets[anchor]; at < model.anchor_offsets[anchor + 1]; ++at) {
      const double value = framed(model.anchor_columns[at], model.anchors[at]);
      postings_[next[model.anchor_columns[at]]++] = {anchor, value};
      norms_[anchor] += value * value;
    }
  }
}

double SparseIndex::framed(std::size_t column, double value) const {
  return std::clamp(value * scale_[column], -Metric<double>::kFarthest, Metric<double>::kFarthest);
}

double SparseIndex::by_differences(std::span<const Entry> row, std::uint32_t anchor) const {
  double sum = 0;
  auto own = row.begin();
  for (auto at = model_.anchor_offsets[anchor]; at < model_.anchor_offsets[anchor + 1]; ++at) {
    const auto column = static_cast<std::uint32_t>(model_.anchor_columns[at]);
    for (; own != row.end() && own->index < column; ++own) sum += own->value * own->value;
    double gap = framed(column, model_.anchors[at]);
    if (own != row.end() && own->index == column) gap -= own++->value;
    sum += gap * gap;
  }
  for (; own != row.end(); ++own) sum += own->value * own->value;
  return sum;
}

// Products choose the candidates, with room for their cancellation. Where that could reach the bits
// which a Neighbour keeps, differences measure again.
void SparseIndex::search(std::span<const Entry> row, std::vector<double>& excess,
                         std::span<Neighbour> nearest) const {
  constexpr double kRounding = 0x1p-44, kTrusted = 0x1p-10;
  excess = norms_;  // Of each squared distance over the row's squared norm.
  double norm = 0;
  for (const auto [column, value] : row) {
    norm += value * value;
    for (std::size_t at = starts_[column]; at < starts_[column + 1]; ++at)
      excess[postings_[at].index] -= 2 * value * postings_[at].value;
  }
  const Search list{{}, static_cast<std::uint32_t>(nearest.size()), 0, false};
  std::ranges::fill(nearest, Neighbour::none());
  double limit = HUGE_VAL;
  for (std::uint32_t anchor = 0; anchor < excess.size(); ++anchor) {
    const double squared = norm + excess[anchor];
    const double size = norm + norms_[anchor];
    if (squared - kRounding * size > limit) continue;
    list.insert(
        Neighbour::at(squared > kTrusted * size ? squared : by_differences(row, anchor), anchor),
        nearest.data());
    limit = nearest.back().squared();
  }
}

template <class T>
std::vector<Neighbour> SparseIndex::nearest(Threads& threads, const Rows<T>& rows,
                                            std::uint32_t wanted) const {
  constexpr std::uint64_t kRowsAtOnce = 64;
  std::vector<Neighbour> found(rows.count * wanted);
  in_parts(threads, rows.count, kRowsAtOnce, [&](Range some) {
    std::vector<Entry> row;
    std::vector<double> excess;
    const auto add = [&](std::size_t j, T value) {
      if (value != 0) row.push_back({static_cast<std::uint32_t>(j), framed(j, value)});
    };
    for (std::uint64_t i = some.begin; i < some.end; ++i) {
      row.clear();
      if (rows.offsets != nullptr) for_entries(rows, i, add);
      for (std::size_t j = 0; j < rows.columns && rows.offsets == nullptr; ++j)
        add(j, rows.at(i, j));
      search(row, excess, std::span(found).subspan(i * wanted, wanted));
    }
  });
  return found;
}

#define WARPCOMB_DEFINE(T)                                                                      \
  template bool suits_sparse_anchors(const Points<T>&);                                         \
  template void set_sparse_anchors(Model&, const Rows<T>&);                                     \
  template std::vector<double> means_of_anchors(const Model&, const Rows<T>&);                  \
  template std::vector<Neighbour> SparseIndex::nearest(Threads&, const Rows<T>&, std::uint32_t) \
      const;
WARPCOMB_DEFINE(float)
WARPCOMB_DEFINE(double)

}  // namespace warpcomb::cluster
