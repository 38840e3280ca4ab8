// A chart of rows on their first two principal components.
#pragma once

#include "io/array/matrices.hpp"
#include "io/chart/chart.hpp"
#include "warpcomb/svd.hpp"

namespace warpcomb::cli {

struct Clusters {
  std::size_t count = 0;
  std::vector<std::int32_t> labels;
  std::vector<double> memberships;  ///< Of each row's own cluster.
};

/// Of up to 10,000 rows. They have the colours of the table's column for that, or else of their
/// `clusters`; and their names, if they are few.
io::Chart chart_scores(std::string_view title, const svd::Pca& pca,
                       const std::vector<double>& scores, const io::MatrixFile& file,
                       const Clusters* clusters = nullptr);

}  // namespace warpcomb::cli
