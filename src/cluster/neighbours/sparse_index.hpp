// The nearest among sparse anchors, as texts are, by an inverted index on the host. A row's
// products with all the anchors cost only the entries that they share, so the search is exact.
#pragma once

#include <span>

#include "cluster/common/nearest.hpp"
#include "cluster/engine.hpp"

namespace warpcomb::cluster {

/// Whether the anchors of these rows should stay sparse.
template <class T>
bool suits_sparse_anchors(const Points<T>& points);

/// Makes sparse rows in host memory the model's anchors.
template <class T>
void set_sparse_anchors(Model& model, const Rows<T>& rows);

/// For each column of `weights`, the mean of the model's sparse anchors under it.
template <class T>
std::vector<double> means_of_anchors(const Model& model, const Rows<T>& weights);

class SparseIndex {
 public:
  /// The model has sparse anchors, and must outlive this.
  explicit SparseIndex(const Model& model);

  /// As NeighbourIndex::nearest, for rows in host memory that are sparse or dense.
  template <class T>
  [[nodiscard]] std::vector<Neighbour> nearest(Threads& threads, const Rows<T>& rows,
                                               std::uint32_t wanted) const;

 private:
  struct Entry {
    std::uint32_t index;
    double value;
  };

  [[nodiscard]] double framed(std::size_t column, double value) const;
  void search(std::span<const Entry> row, std::vector<double>& excess,
              std::span<Neighbour> nearest) const;
  [[nodiscard]] double by_differences(std::span<const Entry> row, std::uint32_t anchor) const;

  const Model& model_;
  std::vector<double> scale_;
  std::vector<double> norms_;        // Squared.
  std::vector<std::size_t> starts_;  // Of each column's postings, and then their end.
  std::vector<Entry> postings_;
};

}  // namespace warpcomb::cluster
