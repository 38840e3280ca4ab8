// Hashed words leave most of a million columns empty, and the centres are dense. So the work on
// sparse rows is done without the columns that are 0 in every row and centre.
#pragma once

#include "warpcomb/cluster.hpp"

namespace warpcomb::cluster {

template <class T>
class UsedColumns {
 public:
  /// The points' layout has been checked. The model may be blank.
  UsedColumns(const Points<T>& points, const Model& model);

  /// Whether to leave columns out. Otherwise the other methods must not be called.
  [[nodiscard]] bool pays() const { return !used_.empty(); }
  /// Their numbers among all, rising.
  [[nodiscard]] const std::vector<std::size_t>& columns() const { return used_; }
  /// They last as long as this does.
  [[nodiscard]] Points<T> points() const;
  [[nodiscard]] Model narrow() const;
  /// The other columns are those of the model that this was made with.
  [[nodiscard]] Model widen(Model narrowed) const;

 private:
  Points<T> points_;
  const Model& model_;
  std::vector<std::size_t> used_;
  std::vector<std::int32_t> indices_;
};

}  // namespace warpcomb::cluster
