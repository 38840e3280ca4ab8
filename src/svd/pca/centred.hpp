// The centred samples, which exist only a tile at a time. Like the SVD's engines, their users see a
// tall matrix: the transpose, if there are fewer samples than features.
#pragma once

#include "svd/pca/samples.hpp"

namespace warpcomb::svd {

/// Each feature, times a power of two that keeps its squares within range.
struct Features {
  std::vector<double> scale;
  std::vector<double> mean;
  std::vector<double> residue;  ///< What rounding has left out of the mean.
  std::vector<double> squares;  ///< Their sum, about the mean.
};

/// Throws if a sample is not finite.
Features measure_features(Samples& samples);
/// Of rows that are centred already, or stand for such. `sizes` has a further magnitude that each
/// scale must suit, or is empty.
Features measure_factor(Samples& factor, const std::vector<double>& sizes);

/// (x * scale - mean) * weight, for each feature.
class Centred {
 public:
  /// It keeps both references.
  Centred(Samples& samples, const Features& features, bool may_transpose = true);

  void set_weights(std::vector<double> weights);
  [[nodiscard]] const std::vector<double>& weights() const { return weights_; }
  [[nodiscard]] const Features& features() const { return features_; }
  [[nodiscard]] Samples& samples() const { return samples_; }

  /// Calls use(first row, tile) for all the rows in turn. It may overwrite the tile.
  void for_each_tile(const std::function<void(std::uint64_t, const Strided<double>&)>& use);
  Matrix<double> whole();
  /// The upper triangle; `in_single` precision only if it suits_single.
  Matrix<double> gram(bool in_single = false);
  /// Whether the samples are floats, whose own products are the quicker and stay in a float's
  /// range.
  [[nodiscard]] bool suits_single() const;
  /// The matrix times `v`; and then, its transpose times that.
  Matrix<double> times(const Strided<double>& v);
  Matrix<double> gram_times(const Strided<double>& v);
  /// For each feature, the sum of the squares that those products read. Sparse samples are not
  /// centred before.
  [[nodiscard]] std::vector<double> magnitudes() const;

  const bool is_transposed;
  const std::uint64_t rows;
  const std::uint64_t columns;

 private:
  void read(std::uint64_t first, const Strided<double>& to);
  [[nodiscard]] FeatureFrame frame() const;
  Matrix<double> times_sparse(bool transposes, const Strided<double>& v);

  Samples& samples_;
  Dense<double>& dense_;
  const Features& features_;
  std::vector<double> weights_;
  /// The residues times the weights; or nothing, if neither changes a tile.
  std::vector<double> second_shift_;
  std::vector<double> ones_ = std::vector<double>(samples_.columns, 1);
  std::vector<double> zeros_ = std::vector<double>(samples_.columns);
};

/// F, square and column by column in host memory: F^T F is the Gram matrix of the features, without
/// their weights.
struct ScatterFactor {
  std::vector<double> values;
  std::uint64_t rank;  ///< The rows after so many are zeros.
  /// Whether it comes from the Gram matrix alone, whose roundings outweigh any that the scales of
  /// its rows could cause.
  bool is_plain;
};

/// For samples that are not transposed, and have no weights. `gram` is theirs, in host memory.
ScatterFactor factor_scatter(Context::State& context, Centred& x, const std::vector<double>& gram);

}  // namespace warpcomb::svd
