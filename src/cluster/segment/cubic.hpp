// Cubics in an image's coordinates, and their fit by least squares.
#pragma once

#include <array>
#include <vector>

#include "cluster/common/voxels.hpp"

namespace warpcomb::cluster {

/// Its terms are by rising degree, so the first is 1. An axis of n voxels has powers below n.
class Cubic {
 public:
  explicit Cubic(const Grid& grid);

  /// The terms up to that degree.
  [[nodiscard]] std::size_t size(int degree) const;
  [[nodiscard]] std::size_t size() const { return powers_.size(); }
  [[nodiscard]] std::vector<double> terms_at(Site site) const;
  /// Pairs of the sites that lie within a twentieth of the image of each other.
  [[nodiscard]] std::vector<std::array<std::size_t, 2>> near_pairs(
      const std::vector<Site>& sites) const;
  [[nodiscard]] BiasField field(const std::vector<double>& coefficients, double low,
                                double high) const;

 private:
  [[nodiscard]] std::array<double, 3> coordinates(Site site) const;

  Grid grid_;
  std::vector<std::array<int, 3>> powers_;  // Of z, y and x.
};

class NormalEquations {
 public:
  explicit NormalEquations(std::size_t size) : rows_(size, std::vector<double>(size + 1)) {}

  void add(const double* terms, double weight, double value);
  /// Terms that the data leave undecided, as within a thin mask, come out near 0.
  [[nodiscard]] std::vector<double> solve();

 private:
  std::vector<std::vector<double>> rows_;  // The upper triangle, and then the right side.
};

}  // namespace warpcomb::cluster
