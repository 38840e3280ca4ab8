// FindNearest on CPU vectors.
//
// Each row visits the same cells in the same order as it would alone. But a batch of rows goes in
// rounds, and those that want one cell measure it together, while it is in the cache.
#include "cluster/engine.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cluster/cpu/nearest.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpcomb::cluster::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

class BatchSearch {
 public:
  BatchSearch(const Search& search, std::uint32_t columns)
      : search_(search), columns_(columns), waiting_(search.file.cells) {}

  /// `framed` holds the rows, in C order.
  HWY_FLATTEN void run(const std::vector<double>& framed, Neighbour* found) {
    framed_ = framed.data();
    found_ = found;
    std::vector<std::uint32_t> open(framed.size() / columns_);
    std::vector<Search::Walk> walks(open.size());
    std::fill_n(found, open.size() * search_.wanted, Neighbour::none());
    for (std::uint32_t i = 0; i < open.size(); ++i) open[i] = i;
    pivots_.resize(open.size() * pitch_);
    measure(open, search_.file.pivots, {0, pitch_ / kBlock},
            [&](std::uint32_t i, std::uint64_t at, V squares) HWY_ATTR {
              HWY_ALIGN double lanes[kLanes];
              hn::Store(squares, D(), lanes);
              for (std::uint32_t k = 0; k < kLanes; ++k) {
                pivots_[i * pitch_ + at + k] =
                    Neighbour::at(lanes[k], static_cast<std::uint32_t>(at + k));
              }
            });
    while (!open.empty()) {
      std::erase_if(open, [&](std::uint32_t i) HWY_ATTR {
        if (!search_.advance(walks[i], &pivots_[i * pitch_], nearest(i))) return true;
        waiting_[walks[i].cell()].push_back(i);
        return false;
      });
      for (const std::uint32_t i : open) visit(walks[i].cell());
    }
  }

 private:
  using D = hn::CappedTag<double, 8>;
  using V = hn::Vec<D>;
  static constexpr std::size_t kLanes = hn::MaxLanes(D());
  static constexpr std::size_t kBlock = InvertedFile::kBlock;

  [[nodiscard]] Neighbour* nearest(std::size_t i) const { return found_ + i * search_.wanted; }

  void visit(std::uint32_t cell) {
    const InvertedFile& file = search_.file;
    measure(waiting_[cell], file.points, {file.first_blocks[cell], file.first_blocks[cell + 1]},
            [&](std::uint32_t i, std::uint64_t at, V squares) HWY_ATTR {
              std::uint8_t near[8] = {};
              hn::StoreMaskBits(D(), squares <= hn::Set(D(), search_.limit(nearest(i))), near);
              if (near[0] == 0) return;
              HWY_ALIGN double lanes[kLanes];
              hn::Store(squares, D(), lanes);
              for (unsigned left = near[0]; left != 0; left &= left - 1) {
                const auto k = static_cast<std::size_t>(std::countr_zero(left));
                search_.insert(Neighbour::at(lanes[k], file.anchors[at + k]), nearest(i));
              }
            });
    waiting_[cell].clear();
  }

  /// Calls use(row, the first point, their squared distances) for each vector of the blocks.
  template <class Use>
  void measure(const std::vector<std::uint32_t>& rows, const double* points, Range blocks,
               const Use& use) const {
    // With two vectors of points, that makes eight sums: enough to hide an FMA's latency.
    constexpr std::size_t kRowsAtOnce = 4;
    std::size_t at = 0;
    for (; at + kRowsAtOnce <= rows.size(); at += kRowsAtOnce)
      measure_tile<kRowsAtOnce>(&rows[at], points, blocks, use);
    for (; at < rows.size(); ++at) measure_tile<1>(&rows[at], points, blocks, use);
  }

  template <std::size_t kRows, class Use>
  void measure_tile(const std::uint32_t* rows, const double* points, Range blocks,
                    const Use& use) const {
    for (std::uint64_t at = blocks.begin * kBlock; at < blocks.end * kBlock; at += 2 * kLanes) {
      const double* column = points + (at - at % kBlock) * columns_ + at % kBlock;
      V sums[2 * kRows];
      for (V& sum : sums) sum = hn::Zero(D());
      for (std::size_t j = 0; j < columns_; ++j, column += kBlock) {
#pragma GCC unroll 8
        for (std::size_t k = 0; k < 2 * kRows; ++k) {
          const V step = hn::Set(D(), framed_[rows[k / 2] * columns_ + j]) -
                         hn::LoadU(D(), column + k % 2 * kLanes);
          sums[k] = hn::MulAdd(step, step, sums[k]);
        }
      }
#pragma GCC unroll 8
      for (std::size_t k = 0; k < 2 * kRows; ++k) use(rows[k / 2], at + k % 2 * kLanes, sums[k]);
    }
  }

  const Search search_;
  std::size_t columns_;
  std::size_t pitch_ = round_up<std::size_t>(search_.file.cells, kBlock);
  const double* framed_ = nullptr;
  Neighbour* found_ = nullptr;
  std::vector<Neighbour> pivots_;                    // For each row, `pitch_` apart.
  std::vector<std::vector<std::uint32_t>> waiting_;  // For each cell, the rows that want it.
};

void search_batch(const Search& search, const std::vector<double>& framed, std::uint32_t columns,
                  Neighbour* found) {
  BatchSearch(search, columns).run(framed, found);
}

}  // namespace warpcomb::cluster::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::cluster {

HWY_EXPORT(search_batch);

template <class T>
void find_in_vectors(const FindNearest<T>& step, Range rows) {
  // The distances of so many rows to the pivots about fill the second cache.
  constexpr std::uint64_t kBatch = 1024;
  std::vector<double> framed;
  for (std::uint64_t first = rows.begin; first < rows.end; first += kBatch) {
    framed.clear();
    for (std::uint64_t i = first; i < std::min(first + kBatch, rows.end); ++i) {
      for (std::uint32_t j = 0; j < step.rows.columns; ++j) framed.push_back(step.framed(i, j));
    }
    HWY_DYNAMIC_DISPATCH(search_batch)
    (step.search, framed, step.rows.columns, step.found + first * step.search.wanted);
  }
}

template void find_in_vectors(const FindNearest<float>&, Range);
template void find_in_vectors(const FindNearest<double>&, Range);

}  // namespace warpcomb::cluster
#endif
